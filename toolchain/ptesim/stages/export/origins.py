"""Where in the user's model a node of a graph came from."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from torch.fx import GraphModule, Node

from ptesim.stages.export.upstream.attention import attention_parts_inheriting
from ptesim.stages.export.upstream.schemas import operator_name
from ptesim.stages.export.upstream.tracing import module_path, source_line

_KEY = "ptesim_origin"


@dataclass(frozen=True)
class Origin:
    module: str
    operator: str
    source: str | None
    node: str
    """Tells two calls on one line apart."""

    @classmethod
    def of(cls, node: Node) -> "Origin":
        operator = "input" if node.op == "placeholder" else operator_name(node.target)
        return cls(module_path(node), operator, source_line(node), node.name)


def mark_origins(module: GraphModule) -> None:
    """A quantizer's passes hand the mark on to the parts that they take an operator apart into."""
    for node in module.graph.nodes:
        if node.op == "call_function":
            node.meta[_KEY] = Origin.of(node)


def attention_keeping_origin() -> AbstractContextManager[object]:
    """Its parts would otherwise count as the next layer's, in blame and in precision."""
    return attention_parts_inheriting(_KEY, "stack_trace")


def marked_origin(node: Node) -> Origin:
    """A node that a pass made without the mark belongs to the nearest one that it leads to."""
    queue = [node]
    for each in queue:
        if origin := each.meta.get(_KEY):
            assert isinstance(origin, Origin)
            return origin
        queue += [user for user in each.users if user not in queue]
    return Origin.of(node)
