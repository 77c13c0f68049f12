"""Weight streams turned into matrices, one for each kernel element that is not all zero."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .errors import NpuError
from .memory import Array
from .weight_codec import Decoded, decode_fast, decode_standard
from .weight_order import PADDING, Cells, WeightOrder

_CACHE_BYTES = 1 << 30
_FLOAT32_EXACT = 1 << 24
_FAST_PADDING = 128  # the most weights that fill a fast stream up to a multiple of 32 bytes


class Weights(NamedTuple):
    """Floats, for the sake of BLAS, of a type in which no sum of products can round."""

    taps: list[tuple[int, int]]
    matrices: Array  # taps x input channels x output channels


class WeightCache:
    """Decoded weights by content, since DMA brings different weights to one address."""

    def __init__(self) -> None:
        self._entries: dict[tuple[WeightOrder, tuple[bytes, ...]], Weights] = {}
        self._bytes = 0

    def get(self, order: WeightOrder, streams: tuple[bytes, ...]) -> Weights:
        weights = self._entries.get((order, streams))
        if weights is None:
            weights = _arrange(order, streams)
            # Jobs go round their layers in order, so evicting would turn every hit into a miss.
            if self._bytes < _CACHE_BYTES:
                self._entries[order, streams] = weights
                self._bytes += weights.matrices.nbytes + sum(map(len, streams))
        return weights


def _arrange(order: WeightOrder, streams: tuple[bytes, ...]) -> Weights:
    height, width = order.taps
    parts = list(_placed(order, streams))
    used = np.zeros(height * width, bool)
    for taps, *_ in parts:
        used[taps] = True
    slots = used.cumsum() - 1
    matrices = np.zeros((used.sum(), order.inputs, order.outputs), np.float32)
    for taps, inputs, outputs, values in parts:
        matrices[slots[taps], inputs, outputs] = values
    largest_sum = np.abs(matrices).sum(axis=(0, 1), dtype=np.float64).max()
    exact = largest_sum * (1 << 16 if order.wide else 1 << 8) <= _FLOAT32_EXACT
    return Weights(
        [divmod(tap, width) for tap in np.flatnonzero(used).tolist()],
        matrices if exact else matrices.astype(np.float64),
    )


def _placed(order: WeightOrder, streams: tuple[bytes, ...]) -> Iterator[tuple[Array, ...]]:
    """For each decoder: the tap, input channel, output channel and value of its weights."""
    decoded = [(decode_fast if order.fast else decode_standard)(data) for data in streams]
    held = sum(stream.length for stream in decoded)
    needed = order.taps[0] * order.taps[1] * order.inputs * order.outputs
    if held < needed:  # before any table is built from sizes that may be damaged
        raise NpuError(f"the weight streams hold {held} weights, but the kernel has {needed}")
    layouts = [order.cells(number) for number in range(order.config.weight_streams)]
    if order.fast:
        decoded = _deal(order, decoded[0], layouts)
    for cells, stream in zip(layouts, decoded, strict=True):
        _check_length(stream.length, _length(cells))
        cell, within = np.divmod(stream.positions, len(cells.input_offset))
        taps = cells.tap[cell]
        inputs = cells.first_input[cell] + cells.input_offset[within]
        outputs = cells.first_output[cell] + cells.output_offset[within]
        real = (taps != PADDING) & (inputs < order.inputs) & (outputs < order.outputs)
        columns = (taps, inputs, outputs, stream.values)
        yield columns if real.all() else tuple(column[real] for column in columns)


def _length(cells: Cells) -> int:
    return len(cells.tap) * len(cells.input_offset)


def _check_length(held: int, needed: int, slack: int = 0) -> None:
    if not needed <= held <= needed + slack:
        raise NpuError(f"a weight stream holds {held} weights where the operation takes {needed}")


def _deal(order: WeightOrder, stream: Decoded, layouts: list[Cells]) -> list[Decoded]:
    """The fast format has one stream, in which the decoders take turns."""
    length = _length(layouts[0])
    _check_length(stream.length, length * len(layouts), _FAST_PADDING)
    turn_length = len(layouts[0].input_offset) * order.elements_rounding
    turn, within = np.divmod(stream.positions, turn_length)
    round_number, owner = np.divmod(turn, len(layouts))
    positions = round_number * turn_length + within
    shares = ((owner == number) & (positions < length) for number in range(len(layouts)))
    return [Decoded(length, positions[share], stream.values[share]) for share in shares]
