"""Which operators of a captured graph compute in halves, and how many terms each adds up."""

from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.numerics.halves import LARGEST, fits_half
from ptesim.stages.export.accuracy.precisions import deciding_module
from ptesim.stages.export.node_kinds import REARRANGE, depending_on_inputs, kind
from ptesim.stages.export.repairs.graphs import stored
from ptesim.stages.export.upstream.pytree import tree_leaves
from ptesim.support.recipe import Recipe

_CONVOLUTIONS = {"conv1d", "conv2d", "conv_transpose1d", "conv_transpose2d"}
_LAYERS = {*_CONVOLUTIONS, "linear", "matmul", "bmm", "mm", "addmm"}
_SUMS = {"avg_pool1d", "avg_pool2d", "adaptive_avg_pool1d", "adaptive_avg_pool2d", "mean", "sum"}
_FOLLOWERS = {
    *(*REARRANGE, *_SUMS, "pad", "max_pool1d", "max_pool2d", "upsample_nearest2d"),
    *("add", "sub", "rsub", "mul", "div", "neg", "relu", "relu6", "hardtanh", "clamp"),
    *("leaky_relu", "elu", "gelu", "sigmoid", "tanh", "silu", "hardswish", "hardsigmoid"),
}
"""Halves gain these too little to pay for a conversion, so they only keep what they are given."""
_LONGEST_SUM = 128
"""The kernels make a longer sum of parts of this length."""


def nodes_in_halves(module: GraphModule, recipe: Recipe) -> set[Node]:
    variable, chosen = depending_on_inputs(module.graph), set[Node]()
    for node in filter(variable.__contains__, module.graph.nodes):
        follows = kind(node) in _FOLLOWERS and not chosen.isdisjoint(node.all_input_nodes)
        divides = kind(node) == "div" and (node.args[1] in variable or node.kwargs)
        if dtype_of(node) is torch.float16 or (
            (kind(node) in _LAYERS or (follows and not divides))
            and all(dtype_of(each) is torch.float32 for each in (node, *node.all_input_nodes))
            and all(_suits(module, each) for each in tree_leaves([node.args, dict(node.kwargs)]))
            and recipe.precision_of(deciding_module(node)) != "fp32"
        ):
            chosen.add(node)
    return chosen


def terms_of(node: Node) -> int:
    """Those that are added to one sum of halves, each of which rounds it."""
    if kind(node) not in _LAYERS | _SUMS:
        return 1
    operands = [each.meta["val"] for each in node.args[:2] if isinstance(each, Node)]
    if kind(node) in _SUMS:
        terms = operands[0].numel() // max(node.meta["val"].numel(), 1)
    elif kind(node) in _CONVOLUTIONS:
        weights = operands[1].shape
        terms = weights[2:].numel() * weights[0 if "transpose" in kind(node) else 1]
    else:
        terms = operands[kind(node) == "addmm"].shape[-1]
    return max(int(min(terms, _LONGEST_SUM) + terms // _LONGEST_SUM), 1)


def dtype_of(node: Node) -> torch.dtype | None:
    value = node.meta.get("val")
    return value.dtype if isinstance(value, Tensor) else None


def _suits(module: GraphModule, argument: Any) -> bool:
    """A mask of -1e9 or an epsilon of 1e-8 does not."""
    if isinstance(argument, Node):
        is_stored = argument.op == "get_attr"
        return not (
            is_stored and (stored(module, argument).nan_to_num(0, 0, 0).abs() > LARGEST).any()
        )
    if isinstance(argument, float):
        return fits_half(argument) or abs(argument) == torch.inf
    return (
        abs(argument) <= LARGEST
        if isinstance(argument, int)
        else not isinstance(argument, torch.dtype)
    )
