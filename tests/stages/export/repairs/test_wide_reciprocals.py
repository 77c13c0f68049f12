import pytest
import torch
from torch import nn
from torch.nn import functional

import ptesim
from helpers.repaired import Net, on_noise, passes_only_with, result_of


def with_rows_of_zeros(module):
    x = torch.randn(4, 8, 16)
    x[:, 6:] = 0
    return ptesim.Model(module, x[0], cases=x[1:], tolerance=ptesim.Tolerance(quantization_sqnr=30))


@pytest.mark.sweep
@pytest.mark.parametrize(
    "make", [lambda: Net(lambda _, x: functional.normalize(x, dim=-1)), lambda: nn.LayerNorm(16)]
)
def test_padding_under_a_norm_does_not_wipe_out_the_other_rows(tmp_path, make):
    result = passes_only_with(
        "wide_reciprocals",
        tmp_path,
        lambda: with_rows_of_zeros(make()),
        "u85",
        "quantiz|Shift should",
    )
    assert "failing_operators" not in {each.name for each in result.repairs}


@pytest.mark.sweep
def test_an_ordinary_norm_stays_on_the_npu(tmp_path):
    result = result_of(tmp_path, lambda: on_noise(nn.LayerNorm(16), 8, 16), "u85")
    assert (result.verdict, result.repairs) == ("pass", ())


@pytest.mark.sweep
def test_attention_over_many_keys_stays_on_the_npu(tmp_path):
    def attend(_, x):
        loudness = torch.linspace(0, 2, 200)[:, None]
        return functional.scaled_dot_product_attention(x * loudness, x, x) + 1

    result = result_of(tmp_path, lambda: on_noise(Net(attend), 1, 1, 200, 8), "u85")
    assert result.verdict != "error" and result.repairs == ()
