"""Taking the writes out of a graph turns reshapes into views, which hold for one layout only."""

import pytest
import torch
from torch import nn

import ptesim
from helpers.repaired import Net, result_of

pytestmark = pytest.mark.sweep


def on_channels_last(net):
    data = [torch.randn(2, 2, 6, 3).to(memory_format=torch.channels_last) for _ in range(3)]
    return ptesim.Model(net, data[0], cases=data[1:])


def test_a_buffer_that_is_given_a_channels_last_input(tmp_path):
    def change(net, x):
        before = net.last.clone()
        net.last.copy_(x)
        return (before - x) @ net.weight

    def build():
        weight = nn.Parameter(torch.randn(3, 2))
        return on_channels_last(Net(change, last=torch.randn(2, 2, 6, 3), weight=weight))

    result = result_of(tmp_path, build, "u85")
    assert result.verdict == "pass", result.message


def test_a_reshape_after_a_step_whose_layout_the_back_end_changes(tmp_path):
    net = Net(lambda _, x: (x.tril().reshape(24, 3) * 2).flatten().tanh_())
    result = result_of(tmp_path, lambda: on_channels_last(net), "u85")
    assert result.verdict == "pass", result.message
