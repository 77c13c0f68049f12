"""Keeps writes to memory out of the quantizer's sight.

Quantizing puts a copy of each tensor before the operator that uses it, so a write in place lands
in the copy, and a buffer that changes is folded as if it were a weight.
"""

import copy
import operator

import torch
from torch.fx import GraphModule, Node

from ptesim.stages.export.capture import with_flat_signature
from ptesim.stages.export.repairs.graphs import retarget
from ptesim.stages.export.samples import is_channels_last
from ptesim.stages.export.subject import Subject
from ptesim.stages.export.upstream.schemas import schema_of

_COPY = torch.ops.aten.copy_.default


def without_state(subject: Subject) -> tuple[GraphModule, dict[str, torch.Tensor]]:
    """A graph that writes to nothing shared, and the initial value of each buffer that changes.

    Those are the graph's last inputs, and their next values are its last outputs.
    """
    if not any(map(writes_shared_memory, subject.graph.graph.nodes)):
        return copy.deepcopy(subject.graph), {}
    program = subject.export(subject.graph).run_decompositions({})
    module = with_flat_signature(program.module(check_guards=False))
    graph, state = module.graph, {}
    if any(is_channels_last(each.meta["val"]) for each in graph.find_nodes(op="placeholder")):
        # Each reshape became a view, which holds for one layout. A later pass may give it another.
        retarget(module, {torch.ops.aten.view.default: torch.ops.aten.reshape.default})
    for write in graph.find_nodes(op="call_function", target=_COPY):
        buffer, value = write.args
        state[buffer.target] = operator.attrgetter(buffer.target)(module).clone()
        with graph.inserting_after(graph.find_nodes(op="placeholder")[-1]):
            given = graph.placeholder(f"state_{buffer.name}")
        given.meta["val"] = buffer.meta["val"]
        write.replace_all_uses_with(value)
        graph.erase_node(write)
        buffer.replace_all_uses_with(given)
        value = given if value is buffer else value
        graph.erase_node(buffer)
        graph.output_node().update_arg(0, (*_results(module), _in_layout_of(given, value)))
    return GraphModule(module, graph), state


def _in_layout_of(buffer: Node, value: Node) -> Node:
    """A write keeps the buffer's layout, which the views of the next call count on."""
    # A slice is no matter: each call gets a copy of its state.
    if value.meta["val"].clone().is_contiguous() or not buffer.meta["val"].is_contiguous():
        return value
    with value.graph.inserting_before(value.graph.output_node()):
        reordered = value.graph.call_function(torch.ops.aten.contiguous.default, (value,))
    reordered.meta["val"] = buffer.meta["val"]
    return reordered


def with_state(module: GraphModule, state: dict[str, torch.Tensor]) -> GraphModule:
    """Undo `without_state`: the last inputs and outputs become buffers again."""
    if not state:
        return module
    graph = module.graph
    inputs = graph.find_nodes(op="placeholder")[-len(state) :]
    buffers = []
    for given, initial in zip(inputs, state.values(), strict=True):
        module.register_buffer(given.name, initial)
        with graph.inserting_before(given):
            buffers.append(graph.get_attr(given.name))
            present = buffers[-1]
            if given in _results(module):
                present = graph.call_function(torch.ops.aten.clone.default, (present,))
        given.replace_all_uses_with(present)
        graph.erase_node(given)
    results = _results(module)
    with graph.inserting_before(graph.output_node()):
        for buffer, value in zip(buffers, results[-len(state) :], strict=True):
            graph.call_function(_COPY, (buffer, value))
    graph.output_node().update_arg(0, results[: -len(state)])
    module.recompile()
    return module


def _results(module: GraphModule) -> tuple[Node, ...]:
    return tuple(module.graph.output_node().args[0])  # type: ignore[arg-type]


def writes_shared_memory(node: Node) -> bool:
    """A write to a buffer, to a view, or to a tensor that has other readers."""
    schema = schema_of(node.target)
    if not (schema and schema.is_mutable):
        return False
    written = node.all_input_nodes[0]
    maker = schema_of(written.target)
    is_fresh = maker and (maker.is_mutable or not maker.returns[0].alias_info)
    return not is_fresh or len(written.users) > 1
