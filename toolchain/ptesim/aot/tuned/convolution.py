"""Convolution of any kind, float or int8, as calls to convolve.h and depthwise.h."""

import itertools

import numpy as np

from ptesim.aot.loops import dense, reshaped
from ptesim.aot.plan import Plan
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import call, record, written
from ptesim.aot.tuned.packing import TILE_ROWS, Array, Layer, rounded_up
from ptesim.aot.tuned.windows import Axis, Sliding, window
from ptesim.aot.view import View

_MANY_OUTPUTS = 4
"""From this many outputs for each input channel on, a product does better than depthwise.h."""


def convolve(
    plan: Plan,
    out: View,
    x: View,
    weights: Array,
    layer: Layer,
    sliding: Sliding,
    transposed: bool = False,
) -> None:
    """Images have the shape NHWC, and weights OHWI. I says how many groups there are."""
    outputs, _, _, inputs = weights.shape
    channels = x.shape[3]
    require(
        x.numel and inputs and channels % inputs == 0 and outputs % (channels // inputs) == 0,
        "its channels do not divide into groups",
    )
    require(
        (out.shape[0], out.shape[3], layer.bias.shape) == (x.shape[0], outputs, (outputs,)),
        "its weights, bias and result do not fit together",
    )
    with written(plan, out) as result:
        if transposed:
            _transposed(plan, result, dense(plan, x), weights, layer, sliding)
        elif inputs == 1 and channels > 1 and outputs < _MANY_OUTPUTS * channels:
            _depthwise(plan, result, x, weights, layer, sliding.axes(out, x))
        else:
            _product(plan, result, dense(plan, x), weights, layer, sliding.axes(out, x))


def multiply(plan: Plan, out: View, x: View, weights: Array, layer: Layer) -> None:
    """Dense rows times constant weights, which have a row for each column of the result."""
    columns, depth = weights.shape
    panels = plan.constant(layer.panels(weights, slice(None)))
    product = layer.product(depth, columns)
    call(plan, "multiply", out, x, panels, x.numel // depth, product, file=layer.file)


def _depthwise(
    plan: Plan, out: View, x: View, weights: Array, layer: Layer, axes: tuple[Axis, Axis]
) -> None:
    repeats = len(weights) // x.shape[3]
    repeated = dense(plan, x.unsqueeze(4).broadcast((*x.shape, repeats)))
    source = reshaped(plan, repeated, (*x.shape[:3], len(weights)))
    blocks, how = layer.depthwise(weights.reshape(len(weights), -1))
    arguments = (out, source, plan.constant(blocks), window(*axes, source), how)
    call(plan, "depthwise", *arguments, file="depthwise")


def _transposed(
    plan: Plan, out: View, x: View, weights: Array, layer: Layer, sliding: Sliding
) -> None:
    for down, across in itertools.product(sliding.phases(out, x, 1), sliding.phases(out, x, 2)):
        pixels = out.narrow(1, down.first, down.axis.outputs, sliding.stride[0])
        pixels = pixels.narrow(2, across.first, across.axis.outputs, sliding.stride[1])
        taps = weights[:, down.taps][:, :, across.taps]
        _product(plan, pixels, x, taps, layer, (down.axis, across.axis))


def _product(
    plan: Plan, out: View, x: View, weights: Array, layer: Layer, axes: tuple[Axis, Axis]
) -> None:
    groups = x.shape[3] // weights.shape[3]
    weights = weights.reshape(len(weights), -1)
    pointwise = all(
        (axis.outputs, axis.taps, axis.stride, axis.start) == (axis.size, 1, 1, 0) for axis in axes
    )
    if pointwise and groups == 1 and out.is_dense():
        multiply(plan, out, x, weights, layer)
        return

    require(
        -128 <= layer.padding <= 127 or not any(axis.is_padded for axis in axes),
        "it pads with a zero point that is not an int8",
    )
    columns, depth = len(weights) // groups, weights.shape[1]
    parts = [slice(first, first + columns) for first in range(0, len(weights), columns)]
    panels = np.stack([layer.panels(weights[part], part) for part in parts])
    fields = {
        "window": tuple(window(*axes, x).fields.values()),
        "groups": groups,
        "group_weights": panels[0].size,
        "padding": layer.padding,
        "out_image_step": out.strides[0],
        "out_row_step": out.strides[1],
        "out_pixel_step": out.strides[2],
    }
    patches = plan.temporary(x.dtype, (TILE_ROWS, rounded_up(depth, 4)))
    call(
        plan,
        "convolve",
        *(out, x, plan.constant(panels), patches),
        *(record("Convolution", fields), layer.product(depth, columns)),
        file=f"convolve_{x.dtype.name.removesuffix('32')}",
    )
