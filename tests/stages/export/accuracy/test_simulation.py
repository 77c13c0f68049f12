"""The simulation, the estimates and the tunings, in this process and without lowering."""

import pytest
import torch
from torch import nn

import ptesim
from helpers import accuracy_models as models
from helpers.exports import job_for
from ptesim.stages.export import cortex_m, ethos_u
from ptesim.stages.export.accuracy.layers import blame_layers
from ptesim.stages.export.accuracy.promotions import Promotion, promoted
from ptesim.stages.export.accuracy.shares import Probe
from ptesim.stages.export.accuracy.views import decibels, views_of
from ptesim.stages.export.evaluate import run_module
from ptesim.stages.export.node_kinds import kind
from ptesim.stages.export.quantize import calibrate
from ptesim.stages.export.structure import structures
from ptesim.stages.export.subject import prepare
from ptesim.stages.export.upstream.pt2e import convert_calibrated
from ptesim.stages.export.upstream.shortcuts import shortcuts
from ptesim.support.recipe import Recipe


class Calibrated:
    def __init__(self, model, precision="int8", target="m55", **settings):
        job = job_for("model", target, precision, **settings).export
        quantizer = (cortex_m if target == "m55" else ethos_u).quantizer
        with shortcuts():
            self.subject = prepare(model, job)
            self.own, _, self.search = calibrate(self.subject, job, quantizer(job))
            self.simulation, self.cases = self.own.simulation, self.subject.cases
            self.structures = structures(self.subject.graph)
            self.want = self.simulation.outputs(self.cases)
            self.got = self.simulation.quantized_outputs(self.cases)
        self.views = views_of(self.subject.outputs, self.got, self.structures)
        self.sqnr = self.views[0].sqnr_db

    def blame(self):
        return blame_layers(self.simulation, self.cases, self.structures)


def convolutions(groups):
    torch.manual_seed(0)
    first, second = nn.Conv2d(3, 8, 3), nn.Conv2d(8, 8, 3, groups=groups)
    with torch.no_grad():
        first.weight[2] *= 100
        second.weight.view(groups, -1, 8 // groups, 9)[2 * groups // 8, :, 2 % (8 // groups)] /= 100
    x = torch.randn(8, 1, 3, 12, 12)
    net = nn.Sequential(first, nn.ReLU(inplace=True), nn.MaxPool2d(2), second)
    return ptesim.Model(net, x[0], cases=x[1:])


def test_it_computes_what_the_float_and_the_converted_model_do():
    made = Calibrated(convolutions(1))
    torch.testing.assert_close(made.want, made.subject.outputs)
    converted = run_module(convert_calibrated(made.own.prepared), made.cases)
    torch.testing.assert_close(made.got, converted)


def test_the_estimate_of_each_share_is_near_its_measurement():
    made = Calibrated(models.on_noise(models.stack(3)))
    probe = Probe.on_worst(made.simulation, made.views[:1], made.cases, made.want, made.got)
    estimates = {site: noise for site, noise in probe.estimated().items() if decibels(noise) < 60}
    assert len(estimates) == 7
    for site, noise in estimates.items():
        assert decibels(noise) == pytest.approx(decibels(probe.measured([site])), abs=3)


@pytest.mark.parametrize(
    ("model", "module", "operator", "words"),
    [
        (models.outlier, "1", "aten.linear.default", "the weights of channel 3 are an outlier"),
        (lambda: convolutions(8), "0", "aten.conv2d.default", "channel 2 of dimension 1 is an"),
        (models.louder_than_calibrated, "0", "input", "calibration missed its range"),
        (models.boxes_and_scores, "scores.0", "aten.linear.default", "share a scale through a cat"),
        (models.swamped_branch, "", "aten.add.Tensor", "shares a scale through this add"),
    ],
)
def test_the_weakest_layer_is_named_with_the_reason(model, module, operator, words):
    culprit = Calibrated(model()).blame().weakest
    assert (culprit.module, culprit.operator) == (module, operator)
    assert words in culprit.reason


class Attention(nn.Module):
    def forward(self, x):
        return nn.functional.scaled_dot_product_attention(x / 10, x, x)


def test_attention_is_blamed_and_raised_apart_from_the_layer_after_it():
    def made(**settings):
        torch.manual_seed(0)
        x = torch.randn(3, 1, 1, 200, 8)
        net = nn.Sequential(Attention(), nn.Linear(8, 8, bias=False))
        return Calibrated(ptesim.Model(net, x[0], cases=x[1:], **settings), target="u85")

    culprit = made().blame().weakest
    assert (culprit.module, culprit.operator) == ("0", "aten.scaled_dot_product_attention.default")
    assert culprit.source.startswith("test_simulation.py")
    raised = made(layer_precision={"0": "a16w8"}).simulation.sites
    assert {site.precision for site in raised if kind(site.node.args[0]) == "exp"} == {"a16w8"}


def test_error_that_builds_up_in_the_state_shows_over_time():
    over_time = Calibrated(models.running_sum()).blame().sqnr_over_time
    assert len(over_time) == 4
    assert over_time[0] > over_time[-1] + 3


@pytest.mark.parametrize("groups", [1, 2, 8])
def test_equalizing_keeps_the_float_model_and_gains_accuracy(groups):
    plain, tuned = (Calibrated(convolutions(groups), tuning=each) for each in ((), ("equalize",)))
    torch.testing.assert_close(tuned.want, plain.want, atol=1e-4, rtol=1e-4)
    assert tuned.sqnr > plain.sqnr + 6


def test_a_corrected_bias_takes_up_the_mean_error():
    def model():
        x = torch.randn(8, 8, models.WIDTH, generator=torch.Generator().manual_seed(0)) + 50
        net = models.stack(1)
        net[0].bias -= net[0].weight.sum(1) * 50
        return ptesim.Model(net, x[0], cases=x[1:])

    plain, tuned = (
        Calibrated(model(), "a16w8", tuning=each) for each in ((), ("bias_correction",))
    )
    assert tuned.sqnr > plain.sqnr + 20


def test_fine_scales_give_a_quiet_signal_all_16_bits():
    def sqnr(tuning):
        x = torch.randn(4, 8, models.WIDTH, generator=torch.Generator().manual_seed(0)) * 1e-3
        model = ptesim.Model(nn.Linear(models.WIDTH, 4, bias=False), x[0], cases=x[1:])
        return Calibrated(model, "a16w8", "u85", tuning=tuning).sqnr

    assert sqnr(("fine_16_bits",)) > 40 > 30 > sqnr(())


def test_a_search_takes_what_is_free_before_it_raises_a_layer():
    chosen = Calibrated(models.outlier(), target_sqnr=12.0).search
    assert (chosen.layer_precision, "equalize" in chosen.tuning) == ({}, True)
    assert Calibrated(models.on_noise(models.stack(1)), target_sqnr=12.0).search.trials == 1


def test_a_search_raises_only_the_layers_that_need_it():
    chosen = Calibrated(models.on_noise(models.with_offset(models.stack(6), 2)), target_sqnr=15.0)
    assert set(chosen.search.layer_precision) == {"2", "3"}
    assert chosen.sqnr > 15


def test_raised_modules_are_written_as_few_patterns():
    modules = ["stem", "blocks.0", "blocks.0.a", "blocks.0.b", "blocks.1.a", "blocks.1.b"]
    steps = [Promotion(frozenset(modules[1:3] + modules[4:]), "a16w8")]
    recipe = promoted(Recipe("int8"), steps, modules)
    assert dict(recipe.layers) == {"blocks": "a16w8", "blocks.0.b": "int8"}


def test_a_pattern_that_matches_nothing_is_an_error():
    with pytest.raises(ptesim.PtesimError, match=r"matches no module.*'score'.*scores"):
        Calibrated(models.boxes_and_scores(), layer_precision=("score=fp32",))


class Listener(nn.Module):
    def __init__(self):
        super().__init__()
        self.memory, self.head = nn.LSTM(4, 16, batch_first=True), nn.Linear(16, 4)
        with torch.no_grad():
            # One large weight sets the scale of its gate's sums.
            self.memory.weight_ih_l0[32, 0] = 300

    def forward(self, x):
        return self.head(self.memory(x)[0])


def listener():
    torch.manual_seed(0)
    x = torch.randn(12, 1, 8, 4)
    with torch.no_grad():
        net = Listener()
        net.memory.weight_ih_l0[:, 0] *= 30
    return ptesim.Model(net, x[0], cases=x[1:])


def test_a_recurrent_layer_is_blamed_and_raised_like_any_other():
    made = Calibrated(listener())
    blame = made.blame()
    (row,) = (each for each in blame.layers if "lstm" in each.operator)
    assert (blame.weakest.module, row.precision) == ("memory", "int8")
    assert row.own_sqnr_db == pytest.approx(made.sqnr, abs=3)
    cured = Calibrated(listener(), target_sqnr=made.sqnr + 6)
    assert cured.search.layer_precision == {"memory": "fp32"}
    assert cured.sqnr > made.sqnr + 6
