"""Chooses a region for each part of an image, before anything is compiled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ptesim.boards.board import Board, Region
from ptesim.errors import PtesimError
from ptesim.targets import MEMORY_MODES, MemoryMode, Npu

VECTOR_BYTES = 2048
ALIGNMENT = 32

# The parts in the order that they are placed, those with the fewest choices first, and the kinds
# of region that each may use, best first. The NPU's buffers follow the memory mode instead.
_KINDS = {
    "npu_cache": ("sram",),
    "npu_scratch": (),
    "stack": ("dtcm", "sram", "dram"),
    "data": ("dtcm", "sram", "dram"),
    "code": ("itcm", "rom", "flash", "sram", "dram"),
    "model": ("flash", "sram", "dram", "rom", "itcm"),
    "planned": ("dtcm", "sram", "dram"),
    "temp": ("dtcm", "sram", "dram"),
    "method": ("dtcm", "sram", "dram"),
    "heap": ("dtcm", "sram", "dram"),
    "test": ("dram", "flash", "sram", "rom", "itcm"),
}
PARTS = tuple(_KINDS)
_DESCRIPTIONS = {
    "npu_cache": "the NPU's cache",
    "npu_scratch": "the NPU's scratch memory",
    "planned": "the planned tensors",
    "model": "the weights",
    "test": "the test data",
}
_MOST_TRIES = 10_000


class DoesNotFitError(PtesimError):
    pass


@dataclass(frozen=True)
class Layout:
    board: Board
    regions: dict[str, Region]
    """By part. `vectors` is always in the boot region."""
    sizes: dict[str, int]


def place(sizes: Mapping[str, int], board: Board, mode: MemoryMode | None = None) -> Layout:
    """Place every part of PARTS. One that `sizes` leaves out is empty."""
    needs = {part: sizes.get(part, 0) for part in PARTS}
    boot = next(region for region in board.regions if region.boot)
    free = {region: region.size for region in board.regions}
    free[boot] -= VECTOR_BYTES
    choices = {part: _choices(part, board, mode) for part in PARTS}
    regions: dict[str, Region] = {"vectors": boot}
    refusals: list[str] = []
    tries = iter(range(_MOST_TRIES))

    def place_from(waiting: list[str]) -> bool:
        if not waiting:
            return True
        part, padded = waiting[0], needs[waiting[0]] + ALIGNMENT
        fitting = [region for region in choices[part] if padded <= free[region]]
        if not fitting:
            room = {region.name: max(free[region] - ALIGNMENT, 0) for region in choices[part]}
            refusals.append(_refusal(part, needs[part], room, board, mode))
        for region, _ in zip(fitting, tries, strict=False):
            regions[part] = region
            free[region] -= padded
            if place_from(waiting[1:]):
                return True
            free[region] += padded
        return False

    if not place_from([part for part in PARTS if needs[part]]):
        raise DoesNotFitError(refusals[0])
    for part in PARTS:
        regions.setdefault(part, regions.get("data", boot))
    return Layout(board, regions, needs)


def modes_that_fit(sizes: Mapping[str, int], board: Board, npu: Npu) -> Iterator[MemoryMode]:
    """The NPU's memory modes that have room for these sizes, fastest first."""
    for name in npu.memory_modes:
        mode = MEMORY_MODES[name]
        try:
            place({**sizes, "npu_cache": mode.cache_bytes}, board, mode)
        except DoesNotFitError:
            continue
        yield mode


def _choices(part: str, board: Board, mode: MemoryMode | None) -> list[Region]:
    kinds = _KINDS[part]
    for_npu = mode is not None and part in ("model", "npu_scratch", "npu_cache")
    if mode and for_npu:
        kinds = {"model": mode.model_in, "npu_scratch": mode.scratch_in}.get(part, kinds)
    regions = [region for kind in kinds for region in board.regions if region.kind == kind]
    if part == "code":
        regions.sort(key=lambda region: not region.boot)
    return [region for region in regions if region.npu or not for_npu]


def _refusal(
    part: str, needed: int, room: dict[str, int], board: Board, mode: MemoryMode | None
) -> str:
    there = " and ".join(f"{free:,} bytes free in {name}" for name, free in room.items())
    return (
        f"no room for {_DESCRIPTIONS.get(part, f'the {part}')} on {board.name}"
        f"{f' in memory mode {mode.name}' if mode else ''}: {needed:,} bytes needed, "
        f"{there or 'and it has no region of a suitable kind'}"
    )
