"""A hook into ExecuTorch's pass that takes `scaled_dot_product_attention` apart."""

from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from executorch.backends.transforms.decompose_sdpa import DecomposeScaledDotProductAttention
from torch.fx import Graph, GraphModule, Node


def attention_parts_inheriting(*keys: str) -> AbstractContextManager[Any]:
    """The parts get these entries of the operator's metadata, which the pass would drop."""
    copy_parts = DecomposeScaledDotProductAttention._copy_decomposed_graph

    def inherit_and_copy(graph: Graph, whole: Node, parts: GraphModule, *rest: Any) -> None:
        for part in parts.graph.nodes:
            part.meta.update({key: whole.meta[key] for key in keys if key in whole.meta})
        copy_parts(graph, whole, parts, *rest)

    return mock.patch.object(
        DecomposeScaledDotProductAttention, copy_parts.__name__, staticmethod(inherit_and_copy)
    )
