"""A finished rule as the files that would be saved, and as a preview of them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from workbench.analysis.entry import Entry
from workbench.analysis.outcome import Outcome
from workbench.analysis.provenance import stored_rule
from workbench.export import targets
from workbench.export.rulefile import encode, write_rule

MOST_LINES, MOST_LINE_LENGTH = 600, 240


@dataclass(frozen=True)
class ExportedFile:
    name: str
    text: str
    size: int  # bytes
    preview: str
    shortened: bool


@dataclass(frozen=True, eq=False)
class Export:
    """A rule on its way to files. The methods are slow for a large rule, so call them on a worker."""

    outcome: Outcome
    entry: Entry
    format: str  # "json", or a key of TARGETS
    stem: str  # of the files' names

    def outputs(self) -> list[ExportedFile]:
        stored = stored_rule(self.outcome, self.entry)
        if self.format == "json":
            return [_output(f"{self.stem}.json", encode(stored).decode())]
        return [_output(name, text) for name, text in targets.generate(stored, self.format, self.stem).items()]

    def in_the_way(self, folder: Path) -> list[str]:
        """The files that writing code into `folder` would replace."""
        return [output.name for output in self.outputs() if _is_taken(folder / output.name)]

    def write(self, place: Path) -> list[Path]:
        """Write the files and return their paths. `place` is the file for JSON, and the folder for code."""
        stored = stored_rule(self.outcome, self.entry)
        if self.format == "json":
            write_rule(stored, place)
            return [place]
        return targets.write_code(stored, self.format, place, self.stem)


def size_text(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 0.1):.1f} kB"


def _output(name: str, text: str) -> ExportedFile:
    lines = text.split("\n", MOST_LINES)
    shown = [line if len(line) <= MOST_LINE_LENGTH else f"{line[:MOST_LINE_LENGTH]}…" for line in lines[:MOST_LINES]]
    if rest := "".join(lines[MOST_LINES:]).count("\n"):
        shown.append(f"… and {rest:,} more lines")
    preview = "\n".join(shown)
    return ExportedFile(name, text, len(text.encode()), preview, preview.rstrip("\n") != text.rstrip("\n"))


def _is_taken(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False  # the write then fails, and says why
