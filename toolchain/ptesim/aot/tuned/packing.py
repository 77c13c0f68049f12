"""A layer's weights and parameters in the layouts that the headers of the kernels describe."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ptesim.aot.plan import Struct
from ptesim.aot.refusal import require
from ptesim.aot.tuned.calls import Bounds, record

Array = NDArray[Any]
TILE_ROWS = 3
FLOAT_PANEL = 8
INT8_PANEL = 4
INT8_STEP = 16
_FEW_COLUMNS = 3


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _padded(array: Array, *multiples: int) -> Array:
    """With zeros after the first dimensions, up to those multiples."""
    widths = [(0, -size % multiple) for size, multiple in zip(array.shape, multiples, strict=False)]
    return np.pad(array, widths + [(0, 0)] * (array.ndim - len(widths)))


def _blocks(table: Array, narrow: int) -> list[Array]:
    """The rows of `table`, one for each channel, in the blocks of depthwise.h."""
    wide, whole = (len(table) // width * width for width in (16, 8))
    table = _padded(table, narrow)
    starts = [*range(0, wide, 16), *range(wide, whole, 8), *range(whole, len(table), narrow)]
    return np.split(table, starts[1:])


@dataclass(frozen=True)
class FloatLayer:
    """In both layers, `weights` has one row for each of the output channels `channels`."""

    bias: Array
    bounds: Bounds
    padding: ClassVar[int] = 0
    file: ClassVar[str] = "matmul_float"

    def panels(self, weights: Array, channels: slice) -> Array:
        table = np.column_stack([self.bias[channels], weights]).astype(np.float32)
        if len(table) <= _FEW_COLUMNS:
            return table
        return _padded(table, FLOAT_PANEL).reshape(-1, FLOAT_PANEL, table.shape[1]).swapaxes(1, 2)

    def product(self, depth: int, columns: int) -> Struct:
        fields = {"depth": depth, "columns": columns, "bounds": tuple(self.bounds)}
        if columns <= _FEW_COLUMNS:
            return record("FloatDots", fields | {"has_bias": 1})
        return record("FloatProduct", fields)

    def depthwise(self, weights: Array) -> tuple[Array, Struct]:
        table = np.column_stack([self.bias, weights]).astype(np.float32)
        return np.concatenate([block.T.ravel() for block in _blocks(table, 4)]), self.bounds.struct


@dataclass(frozen=True)
class Int8Layer:
    bias: Array
    multipliers: Array
    shifts: Array
    input_offset: int
    output_offset: int
    low: int
    high: int
    file: ClassVar[str] = "matmul_int8"

    def __post_init__(self) -> None:
        require(
            self.bias.shape == self.multipliers.shape == self.shifts.shape,
            "it has not one bias, multiplier and shift for each channel",
        )
        require_offsets(self.input_offset, self.output_offset)
        require_int8_range(self.low, self.high)

    @property
    def padding(self) -> int:
        return -self.input_offset

    @property
    def _output(self) -> tuple[int, ...]:
        rectified = self.low >= self.output_offset and bool((self.shifts <= 0).all())
        return self.output_offset, self.low, self.high, int(rectified)

    def _parameters(self) -> Array:
        columns = [self.bias, self.multipliers, limited_shift(self.shifts)]
        return np.column_stack(columns).astype(np.int64)

    def panels(self, weights: Array, channels: slice) -> Array:
        parameters = self._parameters()[channels]
        parameters[:, 0] += self.input_offset * weights.sum(axis=1, dtype=np.int64)
        words = _padded(parameters, INT8_PANEL).reshape(-1, INT8_PANEL, 3).swapaxes(1, 2)
        count = len(words)
        steps = _padded(weights, INT8_PANEL, INT8_STEP).reshape(count, INT8_PANEL, -1, INT8_STEP)
        parts = [_bytes(words[:, 0]), steps.swapaxes(1, 2), _bytes(words[:, 1:])]
        return np.hstack([part.reshape(count, -1) for part in parts])

    def product(self, depth: int, columns: int) -> Struct:
        return record("Int8Product", {"depth": depth, "columns": columns, "output": self._output})

    def depthwise(self, weights: Array) -> tuple[Array, Struct]:
        parts = []
        for words, taps in zip(_blocks(self._parameters(), 8), _blocks(weights, 8), strict=True):
            parts += [_bytes(words.reshape(-1, 4, 2, 3).transpose(0, 3, 2, 1)), taps.T]
        fields = {"output": self._output, "input_offset": self.input_offset}
        return np.concatenate([part.ravel() for part in parts]), record("Int8Depthwise", fields)


Layer = FloatLayer | Int8Layer


def _bytes(words: Array) -> Array:
    return np.ascontiguousarray(words.astype("<i4")).view(np.int8)


def limited_shift(shift: Any) -> Any:
    """A longer shift gives the same: 0 to the right, and saturation to the left."""
    return np.clip(shift, -32, 31)


def require_offsets(*offsets: int) -> None:
    """A zero point lies outside int8 where ExecuTorch has folded an addition into it."""
    require(all(abs(offset) < 2**14 for offset in offsets), "a zero point is out of range")


def require_int8_range(low: int, high: int) -> None:
    require(min(low, high) >= -128 and max(low, high) <= 127, "its activation range is not int8")
