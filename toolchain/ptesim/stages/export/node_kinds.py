"""Sorts the operators of a captured or a lowered graph by what they do to their values."""

from torch.fx import Graph, Node

from ptesim.stages.export.upstream.schemas import operator_name

REARRANGE = {
    *("view", "unsafe_view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze"),
    *("permute", "transpose", "t", "movedim", "expand", "repeat", "flip", "roll"),
    *("slice", "select", "narrow", "cat", "concat", "concatenate", "stack", "hstack", "vstack"),
    *("clone", "contiguous", "alias", "detach", "dropout", "clone_dim_order", "to_dim_order"),
}
"""Each element of the result is one of the input's, at a place that the shapes decide."""
SELECT = {
    *("getitem", "split", "split_with_sizes", "chunk", "unbind", "index", "index_select", "gather"),
    *("embedding", "where", "masked_fill", "pad", "constant_pad_nd", "copy", "to", "full"),
    *("relu", "hardtanh", "clamp", "abs", "neg", "maximum", "minimum", "amax", "amin"),
    *("max_pool2d", "max_pool2d_with_indices", "upsample_nearest2d"),
}
"""These pick among values, and round nothing either."""
JUMP = {"floor", "ceil", "round", "trunc", "frac", "sign", "remainder", "fmod", "floor_divide"}
"""The smallest change of an input can change the result by a whole unit."""


def kind(node: Node) -> str:
    """Such as `add` for `aten.add_.Tensor`, and `view` for `aten.view_copy.default`."""
    if node.op != "call_function":
        return ""
    parts = operator_name(node.target).split(".")
    return parts[min(1, len(parts) - 1)].strip("_").removesuffix("_copy")


def depending_on_inputs(graph: Graph) -> set[Node]:
    """The inputs among them."""
    found: set[Node] = set()
    for node in graph.nodes:
        if node.op == "placeholder" or not found.isdisjoint(node.all_input_nodes):
            found.add(node)
    return found


def rounds_nothing(node: Node) -> bool:
    return node.op != "call_function" or kind(node) in REARRANGE or kind(node) in SELECT
