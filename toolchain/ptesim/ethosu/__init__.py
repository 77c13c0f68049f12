"""A functional model of the Ethos-U55, U65 and U85. See docs/npu-model.md."""

from .blob import Blob, IoRecord, parse_blob
from .config import NpuConfig
from .errors import NpuError
from .stream import stream_config

__all__ = ["Blob", "IoRecord", "NpuConfig", "NpuError", "parse_blob", "stream_config"]
