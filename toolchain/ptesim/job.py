"""One test to run: a model, a target, a precision, and the choices that go with them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ptesim.targets import Target
from ptesim.tolerance import Tolerance


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where a model comes from."""

    name: str
    kind: str
    """`zoo`, `py`, `pt2`, `pte`, or `live` for an object in this process."""
    path: Path | None = None
    function: str | None = None
    """The function of a `py` source, or the zoo's name for a `zoo` one."""
    live: Any = field(default=None, compare=False)
    """A `Model`, a `(module, inputs)` pair, or a function that returns either."""


@dataclass(frozen=True, kw_only=True)
class Data:
    """`.npy` or `.npz` files that replace a model's own cases, calibration data and labels."""

    cases: Path | None = None
    calibration: Path | None = None
    labels: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Tools:
    runtime: str = "aot"
    builder: str = "ninja"
    compiler: str = "gcc"
    simulator: str = "qemu"


@dataclass(frozen=True, kw_only=True)
class Budget:
    instructions: int | None = None
    code_bytes: int | None = None
    flash_bytes: int | None = None
    """Code and model together."""
    ram_bytes: int | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    source: Source
    target: Target
    precision: str

    # What export reads.
    data: Data = Data()
    memory_mode: str | None = None
    vela_config: Path | None = None
    system_config: str | None = None
    tosa_spec: str | None = None
    board: Path | None = None
    """A memory map that replaces the target's own."""

    # What render, build and simulate read.
    tools: Tools = Tools()
    packs: Path | None = None
    download_packs: bool = False
    tensor_extension: bool = False
    planned_pool: int | None = None
    method_pool: int | None = None
    temp_pool: int | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    profile: bool = False
    trace: bool = False
    standalone: bool = False
    gdb: bool = False
    timeout: float | None = None

    # What judge reads.
    budget: Budget = Budget()
    require_npu: bool = False
    xfail: str | None = None
    skip: str | None = None
    repeat: tuple[str, ...] = ()
    """The arguments that run this job alone."""
