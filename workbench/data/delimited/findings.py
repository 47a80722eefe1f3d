"""What was wrong with a file's lines, gathered while reading and put into words afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from algorithms.base.notes import doubt
from algorithms.base.phrases import counted, listed

_NAMED_LINES = 50


@dataclass
class Tally:
    """How often something happened, and where first."""

    count: int = 0
    line: int = 0
    text: str = ""

    def add(self, line: int, text: str, count: int = 1) -> None:
        if not self.count or (count and line < self.line):
            self.line, self.text = line, text
        self.count += count

    def merge(self, later: Tally) -> None:
        self.add(later.line, later.text, later.count)

    def __str__(self) -> str:
        return f"{'first ' * (self.count > 1)}line {self.line}: “{excerpt(self.text)}”"


@dataclass
class LineList:
    """How many lines there were, and the numbers of the first."""

    count: int = 0
    numbers: list[int] = field(default_factory=list)

    def add(self, numbers: Sequence[int]) -> None:
        self.merge(LineList(len(numbers), list(numbers)))

    def merge(self, other: LineList) -> None:
        self.count += other.count
        self.numbers = sorted(self.numbers + other.numbers)[:_NAMED_LINES]

    def __str__(self) -> str:
        more = [f"{self.count - len(self.numbers):,} more"] * (self.count > len(self.numbers))
        return f"line{'s' * (self.count > 1)} {listed([*map(str, self.numbers), *more], _NAMED_LINES + 1)}"


@dataclass
class LineFaults:
    """The lines and cells of a table that could not be read as they stood."""

    skipped: Tally = field(default_factory=Tally)
    ragged: Tally = field(default_factory=Tally)
    empty: LineList = field(default_factory=LineList)
    hidden: LineList = field(default_factory=LineList)
    flagged: Tally = field(default_factory=Tally)
    # A 1.018 far down a file of whole numbers.
    unsettled: Tally = field(default_factory=Tally)
    strays: dict[int, Tally] = field(default_factory=dict)
    # The numbers and texts of lines that are no rows, and may hold limits: among the rows, and at the table's edge.
    summary: list[tuple[int, str]] = field(default_factory=list)
    footer: list[tuple[int, str]] = field(default_factory=list)

    def stray(self, index: int) -> Tally:
        return self.strays.setdefault(index, Tally())

    def merge(self, later: LineFaults) -> None:
        for name, tally in vars(later).items():
            if isinstance(tally, Tally | LineList):
                getattr(self, name).merge(tally)
        self.summary += later.summary
        self.footer += later.footer
        for index, tally in later.strays.items():
            self.stray(index).merge(tally)

    def doubts(self) -> tuple[str, ...]:
        line, text = self.unsettled.line, self.unsettled.text
        told = f"{text} in line {line} was read as a fraction. If its point marks thousands, set the thousands mark."
        return (doubt(told, "thousands"),) if self.unsettled.count else ()

    def notes(self, names: Sequence[str], limit_lines: Sequence[int]) -> list[str]:
        """The findings in words. `names` has a name for each field, empty for those not worth a note."""
        notes = [
            f"{names[index]} has {counted(tally.count, 'cell')} with no number, read as missing ({tally})."
            for index, tally in sorted(self.strays.items())
            if names[index]
        ]
        if len(notes) > 10:
            notes[9:] = [f"{len(notes) - 9} more columns have cells with no number, read as missing."]
        if self.flagged.count:
            notes.append(f"Read {counted(self.flagged.count, 'flagged reading')} without the flag ({self.flagged}).")
        summary, footer, taken = Tally(), Tally(), set(limit_lines)
        for tally, lines in ((summary, self.summary), (footer, self.footer)):
            for number, text in dict(lines).items():
                if number not in taken:
                    tally.add(number, text)
        if own := sorted(taken & dict(self.summary + self.footer).keys()):
            notes.append(f"Read spec limits from {LineList(len(own), own[:_NAMED_LINES])}.")
        sayings = (
            (self.ragged, "The readings of {} with too few or too many cells were read as missing"),
            (self.skipped, "Left out {} of other text among the rows"),
            (summary, "Left out {} of totals among the rows"),
            (footer, "Left out {} of totals, remarks or incomplete data at the edge of the table"),
        )
        return notes + [
            f"{text.format(counted(tally.count, 'line'))} ({tally})." for tally, text in sayings if tally.count
        ]


def excerpt(text: str) -> str:
    shown = " ".join("".join(letter if letter.isprintable() else " " for letter in text[:200]).split())
    return shown if len(shown) <= 40 else shown[:39] + "…"
