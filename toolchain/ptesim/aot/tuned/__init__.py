"""Tuned and quantized kernels, and the passes that prepare a graph for them."""

from collections.abc import Callable

from ptesim.aot.graph import Graph
from ptesim.aot.operator import Operator, TunedLowering

PASSES: tuple[Callable[[Graph], None], ...] = ()
OPERATORS: dict[str, Operator] = {}
TUNED: dict[str, TunedLowering] = {}
