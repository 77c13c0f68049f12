"""The graph that passes rewrite and lowerings read."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptesim.aot.view import Shape, View
from ptesim.pte.dtypes import DType
from ptesim.pte.records import Scalar

CHANNELS_LAST = (0, 2, 3, 1)
RESHAPE = "executorch_prim::et_view.default"
"""Takes a tensor and a shape. It stands, too, for each view that ExecuTorch left implicit."""
COPY_IN_PLACE = "aten::copy_"
ETHOS_U = "EthosUBackend"
"""A delegate's operator is its back end. Its arguments are its bytes, then its inputs."""


@dataclass(eq=False)
class Tensor:
    """`shape` is always PyTorch's. Only `order` says how the elements lie in memory."""

    dtype: DType
    shape: Shape
    order: Shape
    """Dimensions, outermost first. Passes may change it, unless the tensor is `mutable`, or an
    input or output of the graph: every lowering takes every order."""
    constant: View | None = None
    """A constant's elements, with any strides. `order` then means nothing."""
    mutable: bool = False
    """Some node changes it in place, so no pass may move or merge a node that uses it."""
    index: int | None = None
    """The value of the .pte that it equals. A pass that changes what it holds clears this."""
    file_order: Shape | None = None
    """`order` as the .pte has it, for the few operators that see a tensor as bytes."""

    @classmethod
    def of_array(cls, array: NDArray[Any]) -> "Tensor":
        view = View.of_array(array)
        return cls(view.dtype, view.shape, tuple(range(view.rank)), view)

    @property
    def numel(self) -> int:
        return math.prod(self.shape)

    @property
    def data(self) -> NDArray[Any] | None:
        """A constant's values, indexed as in PyTorch, with bfloat16 widened to float32."""
        if self.constant is None:
            return None
        stored = self.constant.stored()
        if self.dtype is DType.bfloat16:
            return np.reshape(self.dtype.decode(stored.tobytes()), self.shape)
        return stored


@dataclass(eq=False)
class Node:
    operator: str
    """Such as `aten::add.out`."""
    args: tuple[Any, ...]
    """The schema's arguments without the `out` ones: tensors, numbers, strings, None, tuples."""
    outputs: tuple[Tensor, ...]
    name: str

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(_tensors(self.args))


@dataclass(eq=False)
class Graph:
    nodes: list[Node]
    inputs: tuple[Tensor | Scalar, ...]
    outputs: tuple[Tensor | Scalar, ...]
    state: dict[Tensor, View | None] = field(default_factory=dict)
    """The mutable buffers, each with its first contents. None stands for zeros."""

    def producers(self) -> dict[Tensor, Node]:
        return {tensor: node for node in self.nodes for tensor in node.outputs}

    def users(self) -> defaultdict[Tensor, list[Node | None]]:
        """One entry for each use. None stands for being an output of the graph."""
        users: defaultdict[Tensor, list[Node | None]] = defaultdict(list)
        for node in self.nodes:
            for tensor in node.inputs:
                users[tensor].append(node)
        for tensor in _tensors(self.outputs):
            users[tensor].append(None)
        return users


def _tensors(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, tuple):
            yield from _tensors(value)
