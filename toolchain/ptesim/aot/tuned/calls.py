"""What the lowerings to tuned kernels share: dense operands, clamps and broadcasting."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ptesim.aot.loops import copy, dense
from ptesim.aot.plan import Plan, Struct
from ptesim.aot.refusal import require
from ptesim.aot.view import Shape, View, merge_axes
from ptesim.pte.dtypes import DType

_BROADCAST_LOOPS = 4


class Bounds(NamedTuple):
    """The clamp that a float kernel applies to its result."""

    low: float = -math.inf
    high: float = math.inf

    def then(self, later: "Bounds") -> "Bounds":
        """The one clamp that does what this one and `later` do in turn."""
        return Bounds(*(min(max(bound, later.low), later.high) for bound in self))

    @property
    def struct(self) -> Struct:
        return record("Bounds", self._asdict())


def record(kind: str, fields: dict[str, Any]) -> Struct:
    return Struct(f"tuned::{kind}", fields)


def call(plan: Plan, function: str, *arguments: Any, file: str, **options: Any) -> None:
    """Call a function that the header of that name in firmware/aot/tuned/ declares."""
    plan.call(f"tuned::{function}", *arguments, header=f"aot/tuned/{file}.h", **options)


def all_float32(*views: View) -> bool:
    return all(view.dtype is DType.float32 and view.numel for view in views)


def require_int8(*views: View) -> None:
    require(all(view.dtype is DType.int8 for view in views), "its tensors are not all int8")


def require_shape(view: View, shape: Shape, what: str = "the result") -> None:
    require(view.shape == shape, f"{what} has the shape {list(view.shape)}, not {list(shape)}")


@contextmanager
def written(plan: Plan, out: View, order: Shape | None = None) -> Iterator[View]:
    """Dense memory in that order, whose elements end up in `out`."""
    if out.is_dense(order):
        yield dense(plan, out, order)
    else:
        result = plan.temporary(out.dtype, out.shape, order)
        yield result
        copy(plan, out, result)


def call_on_elements(plan: Plan, name: str, file: str, out: View, x: View, *rest: Any) -> None:
    """Call `routine(out, in, count, ...)`, which makes each element from its counterpart."""
    require_shape(out, x.shape)
    # Where the orders differ, it is the smaller elements that get moved.
    order = x.order if out.dtype.itemsize < x.dtype.itemsize else out.order
    source = dense(plan, x, order)
    with written(plan, out, order) as result:
        call(
            plan,
            f"best::{name}",
            *(result, source, out.numel, *rest),
            file=file,
            in_place=out.dtype is x.dtype and not any(isinstance(more, View) for more in rest),
        )


def broadcast_loops(out: View, a: View, b: View) -> list[Shape] | None:
    """The loops of broadcast.h, or None where the strides do not suit it."""
    order = out.order
    strides = [view.broadcast(out.shape).permute(order).strides for view in (a, b)]
    loops = merge_axes(out.permute(order).shape, strides) or [(1, 1, 1)]
    _, a_step, b_step = loops[-1]
    suits = out.is_dense(order) and a_step == 1 and b_step in (0, 1)
    return loops if suits and len(loops) <= _BROADCAST_LOOPS else None


def call_broadcast(plan: Plan, name: str, file: str, out: View, a: View, b: View, how: Any) -> None:
    """Call a routine for `broadcast`, having copied the operands whose strides do not suit it."""
    if not broadcast_loops(out, a, out):
        a = dense(plan, a.broadcast(out.shape), out.order)
    if not broadcast_loops(out, a, b):
        b = dense(plan, b.broadcast(out.shape), out.order)
    loops = broadcast_loops(out, a, b)
    assert loops
    nest = [(1, 0, 0)] * (_BROADCAST_LOOPS - len(loops)) + loops
    fields = dict(zip(("outer", "middle", "inner", "run"), nest, strict=True))
    call(
        plan,
        f"broadcast<tuned::best::{name}>",
        *(out, a.broadcast(out.shape), b.broadcast(out.shape), record("Broadcast", fields), how),
        file=file,
        in_place=True,
    )
