"""A finished rule as the files that would be saved, and as a preview of them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from algorithms.base.lazy import lazy
from workbench.analysis.entry import Entry
from workbench.analysis.outcome import Outcome
from workbench.analysis.provenance import stored_rule
from workbench.analysis.spelling import shell_line
from workbench.export import targets
from workbench.export.rulefile import StoredRule, encode, write_rule

MOST_LINES, MOST_LINE_LENGTH = 600, 240
_JSON_EXAMPLE = (
    "{}\n\nOr in Python, with Quadric installed:\n\nimport workbench\nworkbench.load_rule({!r}).predict(rows)\n"
)


@dataclass(frozen=True)
class ExportedFile:
    name: str
    text: str
    size: int  # bytes
    preview: str
    shortened: bool


@dataclass(frozen=True)
class ExportPreview:
    files: list[ExportedFile]
    example: ExportedFile  # of their use
    remarks: str


@dataclass(frozen=True, eq=False)
class Export:
    """A rule on its way to files. The methods are slow for a large rule, so call them on a worker."""

    outcome: Outcome
    entry: Entry
    format: str  # "json", or a key of TARGETS
    stem: str  # of the files' names

    def preview(self) -> ExportPreview:
        """Raises a `Refusal` if the target cannot hold the rule."""
        if self.format == "json":
            name = f"{self.stem}.json"
            example = _JSON_EXAMPLE.format(shell_line(["quadric", "apply", name, "new-parts.csv"]), name)
            return ExportPreview([_output(name, encode(self._stored).decode())], _output("", example), "")
        code = self._code
        files = [_output(name, content, code.preview) for name, content in code.files.items()]
        return ExportPreview(files, _output("", code.example), " ".join(code.remarks))

    def in_the_way(self, folder: Path) -> list[str]:
        """The files that writing code into `folder` would replace."""
        return [name for name in self._code.files if _is_taken(folder / name)]

    def write(self, place: Path) -> list[Path]:
        """Write the files and return their paths. `place` is the file for JSON, and the folder for code."""
        if self.format == "json":
            write_rule(self._stored, place)
            return [place]
        return self._code.write(place)

    @lazy
    def _stored(self) -> StoredRule:
        return stored_rule(self.outcome, self.entry)

    @lazy
    def _code(self) -> targets.Code:
        return targets.generate(self._stored, self.format, self.stem)


def size_text(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 0.1):.1f} kB"


def _output(name: str, content: str | bytes, instead: str = "") -> ExportedFile:
    """A file that is not text is shown as `instead`."""
    text, size = (content, len(content.encode())) if isinstance(content, str) else (instead, len(content))
    lines = text.split("\n", MOST_LINES)
    shown = [line if len(line) <= MOST_LINE_LENGTH else f"{line[:MOST_LINE_LENGTH]}…" for line in lines[:MOST_LINES]]
    if rest := "".join(lines[MOST_LINES:]).count("\n"):
        shown.append(f"… and {rest:,} more lines")
    preview = "\n".join(shown)
    return ExportedFile(name, text, size, preview, preview.rstrip("\n") != text.rstrip("\n"))


def _is_taken(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False  # the write then fails, and says why
