"""An index that may count from the end, as in `x[[0, -1]]` or `x[i] = y`, counts from the start."""

from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.node_kinds import kind
from ptesim.stages.export.repairs.graphs import has_mask, store, stored, value_of

WHY = "an index was counted from the start, since TOSA's gather and scatter take no negative one"

_aten = torch.ops.aten
_INDEXING = (_aten.index.Tensor, _aten.index_put.default, _aten.index_put_.default)
_COPIES = ("lift_fresh", "detach", "clone")
_NEVER_NEGATIVE = ("argmax", "argmin", "argsort")


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    changed = []
    for node in [each for each in module.graph.nodes if each.target in _INDEXING]:
        x, indices, *rest = node.args
        # A mask may stand for several dimensions, which shifts those after it.
        if has_mask(indices):
            continue
        sizes = value_of(x).shape
        counted = [_counted(module, node, *each) for each in zip(indices, sizes, strict=False)]
        if counted != list(indices):
            node.args = (x, counted, *rest)
            changed.append(node)
    return changed


def _from_start(index: Tensor, size: int) -> Tensor:
    # The back end fails on arithmetic with an int64 that the CPU has computed.
    index = index.to(torch.int32)
    return torch.where(index < 0, index + size, index)


def _counted(module: GraphModule, user: Node, index: Any, size: Any) -> Any:
    if not index or not isinstance(size, int) or kind(index) in _NEVER_NEGATIVE:
        return index
    if source := _constant_behind(index):
        values = stored(module, source)
        return store(module, user, "index", values % size) if (values < 0).any() else index
    with module.graph.inserting_before(user):
        counted = module.graph.call_function(_from_start, (index, size))
    counted.meta = {**user.meta, "val": value_of(index)}
    return counted


def _constant_behind(node: Node) -> Node | None:
    if not all(_only_reads(each, node) for each in node.users):
        return None
    if kind(node) in _COPIES:
        return _constant_behind(node.all_input_nodes[0])
    return node if node.op == "get_attr" else None


def _only_reads(user: Node, node: Node) -> bool:
    """Any other reader might write to it."""
    return kind(user) in _COPIES or (user.target in _INDEXING and user.args[0] is not node)
