import pytest
import torch

from helpers.repaired import Net, on_noise, passes_only_with, result_of
from ptesim.stages.export.repairs import negative_indices


@pytest.mark.sweep
def test_the_last_row_by_a_list(tmp_path):
    def build():
        return on_noise(Net(lambda _, x: (x * 2)[[0, -1]] + 1), 5, 4)

    named = r"rejects the graph.*fails is aten.index.Tensor at repaired.py:\d+: it goes wrong"
    passes_only_with("negative_indices", tmp_path, build, "tosa", named)


def test_the_row_before_the_first(tmp_path):
    def build():
        place = torch.tensor([0], dtype=torch.int32)
        return on_noise(Net(lambda net, x: (x * 2)[net.place - 1] + 1, place=place), 5, 4)

    passes_only_with("negative_indices", tmp_path, build, "u85", "TOSA reference model")


def writing(_, x):
    y = x * 2
    y[[1, -1]] = x[:2]
    return y


def by_rank(_, x):
    return (x * 2)[x[:, 0].topk(2).indices]


@pytest.mark.parametrize("function", [writing, by_rank])
@pytest.mark.parametrize("target", ["u85", pytest.param("u55", marks=pytest.mark.sweep)])
def test_writes_and_indices_from_the_cpu(tmp_path, function, target):
    result = result_of(tmp_path, lambda: on_noise(Net(function), 5, 4), target)
    assert result.verdict == "pass", result.message


def moving(net, x):
    net.place.add_(1)
    return x[net.place]


@pytest.mark.parametrize(
    ("function", "count"),
    [
        (lambda _, x: x[:, [0, -1]], 1),
        (lambda net, x: x[net.place, [-1, -2]], 1),
        (lambda _, x: x[[0, 1]], 0),
        (lambda _, x: x[x.argmax(0)], 0),
        (lambda net, x: x.index_copy(0, net.place + 4, x[:2]), 0),
        (moving, 1),
        (writing, 1),
    ],
)
def test_what_may_be_negative_is_rewritten(function, count):
    net, x = Net(function, place=torch.tensor([-3, -4])), torch.randn(5, 4)
    want = Net(function, place=net.place.clone())(x)
    module = torch.export.export(net, (x,)).module(check_guards=False)
    assert len(negative_indices.rewrite(module, None)) == count
    module.recompile()
    assert torch.equal(module(x), want)
