"""The bytes of an ExecuTorch `EthosUBackend` delegate: a chain of named blocks."""

import struct
from dataclasses import dataclass

from .errors import NpuError

_HEADER = struct.Struct("<16sIB11x")  # name, length, whether the bytes are stored elsewhere
_IO_RECORD = struct.Struct("<9i")
_FIRST, _LAST = "vela_bin_stream", "vela_end_stream"
_REQUIRED = ("cmd_data", "weight_data", "scratch_size", "inputs", "outputs")


@dataclass(frozen=True)
class IoRecord:
    """Where the NPU expects one input, or leaves one output."""

    shape: tuple[int, ...]
    element_size: int
    offset: int
    region: int


@dataclass(frozen=True)
class Blob:
    """One delegate. The slices are byte ranges within the data that was parsed."""

    commands: slice
    weights: slice
    scratch_bytes: int
    inputs: tuple[IoRecord, ...]
    outputs: tuple[IoRecord, ...]


def parse_blob(data: bytes | memoryview) -> Blob:
    """Locate the command stream, the constants and the I/O of a delegate."""
    blocks = _blocks(data)
    for name in _REQUIRED:
        if name not in blocks:
            raise NpuError(f"the Ethos-U delegate has no '{name}' block")
    return Blob(
        commands=blocks["cmd_data"],
        weights=blocks["weight_data"],
        scratch_bytes=int.from_bytes(data[blocks["scratch_size"]], "little"),
        inputs=_io_records(data[blocks["inputs"]], "inputs"),
        outputs=_io_records(data[blocks["outputs"]], "outputs"),
    )


def _blocks(data: bytes | memoryview) -> dict[str, slice]:
    if data[: len(_FIRST)] != _FIRST.encode():
        raise NpuError(f"not an Ethos-U delegate: it does not start with '{_FIRST}'")
    blocks: dict[str, slice] = {}
    position = 0
    while _LAST not in blocks:
        if position + _HEADER.size > len(data):
            raise NpuError(f"the Ethos-U delegate is cut short: it has no '{_LAST}' block")
        raw_name, length, external = _HEADER.unpack_from(data, position)
        name = raw_name.rstrip(b"\0").decode("ascii", "replace")
        if external:
            raise NpuError(
                f"the Ethos-U delegate keeps its {name!r} block outside itself; "
                "export it without external block placements"
            )
        start = position + _HEADER.size
        blocks[name] = slice(start, start + length)
        position = start + length + -length % 16
    return blocks


def _io_records(block: bytes | memoryview, name: str) -> tuple[IoRecord, ...]:
    if len(block) != 4 + _IO_RECORD.size * int.from_bytes(block[:4], "little"):
        raise NpuError(f"the Ethos-U delegate's '{name}' block is not a list of 6-D tensors")
    return tuple(IoRecord(row[:6], *row[6:]) for row in _IO_RECORD.iter_unpack(block[4:]))
