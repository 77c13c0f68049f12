"""Convolution, depthwise convolution and matrix multiplication."""

import numpy as np
from numpy.typing import DTypeLike

from .errors import NpuError
from .job import Job
from .memory import Array
from .operands import (
    Axis,
    FeatureMap,
    element_type,
    has_weights,
    kernel_axes,
    output_shape,
    weight_streams,
)
from .weight_order import weight_order
from .weights import Weights


def read_upscaled(job: Job, ifm: FeatureMap, dtype: DTypeLike) -> Array:
    """The IFM as the kernel sees it, without its padding."""
    values = job.read(ifm, dtype)
    mode = job.registers.mode("IFM_UPSCALE")
    if mode == "NONE":
        return values
    values = values.repeat(2, axis=0).repeat(2, axis=1)
    if mode == "ZEROS":
        values[1::2] = values[:, 1::2] = 0
    y, x = kernel_axes(job.registers)
    return values[: y.inputs, : x.inputs]


def convolve(job: Job, operation: str, maps: dict[str, FeatureMap]) -> Array:
    registers = job.registers
    if element_type(registers, "IFM").itemsize > 2:
        raise NpuError("a convolution's IFM has 8 or 16 bits")
    depthwise = operation == "OP_DEPTHWISE"
    if has_weights(registers, operation):
        accesses = weight_streams(job.config, registers)
        streams = tuple(job.memory.view(access).tobytes() for access in accesses)
        weights = job.weights.get(weight_order(job.config, registers, depthwise), streams)
    else:
        weights = Weights([(0, 0)], job.read(maps["IFM2"], np.float64).transpose(0, 2, 1))
    ifm = read_upscaled(job, maps["IFM"], weights.matrices.dtype)
    y, x = kernel_axes(registers)
    sums = np.zeros(output_shape(registers), ifm.dtype)
    for (tap_y, tap_x), matrix in zip(weights.taps, weights.matrices, strict=True):
        (rows, source_rows), (columns, source_columns) = _overlap(y, tap_y), _overlap(x, tap_x)
        window = ifm[source_rows, source_columns]
        if depthwise:
            sums[rows, columns] += window * matrix
        elif window.size:
            products = window.reshape(-1, len(matrix)) @ matrix
            sums[rows, columns] += products.reshape(*window.shape[:2], -1)
    return sums.astype(np.int64)


def _overlap(axis: Axis, tap: int) -> tuple[slice, slice]:
    """The outputs for which a tap falls on the input, not on padding, and those inputs."""
    offset = tap * axis.dilation - axis.before
    first = max(0, -(offset // axis.stride))
    stop = max(first, min(axis.outputs, -((offset - axis.inputs) // axis.stride)))
    start = first * axis.stride + offset
    return slice(first, stop), slice(start, start + (stop - first) * axis.stride, axis.stride)
