"""What Result says first of a finished rule on new rows: whether they have moved, and any trouble in following them."""

from __future__ import annotations

from workbench.analysis.drift import NO_BASELINE, DriftReport, has_baseline
from workbench.state.judging import meets_new_rows
from workbench.state.snapshot import Snapshot
from workbench.ui.rich_text import note, paragraph

CHART = "chart-"  # a link, followed by the place of a move
MOST_MOVES = 4


def drift_pieces(snapshot: Snapshot) -> list[str]:
    entry, following, pieces = snapshot.entry, snapshot.following, list[str]()
    if following and snapshot.is_followed:
        pieces += map(note, [following.text] * bool(following.outage) + list(following.notices[-2:]))
    if snapshot.drift:
        pieces += [*_verdict(snapshot.drift), paragraph("The rule on these rows", "heading")]
    elif entry and (rule := entry.applied) and not has_baseline(rule.stored) and meets_new_rows(rule, entry.raw):
        pieces.append(paragraph(NO_BASELINE, "muted"))
    return pieces


def move_behind(link: str, snapshot: Snapshot) -> str:
    """The measurement that one of these links is about, or nothing."""
    moves = snapshot.drift.drift.moves if snapshot.drift else ()
    return next((move.name for place, move in enumerate(moves) if link == f"{CHART}{place}"), "")


def _verdict(found: DriftReport) -> list[str]:
    if not found.drifted:
        return [paragraph(found.headline, "words"), *(paragraph(text, "muted") for text in found.consequences)]
    count = len(found.drift.moves)
    sentences = enumerate(found.sentences[: min(count, MOST_MOVES)])
    more = [f"There are {count - MOST_MOVES:,} more. The report lists them."] * (count > MOST_MOVES)
    return [
        note(found.headline),
        *(paragraph(text, "", (f"{CHART}{place}", "Show")) for place, text in sentences),
        *map(paragraph, (*more, *found.consequences)),
        *(paragraph(text, "muted") for text in found.notes),
    ]
