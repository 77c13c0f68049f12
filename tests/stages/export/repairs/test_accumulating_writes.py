import pytest
import torch

from helpers.repaired import Net, job_of, on_noise, passes_only_with, result_of
from ptesim.stages.export.repairs import accumulating_writes

TWICE = torch.tensor([2, 2, -1])


def adding(net, x):
    return (x * 2).index_put((net.place,), x[:3] * 4, accumulate=True)


def test_an_index_that_repeats(tmp_path):
    def build():
        return on_noise(Net(adding, place=torch.tensor([2, 2, 2])), 5, 4)

    passes_only_with("accumulating_writes", tmp_path, build, "u55", "quantization leaves")


def summing():
    place = torch.tensor([2, 2, 2])
    return on_noise(Net(lambda net, x: x.index_add(0, net.place, x[:3]), place=place), 5, 4)


@pytest.mark.sweep
def test_index_add_in_float(tmp_path):
    passes_only_with("accumulating_writes", tmp_path, summing, "tosa", "rejects the graph", "fp32")


@pytest.mark.sweep
def test_quantized_index_add_needs_no_repair(tmp_path):
    result = result_of(tmp_path, summing, "u85")
    assert result.verdict == "pass", result.message
    assert "accumulating_writes" not in {each.name for each in result.repairs}


@pytest.mark.parametrize(
    ("function", "count"),
    [
        (adding, 1),
        (lambda net, x: x.index_add(0, net.place[:2], x[:2]), 1),
        (lambda net, x: (x * 2).index_add_(-1, net.place.abs(), x[:, :3], alpha=3), 1),
        (lambda net, x: (x * 2).index_put_((net.place, net.place), x[0, 0], accumulate=True), 1),
        (lambda net, x: x.t().index_put((net.place,), x[:, 0], accumulate=True), 1),
        (lambda net, x: x.index_put((net.place[1:],), x[:2]), 0),
        (lambda _, x: x.index_put((x > 0,), x[0, 0], accumulate=True), 0),
    ],
)
def test_the_sums_are_the_same(function, count):
    net, x = Net(function, place=TWICE), torch.randn(5, 4)
    module = torch.export.export(net, (x,)).module(check_guards=False)
    job = job_of(None, "tosa", "fp32").export
    assert len(accumulating_writes.rewrite(module, job)) == count
    module.recompile()
    torch.testing.assert_close(module(x), net(x))
