"""Seeded random weights and inputs that still make a meaningful test.

With PyTorch's own initialization, a deep network's signal fades until the output is the last bias,
and a broken device would pass. Here each layer is scaled on data instead.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ptesim.model import Model

# Random layers that cut half of their signal amplify rounding noise, which trained ones do not.
# So activations are centred this many deviations above a ReLU's threshold.
_RELU_MARGIN = 1.5
_OUTER_TAPS = 0.3
# Test inputs stay a little inside the range that calibration saw.
_TEST_AMPLITUDE = 0.8


class BranchNorm(nn.BatchNorm2d):
    """A batch norm that no ReLU follows directly, such as the last of a residual branch."""

    def __init__(self, channels: int, gain: float) -> None:
        super().__init__(channels)
        nn.init.constant_(self.weight, gain)


def seeded(define: Callable[[], Model]) -> Callable[[], Model]:
    """Make a definition give the same model every time, and leave the caller's generator alone."""

    @functools.wraps(define)
    def with_seed() -> Model:
        with torch.random.fork_rng(devices=()):
            torch.manual_seed(0)
            return define()

    return with_seed


def random_network(
    network: nn.Module, shape: Sequence[int], *, cases: int = 2, samples: int = 32, **options: Any
) -> Model:
    """Scale and calibrate `network` on `samples` random inputs, and test it on `cases` others."""
    known = _signals(samples, shape)
    _scale_on(network.eval(), known)
    first, *further = ((_TEST_AMPLITUDE * _signals(1, shape),) for _ in range(cases))
    calibration = [(sample,) for sample in known.split(1)]
    return Model(network, first, cases=further, calibration=calibration, **options)


def _signals(count: int, shape: Sequence[int]) -> Tensor:
    """Inputs in (-1, 1). Images vary at every scale, as pooling would average white noise out."""
    if len(shape) < 3:
        return torch.tanh(torch.randn(count, *shape[:-1], 6) @ torch.randn(6, shape[-1]) / 3)
    channels, *size = shape

    def octave(*sides: int) -> Tensor:
        noise = torch.rand(count, channels, *sides) * 2 - 1
        return torch.as_tensor(nn.functional.interpolate(noise, size, mode="bilinear"))

    return 0.6 * octave(1, 1) + 0.2 * octave(3, 3) + 0.15 * octave(8, 8) + 0.05 * octave(*size)


@torch.no_grad()
def _scale_on(network: nn.Module, batch: Tensor) -> None:
    weighted = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    norms = [m for m in network.modules() if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)]
    for layer in weighted[:-1]:
        _randomize(layer)
    hooks = [
        weighted[-1].register_forward_pre_hook(_follow_input),
        *(layer.register_forward_hook(_standardize) for layer in weighted),
        *(norm.register_forward_pre_hook(_take_statistics) for norm in norms),
    ]
    network(batch)
    for hook in hooks:
        hook.remove()


def _channels_last(layer: nn.Module, values: Tensor) -> Tensor:
    return values if isinstance(layer, nn.Linear) else values.movedim(1, -1)


def _follow_input(head: Any, arguments: tuple[Tensor, ...]) -> None:
    """As training would, point the last layer along the directions in which its input varies."""
    rows = _channels_last(head, arguments[0]).flatten(0, -2)
    weights = torch.randn(len(head.weight), len(rows)) @ (rows - rows.mean(0))
    head.weight.copy_(weights.view_as(head.weight))


def _randomize(layer: nn.Conv2d | nn.Linear) -> None:
    outputs, inputs, *kernel = layer.weight.shape
    # Orthogonal weights pass every channel on. Others let a few swamp the rest, layer by layer.
    mixing = nn.init.orthogonal_(torch.empty(outputs, inputs))
    if inputs == 1:
        mixing = mixing.sign()
    # Weak outer taps keep the padding, which is the same for every input, from taking over.
    deviation = _OUTER_TAPS * float(mixing.norm()) / layer.weight.numel() ** 0.5
    nn.init.normal_(layer.weight, std=deviation)
    centre = [size // 2 for size in kernel]
    layer.weight.movedim((0, 1), (-2, -1))[tuple(centre)] = mixing


def _standardize(layer: Any, _: object, output: Tensor) -> None:
    """Give the layer's output a deviation of 1 and, where it has a bias, a mean of 0."""
    channels_last = _channels_last(layer, output)
    variance, mean = torch.var_mean(channels_last.flatten(0, -2), dim=0)
    deviation = variance.mean().sqrt()
    if layer.bias is not None:
        layer.bias.sub_(mean).div_(deviation)
        channels_last -= mean
    layer.weight /= deviation
    output /= deviation


def _take_statistics(norm: Any, arguments: tuple[Tensor, ...]) -> None:
    variance, mean = torch.var_mean(_channels_last(norm, arguments[0]).flatten(0, -2), dim=0)
    norm.running_mean.copy_(mean)
    # A channel that barely moves is not stretched all the way: its noise would be too.
    norm.running_var.copy_((variance + variance.mean()) / 2)
    if not isinstance(norm, BranchNorm):
        norm.bias.fill_(_RELU_MARGIN)
