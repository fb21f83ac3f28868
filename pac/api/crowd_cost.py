"""Work out what `crowd` would cost and promise on a log in which an audit found a leak."""

from dataclasses import dataclass, replace

import pandas as pd

from pac.api.run import Run, RunOptions
from pac.api.whole_log import window_advice
from pac.checks.certificate import certify
from pac.checks.doubt_words import gaps, meanings
from pac.model.errors import InputError
from pac.model.policy import Policy
from pac.score import Evaluator, Score

_DOUBTS = 0.5, 0.95
"""It tries the first of these that is above what the audited release was made for."""


@dataclass(frozen=True, kw_only=True)
class CrowdCost:
    doubt: float
    qos: float | None
    """None if `crowd` cannot show any doubt on this log."""
    advice: str


def crowd_cost(
    events: pd.DataFrame, policy: Policy, options: RunOptions, audited: Run, score: Score
) -> CrowdCost | None:
    """Run `crowd` on the events. Return None if the audited release has a high doubt already."""
    before = audited.outcome.log_edit
    doubt = next((each for each in _DOUBTS if not before or each > before.doubt), None)
    if doubt is None:
        return None
    params = {**((options.params or {}) if before else {}), "doubt": doubt}
    options = replace(options, mechanism="crowd", params=params, keep=(), keep_all=False)
    try:
        run = Run.of(events, policy, replace(options, history=None))
    except InputError as error:
        return CrowdCost(doubt=doubt, qos=None, advice=f"crowd cannot help here: {error}.")
    stream, release = run.log.stream, run.outcome.release
    certificate = certify(stream, release, run.log.policy)
    if certificate.doubt is None:
        advice = f"crowd cannot help here: {next(gaps(certificate))}."
        return CrowdCost(doubt=doubt, qos=None, advice=advice)
    qos = Evaluator(stream, run.log.policy).score(release).qos
    sentences = [
        f"With --mechanism crowd --param doubt={doubt}, this log would keep a qos of {qos:.3f} "
        f"instead of {score.qos:.3f}.",
        *(f"For {name!r}, {words}." for name, words in meanings(certificate).items()),
        *(f"But {gap}." for gap in gaps(certificate)),
        *(f"But {advice}." for advice in window_advice(len(stream), certificate, qos)),
    ]
    if not before:
        sentences.append(
            "It keeps only the events of public matches, and not their times or values."
        )
    return CrowdCost(doubt=doubt, qos=qos, advice=" ".join(sentences))
