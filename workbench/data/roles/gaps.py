"""Leaving out the features whose gaps would cost too many rows."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

import numpy as np

from algorithms.base.notes import Note, Topic, as_note
from algorithms.base.phrases import counted, listed
from workbench.data.roles.looks import Look

LEAST_READINGS, LEAST_SHARE = 10, 0.02


class _Unproposed(Note):
    reason: str
    names: Sequence[str]

    def __new__(cls, reason: str, names: Sequence[str] = ()) -> _Unproposed:
        note = super().__new__(cls, f"Not proposed as features, since {reason}: {listed(names)}.", Topic.proposal)
        assert isinstance(note, _Unproposed)
        note.reason, note.names = reason, names
        return note

    def __getnewargs__(self) -> tuple[str, Sequence[str]]:  # type: ignore[override]
        return self.reason, self.names


def still_true(notes: Sequence[str], chosen: Container[str]) -> Iterator[str]:
    """The notes, without what they said of columns to which the user has since given a role."""
    for note in notes:
        if isinstance(note, _Unproposed):
            if names := [name for name in note.names if name not in chosen]:
                yield _Unproposed(note.reason, names)
        elif as_note(note).topic != Topic.gap_count:  # a fit counts the gaps in the features that it reads
            yield note


def nearly_empty(features: Sequence[Look], notes: list[str]) -> list[Look]:
    """The features to leave out of a classifier, which learns from rows with gaps: those with next to no readings."""
    left_out = [
        look
        for look in features
        if look.present < min(max(LEAST_READINGS, LEAST_SHARE * len(look.column.values)), look.gaps / 4)
        and _has_rival(look, features)
    ]
    if left_out:
        notes.append(_Unproposed("they have almost no readings", [look.column.name for look in left_out]))
    return left_out


def sparse(features: Sequence[Look], notes: list[str]) -> list[Look]:
    """The features to leave out of a regression, emptiest first, so that most rows are complete."""
    gappy = sorted((look for look in features if look.gaps), key=lambda look: look.gaps)
    if not gappy:
        return []
    rows = len(gappy[0].column.values)
    lacking, left_out = np.zeros(rows, bool), list[Look]()
    for look in gappy:
        wider = lacking | look.column.gaps()
        bearable = 0.2 if look.gaps > max(2, rows / 20) else 0.5
        if (
            np.count_nonzero(wider) > bearable * rows
            and len(left_out) < len(features) - 1
            and _has_rival(look, features)
        ):
            left_out.append(look)
        else:
            lacking = wider
    if left_out:
        names = [look.column.name for look in sorted(left_out, key=lambda look: look.place)]
        notes.append(_Unproposed("too many rows would be lost to their gaps", names))
    if count := int(np.count_nonzero(lacking)):
        notes.append(Note(f"The proposed features have gaps in {count:,} of {counted(rows, 'row')}.", Topic.gap_count))
    return left_out


def _has_rival(look: Look, features: Sequence[Look]) -> bool:
    """Whether leaving it out could save any rows at all."""
    return any(other.gaps < look.gaps for other in features)
