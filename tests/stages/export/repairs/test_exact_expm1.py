import pytest
import torch
from torch import nn

import ptesim
from helpers.repaired import Net, passes_only_with
from ptesim.stages.export.repairs import exact_expm1


@pytest.mark.sweep
def test_an_elu_is_exact_where_the_series_ends(tmp_path):
    def build():
        x = torch.linspace(-0.35, -0.3, 8)
        return ptesim.Model(nn.ELU(inplace=True), x, tolerance=ptesim.Tolerance(atol=1e-6, rtol=0))

    passes_only_with("exact_expm1", tmp_path, build, "tosa", "out of tolerance", "fp32")


@pytest.mark.parametrize(
    "layer", [nn.ELU(0.7), nn.CELU(0.4, True), nn.SELU(), nn.SELU(True), torch.expm1]
)
def test_the_values_are_pytorch_s(layer):
    x = torch.tensor([-torch.inf, -30, -1, -1e-6, 0, 1e-9, 0.3, 20, 200, torch.inf])
    net = Net(lambda _, x: layer(x.clone()))
    module = torch.export.export(net, (x,)).module(check_guards=False)
    assert len(exact_expm1.rewrite(module, None)) == 1
    module.recompile()
    torch.testing.assert_close(module(x), net(x), rtol=1e-6, atol=0)
