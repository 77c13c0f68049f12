"""Reads a user's YAML file into typed records."""

import itertools
from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from ptesim.errors import UsageError
from ptesim.yaml_nodes import NodeError, all_nodes, value_of

MAX_BYTES = 4 * 2**20
MAX_NODES = 200_000

Record = TypeVar("Record")


def read_yaml(path: Path, record: type[Record]) -> Record:
    """Unknown keys are errors where `record` is a Struct with `forbid_unknown_fields`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        with path.open("rb") as file:
            root = yaml.compose(file, yaml.SafeLoader)
        if root is None:
            raise UsageError(f"{path} is empty")
        # A few nested aliases can stand for billions of values.
        if any(itertools.islice(all_nodes(root), MAX_NODES, None)):
            raise UsageError(f"{path} has more than the limit of {MAX_NODES:,} values")
        return msgspec.convert(value_of(root, msgspec.inspect.type_info(record)), record)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except (NodeError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {error}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
