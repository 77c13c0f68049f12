"""Turns MODEL arguments and choices into jobs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ptesim import manifest
from ptesim.choices import Choices
from ptesim.errors import PtesimError, UsageError
from ptesim.files import digest
from ptesim.job import Job, Source
from ptesim.pte.origin import Origin, read_origin
from ptesim.pte.program import Program
from ptesim.sources import argument_for, parse_source
from ptesim.targets import DEFAULT_TARGET, Target, parse_target
from ptesim.zoo import ZOO

MAX_JOBS = 100_000


def plan(models: Iterable[str | Source], choices: Choices) -> list[Job]:
    """One job for each model, target and precision."""
    targets = [parse_target(name) for name in choices.targets]
    jobs = [job for model in models for job in _jobs_of(model, targets, choices.precision)]
    if len(jobs) > MAX_JOBS:
        raise UsageError(f"that is {len(jobs):,} tests, and the limit is {MAX_JOBS:,}")
    flags = choices.flags()
    return _named_apart(
        replace(choices.apply(job), repeat=(*job.repeat, *flags) if job.repeat else ())
        for job in jobs
    )


def jobs_for(
    source: Source, targets: Sequence[Target], precision: str | None, *, listed: bool = False
) -> list[Job]:
    """A `listed` file, one of many, is skipped where a file named alone would be refused."""
    origin = _origin(source)
    argument = argument_for(source)
    if origin:
        source = replace(source, name=origin.model)
    jobs = []
    for target in targets or [origin.target if origin else DEFAULT_TARGET]:
        chosen = origin.precision if origin else precision or target.precisions[0]
        skip = None
        if origin and precision not in (None, chosen):
            skip = f"{argument} is {chosen}, not {precision}"
        elif not origin and chosen not in target.precisions:
            skip = f"{target.name} takes {' or '.join(target.precisions)}, not {chosen}"
        if skip and not listed:
            raise UsageError(skip)
        if origin and listed and not origin.runs_on(target):
            skip = f"it was compiled for {origin.target.name}"
        repeat = (argument, "-t", target.name, "--precision", chosen) if argument else ()
        jobs.append(Job(source=source, target=target, precision=chosen, skip=skip, repeat=repeat))
    return jobs


def _jobs_of(model: str | Source, targets: Sequence[Target], precision: str | None) -> list[Job]:
    if isinstance(model, Source):
        return jobs_for(model, targets, precision)
    path = Path(model)
    if path.suffix.lower() in (".yaml", ".yml"):
        from ptesim.suite import suite_jobs

        return suite_jobs(path, targets, precision)
    folder = path.parent if path.name == manifest.FILE_NAME else path
    if model not in ZOO and os.path.isdir(folder):  # noqa: PTH112 - Path's raises on a long name
        files = manifest.listed_files(folder.absolute())
        sources = (Source(name=file.stem, kind="pte", path=file) for file in files)
        return [job for each in sources for job in jobs_for(each, targets, precision, listed=True)]
    return jobs_for(parse_source(model), targets, precision)


def _origin(source: Source) -> Origin | None:
    """A file that cannot be read still gets its job, whose result will say why."""
    if source.kind != "pte" or source.path is None:
        return None
    try:
        return read_origin(Program.read(source.path))
    except PtesimError:
        return None


def _named_apart(jobs: Iterable[Job]) -> list[Job]:
    """Drops repeats, and renames different tests that would share a name, target and precision."""
    groups: dict[tuple[str, Target, str], dict[Job, Job]] = defaultdict(dict)
    for job in jobs:
        key = job.source.name, job.target, job.precision
        groups[key].setdefault(replace(job, repeat=()), job)
    named = []
    for group in groups.values():
        paths = [job.source.path or Path(job.source.kind) for job in group]
        spellings = (
            [job.source.name for job in group],
            [f"{path.stem}.{job.source.name}" for path, job in zip(paths, group, strict=True)],
            [
                f"{path.parent.name}.{job.source.name}"
                for path, job in zip(paths, group, strict=True)
            ],
            [f"{job.source.name}.{digest(job)[:6]}" for job in group],
        )
        names = next(names for names in spellings if len(set(names)) == len(group))
        for name, job in zip(names, group.values(), strict=True):
            named.append(replace(job, source=replace(job.source, name=name)))
    return named
