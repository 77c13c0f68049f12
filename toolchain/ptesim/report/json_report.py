"""The JSON report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ptesim.errors import UsageError
from ptesim.result import Result

SCHEMA = 1
MAX_BYTES = 2**30


@dataclass(frozen=True)
class _Version:
    schema: int


@dataclass(frozen=True)
class _Report(_Version):
    results: Sequence[Result]


def to_json(results: Sequence[Result]) -> bytes:
    text = json.dumps(msgspec.to_builtins(_Report(SCHEMA, results)), ensure_ascii=False, indent=2)
    # A file name that is not UTF-8 holds surrogates, and this spells them as JSON does.
    return f"{text}\n".encode(errors="backslashreplace")


def read_json(path: Path) -> list[Result]:
    """Keys that a later ptesim adds within this schema are passed over."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        document = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
        if (schema := msgspec.convert(document, _Version).schema) > SCHEMA:
            raise UsageError(
                f"{path} has report schema {schema}, and this ptesim reads up to schema {SCHEMA}: "
                "upgrade ptesim"
            )
        return list(msgspec.convert(document, _Report).results)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is not a report that `--json` wrote: {error}") from error


def merged(paths: Sequence[Path]) -> list[Result]:
    """A result that is given twice counts once. Two that differ are both kept."""
    results = {repr(result): result for path in paths for result in read_json(path)}.values()
    return sorted(results, key=lambda result: (result.model, result.target, result.precision))


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")
