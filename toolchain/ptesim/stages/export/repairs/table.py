"""Every repair, where it applies, and at which point of an export.

A repair is the module of that name in this package. It holds `WHY`, which the result shows, and
the function that its point calls for.
"""

import enum
import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType

from ptesim.job import ExportJob


class Point(enum.Enum):
    CAPTURED = enum.auto()
    """`rewrite(module, job)` changes the float graph, and returns the nodes that it rewrote.

    The graph is then traced again. So a node may be given any Python function as its target, and
    what that function calls inherits the node's module and source line.
    """
    CALIBRATED = enum.auto()
    """The same, on the graph with its observers. It is not traced again."""
    QUANTIZED = enum.auto()
    """The same, on the graph with its quantize and dequantize nodes."""
    EDGE = enum.auto()
    """The same, on a CPU's quantized graph in the edge dialect. It is not traced again."""
    PARTITIONING = enum.auto()
    """`refuses(program, node, job)` says whether a node of the edge program stays on the CPU.

    It may do so with a text, which is added to `WHY`.
    """
    PASSES = enum.auto()
    """`patch(note)` gives a context for Arm's passes to run in, and notes each node it acts on."""
    LOWERED = enum.auto()
    """`rewrite(module, job)`, on the edge program with its calls of delegates."""
    TOSA = enum.auto()
    """`rewrite(block, job)` changes a `Block` that Vela or the model converter is about to read.

    It returns the operators that it rewrote. The reference model runs the graph as it was, so the
    device's test checks such a repair too.
    """


# A place is an NPU's family, or else a CPU, TOSA or VGF with a float or a quantized model.
CPU_FLOAT = frozenset({"cpu float"})
CPU_QUANTIZED = frozenset({"cpu quantized"})
CPU = CPU_FLOAT | CPU_QUANTIZED
U55 = frozenset({"u55", "u65"})
U85 = frozenset({"u85"})
NPU = U55 | U85
VGF = frozenset({"vgf quantized", "vgf float"})
ARM_QUANTIZED = NPU | {"tosa quantized", "vgf quantized"}
ARM_FLOAT = frozenset({"tosa float", "vgf float"})
DELEGATED = ARM_QUANTIZED | ARM_FLOAT
QUANTIZED = CPU_QUANTIZED | ARM_QUANTIZED


@dataclass(frozen=True)
class Row:
    name: str
    point: Point
    places: frozenset[str]


# Within a point, they run in this order.
TABLE = (
    Row("contiguous_interior", Point.CAPTURED, CPU),
    Row("stored_windows", Point.CAPTURED, CPU | DELEGATED),
    Row("complex_constants", Point.CAPTURED, CPU | NPU),
    Row("overlap_add", Point.CAPTURED, CPU | NPU),
    Row("reflected_padding", Point.CAPTURED, CPU),
    Row("attention_in_parts", Point.CAPTURED, CPU_QUANTIZED),
    Row("weights_in_layers", Point.CAPTURED, CPU_QUANTIZED),
    Row("unbatched_layers", Point.CAPTURED, CPU_QUANTIZED | DELEGATED),
    Row("batch_norms", Point.CAPTURED, QUANTIZED),
    Row("norms_over_planes", Point.CAPTURED, ARM_FLOAT),
    Row("exact_expm1", Point.CAPTURED, ARM_FLOAT),
    Row("transposed_as_plain", Point.CAPTURED, ARM_QUANTIZED),
    Row("overhanging_pools", Point.CAPTURED, DELEGATED),
    Row("dropped_windows", Point.CAPTURED, DELEGATED),
    Row("accumulating_writes", Point.CAPTURED, DELEGATED),
    Row("negative_indices", Point.CAPTURED, DELEGATED - U55),
    Row("negative_padding", Point.CAPTURED, DELEGATED),
    Row("named_padding", Point.CAPTURED, QUANTIZED),
    Row("pools_as_2d", Point.CAPTURED, CPU_QUANTIZED | NPU),
    Row("large_adaptive_pools", Point.CAPTURED, ARM_QUANTIZED),
    Row("wide_means", Point.CAPTURED, CPU_QUANTIZED),
    Row("padding_before_pool", Point.CAPTURED, CPU_QUANTIZED),
    Row("circular_padding", Point.CAPTURED, CPU_QUANTIZED),
    Row("max_apart_from_index", Point.CAPTURED, QUANTIZED),
    Row("hardsigmoid_in_parts", Point.CAPTURED, CPU_QUANTIZED),
    Row("stable_log_softmax", Point.CAPTURED, ARM_QUANTIZED),
    Row("negation_as_product", Point.CAPTURED, ARM_QUANTIZED),
    Row("stacked_constants", Point.CAPTURED, ARM_QUANTIZED),
    Row("out_of_place", Point.CAPTURED, ARM_QUANTIZED),
    Row("small_factors", Point.CALIBRATED, ARM_QUANTIZED),
    Row("coarse_tables", Point.CALIBRATED, ARM_QUANTIZED),
    Row("wide_reciprocals", Point.CALIBRATED, ARM_QUANTIZED),
    Row("unfused_activation", Point.QUANTIZED, ARM_QUANTIZED),
    Row("hardswish_table", Point.EDGE, CPU_QUANTIZED),
    Row("numbers_in_place", Point.EDGE, CPU_QUANTIZED),
    Row("kept_in_float", Point.EDGE, CPU_QUANTIZED),
    Row("int64_state", Point.PARTITIONING, DELEGATED),
    Row("wrapping_integers", Point.PARTITIONING, U55),
    Row("integer_pieces", Point.PARTITIONING, ARM_QUANTIZED),
    Row("fractional_resize", Point.PARTITIONING, DELEGATED),
    Row("failing_operators", Point.PARTITIONING, DELEGATED),
    Row("leading_scalars", Point.PASSES, DELEGATED),
    Row("unused_inputs", Point.LOWERED, DELEGATED),
    Row("pinned_layouts", Point.LOWERED, DELEGATED),
    Row("wide_strides", Point.TOSA, NPU),
    Row("batch_as_rows", Point.TOSA, NPU),
    Row("unfused_rescales", Point.TOSA, NPU),
    Row("folded_dilations", Point.TOSA, NPU),
    Row("reshaped_padding", Point.TOSA, NPU),
    Row("wide_dilations", Point.TOSA, NPU),
    Row("copied_slices", Point.TOSA, NPU),
    Row("copied_parts", Point.TOSA, NPU),
    Row("loop_inputs", Point.TOSA, U85),
    Row("distinct_outputs", Point.TOSA, NPU | VGF),
)


def rows_for(job: ExportJob, point: Point) -> list[Row]:
    assert {row.name for row in TABLE}.issuperset(job.without_repairs), job.without_repairs
    place = job.target.family
    if not job.target.npu:
        numbers = "float" if job.precision.startswith("fp") else "quantized"
        place = f"{'cpu' if job.target.cpu else place} {numbers}"
    rows = (row for row in TABLE if row.point is point and place in row.places)
    return [row for row in rows if row.name not in job.without_repairs]


def repairs_for(job: ExportJob, point: Point) -> Iterator[tuple[str, ModuleType]]:
    # They are imported by name, since some need a back end that takes seconds to import.
    for row in rows_for(job, point):
        yield row.name, importlib.import_module(f"{__package__}.{row.name}")
