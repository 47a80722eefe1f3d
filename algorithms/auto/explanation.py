"""What the search chose and why, as a sentence and as a chart."""

from __future__ import annotations

from collections.abc import Sequence

from algorithms.assess.bench import CLEARLY, Bench
from algorithms.auto.candidates import Candidate, Family
from algorithms.base.phrases import counted, listed, percent, spoken
from algorithms.base.traces import Chart
from algorithms.checklist.method import in_brief
from algorithms.rules.fits import Fit

SCALES = {"plain": "on the readings", "unskewed": "with long tails drawn in", "ranks": "on the order of the readings"}
FAMILIES = {
    Family.LIMITS: "limits on one feature",
    Family.SHAPED_LIMITS: "limits from smoothed histograms",
    Family.CHECKLIST: "a checklist",
    Family.LINEAR: "a straight boundary",
    Family.QUADRATIC: "a curved boundary",
    Family.MIXTURE: "a mixture of clusters",
    Family.TREES: "a sum of shallow trees",
    Family.NETWORK: "a radial basis network",
    Family.WINDOWS: "nearness to stored rows",
    Family.AVERAGE: "an average of rules",
}
BRIEF_NAMES = {  # for a legend
    Family.LIMITS: "limits",
    Family.SHAPED_LIMITS: "shaped limits",
    Family.CHECKLIST: "checklist",
    Family.LINEAR: "straight",
    Family.QUADRATIC: "curved",
    Family.MIXTURE: "clusters",
    Family.TREES: "trees",
    Family.NETWORK: "network",
    Family.WINDOWS: "stored rows",
    Family.AVERAGE: "average",
}
UNJUDGED = "Chose a straight boundary on every feature: there are too few rows to try one rule against another."
SCORE = "error score (held-out; 1 is no rule at all)"
BY_CANDIDATE = Chart("Rules tried", "candidate, from simple to flexible", SCORE)
BY_FEATURES = Chart("Choice of features", "features", SCORE)


def record(bench: Bench, candidates: Sequence[Candidate], winner: Candidate) -> None:
    """Plot each candidate's score in the journal, and mark the winner."""
    journal = bench.monitor.journal
    for place, candidate in enumerate(sorted(candidates, key=lambda candidate: candidate.complexity), 1):
        journal.point(BY_CANDIDATE, BRIEF_NAMES[candidate.family], place, bench.score(candidate.losses))
        if candidate is winner:
            journal.choose(BY_CANDIDATE, BRIEF_NAMES[candidate.family], place)


def explained(bench: Bench, candidates: Sequence[Candidate], winner: Candidate, fit: Fit, asked: bool = False) -> str:
    """The sentence that says which rule was chosen, and why. Its family may have been `asked` for."""
    reason = "the best of the kind that was asked for" if asked else _reason(bench, candidates, winner)
    if winner.family == Family.CHECKLIST:
        return f"Chose a checklist of {in_brief(fit)}: {reason}."
    view, total = winner.view, len(bench.sample.features)
    names = view.sample.features
    rule = "limits" if winner.family == Family.LIMITS else FAMILIES[winner.family]
    if winner.members:
        rule = f"the average of {listed([FAMILIES[family] for family in winner.members])}"
    if isinstance(counts := fit.chosen.get("components"), tuple):
        split = [
            f"{count} for {name}" for name, count in zip(spoken(view.sample.classes), counts, strict=True) if count > 1
        ]
        rule += f" ({listed(split)})" if split else ""
    features = f"all {total} features" if names == bench.sample.features and total > 3 else listed(names, 6)
    if view.scale == "ranks":
        features = f"{features}, going by the order of the readings"
    elif skewed := [name for name, warp in zip(names, view.warps, strict=True) if warp]:
        features += f", with the long tails of {listed(skewed, 4)} drawn in"
    return f"Chose {rule} on {features}: {reason}.{_dropped(bench, winner)}"


def _reason(bench: Bench, candidates: Sequence[Candidate], winner: Candidate) -> str:
    where = "on held-out " + {"grouped": "batches", "contiguous": "stretches"}.get(bench.folds.kind, "rows")
    if bench.rivals(bench.guess, winner.losses, CLEARLY):
        return f"{where} no rule did clearly better than a constant decision, so do not rely on it"
    simpler = [c for c in candidates if c.family != winner.family and c.complexity < winner.complexity]
    runner_up = min(simpler, key=lambda candidate: bench.score(candidate.losses), default=winner)
    gain = round(1 - bench.score(winner.losses) / bench.score(runner_up.losses), 2)
    if gain <= 0:
        return f"{where}, at these costs, nothing more elaborate did clearly better"
    rule = FAMILIES[runner_up.family]
    return f"{where}, at these costs, it scored {percent(min(gain, 0.99))} better than the best simpler rule, {rule}"


def _dropped(bench: Bench, winner: Candidate) -> str:
    dropped = [name for j, name in enumerate(bench.sample.features) if j not in winner.view.columns]
    if not dropped or max(winner.view.columns) >= len(bench.sample.features):  # a formula may read them
        return ""
    return f" {listed(dropped) if len(dropped) <= 3 else 'The other ' + counted(len(dropped), 'feature')} did not help."
