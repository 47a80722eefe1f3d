"""A checklist's lines, each with the features that it reads: how they become a model, and how they are written.

As text, lines are parted by semicolons: `FAIL if U × I < 3 or > 9; FAIL if T2 − T1 > 8 and Type is L; otherwise PASS`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.phrases import listed
from algorithms.checklist.cuts import Cut, DraftLine
from algorithms.checklist.quantities import Quantity, QuantityForm, SearchRows
from algorithms.expressions.features import Feature
from algorithms.expressions.spelling import found_feature, quoted, spelled
from algorithms.expressions.tree import GAP, Call, Lookup, Reading, substituted
from algorithms.models.checklist import Checklist, ChecklistLine, Limit
from algorithms.rules.fits import Fit
from algorithms.sampling.sample import Sample

NOT_GIVEN = "not given"
MOST_CHARACTERS = 100_000
EXAMPLE = "FAIL if U * I < 3 or > 9; FAIL if T2 - T1 > 8 and Type is L; otherwise PASS"
_NUMBER = r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_END = r"\s*(?:;|$)"


@dataclass(frozen=True)
class FeatureLimit:
    """A limit on a feature. It holds below `low` or above `high`, on the scale that the model reads."""

    feature: Feature
    low: float = -math.inf
    high: float = math.inf

    @property
    def category(self) -> tuple[str, str] | None:
        """If the feature marks a category: the text column, and the category."""
        formula = self.feature.formula
        if not (isinstance(formula, Lookup) and isinstance(formula.category, Reading)):
            return None
        return formula.category.name, self.feature.name.removeprefix(f"{formula.category.name} is ")


@dataclass(frozen=True)
class WrittenLine:
    """A checklist's line as people read and write it: the class `verdict` where its limit and condition hold."""

    verdict: int
    limit: FeatureLimit
    condition: FeatureLimit | None = None

    @property
    def bounds(self) -> tuple[FeatureLimit, ...]:
        return (self.limit, self.condition) if self.condition else (self.limit,)


def lines_of(model: Checklist, features: Sequence[Feature]) -> list[WrittenLine]:
    """`features` are those that the model reads."""
    return [
        WrittenLine(
            check.verdict, *(FeatureLimit(features[limit.column], limit.low, limit.high) for limit in check.limits)
        )
        for check in model.checks
    ]


def fit_of(lines: Sequence[WrittenLine], otherwise: int, sample: Sample) -> Fit:
    """The model of these lines, with the shares of the sample's rows that each takes."""
    features = list(dict.fromkeys(bounds.feature for line in lines for bounds in line.bounds))
    checks = [
        ChecklistLine(line.verdict, *(Limit(features.index(each.feature), each.low, each.high) for each in line.bounds))
        for line in lines
    ]
    learnt = tuple(
        each if each.formula and each.name not in sample.features else Feature(each.name) for each in features
    )
    points = sample.as_read.mapped(learnt).points()
    return Fit(
        Checklist.counted(checks, otherwise, points, sample.y, len(sample.classes), sample.weights), learnt=learnt
    )


def from_drafts(drafts: Iterable[DraftLine], readings: SearchRows) -> list[WrittenLine]:
    """A lower and an upper limit on one quantity become a window, unless a line for another class stands between."""

    def bounds(term: Cut) -> FeatureLimit:
        feature, limit = feature_of(term.quantity, readings), term.sign * term.bound + 0.0
        if term.quantity.form == QuantityForm.CATEGORY:
            limit = 0.5
        return FeatureLimit(feature, high=limit) if term.sign > 0 else FeatureLimit(feature, low=limit)

    lines: list[WrittenLine] = []
    for draft in drafts:
        new = WrittenLine(draft.verdict, *map(bounds, draft.terms))
        for index in reversed(range(len(lines))):
            old = lines[index]
            if old.verdict != new.verdict:
                lines.append(new)
                break
            low, high = max(old.limit.low, new.limit.low), min(old.limit.high, new.limit.high)
            if (old.limit.feature, old.condition) == (new.limit.feature, new.condition) and low < high:
                lines[index] = replace(old, limit=FeatureLimit(old.limit.feature, low, high))
                break
        else:
            lines.append(new)
    return lines


def feature_of(quantity: Quantity, readings: SearchRows) -> Feature:
    """The quantity with its name and unit. Its formula reads the sample's features."""
    first, expression = readings.features[quantity.columns[0]], readings.expression(quantity)
    if quantity.form == QuantityForm.READING:
        return first
    if quantity.form == QuantityForm.CATEGORY:
        category = NOT_GIVEN if quantity.category == GAP else first.categories[quantity.category]
        return Feature(f"{first.name} is {category}", formula=expression)
    read = [readings.features[j] for j in quantity.columns]
    logarithms = {each.name: Call("ln", (Reading(each.name),)) for each in read if each.logarithm}
    named = found_feature(substituted(expression, logarithms), read)
    is_taken = any(each.name == named.name for each in readings.features)
    return replace(named, name=f"({named.name})" if is_taken else named.name, formula=expression)


def written(lines: Sequence[WrittenLine], otherwise: int, classes: Sequence[str], columns: Container[str]) -> str:
    """The text that `parsed` reads. `columns` names the sample's own features; the others are spelled already."""

    def test(bounds: FeatureLimit) -> str:
        if category := bounds.category:
            return f"{_word(category[0])} is {'not ' * (bounds.low > -math.inf)}{_word(category[1])}"
        feature, sides = bounds.feature, (("<", bounds.low), (">", bounds.high))
        limits = (f"{sign} {float(feature.to_readings(np.array(x))):.15g}" for sign, x in sides if math.isfinite(x))
        return f"{_word(feature.name) if feature.name in columns else feature.name} {' or '.join(limits)}"

    texts = [f"{_word(classes[line.verdict])} if {' and '.join(map(test, line.bounds))}" for line in lines]
    return "; ".join([*texts, f"otherwise {_word(classes[otherwise])}"])


def _word(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else quoted(name)


def parsed(text: str, readings: SearchRows, classes: Sequence[str]) -> tuple[list[WrittenLine], int | None]:
    """The lines, and the class after `otherwise` if the text names one."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The lines of a checklist may have {MOST_CHARACTERS:,} characters.")
    reader = _Reader(text, readings)
    lines, otherwise = [], None
    while reader.rest.strip("; \t\r\n"):
        reader.begin_line()
        if reader.take(r"otherwise\b"):
            otherwise = reader.one_of(classes, "a class", Unlearnable)
        else:
            verdict = reader.one_of(classes, "a class", Unlearnable)
            reader.expect(r"if\b", "“if”")
            limit = reader.bounds()
            lines.append(WrittenLine(verdict, limit, reader.bounds() if reader.take(r"(?:and|when)\b") else None))
        reader.expect(_END, "a semicolon")
    if not lines:
        raise InputError(f"A checklist needs a line, as in: {EXAMPLE}")
    return lines, otherwise


class _Reader:
    """Takes a checklist's text apart from the left. Names are matched against those that exist, the longest first."""

    def __init__(self, text: str, readings: SearchRows) -> None:
        self.rest, self._line, self._readings = text, text, readings
        self._names = [feature.name for feature in readings.features]

    def begin_line(self) -> None:
        self._line = self.rest = self.rest.lstrip("; \t\r\n")

    def take(self, pattern: str) -> str | None:
        match = re.match(rf"\s*({pattern})", self.rest)
        if match:
            self.rest = self.rest[match.end() :]
        return match and (match[1] or " ")

    def expect(self, pattern: str, what: str) -> str:
        if (found := self.take(pattern)) is None:
            raise InputError(f"{self._complaint(what)} Write lines as in: {EXAMPLE}")
        return found

    def one_of(self, names: Sequence[str], what: str, error: type[InputError] = InputError) -> int:
        spellings = {spelling: i for i, name in enumerate(names) for spelling in (name, quoted(name))}
        for spelling in sorted(spellings, key=len, reverse=True):
            if self.rest.lstrip().startswith(spelling) and self.take(re.escape(spelling) + r"(?!(?<=\w)\w)"):
                return spellings[spelling]
        raise error(f"{self._complaint(what)} There are {listed(names, 12)}.")

    def bounds(self) -> FeatureLimit:
        bracketed = self.rest.lstrip().startswith("(") and not self._starts_with_a_name() and self.take(r"\(")
        first = self._column()
        if self._readings.features[first].categories:
            return self._category(first)
        feature = feature_of(self._quantity(first), self._readings)
        if bracketed:
            self.expect(r"\)", "a closing bracket")
        limits: dict[str, float] = {}
        while not limits or self.take(r"or\b"):
            side = "low" if self.expect("[<>]", "< or >") == "<" else "high"
            limits[side] = float(feature.to_model(np.array(self._number())))
        bounds = FeatureLimit(feature, **limits)
        if not (bounds.low < bounds.high and all(map(math.isfinite, limits.values()))):
            need = "above zero, with" if feature.logarithm else "finite, with"
            raise InputError(f"The limits of {feature.name} must be {need} the lower one below the upper.")
        return bounds

    def _category(self, column: int) -> FeatureLimit:
        self.expect(r"is\b", "“is”")
        names = [*self._readings.features[column].categories, NOT_GIVEN]
        negated = not any(self.rest.lstrip().startswith(n) for n in names if n.startswith("not")) and self.take(
            r"not\b"
        )
        index = self.one_of(names, "a category")
        quantity = Quantity(QuantityForm.CATEGORY, (column,), category=GAP if index == len(names) - 1 else index)
        feature = feature_of(quantity, self._readings)
        return FeatureLimit(feature, low=0.5) if negated else FeatureLimit(feature, high=0.5)

    def _quantity(self, first: int) -> Quantity:
        if (sign := self.take("[-−+*×/]")) is None:
            return Quantity(QuantityForm.READING, (first,))
        weight = 1.0
        if sign in "-−+" and re.match(rf"\s*{_NUMBER}\s*[*×]", self.rest):
            weight = self._number()
            self.take("[*×]")
        second = self._column()
        if self._readings.features[second].categories:
            raise InputError(f"{self._names[second]} holds text, and a formula needs numbers.")
        if sign in "*×/":
            return Quantity(QuantityForm.RATIO if sign == "/" else QuantityForm.PRODUCT, (first, second))
        return Quantity(QuantityForm.DIFFERENCE, (first, second), -weight if sign == "+" else weight)

    def _column(self) -> int:
        for j, feature in enumerate(self._readings.features):
            if feature.logarithm and self.take(re.escape(spelled(Call("ln", (Reading(feature.name),))))):
                return j
        return self.one_of(self._names, "a feature")

    def _starts_with_a_name(self) -> bool:
        return self.rest.lstrip().startswith(tuple(self._names))

    def _number(self) -> float:
        return float(self.expect(_NUMBER, "a number").replace("−", "-"))

    def _complaint(self, what: str) -> str:
        line, rest = (text.strip().partition(";")[0][:80] for text in (self._line, self.rest))
        return f"The line “{line}” needs {what} {f'at “{rest}”' if rest else 'at its end'}."
