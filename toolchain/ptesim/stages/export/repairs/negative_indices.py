"""A constant index that counts from the end, as in `x[[0, -1]]`, counts from the start."""

from typing import Any

import torch
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.node_kinds import kind
from ptesim.stages.export.repairs.graphs import store, stored, value_of

WHY = "a negative index was counted from the start, since TOSA's gather takes no other"

_COPIES = ("lift_fresh", "detach", "clone")


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    changed = []
    for node in module.graph.find_nodes(op="call_function", target=torch.ops.aten.index.Tensor):
        x, indices = node.args
        # A mask may stand for several dimensions, which shifts those after it.
        if any(each and value_of(each).dtype is torch.bool for each in indices):
            continue
        sizes = value_of(x).shape
        counted = [_counted(module, node, *each) for each in zip(indices, sizes, strict=False)]
        if counted != list(indices):
            node.args = (x, counted)
            changed.append(node)
    return changed


def _counted(module: GraphModule, user: Node, index: Any, size: Any) -> Any:
    source = index and _constant_behind(index)
    if not source or not isinstance(size, int):
        return index
    values = stored(module, source)
    if not (values < 0).any():
        return index
    return store(module, user, "index", torch.where(values < 0, values + size, values))


def _constant_behind(node: Node) -> Node | None:
    """Any other reader might write to it."""
    if any(kind(each) not in (*_COPIES, "index") for each in node.users):
        return None
    if kind(node) in _COPIES:
        return _constant_behind(node.all_input_nodes[0])
    return node if node.op == "get_attr" else None
