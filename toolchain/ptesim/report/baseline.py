"""What grew or shrank since an earlier report."""

from collections.abc import Iterator, Sequence

from ptesim.report import words
from ptesim.report.sections import Row, Section
from ptesim.result import Result

_FIGURES = {
    "instructions": "instructions",
    "npu_cycles_estimate": "NPU cycles (est.)",
    "code_bytes": "code",
    "model_bytes": "weights",
    "ram_bytes": "RAM",
}
_SHARES = {"top1_device": "top-1"}
_NAMES = ("verdict", "runtime", "builder", "compiler", "simulator", "memory_mode")


def changes(results: Sequence[Result], baseline: Sequence[Result]) -> Section:
    """Tests are paired by model, target and precision, and by their tools where that is open."""
    earlier: dict[str, list[Result]] = {}
    for old in baseline:
        earlier.setdefault(words.label(old), []).append(old)
    rows: list[Row] = []
    versions: dict[str, None] = {}
    new, same = [], 0
    for result in results:
        if not (candidates := earlier.get(words.label(result))):
            new.append(words.label(result))
            continue
        old = max(candidates, key=lambda each: words.tools(each) == words.tools(result))
        found = list(_differences(old, result))
        test = f"{result.model} {result.target} {result.precision}"
        rows += [("" if index else test, *row) for index, row in enumerate(found)]
        same += not found
        for tool, version in result.versions.items():
            if old.versions.get(tool, version) != version:
                versions[f"{tool} went from {old.versions[tool]} to {version}"] = None
    present = set(map(words.label, results))
    gone = [name for name in earlier if name not in present]
    lines = [
        *versions,
        *([f"new: {words.some(new)}"] if new else []),
        *([f"only in the baseline: {words.some(gone)}"] if gone else []),
        f"{same} of {len(results)} unchanged",
    ]
    headings = ("test", "what", "before", "now", "change")
    return Section("Against the baseline", tuple(lines), headings, tuple(rows), 2)


def _differences(old: Result, new: Result) -> Iterator[Row]:
    for field in (*_NAMES, *_FIGURES, *_SHARES):
        before, now = getattr(old, field), getattr(new, field)
        if before is None or now is None or before == now:
            continue
        if field in _FIGURES:
            percent = f" ({(now - before) / before:+.1%})" if before else ""
            yield _FIGURES[field], f"{before:,}", f"{now:,}", f"{now - before:+,}{percent}"
        elif field in _SHARES:
            points = f"{100 * (now - before):+.1f} points"
            yield _SHARES[field], words.share(before), words.share(now), points
        else:
            yield field.replace("_", " "), str(before), str(now), ""
