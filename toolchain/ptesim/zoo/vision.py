"""MobileNetV2 and DeepLabV3-ResNet50, from their papers' tables, with random weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ptesim.model import Model
from ptesim.tolerance import Tolerance
from ptesim.zoo.synthetic import BranchNorm, random_network, seeded

_BRANCH_GAIN = 0.3
# Expansion, channels, repeats and first stride of each stage.
_MOBILENET_V2 = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)
# First stride and dilation of each ResNet stage, for an output stride of 8.
_DILATED_STAGES = ((1, 1), (2, 1), (1, 2), (1, 4))
_VOC_CLASSES = 21


def _unit(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    *,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Module:
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation())


def _projection(inputs: int, outputs: int, gain: float, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
    return nn.Sequential(convolution, BranchNorm(outputs, gain))


class _Residual(nn.Module):
    def __init__(self, branch: Sequence[nn.Module], shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)
        self.shortcut = shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(self.branch(x), self.shortcut(x))


def _inverted_residual(inputs: int, outputs: int, expansion: int, stride: int) -> nn.Module:
    wide = inputs * expansion
    layers = [_unit(inputs, wide, activation=nn.ReLU6)] if expansion > 1 else []
    layers.append(_unit(wide, wide, 3, stride=stride, groups=wide, activation=nn.ReLU6))
    if stride == 1 and inputs == outputs:
        return _Residual([*layers, _projection(wide, outputs, _BRANCH_GAIN)])
    return nn.Sequential(*layers, _projection(wide, outputs, 1))


@seeded
def mobilenet_v2() -> Model:
    channels = 32
    layers = [_unit(3, channels, 3, stride=2, activation=nn.ReLU6)]
    for expansion, outputs, repeats, stride in _MOBILENET_V2:
        for repeat in range(repeats):
            layers.append(_inverted_residual(channels, outputs, expansion, 1 if repeat else stride))
            channels = outputs
    layers += [_unit(channels, 1280, activation=nn.ReLU6), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    network = nn.Sequential(*layers, nn.Linear(1280, 1000))
    return random_network(network, (3, 224, 224), cases=1, samples=16)


def _bottleneck(inputs: int, width: int, stride: int, dilation: int) -> nn.Module:
    outputs = 4 * width
    branch = (
        _unit(inputs, width),
        _unit(width, width, 3, stride=stride, dilation=dilation),
        _projection(width, outputs, _BRANCH_GAIN),
    )
    shortcut = None if inputs == outputs else _projection(inputs, outputs, 1, stride)
    return nn.Sequential(_Residual(branch, shortcut), nn.ReLU())


def _resized(x: Tensor, like: Tensor) -> Tensor:
    return torch.as_tensor(nn.functional.interpolate(x, like.shape[-2:], mode="bilinear"))


class _DeepLabV3(nn.Module):
    def __init__(self, width: int, depths: Sequence[int], rates: Sequence[int]) -> None:
        super().__init__()
        layers = [_unit(3, width, 7, stride=2), nn.MaxPool2d(3, stride=2, padding=1)]
        channels, dilation = width, 1
        for stage, (stride, stage_dilation) in enumerate(_DILATED_STAGES):
            for block in range(depths[stage]):
                layers.append(
                    _bottleneck(channels, width << stage, 1 if block else stride, dilation)
                )
                channels, dilation = 4 * width << stage, stage_dilation
        self.backbone = nn.Sequential(*layers)

        head = 4 * width
        atrous = (_unit(channels, head, 3, dilation=rate) for rate in rates)
        self.pyramid = nn.ModuleList([_unit(channels, head), *atrous])
        self.image_pooling = nn.Sequential(nn.AdaptiveAvgPool2d(1), _unit(channels, head))
        self.classifier = nn.Sequential(
            _unit(head * (len(self.pyramid) + 1), head),
            _unit(head, head, 3),
            nn.Conv2d(head, _VOC_CLASSES, 1),
        )

    def forward(self, image: Tensor) -> Tensor:
        features = self.backbone(image)
        views = [branch(features) for branch in self.pyramid]
        views.append(_resized(self.image_pooling(features), features))
        return _resized(self.classifier(torch.cat(views, dim=1)), image)


def _on_tosa(steps: int) -> dict[str, Tolerance]:
    """TOSA rounds otherwise than the quantized model, and over these layers that adds up."""
    return {"tosa.int8": Tolerance(steps=steps)}


@seeded
def deeplabv3() -> Model:
    network = _DeepLabV3(64, depths=(3, 4, 6, 3), rates=(12, 24, 36))
    return random_network(network, (3, 224, 224), cases=1, samples=6, tolerance=_on_tosa(6))


@seeded
def deeplabv3_small() -> Model:
    """Every kind of layer in `deeplabv3`, at an eighth of the width and on 64x64 pixels."""
    network = _DeepLabV3(8, depths=(1, 1, 1, 2), rates=(2, 4, 6))
    return random_network(network, (3, 64, 64), cases=1, samples=16, tolerance=_on_tosa(3))
