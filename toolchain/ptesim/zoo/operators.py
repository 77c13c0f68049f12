"""Small CPU tests of what a harness gets wrong most easily: NaN, layout and mixed outputs."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ptesim.model import Model
from ptesim.zoo.synthetic import seeded


class _Function(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


class _MultiIO(nn.Module):
    def forward(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        total = x * y + x
        return total, total.argmax(dim=1), x > y


def _special_values() -> Tensor:
    largest = torch.finfo(torch.float32).max
    return torch.tensor(
        [[0.0, -0.0, 1.5, math.nan], [math.inf, -math.inf, largest, 1e-40], [-2, math.nan, 3, -7]]
    )


def gelu() -> Model:
    # Not -inf, for which PyTorch gives NaN and the portable kernel of ExecuTorch gives 0.
    special = torch.tensor([math.nan, math.inf, 0.0, -0.0])
    return Model(nn.GELU(), (torch.cat([torch.linspace(-6, 6, 60), special]).reshape(4, 16),))


def isnan() -> Model:
    return Model(_Function(torch.isnan), (_special_values(),))


def isinf() -> Model:
    return Model(_Function(torch.isinf), (_special_values(),))


@seeded
def conv_channels_last() -> Model:
    convolution = nn.Conv2d(3, 4, 3, padding=1).eval()
    convolution.weight.data = convolution.weight.data.to(memory_format=torch.channels_last)
    # Every dimension differs, so no wrong order can give the right answer.
    return Model(convolution, (torch.randn(2, 3, 5, 7).to(memory_format=torch.channels_last),))


@seeded
def multi_io() -> Model:
    first, second = ((torch.randn(4, 6), torch.randn(4, 6)) for _ in range(2))
    return Model(_MultiIO(), first, cases=[second])
