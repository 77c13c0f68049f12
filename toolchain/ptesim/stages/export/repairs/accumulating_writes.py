"""`index_add`, and `index_put` with `accumulate`, become a `scatter_add`, which the CPU runs.

Arm's back end reads, adds and writes back. Of an index that repeats, only one term is kept.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs.graphs import arguments, has_mask, in_place, retarget

WHY = "it adds on the CPU, since the back end would lose the terms of an index that repeats"

_aten = torch.ops.aten


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    forms: dict[Any, Callable[..., Tensor]] = {
        _aten.index_put.default: _put,
        _aten.index_put_.default: in_place(_put),
    }
    # The quantizer leaves `index_add` in float, which keeps it on the CPU.
    if job.precision.startswith("fp"):
        forms |= {_aten.index_add.default: _add, _aten.index_add_.default: in_place(_add)}
    return retarget(module, forms, only=_may_repeat)


def _may_repeat(node: Node) -> bool:
    given = arguments(node)
    return "indices" not in given or (given["accumulate"] and not has_mask(given["indices"]))


def _put(x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool) -> Tensor:
    places = _aten.index.Tensor(torch.arange(x.numel(), dtype=torch.int32).view(x.shape), indices)
    terms = values.expand_as(places).flatten()
    return x.flatten().scatter_add(0, places.flatten().long(), terms).view(x.shape)


def _add(x: Tensor, dim: int, index: Tensor, source: Tensor, alpha: float = 1) -> Tensor:
    shape = [-1 if each == dim % x.dim() else 1 for each in range(x.dim())]
    return x.scatter_add(dim, index.reshape(shape).expand_as(source).long(), source * alpha)
