"""Finding the lines of names and units above a table's rows."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from workbench.data.columns import unguarded
from workbench.data.delimited.cells import DATE, EMPTY, NUMBER, QUANTITY, SPACES, WORD, Splitter, kind, numbers_in
from workbench.data.delimited.rows import Template, TextLine
from workbench.data.numbers import NumberStyle
from workbench.data.vocabulary import Hint, hint
from workbench.units import bare_unit, is_unit

MAX_HEADER_LINES = 12
RULE = re.compile(r"[\s#%|+,;:]*[-=_*~─]{2}[-=_*~─\s|+,;:]*|\s*[#%!]\s*")
# In ARFF the rows follow this line, and the names are declared one to a line above it.
_DATA_MARK = re.compile(r"\s*@data\s*", re.IGNORECASE)
_NAMES_CAPTION = re.compile(r"(?:trace|channel|signal|ch)?[ _]?names?:?", re.IGNORECASE)
UNITS_CAPTION = re.compile(r"(?:v|meas\w*\.? )?(?:units?|einheit(?:en)?|unités?|uom|单位|単位)[\s:>-]*", re.IGNORECASE)


@dataclass(frozen=True)
class HeaderLines:
    """The lines above a table that name its columns and give their units."""

    names: TextLine | None = None
    units: TextLine | None = None
    # The line above the names, which may say which channel each "mean" belongs to.
    groups: TextLine | None = None


def header_cells(line: TextLine | None, template: Template, splitter: Splitter) -> list[str]:
    """A heading line's cells, without a comment mark, and lined up with the columns."""
    if line is None:
        return []
    text, width = line.text, len(template.kinds)
    # A first cell of # or % is a name or a unit where the line would otherwise be a cell short.
    own_cell = len(text.split()) == width if splitter.separator == SPACES else re.match(r"\s*[#%]\s*[,;\t|]", text)
    if splitter.is_comment(text) and not (own_cell and text.split()[0][:2].rstrip(",;|") in "#%") and text[:3] != "%RH":
        text = re.sub(r"^\s*(?:#[A-Z](?= )|[#%!/;]+)", lambda mark: " " * len(mark[0]), text)
    cells = splitter.split(text)
    if splitter.separator == SPACES or (splitter.separator == "\t" and len(cells) == 1):
        cells = _spaced_names(text, width) or _after_row_names(text, splitter) or cells
    elif splitter.separator == "\t" and len(cells) > width and EMPTY not in template.kinds:
        # Extra tabs line short names up with long numbers.
        filled = [cell for cell in cells if cell.strip()]
        cells = filled if len(filled) == width else cells
    if len(cells) == width - 1 and template.kinds[-1] != EMPTY:
        # One name for a date and a time, or none for the row names that R writes.
        if DATE * 2 in template.kinds:
            cells.insert(template.kinds.index(DATE * 2) + 1, "")
        elif (
            line.text.startswith('"')
            or template.kinds[0] == WORD != template.kinds[-1]
            or (lacks_row_names(line, template, splitter))
        ):
            cells.insert(0, "")
    return [unguarded(unicodedata.normalize("NFC", " ".join(cell.split()))) for cell in cells]


def lacks_row_names(line: TextLine, template: Template, splitter: Splitter) -> bool:
    """Whether these names are one short because the first column, which names the rows, seems to have none."""
    cells = splitter.split(line.text)
    plain = splitter.separator in (SPACES, "\t") and set(line.pattern) == {WORD} and '"' not in line.text
    return plain and template.row_names and 2 < len(cells) == template.least - 1 and hint(cells[0]) == Hint.NONE


def _spaced_names(text: str, width: int) -> list[str] | None:
    readings = (
        re.findall(r"\S+(?: ?[\[(][^\])]*[\])])?", text) if not re.match(r"\s*[\[(]", text) else text.split(),
        re.split(r"\s{2,}|\t", text.strip()),
    )
    return next((cells for cells in readings if len(cells) == width and '"' not in text), None)


def _after_row_names(text: str, splitter: Splitter) -> list[str] | None:
    """The names that pandas and R print, with a blank over the first column and perhaps one space between."""
    cells, spans = text.split(), splitter.spans
    return ["", *cells] if spans and len(cells) == len(spans) - 1 and text[: spans[0][1] + 1].isspace() else None


def find_header(above: Sequence[TextLine], template: Template, splitter: Splitter) -> HeaderLines:
    """The lines of names and units, chosen among those just above the rows."""
    if template.kinds[0] == EMPTY and (captioned := _captioned(above, template, splitter)):
        return captioned
    block = _heading_block(above, template, splitter)
    cells = [_over_data(header_cells(line, template, splitter), template) for line in block]
    scores = [_name_score(row) for row in cells]
    first_worded = next((i for i, line in enumerate(block) if WORD in line.pattern), len(block))
    below = (i for i in range(len(block) - 1, first_worded, -1) if not _are_symbols(cells[i], cells[i - 1]))
    units = next((i for i in below if are_units(cells[i], 0.5)), None)
    if units is not None and max(scores[units + 1 :], default=0) > max(scores[:units]):
        # They were one setting among others, and the real names come after them.
        units = None
    choices = [i for i in range(len(block) if units is None else units) if scores[i] or units == i + 1]
    needed = 0.5 * len(template.kinds.replace(EMPTY, ""))
    choices = [i for i in choices if sum(map(bool, cells[i])) >= needed]
    if not choices:
        return HeaderLines()
    names = max(choices, key=lambda i: (scores[i], i))
    is_second = names and (scores[names] > 2 or _ends_in_settings(block[names], block[names - 1], template))
    if is_second and scores[names - 1] >= scores[names] and _may_be_units(cells[names], cells[names - 1]):
        names -= 1
    if units is None:
        beside = [(i, 0.0) for i in range(names + 1, len(block))] + [(names - 1, 0.8)] * (names > 0)
        units = next((i for i, share in beside if are_units(cells[i], share)), None)
    groups = block[names - 1] if names and units != names - 1 else None
    return _completed(
        HeaderLines(block[names], None if units is None else block[units], groups), above[-1], template, splitter
    )


def _ends_in_settings(line: TextLine, above: TextLine, template: Template) -> bool:
    """Whether it has numbers beyond the table's edge, which the line above names: a scope's Start and Increment."""
    edge = len(template.kinds.rstrip(EMPTY))
    return (WORD, NUMBER) in zip(above.pattern[edge:], line.pattern[edge:], strict=False)


def _completed(header: HeaderLines, last: TextLine, template: Template, splitter: Splitter) -> HeaderLines:
    """Names may be shared between two lines, the last one naming columns that the other leaves blank."""
    if last is header.names or set(last.pattern) - {EMPTY} != {WORD}:
        return header
    upper, lower = (header_cells(line, template, splitter) for line in (header.names, last))
    fills = any(low and not up and usual != EMPTY for up, low, usual in zip(upper, lower, template.kinds, strict=False))
    if not fills or sum(map(bool, lower)) < 2 or (last is header.units and are_units(lower, 0.5)):
        return header
    return HeaderLines(last, None if last is header.units else header.units, header.names)


def _heading_block(above: Sequence[TextLine], template: Template, splitter: Splitter) -> list[TextLine]:
    """The lines of about the table's width, back to an empty or ruled line above the nearest words."""
    block, worded = list[TextLine](), False
    for line in reversed(above[-MAX_HEADER_LINES:]):
        cells = header_cells(line, template, splitter)
        exact = splitter.separator == SPACES
        fitting = len(cells) == len(template.kinds) if exact else len(cells) > 0.7 * template.least
        if _DATA_MARK.fullmatch(line.text):
            break
        if worded and (not fitting or RULE.fullmatch(line.text) or line.last + 1 < block[0].number):
            break
        if fitting and not RULE.fullmatch(line.text):
            block.insert(0, line)
            worded = worded or (sum(kind(cell) == WORD for cell in cells) > 1 and not are_units(cells, 0.5))
        elif numbers_in(line.pattern) or (exact and splitter.is_comment(line.text) and not RULE.fullmatch(line.text)):
            break
    return block


def _over_data(cells: list[str], template: Template) -> list[str]:
    first = len(template.kinds) - len(template.kinds.lstrip(EMPTY))
    return cells[first : len(template.kinds.rstrip(EMPTY))]


def _name_score(cells: Sequence[str]) -> float:
    kinds = Counter(kind(cell) for cell in set(cells))
    words = len(set(cells)) - kinds[NUMBER] - kinds[DATE] - kinds[EMPTY]
    return words + kinds[NUMBER] / 2 if words >= max(kinds[NUMBER], 1) else 0


def are_units(cells: Sequence[str], share: float) -> bool:
    """Whether more than `share` of the filled cells are units."""
    filled = [cell for cell in cells if cell not in ("", "-", "#")]
    if filled and UNITS_CAPTION.fullmatch(filled[0]) and any(map(is_unit, filled[1:])):
        return True
    if not filled:
        return "-" in cells
    known = sum(is_unit(cell) or bare_unit(cell) != cell for cell in filled)
    return known > share * len(filled) and sum(kind(cell) == NUMBER and bare_unit(cell) != "1" for cell in filled) == 0


def _are_symbols(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether different capitals such as A, F, T are names under a title, and not amperes, farads and teslas."""
    if len(set(cells)) < len(cells) or not all(len(cell) == 1 and cell.isupper() for cell in cells):
        return False
    title = len({kind(cell) for cell in above}) > 1
    return title or not all(map(is_unit, cells)) or (len(cells) > 2 and 2 * len({*cells} & {*"VAWNKC"}) < len(cells))


def _may_be_units(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether these are units of which only some are familiar. A lone letter is as likely a name."""
    known = [] if _are_symbols(cells, above) else [cell for cell in cells if is_unit(cell)]
    wordier = len("".join(above)) > 1.5 * len("".join(cells))
    return bool(known) and (wordier or sum(len(cell) > 1 for cell in known) > len(cells) / 4)


def _captioned(above: Sequence[TextLine], template: Template, splitter: Splitter) -> HeaderLines | None:
    """Where the rows leave the first column empty, it may say what each line above holds: Name, Unit."""
    lines = [line for line in above[-50:] if len(line.pattern) >= template.least]
    captions = [(splitter.split(line.text)[0].strip(), line) for line in reversed(lines)]
    names = next((line for caption, line in captions if _NAMES_CAPTION.fullmatch(caption)), None)
    units = next((line for caption, line in captions if UNITS_CAPTION.fullmatch(caption)), None)
    return HeaderLines(names, units) if names and units else None


def names_are_numbers(rows: Sequence[TextLine], template: Template, splitter: Splitter) -> bool:
    """Whether the first of these rows is a header after all: channels 1, 2, 3, or wavelengths."""
    if len(rows) < 3:
        return False
    first, *others = (_numbers(line, template, splitter) for line in rows[:30])
    pairs = list(zip(template.kinds, rows[0].pattern, strict=False))
    worded = sum(usual in (NUMBER, DATE) and cell in (WORD, QUANTITY) for usual, cell in pairs)
    if worded >= max(len(first), 1):
        return True
    if not _ascending(first):
        return False
    others = [row for row in others if row]
    unlike = all(value.is_integer() for value in first) and not any(
        all(value.is_integer() for value in row) for row in others
    )
    alone = not any(map(_ascending, others))
    counting = len(first) > 1 and first[0] in (0, 1) and first[-1] - first[0] == len(first) - 1
    captioned = any(hint(cell).names_things for cell in splitter.split(rows[0].text) if not re.search(r"\d", cell))
    if worded or captioned or rows[0].pattern[0] == EMPTY != template.kinds[0]:
        return unlike or counting or (alone and len(first) > 3)
    if len(others) > 4 and ((counting and unlike) or (_stepped(first) and not any(map(_stepped, others)))):
        return True
    return (alone or unlike) and len(first) > 9


def _numbers(line: TextLine, template: Template, splitter: Splitter) -> list[float]:
    cells = zip(template.kinds, splitter.split(line.text), strict=False)
    values = (NumberStyle().parse(cell.replace(",", ".")) for usual, cell in cells if usual == NUMBER)
    return [value for value in values if value is not None]


def _stepped(values: Sequence[float]) -> bool:
    """Whether they rise by one step, as years do, for longer than readings would by chance."""
    return len(values) > 5 and len({after - before for before, after in pairwise(values)}) == 1


def _ascending(values: Sequence[float]) -> bool:
    """Or, for a spectrum, descending."""
    rising = all(before < after for before, after in pairwise(values))
    return rising or (len(values) > 9 and all(before > after for before, after in pairwise(values)))
