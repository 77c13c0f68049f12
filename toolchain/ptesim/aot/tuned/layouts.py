"""Chooses the order in memory of each intermediate tensor.

Convolution and pooling want channels last. Other operators follow their input, so that a network
is reordered once on the way in and once on the way out, and a permutation that can be free is.
Every lowering takes every order, so a poor choice here costs a copy and nothing else.
"""

from ptesim.aot.graph import ETHOS_U, RESHAPE, Graph, Node, Tensor
from ptesim.aot.tuned.attention import SAFE_SOFTMAX
from ptesim.aot.tuned.lift import CONVOLUTION, LAYER_NORM, LINEAR, MAX_POOL
from ptesim.aot.view import Buffer, Shape, View
from ptesim.pte.dtypes import DType

_AVERAGES = ("aten::avg_pool2d.out", "aten::_adaptive_avg_pool2d.out")
_PERMUTATIONS = ("aten::permute_copy.out", "cortex_m::transpose.out")
_RESHAPES = (
    RESHAPE,
    "aten::view_copy.out",
    "aten::unsqueeze_copy.out",
    "aten::squeeze_copy.dim_out",
    "aten::squeeze_copy.dims_out",
)
_ROW_MAJOR = (
    LINEAR,
    LAYER_NORM,
    SAFE_SOFTMAX,
    "aten::mm.out",
    "aten::addmm.out",
    "aten::bmm.out",
    "aten::_softmax.out",
    "aten::_log_softmax.out",
)


def choose_layouts(graph: Graph) -> None:
    fixed = {tensor for tensor in graph.outputs if isinstance(tensor, Tensor)}
    for node in graph.nodes:
        if node.operator == ETHOS_U:  # Its command stream has the order built in.
            fixed.update(node.inputs, node.outputs)
    for node in graph.nodes:
        for result in node.outputs:
            if result not in fixed and not result.mutable and result.numel:
                result.order = _wanted(node, result) or result.order


def _wanted(node: Node, result: Tensor) -> Shape | None:
    rank = len(result.shape)
    if node.operator == CONVOLUTION and rank >= 3:
        return (0, *range(2, rank), 1)
    is_average = node.operator in _AVERAGES and result.dtype is DType.float32
    if (is_average or node.operator == MAX_POOL) and rank in (3, 4):
        return (*range(rank - 3), rank - 2, rank - 1, rank - 3)
    variables = [tensor for tensor in node.inputs if not tensor.constant and tensor.numel]
    if not variables or node.operator in _ROW_MAJOR or _is_int8_layer(node):
        return None

    source = max(variables, key=lambda tensor: tensor.numel)
    view = View.dense(Buffer("planned", 0), source.dtype, source.shape, source.order)
    if node.operator in _PERMUTATIONS:
        dims = node.args[1]
        valid = len(source.shape) == rank and sorted(d % rank for d in dims) == [*range(rank)]
        return view.permute(dims).order if rank and valid else None
    if node.operator in _RESHAPES:
        free = view.reshape(result.shape) if source.numel == result.numel else None
        return free.order if free else None
    return source.order if len(source.shape) == rank else None


def _is_int8_layer(node: Node) -> bool:
    """The file already gives their results the order that the kernels write."""
    name = node.operator.removeprefix("cortex_m::")
    return name != node.operator and any(
        word in name for word in ("conv2d", "pool2d", "linear", "matmul", "softmax")
    )
