"""ptesim takes a PyTorch model to a trustworthy verdict on Arm microcontrollers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ptesim.api import run
    from ptesim.errors import PtesimError
    from ptesim.model import Model
    from ptesim.result import Result, Verdict
    from ptesim.tolerance import Tolerance

__all__ = ["Model", "PtesimError", "Result", "Tolerance", "Verdict", "run"]

# Loaded on first use, so that the command starts quickly and without torch.
_HOMES = {
    "Model": "model",
    "PtesimError": "errors",
    "Result": "result",
    "Tolerance": "tolerance",
    "Verdict": "result",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ptesim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ptesim.{_HOMES[name]}"), name)
