"""The compilers, by the name that `--compiler` takes."""

from ptesim.build.compiler import Compiler
from ptesim.build.gcc import GCC, NATIVE_GCC
from ptesim.job import Job

COMPILERS = {"gcc": GCC}
NATIVE_COMPILERS = {"gcc": NATIVE_GCC}


def compiler_for(job: Job) -> Compiler:
    return (COMPILERS if job.target.board else NATIVE_COMPILERS)[job.tools.compiler]
