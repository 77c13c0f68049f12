"""Which Ethos-U a stream is for, and the facts about it that no register holds."""

from dataclasses import dataclass

from .errors import NpuError

MAC_COUNTS = {
    "u55": (32, 64, 128, 256),
    "u65": (256, 512),
    "u85": (128, 256, 512, 1024, 2048),
}
LUT_BYTES = 2048


@dataclass(frozen=True)
class NpuConfig:
    """A product ("u55", "u65" or "u85") and its multiply-accumulates per cycle."""

    product: str
    macs: int

    def __post_init__(self) -> None:
        if self.macs not in MAC_COUNTS.get(self.product, ()):
            raise NpuError(f"there is no {self}")

    def __str__(self) -> str:
        return f"Ethos-{self.product.upper()}-{self.macs}"

    @property
    def is_u85(self) -> bool:
        """The U55 and U65 share one instruction set; the U85 has another."""
        return self.product == "u85"

    @property
    def weight_streams(self) -> int:
        """How many weight decoders share the output channels."""
        return min(max(self.macs // 256, 1), 4)

    @property
    def lut_address(self) -> int:
        """Where look-up tables start: on the U55 and U65, at the end of the shared buffer."""
        if self.is_u85:
            return 0
        return {32: 16, 64: 16, 128: 24}.get(self.macs, 48) * 1024 - LUT_BYTES
