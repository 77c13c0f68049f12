"""A batch norm of two or five dimensions runs on four.

In float, Arm's back end makes a convolution of each batch norm, and knows only three and four.
"""

from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs.graphs import value_of

WHY = "a batch norm's input was given four dimensions, since the back end makes a convolution of it"


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    norms = module.graph.find_nodes(op="call_function", target=torch.ops.aten.batch_norm.default)
    others = [node for node in norms if value_of(node).dim() in (2, 5)]
    for node in others:
        node.target = _over_planes
    return others


def _over_planes(x: Tensor, *rest: Any) -> Tensor:
    if x.dim() == 2:
        return torch.batch_norm(x[..., None, None], *rest).squeeze((2, 3))
    return torch.batch_norm(x.flatten(3), *rest).reshape(x.shape)
