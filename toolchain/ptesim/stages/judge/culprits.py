"""Names the operator to blame in the message of a failure or a warning."""

from collections.abc import Sequence
from dataclasses import replace

from ptesim.errors import WAY_ROUND
from ptesim.result import Culprit
from ptesim.stages.judge.accuracy import Complaint


def blamed(
    complaints: Sequence[Complaint], suspects: Sequence[Culprit]
) -> tuple[list[Complaint], Culprit | None]:
    """Each suspect is named once, in its stage's gravest complaint. The first is the culprit."""
    waiting = {each.stage: each for each in suspects}
    named, culprits = [], []
    for complaint in sorted(complaints, key=lambda each: not each.fatal):
        if suspect := waiting.pop(complaint.stage, None):
            culprits.append(suspect)
            complaint = replace(complaint, text=f"{complaint.text}; {_sentence(suspect)}")
        named.append(complaint)
    return named, culprits[0] if culprits else None


def error_at(error: str, suspects: Sequence[Culprit]) -> str:
    """An error, with the operator that testing parts of the model found behind it, if any."""
    for culprit in suspects:
        shown = f"{culprit.reason}, as {culprit.reproducer} shows"
        error += f"; the first operator that fails is {_place(culprit)}: {shown}. {WAY_ROUND}"
    return error


def _place(culprit: Culprit) -> str:
    at = f" at {culprit.source}" if culprit.source else ""
    return f"{culprit.module} ({culprit.operator}{at})" if culprit.module else culprit.operator + at


def _sentence(culprit: Culprit) -> str:
    place = _place(culprit)
    if culprit.stage == "quantization":
        return f"the layer that loses most is {place}: {culprit.reason}"
    shown = f", as {culprit.reproducer} shows" if culprit.reproducer else ""
    return f"the first operator that differs is {place}: {culprit.reason}{shown}"
