"""What a builder needs to know of a compiler."""

import functools
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ptesim import process
from ptesim.errors import MissingToolError

# Fused multiply-adds would round differently from one compiler to the next.
COMMON_FLAGS = ("-O2", "-g", "-ffunction-sections", "-fdata-sections", "-ffp-contract=off")
WARNING_FLAGS = ("-Wall", "-Wextra", "-Werror")
CPP_FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")


@dataclass(frozen=True)
class Installed:
    path: str
    version: str


@dataclass(frozen=True, kw_only=True)
class Compiler:
    cmsis_name: str
    commands: tuple[str, ...]
    """The names that its C++ driver may have, best first."""
    remedy: str
    flags: Mapping[str, tuple[str, ...]]
    """The csolution's `misc` entry. It must not depend on what is installed."""
    machine_flags: Callable[[Installed, str], list[str]]
    """For a CPU, what CMSIS-Toolbox would add by itself, for compiling and for linking."""

    def find(self) -> Installed:
        path = next(filter(None, map(shutil.which, self.commands)), None)
        if path is None:
            raise MissingToolError(f"{self.commands[0]} is not on PATH: {self.remedy}")
        return Installed(path, tool_version(path))


@functools.cache
def tool_version(path: str) -> str:
    """The last version number on the first line of `--version` that has one."""
    for line in process.run([path, "--version"], timeout=30).output.splitlines():
        if numbers := re.findall(r"\b\d+\.\d+(?:\.\d+)?\b", re.sub(r"\(.*?\)", "", line)):
            return str(numbers[-1])
    return "unknown"
