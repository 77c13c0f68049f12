"""Restates float32 nodes as the few operators that the fusions and the tuned kernels know.

A convolution and a linear layer take (input, weights, bias, ..., bounds), with the output channels
first in their constant weights. Arithmetic takes (a, b, bounds), and a clamp (input, bounds).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ptesim.aot.graph import Graph, Node, Tensor
from ptesim.aot.tuned.calls import Bounds
from ptesim.aot.tuned.packing import Array
from ptesim.aot.tuned.windows import even_windows
from ptesim.pte.dtypes import DType

CONVOLUTION = "ptesim::convolution"
LINEAR = "ptesim::linear"
ADD = "ptesim::add"
SUB = "ptesim::sub"
MUL = "ptesim::mul"
CLAMP = "ptesim::clamp"
MAX_POOL = "ptesim::max_pool2d"
LAYER_NORM = "ptesim::layer_norm"
_PRODUCTS = ("aten::addmm.out", "aten::mm.out", "aten::bmm.out")
_ATEN_MAX_POOL = "aten::max_pool2d_with_indices.out"

Steps = list[tuple[Any, ...]] | None
"""Each is an operator and its arguments, of which `...` stands for the result of the one before."""


def lift(graph: Graph) -> None:
    users = graph.users()
    # A weight that stays in the image anyway, as one tied to an embedding does, is not packed too.
    others = (node for node in graph.nodes if node.operator not in _PRODUCTS)
    kept = {t.constant.buffer for node in others for t in node.inputs if t.constant and t.shape[1:]}

    def stays(node: Node) -> bool:
        tied = any(tensor.constant and tensor.constant.buffer in kept for tensor in node.inputs)
        return (tied and node.operator in _PRODUCTS) or any(users[t] for t in node.outputs[1:])

    graph.nodes = [
        new for node in graph.nodes for new in ([node] if stays(node) else _lifted(node))
    ]


def _lifted(node: Node) -> list[Node]:
    if node.operator not in _RULES:
        return [node]
    result = node.outputs[0]
    # PyTorch lets a number or a tensor of rank 0 take on the type of the other operand.
    numbers = [t for t in node.inputs if not t.shape and t.constant]
    tensors = [result, *(t for t in node.inputs if t not in numbers)]
    dtypes = {tensor.dtype for tensor in tensors}
    suits = dtypes == {DType.float32} or (dtypes, node.operator) == ({DType.int8}, _ATEN_MAX_POOL)
    if not suits or len(tensors) == 1 or not all(tensor.numel for tensor in tensors):
        return [node]
    with np.errstate(all="ignore"):
        steps = _RULES[node.operator](*node.args)
    if not steps:
        return [node]
    results = [Tensor(result.dtype, result.shape, result.order) for _ in steps[1:]] + [result]
    return [
        Node(operator, tuple(results[at - 1] if a is ... else a for a in args), (out,), node.name)
        for at, ((operator, *args), out) in enumerate(zip(steps, results, strict=True))
    ]


def constant(array: Any) -> Tensor:
    return Tensor.of_array(np.asarray(array, np.float32))


def finite_data(value: Any) -> Array | None:
    """The value of a number or a constant, if all of it is finite in float32."""
    data = value.data if isinstance(value, Tensor) else value
    if data is None or not np.isfinite(np.asarray(data, np.float32)).all():
        return None
    return np.asarray(data, np.float64)


def _operand(value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        return constant(value)
    return value if value.dtype is DType.float32 else constant(value.data)


def _convolution(x: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any) -> Steps:
    stride, padding, dilation, transposed, _output_padding, groups = rest
    weights = finite_data(weight)
    if weights is None or weights.ndim not in (3, 4) or weights.ndim != len(x.shape):
        return None
    if groups < 1 or len(weights) % groups:
        return None
    if transposed:
        grouped = weights.reshape(groups, -1, *weights.shape[1:]).swapaxes(1, 2)
        weights = grouped.reshape(-1, *grouped.shape[2:])
    biases = finite_data(bias) if bias else np.zeros(len(weights))
    fits = weights.shape[1] * groups == x.shape[1]
    if biases is None or biases.shape != weights.shape[:1] or not fits:
        return None
    layer = (constant(weights), constant(biases), stride, padding, dilation, transposed)
    return [(CONVOLUTION, x, *layer, Bounds())]


def _addmm(bias: Any, x: Tensor, weight: Tensor, beta: float = 1, alpha: float = 1) -> Steps:
    weights, biases = finite_data(weight), finite_data(bias if beta else 0)
    if weights is None or weights.ndim != 2 or alpha != 1:
        return None
    columns = weights.shape[1]
    if biases is None or biases.shape not in ((), (1,), (1, 1), (columns,), (1, columns)):
        return None
    biases = np.broadcast_to(biases.ravel() * beta, (columns,))
    return [(LINEAR, x, constant(weights.T), constant(biases), Bounds())]


def _bmm(x: Tensor, weight: Tensor) -> Steps:
    """PyTorch makes this of a linear layer whose input is not contiguous."""
    stack = weight.constant
    if not stack or stack.rank != 3 or (stack.shape[0] > 1 and stack.strides[0]):
        return None
    return _addmm(0, x, constant(stack.stored()[0]))


def _batch_norm(
    x: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, *rest: Any
) -> Steps:
    _momentum, epsilon = rest
    given = (weight or np.ones(x.shape[1:2]), bias or np.zeros(x.shape[1:2]), mean, variance)
    known = [data for data in map(finite_data, given) if data is not None]
    if len(x.shape) < 2 or [data.shape for data in known] != [x.shape[1:2]] * 4:
        return None
    gain, shift, centre, spread = (data.reshape(-1, *[1] * len(x.shape[2:])) for data in known)
    scale = gain / np.sqrt(spread + epsilon)
    return [
        (MUL, x, constant(scale), Bounds()),
        (ADD, ..., constant(shift - centre * scale), Bounds()),
    ]


def _arithmetic(operator: str) -> Callable[..., Steps]:
    def rule(a: Any, b: Any, alpha: float = 1) -> Steps:
        first, second = _operand(a), _operand(b)
        if first.constant and operator != SUB:  # The fusions look for a constant second.
            first, second = second, first
        return [(operator, first, second, Bounds())] if alpha == 1 else None

    return rule


def _divide(a: Tensor, b: Any) -> Steps:
    divisor = finite_data(b)
    if divisor is None or not ((abs(divisor) > 2.0**-100) & (abs(divisor) < 2.0**100)).all():
        return None
    return [(MUL, _operand(a), constant(1 / divisor), Bounds())]


def _clamp(x: Tensor, low: float | None, high: float | None) -> Steps:
    bounds = Bounds(
        -math.inf if low is None else float(low), math.inf if high is None else float(high)
    )
    return None if any(map(math.isnan, bounds)) else [(CLAMP, x, bounds)]


def _adaptive_max_pool(x: Tensor, sizes: tuple[int, ...]) -> Steps:
    kernel = even_windows(x.shape, sizes)
    return [(MAX_POOL, x, kernel, kernel, (0,), (1,), False)] if kernel else None


_RULES: dict[str, Callable[..., Steps]] = {
    "aten::convolution.out": _convolution,
    "aten::addmm.out": _addmm,
    "aten::mm.out": lambda x, weight: _addmm(0, x, weight),
    "aten::bmm.out": _bmm,
    "aten::_native_batch_norm_legit_no_training.out": _batch_norm,
    "aten::add.out": _arithmetic(ADD),
    "aten::add.Scalar_out": _arithmetic(ADD),
    "aten::sub.out": _arithmetic(SUB),
    "aten::sub.Scalar_out": _arithmetic(SUB),
    "aten::rsub.Scalar_out": lambda a, b, alpha: _arithmetic(SUB)(b, a, alpha),
    "aten::mul.out": _arithmetic(MUL),
    "aten::mul.Scalar_out": _arithmetic(MUL),
    "aten::neg.out": lambda x: _arithmetic(MUL)(x, -1),
    "aten::pow.Tensor_Scalar_out": lambda x, power: _arithmetic(MUL)(x, x) if power == 2 else None,
    "aten::div.out": _divide,
    "aten::div.Scalar_out": _divide,
    "aten::relu.out": lambda x: _clamp(x, 0, None),
    "aten::hardtanh.out": _clamp,
    "aten::clamp.out": _clamp,
    _ATEN_MAX_POOL: lambda *args: [(MAX_POOL, *args)],
    "aten::adaptive_max_pool2d.out": _adaptive_max_pool,
    "aten::native_layer_norm.out": lambda *args: [(LAYER_NORM, *args)],
}
