"""Drives one job through the stages: export, render, build, simulate, judge."""

import contextlib
import functools
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ptesim.boards.fit import refuse_over_budget
from ptesim.driver.bisection import Symptom, culprit_of, symptoms
from ptesim.driver.workspace import Workspace
from ptesim.errors import PtesimError, UnrelatedError, UsageError
from ptesim.job import Job, Tools
from ptesim.numerics.compare import Outputs
from ptesim.pte.embedded_test import EmbeddedTest, for_cmsis_nn, has_test, read_test
from ptesim.pte.interface import read_interface
from ptesim.pte.origin import Origin, read_origin
from ptesim.pte.program import Program
from ptesim.result import Result
from ptesim.stages import Stage
from ptesim.stages.build.stage import build
from ptesim.stages.judge import outputs
from ptesim.stages.judge.evidence import Evidence, Failure
from ptesim.stages.judge.footprint import footprint
from ptesim.stages.judge.log import Expectation, judge_log
from ptesim.stages.judge.metric import metric_on_device
from ptesim.stages.judge.review import review
from ptesim.stages.judge.stage import judge
from ptesim.stages.judge.standard import as_real
from ptesim.stages.render.folder import write_folder
from ptesim.stages.render.stage import render
from ptesim.stages.simulate.stage import simulate
from ptesim.stages.simulate.symbols import locate
from ptesim.stages.simulate.time_limit import with_time_limit
from ptesim.support.files import digest, locked, safe_name, write_if_changed
from ptesim.support.folders import claim
from ptesim.support.text import printable


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    workspace: Workspace
    last: Stage = Stage.SIMULATE
    render_again: bool = False
    """Render even what is up to date, and have the result say what changed."""
    finds_culprits: bool = True
    on_stage: Callable[[Job, str], None] = _ignore
    say: Callable[[str], None] = _ignore

    def run(self, job: Job) -> Result:
        """Whatever goes wrong with one job is its result, unless the call itself is wrong."""
        found = Evidence(asked=self.last)
        if not job.skip:
            with self._noting_failure(found):
                self._stages(job, found)
                found.finished = True
            with self._noting_failure(found):
                for symptom in symptoms(job, found) if self.finds_culprits else ():
                    self._look_into(symptom, job, found)
        return judge(job, found)

    @contextlib.contextmanager
    def _noting_failure(self, found: Evidence) -> Iterator[None]:
        try:
            yield
        except UsageError:
            raise
        except Exception as error:
            found.failure = self._explain(error)

    def folder(self, job: Job) -> Path:
        """Each choice of tools has a folder of its own, so that none undoes another's work."""
        tools = "" if job.tools == Tools() else "." + "-".join(vars(job.tools).values())
        return self.workspace.out / f"{_stem(job)}{tools}"

    def _enters(self, stage: Stage, job: Job, found: Evidence) -> bool:
        if stage > self.last:
            return False
        found.entered = stage
        self.on_stage(job, stage.name.lower())
        return True

    def _stages(self, job: Job, found: Evidence) -> None:
        self._enters(Stage.EXPORT, job, found)
        pte = self._export(job)
        program = Program.read(pte)
        origin = read_origin(program)
        if not origin.runs_on(job.target):
            raise PtesimError(
                f"{program.name} was compiled for {origin.target.name} and cannot run on "
                f"{job.target.name}: export the model again for that target"
            )
        if is_attached := _needs_a_test(job, program):
            from ptesim.stages.export.foreign.stage import attach

            pte = attach(job.export, pte, self.workspace.cache)
            program = Program(pte.read_bytes(), program.name)
        found.interface = read_interface(program)
        with locked(claim(self.folder(job))) as folder:
            copy = folder / f"{_stem(job)}.pte"
            # The user may have named that very copy, which must then stay as it is.
            is_source = job.source.path and job.source.path.resolve() == copy
            if (is_attached or job.source.kind != "pte") and not is_source:
                write_if_changed(pte := copy, program.data)
            if job.render.standalone:
                self._library(job, program, folder, found)
                return
            test = _test_for(job, program)
            found.review, found.artifact = review(program, test, origin, job.judge.tolerance), pte
            if job.target.has_firmware:
                self._firmware(job, program, test, origin, folder, found)
            elif self._enters(Stage.SIMULATE, job, found):
                from ptesim.stages.simulate.delegated import describe, execute

                found.delegate_simulator = describe(job.target)
                actual = execute(job.simulate, pte, self.workspace.cache)
                self._compare(job, program, test, actual, found)

    def _export(self, job: Job) -> Path:
        if job.source.kind == "pte":
            assert job.source.path
            return job.source.path
        from ptesim.stages.export.stage import export

        def say(text: str) -> None:
            self.say(f"{printable(job.source.name)} on {job.target.name}: {text}")

        # The outputs that the user expects are attached afterwards, as to any .pte.
        data = replace(job.export.data, expected=None)
        return export(replace(job.export, data=data), self.workspace.cache, say)

    def _look_into(self, symptom: Symptom, job: Job, found: Evidence) -> None:
        """Whatever comes of it, the verdict stands."""
        self.on_stage(job, "looking for the operator that differs")

        def run_in(out: Path, part: Job) -> Result:
            workspace = replace(self.workspace, out=out)
            return Pipeline(workspace=workspace, last=symptom.last, finds_culprits=False).run(part)

        folder = self.folder(job)
        pte = folder / f"{_stem(job)}.pte"
        try:
            culprit = culprit_of(job, symptom, pte, run_in, self.workspace.cache, folder)
            why = "no part of the model shows the fault when it is exported alone"
        except (PtesimError, OSError) as error:
            culprit, why = None, str(error)
        found.suspects += (culprit,) if culprit else ()
        note = f"the operator that differs in {job.source.name} was not found: {why}"
        found.notes += () if culprit else (note,)

    def _firmware(
        self,
        job: Job,
        program: Program,
        test: EmbeddedTest,
        origin: Origin,
        folder: Path,
        found: Evidence,
    ) -> None:
        if not self._enters(Stage.RENDER, job, found):
            return
        rendered = render(program, test, origin, job.render, folder, force=self.render_again)
        refuse_over_budget(rendered.product, rendered.loaded_weights, job.judge.budget)
        found.rendered, found.artifact = rendered, folder / "project"
        found.changed = rendered.changed if self.render_again else None

        if not self._enters(Stage.BUILD, job, found):
            return
        found.built = build(job.build, folder, rendered.files, self.workspace.cache)
        found.footprint = footprint(found.built, rendered, job.judge)
        image = folder / found.built.image
        found.artifact, found.log = image, folder / "build.log"

        if not self._enters(Stage.SIMULATE, job, found):
            return
        found.log = folder / "simulate.log"
        limited = with_time_limit(job.simulate, rendered.product, len(test.cases))
        found.run = simulate(
            limited,
            image,
            folder,
            self.workspace.cache,
            regions=found.footprint.region_of if found.footprint else {},
            uses_npu=origin.delegated,
            say=self.say,
        )
        expectation = Expectation(
            image_id=rendered.image_id, cases=len(test.cases), outputs=len(test.cases[0].outputs)
        )
        found.outcome = judge_log(found.run, expectation, functools.partial(locate, image))
        if actual := outputs.saved_outputs(folder / "run" / "outputs.bin", test, found.outcome):
            self._compare(job, program, test, actual, found)
            if job.render.trace and found.comparison and found.comparison.mismatch:
                from ptesim.stages.judge.trace.stage import first_divergence

                found.divergence = first_divergence(program, job.render, folder / "run")

    def _compare(
        self, job: Job, program: Program, test: EmbeddedTest, actual: Outputs, found: Evidence
    ) -> None:
        real = as_real(actual, test)
        found.comparison = compared = outputs.compare_run(program, test, real, job.judge)
        if test.meta and test.meta.is_attached:
            from ptesim.stages.judge import given, saved_arrays

            found.given = given.compare_with_given(program, test, actual, job.judge.tolerance)
            found.saved_outputs = saved_arrays.save(program, test, actual, self.folder(job))
        if stored := test.meta and test.meta.metric:
            found.metric = metric_on_device(stored, compared, real, job.export, self.folder(job))

    def _library(self, job: Job, program: Program, folder: Path, found: Evidence) -> None:
        from ptesim.stages.render.standalone import render_standalone

        self._enters(Stage.RENDER, job, found)
        files = render_standalone(program, job.render, job.source.name)
        found.library = write_folder(folder / "library", files, undo_edits=self.render_again)
        found.artifact = folder / "library"

    def _explain(self, error: Exception) -> Failure:
        if isinstance(error, PtesimError):
            return Failure(str(error), error.log, isinstance(error, UnrelatedError))
        if isinstance(error, OSError):
            message = f"{error.filename or self.workspace.out}: {error.strerror or error}"
            return Failure(message, unrelated=True)
        text = "".join(traceback.format_exception(error))
        folder = self.workspace.cache.entry(
            "crashes", digest(text), lambda folder: (folder / "traceback.log").write_text(text)
        )
        return Failure(f"ptesim has a bug: {error!r}", folder / "traceback.log", unrelated=True)


def _needs_a_test(job: Job, program: Program) -> bool:
    data = job.export.data
    if data.expected or (
        job.source.kind == "pte" and (data.cases or data.labels or data.reference)
    ):
        return True
    return not has_test(program) and (bool(program.bundle) or not job.render.standalone)


def _test_for(job: Job, program: Program) -> EmbeddedTest:
    test = read_test(program)
    calls_cmsis_nn = any(name.startswith("cortex_m::") for name in program.forward.operators)
    return for_cmsis_nn(test) if calls_cmsis_nn and job.tools.runtime == "executorch" else test


def _stem(job: Job) -> str:
    return f"{safe_name(job.source.name)}.{job.target.name}.{job.precision}"
