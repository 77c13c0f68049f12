"""A pool loses its `ceil_mode` along an axis where that adds no window.

PyTorch drops a last window that would start beyond the input. Arm's back end then gives the pool a
negative padding, which TOSA forbids.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs.graphs import arguments, value_of

WHY = "a pool lost a `ceil_mode` that adds no window, since the back end would pad by less than 0"

aten = torch.ops.aten
_AXES: dict[Any, int] = {
    **dict.fromkeys((aten.max_pool1d.default, aten.avg_pool1d.default), 1),
    **dict.fromkeys((aten.max_pool2d.default, aten.avg_pool2d.default), 2),
}
_NEUTRAL = {"kernel_size": 1, "stride": 1, "padding": 0, "dilation": 1}


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    changed = []
    for node in module.graph.nodes:
        if node.target in _AXES and arguments(node)["ceil_mode"]:
            options = _options(node)
            beyond = _beyond_last_window(node, options)
            if any(each > 0 for each in beyond):
                rounds_up = [each < 0 for each in beyond]
                pool = _axis_by_axis(node.target, options, rounds_up)
                node.target, node.args, node.kwargs = pool, node.args[:1], {}
                changed.append(node)
    return changed


def _options(node: Node) -> dict[str, Any]:
    """With one size for each axis."""
    _, *given = arguments(node).items()
    options = dict(given)
    options["stride"] = options["stride"] or options["kernel_size"]
    axes = _AXES[node.target]
    return options | {n: (list(options[n]) * axes)[:axes] for n in _NEUTRAL if n in options}


def _beyond_last_window(node: Node, options: dict[str, Any]) -> list[int]:
    """How much of the padded input no window reaches; below zero where the last overhangs."""
    left = []
    for axis in range(-_AXES[node.target], 0):
        size, windows = value_of(node.args[0]).shape[axis], value_of(node).shape[axis]
        if not isinstance(size, int):
            return []
        kernel, stride, padding, dilation = (options.get(n, [1, 1])[axis] for n in _NEUTRAL)
        left.append(size + 2 * padding - (windows - 1) * stride - (kernel - 1) * dilation - 1)
    return left


def _axis_by_axis(
    operator: Any, options: dict[str, Any], rounds_up: list[bool]
) -> Callable[[Tensor], Tensor]:
    """One pool will do where no axis rounds up."""
    steps = [{"ceil_mode": False}]
    if any(rounds_up):
        steps = [_along(axis, options) | {"ceil_mode": up} for axis, up in enumerate(rounds_up)]

    def pool(x: Tensor) -> Tensor:
        for step in steps:
            x = operator(x, **options | step)
        return x

    return pool


def _along(axis: int, options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: [size if place == axis else neutral for place, size in enumerate(options[name])]
        for name, neutral in _NEUTRAL.items()
        if name in options
    }
