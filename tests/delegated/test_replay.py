import numpy as np
import torch
from executorch.exir import to_edge
from torch.export import Dim

from ptesim.delegated.replay import replay
from ptesim.pte.program import Program


class _Mixed(torch.nn.Module):
    """Has computed sizes, a view, lists of tensors in and out, and a change of type."""

    def forward(self, x):
        left, right = (x + 1).reshape(x.shape[0] * 2, 3).split([1, 2], dim=1)
        joined = torch.cat([right, left], dim=1)
        return joined.to(torch.int32), joined.max(dim=0).indices


def test_cpu_instructions_follow_the_size_of_each_case():
    cases = [(torch.arange(rows * 6.0).reshape(rows, 6) % 7,) for rows in (2, 5, 8)]
    exported = torch.export.export(_Mixed(), cases[0], dynamic_shapes=({0: Dim("rows", max=8)},))
    program = Program(bytes(to_edge(exported).to_executorch().buffer), "mixed.pte")
    assert "aten::sym_size.int" in program.forward.operators

    outputs = replay(program, [[x.numpy()] for (x,) in cases], run_delegate=None)
    for case, actual in zip(cases, outputs, strict=True):
        for wanted, found in zip(_Mixed()(*case), actual, strict=True):
            np.testing.assert_array_equal(found, wanted.numpy(), strict=True)
