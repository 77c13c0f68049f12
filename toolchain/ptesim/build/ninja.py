"""The built-in builder: ninja, fed from the rendered csolution and cproject."""

import contextlib
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ninja import BIN_DIR

from ptesim import process
from ptesim.build.compilers import compiler_for
from ptesim.build.failure import BUILD_SECONDS, build_failure
from ptesim.build.solution import Solution, read_solution
from ptesim.files import digest, locked, write_atomically
from ptesim.includes import included_files
from ptesim.job import Job
from ptesim.workspace import Workspace, claim, empty

# Every path in build.ninja is relative to the project, so that none holds a user's text.
_BUILD = "../build"


def build(job: Job, project: Path, workspace: Workspace, log: Path) -> Path:
    solution = read_solution(project)
    compiler = compiler_for(job)
    installed = compiler.find()
    driver = [installed.path, *compiler.machine_flags(installed, solution.cpu)]
    commands = {source: [*driver, *_flags(solution, source)] for source in solution.sources}
    objects = {source: f"{_BUILD}/{source.replace('/', '.')}.o" for source in solution.sources}
    folder = project.parent / "build"
    folder.mkdir(exist_ok=True)
    empty(folder)

    shared = {
        source: claim(workspace.cache / "objects")
        / digest(installed.version, command, _inputs(project, solution, source))
        / "object.o"
        for source, command in commands.items()
        if source.startswith("firmware/")
    }
    with contextlib.ExitStack() as held:
        # Always in the same order, so that two builds cannot wait for each other.
        for source, cached in sorted(shared.items(), key=lambda item: item[1]):
            if not cached.exists():
                lock = held.enter_context(contextlib.ExitStack())
                lock.enter_context(locked(cached.parent))
                if not cached.exists():
                    continue
                lock.close()
            shutil.copyfile(cached, project / objects[source])
            del commands[source]

        image = f"{_BUILD}/{solution.name}.elf"
        link = [*driver, *solution.link_flags, *objects.values(), *solution.libraries]
        # Debug information that names no folder lets another project use the object.
        steps = {
            objects[source]: [*command, f"-fdebug-prefix-map={project}=.", "-c", source]
            for source, command in commands.items()
        }
        (folder / "build.ninja").write_text(_script(steps, image, link))
        finished = process.run(
            [Path(BIN_DIR, "ninja"), "-f", f"{_BUILD}/build.ninja"],
            cwd=project,
            log=log,
            timeout=BUILD_SECONDS,
        )
        if finished.status != 0:
            raise build_failure(finished, log)
        for source in commands.keys() & shared.keys():
            write_atomically(shared[source], (project / objects[source]).read_bytes())
    return (project / image).resolve()


def _flags(solution: Solution, source: str) -> Sequence[str]:
    return solution.assembler_flags if source.endswith(".S") else solution.cpp_flags


def _inputs(project: Path, solution: Solution, source: str) -> dict[str, bytes]:
    def read(path: str) -> bytes | None:
        return (project / path).read_bytes() if (project / path).is_file() else None

    return included_files([source], solution.include_folders, read)


def _script(steps: Mapping[str, list[str]], image: str, link: list[str]) -> str:
    lines = [
        f"builddir = {_BUILD}",
        "rule run",
        "  command = $line -o $out",
        "  description = $out",
    ]
    for output, command in {**steps, image: link}.items():
        waits_for = " ".join(steps) if output == image else ""
        line = shlex.join(command).replace("$", "$$")
        lines += [f"build {output}: run {waits_for}", f"  line = {line}"]
    return "\n".join(lines) + "\n"
