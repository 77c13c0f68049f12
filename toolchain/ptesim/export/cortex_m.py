"""int8 on a Cortex-M, with ExecuTorch's operators for CMSIS-NN."""

from typing import Any

import torch
from executorch.backends.cortex_m.edge_compile_config import cortex_m_edge_compile_config
from executorch.backends.cortex_m.passes.cortex_m_pass_manager import CortexMPassManager
from executorch.backends.cortex_m.passes.explicit_layout_pass import (
    ValidateCortexMExplicitLayoutPass,
)
from executorch.backends.cortex_m.quantizer.quantizer import CortexMQuantizer
from executorch.backends.cortex_m.target_config import CortexMTargetConfig
from executorch.backends.transforms.channels_last_layout import LAYOUT_PERMUTE_COPY
from executorch.exir import EdgeProgramManager, to_edge
from executorch.exir.dialects._ops import ops
from executorch.exir.pass_base import ExportPass
from torch.export import ExportedProgram
from torch.utils._pytree import tree_leaves

from ptesim.export.attach import plan
from ptesim.export.failures import operator_name, step
from ptesim.export.lowered import CPU_STEPS, Lowered, step_bounds
from ptesim.export.quantize import is_quantization, quantize
from ptesim.export.rewrites import (
    MAX_APART_FROM_INDEX,
    NAMED_PADDING,
    POOLS_AS_2D,
    rewritten,
    with_contiguous_interior,
)
from ptesim.export.subject import prepare
from ptesim.job import Job
from ptesim.model import Model

# Forms that the back end would leave in float, or fail on.
_REWRITES = {**NAMED_PADDING, **POOLS_AS_2D, **MAX_APART_FROM_INDEX}


class _BackToPortable(ExportPass):  # type: ignore[misc]
    """Gives the portable kernels what the back end had prepared for itself and then declined."""

    def call_operator(self, op: Any, args: Any, kwargs: Any, meta: Any) -> Any:
        if op == ops.edge.aten.max_pool2d.default:
            both = super().call_operator(
                ops.edge.aten.max_pool2d_with_indices.default, args, kwargs, meta
            )
            return self.call_getitem(both, 0, meta)
        op = ops.edge.aten.permute_copy.default if op == LAYOUT_PERMUTE_COPY else op
        return super().call_operator(op, args, kwargs, meta)


# The explicit-layout passes transpose to NHWC wherever a layer needs it. As they come, they refuse
# a whole model for one layer that they cannot take.
_PASSES = [
    *(
        each
        for each in CortexMPassManager.explicit_layout_pass_list
        if each is not ValidateCortexMExplicitLayoutPass
    ),
    _BackToPortable,
]


def lower(model: Model, job: Job) -> Lowered:
    subject = rewritten(with_contiguous_interior(prepare(model, job)), _REWRITES)
    quantized = quantize(subject, lambda: CortexMQuantizer(use_explicit_layout=True))
    with step("lowering"):
        config = cortex_m_edge_compile_config()
        program = CortexMPassManager(
            to_edge(quantized.program, compile_config=config).exported_program(),
            target_config=CortexMTargetConfig.from_target_string(job.target.cpu),
            passes=_PASSES,
        ).transform()
        float_operators = _float_operators(program)
        edge = EdgeProgramManager(program, compile_config=config)
    return Lowered(
        subject=subject,
        program=plan(edge),
        reference="quantized",
        expected=quantized.outputs,
        bounds=step_bounds(quantized.outputs, quantized.steps, CPU_STEPS),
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
