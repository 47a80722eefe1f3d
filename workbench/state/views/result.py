"""The sentences in Result that are slow to work out: what an applied rule decided, and a rule's true risk."""

from __future__ import annotations

from algorithms.synthetic import Plant, Truth
from workbench.analysis.applying import Counts
from workbench.analysis.outcome import Outcome
from workbench.analysis.wording import risk_number, risk_text
from workbench.data.folders import FEW_FILES
from workbench.data.steps.windows import file_column
from workbench.quantities import quantity

CONTROL_ROWS = 20_000
MOST_WORK = 2e8  # control rows × numbers in the model


def extra_lines(outcome: Outcome, truth: Truth | Plant | None) -> tuple[str, ...]:
    rule, lines = outcome.classifier, []
    if outcome.fitted.held_out is None and (outcome.fitted.applied or not outcome.problem.truth):
        counts = Counts().add(results := outcome.rule.results(outcome.problem.matrix))
        if (files := file_column(outcome.problem.dataset)) and len(outcome.problem.dataset.sources) <= FEW_FILES:
            counts.add_recordings(files, results)
        lines += f"{outcome.problem.dataset.name} has {counts.text}".split("\n")
    if isinstance(truth, Plant):
        lines.append(f"The noise alone is {quantity(truth.noise_floor, truth.target.unit)}: no rule can do better.")
    elif isinstance(truth, Truth) and rule:
        policy = rule.policy
        control = truth.control(int(min(CONTROL_ROWS, MOST_WORK / rule.size)), seed=1)
        least = truth.bayes_risk(policy).value
        own = least + control.excess_risk(rule.decide(control.points.T).choices, policy).value
        best = f"{risk_number(least, policy)} for the best possible rule"
        lines.append(f"In truth {risk_text(own, policy)}, against {best}.")
    return tuple(lines)
