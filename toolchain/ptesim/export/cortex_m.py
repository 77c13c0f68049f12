"""int8 on a Cortex-M, with ExecuTorch's operators for CMSIS-NN."""

import executorch.kernels.quantized  # noqa: F401 - has the out variants of (de)quantize
import torch
from executorch.backends.cortex_m.edge_compile_config import cortex_m_edge_compile_config
from executorch.backends.cortex_m.passes.cortex_m_pass_manager import CortexMPassManager
from executorch.backends.cortex_m.quantizer.quantizer import CortexMQuantizer
from executorch.backends.cortex_m.target_config import CortexMTargetConfig
from executorch.exir import EdgeProgramManager, to_edge
from torch.export import ExportedProgram
from torch.utils._pytree import tree_leaves

from ptesim.export.attach import plan
from ptesim.export.failures import operator_name, step
from ptesim.export.lowered import Lowered, step_bounds
from ptesim.export.quantize import is_quantization, quantize
from ptesim.export.subject import prepare
from ptesim.job import Job
from ptesim.model import Model

ALLOWED_STEPS = 3


def lower(model: Model, job: Job) -> Lowered:
    subject = prepare(model, job, keep_layout=False)
    quantized = quantize(subject, lambda: CortexMQuantizer(use_explicit_layout=True))
    with step("lowering"):
        config = cortex_m_edge_compile_config()
        program = CortexMPassManager(
            to_edge(quantized.program, compile_config=config).exported_program(),
            target_config=CortexMTargetConfig.from_target_string(job.target.cpu),
            use_explicit_layout=True,
        ).transform()
        float_operators = _float_operators(program)
        edge = EdgeProgramManager(program, compile_config=config)
    return Lowered(
        subject=subject,
        program=plan(edge),
        reference="quantized",
        expected=quantized.outputs,
        bounds=step_bounds(quantized.outputs, quantized.steps, ALLOWED_STEPS),
        stages=quantized.stages,
        warnings=quantized.warnings,
        float_operators=float_operators,
    )


def _float_operators(program: ExportedProgram) -> tuple[str, ...]:
    names = {
        operator_name(node.target)
        for node in program.graph.nodes
        if hasattr(node.target, "_schema")
        and not is_quantization(node)
        and any(
            isinstance(value, torch.Tensor) and value.is_floating_point()
            for value in tree_leaves([n.meta.get("val") for n in (node, *node.all_input_nodes)])
        )
    }
    return tuple(sorted(names))
