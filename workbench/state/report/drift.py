"""The report's part on whether the process has moved since an applied rule was learnt."""

from __future__ import annotations

from workbench.analysis.drift import NO_BASELINE, drift_of, has_baseline
from workbench.analysis.outcome import Outcome
from workbench.export.report_parts import Part, Table, Text

MOST_LINES = 50


def drift(outcome: Outcome) -> tuple[list[Part], list[Part]]:
    """A warning to stand above the signatures, if the process has moved; and the section."""
    if not (applied := outcome.fitted.applied):
        return [], []
    if not has_baseline(applied.stored):
        return [], [Text(NO_BASELINE, "muted")]
    found = drift_of(applied.stored, outcome.problem.dataset)
    parts: list[Part] = [Text(found.headline, "finding" if found.drifted else "plain")]
    if table := found.table:
        parts.append(Table(table[: MOST_LINES + 1], (0, 1, 4, 5)))
    if (more := len(table) - 1 - MOST_LINES) > 0:
        parts.append(Text(f"The {more:,} least sure are not listed.", "muted"))
    parts += [*map(Text, found.consequences), *(Text(note, "note") for note in found.doubts)]
    return [Text(found.headline, "note")] if found.drifted else [], parts
