"""Decoders for the two compressed weight formats.

Both give only the weights that are not zero: Vela expands a dilated kernel with zeros, which for
one network can come to billions.
"""

import re
from typing import NamedTuple

import numpy as np

from .errors import NpuError
from .memory import Array

_END_OF_STREAM, _NO_ZERO_RUNS, _UNCOMPRESSED = 7, 6, 7
_CODES = 12  # in a chunk
_INDICES = 512
_FAST_HEADER_BYTES = 32

_BITS = (np.arange(1 << _CODES)[:, None] >> np.arange(_CODES) & 1).astype(np.int16)
_ONES_BELOW = (_BITS.cumsum(axis=1) - _BITS).astype(np.int16)
_NOT_ALL_ONES = re.compile(rb"[^\xff]|\Z")


class Decoded(NamedTuple):
    """A stream of `length` weights, which are zero except for `values` at `positions`."""

    length: int
    positions: Array
    values: Array


def _unfold(codes: Array) -> Array:
    """Weights are coded as a magnitude above a sign bit."""
    return np.where(codes & 1, -(codes >> 1), codes >> 1).astype(np.int16)


def decode_fast(data: bytes) -> Decoded:
    """The U85's fast format: a header, then whole bytes or 2- or 4-bit palette indices."""
    header = int.from_bytes(data[:_FAST_HEADER_BYTES], "little")
    body = np.frombuffer(data, np.uint8)[_FAST_HEADER_BYTES:]
    if header & 1:
        offset = int.from_bytes(data[13:14], signed=True)
        weights = body.view(np.int8).astype(np.int16) - offset
    else:
        palette = _unfold(np.array([header >> (112 + 9 * n) & 511 for n in range(16)]))
        width = 2 if header & 2 else 4
        shifts = np.arange(0, 8, width, dtype=np.uint8)
        weights = palette[body[:, None] >> shifts & (1 << width) - 1].ravel()
    positions = np.flatnonzero(weights)
    return Decoded(len(weights), positions, weights[positions])


def decode_standard(data: bytes) -> Decoded:
    """The standard format: slices of Golomb-Rice coded indices, with or without zero runs."""
    try:
        return _StandardDecoder(data).decode()
    except IndexError:
        raise NpuError("the weight stream is damaged: it ends in the middle of a slice") from None


class _Coding(NamedTuple):
    """How one slice is coded. A value is a unary quotient and a remainder of so many bits."""

    weights: int
    remainder_bits: int
    unary: bool
    truncated: bool
    runs: int
    run_remainder_bits: int

    @property
    def codes_per_chunk(self) -> int:
        return 8 if not self.unary and self.remainder_bits > 5 else _CODES

    @property
    def run_codes_per_chunk(self) -> int:
        return _CODES if self.run_remainder_bits < 3 else 8


class _StandardDecoder:
    """Python walks the chunks of a slice to find them; numpy then decodes them all at once."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        # The 64 bits that start at each byte, so that any field is one look-up and one shift.
        self._words: Array = np.ndarray(len(data) + 1, "<i8", data + bytes(8), 0, (1,)).copy()
        self._word_list = self._words.data
        self._position = 0
        self._weights: Array | None = None
        self._uncompressed_bits = 0

    def decode(self) -> Decoded:
        length = 0
        positions, values = [np.empty(0, np.int64)], [np.empty(0, np.int16)]
        while self._position != 8 * len(self._data):
            run_bits = self._take(3)
            if run_bits == _END_OF_STREAM:
                self._position += -self._position % 8
                self._weights = None
                continue
            coding = self._read_header(run_bits)
            weights, runs = self._read_slice(coding)
            places = np.arange(length, length + coding.weights)
            length += coding.weights
            if coding.runs:
                # A run follows each weight, and one more leads a slice with a new palette.
                zeros = runs.cumsum() if coding.runs > coding.weights else np.r_[0, runs.cumsum()]
                places += zeros[:-1]
                length += int(zeros[-1])
            kept = weights != 0
            positions.append(places[kept])
            values.append(weights[kept])
        return Decoded(length, np.concatenate(positions), np.concatenate(values))

    def _take(self, bits: int) -> int:
        word = self._word_list[self._position >> 3] >> (self._position & 7)
        self._position += bits
        return word & (1 << bits) - 1

    def _read_header(self, run_bits: int) -> _Coding:
        count, bits = self._take(15) + 1, self._take(3)
        truncated, new_palette = self._take(1), self._take(1)
        if run_bits in (4, 5) or bits == 6:
            raise NpuError("the weight stream is damaged: a slice has a reserved divisor")
        if new_palette:
            self._read_palette()
        runs = 0 if run_bits == _NO_ZERO_RUNS else count + new_palette
        unary = bits != _UNCOMPRESSED
        bits = bits if unary else self._uncompressed_bits
        return _Coding(count, bits, unary, bool(truncated), runs, run_bits)

    def _read_palette(self) -> None:
        """Indices past the palette stand for themselves, less its size and plus an offset."""
        offset, size = self._take(5), self._take(5)
        size += size > 0
        bits = self._take(3) + 2
        codes = np.arange(_INDICES) + (offset - size)
        codes[:size] = [self._take(bits) for _ in range(size)]
        self._weights = _unfold(codes)
        self._uncompressed_bits = (size - 1).bit_length() if size else bits

    def _read_slice(self, coding: _Coding) -> tuple[Array, Array]:
        if self._weights is None:
            raise NpuError("the weight stream is damaged: its first slice has no palette")
        chunks, run_chunks = self._walk(coding)
        indices = self._indices(coding, np.array(chunks).reshape(-1, 3))
        if indices.max() >= _INDICES:
            raise NpuError("the weight stream is damaged: a weight has more than 9 bits")
        runs = self._runs(coding, np.array(run_chunks).reshape(-1, 3)) if coding.runs else indices
        return self._weights[indices], runs

    def _walk(self, coding: _Coding) -> tuple[list[int], list[int]]:
        """List three numbers for each chunk of weights, and for each chunk of runs.

        The two kinds interleave, each waiting when it gets ahead, and a chunk's remainders come
        after the unary codes of the next. The third number says where they are: the position
        that the slice's first remainder would have if they were all in a row.
        """
        count, bits, unary, truncated, runs, run_bits = coding
        codes, run_codes = coding.codes_per_chunk, coding.run_codes_per_chunk
        all_ones = (1 << run_codes) - 1
        words, position = self._word_list, self._position
        chunks: list[int] = []
        run_chunks: list[int] = []
        seen = runs_seen = run_code_position = 0
        first = second = run_chunk = 0
        # The latest chunk of each kind, while its remainders are still to come.
        waiting: tuple[int, int, int] | None = None
        run_waiting: tuple[int, int, int] | None = None
        while True:
            before, runs_before = seen, runs_seen
            take = seen < count and (not runs or seen < runs_seen + 8)
            take_runs = runs_seen < runs and runs_seen <= seen
            word = words[position >> 3] >> (position & 7)
            if take and unary:
                first = word & 0xFFF
                word >>= _CODES
                position += _CODES
            if take_runs:
                run_chunk = word & all_ones
                word >>= run_codes
                position += run_codes
                runs_seen += run_codes - run_chunk.bit_count()
            if take:
                length = first.bit_count()
                second = word & (1 << length) - 1
                position += length
                seen += codes if truncated else codes - second.bit_count()
            if waiting:
                chunks += (waiting[0], waiting[1], position - waiting[2] * bits)
                position += ((before if before < count else count) - waiting[2]) * bits
            if run_waiting:
                run_chunks += (run_waiting[0], run_waiting[1], position - run_waiting[2] * run_bits)
                position += (min(runs_before, runs) - run_waiting[2]) * run_bits
            waiting = (first, second, before) if take else None
            run_waiting = None
            if take_runs:
                if run_chunk != all_ones:
                    run_waiting = (run_chunk, run_code_position, runs_before)
                elif not take:
                    skipped = self._ones_ahead(position) // run_codes * run_codes
                    position += skipped
                    run_code_position += skipped
                run_code_position += run_codes
            elif not take:
                self._position = position
                return chunks, run_chunks

    def _ones_ahead(self, position: int) -> int:
        """At most as many as there are: a long run of zeros is a long row of one bits."""
        byte, bit = divmod(position, 8)
        if self._data[byte] | (1 << bit) - 1 != 0xFF:
            return 0
        found = _NOT_ALL_ONES.search(self._data, byte + 1)
        return 8 * found.start() - position if found else 0

    def _indices(self, coding: _Coding, chunks: Array) -> Array:
        """A code is 0, 1 or 2, sent as two bit planes. Unless truncated, a 2 continues."""
        first, width = chunks[:, 0], coding.codes_per_chunk
        second = chunks[:, 1, None].astype(np.int16) >> _ONES_BELOW[first]
        codes = (_BITS[first] * (1 + (second & 1)))[:, :width].ravel()
        ends = np.arange(len(codes)) if coding.truncated else np.flatnonzero(codes < 2)
        ends = ends[: coding.weights]
        quotients = codes[ends] + 2 * (_gaps(ends))
        return self._join(quotients, chunks[ends // width, 2], coding.remainder_bits)

    def _runs(self, coding: _Coding, chunks: Array) -> Array:
        width = coding.run_codes_per_chunk
        chunk, code = np.nonzero(_BITS[chunks[:, 0], :width] == 0)
        chunk, code = chunk[: coding.runs], code[: coding.runs]
        quotients = _gaps(chunks[chunk, 1] + code)
        return self._join(quotients, chunks[chunk, 2], coding.run_remainder_bits)

    def _join(self, quotients: Array, origins: Array, bits: int) -> Array:
        positions = origins + bits * np.arange(len(quotients))
        remainders = self._words[positions >> 3] >> (positions & 7) & (1 << bits) - 1
        joined: Array = quotients << bits | remainders
        return joined


def _gaps(ends: Array) -> Array:
    """How many places lie between each end and the one before."""
    gaps = ends.copy()
    gaps[1:] -= ends[:-1] + 1
    return gaps
