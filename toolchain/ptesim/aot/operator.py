"""A row of the operator table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ptesim.aot.graph import Node, Tensor
from ptesim.aot.plan import Plan

Lowering = Callable[[Plan, Node], None]
TunedLowering = Callable[[Plan, Node], bool]
"""Returns False, having emitted nothing, to leave the node to the operator's own lowering."""


@dataclass(frozen=True)
class Operator:
    lower: Lowering
    """It checks every shape that its kernel relies on, with `require`: the file may be damaged.
    It is not called where every output is empty."""
    dtypes: str = "all"
    limits: str = ""
    """This and `dtypes` are for docs/operators.md."""


def on_views(lower: Callable[..., object], dtypes: str = "all", limits: str = "") -> Operator:
    """An operator from `lower(plan, *outputs, *arguments)`, which sees tensors as Views."""

    def lower_node(plan: Plan, node: Node) -> None:
        lower(plan, *as_views(plan, node.outputs), *as_views(plan, node.args))

    return Operator(lower_node, dtypes, limits)


def as_views(plan: Plan, value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(as_views(plan, member) for member in value)
    return plan.view(value) if isinstance(value, Tensor) else value
