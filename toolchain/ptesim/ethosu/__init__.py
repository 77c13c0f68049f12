"""A functional model of the Ethos-U55, U65 and U85. See docs/npu-model.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from .blob import Blob, IoRecord, parse_blob
from .config import NpuConfig
from .errors import NpuError
from .stream import stream_config

if TYPE_CHECKING:
    from .listing import disassemble, fast_scratch_bytes
    from .memory import Region
    from .npu import Npu

__all__ = [
    "Blob",
    "IoRecord",
    "Npu",
    "NpuConfig",
    "NpuError",
    "Region",
    "disassemble",
    "fast_scratch_bytes",
    "parse_blob",
    "stream_config",
]

# These need numpy, which a build that has nothing to do should not wait for.
_DEFERRED = {
    "Npu": ".npu",
    "Region": ".memory",
    "disassemble": ".listing",
    "fast_scratch_bytes": ".listing",
}


def __getattr__(name: str) -> object:
    if name not in _DEFERRED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_DEFERRED[name], __name__), name)
