"""Hooks into the partitioner and the compile specs that ExecuTorch's Arm back ends share."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from executorch.backends.arm._passes import PropagateViewCopyPermuteUpPass
from executorch.backends.arm.common.annotation_meta import ArmAnnotationInfo
from executorch.backends.arm.tosa.backend import TOSABackend
from executorch.exir.backend.partitioner import DelegationSpec
from torch.export import ExportedProgram
from torch.fx import Node
from torch.fx.passes.operator_support import create_op_support


def compile_specs(spec: Any) -> list[Any]:
    """An Arm compile spec as the list of keys and values that a delegate stores."""
    return list(spec._to_list())


def stop_at_tosa(partitioner: Any, spec: Any) -> None:
    """Have a partitioner choose operators for its own back end, but leave them as TOSA graphs."""
    tosa_spec = TOSABackend.filter_tosa_compile_specs(spec)
    partitioner.delegation_spec = DelegationSpec(TOSABackend.__name__, compile_specs(tosa_spec))


def watch_partitioner(
    partitioner: Any,
    *,
    refusal: Callable[[ExportedProgram, Node], str | None],
    note: Callable[[Node, bool, str | None], None],
) -> None:
    """Keep the nodes that `refusal` gives a reason for on the CPU, and learn what became of all.

    `note` is told whether a node was delegated and, if the partitioner says so, why not.
    """
    tag_module = partitioner._tag_module

    # The partitioner gives its reasons to a reporter of its own, which it only prints.
    def tag_and_note(module: Any, program: ExportedProgram, reporter: Any, *rest: Any) -> Any:
        def supports(_modules: Any, node: Node) -> bool:
            if reason := refusal(program, node):
                reporter.report_reject(node, reason)
            return not reason

        partitioner.additional_checks = [create_op_support(supports)]
        tags = tag_module(module, program, reporter, *rest)
        for node in module.graph.nodes:
            note(node, "delegation_tag" in node.meta, reporter._rejected_nodes.get(node))
        return tags

    partitioner._tag_module = tag_and_note


@contextlib.contextmanager
def watch_serializer(note: Callable[[bytes, dict[str, Node]], None]) -> Iterator[None]:
    """`note` is given each TOSA graph that is made, and the node behind each of its tensors."""
    preprocess = TOSABackend._preprocess

    def preprocess_and_note(program: ExportedProgram, spec: Any) -> Any:
        result = preprocess(program, spec)
        # The passes have left their last graph in the program.
        note(result.processed_bytes, {node.name: node for node in program.graph.nodes})
        return result

    with mock.patch.object(TOSABackend, "_preprocess", staticmethod(preprocess_and_note)):
        yield


def stopping_permutations(stops: Callable[[Node], bool]) -> contextlib.AbstractContextManager[Any]:
    """`stops` is asked about each operator that a permutation is about to move up through."""
    can_move = PropagateViewCopyPermuteUpPass._can_move_through_elementwise

    def can_move_unless(self: Any, moving: Node, frontier: Node, node: Node) -> bool:
        return can_move(self, moving, frontier, node) and not stops(node)

    return mock.patch.object(PropagateViewCopyPermuteUpPass, can_move.__name__, can_move_unless)


def is_marked_quantized(node: Node) -> bool:
    """Whether the quantizer took the operator that this node is, or was made from."""
    mark = node.meta.get("custom", {}).get(ArmAnnotationInfo.CUSTOM_META_KEY)
    return bool(mark and mark["quantized"])


def mark_unquantized(node: Node) -> None:
    """The partitioner then leaves it on the CPU."""
    mark = {ArmAnnotationInfo.CUSTOM_META_KEY: ArmAnnotationInfo(quantized=False)}
    # Nodes may share the dictionary.
    node.meta["custom"] = node.meta.get("custom", {}) | mark
