"""The judge stage: from the evidence to a result."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ptesim.job import Budget, Job
from ptesim.pte.meta import NO_REFERENCE
from ptesim.result import Result, StageError, Verdict
from ptesim.stages import Stage
from ptesim.stages.judge.accuracy import Options
from ptesim.stages.judge.culprits import error_at
from ptesim.stages.judge.evidence import Evidence
from ptesim.stages.judge.profile import Timing, other_memories, profile, timing
from ptesim.stages.judge.verdict import Findings, decide
from ptesim.tolerance import Tolerance

_MOST_CHANGES = 6
_REPLAY_NOTE = (
    "a file that is judged by its own replay shows that the device runs it rightly, but not that "
    "it is a good model: for that, give --expected or --reference"
)
_VELA_NOTE = (
    "a mismatch on an NPU can be Vela's own: see 'Where Vela departs from TOSA' in "
    "docs/npu-model.md"
)


def judge(job: Job, evidence: Evidence) -> Result:
    review, size, run = evidence.review, evidence.footprint, evidence.run
    outcome, compared = evidence.outcome, evidence.comparison
    meta, delegates = review.meta if review else None, evidence.delegate_simulator
    time = timing(job.judge, evidence)
    findings, given = _findings(job, evidence, time), evidence.given
    decision = decide(findings, job.judge)
    entered = evidence.entered if evidence.entered and job.target.has_firmware else Stage.EXPORT
    log = (evidence.failure and evidence.failure.log) or evidence.log
    return Result(
        model=job.source.name,
        target=job.target.name,
        precision=job.precision,
        verdict=decision.verdict,
        message=decision.message or _changes(evidence.changed),
        warnings=(*_warnings(evidence), *decision.warnings),
        notes=(*_notes(job, evidence), *time.notes, *other_memories(job.judge, meta)),
        stage=evidence.entered.name.lower() if evidence.entered else None,
        unrelated_error=findings.unrelated,
        runtime=_runtime(job, evidence),
        builder=job.tools.builder if entered >= Stage.BUILD else None,
        compiler=job.tools.compiler if entered >= Stage.BUILD else None,
        simulator=run.simulator if run else delegates.name if delegates else None,
        board=run.board if run else None,
        cpu=run.cpu if run else None,
        memory_mode=review.origin.memory_mode if review else None,
        versions={
            tool: version
            for source in (meta, evidence.built, delegates, run)
            if source
            for tool, version in source.versions.items()
        },
        inputs=evidence.interface.inputs if evidence.interface else (),
        outputs=evidence.interface.outputs if evidence.interface else (),
        instructions=findings.used.instructions,
        code_bytes=findings.used.code_bytes,
        model_bytes=size.model_bytes if size else None,
        ram_bytes=_variable_bytes(evidence),
        flash_bytes=findings.used.flash_bytes,
        total_ram_bytes=findings.used.ram_bytes,
        npu_cycles_estimate=meta.npu_cycles_estimate if meta else None,
        npu_system=meta.npu_system if meta else None,
        cycles_estimate=time.cycles,
        latency_ms_estimate=time.milliseconds,
        clock_hz=time.clock,
        npu_clock_hz=time.npu_clock,
        npu_cycles=run.npu_cycles if run else None,
        memory=size.regions if size else (),
        pools=outcome.pools if outcome else {},
        profile=profile(evidence),
        timeline=evidence.rendered.timeline if evidence.rendered else None,
        cases=review.cases if review else None,
        worst_error=_worst_error(evidence),
        mismatch=(compared and compared.mismatch) or (given.mismatch if given else None),
        blame=findings.blame,
        culprit=decision.culprit,
        layers=meta.layers if meta else (),
        sqnr_over_time=meta.sqnr_over_time if meta else (),
        search=findings.search,
        top1_float=meta.top1_float if meta else None,
        top1_device=findings.top1,
        metric=findings.metric,
        against_float=findings.against_float,
        operators=findings.operators,
        float_operators=meta.float_operators if meta else (),
        repairs=meta.repairs if meta else (),
        artifact=str(evidence.artifact) if evidence.artifact else None,
        saved_outputs=str(evidence.saved_outputs) if evidence.saved_outputs else None,
        log=str(log) if log else None,
        command=shlex.join(["ptesim", "run", *job.repeat]) if job.repeat else None,
    )


def _findings(job: Job, evidence: Evidence, time: Timing) -> Findings:
    review, outcome, compared = evidence.review, evidence.outcome, evidence.comparison
    meta = review.meta if review else None
    error = error_at(evidence.failure.message, evidence.suspects) if evidence.failure else None
    wrong = None
    if outcome and outcome.verdict is Verdict.ERROR:
        error = error or outcome.message
    elif compared and compared.problem:
        # The host's comparison can fail a test that the firmware passed, but never the reverse.
        wrong = "; ".join(filter(None, (compared.problem, evidence.divergence)))
    elif outcome and outcome.verdict is Verdict.FAIL:
        wrong = outcome.message
    return Findings(
        skip=job.skip,
        error=error,
        unrelated=bool(evidence.failure and evidence.failure.unrelated),
        finished=evidence.finished,
        ran=evidence.asked is Stage.SIMULATE,
        wrong=wrong,
        against_given=evidence.given.complaints if evidence.given else (),
        unchecked=_unchecked(evidence),
        own_tolerance=meta.tolerance if meta else Tolerance(),
        blame=_blame(evidence),
        against_float=_against_float(evidence),
        suspects=(*filter(None, [meta.weakest_layer if meta else None]), *evidence.suspects),
        search=meta.search if meta else None,
        options=Options(
            calibration=not (meta and meta.calibration_fits),
            a16w8=job.precision == "int8" and "a16w8" in job.target.precisions,
            in_halves=job.precision == "fp16",
        ),
        top1=compared.top1 if compared else None,
        metric=replace(meta.metric, on_device=evidence.metric) if meta and meta.metric else None,
        operators=review.operators if review else (),
        used=_used(evidence, time),
    )


def _blame(evidence: Evidence) -> tuple[StageError, ...]:
    meta = evidence.review.meta if evidence.review else None
    if meta is None:
        return ()
    last = evidence.comparison.error if evidence.comparison else None
    stages = (*meta.stages, last) if last and meta.precision != "fp32" else meta.stages
    return (*stages, evidence.given.error) if evidence.given and evidence.given.error else stages


def _against_float(evidence: Evidence) -> StageError | None:
    error = evidence.given.error if evidence.given else None
    if error and error.stage == "reference":
        return replace(error, stage="overall")
    return evidence.comparison.against_float if evidence.comparison else None


def _unchecked(evidence: Evidence) -> str | None:
    meta = evidence.review.meta if evidence.review else None
    if meta is None or meta.reference != NO_REFERENCE or evidence.given:
        return None
    saved = f". Its outputs are in {evidence.saved_outputs}" if evidence.saved_outputs else ""
    return f"it ran, with nothing to compare with: give it --expected or --reference{saved}"


def _used(evidence: Evidence, time: Timing) -> Budget:
    size, outcome = evidence.footprint, evidence.outcome
    variables = _variable_bytes(evidence)
    return Budget(
        npu_cycles_estimate=_npu_cycles(evidence),
        instructions=outcome.instructions if outcome else None,
        latency_ms_estimate=time.milliseconds,
        code_bytes=size.code_bytes if size else None,
        flash_bytes=size.code_bytes + size.model_bytes if size else None,
        ram_bytes=variables + size.loaded_bytes if size and variables else None,
    )


def _npu_cycles(evidence: Evidence) -> int | None:
    """A model for the CPU alone keeps to any budget for the NPU."""
    review = evidence.review
    if review and not review.origin.delegated:
        return 0
    return review.meta.npu_cycles_estimate if review and review.meta else None


def _variable_bytes(evidence: Evidence) -> int | None:
    stack = evidence.outcome.pools.get("stack") if evidence.outcome else None
    return evidence.footprint.static_ram_bytes + stack if evidence.footprint and stack else None


def _runtime(job: Job, evidence: Evidence) -> str | None:
    if evidence.entered in (None, Stage.EXPORT):
        return None
    if job.render.standalone:
        return "aot"
    return job.tools.runtime if job.target.has_firmware else None


def _worst_error(evidence: Evidence) -> float | None:
    if evidence.comparison and evidence.comparison.error:
        return evidence.comparison.error.max_error
    if evidence.given and evidence.given.error:
        return evidence.given.error.max_error
    return evidence.outcome.worst_error if evidence.outcome else None


def _warnings(evidence: Evidence) -> Iterator[str]:
    rendered, built = evidence.rendered, evidence.built
    for source in (evidence.review, evidence.library, rendered):
        yield from source.warnings if source else ()
    if rendered and built:
        edited = [name for name, digest in built.files.items() if digest != rendered.files[name]]
        if edited:
            yield f"built with your edits to {', '.join(edited)}"


def _notes(job: Job, evidence: Evidence) -> Iterator[str]:
    yield from evidence.run.notes if evidence.run else ()
    yield from evidence.notes
    on_npu = job.target.npu and evidence.review and evidence.review.origin.delegated
    if on_npu and evidence.comparison and evidence.comparison.mismatch:
        yield _VELA_NOTE
    meta = evidence.review.meta if evidence.review else None
    if meta and meta.reference == "replay" and not meta.given and evidence.comparison:
        yield _REPLAY_NOTE
    if meta and meta.metric and evidence.comparison and evidence.metric is None:
        yield "a .pte does not hold its metric's function, so the expected outputs' value stands in"


def _changes(names: Sequence[str] | None) -> str:
    if names is None:
        return ""
    more = f" and {len(names) - _MOST_CHANGES} more" if len(names) > _MOST_CHANGES else ""
    return f"changed {', '.join(names[:_MOST_CHANGES])}{more}" if names else "unchanged"
