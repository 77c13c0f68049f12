"""Seeded random weights and inputs that still make a meaningful test.

With PyTorch's own initialization, a deep network's signal fades until the output is the last bias,
and a broken device would pass. Here each layer is scaled on data instead.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ptesim.model import Model

_SCALING_SAMPLES = 16
_WEIGHTED = (nn.Conv2d, nn.Linear)
_BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)
# Random layers that cut half of their signal amplify rounding noise, which trained ones do not.
# So activations are centred this many deviations above a ReLU's threshold.
_RELU_MARGIN = 1.5
_OUTER_TAPS = 0.3


def seeded(define: Callable[[], Model]) -> Callable[[], Model]:
    """Make a definition give the same model every time, and leave the caller's generator alone."""

    @functools.wraps(define)
    def with_seed() -> Model:
        with torch.random.fork_rng(devices=()):
            torch.manual_seed(0)
            return define()

    return with_seed


def signals(count: int, shape: tuple[int, ...]) -> Tensor:
    """Inputs in (-1, 1) that differ at every scale, since pooling would average white noise out."""
    if len(shape) == 1:
        return torch.tanh(torch.randn(count, 6) @ torch.randn(6, *shape) / 3)
    channels, *size = shape
    octaves = (
        nn.functional.interpolate(torch.randn(count, channels, side, side), size, mode="bilinear")
        * weight
        for side, weight in ((1, 0.6), (3, 0.3), (8, 0.2))
    )
    return torch.tanh(sum(octaves, 0.05 * torch.randn(count, *shape)))


def random_network(
    network: nn.Module,
    shape: tuple[int, ...],
    *,
    cases: int = 2,
    calibration: int = _SCALING_SAMPLES,
    **options: Any,
) -> Model:
    """Give `network` scaled random weights, and test it on inputs that calibration has not seen."""
    samples = signals(_SCALING_SAMPLES + cases, shape)
    known, unseen = samples[:_SCALING_SAMPLES], samples[_SCALING_SAMPLES:]
    _scale_on(network.eval(), known)
    first, *further = ((sample.clone(),) for sample in unseen.split(1))
    batches = [(sample,) for sample in known[:calibration].split(1)]
    return Model(network, first, cases=further, calibration=batches, **options)


@torch.no_grad()
def _scale_on(network: nn.Module, batch: Tensor) -> None:
    hooks = []
    for layer in network.modules():
        if isinstance(layer, _WEIGHTED):
            _randomize(layer)
            hooks.append(layer.register_forward_pre_hook(_standardize))
        elif isinstance(layer, _BATCH_NORMS):
            hooks.append(layer.register_forward_pre_hook(_take_statistics))
    network(batch)
    for hook in hooks:
        hook.remove()


def _randomize(layer: nn.Conv2d | nn.Linear) -> None:
    """Orthogonal weights pass every channel on. Others let a few swamp the rest, layer by layer."""
    outputs, inputs, *kernel = layer.weight.shape
    mixing = nn.init.orthogonal_(torch.empty(outputs, inputs))
    if inputs == 1:
        mixing = mixing.sign()
    # Weak outer taps keep the padding, which is the same for every input, from taking over.
    nn.init.normal_(
        layer.weight, std=_OUTER_TAPS * float(mixing.norm()) / layer.weight.numel() ** 0.5
    )
    layer.weight[(..., *(size // 2 for size in kernel))] = mixing


def _standardize(layer: Any, inputs: tuple[Tensor, ...]) -> None:
    """Give the layer's output a deviation of 1 and, where it has a bias, a mean of 0."""
    output = layer.forward(*inputs)
    rows = output.movedim(1 if isinstance(layer, nn.Conv2d) else -1, -1).flatten(0, -2)
    deviation = rows.var(0).mean().sqrt()
    layer.weight /= deviation
    if layer.bias is not None:
        layer.bias.copy_((layer.bias - rows.mean(0)) / deviation)


def _take_statistics(norm: Any, inputs: tuple[Tensor, ...]) -> None:
    rows = inputs[0].movedim(1, -1).flatten(0, -2)
    variance = rows.var(0)
    norm.running_mean.copy_(rows.mean(0))
    # A channel that barely moves is not stretched all the way: its noise would be too.
    norm.running_var.copy_((variance + variance.mean()) / 2)
    norm.bias.fill_(_RELU_MARGIN)
