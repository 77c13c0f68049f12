"""The DMA engine: copies of up to three dimensions, and on the U85 gathers and scatters."""

from typing import NamedTuple

import numpy as np

from .config import NpuConfig
from .errors import NpuError
from .memory import LUT_MEMORY, Access, Memory
from .stream import Registers

_INDEX = np.dtype("<u4")


class Transfer(NamedTuple):
    """Both ends as planes x rows x bytes. An indexed end has every row that an index may name."""

    source: Access
    destination: Access
    indices: Access | None


def transfer(config: NpuConfig, registers: Registers) -> Transfer:
    ends = ("SRC",) if config.is_u85 else ("SRC", "DST")
    dimensions = max(registers.mode(f"DMA0_{end}_REGION.shape") for end in ends)
    rows = 1 if dimensions == "D1" else registers["DMA0_SIZE0"]
    planes = registers["DMA0_SIZE1"] if dimensions == "D3" else 1
    shape = (planes, rows, registers["DMA0_LEN"])
    if 0 in shape:
        raise NpuError("the transfer is empty")
    indices = None
    if _is_indexed(registers, "SRC") or _is_indexed(registers, "DST"):
        skip = registers["DMA0_IDX_SKIP1"] if planes > 1 else 0
        strides = (rows * _INDEX.itemsize + skip, _INDEX.itemsize)
        region, offset = registers["DMA0_IDX_REGION"], registers["DMA0_IDX"]
        indices = Access("the DMA index", region, offset, shape[:2], strides, _INDEX)
    source, destination = (_end(config, registers, end, shape) for end in ("SRC", "DST"))
    return Transfer(source, destination, indices)


def copy(config: NpuConfig, registers: Registers, memory: Memory) -> None:
    job = transfer(config, registers)
    source = memory.view(job.source)
    destination = memory.view(job.destination, write=True)
    if job.indices is None:
        memory.check_count("the transfer", source.size)
        destination[...] = source
        return
    indices = memory.view(job.indices)
    memory.check_count("the transfer", indices.size * source.shape[2])
    if (largest := int(indices.max())) > (limit := registers["DMA0_IDX_MAX"]):
        raise NpuError(f"index {np.uint32(largest).view(np.int32)} is outside 0 to {limit}")
    chosen = (np.arange(len(indices))[:, None], indices.astype(np.intp))
    rows = source[chosen] if _is_indexed(registers, "SRC") else source.copy()
    destination[chosen if _is_indexed(registers, "DST") else ...] = rows


def _is_indexed(registers: Registers, end: str) -> bool:
    return registers.holds(f"DMA0_{end}_REGION.index", "INDEXED")


def _end(config: NpuConfig, registers: Registers, end: str, shape: tuple[int, int, int]) -> Access:
    name = f"DMA0_{end}"
    planes, rows, length = shape
    if config.is_u85:
        if _is_indexed(registers, end):
            rows = registers["DMA0_IDX_MAX"] + 1
        row_stride = registers[f"{name}_STRIDE0"] if rows > 1 else 0
        plane_stride = registers[f"{name}_STRIDE1"] if planes > 1 else 0
    else:
        dimensions = registers.mode(f"{name}_REGION.shape")
        row_stride = length + (0 if dimensions == "D1" else registers["DMA0_SKIP0"])
        plane_stride = length * rows + (registers["DMA0_SKIP1"] if dimensions == "D3" else 0)
    internal = registers.holds(f"{name}_REGION.memory", "INTERNAL")
    return Access(
        "the DMA source" if end == "SRC" else "the DMA destination",
        LUT_MEMORY if internal else registers[f"{name}_REGION"],
        registers[name],
        (planes, rows, length),
        (plane_stride, row_stride, 1),
    )
