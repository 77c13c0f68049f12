"""The JSON report."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from ptesim.result import Result

SCHEMA = 1


@dataclass(frozen=True)
class _Report:
    schema: int
    results: Sequence[Result]


def to_json(results: Sequence[Result]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(_Report(SCHEMA, results))) + b"\n"
