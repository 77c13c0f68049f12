import pytest
import torch

from helpers.repaired import Net, on_noise, passes_only_with
from ptesim.stages.export.repairs import negative_indices


@pytest.mark.sweep
def test_the_last_row_by_a_list(tmp_path):
    def build():
        return on_noise(Net(lambda _, x: (x * 2)[[0, -1]] + 1), 5, 4)

    named = r"rejects the graph.*fails is aten.index.Tensor at repaired.py:\d+: it goes wrong"
    passes_only_with("negative_indices", tmp_path, build, "tosa", named)


def moving(net, x):
    net.place.add_(1)
    return x[net.place]


@pytest.mark.parametrize(
    ("function", "count"),
    [
        (lambda _, x: x[:, [0, -1]], 1),
        (lambda net, x: x[net.place, [-1, -2]], 1),
        (lambda _, x: x[[0, 1]], 0),
        (moving, 0),
    ],
)
def test_only_constants_are_rewritten(function, count):
    net, x = Net(function, place=torch.tensor([-3, -4])), torch.randn(5, 4)
    want = Net(function, place=net.place.clone())(x)
    module = torch.export.export(net, (x,)).module(check_guards=False)
    assert len(negative_indices.rewrite(module, None)) == count
    module.recompile()
    assert torch.equal(module(x), want)
