"""The table of results, and what else a reader needs to know of each."""

from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ptesim.result import Result, Verdict

STYLES = {
    Verdict.PASS: "green",
    Verdict.FAIL: "red",
    Verdict.ERROR: "red",
    Verdict.SKIP: "yellow",
    Verdict.XFAIL: "yellow",
}


def print_results(results: Sequence[Result], console: Console) -> None:
    table = Table("model", "target", "precision", "verdict", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("worst error", "instructions", "code", "model", "RAM"):
        table.add_column(heading, justify="right")
    for result in results:
        figures = (result.instructions, result.code_bytes, result.model_bytes, result.ram_bytes)
        table.add_row(
            Text(result.model),
            result.target,
            result.precision,
            Text(result.verdict, STYLES[result.verdict]),
            "-" if result.worst_error is None else f"{result.worst_error:.3g}",
            *("-" if figure is None else f"{figure:,}" for figure in figures),
        )
    console.print(table)
    for result in results:
        lines = [result.message] if result.message else []
        lines += [f"warning: {warning}" for warning in result.warnings]
        lines += [
            f"{each.instructions:>12,} {each.node} {each.operator}" for each in result.profile
        ]
        if result.verdict in (Verdict.FAIL, Verdict.ERROR):
            lines += [f"log: {result.log}"] if result.log else []
            lines += [f"repeat: {result.command}"] if result.command else []
        if lines:
            console.out(f"{result.model} on {result.target}:", *lines, sep="\n  ")
    for note in dict.fromkeys(note for result in results for note in result.notes):
        console.out(f"note: {note}")
    counts = Counter(result.verdict for result in results)
    console.out(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
