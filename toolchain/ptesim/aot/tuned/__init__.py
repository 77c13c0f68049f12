"""Tuned and quantized kernels, and the passes that prepare a graph for them."""

from collections.abc import Callable
from typing import Any

from ptesim.aot.graph import Graph, Node
from ptesim.aot.operator import Operator, TunedLowering, as_views, on_views
from ptesim.aot.plan import Plan
from ptesim.aot.refusal import require
from ptesim.aot.tuned import (
    float_elementwise,
    float_layers,
    float_rows,
    int8_elementwise,
    int8_layers,
    lift,
    pooling,
    quantize,
    weight_only,
)
from ptesim.aot.tuned.attention import SAFE_SOFTMAX, find_safe_softmax
from ptesim.aot.tuned.fuse import fuse
from ptesim.aot.tuned.layouts import choose_layouts
from ptesim.aot.tuned.windows import channels_last
from ptesim.aot.view import View


def _on_images(name: str, lower: Callable[..., None], limits: str = "") -> dict[str, Operator]:
    """An operator on NCHW shapes and its twin on NHWC ones, from a lowering of the second."""

    def lower_nchw(plan: Plan, out: View, x: View, *rest: Any) -> None:
        lower(plan, channels_last(out), channels_last(x), *rest)

    def lower_nhwc(plan: Plan, out: View, x: View, *rest: Any) -> None:
        require(out.rank == x.rank == 4, "its images do not have 4 dimensions")
        lower(plan, out, x, *rest)

    return {
        f"{name}.out": on_views(lower_nchw, "int8", limits),
        f"{name}_nhwc.out": on_views(lower_nhwc, "int8", limits),
    }


def _if_suited(lower: Callable[..., bool]) -> TunedLowering:
    def lower_node(plan: Plan, node: Node) -> bool:
        return lower(plan, *as_views(plan, node.outputs), *as_views(plan, node.args))

    return lower_node


_CONSTANTS = "weights, bias, multipliers and shifts are constants"
_QUANTIZE = on_views(quantize.quantize_per_tensor, "floats to integers")
_DEQUANTIZE = on_views(quantize.dequantize_per_tensor, "integers to floats")

_CORTEX_M = {
    "quantize_per_tensor.out": _QUANTIZE,
    "dequantize_per_tensor.out": _DEQUANTIZE,
    "quantized_add.out": on_views(int8_elementwise.add, "int8"),
    "quantized_mul.out": on_views(int8_elementwise.mul, "int8"),
    "quantized_div.out": on_views(int8_elementwise.div, "int8, int16"),
    "quantized_activation.out": on_views(int8_elementwise.activation, "int8"),
    "minimum.out": on_views(int8_elementwise.extreme("minimum", "kLeast")),
    "maximum.out": on_views(int8_elementwise.extreme("maximum", "kMost")),
    "softmax.out": on_views(int8_elementwise.softmax, "int8"),
    "transpose.out": Operator(int8_elementwise.transpose),
    "pad.out": Operator(int8_elementwise.pad),
    "quantized_linear.out": on_views(int8_layers.linear, "int8"),
    "quantized_batch_matmul.out": on_views(int8_layers.batch_matmul, "int8"),
    **_on_images("quantized_conv2d", int8_layers.conv2d, _CONSTANTS),
    **_on_images("quantized_depthwise_conv2d", int8_layers.depthwise_conv2d, _CONSTANTS),
    **_on_images("quantized_transpose_conv2d", int8_layers.transpose_conv2d, _CONSTANTS),
    **_on_images("quantized_avg_pool2d", pooling.int8_average),
    **_on_images("quantized_max_pool2d", pooling.int8_max),
}

_DECOMPOSED = {
    "quantize_per_tensor.out": _QUANTIZE,
    "quantize_per_tensor.Tensor_out": _QUANTIZE,
    "dequantize_per_tensor.out": _DEQUANTIZE,
    "dequantize_per_tensor.Tensor_out": _DEQUANTIZE,
    "quantize_per_channel.out": on_views(quantize.quantize_per_channel, _QUANTIZE.dtypes),
    "dequantize_per_channel.out": on_views(quantize.dequantize_per_channel, _DEQUANTIZE.dtypes),
    "quantize_per_token.out": on_views(quantize.quantize_per_token, _QUANTIZE.dtypes),
    "dequantize_per_token.out": on_views(quantize.dequantize_per_token, _DEQUANTIZE.dtypes),
    "choose_qparams.Tensor_out": on_views(quantize.choose_qparams, "float32"),
    "choose_qparams_per_token_asymmetric.out": on_views(
        quantize.choose_qparams_per_token, "float32"
    ),
    "add.out": on_views(quantize.add, "integers"),
    "mixed_mm.out": on_views(weight_only.mixed_mm, "floats, with int8 weights"),
    "mixed_linear.out": on_views(weight_only.mixed_linear, "floats, with int8 weights"),
    **{
        f"embedding_{name}.{overload}": on_views(weight_only.embedding(bits), "bytes to floats")
        for name, bits in (("byte", 8), ("4bit", 4), ("2bit", 2))
        for overload in ("out", "dtype_out")
    },
}

PASSES: tuple[Callable[[Graph], None], ...] = (find_safe_softmax, lift.lift, fuse, choose_layouts)

OPERATORS: dict[str, Operator] = {
    **{f"cortex_m::{name}": operator for name, operator in _CORTEX_M.items()},
    **{f"quantized_decomposed::{name}": operator for name, operator in _DECOMPOSED.items()},
    lift.CONVOLUTION: on_views(float_layers.convolution),
    lift.LINEAR: on_views(float_layers.linear),
    lift.ADD: on_views(float_elementwise.binary("add")),
    lift.SUB: on_views(float_elementwise.binary("sub")),
    lift.MUL: on_views(float_elementwise.binary("mul")),
    lift.CLAMP: on_views(float_elementwise.clamp),
    lift.MAX_POOL: on_views(pooling.max_pool),
    SAFE_SOFTMAX: on_views(float_rows.safe_softmax),
    lift.LAYER_NORM: on_views(float_rows.layer_norm),
}

_ATEN: dict[str, Callable[..., bool]] = {
    "addmm.out": float_layers.addmm,
    "mm.out": float_layers.mm,
    "bmm.out": float_layers.bmm,
    "avg_pool2d.out": pooling.float_average,
    "_adaptive_avg_pool2d.out": pooling.float_adaptive_average,
    "_softmax.out": float_rows.softmax("softmax_rows"),
    "_log_softmax.out": float_rows.softmax("log_softmax_rows"),
    "mean.out": float_rows.total(is_mean=True),
    "sum.IntList_out": float_rows.total(is_mean=False),
    "exp.out": float_elementwise.activation("exp"),
    "sigmoid.out": float_elementwise.activation("sigmoid"),
    "tanh.out": float_elementwise.activation("tanh"),
    "gelu.out": float_elementwise.gelu,
    "leaky_relu.out": float_elementwise.leaky_relu,
    "elu.out": float_elementwise.elu,
}
TUNED = {f"aten::{name}": _if_suited(lower) for name, lower in _ATEN.items()}
