"""`expm1`, alone or in an ELU, becomes a product with a `tanh`.

In float, Arm's back end takes four terms of its series up to 0.35, where they are off by 4e-5.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs.graphs import in_place, retarget

WHY = "exp(x) - 1 was given an exact form, since the back end's series has only four digits"

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    forms: dict[Any, Callable[..., Tensor]] = {}
    for name, form in {"expm1": _expm1, "elu": _elu, "celu": _celu, "selu": _selu}.items():
        forms[getattr(torch.ops.aten, name).default] = form
        forms[getattr(torch.ops.aten, name + "_").default] = in_place(form)
    return retarget(module, forms)


def _expm1(x: Tensor) -> Tensor:
    return (x * 0.5).tanh() * (x.exp() + 1)


def _elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    return torch.where(x > 0, x * scale, _expm1(x * input_scale) * (alpha * scale))


def _celu(x: Tensor, alpha: float = 1) -> Tensor:
    return _elu(x, alpha, input_scale=1 / alpha)


def _selu(x: Tensor) -> Tensor:
    return _elu(x, _SELU_ALPHA, _SELU_SCALE)
