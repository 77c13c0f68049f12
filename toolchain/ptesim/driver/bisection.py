"""Finds the first operator that lowering or the device gets wrong, by testing parts of the model.

Each part goes through the same stages as the whole, so this sees inside an NPU delegate too.
"""

import bisect
import functools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from ptesim.job import Budget, Data, Job, Source
from ptesim.result import Culprit, Result, StageError
from ptesim.stages import Stage
from ptesim.stages.judge.accuracy import Options, complaints, limits_of
from ptesim.stages.judge.evidence import Evidence
from ptesim.stages.judge.outputs import compared_stage
from ptesim.support.cache import Cache, key_of
from ptesim.support.own_code import code_digest
from ptesim.tolerance import Tolerance

_SLICES = "ptesim.stages.export.slices"
_CULPRIT, _REPRODUCER = "culprit.json", "fault.pt2"

RunIn = Callable[[Path, Job], Result]
"""Takes a job through its stages, with this output folder."""


@dataclass(frozen=True)
class Symptom:
    stage: str
    case: int
    tolerance: Tolerance
    last: Stage
    figures: object
    shows_in: Callable[[Result], bool]


def symptoms(job: Job, found: Evidence) -> Iterator[Symptom]:
    """Those worth looking into. A .pte no longer holds the model that it was lowered from."""
    meta = found.review.meta if found.review else None
    if meta is None or job.source.kind == "pte" or job.judge.xfail:
        return
    tolerance = job.judge.tolerance.over(meta.tolerance)
    if found.failure:
        if _is_rejection(found.failure.message):
            yield Symptom(
                "lowering",
                0,
                tolerance,
                Stage.SIMULATE,
                "rejected",
                lambda p: _is_rejection(p.message),
            )
        return
    limit = limits_of("lowering", tolerance)[1]

    def is_poor(errors: Sequence[StageError]) -> bool:
        lowered = (each for each in errors if each.stage == "lowering")
        return any(e.sqnr_db is not None and e.sqnr_db < limit for e in lowered)

    faults = list(complaints(meta.stages, tolerance, Options()))
    # A model that quantization has ruined turns lowering's smallest difference into a large one.
    is_ruined = any(each.fatal and each.stage == "quantization" for each in faults)
    if not is_ruined and any(each.stage == "lowering" for each in faults):
        yield Symptom("lowering", 0, tolerance, Stage.EXPORT, None, lambda p: is_poor(p.blame))
    if wrong := found.comparison and found.comparison.mismatch:
        stage = compared_stage(job.judge)
        yield Symptom(
            stage, wrong.case, tolerance, Stage.SIMULATE, wrong, lambda p: bool(p.mismatch)
        )


def _is_rejection(message: str) -> bool:
    """Only on `tosa` is a graph first run after export, which no longer knows its operators."""
    return message.startswith("the TOSA reference model rejects")


def culprit_of(
    job: Job, symptom: Symptom, pte: Path, run: RunIn, cache: Cache, folder: Path
) -> Culprit | None:
    """Kept while the same file goes wrong in the same way. `folder` gets the reproducer."""

    def make(entry: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            culprit = _first_wrong(job, symptom, run, Path(name), entry / _REPRODUCER)
        (entry / _CULPRIT).write_bytes(msgspec.json.encode(culprit))

    alike = (symptom.stage, symptom.tolerance, symptom.figures, job.tools, code_digest("driver"))
    entry = cache.entry("culprits", key_of(pte, *alike), make)
    culprit = msgspec.json.decode((entry / _CULPRIT).read_bytes(), type=Culprit | None)
    if not isinstance(culprit, Culprit):
        return None
    copy = shutil.copyfile(entry / _REPRODUCER, folder / f"{symptom.stage}-{_REPRODUCER}")
    return replace(culprit, reproducer=str(copy))


def _first_wrong(
    job: Job, symptom: Symptom, run: RunIn, scratch: Path, reproducer: Path
) -> Culprit | None:
    """None where the model does not show the symptom when it is exported again."""
    from ptesim.stages.export import workers
    from ptesim.stages.export.live import call_live
    from ptesim.stages.export.stage import preload

    whole, log = scratch / "whole.pt2", scratch / "slices.log"
    call = functools.partial(workers.call, log=log, preload=preload(job.export))
    first_call = functools.partial(call_live, log_folder=scratch) if job.source.live else call
    places: list[Culprit] = first_call(
        f"{_SLICES}:save_whole", job.export, symptom.case, symptom.stage, whole
    )

    @functools.cache
    def shows(start: int, stop: int) -> bool:
        path = scratch / f"{start}-{stop}.pt2"
        call(f"{_SLICES}:save_slice", whole, start, stop, path)
        return symptom.shows_in(run(scratch, _for_part(job, path, symptom.tolerance)))

    if not places:
        return None
    stop = 1 + bisect.bisect(range(1, len(places)), False, key=lambda stop: shows(0, stop))
    # Most faults need one operator, and some need the one or two before it.
    lengths = [min(stop, 2**power) for power in range(stop.bit_length() + 1)]
    start = next((stop - length for length in lengths if shows(stop - length, stop)), None)
    if start is None:
        return None
    shutil.copyfile(scratch / f"{start}-{stop}.pt2", reproducer)
    before = stop - start - 1
    company = f" together with the {before} before it" if before else " alone"
    return replace(places[stop - 1], reason=f"it goes wrong{company}")


def _for_part(job: Job, path: Path, tolerance: Tolerance) -> Job:
    """The same tools and target, with nothing that speaks of the whole model."""
    return job.updated(
        source=Source(name=path.stem, kind="pt2", path=path),
        name=path.stem,
        data=Data(),
        tolerance=tolerance,
        budget=Budget(),
        io="float",
        layer_precision=(),
        tuning=(),
        target_sqnr=None,
        profile=False,
        trace=False,
        gdb=False,
    )
