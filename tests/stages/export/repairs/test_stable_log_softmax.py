import pytest
from torch import nn

import ptesim
from helpers.repaired import Net, on_noise, passes_only_with


@pytest.mark.sweep
@pytest.mark.parametrize(("target", "precision"), [("u55", "int8"), ("u85", "a16w8")])
def test_unlikely_classes_keep_their_scores(tmp_path, target, precision):
    def build():
        net = Net(lambda s, x: s.scores(x * 3), scores=nn.LogSoftmax(-1))
        limits = ptesim.Tolerance(quantization_sqnr=30, lowering_sqnr=30)
        return on_noise(net, 4, 10, tolerance=limits)

    passes_only_with("stable_log_softmax", tmp_path, build, target, "SQNR", precision)
