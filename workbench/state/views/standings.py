"""Every method on the same folds. The evidence is kept, so that a change of cost refits nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from algorithms.compare import Trial
from algorithms.methods import AnyLearner, Method
from workbench.analysis.outcome import Outcome
from workbench.analysis.pipeline import kind_chosen
from workbench.analysis.problem import Problem
from workbench.analysis.settings import Settings
from workbench.quantities import quantity
from workbench.state.views.bars import BarRow, Bars
from workbench.state.views.naming import option_phrases, own_options

# Times the middle method's upper bound. Worse ones run off the end, so that the good ones can be told apart.
WIDEST = 1.5


def with_present(done: Mapping[AnyLearner, Trial], outcome: Outcome | None) -> dict[AnyLearner, Trial]:
    """The finished trials, and one for the present rule if it has been judged on the same folds already."""
    bases = {trial.held_out.description for trial in done.values() if trial.held_out}
    if outcome and (learner := outcome.fitted.learner):
        held_out = outcome.fitted.held_out
        if held_out and held_out.description in bases:
            return {learner: Trial(learner, "", held_out, outcome.rule.size), **done}
    return dict(done)


def standings(
    problem: Problem,
    settings: Settings,
    learners: Sequence[AnyLearner],
    done: Mapping[AnyLearner, Trial],
    present: AnyLearner | None,
) -> Bars:
    """The table of methods. Slow, since it judges every trial under the present stakes."""
    kind = kind_chosen(settings, problem)
    evidence = {learner: found for learner in learners if learner in done and (found := done[learner].held_out)}
    scores = {learner: kind.scores(problem, found, settings.stakes) for learner, found in evidence.items()}
    risks = {learner: (own[kind.measure], own[f"{kind.measure}_interval"]) for learner, own in scores.items()}
    risks = {learner: risk for learner, risk in risks.items() if math.isfinite(risk[0])}
    least = min((risk for risk, _ in risks.values()), default=0.0)
    highs = sorted(high for _, (_, high) in risks.values()) or [1.0]
    reach = min(highs[-1], WIDEST * highs[len(highs) // 2]) or 1.0
    figure, meaning, number, _ = kind.yardstick(problem, settings.stakes, least)
    basis = next((found.description for found in evidence.values()), "")

    def row(learner: AnyLearner) -> BarRow:
        trial, method = done.get(learner), kind.methods[learner.method]
        title, summary = _title(learner, method), method.summary
        if trial is None or learner not in risks:
            remark, cause = ("no rule", trial.error or "No row got a prediction.") if trial else ("…", summary)
            cells = (title, "", "", "", "")
            return BarRow(cells, f"{title}\n{cause}", remark=remark, present=learner == present, subject=learner)
        (risk, (low, high)), judged = risks[learner], evidence[learner].description
        seconds = "" if trial.seconds is None else quantity(float(f"{max(trial.seconds, 0.001):.2g}"), "s")
        return BarRow(
            (title, number(risk) + "*" * (judged != basis), "", f"{trial.size:,}", seconds),
            f"{title}\n{summary}\n95% interval {number(low)} to {number(high)}, judged on {judged}.",
            risk / reach,
            (low / reach, high / reach),
            order=(risk, risk, trial.size, trial.seconds or 0),
            present=learner == present,
            best=number(risk) == number(least),
            subject=learner,
        )

    headings = (
        ("Method", "Click a method, or press Enter on it, to make it the rule."),
        (figure, f"{meaning}, on rows that the rule had not seen."),
        ("Interval", "Methods whose 95% intervals mostly overlap are about as good. The scale starts at zero."),
        ("Size", "How many numbers the rule stores."),
        ("Time", "For one fit."),
    )
    others = sorted({found.description for found in evidence.values()} - {basis})
    caption = f"{meaning}, on {basis}." + "".join(f" * {other.capitalize()}." for other in others) if basis else ""
    return Bars(headings, tuple(map(row, learners)), caption)


def _title(learner: AnyLearner, method: Method) -> str:
    """A method's title or, if it has options of its own, its short name and those options."""
    phrases = option_phrases(learner.options, list(own_options(learner.options)))
    return ", ".join([learner.method, *phrases]) if phrases else method.title
