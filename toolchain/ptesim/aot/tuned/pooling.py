"""Average and maximum pooling, float and int8."""

from collections.abc import Sequence

from ptesim.aot.loops import dense
from ptesim.aot.plan import Plan, Struct
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import all_float32, call, record, require_int8, written
from ptesim.aot.tuned.packing import require_int8_range, require_offsets
from ptesim.aot.tuned.windows import Axis, Sliding, channels_last, even_windows, window
from ptesim.aot.view import View
from ptesim.pte.dtypes import DType

_POOL = "pool"
Sizes = Sequence[int]


def _pool(
    plan: Plan, function: str, out: View, x: View, sliding: Sliding, ceil_mode: bool, *how: Struct
) -> None:
    """Images have the shape NHWC."""
    require(x.numel and out.shape[::3] == x.shape[::3], "the result has other images or channels")
    pairs = zip(sliding.padding, sliding.kernel, strict=True)
    require(all(2 * padding <= taps for padding, taps in pairs), "it pads by over half its kernel")
    axes = sliding.axes(out, x, ceil_mode)
    with written(plan, out) as result:
        call(plan, function, result, dense(plan, x), window(*axes, x), *how, file=_POOL)


def _images(view: View) -> View:
    return channels_last(view.unsqueeze(0) if view.rank == 3 else view)


def _average(row_padding: int, column_padding: int, divisor: int) -> Struct:
    fields = {"row_padding": row_padding, "column_padding": column_padding, "divisor": divisor}
    return record("FloatAverage", fields)


def float_average(
    plan: Plan,
    out: View,
    x: View,
    kernel: Sizes,
    stride: Sizes,
    padding: Sizes,
    ceil_mode: bool,
    count_padding: bool,
    divisor: int | None,
) -> bool:
    if not all_float32(out, x) or divisor == 0:
        return False
    sliding = Sliding.of(kernel, stride, padding)
    rows, columns = sliding.padding if count_padding else (0, 0)
    how = _average(rows, columns, divisor or 0)
    _pool(plan, "average_pool", _images(out), _images(x), sliding, ceil_mode, how)
    return True


def float_adaptive_average(plan: Plan, out: View, x: View, _size: Sizes) -> bool:
    kernel = even_windows(x.shape, out.shape)
    if kernel is None:
        return False
    return float_average(plan, out, x, kernel, kernel, [0], False, False, None)


def sum_columns(plan: Plan, out: View, x: View, rows: int, columns: int, divisor: int) -> None:
    """Of dense matrices that lie one after the other."""
    images = View.dense(x.buffer, x.dtype, (out.numel // columns, 1, rows, columns))
    whole = window(Axis(1, 1, 1, 1, 1, 0), Axis(rows, 1, rows, 1, 1, 0), images)
    call(plan, "average_pool", out, x, whole, _average(0, 0, divisor), file=_POOL)


def max_pool(
    plan: Plan,
    out: View,
    x: View,
    kernel: Sizes,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
) -> None:
    sliding = Sliding.of(kernel, stride, padding, dilation)
    how = [record("Int8Range", {"low": -128, "high": 127})] * (x.dtype is DType.int8)
    _pool(plan, "max_pool", _images(out), _images(x), sliding, ceil_mode, *how)


def int8_average(
    plan: Plan,
    out: View,
    x: View,
    kernel: Sizes,
    stride: Sizes,
    padding: Sizes,
    ceil_mode: bool,
    zero_point: int,
    multiplier: int,
    shift: int,
    _scratch: None,
) -> None:
    require_int8(out, x)
    require_offsets(zero_point)
    require(multiplier > 0 and abs(shift) < 64, "its scale is out of range")
    how = record(
        "Int8Average", {"zero_point": zero_point, "scale": multiplier * 2.0 ** (shift - 31)}
    )
    _pool(plan, "average_pool", out, x, Sliding.of(kernel, stride, padding), ceil_mode, how)


def int8_max(
    plan: Plan,
    out: View,
    x: View,
    kernel: Sizes,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
    input_zero_point: int,
    output_zero_point: int,
    low: int,
    high: int,
) -> None:
    require_int8(out, x)
    require_int8_range(low, high)
    require(input_zero_point == output_zero_point, "its input and output differ in zero point")
    sliding = Sliding.of(kernel, stride, padding, dilation)
    how = record("Int8Range", {"low": low, "high": high})
    _pool(plan, "max_pool", out, x, sliding, ceil_mode, how)
