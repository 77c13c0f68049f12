"""A function that is steep near zero stays in float where its 16-bit input comes that near.

TOSA's look-up table interpolates in straight lines, which are far off between its first entries.
"""

import itertools
from typing import Any

import torch
from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.accuracy.tables import LEVELS_BETWEEN_ENTRIES, NO_TABLE
from ptesim.stages.export.node_kinds import REARRANGE, kind
from ptesim.stages.export.repairs import observed
from ptesim.stages.export.upstream.arm import mark_unquantized

WHY = (
    "a logarithm, root or division stays in float, since its input comes too near zero for a "
    "16-bit look-up table"
)

_FIRST_ENTRIES = 2
"""Beyond these, interpolating a reciprocal errs by about 4% at most."""
_KEEP_SMALL = {*REARRANGE, "expand_as", "clamp", "clamp_min", "add"}


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    roots = {root for node in module.graph.nodes if (root := _root_under(node))}
    steep = [node for node in module.graph.nodes if node in roots or _has_pole(node)]
    found = [node for node in steep if _comes_too_near(module, node)]
    for node in found:
        if observed.divides_softmax(node):
            # Its sums are at least 1, which 16 bits hold well, and its neighbours are large.
            mark_unquantized(node)
            node.meta[NO_TABLE] = True
        else:
            observed.leave_in_float(node)
    return found


def _has_pole(node: Node) -> bool:
    return kind(node) in ("log", "log10") or observed.power_of(node) < 0


def _root_under(node: Node) -> Node | None:
    """A root's own error is small, and matters only where a pole magnifies it, as in a norm."""
    if not _has_pole(node):
        return None
    earlier = itertools.dropwhile(lambda each: kind(each) in _KEEP_SMALL, observed.before(node))
    source = next(earlier, None)
    return source if source and 0 < observed.power_of(source) < 1 else None


def _comes_too_near(module: GraphModule, node: Node) -> bool:
    ends = observed.observers_around(module, node)
    if not ends or ends[0].dtype is not torch.int16:
        return False
    step = float(ends[0].calculate_qparams()[0])
    return _nearest_to_zero(node, *ends) < _FIRST_ENTRIES * LEVELS_BETWEEN_ENTRIES * step


def _nearest_to_zero(node: Node, argument: Any, result: Any) -> float:
    # A divisor may have either sign, so its own range does not tell.
    if (power := observed.power_of(node)) < 0 and observed.largest(result):
        return float(observed.largest(result) ** (1 / power))
    return float(argument.min_val)
