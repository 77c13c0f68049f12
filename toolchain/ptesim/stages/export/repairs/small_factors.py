"""A constant factor is quantized with as fine a scale as it needs.

The quantizer has a smallest scale, which rounds a factor such as the 1/N of a mean to few levels,
or to none.
"""

from typing import Any

import torch
from torch.fx import GraphModule, Node
from torchao.quantization.pt2e import ObserverBase

from ptesim.job import ExportJob
from ptesim.stages.export.node_kinds import depending_on_inputs

WHY = "a small constant factor, such as a mean's, got a finer scale than the quantizer allows"

_SMALLEST_SCALE = 2.0**-40
# A factor with this many levels is as exact as the 8-bit values that it multiplies.
_ENOUGH_LEVELS = {torch.int8: 127, torch.int16: 2047}


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    variable = depending_on_inputs(module.graph)
    readers: dict[Any, list[Node]] = {}
    for node in module.graph.nodes:
        if node.op == "call_module":
            readers.setdefault(module.get_submodule(node.target), []).append(node)
    products = []
    for observer, nodes in readers.items():
        users = [user for node in nodes for user in node.users if user not in nodes]
        only_scales = all(user.target is torch.ops.aten.mul.Tensor for user in users)
        if only_scales and variable.isdisjoint(nodes) and _is_coarse(observer):
            observer.eps = torch.tensor([_SMALLEST_SCALE])
            products += users
    return products


def _is_coarse(observer: Any) -> bool:
    if not isinstance(observer, ObserverBase) or not hasattr(observer, "min_val"):
        return False
    largest = torch.maximum(observer.min_val.abs(), observer.max_val.abs()).max()
    return bool(0 < largest < observer.eps * _ENOUGH_LEVELS.get(observer.dtype, 0))
