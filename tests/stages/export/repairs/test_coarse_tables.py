import pytest
import torch
from torch import nn
from torch.nn import functional

import ptesim
from helpers.repaired import Net, on_noise, passes_only_with, result_of

pytestmark = pytest.mark.sweep

LOUDNESS = torch.logspace(-1.7, 0, 8)[:, None]
FORMS = {
    "quiet layer norm": lambda s, x: s.norm(x / 20),
    "log of a power": lambda s, x: (x * x + 1e-3).log(),
    "normalize": lambda s, x: functional.normalize(x * s.loudness, dim=-1),
    "negative power": lambda s, x: ((x * s.loudness).square().sum(-1) + 1e-6).pow(-0.5),
}


def model_of(function):
    net = Net(function, norm=nn.LayerNorm(16), loudness=LOUDNESS)
    return on_noise(net, 8, 16, tolerance=ptesim.Tolerance(lowering_sqnr=35))


@pytest.mark.parametrize("form", FORMS)
def test_small_values_keep_their_accuracy_in_16_bits(tmp_path, form):
    def build():
        return model_of(FORMS[form])

    result = passes_only_with("coarse_tables", tmp_path, build, "u55", "lowering", "a16w8")
    assert "failing_operators" not in {each.name for each in result.repairs}


def test_a_long_softmax_leaves_only_its_reciprocals_to_the_cpu(tmp_path):
    def build():
        net = Net(lambda s, x: (x * s.loudness * 3).softmax(-1), loudness=LOUDNESS)
        return on_noise(net, 8, 1000, tolerance=ptesim.Tolerance(lowering_sqnr=30))

    result = passes_only_with("coarse_tables", tmp_path, build, "u85", "lowering", "a16w8")
    on_cpu = [op.operator for op in result.operators if op.where == "cpu" and not op.boundary]
    assert on_cpu == ["aten.reciprocal.default"]


def test_a_plain_root_and_a_logarithm_far_from_zero_stay_on_the_npu(tmp_path):
    def build():
        return model_of(lambda _, x: x.abs().sqrt() + (x.abs() + 1).log())

    result = result_of(tmp_path, build, "u85", "a16w8")
    assert (result.verdict, result.repairs) == ("pass", ())
