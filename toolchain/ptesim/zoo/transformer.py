"""A small pre-norm transformer encoder with random weights."""

import torch
from torch import Tensor, nn

from ptesim.model import Model
from ptesim.zoo.synthetic import random_network, seeded

_TOKENS = 16
_WIDTH = 32
_HEADS = 4


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.projections = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in "qkv")
        self.merge = nn.Linear(_WIDTH, _WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 2 * _WIDTH),
            nn.GELU(),
            nn.Linear(2 * _WIDTH, _WIDTH),
        )

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        query, key, value = (
            project(normed).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
            for project in self.projections
        )
        weights = torch.softmax(query @ key.transpose(2, 3) * (_HEADS / _WIDTH) ** 0.5, dim=-1)
        x = x + self.merge((weights @ value).transpose(1, 2).flatten(2))
        return torch.add(x, self.feed_forward(x))


@seeded
def transformer() -> Model:
    network = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), _Block(), _Block())
    return random_network(network, (_TOKENS, _WIDTH), samples=16)
