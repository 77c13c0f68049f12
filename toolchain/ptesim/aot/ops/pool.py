"""Pooling. The windows are worked out here, so the kernels meet no padding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ptesim.aot import cpp
from ptesim.aot.loops import literal, nest
from ptesim.aot.operator import on_views
from ptesim.aot.ops.linear import per_axis
from ptesim.aot.plan import Plan, Struct
from ptesim.aot.promotion import require_floats
from ptesim.aot.refusal import require
from ptesim.aot.view import View
from ptesim.pte.dtypes import FLOATS, DType

_AXES = (-2, -1)


@dataclass(frozen=True)
class _Windows:
    """Along one axis, for each output: the first input, how many, and the divisor's factor."""

    first: ArrayLike
    count: ArrayLike
    weight: ArrayLike
    dilation: int = 1


def _sliding(
    out: View,
    x: View,
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int] = (1,),
    count_padding: bool = False,
) -> list[_Windows]:
    windows = []
    settings = per_axis(kernel, 2, 1), per_axis(stride or kernel, 2, 1), per_axis(padding, 2, 0)
    for dim, taps, step, pad, gap in zip(_AXES, *settings, per_axis(dilation, 2, 1), strict=True):
        start = np.arange(out.shape[dim]) * step - pad
        end = np.minimum(start + (taps - 1) * gap + 1, x.shape[dim] + pad)
        first = np.where(start < 0, start % gap, start)
        count = np.maximum(-((first - np.minimum(end, x.shape[dim])) // gap), 0)
        weight = np.maximum(end - start if count_padding else count, 1)
        windows.append(_Windows(first, count, weight, gap))
    return windows


def _pool(
    plan: Plan, kernel: str, views: list[View], windows: list[_Windows], divisor: int, *rest: str
) -> None:
    """`views` are the result, the input and, for a maximum, the indices."""
    out, x, indices = views[0], views[1], views[-1] if len(views) > 2 else views[0]
    require(
        (out.dtype, out.shape[:-2], out.shape) == (x.dtype, x.shape[:-2], indices.shape)
        and x.dtype is not DType.bool
        and abs(divisor) < 2**31,
        "the input and the results do not agree",
    )
    rows, columns = (
        (x.shape[dim], out.shape[dim], axis.dilation, *(v.strides[dim] for v in (x, out, indices)))
        for dim, axis in zip(_AXES, windows, strict=True)
    )
    tables = (np.stack([w.first, w.count, w.weight], axis=1).astype(np.int32) for w in windows)
    images = [view.select(-1, 0).select(-1, 0) for view in views]
    plan.call(
        f"{kernel}<{cpp.TYPES[x.dtype]}>",
        nest(images[0].shape, images),
        Struct("Pool", {"rows": rows, "columns": columns, "divisor": divisor}),
        *(*views, *map(plan.constant, tables), *rest),
        header="aot/kernels/pool.h",
    )


def _average(
    plan: Plan,
    out: View,
    x: View,
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    _ceil: bool,
    count_padding: bool,
    divisor: int | None,
) -> None:
    require(x.dtype in (*FLOATS, DType.int64), "it takes floats and int64 only")
    windows = _sliding(out, x, kernel, stride, padding, count_padding=count_padding)
    _pool(plan, "average_pool", [out, x], windows, int(divisor or 0))


def _adaptive_average(plan: Plan, out: View, x: View, _size: Sequence[int]) -> None:
    require_floats(x)
    windows = []
    for dim in _AXES:
        edges = np.arange(out.shape[dim] + 1) * x.shape[dim]
        first, end = edges[:-1] // out.shape[dim], -(-edges[1:] // out.shape[dim])
        windows.append(_Windows(first, end - first, end - first))
    _pool(plan, "average_pool", [out, x], windows, 0)


def _maximum(
    plan: Plan,
    out: View,
    indices: View,
    x: View,
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    _ceil: bool,
) -> None:
    require(indices.dtype is DType.int64, "its indices must be int64")
    lowest = literal(-math.inf if x.dtype in FLOATS else np.iinfo(x.dtype.name).min, x.dtype)
    windows = _sliding(out, x, kernel, stride, padding, dilation)
    _pool(plan, "max_pool", [out, x, indices], windows, 0, lowest)


OPERATORS = {
    "aten::_adaptive_avg_pool2d.out": on_views(_adaptive_average, "floats"),
    "aten::avg_pool2d.out": on_views(_average, "floats, int64"),
    "aten::max_pool2d_with_indices.out": on_views(_maximum, "all but bool"),
}
