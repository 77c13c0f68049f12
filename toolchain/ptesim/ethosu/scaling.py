"""Fixed-point scaling, and the records that hold a bias and a scale for each channel."""

from typing import NamedTuple

import numpy as np

from .errors import NpuError
from .memory import Array
from .stream import Registers

_RECORD_BYTES = 10


class Scale(NamedTuple):
    """Multiply, round and shift right, by one number or by one for each channel."""

    multiplier: int | Array
    shift: int | Array
    rounding: str
    double_round: int = 0  # how far the first of two roundings is moved down from bit 31


def u85_scale(registers: Registers, name: str) -> Scale:
    register = f"{name}_SCALE"
    return Scale(
        registers[register],
        registers[f"{register}.shift"],
        registers.mode(f"{register}.rounding"),
        registers[f"{register}.dbl_rnd"],
    )


def apply_scale(values: Array, scale: Scale) -> Array:
    """Scale int64 values, in place where the shapes allow."""
    if not isinstance(scale.multiplier, int) or scale.multiplier != 1:
        values *= scale.multiplier
    if isinstance(scale.shift, int) and scale.shift == 0:
        return values
    values += _rounding(values, scale)
    values >>= scale.shift
    return values


def _rounding(values: Array, scale: Scale) -> int | Array:
    half = (1 << scale.shift - 1) if isinstance(scale.shift, int) else _halves(scale.shift)
    match scale.rounding:
        case "NATURAL":
            return half
        case "TRUNCATE_TO_LOWER":
            return 0
        case "TRUNCATE_TO_ZERO":
            return (values < 0) * (half - (half > 0) + half)
        case "SYMMETRIC":
            return half - ((values < 0) & (half > 0))
    second = (scale.shift > 31 - scale.double_round) * ((1 << 30) >> scale.double_round)
    if scale.rounding == "DOUBLE_ASYMMETRIC" or not np.any(second):
        return half + second
    return np.where(values < 0, half - second, half + second)


def _halves(shifts: Array) -> Array:
    return np.where(shifts > 0, 1 << np.maximum(shifts - 1, 0), 0)


def channel_records(
    streams: list[Array], channels: int, bias_bytes: int, multiplier_bytes: int
) -> tuple[Array, Array, Array]:
    """Bias, multiplier and shift of each channel. Several streams take the channels in turn."""
    records = np.empty((channels, _RECORD_BYTES), np.int64)
    for number, stream in enumerate(streams):
        share = records[number :: len(streams)]
        if len(stream) < share.size:
            raise NpuError(f"a scale stream has {len(stream)} bytes, not the {share.size} needed")
        share[...] = stream[: share.size].reshape(share.shape)
    place_values = 1 << 8 * np.arange(bias_bytes)
    end = bias_bytes + multiplier_bytes
    unused_bits = 64 - 8 * bias_bytes
    bias = records[:, :bias_bytes] @ place_values << unused_bits >> unused_bits
    return bias, records[:, bias_bytes:end] @ place_values[:multiplier_bytes], records[:, end] & 63
