"""The options that choose reports, which `report` shares with the commands that run tests."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from ptesim.cli.console import standard_error, standard_output
from ptesim.report.reports import Reports


def _option(text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Reports", **settings)


_WRITTEN: dict[str, Any] = {"metavar": "FILE", "readable": False}

JsonFile = Annotated[Path | None, _option("Write the results as JSON; - is stdout.", **_WRITTEN)]
JunitFile = Annotated[Path | None, _option("Write JUnit XML.", **_WRITTEN)]
HtmlFile = Annotated[Path | None, _option("Write one self-contained page.", **_WRITTEN)]
BaselineFile = Annotated[Path | None, _option("Compare with this earlier JSON.", metavar="FILE")]
Verbose = Annotated[bool, _option("Show the details of every test.", "--verbose", "-v")]


def console_for(reports: Reports) -> Console:
    """The terminal report makes way for one that a program will read."""
    return standard_error() if reports.use_standard_output else standard_output()
