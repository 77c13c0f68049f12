import re

from helpers.exports import exported
from ptesim.stages.export import repairs
from ptesim.stages.export.repairs.table import TABLE

FRAME = {"__init__", "blocks", "frame", "graphs", "observed", "table", "tosa_frame"}


def test_the_table_the_folder_and_the_manual_list_the_same_repairs(repository):
    names = sorted(row.name for row in TABLE)
    files = (repository / "toolchain" / repairs.__name__.replace(".", "/")).glob("*.py")
    assert sorted({file.stem for file in files} - FRAME) == names
    manual = (repository / "docs/repairs.md").read_text()
    assert sorted(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)) == names


def test_a_repair_is_recorded_with_its_module_and_can_be_switched_off(tmp_path):
    meta = exported(tmp_path, "keyword_spotter", "m55", "int8").meta
    pools = [each for each in meta.repairs if each.name == "pools_as_2d"]
    assert [each.module for each in pools] == ["3", "4", "5"]
    assert "aten.mean.dim" not in meta.float_operators
    meta = exported(
        tmp_path, "keyword_spotter", "m55", "int8", without_repairs=("pools_as_2d",)
    ).meta
    assert "pools_as_2d" not in {each.name for each in meta.repairs}
    assert "aten.mean.dim" in meta.float_operators
