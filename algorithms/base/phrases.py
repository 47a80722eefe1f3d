"""Small pieces of English for notes and messages."""

import re
from collections.abc import Sequence

_ANSWERS = frozenset({"yes", "no", "true", "false"})
_PLAIN_LABELS = frozenset({"", "class", "classes", "label", "labels", "target", "y"})
_NAMELESS = re.compile(r"\bcolumn \d+$")  # as a reader calls a column that has no heading


def listed(names: Sequence[str], most: int = 5, joint: str = "and") -> str:
    """'A', 'A and B', 'A, B and C', or the first few and how many more."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return f"{', '.join(shown[:-1])} {joint} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """A share as a percentage of about two digits, never rounded to 0% or 100%."""
    if 0.99 < share < 1:
        return f"{min(100 * share, 99.99):.2f}%"
    if 0 < share < 1e-6:
        return "under 0.0001%"
    return f"{100 * share:.{2 if share < 0.1 else 3}g}%"


def spoken(classes: Sequence[str], label: str = "") -> tuple[str, ...]:
    """Classes as a sentence names them: 'FAIL', but 'Machine failure = 1' or, with no telling label, 'class 1'."""
    if label.casefold() in _PLAIN_LABELS or _NAMELESS.search(label):
        return tuple(name if any(map(str.isalpha, name)) else f"class {name}" for name in classes)
    return tuple(
        name if _is_word(name) and name.casefold() not in _ANSWERS else f"{label} = {name}" for name in classes
    )


def _is_word(name: str) -> bool:
    return len(name) > 1 and any(map(str.isalpha, name))


def after_count(name: str) -> str:
    """A class's plain or spoken name after a number: '12 of 87 FAIL', '2 of 48 in class 4' or '9 with Bin = 4'."""
    if " = " in name:
        return f"with {name}"
    if name.startswith("class "):
        return f"in {name}"
    return name if name[:1].isalpha() and len(name) > 1 else f"in class {name}"


def opening(text: str) -> str:
    """Text that starts with a spoken class, to open a sentence. The user's own names keep their case."""
    return f"C{text[1:]}" if text.startswith("class ") else text


def shares_lost(classes: Sequence[str], lost: Sequence[int], totals: Sequence[int]) -> str:
    """How many rows each class lost: '2 of 87 FAIL and 9 of 4,913 PASS'."""
    parts = zip(classes, lost, totals, strict=True)
    return listed([f"{count:,} of {total:,} {after_count(name)}" for name, count, total in parts if count], 12)
