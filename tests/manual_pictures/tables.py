"""The option tables of the methods page. A table's first heading names its methods; the rest is generated."""

import re
from pathlib import Path

from algorithms.base.options import describe
from algorithms.methods import METHODS

DOCS = Path(__file__).parents[2] / "docs"
PAGE = DOCS / "methods.md"
TABLE = re.compile(r"^\| option of (.+?) \|.*\n(?:\|.*\n)*", re.MULTILINE)


def refreshed(page):
    described = set()

    def table(found):
        (options,) = {rows_of(name) for name in methods_in(found[1])}
        lines = [f"| option of {found[1]} | default | meaning |", "| --- | --- | --- |"]
        shown = [row for _, row in options if row not in described] or [row for _, row in options]
        lines += shown
        if repeats := [f"`{name}`" for name, row in options if row not in shown]:
            lines.append(f"| {', '.join(repeats)} | | As above. |")
        described.update(lines)
        return "\n".join(lines) + "\n"

    return TABLE.sub(table, page)


def methods_in(heading):
    return re.findall(r"`(.+?)`", heading)


def rows_of(method):
    return tuple((option.name, row_of(option)) for option in describe(METHODS[method].options))


def row_of(option):
    others = [f"`{choice}`" for choice in option.choices if choice != option.default]
    meaning = f"**{option.title}.** {option.help}" + (f" Other values: {', '.join(others)}." if others else "")
    return f"| `{option.name}` | {default_of(option)} | {meaning} |"


def default_of(option):
    if option.default is None:
        return "automatic"
    return "none" if option.default == () else f"`{str(option.default).lower()}`"
