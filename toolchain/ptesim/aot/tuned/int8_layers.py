"""The convolutions and matrix products of cortex_m. Images have the shape NHWC."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ptesim.aot.loops import dense
from ptesim.aot.plan import Plan
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import call, record, require_int8, require_shape, written
from ptesim.aot.tuned.convolution import convolve
from ptesim.aot.tuned.packing import (
    INT8_PANEL,
    INT8_STEP,
    Array,
    Int8Layer,
    limited_shift,
    rounded_up,
)
from ptesim.aot.tuned.windows import Sliding
from ptesim.aot.view import View
from ptesim.pte.dtypes import DType

Sizes = Sequence[int]
_PARAMETER_BYTES = 12
_MATMUL = "matmul_int8"


def _words(view: View) -> Array:
    require(view.is_constant, "its bias, multipliers and shifts must be constants")
    require(view.dtype in (DType.int32, DType.int64), "a bias, multiplier or shift is no integer")
    return view.stored().ravel()


def conv2d(
    plan: Plan,
    out: View,
    x: View,
    weights: View,
    bias: View | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    input_offset: int,
    output_offset: int,
    multipliers: View,
    shifts: View,
    low: int,
    high: int,
    *_scratch: None,
    transposed: bool = False,
) -> None:
    require_int8(out, x, weights)
    require(weights.is_constant and weights.rank == 4, "its weights must be a 4-D constant")
    biases = _words(bias) if bias else np.zeros(weights.shape[0], np.int32)
    layer = Int8Layer(
        biases, _words(multipliers), _words(shifts), input_offset, output_offset, low, high
    )
    sliding = Sliding.of(weights.shape[1:3], stride, padding, dilation)
    convolve(plan, out, x, weights.stored(), layer, sliding, transposed)


def depthwise_conv2d(plan: Plan, out: View, x: View, weights: View, *rest: Any) -> None:
    bias, stride, padding, dilation, _depth_multiplier, *scaling = rest
    conv2d(plan, out, x, weights.permute((3, 1, 2, 0)), bias, stride, padding, dilation, *scaling)


def transpose_conv2d(plan: Plan, out: View, x: View, weights: View, *rest: Any) -> None:
    bias, stride, padding, _output_padding, dilation, *scaling = rest
    require(weights.shape[3:] == x.shape[3:], "its weights do not cover the input's channels")
    conv2d(plan, out, x, weights, bias, stride, padding, dilation, *scaling, transposed=True)


def linear(
    plan: Plan,
    out: View,
    x: View,
    weights: View,
    bias: View | None,
    kernel_sum: View | None,
    input_offset: int,
    weight_offset: int,
    output_offset: int,
    multipliers: Sizes,
    shifts: Sizes,
    high: int,
    low: int,
) -> None:
    require_int8(out, x, weights)
    require(weights.rank == 2 and weights.numel, "its weights are no matrix")
    require(multipliers and shifts, "it has no multiplier or shift")
    columns, depth = weights.shape
    require_shape(x, (*x.shape[:-1], depth), "the input")
    require_shape(out, (*x.shape[:-1], columns))
    if kernel_sum:  # It holds the bias, and all that comes of the input's offset.
        bias, input_offset = kernel_sum, 0
    bias = bias or plan.constant(np.zeros(columns, np.int32))
    require(bias.dtype is DType.int32 and bias.numel in (1, columns), "its bias does not fit")
    layer = _uniform(columns, multipliers[0], shifts[0], input_offset, output_offset, low, high)
    if not (weights.is_constant and bias.is_constant):
        _batches(plan, out, x, weights.unsqueeze(0), bias, layer, weight_offset)
        return
    layer = replace(layer, bias=layer.bias + _words(bias) + input_offset * weight_offset * depth)
    panels = plan.constant(layer.panels(weights.stored(), slice(None)))
    with written(plan, out) as result:
        call(
            plan,
            "multiply_offset",
            *(result, dense(plan, x), panels, x.numel // depth),
            *(layer.product(depth, columns), weight_offset),
            file=_MATMUL,
        )


def batch_matmul(
    plan: Plan,
    out: View,
    left: View,
    left_offset: int,
    right: View,
    right_offset: int,
    output_offset: int,
    multiplier: int,
    shift: int,
    _scratch: None,
) -> None:
    require_int8(out, left, right)
    require((left.rank, right.rank) == (3, 3) and left.numel, "its operands are no matrices")
    (count, rows, depth), columns = left.shape, right.shape[1]
    require_shape(right, (count, columns, depth), "the right side")
    require_shape(out, (count, rows, columns))
    layer = _uniform(columns, multiplier, shift, left_offset, output_offset, -128, 127)
    _batches(plan, out, left, right, plan.constant(np.zeros(1, np.int32)), layer, right_offset)


def _uniform(columns: int, multiplier: int, shift: int, *offsets_and_range: int) -> Int8Layer:
    """A layer without bias whose channels are all scaled alike."""
    bias, multipliers, shifts = (np.full(columns, value) for value in (0, multiplier, shift))
    return Int8Layer(bias, multipliers, shifts, *offsets_and_range)


def _batches(
    plan: Plan, out: View, left: View, right: View, bias: View, layer: Int8Layer, right_offset: int
) -> None:
    count, columns, depth = right.shape
    batches = {
        "count": count,
        "rows": left.numel // depth // count,
        "left_offset": layer.input_offset,
        "right_offset": right_offset,
        "multiplier": int(layer.multipliers[0]),
        "shift": int(limited_shift(layer.shifts[0])),
        "bias_step": int(bias.numel > 1),
    }
    column_bytes = rounded_up(depth, INT8_STEP) + _PARAMETER_BYTES
    panels = plan.temporary(DType.int8, (rounded_up(columns, INT8_PANEL), column_bytes))
    with written(plan, out) as result:
        call(
            plan,
            "multiply_batches",
            *(result, *(dense(plan, view) for view in (left, right, bias)), panels),
            *(record("Int8Batches", batches), layer.product(depth, columns)),
            file=_MATMUL,
        )
