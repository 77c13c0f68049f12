import itertools

import pytest
import torch
from torch import nn

from helpers.repaired import on_noise, passes_only_with
from ptesim.stages.export.repairs import dropped_windows


@pytest.mark.sweep
def test_a_pool_whose_last_window_is_dropped(tmp_path):
    def build():
        return on_noise(nn.MaxPool2d((1, 3), stride=(3, 2), ceil_mode=True), 1, 3, 6, 4)

    passes_only_with("dropped_windows", tmp_path, build, "tosa", "rejects the graph", "fp32")


def test_the_pools_give_the_same_values():
    windows = [(1, 3, 0), (2, 2, 1), (3, 2, 0), (3, 4, 1), (2, 3, 0)]
    pools = [nn.MaxPool1d(*each, ceil_mode=True) for each in windows]
    pools.append(nn.MaxPool2d(2, (4, 2), dilation=2, ceil_mode=True))
    for pair in itertools.permutations(windows, 2):
        sizes = list(zip(*pair, strict=True))
        pools.append(nn.MaxPool2d(*sizes, ceil_mode=True))
        pools += [nn.AvgPool2d(*sizes, True, counts_padding) for counts_padding in (True, False)]
    x, rewritten = torch.randn(2, 9, 6), 0
    for pool in pools:
        module = torch.export.export(pool, (x,)).module(check_guards=False)
        rewritten += len(dropped_windows.rewrite(module, None))
        module.recompile()
        torch.testing.assert_close(module(x), pool(x))
    assert len(pools) / 2 < rewritten < len(pools)
