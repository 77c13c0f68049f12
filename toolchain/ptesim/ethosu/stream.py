"""The driver payload that Vela writes, decoded into commands."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from . import isa
from .config import NpuConfig
from .errors import NpuError

_CONFIG, _STREAM, _PADDING = 1, 2, 5
_PRODUCTS = {0: "u55", 1: "u65", 2: "u85"}


@dataclass(frozen=True)
class Command:
    """A command's fields, by `NAME` for its main value and `NAME.field` for the others."""

    name: str
    numbers: Mapping[str, int]
    modes: Mapping[str, str]

    @property
    def is_operation(self) -> bool:
        return self.name.startswith("OP_") and self.name != "OP_SCALAR"

    @property
    def title(self) -> str:
        """The name under which errors and the disassembly show it."""
        return self.name if self.is_operation else f"SET_{self.name}"


class Registers:
    """The register file. Values persist from one operation to the next."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._modes: dict[str, str] = {}

    def load(self, command: Command) -> None:
        self._numbers.update(command.numbers)
        self._modes.update(command.modes)

    def __getitem__(self, name: str) -> int:
        try:
            return self._numbers[name]
        except KeyError:
            raise _never_set(name) from None

    def mode(self, name: str) -> str:
        try:
            return self._modes[name]
        except KeyError:
            raise _never_set(name) from None

    def holds(self, name: str, mode: str) -> bool:
        """Whether a field is in this mode; false if this NPU has no such field."""
        return self._modes.get(name) == mode


def _never_set(name: str) -> NpuError:
    return NpuError(f"it needs register {name.partition('.')[0]}, which the stream never set")


def stream_config(commands: bytes | memoryview) -> NpuConfig:
    """The NPU that a driver payload was compiled for."""
    return _unwrap(commands)[0]


def decode(payload: bytes | memoryview) -> Iterator[tuple[int, Command]]:
    """Each command in turn, with its byte offset in the stream."""
    config, stream = _unwrap(payload)
    words = enumerate(word for (word,) in struct.iter_unpack("<I", stream))
    for index, (position, bits) in enumerate(words):
        try:
            if bits & isa.TWO_WORDS:
                bits |= next(words)[1] << 32
            command = _command(config.is_u85, bits)
        except StopIteration:
            raise NpuError(f"command {index} is cut short by the end of the stream") from None
        except NpuError as error:
            raise NpuError(f"command {index} {error}") from None
        yield 4 * position, command


def _unwrap(payload: bytes | memoryview) -> tuple[NpuConfig, bytes | memoryview]:
    if payload[:4] != b"COP1":
        raise NpuError(f"the command stream starts with {bytes(payload[:4])!r}, not b'COP1'")
    config = None
    position = 4
    while position + 4 <= len(payload):
        tag, high, low = struct.unpack_from("<BBH", payload, position)
        position += 4
        if tag == _CONFIG:
            word = int.from_bytes(payload[position : position + 4], "little")
            config = NpuConfig(_PRODUCTS.get(word >> 28, f"product{word >> 28}"), 1 << (word & 15))
            position += 8
        elif tag == _STREAM:
            size = 4 * (high << 16 | low)
            if config is None:
                raise NpuError("the command stream does not say which NPU it is for")
            if position + size > len(payload):
                left = len(payload) - position
                raise NpuError(f"the command stream is cut short: {left} of {size} bytes are there")
            return config, payload[position : position + size]
        elif tag != _PADDING:
            raise NpuError(f"the command stream's header has an unknown record of type {tag}")
    raise NpuError("the command stream is cut short inside its header")


@lru_cache(maxsize=1 << 14)
def _command(is_u85: bool, bits: int) -> Command:
    layout = (isa.U85 if is_u85 else isa.U55).get(bits & 0xFFFF)
    if layout is None:
        raise NpuError(f"(opcode {bits & 0xFFFF:#06x}): unknown command")
    numbers: dict[str, int] = {}
    modes: dict[str, str] = {}
    command = Command(layout.name, numbers, modes)
    for field in layout.fields:
        key = f"{layout.name}.{field.name}" if field.name else layout.name
        value = _extract(field, bits)
        if field.modes is None:
            numbers[key] = value
        elif value in field.modes:
            modes[key] = field.modes[value]
        else:
            raise NpuError(f"({command.title}): unknown {field.name or 'mode'} {value}")
    return command


def _extract(field: isa.Field, bits: int) -> int:
    high_lsb, high_width = field.high
    value = bits >> field.lsb & ((1 << field.width) - 1)
    value |= (bits >> high_lsb & ((1 << high_width) - 1)) << field.width
    width = field.width + high_width
    if field.signed and value >> (width - 1):
        value -= 1 << width
    return value + field.plus
