"""Imports follow the stages."""

import ast

import pytest

from ptesim.assets import PACKAGE

TORCH_USERS = ("export", "zoo", "delegated", "trace", "model.py")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def importers(*prefixes):
    """The package's top-level files and folders that import any of these."""
    return {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if any(f"{name}.".startswith(f"{p}.") for name in imported_by(path) for p in prefixes)
    }


def test_only_the_model_side_imports_torch():
    assert {"export"} <= importers("torch", "executorch", "torchao") <= set(TORCH_USERS)


def test_the_npu_model_stands_alone():
    assert "ethosu" not in importers("ptesim")


@pytest.mark.parametrize(
    ("stage", "earlier"),
    [
        ("project", {"export", "pte", "zoo", "aot"}),
        ("simulate", {"export", "pte", "zoo", "aot", "project", "build"}),
        ("judge", {"export", "pte", "zoo", "aot", "project", "build", "simulate"}),
        ("report", {"export", "pte", "zoo", "aot", "project", "build", "simulate", "judge"}),
    ],
)
def test_no_stage_imports_a_later_one(stage, earlier):
    assert not importers(f"ptesim.{stage}") & earlier
