"""Folds scales and shifts into the weights of the layer before them, and clamps into its bounds."""

from typing import Any

import numpy as np

from ptesim.aot.graph import RESHAPE, Graph, Node, Tensor
from ptesim.aot.tuned.calls import Bounds
from ptesim.aot.tuned.lift import ADD, CLAMP, CONVOLUTION, LINEAR, MUL, SUB, constant, finite_data

_LAYERS = (CONVOLUTION, LINEAR)
_BOUNDED = (*_LAYERS, ADD, SUB, MUL, CLAMP)


def fuse(graph: Graph) -> None:
    users = graph.users()
    producers: dict[Tensor, Node] = {}

    def chain_to(tensor: Tensor) -> list[Node]:
        """The node that makes a tensor for one user alone, and the reshapes after it."""
        node = producers.get(tensor)
        if node is None or len(users[tensor]) > 1 or tensor.mutable:
            return []
        if node.operator != RESHAPE:
            return [node]
        before = chain_to(node.args[0])
        return before and [*before, node]

    kept = []
    for node in graph.nodes:
        chain = chain_to(node.args[0]) if node.operator in (CLAMP, ADD, SUB, MUL) else []
        result = node.outputs[0] if chain else None
        same = result and not result.mutable and result.shape == node.args[0].shape
        args = _merged(chain[0], node) if same else None
        if args is None:
            kept.append(node)
        else:
            chain[0].args = args
            for link in chain:
                link.outputs[0].index = None
            chain[-1].outputs = node.outputs
            node = chain[-1]
        producers |= dict.fromkeys(node.outputs, node)
    graph.nodes = kept


def _merged(first: Node, second: Node) -> tuple[Any, ...] | None:
    """The arguments with which `first` does the work of both."""
    if first.operator not in _BOUNDED:
        return None
    *args, bounds = first.args
    if second.operator == CLAMP:
        return (*args, bounds.then(second.args[-1]))
    if first.operator not in _LAYERS or bounds != Bounds():
        return None
    x, weight, bias, *geometry = args
    values = _per_channel(second.args[1], second.args[0], first)
    if values is None or values.shape != bias.shape:
        return None
    with np.errstate(over="ignore"):
        if second.operator == MUL:
            weight = constant(weight.data * values.reshape(-1, *[1] * len(weight.shape[1:])))
            bias = constant(bias.data * values)
        else:
            bias = constant(bias.data + (values if second.operator == ADD else -values))
    if finite_data(weight) is None or finite_data(bias) is None:
        return None
    return (x, weight, bias, *geometry, second.args[-1])


def _per_channel(operand: Tensor, other: Tensor, layer: Node) -> Any:
    """A constant operand's value for each channel of a layer's result, if it has just one.

    `other` is that result, perhaps reshaped.
    """
    data, (result,) = finite_data(operand), layer.outputs
    if data is None or data.ndim > len(other.shape) or len(result.shape) < 2:
        return None
    pairs = zip(reversed(data.shape), reversed(other.shape), strict=False)
    if any(size not in (1, whole) for size, whole in pairs) or other.numel != result.numel:
        return None
    spread = np.broadcast_to(data, other.shape).reshape(result.shape)
    spread = np.moveaxis(spread, 1 if layer.operator == CONVOLUTION else -1, -1)
    values = spread[(0,) * (spread.ndim - 1)]
    return values if (spread == values).all() else None
