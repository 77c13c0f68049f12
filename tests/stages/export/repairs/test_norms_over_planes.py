import pytest
from torch import nn

from helpers.repaired import on_noise, passes_only_with


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("kind", "shape"), [(nn.BatchNorm1d, (3, 4)), (nn.BatchNorm3d, (1, 4, 2, 3, 4))]
)
def test_a_batch_norm_of_any_rank_in_float(tmp_path, kind, shape):
    def build():
        norm = kind(4)
        norm.running_mean.normal_()
        norm.running_var.uniform_(0.5, 2)
        return on_noise(nn.Sequential(nn.Linear(4, 4), norm), *shape)

    passes_only_with("norms_over_planes", tmp_path, build, "tosa", "4-dimensional", "fp32")
