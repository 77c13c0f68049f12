"""The TOSA reference model."""

from typing import Any

import tosa_reference_model
from numpy.typing import NDArray

from ptesim.errors import PtesimError
from ptesim.stages.export.failures import step
from ptesim.stages.export.tools import run_tool

_REJECTS = "the TOSA reference model rejects the graph or its input"


def run_delegate(delegate: Any, inputs: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """An `Executor` for delegates that hold TOSA."""
    return run_tool(run_graph, delegate.processed_bytes, inputs)


def run_graph(graph: bytes, inputs: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """May end the process: call it through `run_tool`."""
    with step("the TOSA reference model"):
        try:
            outputs, status = tosa_reference_model.run(graph, inputs)
        except ValueError as error:
            raise PtesimError(f"{_REJECTS}: {error}") from error
    if status != tosa_reference_model.GraphStatus.TOSA_VALID:
        raise PtesimError(f"{_REJECTS}: {status.name}")
    return list(outputs)
