"""Channels-last inputs stay so for the caller, and are reordered first."""

from collections.abc import Iterator

import torch
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs.graphs import retarget
from ptesim.stages.export.samples import is_channels_last

WHY = "a channels-last input is reordered first, since some kernels refuse or misread that layout"

aten = torch.ops.aten
# These portable kernels do neither.
_TAKE_CHANNELS_LAST = {
    *("conv2d", "max_pool2d", "avg_pool2d", "relu", "hardtanh", "sigmoid", "tanh", "gelu"),
    *("contiguous", "flatten", "dropout"),
}


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    graph = module.graph
    if job.precision.startswith("fp") and all(map(_takes_it, _channels_last_users(module))):
        return []
    inputs = graph.find_nodes(op="placeholder")
    reordered = [node for node in inputs if is_channels_last(node.meta["val"])]
    for node in reordered:
        with graph.inserting_after(inputs[-1]):
            copy = graph.call_function(aten.contiguous.default)
        node.replace_all_uses_with(copy)
        copy.args = (node,)
    if reordered:
        # A view that one layout allows, another may not.
        retarget(module, {aten.view.default: aten.reshape.default})
    return reordered


def _channels_last_users(module: GraphModule) -> Iterator[Node]:
    """The operators that a channels-last input reaches while it keeps that layout."""
    reached: set[Node] = set()
    for node in module.graph.nodes:
        is_user = any(source in reached for source in node.all_input_nodes)
        if is_user and node.op == "call_function":
            yield node
        value = node.meta.get("val")
        if (is_user or node.op == "placeholder") and torch.is_tensor(value):
            reached |= {node} if is_channels_last(value) else set()


def _takes_it(node: Node) -> bool:
    name, _, overload = getattr(node.target, "__name__", "").partition(".")
    # Padding by name may become a call of pad.
    return name.rstrip("_") in _TAKE_CHANNELS_LAST and overload != "padding"
