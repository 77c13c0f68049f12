"""The target table: one record drives Vela, the linker, the driver and the simulator.

The noxfile imports this before anything is installed, so it uses the standard library alone.
"""

from dataclasses import dataclass, replace

from ptesim.errors import UsageError, unknown


@dataclass(frozen=True)
class MemoryMode:
    """Where a Vela memory mode expects the NPU's buffers, as kinds of board region."""

    name: str
    model_in: tuple[str, ...]
    scratch_in: tuple[str, ...]
    cache_bytes: int = 0


MEMORY_MODES = {
    mode.name: mode
    for mode in (
        MemoryMode("Sram_Only", ("sram",), ("sram",)),
        MemoryMode("Shared_Sram", ("flash", "dram"), ("sram",)),
        MemoryMode("Dedicated_Sram_384KB", ("dram", "flash"), ("dram",), 384 * 1024),
    )
}


@dataclass(frozen=True)
class Npu:
    product: str
    macs: int
    mac_counts: tuple[int, ...]
    system_config: str
    memory_modes: tuple[str, ...]
    """Fastest first: export takes the first that fits the board."""

    @property
    def accelerator(self) -> str:
        return f"ethos-{self.product}-{self.macs}"


@dataclass(frozen=True)
class Target:
    family: str
    precisions: tuple[str, ...]
    """The first is the default."""
    cpu: str | None = None
    board: str | None = None
    npu: Npu | None = None

    @property
    def name(self) -> str:
        """The family, with the MAC count where that is not the default."""
        if self.npu and self != TARGETS[self.family]:
            return f"{self.family}-{self.npu.macs}"
        return self.family

    @property
    def has_firmware(self) -> bool:
        return self.cpu is not None


PRECISIONS = ("fp32", "int8", "a16w8")
_ON_CPU = ("fp32", "int8")
_ON_NPU = ("int8", "a16w8")
_ALL_MODES = tuple(MEMORY_MODES)
# The U55's second AXI port is read-only, so its scratch memory cannot be in DRAM.
_U55 = Npu("u55", 128, (32, 64, 128, 256), "Ethos_U55_High_End_Embedded", _ALL_MODES[:2])
_U65 = Npu("u65", 256, (256, 512), "Ethos_U65_High_End", _ALL_MODES)
_U85 = Npu("u85", 256, (128, 256, 512, 1024, 2048), "Ethos_U85_SYS_DRAM_Mid", _ALL_MODES)

TARGETS = {
    target.family: target
    for target in (
        Target("m55", _ON_CPU, "cortex-m55", "corstone-300"),
        Target("u55", _ON_NPU, "cortex-m55", "corstone-300", _U55),
        Target("u65", _ON_NPU, "cortex-m55", "corstone-300", _U65),
        Target("m85", _ON_CPU, "cortex-m85", "corstone-320"),
        Target("u85", _ON_NPU, "cortex-m85", "corstone-320", _U85),
        Target("host", ("fp32",), "host"),
        Target("tosa", PRECISIONS),
        Target("vgf", PRECISIONS),
    )
}
DEFAULT_TARGET = TARGETS["m55"]


def parse_target(name: str) -> Target:
    """Look up a name such as `m55`, `u85` or `u85-512`."""
    family, dash, macs = name.strip().lower().partition("-")
    if family not in TARGETS:
        raise UsageError(unknown("target", name, TARGETS))
    target = TARGETS[family]
    if not dash:
        return target
    if target.npu is None:
        raise UsageError(f"target {family} has no NPU, so it takes no MAC count: {name!r}")
    counts = [str(count) for count in target.npu.mac_counts]
    if macs not in counts:
        raise UsageError(f"{family} comes with {', '.join(counts)} MACs, not {macs!r}")
    return replace(target, npu=replace(target.npu, macs=int(macs)))
