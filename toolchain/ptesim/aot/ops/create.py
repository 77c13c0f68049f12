"""Operators that make a tensor from numbers."""

from collections.abc import Callable

from ptesim.aot.graph import Node
from ptesim.aot.loops import each, fill, map_
from ptesim.aot.operator import Operator, on_views
from ptesim.aot.plan import Plan
from ptesim.aot.view import View
from ptesim.pte.dtypes import FLOATS, DType
from ptesim.pte.records import Scalar

FILL_VALUES: dict[str, Callable[..., Scalar]] = {
    "aten::empty.out": lambda *_: 0,
    "aten::fill.Scalar_out": lambda _tensor, value: value,
    "aten::full.out": lambda _shape, value: value,
    "aten::full_like.out": lambda _tensor, value, _format: value,
    "aten::ones.out": lambda _shape: 1,
    "aten::scalar_tensor.out": lambda value: value,
    "aten::zeros.out": lambda _shape: 0,
    "dim_order_ops::_empty_dim_order.out": lambda *_: 0,
}


def counter(plan: Plan) -> View:
    """One int32, set to 0, for the statements of `each` to count in."""
    count = plan.temporary(DType.int32, ())
    fill(plan, count, 0)
    return count


def positions(plan: Plan, size: int) -> View:
    """0, 1, 2, ... They are made on the device, where a table would cost flash."""
    out = plan.temporary(DType.int32, (size,))
    each(plan, "out = count++;", write={"out": out, "count": counter(plan)}, read={}, ordered=True)
    return out


def _fill(plan: Plan, node: Node) -> None:
    fill(plan, plan.view(node.outputs[0]), FILL_VALUES[node.operator](*node.args))


def _arange(plan: Plan, out: View, start: Scalar, _end: Scalar, step: Scalar) -> None:
    compute = DType.float64 if out.dtype in FLOATS else DType.int64
    places = positions(plan, out.numel)
    map_(plan, out, "add({1}, mul({0}, {2}))", places, start, step, compute=compute)


OPERATORS = dict.fromkeys(FILL_VALUES, Operator(_fill)) | {
    "aten::arange.out": on_views(lambda plan, out, end: _arange(plan, out, 0, end, 1)),
    "aten::arange.start_out": on_views(_arange),
}
