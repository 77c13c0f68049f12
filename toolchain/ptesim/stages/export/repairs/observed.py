"""What the repairs share, to read and change a graph that has its observers."""

from collections.abc import Iterator
from typing import Any

from torch.fx import GraphModule, Node

from ptesim.stages.export.node_kinds import kind
from ptesim.stages.export.origins import marked_origin
from ptesim.stages.export.upstream.arm import mark_unquantized

_POWERS = {"reciprocal": -1.0, "rsqrt": -0.5, "sqrt": 0.5}


def observers_around(module: GraphModule, node: Node) -> tuple[Any, Any] | None:
    """Those of the only input and of the result, if both are quantized and know their range."""
    ends = (*node.all_input_nodes, *node.users)
    if len(ends) != 2 or any(each.op != "call_module" for each in ends):
        return None
    argument, result = (module.get_submodule(str(each.target)) for each in ends)
    knows_ranges = hasattr(argument, "min_val") and hasattr(result, "min_val")
    return (argument, result) if knows_ranges else None


def largest(observer: Any) -> float:
    return max(-float(observer.min_val), float(observer.max_val))


def power_of(node: Node) -> float:
    """The constant power that a node raises its input to; 1 for any other operator."""
    if kind(node) == "pow" and isinstance(node.args[1], int | float):
        return node.args[1]
    return _POWERS.get(kind(node), 1.0)


def divides_softmax(node: Node) -> bool:
    operator = marked_origin(node).operator
    return power_of(node) < 0 and any(word in operator for word in ("softmax", "attention"))


def before(node: Node) -> Iterator[Node]:
    """The operators that lead to a node through their first argument, the nearest first."""
    while node.all_input_nodes:
        node = node.all_input_nodes[0]
        if node.op == "call_function":
            yield node


def leave_in_float(node: Node) -> None:
    """With the operators next to it, which would otherwise round its input or its result."""
    own_inputs = [each for each in node.all_input_nodes if len(each.users) == 1]
    for each in (*own_inputs, *node.users):
        if each.op == "call_module":
            _drop(each)


def _drop(observer: Node) -> None:
    """With the observers that read it in turn."""
    for user in [each for each in observer.users if each.op == "call_module"]:
        _drop(user)
    source = observer.all_input_nodes[0]
    for each in (source, *observer.users):
        if each.op == "call_function":
            mark_unquantized(each)
    observer.replace_all_uses_with(source)
    observer.graph.erase_node(observer)
