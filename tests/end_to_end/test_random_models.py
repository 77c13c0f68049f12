"""Random models, from PyTorch to the simulator, and the means by which they are judged."""

import collections
import functools
import re
from unittest import mock

import pytest
import torch

from helpers.random_models.drawing import draw
from helpers.random_models.shrinking import shrink
from helpers.random_models.sketch import Input, Line, Sketch
from helpers.random_models.trial import Outcome, attempt, smallest
from ptesim.stages.export import quantize
from ptesim.targets import TARGETS

SWEPT = [
    (family, precision, seed)
    for family in ("m55", "u55", "u85", "tosa")
    for precision in TARGETS[family].precisions
    for seed in (range(8000, 8300) if precision == "int8" and family != "tosa" else range(140))
]


def assert_no_fault(seed, target, precision, out):
    sketch = draw(seed)
    trial = attempt(sketch, target, precision, out)
    assert not trial.is_fault, f"{trial.reason}\n\n{smallest(sketch, trial, out).python()}"


@pytest.mark.parametrize(
    ("seed", "target", "precision"), [(0, "m55", "fp32"), (1, "m55", "int8"), (0, "u85", "int8")]
)
def test_a_few_seeds(seed, target, precision, tmp_path):
    assert_no_fault(seed, target, precision, tmp_path)


@pytest.mark.sweep
@pytest.mark.parametrize(("target", "precision", "seed"), SWEPT)
def test_many_seeds(seed, target, precision, tmp_path):
    assert_no_fault(seed, target, precision, tmp_path)


def test_the_drawing_is_varied_and_repeats():
    sketches = [draw(seed) for seed in range(40)]
    assert sketches[7] == draw(7)
    assert {len(sketch.inputs[0].shape) for sketch in sketches} == {1, 2, 3, 4, 5}
    assert max(len(sketch.outputs) for sketch in sketches) > 1
    words = collections.Counter(re.findall(r"\w+", "".join(s.python() for s in sketches)))
    for word in ("Conv1d", "Conv2d", "dilation", "padding_mode", "cat", "Buffer", "interpolate"):
        assert words[word], word


def test_shrinking_leaves_the_step_that_fails():
    has_norm = lambda sketch: "BatchNorm" in sketch.python()  # noqa: E731
    sketch = next(filter(has_norm, map(draw, range(100))))
    small = shrink(sketch, has_norm)
    assert len(small.lines) == 1 and has_norm(small)
    assert small.model().module(*small.model().inputs).shape == small.lines[0].shape


def one_step(code, shape, **parts):
    return Sketch(0, (Input("x0", shape),), (Line("v0", f"v0 = {code}", parts=parts),), ("v0",))


def test_a_quantized_graph_that_lost_an_activation_is_wrong(tmp_path):
    convert = quantize.convert_calibrated

    @functools.wraps(convert)
    def losing_tanh(*arguments, **keywords):
        module = convert(*arguments, **keywords)
        for node in module.graph.find_nodes(op="call_function", target=torch.ops.aten.tanh.default):
            node.target = torch.ops.aten.gelu.default
        module.recompile()
        return module

    with mock.patch.object(quantize, "convert_calibrated", losing_tanh):
        trial = attempt(one_step("x0.tanh()", (4, 8)), "m55", "int8", tmp_path)
    assert trial.outcome == Outcome.WRONG and "another function" in trial.reason


def test_a_network_that_drowns_in_rounding_is_no_fault(tmp_path):
    code = "(x0 + torch.full_like(x0, 2000.0)) - torch.full_like(x0, 1000.0) * 2"
    trial = attempt(one_step(code, (4, 8)), "m55", "int8", tmp_path)
    assert trial.outcome == Outcome.LOSSY, trial.reason
