"""The U85's resize unit."""

import numpy as np

from .errors import unmodelled
from .job import Job
from .memory import Array
from .operands import FeatureMap

_RESULT_SHIFT = 16  # results sit this high in the accumulator, and OFM_SCALE shifts them back


def resize(job: Job, maps: dict[str, FeatureMap]) -> Array:
    registers = job.registers
    mode = registers.mode("OP_RESIZE")
    if mode == "REPLICATE":
        raise unmodelled(f"resize mode {mode}")
    values = job.read(maps["IFM"])
    axes = [(0, "Y", registers["OFM_HEIGHT"]), (1, "X", registers["OFM_WIDTH"])]
    # The axis that grows least goes first, so the step between is no larger than either end.
    for axis, name, outputs in sorted(axes, key=lambda row: row[2] / values.shape[row[0]]):
        unit = registers[f"RESIZE_{name}_SCALE_N"]
        step = registers[f"RESIZE_{name}_STEP.whole"] * unit + registers[f"RESIZE_{name}_STEP.part"]
        places = np.arange(outputs) * step + registers[f"RESIZE_{name}_OFFSET"]
        below, fraction = np.divmod(places, unit)
        if mode == "NEAREST":
            values = values.take(below + (2 * fraction >= unit), axis, mode="clip")
        else:
            share = fraction.reshape((-1, 1, 1) if axis == 0 else (-1, 1))
            near, far = (values.take(below + n, axis, mode="clip") for n in (0, 1))
            values = near * (unit - share) + far * share
    return values << _RESULT_SHIFT
