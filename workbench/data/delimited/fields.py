"""Deciding from a sample of a text table how each of its columns is to be read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from algorithms.base.errors import InputError
from algorithms.base.names import class_key
from algorithms.base.notes import doubt
from algorithms.base.phrases import listed
from algorithms.expressions.categories import are_open_counts
from workbench.data.classes import VERDICTS
from workbench.data.delimited.cells import DATE, EMPTY, GAP, NUMBER, QUANTITY, WORD, kind
from workbench.data.delimited.findings import excerpt
from workbench.data.hexadecimal import is_hexadecimal
from workbench.data.numbers import (
    COMPARISONS,
    FAULT,
    PREFIXED,
    Marks,
    NumberStyle,
    beyond_range,
    commonest,
    lost_decimal_mark,
    normalised,
    regrouped,
    split_quantity,
    unflagged,
)
from workbench.data.options import ReadOptions
from workbench.data.vocabulary import Hint, hint, limit_name
from workbench.units import is_unit

FEW_COUNTS = 12
_THOUSANDS = {"none": "", "": "", "space": " ", " ": " ", ",": ",", ".": ".", "'": "'"}
_FRACTION = re.compile(r"(?<![\w.])\d+\.\d+(?![\w.])")
_LOSES_DIGITS = re.compile(r"0\d+|\d{16,}|0[xX]\w{13,}")
_CAPTION = re.compile(r"\s*([^\W\d][^=:]{0,30}[=:])")
_GRADE = re.compile(r"\d+ ?[+-]|\(\d+\)")


@dataclass(frozen=True)
class TextField:
    """One column of the file. Without a `style` it is text."""

    name: str
    unit: str
    style: NumberStyle | None = None
    # Its cells are kept as text beside their values.
    spelled: bool = False
    # Nearly every cell differs, as serials and timestamps do.
    varied: bool = False
    # The sample shows nothing but gaps and failed readings.
    empty: bool = False
    damaged: bool = False
    # The words for a missing value that the sample shows.
    markers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class PlannedFields:
    """How each column is to be read, with the doubts and notes from deciding that."""

    fields: tuple[TextField, ...]
    decimal: str
    # False if the sample holds only whole numbers, so that the decimal mark is a mere default.
    marked: bool
    doubts: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Sample:
    cells: Sequence[str]
    numbers: Sequence[str]
    numeric: bool
    marks: Marks
    unit: str
    markers: frozenset[str]
    caption: str
    hexadecimal: bool

    @property
    def has_hundreds(self) -> bool:
        """Whether many cells are like 987, beside which 1.018 is more likely a thousand and eighteen."""
        return 4 * sum(bool(re.fullmatch(r"-?[1-9]\d\d", cell)) for cell in self.numbers) > len(self.numbers)

    @classmethod
    def of(cls, cells: Sequence[str], missing: Sequence[str]) -> _Sample:
        by_kind: dict[str, list[str]] = {letter: [] for letter in (NUMBER, QUANTITY, DATE, WORD, GAP, EMPTY)}
        caption = _shared_caption(cells)
        for cell in (cell.lstrip().removeprefix(caption) for cell in cells) if caption else cells:
            # In 2.1 F the letter is a flag only if most cells have no unit.
            own = QUANTITY if cell.endswith((" F", " H", " L")) and kind(cell) == NUMBER else kind(cell)
            by_kind[GAP if cell.strip() in missing else own].append(cell)
        filled = (*by_kind[NUMBER], *by_kind[QUANTITY], *by_kind[DATE], *by_kind[WORD])
        hexadecimal = is_hexadecimal(cell for cell in map(str.strip, filled) if not FAULT.fullmatch(cell))
        if _are_graded_names(by_kind[NUMBER]) or _are_grades(by_kind[NUMBER], by_kind[WORD]):
            by_kind[WORD], by_kind[NUMBER] = by_kind[WORD] + by_kind[NUMBER], []
        elif (by_kind[WORD] or by_kind[QUANTITY]) and len(set(filled)) <= FEW_COUNTS and are_open_counts(filled):
            by_kind |= {WORD: list(filled), NUMBER: [], QUANTITY: []}
        numbers = [unflagged(cell) or cell for cell in map(normalised, by_kind[NUMBER])]
        others, unit = by_kind[WORD] + by_kind[DATE], ""
        if len(by_kind[QUANTITY]) > len(numbers):
            numbers, unit, misfits = _quantities(by_kind[QUANTITY], numbers)
            others += misfits
        else:
            others += by_kind[QUANTITY]
        others = [cell for cell in others if not beyond_range(cell)] if len(set(numbers)) > 2 else others
        # Beside fractions, a word such as n.c. is a failed reading, even in most rows.
        if others and any("." in number or "," in number for number in numbers):
            others = [cell for cell in others if not _is_unread(cell)]
        # Many different numbers beside a word or two are readings and overloads, however often the word comes.
        numeric = bool(numbers) and (len(numbers) >= len(others) or len(set(numbers)) > 4 * len(set(others)))
        numeric, markers = numeric and not hexadecimal, frozenset(map(str.strip, by_kind[GAP]))
        return cls(cells, numbers, numeric, Marks.of(numbers if numeric else []), unit, markers, caption, hexadecimal)


def _shared_caption(cells: Sequence[str]) -> str:
    """The T= of a column whose cells are like T=21.5. Empty for any other."""
    filled = (cell for cell in cells if kind(cell) not in (EMPTY, GAP))
    if not (match := _CAPTION.match(first := next(filled, ""))):
        return ""
    readings = [cell.lstrip() for cell in (first, *filled) if not _is_unread(cell)]
    shared = all(cell.startswith(match[1]) for cell in readings)
    return match[1] if shared and any(_FRACTION.search(cell) for cell in readings) else ""


def _are_grades(numbers: Sequence[str], words: Sequence[str]) -> bool:
    """Whether 1- and (1) are no negatives: they stand beside a 1+, or alone as a few classes or a count."""
    if all(any(_GRADE.fullmatch(cell.strip()) for cell in cells) for cells in (words, numbers)):
        return True
    if not all(_GRADE.fullmatch(cell.strip()) for cell in numbers):
        return False
    return 2 * len(set(numbers)) <= len(numbers) or [cell.strip() for cell in numbers[:2]] == ["(1)", "(2)"]


def _are_graded_names(cells: Sequence[str]) -> bool:
    """Classes such as 10 LOW and 10 HIGH look like flagged readings, but all have the flag, and they repeat."""
    return all(unflagged(normalised(cell)) for cell in cells) and 2 * len(set(cells)) <= len(cells)


def _quantities(cells: Sequence[str], plain: list[str]) -> tuple[list[str], str, list[str]]:
    """The numbers and the unit of cells such as 4.7 mV, unless they are codes such as 1A, 1B and 2F."""
    split = [quantity for cell in cells if (quantity := split_quantity(normalised(cell)))]
    unit = commonest(Counter(unit for _, unit in split))
    if not all(is_unit(other) for _, other in split):
        unit = PREFIXED
    style = NumberStyle(unit=unit)
    if split and all(style.parse("1" + other) is not None for other in {unit for _, unit in split}):
        return plain + [number for number, _ in split], unit, []
    return plain, "", list(cells)


def plan_fields(
    names: Sequence[tuple[str, str]], columns: Sequence[Sequence[str]], options: ReadOptions, separator: str
) -> PlannedFields:
    """Decide how to read each column, from its name and unit in `names` and a sample of its cells in `columns`."""
    _check(options)
    compared = [_are_comparisons(name, cells) for (name, _), cells in zip(names, columns, strict=True)]
    samples = [
        _Sample.of([cell.lstrip(COMPARISONS) for cell in cells] if strip else cells, options.missing or ())
        for cells, strip in zip(columns, compared, strict=True)
    ]
    proven = commonest(sum((sample.marks.decimals for sample in samples), Counter[str]()))
    decimal = options.decimal or {".": ",", ",": "."}.get(options.thousands or "") or proven
    settled = bool(decimal)
    decimal = decimal or _likely_decimal(samples, separator)
    damaged = options.thousands is None and any(map(_is_damaged, samples))
    fields, unsure = [], {}
    for place, ((name, unit), sample) in enumerate(zip(names, samples, strict=True), 1):
        field = _field(name, unit, sample, decimal, options)
        if field.style and compared[place - 1]:
            field = replace(field, style=replace(field.style, limits=True))
        if (name or f"column {place}") in (options.hexadecimal or ()):
            field = TextField(name, unit, NumberStyle(hexadecimal=True))
        elif damaged and regrouped(sample.numbers):
            field = replace(field, style=None, spelled=False, damaged=True)
        elif field.style and _is_unsure(sample, field.style, settled, options, separator):
            unsure[name or f"column {place}"] = (sample.marks.unsettled, field.style)
        fields.append(field)
    return PlannedFields(
        tuple(fields),
        decimal,
        settled or any(sample.marks.unsettled for sample in samples),
        (*_damage_doubt(fields, samples), *_mark_doubt(unsure)),
        (*_buried_note(fields, samples), *_hexadecimal_note(fields, samples)),
    )


def _are_comparisons(name: str, cells: Sequence[str]) -> bool:
    """Whether it is a column of limits such as >=3.1. Under a mere Max, a few such cells are overloads."""
    if not (limit := limit_name(name)):
        return False
    marked = [cell.strip() != cell.strip().lstrip(COMPARISONS) for cell in cells if kind(cell) not in (EMPTY, GAP)]
    return any(marked) and (limit.sure or not limit.stem or all(marked))


def _likely_decimal(samples: Sequence[_Sample], separator: str) -> str:
    """For a file that does not prove its decimal mark."""
    sample = next((sample for sample in samples if sample.marks.unsettled), None)
    if sample is None:
        return "."
    if "," in sample.marks.unsettled:
        return "." if separator == "," or sample.has_hundreds else ","
    return "," if sample.has_hundreds else "."


def _check(options: ReadOptions) -> None:
    if options.decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be a point or a comma, not “{options.decimal}”.")
    if options.thousands not in (None, *_THOUSANDS):
        raise InputError(f"The thousands mark must be none, space or one of , . ' and not “{options.thousands}”.")
    if options.decimal and options.decimal == options.thousands:
        raise InputError(f"“{options.decimal}” cannot be both the decimal mark and the thousands mark.")


def _field(name: str, unit: str, sample: _Sample, decimal: str, options: ReadOptions) -> TextField:
    varied = len(set(sample.cells)) > max(100, len(sample.cells) / 2)
    if not sample.numeric:
        return TextField(name, unit, varied=varied, empty=all(map(_is_unread, sample.cells)))
    style = sample.marks.style(commonest(sample.marks.decimals) or decimal, sample.unit)
    style = replace(style, caption=sample.caption)
    if options.thousands is not None:
        style = replace(style, thousands=_THOUSANDS[options.thousands])
    codes = all(map(str.isalnum, sample.numbers)) and any(map(_LOSES_DIGITS.fullmatch, sample.numbers))
    named = hint(name, unit).names_things and not any("," in cell for cell in sample.numbers) and not style.thousands
    spelled = (codes or named) and not is_unit(sample.unit or unit)
    return TextField(
        name, unit if sample.unit in ("", PREFIXED) else sample.unit, style, spelled, varied, markers=sample.markers
    )


def _is_damaged(sample: _Sample) -> bool:
    return bool(sample.marks.groups) and lost_decimal_mark(regrouped(sample.numbers))


def _is_unread(cell: str) -> bool:
    return kind(cell) in (EMPTY, GAP) or (bool(FAULT.fullmatch(cell.strip())) and class_key(cell) not in VERDICTS)


def _is_unsure(sample: _Sample, style: NumberStyle, settled: bool, options: ReadOptions, separator: str) -> bool:
    """Whether the column holds a 1,234 or 1.234 that could as well be read the other way."""
    marks = sample.marks
    if not marks.unsettled or marks.decimals or marks.groups or options.decimal or options.thousands is not None:
        return False
    if style.decimal not in marks.unsettled:
        return not (settled and separator == ",")
    return not settled and style.decimal == ","


def _mark_doubt(unsure: dict[str, tuple[str, NumberStyle]]) -> list[str]:
    if not unsure:
        return []
    cell, style = next(iter(unsure.values()))
    fraction, whole = cell.replace(",", "."), re.sub("[.,]", "", cell)
    taken, other = (fraction, whole) if style.decimal in cell else (whole, fraction)
    guess = f"{cell} in {listed(list(unsure))} was read as {taken}, but could mean {other}."
    return [doubt(f"{guess} If it does, set the decimal mark and the thousands mark.", "decimal", "thousands")]


def _buried_note(fields: Sequence[TextField], samples: Sequence[_Sample]) -> tuple[str, ...]:
    """For text columns whose every cell has a reading inside, such as "21.5 at 3 V"."""
    buried = {
        field.name or f"column {place}": sample.cells[0].strip()
        for place, (field, sample) in enumerate(zip(fields, samples, strict=True), 1)
        if not sample.numeric
        and len(set(sample.cells)) > 5
        and all(kind(cell) == WORD and _FRACTION.search(cell) for cell in sample.cells)
    }
    if not buried:
        return ()
    example = excerpt(next(iter(buried.values())))
    return (f"Read as text, since the numbers stand among other signs, as in “{example}”: {listed(list(buried))}.",)


def _hexadecimal_note(fields: Sequence[TextField], samples: Sequence[_Sample]) -> list[str]:
    """Without 0x it is not read unasked: the next file may have no letter in it, and would then pass for decimal."""
    names = [
        field.name or f"column {place}"
        for place, (field, sample) in enumerate(zip(fields, samples, strict=True), 1)
        if sample.hexadecimal and not field.style and hint(field.name) == Hint.NONE
    ]
    advice = "To read them as numbers, name them in the option Hexadecimal."
    return [f"Read as text, since they may be codes or hexadecimal: {listed(names)}. {advice}"] if names else []


def _damage_doubt(fields: Sequence[TextField], samples: Sequence[_Sample]) -> list[str]:
    damaged = [index for index, field in enumerate(fields) if field.damaged]
    if not damaged:
        return []
    names = [fields[index].name or f"column {index + 1}" for index in damaged]
    examples = list(dict.fromkeys(regrouped(samples[damaged[0]].numbers)))[:2]
    return [
        f"{listed(names)} hold{'s' * (len(names) == 1)} values such as {listed(examples)}: the decimal point "
        "appears to have been lost in a spreadsheet, so they were not read as numbers. Export the file again."
    ]
