"""From a .pte to a plan with addresses: check, import, optimise, lower, place."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from ptesim.aot import table
from ptesim.aot.graph import Graph, Node, Tensor
from ptesim.aot.importer import import_graph
from ptesim.aot.loops import copy, dense, fill
from ptesim.aot.memory import Memory, plan_memory
from ptesim.aot.passes import fold_constants, remove_unused
from ptesim.aot.plan import Plan, Step
from ptesim.aot.refusal import RefusalError
from ptesim.aot.tuned import PASSES, TUNED
from ptesim.aot.view import View
from ptesim.errors import PtesimError
from ptesim.ethosu import NpuError
from ptesim.pte.program import Program
from ptesim.pte.records import Scalar

# The file names no schema, so arguments of the wrong kind or number show as one of these.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, MemoryError)


@dataclass(frozen=True)
class Traced:
    """A tensor that the plan writes to the trace."""

    step: str
    index: int
    view: View


@dataclass(frozen=True)
class Compiled:
    inputs: tuple[View | Scalar, ...]
    outputs: tuple[View | Scalar, ...]
    reset: Step
    """Gives the mutable buffers their first contents."""
    steps: tuple[Step, ...]
    functions: dict[tuple[str, str, str], str]
    headers: set[str]
    memory: Memory
    traced: tuple[Traced, ...]


def compile_program(program: Program, *, trace: bool = False, tuned: bool = True) -> Compiled:
    """`tuned=False` leaves every operator that has a plain kernel to that."""
    problems = table.unsupported(program.forward)
    compiled = None
    if not problems:
        with _noting(problems, "forward"):
            graph = import_graph(program)
            for run_pass in (fold_constants, remove_unused, *(PASSES if tuned else ())):
                run_pass(graph)
            remove_unused(graph)
            compiled = _lower(graph, problems, trace, tuned)
    if problems or compiled is None:
        reasons = "; ".join(dict.fromkeys(problems))
        raise PtesimError(f"the aot runtime cannot run {program.name}: {reasons}")
    return compiled


@contextlib.contextmanager
def _noting(problems: list[str], subject: str) -> Iterator[None]:
    try:
        yield
    except (RefusalError, NpuError) as error:
        problems.append(f"{subject}: {error}")
    except _MALFORMED as error:
        problems.append(f"{subject} is malformed ({error})")


def _lower(graph: Graph, problems: list[str], trace: bool, tuned: bool) -> Compiled:
    plan = Plan()
    inputs = tuple(plan.view(v) if isinstance(v, Tensor) else v for v in graph.inputs)
    plan.steps.append(Step("reset", "mutable buffers"))
    for tensor, contents in graph.state.items():
        if contents:
            copy(plan, plan.view(tensor), contents)
        else:
            fill(plan, plan.view(tensor), 0)

    traced: list[Traced] = []
    for node in graph.nodes:
        plan.steps.append(Step(node.name, node.operator))
        with _noting(problems, f"{node.operator} (node {node.name})"):
            if any(tensor.numel for tensor in node.outputs):
                if not (tuned and node.operator in TUNED and TUNED[node.operator](plan, node)):
                    table.OPERATORS[node.operator].lower(plan, node)
                traced += _trace(plan, node) if trace else []

    plan.steps.append(Step("outputs", "copy"))
    outputs = tuple(
        dense(plan, plan.view(value), value.order) if isinstance(value, Tensor) else value
        for value in graph.outputs
    )
    reset, *steps = plan.steps
    memory = plan_memory(
        [call for step in plan.steps for call in step.calls],
        (value for value in inputs if isinstance(value, View)),
        (value for value in outputs if isinstance(value, View)),
        map(plan.view, graph.state),
    )
    busy = tuple(step for step in steps if step.calls)
    return Compiled(
        inputs, outputs, reset, busy, plan.functions, plan.headers, memory, tuple(traced)
    )


def _trace(plan: Plan, node: Node) -> Iterator[Traced]:
    for tensor in node.outputs:
        view = plan.view(tensor)
        if tensor.index is not None and view.numel and not view.is_constant:
            failure = "cannot write the trace"
            plan.call("trace", view, view.nbytes, header="aot/probes.h", failure=failure)
            yield Traced(node.name, tensor.index, view)
