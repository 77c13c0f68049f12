"""What the repairs share, to read and change a graph."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node
from torch.nn import Parameter

from ptesim.stages.export.upstream.schemas import schema_of


def retarget(
    module: GraphModule,
    functions: Mapping[Any, Callable[..., Any]],
    only: Callable[[Node], bool] = lambda _: True,
) -> list[Node]:
    """Have each operator's calls go to a function with the same arguments, to be traced."""
    nodes = [node for node in module.graph.nodes if node.target in functions and only(node)]
    for node in nodes:
        node.target = functions[node.target]
    return nodes


def in_place(form: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def overwrite(x: Tensor, *rest: Any, **named: Any) -> Tensor:
        return x.copy_(form(x, *rest, **named))

    return overwrite


def arguments(node: Node) -> dict[str, Any]:
    """All the arguments of a call of an operator by name, with the defaults filled in."""
    listed = schema_of(node.target).arguments
    defaults = {each.name: each.default_value for each in listed}
    return defaults | dict(zip(defaults, node.args, strict=False)) | dict(node.kwargs)


def value_of(node: Any) -> Any:
    """The fake tensor of a node, which has its shape and type."""
    return node.meta["val"]


def has_mask(indices: Sequence[Node | None]) -> bool:
    return any(each and value_of(each).dtype is torch.bool for each in indices)


def stored(module: GraphModule, node: Any) -> Any:
    """The parameter or buffer that a `get_attr` node reads."""
    return operator.attrgetter(node.target)(module).detach()


def store(module: GraphModule, user: Node, name: str, value: Tensor) -> Node:
    """A node that reads a new parameter, for `user`."""
    name = f"{user.name}_{name}"
    while hasattr(module, name):
        name += "_"
    module.register_parameter(name, Parameter(value.contiguous(), requires_grad=False))
    with module.graph.inserting_before(user):
        return module.graph.get_attr(name)
