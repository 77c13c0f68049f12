"""The operators of cortex_m that work element by element or row by row, or only move data."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ptesim.aot import cpp
from ptesim.aot.graph import Node
from ptesim.aot.loops import copy, dense, fill, map_
from ptesim.aot.ops import layout
from ptesim.aot.plan import Plan
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import (
    broadcast_loops,
    call,
    call_broadcast,
    call_on_elements,
    record,
    require_int8,
    require_shape,
    written,
)
from ptesim.aot.tuned.float_rows import innermost
from ptesim.aot.tuned.packing import limited_shift, require_int8_range, require_offsets
from ptesim.aot.tuned.quantize import clamped_level
from ptesim.aot.view import View
from ptesim.pte.dtypes import DType

_FILE = "elementwise_int8"
_SUM_HEADROOM = 20
"""The bits by which the inputs of a sum are raised before they are scaled."""
_SOFTMAX_FRACTION_BITS = 26


def _scaling(offset: int, multiplier: int, shift: int, raised: int = 0) -> tuple[int, ...]:
    left, right = limited_shift([max(shift, 0) + raised, min(shift, 0)]).tolist()
    return offset, left, multiplier, right


def _arithmetic(
    plan: Plan,
    name: str,
    out: View,
    operands: list[tuple[View, tuple[int, ...]]],
    result: tuple[int, ...],
    low: int = -128,
    high: int = 127,
) -> None:
    if not broadcast_loops(out, operands[0][0], operands[1][0]):
        operands = sorted(operands, key=lambda operand: -operand[0].numel)
    (a, a_scaling), (b, b_scaling) = operands
    require_int8(out, a, b)
    require_offsets(a_scaling[0], b_scaling[0], result[0])
    require_int8_range(low, high)
    how = {"a": a_scaling, "b": b_scaling, "out": result, "low": low, "high": high}
    call_broadcast(plan, name, _FILE, out, a, b, record("Int8Arithmetic", how))


def add(
    plan: Plan,
    out: View,
    a: View,
    a_zero_point: int,
    a_multiplier: int,
    a_shift: int,
    b: View,
    b_zero_point: int,
    b_multiplier: int,
    b_shift: int,
    zero_point: int,
    multiplier: int,
    shift: int,
    low: int,
    high: int,
) -> None:
    operands = [
        (a, _scaling(-a_zero_point, a_multiplier, a_shift, _SUM_HEADROOM)),
        (b, _scaling(-b_zero_point, b_multiplier, b_shift, _SUM_HEADROOM)),
    ]
    _arithmetic(plan, "add_int8", out, operands, _scaling(zero_point, multiplier, shift), low, high)


def mul(
    plan: Plan,
    out: View,
    a: View,
    a_zero_point: int,
    b: View,
    b_zero_point: int,
    zero_point: int,
    multiplier: int,
    shift: int,
) -> None:
    operands = [(a, _scaling(-a_zero_point, 0, 0)), (b, _scaling(-b_zero_point, 0, 0))]
    _arithmetic(plan, "mul_int8", out, operands, _scaling(zero_point, multiplier, shift))


def div(
    plan: Plan,
    out: View,
    a: View,
    a_zero_point: int,
    b: View,
    b_zero_point: int,
    zero_point: int,
    scale: float,
) -> None:
    require(
        out.dtype is a.dtype is b.dtype and out.dtype in (DType.int8, DType.int16),
        "its tensors are not all int8 or all int16",
    )
    quotient = "({1} == {3} ? 0.0f : ({0} - {2}) / ({1} - {3}))"
    level = f"__builtin_rintf({quotient} * {cpp.real(scale)}) + {{4}}"
    limits = np.iinfo(out.dtype.name)
    value = clamped_level(level, limits.min, limits.max, DType.float32)
    map_(plan, out, value, a, b, a_zero_point, b_zero_point, zero_point, compute=DType.float32)


def extreme(name: str, which: str) -> Callable[..., None]:
    def lower(plan: Plan, out: View, a: View, b: View) -> None:
        if out.dtype is a.dtype is b.dtype is DType.int8:
            a, b = sorted((a, b), key=lambda view: -view.numel)
            b = b.squeeze(range(b.rank)) if b.numel == 1 else b
            call_broadcast(plan, "extreme_int8", _FILE, out, a, b, f"tuned::Extreme::{which}")
        else:
            map_(plan, out, f"{name}({{0}}, {{1}})", a, b, compute=out.dtype)

    return lower


def activation(plan: Plan, out: View, x: View, table: View) -> None:
    require_int8(out, x, table)
    require_shape(table, (256,), "the table")
    call_on_elements(plan, "look_up", _FILE, out, x, dense(plan, table))


def softmax(
    plan: Plan,
    out: View,
    x: View,
    dim: int,
    zero_point: int,
    output_zero_point: int,
    multiplier: int,
    shift: int,
    _least_difference: int,
) -> None:
    require_int8(out, x)
    require_shape(out, x.shape)
    require(output_zero_point == -128, "its output's zero point is not -128")
    require(multiplier > 0 and abs(shift) < 64, "its scale is out of range")
    scale = math.ldexp(multiplier, shift - 31 - _SOFTMAX_FRACTION_BITS)
    order, length = innermost(x, dim)
    row = plan.temporary(DType.float32, (length,))
    with written(plan, out, order) as result:
        call(
            plan,
            "softmax_rows",
            *(result, dense(plan, x, order), row, x.numel // length, length),
            record("Dequantization", {"scale": scale, "zero_point": float(zero_point)}),
            file="softmax_int8",
        )


def _as_aten(plan: Plan, node: Node, operator: str, *args: object) -> None:
    layout.OPERATORS[operator].lower(plan, Node(operator, args, node.outputs, node.name))


def transpose(plan: Plan, node: Node) -> None:
    _as_aten(plan, node, "aten::permute_copy.out", *node.args)


def pad(plan: Plan, node: Node) -> None:
    tensor, before, after, value = node.args
    x = plan.view(tensor)
    require(x.rank <= 4 and len(before) == len(after) == 4, "it does not pad 4 dimensions")
    if not any((*before, *after)):
        _as_aten(plan, node, "aten::alias_copy.out", tensor)
        return
    # The amounts are given in the order of memory, which for these shapes counts as channels-last.
    order = tensor.file_order or tensor.order
    last = x.rank == 4 and (x.shape[1] == 1 or x.shape[2:] == (1, 1) or order[:2] == (0, 2))
    places: Sequence[int] = (0, 3, 1, 2) if last else range(4 - x.rank, 4)
    inside = out = plan.view(node.outputs[0])
    sizes = (before[at] + size + after[at] for at, size in zip(places, x.shape, strict=True))
    require_shape(out, tuple(sizes))
    for dim, at in enumerate(places):
        first, rest = max(before[at], 0), max(after[at], 0)
        kept = out.shape[dim] - first - rest
        x = x.narrow(dim, first - before[at], kept)
        fill(plan, inside.narrow(dim, 0, first), value)
        fill(plan, inside.narrow(dim, first + kept, rest), value)
        inside = inside.narrow(dim, first, kept)
    copy(plan, inside, x)
