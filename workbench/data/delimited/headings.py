"""Each column's name and unit, from the header lines or from the settings above them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from workbench.data.columns import unique_names
from workbench.data.delimited.cells import NUMBER, Splitter
from workbench.data.delimited.header import UNITS_CAPTION, HeaderLines, header_cells
from workbench.data.delimited.rows import Template, TextLine
from workbench.units import bare_unit, is_unit, split_unit

_DECLARED = re.compile(
    r"\W*(?:col(?:umn)?|sig(?:nal)?)[ ._#]*\d+[\s:=,;]+(.*\S)|@attribute\s+('[^']+'|\"[^\"]+\"|[^\s{]+)", re.IGNORECASE
)
_LVM_UNITS = "Y_Unit_Label"
_AXIS_UNITS = re.compile(r"\W*(horizontal|vertical|x|y)[ _-]?units?(?:[ _]label)?\b[\s:=,;]*(.*)", re.IGNORECASE)


def names_and_units(
    header: HeaderLines, context: Sequence[TextLine], template: Template, splitter: Splitter
) -> list[tuple[str, str]]:
    """Each column's name (empty if it has none) and unit. `context` is the preamble and the first rows."""
    width = len(template.kinds)
    headings, stated, groups = (
        (header_cells(line, template, splitter) + [""] * width)[:width]
        for line in (header.names, header.units, header.groups)
    )
    headings = _with_groups(headings, groups) if header.names else _declared(context, width)
    if _continues_names(stated):
        headings, stated = [f"{name} {rest}".strip() for name, rest in zip(headings, stated, strict=True)], [""] * width
    split = [split_unit(heading) for heading in headings]
    units_by_name: dict[str, set[str]] = {}
    for name, unit in split:
        units_by_name.setdefault(name, set()).add(unit)
    names, units = [], []
    for heading, (name, unit), cell in zip(headings, split, stated, strict=True):
        cell = "" if UNITS_CAPTION.fullmatch(cell) else bare_unit(cell)
        # U [V] and U [mV] need their units to tell them apart.
        whole = len(units_by_name[name]) > 1 or (cell and cell != unit)
        names.append(heading if whole else name)
        units.append(cell or unit)
    if not header.units:
        hints = _unit_hints(context, names, header.names.number if header.names else 0, template, splitter)
        units = [unit or hints.get(index, "") for index, unit in enumerate(units)]
    named = iter(unique_names(name for name in names if name))
    return [(next(named) if name else "", unit) for name, unit in zip(names, units, strict=True)]


def _continues_names(cells: Sequence[str]) -> bool:
    """Whether a line puts its units in brackets, and holds the ends of names that did not fit above."""
    bare = [cell for cell in cells if cell and bare_unit(cell) == cell]
    words = [cell for cell in bare if re.match(r"[^\W\d_]{4}", cell) and not is_unit(cell)]
    return any(cell.startswith(("(", "[")) for cell in cells) and len(words) > max(1, len(bare) / 3)


def _with_groups(headings: list[str], groups: list[str]) -> list[str]:
    if sum(map(bool, groups)) < 2:
        return headings
    counts, group, result = Counter(headings), "", []
    for heading, above in zip(headings, groups, strict=True):
        group = above or group
        result.append(f"{group} {heading}".strip() if heading and counts[heading] > 1 else heading or above)
    return result


def _declared(context: Sequence[TextLine], width: int) -> list[str]:
    """Names given one to a line, as in "Column 2: Temperature (°C)", if every column has one."""
    names = [(match[1] or match[2]).strip("'\":") for line in context if (match := _DECLARED.match(line.text[:200]))]
    return names if len(names) == width else [""] * width


def _unit_hints(
    context: Sequence[TextLine], names: Sequence[str], names_line: int, template: Template, splitter: Splitter
) -> dict[int, str]:
    """Units stated among the settings: "Column 1: energy eV", or "Vertical Units, V"."""
    measured = [index for index, usual in enumerate(template.kinds) if usual == NUMBER]
    hints: dict[int, str] = {}
    for line in context:
        if line.text.startswith(_LVM_UNITS):
            # LabVIEW writes each unit above its channel, in any words.
            cells = enumerate(cell.strip() for cell in splitter.split(line.text))
            if not hints or line.number < names_line:
                hints = {index: cell for index, cell in cells if index and cell}
        elif axis := _AXIS_UNITS.match(line.text):
            stated = [cell.strip() for cell in splitter.split(axis[2]) if is_unit(cell.strip())]
            across = axis[1].lower() in ("x", "horizontal")
            if across or len(stated) == len(measured) - 1:
                hints |= dict(zip(measured[:1] if across else measured[1:], stated, strict=False))
        elif (declared := _DECLARED.match(line.text[:200])) and declared[1]:
            name, _, unit = declared[1].rpartition(" ")
            if name in names and is_unit(bare_unit(unit)):
                hints[names.index(name)] = bare_unit(unit)
    return hints
