"""The two streams that the command writes to."""

import functools
import os

from rich.console import Console

# A log has no width, and a table folded to 80 columns is hard to read and to search.
_LOG_WIDTH = 200


@functools.cache
def standard_output() -> Console:
    return _console(stderr=False)


@functools.cache
def standard_error() -> Console:
    return _console(stderr=True)


def _console(*, stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = _LOG_WIDTH
    return console
