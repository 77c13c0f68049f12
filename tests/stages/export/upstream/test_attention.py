import contextlib

import torch
from executorch.backends.transforms.decompose_sdpa import DecomposeScaledDotProductAttention

from helpers.repaired import Net
from ptesim.stages.export.upstream.attention import attention_parts_inheriting


def marks_of_parts(context):
    net = Net(lambda _, x: torch.nn.functional.scaled_dot_product_attention(x, x, x))
    module = torch.export.export(net, (torch.ones(1, 1, 3, 4),)).module(check_guards=False)
    for node in module.graph.nodes:
        node.meta["mark"] = "whole"
    with context:
        DecomposeScaledDotProductAttention().call(module)
    return [node.meta.get("mark") for node in module.graph.nodes if node.op == "call_function"]


def test_the_parts_inherit_only_with_the_hook():
    marks = marks_of_parts(attention_parts_inheriting("mark", "absent"))
    assert len(marks) > 3 and set(marks) == {"whole"}
    assert set(marks_of_parts(contextlib.nullcontext())) == {None}
