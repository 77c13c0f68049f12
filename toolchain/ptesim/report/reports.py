"""All the reports that one command was asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from ptesim.errors import PtesimError, UsageError
from ptesim.report import baseline, destination
from ptesim.report.json_report import read_json, to_json
from ptesim.report.sections import Section
from ptesim.report.terminal import print_results
from ptesim.result import Result


@dataclass(frozen=True, kw_only=True)
class Reports:
    files: dict[str, Path]
    """By format."""
    baseline: Sequence[Result] | None = None
    verbose: bool = False

    @classmethod
    def asked(cls, *, baseline: Path | None, verbose: bool, **paths: Path | None) -> "Reports":
        """Refuses at once what could not be written. The baseline is read before it is replaced."""
        files = {kind: path for kind, path in paths.items() if path}
        places = [
            "-" if destination.is_standard_output(p) else p.absolute() for p in files.values()
        ]
        if len(set(places)) < len(places):
            raise UsageError(f"--{' and --'.join(files)} each need a file of their own")
        earlier = read_json(baseline) if baseline else None
        for path in files.values():
            destination.check_writable(path)
        return cls(files=files, baseline=earlier, verbose=verbose)

    @property
    def use_standard_output(self) -> bool:
        return any(map(destination.is_standard_output, self.files.values()))

    def publish(self, results: Sequence[Result], console: Console) -> None:
        """One that cannot be written, or a reader who leaves, costs none of the others."""
        changes = None if self.baseline is None else baseline.changes(results, self.baseline)
        failures = []
        try:
            print_results(results, console, changes=changes, verbose=self.verbose)
        finally:
            for kind, path in self.files.items():
                try:
                    destination.write_report(path, _FORMATS[kind](results, changes))
                except PtesimError as error:
                    failures.append(str(error))
        if failures:
            raise PtesimError("\n".join(failures))


def _junit(results: Sequence[Result], _: Section | None) -> bytes:
    from ptesim.report.junit import to_junit

    return to_junit(results)


def _html(results: Sequence[Result], changes: Section | None) -> bytes:
    from ptesim.report.html import to_html

    return to_html(results, changes)


_FORMATS: dict[str, Callable[[Sequence[Result], Section | None], bytes]] = {
    "json": lambda results, _: to_json(results),
    "junit": _junit,
    "html": _html,
}
