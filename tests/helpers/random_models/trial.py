"""Takes one model from export to simulation, and says whose fault its result is.

Exports run in this process, which stays warm from one model to the next.
"""

import copy
import enum
import math
import re
from dataclasses import dataclass
from unittest import mock

import ptesim
from helpers.pte_files import pte_of
from helpers.random_models import noise
from helpers.random_models.shrinking import shrink
from helpers.tight_budgets import run_in_least_ram
from ptesim.stages.export import lowered, quantize, tosa  # noqa: F401  before `Quantized` is mocked
from ptesim.stages.export.halves import backend  # noqa: F401

# Above this, a difference is taken for rounding. Below it, it must be one that noise explains.
_CLEAN_DB = 30
_MARGIN_DB = 6
_CORES = ("m55", "m4", "m7", "m33")


class Outcome(enum.StrEnum):
    RIGHT = "right"
    LOSSY = "lossy"
    """The tools did right, but the network loses so much to rounding that its test fails."""
    REFUSED = "refused"
    """In plain words, with the source line."""
    ERROR = "error"
    """Any other failure to run."""
    WRONG = "wrong"


@dataclass(frozen=True)
class Trial:
    outcome: Outcome
    reason: str
    result: ptesim.Result

    @property
    def is_fault(self):
        return self.outcome in (Outcome.ERROR, Outcome.WRONG)

    @property
    def kind(self):
        """What two models that meet the same fault have in common."""
        return self.outcome, re.sub(r"[-\d.]+", "", self.reason)[:40]


def attempt(sketch, target, precision, out):
    """Leaves the model in `out`, as `seed_N.py`."""
    out.mkdir(parents=True, exist_ok=True)
    file = out / f"seed_{sketch.seed}.py"
    file.write_text(sketch.python())
    model, made = sketch.model(file), []
    model.module.eval()
    record = quantize.Quantized

    def recording(*arguments, **keywords):
        quantized = record(*arguments, **keywords)
        made.append(copy.deepcopy(quantized.program))
        return quantized

    with mock.patch.object(quantize, "Quantized", recording):
        result = ptesim.run(model, target, precision=precision, name="random", out=out)
    trial = Trial(*_judged(result, model, made[-1] if made else None), result)
    if target == "m55" and trial.outcome in (Outcome.RIGHT, Outcome.LOSSY):
        return _fault_in_least_ram(result, sketch.seed, out) or trial
    return trial


def _fault_in_least_ram(first, seed, out):
    """The same file runs once more, on each core in turn."""
    core = "m55" if first.precision == "fp16" else _CORES[seed % len(_CORES)]
    again = run_in_least_ram(pte_of(first), core, out / "least_ram")
    if again.verdict == "error" or (again.mismatch and not _may_decide_otherwise(again)):
        return Trial(Outcome.WRONG, f"on {core} in the least RAM: {again.message}", first)
    return None


def _may_decide_otherwise(result):
    return any("decisions that the rounding of halves" in each for each in result.warnings)


def smallest(sketch, trial, out):
    """The smallest model found that fails as `trial` did."""

    def fails_alike(candidate):
        result = trial.result
        return attempt(candidate, result.target, result.precision, out).kind == trial.kind

    return shrink(sketch, fails_alike)


def _judged(result, model, quantized):
    if result.verdict == "error":
        is_clear = re.search(r"seed_\d+\.py:\d+", result.message) and not re.search(
            r"[a-z](Error|Exception)\b", result.message
        )
        return Outcome.REFUSED if is_clear else Outcome.ERROR, result.message
    if result.mismatch and _may_decide_otherwise(result):
        return Outcome.LOSSY, result.message
    # There no device runs: the comparison is that of the lowering stage, which is judged below.
    is_of_lowering = result.target == "tosa" and quantized is not None
    if result.mismatch and not is_of_lowering:
        return Outcome.WRONG, f"the device differs from what export expects: {result.message}"
    sqnr = {each.stage: each.sqnr_db for each in result.blame if each.sqnr_db is not None}
    assert not result.mismatch or "lowering" in sqnr, result.blame
    lowering_db = sqnr.get("lowering", math.inf)
    unrounded_db = noise.sqnr_without_rounding(model, quantized) if quantized else math.inf
    if min(unrounded_db, lowering_db) < _CLEAN_DB:
        noise_db = noise.sqnr_under_noise(model)
        if unrounded_db < min(_CLEAN_DB, noise_db - _MARGIN_DB):
            return Outcome.WRONG, (
                f"the quantized graph computes another function: {unrounded_db:.1f} dB without "
                f"rounding, where noise leaves {noise_db:.1f} dB"
            )
        noise_db = min(noise_db, sqnr.get("quantization", math.inf))
        if quantized and lowering_db < noise_db - _MARGIN_DB:
            noise_db = min(noise_db, noise.sqnr_under_other_rounding(model, quantized))
        if lowering_db < min(_CLEAN_DB, noise_db - _MARGIN_DB):
            return Outcome.WRONG, (
                f"the lowered program differs from the quantized model: {lowering_db:.1f} dB, "
                f"where noise leaves {noise_db:.1f} dB"
            )
    if result.verdict == "pass":
        return Outcome.RIGHT, ""
    is_rounding = result.mismatch or "SQNR" in result.message
    return Outcome.LOSSY if is_rounding else Outcome.WRONG, result.message
