import pytest
import torch
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import EthosUQuantizer
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.backends.arm.vgf import VgfCompileSpec
from executorch.exir import to_edge, to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import prepare_pt2e

from ptesim.stages.export import tosa_file
from ptesim.stages.export.delegation import configured, delegates_of
from ptesim.stages.export.upstream import arm, edge
from ptesim.stages.export.upstream.schemas import operator_name
from ptesim.stages.export.upstream.tracing import module_path

ETHOS_U = EthosUCompileSpec("ethos-u55-128")


class Chain(torch.nn.Module):
    def forward(self, x):
        return (x + x).tanh().erfinv()


def test_the_watcher_hears_of_every_node_and_can_keep_one_on_the_cpu():
    partitioner, notes = TOSAPartitioner(TosaCompileSpec("TOSA-1.0+FP")), {}
    arm.watch_partitioner(
        partitioner,
        refusal=lambda _, node: "it was refused" if node.target == edge.aten.tanh.default else None,
        note=lambda node, *fate: notes.update({operator_name(node.target): fate}),
    )
    program = torch.export.export(Chain(), (torch.ones(2),))
    partitioner(to_edge(program, compile_config=edge.any_operator_config()).exported_program())
    assert notes["aten.add.Tensor"] == (True, None)
    assert notes["aten.tanh.default"] == (False, "it was refused")


def test_an_ethos_u_partitioner_can_stop_at_tosa():
    class Adds(torch.nn.Module):
        def forward(self, x):
            return x + x

    partitioner = EthosUPartitioner(ETHOS_U)
    arm.stop_at_tosa(partitioner, ETHOS_U)
    program = torch.export.export(Adds(), (torch.ones(2, dtype=torch.int32),))
    lowered = to_edge_transform_and_lower(program, partitioner=[partitioner]).exported_program()
    (delegate,) = delegates_of(lowered).values()
    assert (delegate.backend_id, delegate.processed_bytes[4:8]) == ("TOSABackend", b"TOSA")


@pytest.mark.parametrize(
    ("spec", "key", "part"),
    [
        (ETHOS_U, "compile_flags", b"--memory-mode="),
        (VgfCompileSpec("TOSA-1.0+FP"), "tosa_spec", b"TOSA-1.0+FP"),
    ],
)
def test_compile_specs_hold_what_is_later_read_from_the_file(spec, key, part):
    assert part in {each.key: each.value for each in arm.compile_specs(spec)}[key]


def test_the_nodes_behind_a_tosa_graph_have_the_names_of_its_tensors():
    partitioner, seen = TOSAPartitioner(TosaCompileSpec("TOSA-1.0+FP")), {}
    program = torch.export.export(torch.nn.Sequential(torch.nn.Tanh()), (torch.ones(2),))
    with arm.watch_serializer(seen.__setitem__):
        to_edge_transform_and_lower(program, partitioner=[partitioner])
    ((graph, nodes),) = seen.items()
    assert module_path(nodes[tosa_file.main_block(graph)["Outputs"][0]]) == "0"


def test_the_quantizer_marks_what_it_takes_and_the_mark_can_be_undone():
    quantizer = configured(EthosUQuantizer(ETHOS_U), "int8", None)
    net = torch.nn.Sequential(torch.nn.Tanh(), torch.nn.Mish())
    prepared = prepare_pt2e(torch.export.export(net, (torch.ones(2),)).module(), quantizer)
    marked = filter(arm.is_marked_quantized, prepared.graph.nodes)
    assert [n.name for n in marked if n.op == "call_function"] == ["tanh"]
    (tanh,) = prepared.graph.find_nodes(op="call_function", target=torch.ops.aten.tanh.default)
    arm.mark_unquantized(tanh)
    assert not arm.is_marked_quantized(tanh)
