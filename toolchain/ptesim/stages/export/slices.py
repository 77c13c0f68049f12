"""Cuts a model into smaller ones, to find the first operator that goes wrong. For a worker.

The model is saved once as it goes into lowering, with its scales. So a slice computes the very
integers that its operators compute in the whole.
"""

import importlib
from pathlib import Path
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from ptesim.job import ExportJob, Source
from ptesim.result import Culprit
from ptesim.stages.export.backends import backend_module
from ptesim.stages.export.capture import with_flat_signature
from ptesim.stages.export.failures import step
from ptesim.stages.export.load import load
from ptesim.stages.export.node_kinds import depending_on_inputs, kind
from ptesim.stages.export.origins import Origin
from ptesim.stages.export.quantize import calibrate, came_quantized, is_quantization
from ptesim.stages.export.state import without_state
from ptesim.stages.export.subject import prepare
from ptesim.stages.export.upstream.pt2e import convert_calibrated
from ptesim.stages.export.upstream.shortcuts import shortcuts


def save_whole(job: ExportJob, case: int, stage: str, path: Path) -> list[Culprit]:
    """With that case as its example, and its state as inputs. Returns the places to cut at."""
    with step("export", announce=False), torch.random.fork_rng(devices=[]):
        backend = importlib.import_module(backend_module(job))
        model = load(job.source)
        with shortcuts(), torch.no_grad():
            subject = prepare(model, job)
            if job.precision.startswith("fp") or came_quantized(subject):
                graph, initial = without_state(subject)
            else:
                calibrated, initial, _ = calibrate(subject, job, backend.quantizer(job))
                graph = convert_calibrated(calibrated.prepared)
            state = tuple(initial.values())
            for earlier in subject.cases[:case] if state else ():
                state = tuple(graph(*(each.clone() for each in (*earlier, *state)))[-len(state) :])
            _save(graph, (*subject.cases[case], *state), path)
            origins = (Origin.of(layer[0]) for layer in _layers(_load(path)[0]))
    return [
        Culprit(stage=stage, module=each.module, operator=each.operator, source=each.source)
        for each in origins
    ]


def save_slice(whole: Path, start: int, stop: int, path: Path) -> None:
    """Its inputs are the values that reach it in the whole, and its outputs all that leave it."""
    with step("export", announce=False), shortcuts(), torch.no_grad():
        module, example = _load(whole)
        inside = [node for layer in _layers(module)[start:stop] for node in layer]
        graph, copies, inputs = Graph(), dict[Node, Node](), list[Node]()
        variable = depending_on_inputs(module.graph)

        def copy_of(node: Node) -> Node:
            if node not in copies:
                if node in variable and node not in inside and not is_quantization(node):
                    with graph.inserting_before(
                        next((n for n in graph.nodes if n.op != "placeholder"), graph.output_node())
                    ):
                        copies[node] = graph.placeholder(node.name)
                    inputs.append(node)
                else:
                    for source in node.all_input_nodes:
                        copy_of(source)
                    with graph.inserting_before(graph.output_node()):
                        copies[node] = graph.node_copy(node, copies.__getitem__)
            return copies[node]

        output = graph.output(())
        for node in inside:
            copy_of(node)
        leaving = [node for node in inside if not _readers(node).issubset(inside)]
        output.args = (tuple(copy_of(_dequantized(node)) for node in leaving),)
        _save(GraphModule(module, graph), _values(module, example, inputs), path)


def _layers(module: GraphModule) -> list[list[Node]]:
    """Operators in their order, each with those that lowering may make a part of it."""
    layers: dict[Node, list[Node]] = {}
    variable = depending_on_inputs(module.graph)
    for node in module.graph.nodes:
        is_check = not node.users and kind(node).startswith("assert")
        if node.op != "call_function" or node not in variable or is_quantization(node) or is_check:
            continue
        maker = node.all_input_nodes[0]
        is_fused = kind(node) in ("relu", "hardtanh", "clamp") and len(maker.users) == 1
        joins = maker in layers and (is_fused or kind(node) == "getitem")
        layers[node] = layers[maker] if joins else []
        layers[node].append(node)
    return [layer for node, layer in layers.items() if layer[0] is node]


def _readers(node: Node) -> set[Node]:
    users = (user for user in node.users if not kind(user).startswith("assert"))
    return {n for user in users for n in (_readers(user) if is_quantization(user) else [user])}


def _dequantized(node: Node) -> Node:
    for quantize in filter(is_quantization, node.users):
        return next(filter(is_quantization, quantize.users), node)
    return node


def _values(module: GraphModule, example: Any, nodes: list[Node]) -> tuple[Any, ...]:
    kept = {}

    class Run(torch.fx.Interpreter):
        def run_node(self, n: Node) -> Any:
            result = super().run_node(n)
            if n in nodes:
                kept[n] = result.clone(memory_format=torch.contiguous_format)
            return result

    Run(module).run(*(each.clone() for each in example))
    return tuple(kept[node] for node in nodes)


def _save(module: GraphModule, example: tuple[Any, ...], path: Path) -> None:
    with step("torch.export"):
        torch.export.save(torch.export.export(module, example, strict=False), path)


def _load(path: Path) -> tuple[GraphModule, tuple[Any, ...]]:
    program = load(Source(name=path.stem, kind="pt2", path=path)).module
    return with_flat_signature(program.module(check_guards=False)), program.example_inputs[0]
