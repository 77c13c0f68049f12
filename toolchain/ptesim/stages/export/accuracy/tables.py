"""TOSA's 16-bit look-up table, which has an entry for every 128 levels and interpolates.

The quantized model does not show its error, which is large where a function bends sharply, as
`rsqrt` does near zero.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ptesim.stages.export.accuracy.sites import Site
from ptesim.stages.export.node_kinds import kind

LEVELS_BETWEEN_ENTRIES = 128
NO_TABLE = "ptesim_no_table"
"""In a node's metadata: the CPU computes it, between the same quantized tensors."""
_LOOKED_UP = {
    *("exp", "expm1", "log", "log1p", "log10", "reciprocal", "rsqrt", "pow", "erf", "erfinv"),
    *("sigmoid", "tanh", "gelu", "silu", "elu", "leaky_relu", "hardsigmoid", "hardswish"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"),
    *("floor", "ceil", "round", "remainder"),
}


@dataclass(frozen=True)
class Table:
    node: Node
    input: Site
    output: Site

    def interpolated(self, x: Tensor) -> Tensor:
        width = self.input.levels(x)[0] * LEVELS_BETWEEN_ENTRIES
        position = x / width
        below = position.floor()
        call: Any = self.node.target
        ends = (
            call(n * width, *self.node.args[1:], **self.node.kwargs) for n in (below, below + 1)
        )
        first, second = (self.output.rounded(end.nan_to_num(0)) for end in ends)
        return torch.lerp(first, second, position - below)


def tables_among(sites: Mapping[Node, Site]) -> Iterator[Table]:
    for site in sites.values():
        node = site.node.all_input_nodes[0]
        is_table = kind(node) in _LOOKED_UP and NO_TABLE not in node.meta
        if is_table and len(node.all_input_nodes) == 1 and node.args[0] in sites:
            source = sites[node.all_input_nodes[0]]
            if source.precision == site.precision == "a16w8":
                yield Table(node, source, site)
