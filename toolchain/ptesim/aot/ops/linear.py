"""Matrix products, distances and convolution."""

import math
from collections.abc import Sequence

from ptesim.aot import cpp
from ptesim.aot.loops import each, literal, map_, reduce, widened
from ptesim.aot.operator import on_views
from ptesim.aot.ops.create import counter, positions
from ptesim.aot.plan import Plan, Struct
from ptesim.aot.promotion import require_floats
from ptesim.aot.refusal import require
from ptesim.aot.view import View
from ptesim.pte.dtypes import DType
from ptesim.pte.records import Scalar

_LARGEST_SETTING = 2**24


def per_axis(values: Sequence[int], count: int, least: int) -> list[int]:
    """A stride, padding, dilation or window size for each axis. One value serves them all."""
    spread = list(values) * count if len(values) == 1 else list(values)
    require(
        len(spread) == count and all(least <= value <= _LARGEST_SETTING for value in spread),
        f"{list(values)} is no valid window setting",
    )
    return spread


def _matmul(plan: Plan, out: View, a: View, b: View) -> None:
    require(
        a.shape[-1] == b.shape[-2] and out.shape == (*a.shape[:-1], b.shape[-1]),
        "the matrices do not fit each other",
    )
    rows, columns = a.unsqueeze(-2), b.move(-1, -2).unsqueeze(-3)
    reduce(plan, out.unsqueeze(-1), "Sum", "mul({0}, {1})", rows, columns, compute=out.dtype)


def _addmm(plan: Plan, out: View, x: View, a: View, b: View, beta: Scalar, alpha: Scalar) -> None:
    product = plan.temporary(widened(out.dtype), out.shape, out.order)
    _matmul(plan, product, a, b)
    scaled = "{0}" if alpha == 1 else "mul({0}, {2})"
    addend = "{1}" if beta == 1 else "mul({1}, {3})"
    # With beta 0, even a NaN in x is ignored.
    expression = scaled if beta == 0 else f"add({scaled}, {addend})"
    map_(plan, out, expression, product, x, alpha, beta, compute=product.dtype)


def _cdist(plan: Plan, out: View, a: View, b: View, p: float, _mode: int | None = None) -> None:
    require_floats(out)
    compute, gap = widened(out.dtype), "fabs({0} - {1})"
    root = f"pow(total, {literal(1 / (p or 1), compute)})"
    reducer, term, finish = {
        0: ("Sum", f"minimum(ceil({gap}), {literal(1, compute)})", "total"),
        1: ("Sum", gap, "total"),
        2: ("Sum", "square({0} - {1})", "sqrt(total)"),
        math.inf: ("Max", gap, "total"),
    }.get(p, ("Sum", f"pow({gap}, {{2}})", root))
    operands = a.unsqueeze(-2), b.unsqueeze(-3), p
    reduce(plan, out.unsqueeze(-1), reducer, term, *operands, compute=compute, finish=finish)


def _pdist(plan: Plan, out: View, x: View, p: float) -> None:
    count, _ = x.shape
    require(out.shape == (count * (count - 1) // 2,), "the result has the wrong shape")
    square, places = plan.temporary(out.dtype, (count, count)), positions(plan, count)
    _cdist(plan, square, x, x, p)
    each(
        plan,
        "if (column > row) beyond(out, count++) = distance;",
        write={"out": out.select(0, 0), "count": counter(plan)},
        read={"distance": square, "row": places.unsqueeze(1), "column": places},
        ordered=True,
    )


def _convolution(
    plan: Plan,
    out: View,
    x: View,
    weight: View,
    bias: View | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    _output_padding: Sequence[int],
    groups: int,
) -> None:
    count = weight.rank - 2
    require(1 <= count <= 3 and x.rank == out.rank == weight.rank, "it takes 1 to 3 dimensions")
    require(x.dtype is weight.dtype is out.dtype is not DType.bool, "its dtypes must be one")
    grouped = weight.split(0, [groups, weight.shape[0] // groups])
    grouped = grouped.move(1, 2) if transposed else grouped
    _, out_channels, in_channels = grouped.shape[:3]
    require(
        (x.shape[1], out.shape[:2]) == (groups * in_channels, (x.shape[0], groups * out_channels))
        and (not bias or (bias.shape, bias.dtype) == (out.shape[1:2], out.dtype)),
        "the channels of input, weight, bias and result do not agree",
    )
    settings = per_axis(stride, count, 1), per_axis(padding, count, 0), per_axis(dilation, count, 1)
    sizes = (view.shape[2:] for view in (x, out, weight))
    steps = (view.strides[2:] for view in (x, out, weight))
    axes = [(1, 1, 1, 1, 0, 1, 0, 0, 0)] * (3 - count)
    axes += zip(*sizes, *settings, *steps, strict=True)
    reaches = (outs * step + taps * gap + pad for _, outs, taps, step, pad, gap, *_ in axes)
    require(max(reaches) < 2**31, "its windows reach too far")
    shape = {
        "transposed": bool(transposed),
        "batches": x.shape[0],
        "groups": groups,
        "in_channels": in_channels,
        "out_channels": out_channels,
        "in_batch_step": x.strides[0],
        "in_channel_step": x.strides[1],
        "out_batch_step": out.strides[0],
        "out_channel_step": out.strides[1],
        "weight_group_step": grouped.strides[0],
        "weight_out_step": grouped.strides[1],
        "weight_in_step": grouped.strides[2],
        "bias_step": bias.strides[0] if bias else 0,
        "axes": axes,
    }
    plan.call(
        f"convolve<{cpp.TYPES[out.dtype]}>",
        *(Struct("Convolution", shape), out, x, weight, bias),
        header="aot/kernels/convolution.h",
    )


OPERATORS = {
    "aten::_cdist_forward.out": on_views(_cdist, "floats"),
    "aten::_pdist_forward.out": on_views(_pdist, "floats"),
    "aten::addmm.out": on_views(_addmm),
    "aten::bmm.out": on_views(_matmul),
    "aten::convolution.out": on_views(_convolution, "all but bool", "1 to 3 dimensions"),
    "aten::mm.out": on_views(_matmul),
}
