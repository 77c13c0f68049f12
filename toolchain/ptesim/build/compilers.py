"""The compilers, by the name that `--compiler` takes."""

import contextlib

from ptesim.build.ac6 import AC6
from ptesim.build.clang import CLANG, NATIVE_CLANG
from ptesim.build.compiler import Compiler
from ptesim.build.gcc import GCC, NATIVE_GCC
from ptesim.errors import MissingToolError
from ptesim.job import Job

COMPILERS = {"gcc": GCC, "ac6": AC6, "clang": CLANG}
NATIVE_COMPILERS = {"gcc": NATIVE_GCC, "clang": NATIVE_CLANG}

# QEMU has no later CPU, and neither has GCC 12. The Cortex-M85 runs all of its instructions.
_STAND_IN = "cortex-m55"


def compiler_for(job: Job) -> Compiler:
    return (COMPILERS if job.target.board else NATIVE_COMPILERS)[job.tools.compiler]


def cpu_for(job: Job) -> str:
    """The CPU to build for. A project can be rendered where its compiler is not installed."""
    cpu, compiler = str(job.target.cpu), compiler_for(job)
    if job.target.board is None or cpu == _STAND_IN:
        return cpu
    if job.tools.simulator == "qemu":
        return _STAND_IN
    with contextlib.suppress(MissingToolError):
        return cpu if compiler.knows_cpu(compiler.find(), cpu) else _STAND_IN
    return cpu
