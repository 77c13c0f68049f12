"""A log softmax takes the logarithm of the sum alone, and subtracts it.

Arm's back end takes the logarithm of each share. A small share rounds to zero in 8 bits, and falls
between the first entries of the look-up table in 16.
"""

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs.graphs import retarget

WHY = "a log softmax became a difference, since the back end takes the logarithm of rounded shares"


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    return retarget(module, {torch.ops.aten.log_softmax.int: _log_softmax})


def _log_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    if dtype not in (None, x.dtype):
        x = x.to(dtype)
    shifted = x - x.amax(dim, keepdim=True)
    return shifted - shifted.exp().sum(dim, keepdim=True).log()
