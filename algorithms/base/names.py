"""Finding a name among others, as people spell it."""

from __future__ import annotations

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from algorithms.base.phrases import listed


def class_name(label: object) -> str:
    """A class or a category as people and files see it. h5py gives text as UTF-8 bytes."""
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


def class_key(level: str) -> str:
    """The same for spellings that differ only in case, spacing, letter width or a closing full stop."""
    return "".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".") or level


def indices_among(texts: Iterable[str], names: Sequence[str]) -> list[int]:
    """Each text's index by its spelling or, where that is clear, by its `class_key`; −1 for a stranger."""
    keys = [class_key(name) for name in names]
    counts, exact = Counter(keys), {name: k for k, name in enumerate(names)}
    loose = {key: k for k, key in enumerate(keys) if counts[key] == 1}
    return [exact[text] if text in exact else loose.get(class_key(text), -1) for text in texts]


def suggestion(wrong: str, names: Sequence[str]) -> str:
    folded = {name.casefold(): name for name in names}
    near = [f"“{folded[name]}”" for name in difflib.get_close_matches(wrong.casefold(), folded)]
    return f"Did you mean {' or '.join(near)}?" if near else f"It has: {listed(names, 20)}."
