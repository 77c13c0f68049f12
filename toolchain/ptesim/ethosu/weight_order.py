"""The order in which a stream holds the weights of a kernel.

Every stream is a row of equal cells. A cell belongs to one kernel element, or is padding, and
holds a micro-block of output channels by a micro-block of input channels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .config import NpuConfig
from .errors import NpuError
from .memory import Array
from .operands import Axis, element_type, kernel_axes
from .stream import Registers

PADDING = -1
_ABSENT = -2
_MICROBLOCK_AREAS = {"U1X1": 1, "U1X2": 2, "U1X4": 4, "U2X2": 4, "U2X4": 8, "U4X4": 16}
_U85_CHANNELS_DEALT = 4


class Cells(NamedTuple):
    """One stream: each cell's kernel element and first channels, then the offsets within a cell."""

    tap: Array
    first_input: Array
    first_output: Array
    input_offset: Array
    output_offset: Array


@dataclass(frozen=True)
class WeightOrder:
    """All that the order depends on."""

    config: NpuConfig
    traversal: str  # DEPTH_FIRST, PART_KERNEL_FIRST or DEPTHWISE
    taps: tuple[int, int]
    subkernel: tuple[int, int]
    stride: tuple[int, int]
    inputs: int
    outputs: int
    output_block: int
    output_microblock: int
    wide: bool  # the input has 16 bits
    sparse: bool
    fast: bool

    @property
    def elements_rounding(self) -> int:
        """A sub-kernel is padded to a multiple of this many elements."""
        if self.traversal == "DEPTH_FIRST":
            return 1
        depthwise = self.traversal == "DEPTHWISE"
        if self.config.is_u85:
            return 10 if depthwise or self.wide or self.sparse else 5
        return 2 if self.wide and not depthwise else 4

    def cells(self, stream: int) -> Cells:
        streams = self.config.weight_streams
        outputs, block, micro = self.outputs, self.output_block, self.output_microblock
        if not self.config.is_u85:  # each core has its own blocks, of every other channel
            outputs, block = (len(range(stream, size, streams)) for size in (outputs, block))
        input_block, input_micro, group = self._input_blocking()
        input_blocks = -(-self.inputs // input_block)
        elements = self._subkernels()
        block_o, block_i, subkernel, micro_i, micro_o, element = np.ogrid[
            : -(-outputs // max(block, 1)),
            :input_blocks,
            : len(elements),
            :input_block:input_micro,
            : min(block, outputs) : micro,
            : elements.shape[1],
        ]
        if self.config.is_u85:
            block_i = np.where(block_o % 2, input_blocks - 1 - block_i, block_i)
        tap, first_input, first_output = np.broadcast_arrays(
            elements[subkernel, element], block_i * input_block + micro_i, block_o * block + micro_o
        )
        present = (tap != _ABSENT) & (first_input < self.inputs) & (first_output < outputs)
        first_output, channels = first_output[present], np.arange(micro)
        if self.config.is_u85:
            channels = channels[channels // _U85_CHANNELS_DEALT % streams == stream]
        else:
            first_output, channels = first_output * streams, channels * streams + stream
        groups, output_offset, within = np.meshgrid(
            np.arange(0, input_micro, group), channels, np.arange(group), indexing="ij"
        )
        offsets = (groups + within).ravel(), output_offset.ravel()
        return Cells(tap[present], first_input[present], first_output, *offsets)

    def _input_blocking(self) -> tuple[int, int, int]:
        """Input channels in a block, in a cell, and in a row within the cell."""
        if self.traversal == "DEPTHWISE":
            return 1, 1, 1
        group = 16 if self.sparse else 8
        if self.traversal == "PART_KERNEL_FIRST":
            whole = self.config.is_u85 and (self.sparse or not self.wide)
            return 16, 16 if whole else 8, group
        if not self.config.is_u85:
            block = 16 if self.wide else 32
        elif self.sparse:
            block = 64 if self.wide else 128
        else:
            block = 32 if self.config.macs <= 256 and self.output_microblock == 16 else 64
        return block, block, group

    def _subkernels(self) -> Array:
        """A row for each sub-kernel, of its elements' numbers in the whole kernel."""
        (height, width), (step_y, step_x) = self.taps, self.subkernel
        taps = np.arange(height * width).reshape(height, width)
        corners = [(y, x) for y in range(0, height, step_y) for x in range(0, width, step_x)]
        if self.config.is_u85:
            corners.sort(key=lambda corner: corner[1])
        rows = [self._elements(taps[y : y + step_y, x : x + step_x]) for y, x in corners]
        longest = max(map(len, rows))
        return np.array([row + [_ABSENT] * (longest - len(row)) for row in rows])

    def _elements(self, taps: Array) -> list[int]:
        elements: list[int] = []
        if self.config.is_u85:  # stride phase by stride phase, each snaking from row to row
            step_y, step_x = (1, 1) if self.traversal == "DEPTH_FIRST" else self.stride
            for y, x in np.ndindex(step_y, step_x):
                for number, row in enumerate(taps[y::step_y, x::step_x].tolist()):
                    elements += row[:: -1 if number % 2 else 1]
        else:
            elements += taps.ravel().tolist()
        rounding = self.elements_rounding
        elements += [PADDING] * (-len(elements) % rounding)
        gap = [PADDING] * self._depthwise_gap()
        starts = range(0, len(elements), rounding)
        return [tap for start in starts for tap in elements[start : start + rounding] + gap]

    def _depthwise_gap(self) -> int:
        macs = self.config.macs
        if not self.config.is_u85 or self.traversal != "DEPTHWISE":
            return 0
        return 6 if macs > 512 else 2 if macs == 512 or self.wide else 0


def weight_order(config: NpuConfig, registers: Registers, depthwise: bool) -> WeightOrder:
    y, x = kernel_axes(registers)
    if config.is_u85:
        microblock = registers.mode("ACC_FORMAT.microblock")
        depth = config.macs // (8 * _MICROBLOCK_AREAS[microblock])
        if depth % max(8, _U85_CHANNELS_DEALT * config.weight_streams):
            raise NpuError(f"an {config} has no {microblock} micro-block")
    else:
        depth = 4 if config.macs == 32 else 8

    def subkernel(axis: Axis) -> int:
        return (8 if registers.holds("KERNEL_STRIDE.split", "D8X8") else 4) // axis.dilation

    return WeightOrder(
        config=config,
        traversal="DEPTHWISE" if depthwise else registers.mode("KERNEL_STRIDE.order"),
        taps=(y.taps, x.taps),
        subkernel=(subkernel(y), subkernel(x)),
        stride=(y.stride, x.stride),
        inputs=1 if depthwise else registers["IFM_DEPTH"],
        outputs=registers["OFM_DEPTH"],
        output_block=registers["OFM_BLK_DEPTH"],
        output_microblock=depth,
        wide=element_type(registers, "IFM").itemsize == 2,
        sparse=registers.holds("WEIGHT_FORMAT.sparsity", "SPARSE_2_4"),
        fast=registers.holds("WEIGHT_FORMAT", "FAST"),
    )
