"""A division stays in float where its divisor comes so near zero that integers cannot hold it.

Arm's quantizer makes it a product with a reciprocal, and gives that one scale. One row of zeros
under a norm sets it to 1e12 or so, and the reciprocals of all other rows round to zero.
"""

from torch.fx import GraphModule, Node

from ptesim.job import ExportJob
from ptesim.stages.export.repairs import observed

WHY = (
    "a division stays in float, since its divisor comes too near zero for integers to hold its "
    "reciprocals"
)


def rewrite(module: GraphModule, job: ExportJob) -> list[Node]:
    found = [node for node in module.graph.nodes if _is_too_wide(module, node)]
    for node in found:
        observed.leave_in_float(node)
    return found


def _is_too_wide(module: GraphModule, node: Node) -> bool:
    power = observed.power_of(node)
    ends = observed.observers_around(module, node) if power < 0 else None
    # The shares of a softmax that this loses are below one step of its result.
    if not ends or observed.divides_softmax(node):
        return False
    divisor, reciprocal = map(observed.largest, ends)
    return bool(reciprocal * divisor**-power > ends[1].quant_max)
