"""Softmax, sums and layer norm, along the dimensions that are innermost in memory."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ptesim.aot.loops import dense
from ptesim.aot.plan import Plan
from ptesim.aot.tuned import pooling
from ptesim.aot.tuned.calls import all_float32, call, require_shape, written
from ptesim.aot.view import Shape, View

_SHORTEST_SUM = 8
_LONGEST_COLUMN = 1024
"""A column is summed term by term, which loses too many digits beyond this."""
_ROWS = "rows"


def innermost(x: View, dim: int) -> tuple[Shape, int]:
    """The order nearest to that of `x` which has `dim` last, and the size of `dim`."""
    axis = x.axis(dim)
    if x.rank == 0:
        return (), 1
    return (*(other for other in x.order if other != axis), axis), x.shape[axis]


def _along_rows(plan: Plan, function: str, out: View, x: View, dim: int, *options: bool) -> None:
    require_shape(out, x.shape)
    order, length = innermost(x, dim)
    with written(plan, out, order) as result:
        arguments = (result, dense(plan, x, order), x.numel // length, length, *options)
        call(plan, function, *arguments, file=_ROWS, in_place=function == "softmax_rows")


def softmax(function: str) -> Callable[..., bool]:
    def lower(plan: Plan, out: View, x: View, dim: int, _half_to_float: bool) -> bool:
        if all_float32(out, x):
            _along_rows(plan, function, out, x, dim)
        return all_float32(out, x)

    return lower


def safe_softmax(plan: Plan, out: View, x: View, dim: int) -> None:
    _along_rows(plan, "softmax_rows", out, x, dim, True)


def total(is_mean: bool) -> Callable[..., bool]:
    def lower(
        plan: Plan, out: View, x: View, dims: Sequence[int] | None, keepdim: bool, _dtype: object
    ) -> bool:
        if not all_float32(out, x) or x.rank == 0:
            return False
        axes = sorted({x.axis(dim) for dim in dims or range(x.rank)})
        kept = [axis for axis in x.order if axis not in axes]
        folded = [axis for axis in x.order if axis in axes]
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
        require_shape(out, tuple(shape if keepdim else [shape[axis] for axis in sorted(kept)]))
        for axis in [] if keepdim else axes:
            out = out.unsqueeze(axis)
        length = x.numel // out.numel
        divisor = length if is_mean else 1
        before = [axis for axis in kept if x.strides[axis] > x.strides[folded[0]]]
        after = [axis for axis in kept if axis not in before]
        order = (*before, *folded, *after)
        channels = math.prod(x.shape[axis] for axis in after)
        if length < _SHORTEST_SUM or not x.is_dense(order) or channels == 2:
            return False
        if channels > 1 and length > _LONGEST_COLUMN:
            return False
        with written(plan, out, order) as result:
            if channels == 1:
                call(plan, "sum_rows", result, x, out.numel, length, float(divisor), file=_ROWS)
            else:
                pooling.sum_columns(plan, result, x, length, channels, divisor)
        return True

    return lower


def layer_norm(
    plan: Plan,
    out: View,
    x: View,
    shape: Sequence[int],
    weight: View | None,
    bias: View | None,
    epsilon: float,
) -> None:
    shape = tuple(shape)
    weight = weight or plan.constant(np.ones(shape, np.float32))
    bias = bias or plan.constant(np.zeros(shape, np.float32))
    require_shape(weight, shape, "the weight")
    require_shape(bias, shape, "the bias")
    require_shape(x, x.shape[: x.rank - len(shape)] + shape, "the input")
    require_shape(out, x.shape)
    with written(plan, out) as result:
        call(
            plan,
            "normalize_rows",
            *(result, *(dense(plan, view) for view in (x, weight, bias))),
            *(x.numel // weight.numel, weight.numel, float(epsilon)),
            file=_ROWS,
        )
