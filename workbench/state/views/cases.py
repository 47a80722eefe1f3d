"""The case of a threshold in words: two limits, one, or none."""

from __future__ import annotations

import math
from collections.abc import Sequence

from algorithms.base.phrases import listed, opening
from algorithms.models.line import Intervals
from workbench.analysis.problem import Problem
from workbench.quantities import limit_text
from workbench.state.views.profile import Profile
from workbench.state.views.ruler import Ruler

REACH = 0.04  # a limit this far beyond the ends of the ruler is still in the picture


def in_range(ruler: Ruler, limit: float) -> bool:
    return bool(-REACH <= ruler.position(limit) <= 1 + REACH)


def spec_in_words(limits: Sequence[float], ruler: Ruler) -> str:
    """A caption on a lower and an upper spec limit, which are infinite where there is none. Empty without the pair."""
    low, high = [
        limit_text(float(ruler.reading(limit)), ruler.feature.unit) if math.isfinite(limit) else "" for limit in limits
    ] or ["", ""]
    span = f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
    return f"Spec: {span}." * bool(low or high)


def why_no_limits(problem: Problem, profile: Profile) -> str:
    if not problem.label:
        return "With a label, the best limits appear here."
    if profile.ruler.feature.categories:
        return "Categories have no order, so they take no limits."
    counts = problem.sample.counts
    lacking = [name for k, name in enumerate(problem.spoken_classes) if counts[k] and k not in profile.classes]
    if lacking and len(profile.classes) < 2:
        return (
            f"No row of {listed(lacking, joint='or')} has a reading here, so there is nothing to put a limit between."
        )
    if profile.densities is not None:
        return "Limits appear here once there is a rule."
    return "Limits need rows of two classes that vary along this line."


def case_in_words(intervals: Intervals, names: Sequence[str], ruler: Ruler, explain: bool) -> str:
    """A caption on how many limits there are and who wins where. With `explain` it adds why the curves cross so."""
    winners = ["no decision" if k is None else names[k] for k in intervals.winners]
    limits = intervals.limits
    if not limits:
        why = " Its curve is higher everywhere, so measuring changes nothing."
        return f"No limit: always {winners[0]}.{why * (explain and intervals.winners[0] is not None)}"
    if len(limits) == 1:
        return f"One limit: {winners[0]} below it, {winners[1]} above."
    if len(limits) > 2 or winners[0] != winners[2]:
        count = "Two" if len(limits) == 2 else len(limits)
        return f"{count} limits." + " Each stretch goes to the class whose curve is highest there." * explain
    outer, inner, _ = winners
    low, high = (in_range(ruler, limit) for limit in limits)
    if low != high:
        below, above, far = (outer, inner, limits[1]) if low else (inner, outer, limits[0])
        again = f"{outer} wins again {'above' if low else 'below'} {ruler.text(far)}"
        return f"Two limits, one far off: {below} below, {above} above. {opening(again)}."
    why = f"{outer} is more spread out, so it wins on both sides." if explain else f"{outer} on both sides."
    return f"Two limits{'' if low else ', both far off'}: {inner} between them. {why}"
