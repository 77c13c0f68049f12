"""The built-in simulator: QEMU's Corstone-300 board, with our Ethos-U model on the host."""

import shlex
import shutil
import socket
import time
from pathlib import Path

from ptesim import process
from ptesim.boards.board import built_in_board
from ptesim.build.compiler import tool_version
from ptesim.errors import MissingToolError
from ptesim.job import Job
from ptesim.simulate.run import Launch, Run

_COMMAND = "qemu-system-arm"
_BOARD = "mps3-an547"
_CPU = "cortex-m55"


def find(job: Job) -> str:
    return find_qemu()


def find_qemu() -> str:
    if path := shutil.which(_COMMAND):
        return path
    raise MissingToolError(f"{_COMMAND} is not on PATH: apt install qemu-system-arm")


def command_line(qemu: str, image: Path) -> list[str]:
    return [
        *(qemu, "-M", _BOARD, "-display", "none", "-monitor", "none", "-serial", "null"),
        *("-nic", "none", "-semihosting-config", "enable=on,target=native"),
        # firmware/platform/qemu/counter.cpp turns this clock back into instructions.
        *("-icount", "shift=7", "-kernel", str(image)),
    ]


def simulate(launch: Launch) -> Run:
    qemu = find(launch.job)
    command = command_line(qemu, launch.image)
    if launch.job.gdb:
        address = f"127.0.0.1:{_free_port()}"
        command += ["-S", "-gdb", f"tcp:{address}"]
        attach = ["gdb-multiarch", str(launch.image), "-ex", f"target remote {address}"]
        launch.say(f"QEMU is halted at reset. Attach with: {shlex.join(attach)}")
    if launch.uses_npu:
        finished, problem = _run_with_npu(command, launch)
    else:
        finished = process.run(command, cwd=launch.folder, log=launch.log, timeout=launch.timeout)
        problem = None
    return Run(
        status=finished.status,
        output=finished.output,
        timed_out_after=launch.timeout if finished.timed_out else None,
        problem=problem,
        simulator="qemu",
        board=_BOARD,
        cpu=_CPU,
        counts_instructions=True,
        notes=_notes(launch),
        versions={"qemu": tool_version(qemu)},
    )


def _run_with_npu(command: list[str], launch: Launch) -> tuple[process.Finished, str | None]:
    from ptesim.ethosu import Npu, NpuConfig
    from ptesim.simulate.npu_link import NpuLink

    wanted = launch.job.target.npu
    assert wanted
    npu = Npu(NpuConfig(wanted.product, wanted.macs), built_in_board("qemu-an547").npu_reach)
    deadline = time.monotonic() + launch.timeout if launch.timeout else None
    with (
        NpuLink.in_folder(launch.folder) as link,
        launch.log.open("wb") as log,
        process.start(command, output=log, cwd=launch.folder) as qemu,
    ):
        problem = link.serve(npu, lambda: qemu.poll() is None, deadline)
        timed_out = qemu.poll() is None
    output = launch.log.read_text(errors="replace")
    return process.Finished(qemu.returncode, output, timed_out), problem


def _notes(launch: Launch) -> tuple[str, ...]:
    notes = ["QEMU counts instructions; no timing was modelled"]
    if launch.job.target.cpu != _CPU:
        notes.append(f"a Cortex-M55 stood in for the {str(launch.job.target.cpu).title()}")
    if launch.uses_npu:
        notes.append("the NPU was ptesim's functional model, without Arm's driver")
    return tuple(notes)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
