"""What Quadric remembers on this computer alone, in the user folder: small tables of text by key."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from workbench.folders import user_folder


def recall(topic: str) -> dict[str, str]:
    """All that is remembered of a topic. A line that a crash cut short is skipped."""
    table: dict[str, str] = {}
    with suppress(OSError), _file(topic).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, TypeError):
                table |= json.loads(line)
    return table


def remember(topic: str, entries: dict[str, str]) -> None:
    """Adds a line, so that running copies lose nothing of each other's. A read-only user folder is no error."""
    if entries:
        with suppress(OSError):
            user_folder().mkdir(parents=True, exist_ok=True)
            with _file(topic).open("a", encoding="ascii") as lines:
                lines.write(f"\n{json.dumps(entries)}")


def _file(topic: str) -> Path:
    return user_folder() / f"{topic}.jsonl"
