"""Pooling and reductions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .convolution import read_upscaled
from .errors import NpuError
from .job import Job
from .memory import Array
from .operands import Axis, FeatureMap, kernel_axes, output_shape

_BEYOND_ANY_INPUT = 1 << 47
_ARGMAX_SHIFT = 16  # the index sits above the value in the accumulator
# How a mode combines two elements, and what it takes padding to be.
_EXTREMES: dict[str, tuple[np.ufunc, int]] = {
    "MAX": (np.maximum, -_BEYOND_ANY_INPUT),
    "MIN": (np.minimum, _BEYOND_ANY_INPUT),
}


def combiner(mode: str) -> tuple[np.ufunc, int]:
    return _EXTREMES.get(mode, (np.add, 0))


def pool(job: Job, maps: dict[str, FeatureMap]) -> Array:
    registers = job.registers
    mode = registers.mode("OP_POOL")
    if mode == "NONE":
        return np.zeros(output_shape(registers), np.int64)
    values = read_upscaled(job, maps["IFM"], np.int64)
    axes = kernel_axes(registers)
    if mode.startswith("ARGMAX"):
        return _argmax(values, axes, "YX".index(mode[-1]))
    if mode == "REDUCE_SUM":
        if registers["OFM_DEPTH"] != 1:
            raise NpuError("REDUCE_SUM gives one channel, but the OFM has more")
        values = values.sum(axis=2, keepdims=True)
    values = _reduce(values, axes, *combiner(mode))
    # Without padding the U55 only sums, and leaves the division to the output's scale.
    if mode == "AVERAGE" and (job.config.is_u85 or any(a.before or a.after for a in axes)):
        ones = np.ones((axes[0].inputs, axes[1].inputs, 1), np.int64)
        counts = np.maximum(_reduce(ones, axes, np.add, 0), 1)
        values = np.sign(values) * ((2 * np.abs(values) + counts) // (2 * counts))
    return values


def _reduce(values: Array, axes: tuple[Axis, Axis], combine: np.ufunc, padding: int) -> Array:
    for number, axis in enumerate(axes):
        if axis.span == axis.stride == 1 and axis.inputs == axis.outputs:
            continue
        values = combine.reduce(_windows(values, number, axis, padding), axis=-1)
    return values


def _windows(values: Array, number: int, axis: Axis, padding: int) -> Array:
    """A view with each output's window along a new last axis."""
    if axis.before or axis.after:
        widths = [(axis.before, axis.after) if n == number else (0, 0) for n in range(3)]
        values = np.pad(values, widths, constant_values=padding)
    windows = sliding_window_view(values, axis.span, axis=number).swapaxes(0, number)
    chosen: Array = windows[:: axis.stride][: axis.outputs].swapaxes(0, number)
    return chosen[..., :: axis.dilation]


def _argmax(values: Array, axes: tuple[Axis, Axis], number: int) -> Array:
    if axes[1 - number].span != 1:
        raise NpuError("ARGMAX needs a kernel that extends along its own axis only")
    values = _windows(values, 1 - number, axes[1 - number], -_BEYOND_ANY_INPUT)[..., 0]
    indices: Array = _windows(values, number, axes[number], -_BEYOND_ANY_INPUT).argmax(axis=-1)
    return indices.astype(np.int64) << _ARGMAX_SHIFT
