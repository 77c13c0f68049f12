import pytest

from ptesim.cli.stages import exit_status
from ptesim.result import Result, Verdict


@pytest.mark.parametrize(
    ("endings", "status"),
    [
        ([], 1),
        (["skip:"], 1),
        (["xfail:export"], 1),
        (["xfail:simulate"], 0),
        (["pass:build", "skip:", "xfail:export"], 0),
        (["pass:simulate", "fail:simulate"], 1),
        (["pass:simulate", "error:export"], 1),
    ],
)
def test_0_needs_a_test_that_went_through_and_none_that_went_wrong(endings, status):
    results = [
        Result(model="m", target="m55", precision="fp32", verdict=Verdict(verdict), stage=stage)
        for verdict, stage in (ending.split(":") for ending in endings)
    ]
    assert exit_status(results) == status
