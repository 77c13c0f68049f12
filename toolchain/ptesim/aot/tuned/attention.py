"""Finds the softmax of scaled_dot_product_attention, which gives zeros for a fully masked row.

PyTorch spells that out as where(not any(not (x == -inf)), 0, softmax(x)), which takes longer than
the softmax itself.
"""

import math

from ptesim.aot.graph import Graph, Node, Tensor
from ptesim.pte.dtypes import DType

SAFE_SOFTMAX = "ptesim::safe_softmax"


def find_safe_softmax(graph: Graph) -> None:
    producers = graph.producers()

    def source(tensor: Tensor, *operators: str) -> list[Node]:
        """The nodes that lead to a tensor, last first, if they are of these operators."""
        chain = []
        for operator in operators:
            node = producers.get(tensor)
            if node is None or node.operator != f"aten::{operator}" or tensor.mutable:
                return []
            chain.append(node)
            tensor = node.args[0]
        return chain

    for node in graph.nodes:
        if node.operator != "aten::where.self_out":
            continue
        masked, zeros, result = node.args
        test = source(masked, "logical_not.out", "any.out", "logical_not.out", "eq.Scalar_out")
        softmax = source(result, "_softmax.out")
        if not (test and softmax) or zeros.data is None or zeros.data.any():
            continue
        x, dim, _ = softmax[0].args
        out = node.outputs[0]
        same = test[3].args == (x, -math.inf) and test[1].args[1:] == (dim, True)
        if (
            same
            and x.dtype is out.dtype is DType.float32
            and x.shape == out.shape
            and not x.mutable
        ):
            node.operator, node.args = SAFE_SOFTMAX, (x, dim)
