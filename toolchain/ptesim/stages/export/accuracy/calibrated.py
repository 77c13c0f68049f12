"""A model with its observers, which have seen the calibration data."""

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import GraphModule
from torchao.quantization.pt2e.quantize_pt2e import prepare_pt2e

from ptesim.errors import PtesimError
from ptesim.stages.export.accuracy.bias_correction import correct_biases
from ptesim.stages.export.accuracy.equalize import equalize
from ptesim.stages.export.accuracy.observers import WithObservers
from ptesim.stages.export.accuracy.precisions import MakeQuantizer, node_precisions
from ptesim.stages.export.accuracy.simulation import Simulation
from ptesim.stages.export.accuracy.sites import sites_in
from ptesim.stages.export.origins import attention_keeping_origin, mark_origins
from ptesim.stages.export.repairs.frame import Repairs
from ptesim.stages.export.repairs.table import Point
from ptesim.stages.export.samples import Sample
from ptesim.support.recipe import Recipe


@dataclass(frozen=True)
class Calibrated:
    recipe: Recipe
    prepared: GraphModule
    simulation: Simulation


@dataclass(frozen=True)
class Preparer(ABC):
    """Makes of a float graph one that shows what a recipe loses."""

    graph: GraphModule
    """Its state is its last inputs and outputs."""
    state: Sample
    samples: Sequence[Sample]

    @abstractmethod
    def __call__(self, recipe: Recipe) -> Calibrated: ...


@dataclass(frozen=True)
class Calibrator(Preparer):
    quantizer: MakeQuantizer
    repairs: Repairs
    for_tosa: bool

    def __call__(self, recipe: Recipe, *, last: bool = False) -> Calibrated:
        """`last` spends the graph."""
        graph = self.graph if last else copy.deepcopy(self.graph)
        mark_origins(graph)
        quantizer = self.quantizer(node_precisions(recipe))
        if {"min_max", "fine_16_bits"} & set(recipe.tuning):
            quantizer = WithObservers(quantizer, recipe.tuning)
        with attention_keeping_origin():
            prepared = prepare_pt2e(graph, quantizer)
        if "equalize" in recipe.tuning:
            equalize(self._simulation(prepared), self.samples)
        state = self.state
        with torch.no_grad():
            for sample in self.samples:
                results = prepared(*(tensor.clone() for tensor in (*sample, *state)))
                state = tuple(results[len(results) - len(state) :])
        self.repairs.rewrite(Point.CALIBRATED, prepared)
        simulation = self._simulation(prepared)
        for observer in {site.observer for site in simulation.sites}:
            # Searching a histogram is slow, and converting would do it several times.
            observer.calculate_qparams = functools.cache(observer.calculate_qparams)
        if "bias_correction" in recipe.tuning:
            correct_biases(simulation, self.samples)
        simulation.calibrate_recurrent(self.samples)
        return Calibrated(recipe, prepared, simulation)

    def _simulation(self, prepared: GraphModule) -> Simulation:
        return Simulation(prepared, self.state, sites_in(prepared), for_tosa=self.for_tosa)


def users_quantizer(given: Any) -> MakeQuantizer:
    def make(_: object) -> Any:
        # A quantizer keeps state about the graph that it has seen.
        quantizer = given() if callable(given) else copy.deepcopy(given)
        if not hasattr(quantizer, "annotate"):
            kind = type(quantizer).__name__
            raise PtesimError(f"quantizer must be a PT2E quantizer, not a {kind}")
        return quantizer

    return make
