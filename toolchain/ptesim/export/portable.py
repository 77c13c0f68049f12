"""Float on a CPU, with ExecuTorch's portable operators."""

from executorch.exir import EdgeCompileConfig, to_edge

from ptesim.export.attach import plan
from ptesim.export.failures import step
from ptesim.export.lowered import Lowered, float_bounds
from ptesim.export.subject import prepare
from ptesim.job import Job
from ptesim.model import Model


def lower(model: Model, job: Job) -> Lowered:
    subject = prepare(model, job)
    program = subject.export(subject.graph)
    with step("lowering"):
        # The portable kernels reach beyond the core operators that the check allows.
        edge = to_edge(program, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    return Lowered(
        subject=subject,
        program=plan(edge),
        reference="eager",
        expected=subject.outputs,
        bounds=float_bounds(subject.outputs),
    )
