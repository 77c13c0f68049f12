"""The optional package that some of the zoo's models come from."""

import importlib
from typing import Any

from ptesim.errors import MissingToolError


def from_transformers(module: str) -> Any:
    try:
        return importlib.import_module(f"transformers.models.{module}")
    except ModuleNotFoundError as error:
        raise MissingToolError(
            f"this model needs {error.name}: pip install 'ptesim[transformers]'"
        ) from error
