"""Reads a user's YAML file into typed records."""

import re
import typing
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from ptesim.errors import UsageError, unknown

MAX_BYTES = 4 * 2**20
MAX_NODES = 200_000

Record = TypeVar("Record")


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, record: type[Record]) -> Record:
    """Unknown keys are errors where `record` is a Struct with `forbid_unknown_fields`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        with path.open("rb") as file:
            document = yaml.load(file, _Loader)
        if document is None:
            raise UsageError(f"{path} is empty")
        _limit_aliases(document, path)
        return msgspec.convert(document, record, strict=False)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {_explain(error, record)}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error


def _limit_aliases(document: object, path: Path) -> None:
    """A few nested aliases can stand for billions of values."""
    waiting = [document]
    for _ in range(MAX_NODES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    raise UsageError(f"{path} has more than the limit of {MAX_NODES:,} values")


def _explain(error: msgspec.ValidationError, record: type) -> str:
    problem, _, where = str(error).partition(" - at ")
    where = where.strip("`").removeprefix("$").removeprefix(".")
    if match := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        problem = unknown("key", match[1], _keys_at(record, re.findall(r"[A-Za-z_][\w-]*", where)))
    return f"{where}: {problem}" if where else problem


def _keys_at(hint: Any, route: list[str]) -> list[str]:
    """The keys that are valid in the record that `route` leads to."""
    if not (isinstance(hint, type) and issubclass(hint, msgspec.Struct)):
        return [key for inner in typing.get_args(hint) for key in _keys_at(inner, route)]
    fields = {field.encode_name: field.type for field in msgspec.structs.fields(hint)}
    return _keys_at(fields.get(route[0]), route[1:]) if route else list(fields)
