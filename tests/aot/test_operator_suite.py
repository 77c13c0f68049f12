"""Files that ExecuTorch's own tests made."""

import pytest

import ptesim

PARTS = 4


@pytest.mark.parametrize("part", range(PARTS))
def test_the_operator_suite_passes(shared, part, tmp_path):
    paths = sorted((shared / "operator-suite").glob("*.pte"))
    assert len(paths) == 125
    results = [ptesim.run(path, "m55", out=tmp_path) for path in paths[part::PARTS]]
    assert [(each.model, each.message) for each in results if each.verdict != "pass"] == []
