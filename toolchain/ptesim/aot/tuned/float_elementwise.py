"""Float arithmetic and activations."""

from collections.abc import Callable

from ptesim.aot import cpp
from ptesim.aot.loops import map_
from ptesim.aot.plan import Plan, Struct
from ptesim.aot.tuned.calls import (
    Bounds,
    all_float32,
    broadcast_loops,
    call_broadcast,
    call_on_elements,
    record,
)
from ptesim.aot.view import View

_SHORTEST_RUN = 8
"""Below this, a call for each run costs more than the vectors save."""
_SWAPPED = {"add": "add", "mul": "mul", "sub": "rsub"}


def binary(name: str) -> Callable[..., None]:
    def lower(plan: Plan, out: View, a: View, b: View, bounds: Bounds) -> None:
        bounds = Bounds(*bounds)
        for routine, first, second in ((name, a, b), (_SWAPPED[name], b, a)):
            loops = broadcast_loops(out, first, second)
            if loops and loops[-1][0] >= min(_SHORTEST_RUN, out.numel):
                how = bounds.struct
                call_broadcast(plan, f"{routine}_floats", "binary_float", out, first, second, how)
                return
        value = f"{name}({{0}}, {{1}})"
        for bound, function, none in zip(bounds, ("maximum", "minimum"), Bounds(), strict=True):
            if bound != none:
                value = f"{function}({value}, {cpp.real(bound)})"
        map_(plan, out, value, a, b)

    return lower


def clamp(plan: Plan, out: View, x: View, bounds: Bounds) -> None:
    call_on_elements(plan, "clamp_floats", "activation", out, x, Bounds(*bounds).struct)


def activation(name: str) -> Callable[..., bool]:
    def lower(plan: Plan, out: View, x: View, *parameters: float | Struct) -> bool:
        if all_float32(out, x):
            call_on_elements(plan, f"{name}_floats", "activation", out, x, *parameters)
        return all_float32(out, x)

    return lower


def gelu(plan: Plan, out: View, x: View, approximate: str) -> bool:
    name = {"none": "gelu", "tanh": "gelu_tanh"}.get(approximate)
    return name is not None and activation(name)(plan, out, x)


def leaky_relu(plan: Plan, out: View, x: View, slope: float) -> bool:
    return activation("leaky_relu")(plan, out, x, float(slope))


def elu(plan: Plan, out: View, x: View, alpha: float, scale: float, rate: float) -> bool:
    fields = {"positive": float(scale), "negative": float(alpha * scale), "rate": float(rate)}
    return rate > 0 and activation("elu")(plan, out, x, record("Elu", fields))
