"""A .pte and a job in, the files of a self-contained CMSIS project out."""

import importlib
from dataclasses import dataclass

from ptesim.assets import FIRMWARE
from ptesim.boards.placement import Layout
from ptesim.build.compilers import compiler_for
from ptesim.files import digest, safe_name
from ptesim.includes import included_files
from ptesim.job import Job
from ptesim.project import memory
from ptesim.pte.embedded_test import EmbeddedTest, job_bounds
from ptesim.pte.origin import Origin
from ptesim.pte.program import Program
from ptesim.runtime_part import RuntimePart
from ptesim.templating import render_template

# Each has `render_runtime(program, test, job) -> RuntimePart`, and is loaded when it is chosen.
RUNTIMES = {"aot": "ptesim.aot.render"}

_HARNESS = ("compare", "debug", "layout", "record", "run_test")
_CORTEX_M = ("faults", "newlib", "semihosting", "startup")
_COMPILED = (".cpp", ".S")


@dataclass(frozen=True)
class Project:
    files: dict[str, bytes]
    image_id: str
    runtime: RuntimePart
    needs: dict[str, int]
    layout: Layout | None
    """On the target's real board."""


def render_project(program: Program, test: EmbeddedTest, origin: Origin, job: Job) -> Project:
    runtime: RuntimePart = importlib.import_module(RUNTIMES[job.tools.runtime]).render_runtime(
        program, test, job
    )
    bounds = job_bounds(test, job.tolerance)
    needs = memory.needs_of(runtime.sizes, sum(map(len, bounds)))
    mode = memory.memory_mode(origin.memory_mode if origin.delegated else None, needs)
    real_layout, layout = memory.lay_out(needs, mode, job)

    # A dot would read as the start of a build type in a context's name.
    name = safe_name(job.source.name).replace(".", "_")
    cpu = "cortex-m55" if layout and job.tools.simulator == "qemu" else job.target.cpu
    groups = {
        "Test": ["main.cpp", *(file for file in runtime.generated if file.endswith(_COMPILED))],
        "Harness": [f"firmware/harness/{file}.cpp" for file in _HARNESS],
        "Platform": [f"firmware/platform/{file}.cpp" for file in _platform(job, origin)],
        "Runtime": [f"firmware/{file}" for file in runtime.sources],
    }
    folders = [".", "firmware", *(["firmware/platform/qemu"] if layout else [])]
    values = {
        "name": name,
        "cpu": cpu,
        "device": str(cpu).replace("-", "_"),
        "target_type": job.target.family,
        "compiler": compiler_for(job),
        "groups": groups,
        "include_folders": folders,
        "layout": layout,
        "pools": memory.POOLS,
        "cases": len(test.cases),
        # A file made elsewhere is held to its own methods atol and rtol.
        "bounds": None
        if bounds == [case.bounds for case in test.cases] and not test.meta
        else bounds,
    }
    files = {
        "model.pte": program.data,
        f"{name}.csolution.yml": render_template("csolution.yml", **values),
        f"{name}.cproject.yml": render_template("cproject.yml", **values),
        "device/ptesim.Device.pdsc": render_template("device.pdsc", **values),
        **({"link.ld": render_template("link.ld", **values)} if layout else {}),
        **runtime.generated,
    }
    image_id = digest(bounds, *files.values())
    files["main.cpp"] = render_template("main.cpp", image_id=image_id, **values)

    def read(path: str) -> bytes | None:
        source = FIRMWARE.parent / path
        return (
            source.read_bytes()
            if path.startswith("firmware/") and source.is_file()
            else files.get(path)
        )

    sources = [file for group in groups.values() for file in group]
    files |= included_files(sources, folders, read)
    return Project(files, image_id, runtime, needs, real_layout)


def _platform(job: Job, origin: Origin) -> list[str]:
    if job.target.board is None:
        return ["host/platform"]
    npu = ["qemu/npu_link"] if origin.delegated else []
    return [*(f"cortex_m/{file}" for file in _CORTEX_M), "qemu/counter", *npu]
