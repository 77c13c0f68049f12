"""The state of one running job, and the feature maps that its operations read and write."""

from dataclasses import dataclass, field
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from .config import NpuConfig
from .errors import NpuError
from .memory import Array, Memory
from .operands import FeatureMap, element_type
from .stream import Registers
from .weights import WeightCache


@dataclass
class Job:
    config: NpuConfig
    memory: Memory
    weights: WeightCache
    registers: Registers = field(default_factory=Registers)
    chained: dict[int, Array] = field(default_factory=dict)
    accumulators: Array | None = None
    condition: bool = False  # what a branch tests: whether the last element written is not zero

    def number(self, register: str, feature_map: str, bits: int = 16) -> int:
        """A register's value, read as signed if the feature map is."""
        value = self.registers[register]
        signed = self.registers.holds(f"{feature_map}_PRECISION.type", "SIGNED")
        return value - (1 << bits) if signed and value >> (bits - 1) else value

    def zero_point(self, name: str) -> int:
        return self.number(f"{name}_ZERO_POINT", name)

    def read(self, feature_map: FeatureMap, dtype: DTypeLike = np.int64) -> Array:
        """A copy of the elements, less the zero point."""
        values = np.empty(feature_map.shape, dtype)
        if feature_map.is_chained(self.registers):
            number = self.registers[f"{feature_map.name}_REGION"]
            held = self.chained.get(number)
            if held is None or held.shape != values.shape:
                raise NpuError(f"chaining buffer {number} holds no {values.shape} feature map")
            values[...] = held
        else:
            for place, access in feature_map.pieces(self.registers):
                # Splitting the channels into bricks never copies.
                values[place].reshape(access.shape)[...] = self.memory.view(access)
        if zero_point := self.zero_point(feature_map.name):
            values -= zero_point
        return values

    def write(self, feature_map: FeatureMap, values: Array) -> None:
        """Store the low bits of each element."""
        values = values.astype(element_type(self.registers, "OFM"))
        self.condition = bool(values[-1, -1, -1])
        if feature_map.is_chained(self.registers):
            self.chained[self.registers["OFM_REGION"]] = values
            return
        for place, access in feature_map.pieces(self.registers):
            self.memory.view(access, write=True)[...] = values[place].reshape(access.shape)

    def check_size(self, name: str, shape: tuple[int, ...]) -> None:
        self.memory.check_count(f"the {'x'.join(map(str, shape))} {name}", prod(shape))
