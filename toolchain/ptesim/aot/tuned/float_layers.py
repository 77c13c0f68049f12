"""Float convolution, linear layers and matrix products."""

from collections.abc import Sequence

from ptesim.aot.loops import dense
from ptesim.aot.plan import Plan
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import Bounds, all_float32, call, record, require_shape, written
from ptesim.aot.tuned.convolution import convolve, multiply
from ptesim.aot.tuned.float_elementwise import binary
from ptesim.aot.tuned.packing import FLOAT_PANEL, TILE_ROWS, FloatLayer, rounded_up
from ptesim.aot.tuned.windows import Sliding, channels_last
from ptesim.aot.view import View

_PACKED_FLOATS = 2048
"""About how much of a right side is packed at a time."""


def convolution(
    plan: Plan,
    out: View,
    x: View,
    weights: View,
    bias: View,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    bounds: Bounds,
) -> None:
    """The output channels come first in `weights`, even if it is transposed."""
    require(out.rank == x.rank == weights.rank, "its tensors differ in rank")
    if x.rank == 3:
        out, x, weights = (view.unsqueeze(2) for view in (out, x, weights))
        stride, padding, dilation = (1, *stride), (0, *padding), (1, *dilation)
    out, x, weights = map(channels_last, (out, x, weights))
    sliding = Sliding.of(weights.shape[1:3], stride, padding, dilation)
    layer = FloatLayer(bias.stored(), Bounds(*bounds))
    convolve(plan, out, x, weights.stored(), layer, sliding, transposed)


def linear(plan: Plan, out: View, x: View, weights: View, bias: View, bounds: Bounds) -> None:
    columns, depth = weights.shape
    require_shape(x, (*x.shape[:-1], depth), "the input")
    require_shape(out, (*x.shape[:-1], columns))
    layer = FloatLayer(bias.stored(), Bounds(*bounds))
    with written(plan, out) as result:
        multiply(plan, result, dense(plan, x), weights.stored(), layer)


def mm(plan: Plan, out: View, left: View, right: View) -> bool:
    return bmm(plan, out.unsqueeze(0), left.unsqueeze(0), right.unsqueeze(0))


def bmm(plan: Plan, out: View, left: View, right: View) -> bool:
    if not all_float32(out, left, right) or (left.rank, right.rank) != (3, 3):
        return False
    (count, rows, depth), columns = left.shape, right.shape[2]
    require_shape(right, (count, depth, columns), "the right side")
    require_shape(out, (count, rows, columns))
    right_step, *steps = right.strides
    fields = {"count": count, "rows": rows, "right_step": right_step}
    batches = record("FloatBatches", fields | {"right": (depth, columns, *steps)})
    with written(plan, out) as result:
        arguments = (result, dense(plan, left), right, batches)
        if rows < TILE_ROWS and right.select(0, 0).is_dense((1, 0)):
            call(plan, "dot_batches", *arguments, file=FloatLayer.file)
        else:
            packed = rounded_up(min(columns, _PACKED_FLOATS // depth + 1), FLOAT_PANEL)
            panels = plan.temporary(out.dtype, (packed, depth + 1))
            call(plan, "multiply_batches", *arguments, panels, packed, file=FloatLayer.file)
    return True


def addmm(
    plan: Plan, out: View, bias: View, left: View, right: View, beta: float, alpha: float
) -> bool:
    if (beta, alpha) != (1, 1) or not all_float32(out, bias, left, right):
        return False
    product = plan.temporary(out.dtype, out.shape)
    if not mm(plan, product, left, right):
        return False
    binary("add")(plan, out, product, bias, Bounds())
    return True
