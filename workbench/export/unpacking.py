"""From the structs of the rule file to a rule, checking what their types cannot: lengths, order and names.

`at` is the place in the file, spelled as msgspec spells it, so that all complaints read alike.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence, Sized
from dataclasses import dataclass

import numpy as np
from msgspec import ValidationError

from algorithms.base.arrays import Floats
from algorithms.base.phrases import counted
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.models.line import Direction, Intervals, Line
from algorithms.models.linear import Linear
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.models.parzen import Parzen
from algorithms.models.warps import Asinh, Knots, Warp, Warped
from algorithms.policy import Policy
from algorithms.regression.polynomial import Polynomial
from algorithms.regression.rule import Regression
from algorithms.rules.guard import Guard
from algorithms.rules.rule import Rule, Scorer
from workbench.export import document, forms

MOST_WARPS = 8  # one inside another
MOST_PRODUCTS = 200_000  # when a polynomial is multiplied out; the largest that can be fitted has 126,000


@np.errstate(all="ignore")
def unpacked(file: document.Document) -> tuple[Rule | Regression, Floats]:
    """The rule and its check rows. A fault raises msgspec's ValidationError."""
    _check_distinct([feature.name for feature in file.features], "$.features")
    features = tuple(map(_feature, file.features))
    rule = _classifier(file, features) if isinstance(file, document.Classifier) else _regression(file, features)
    reader = _Reader(len(features))
    rows = [reader.vector(check.values, f"$.checks[{i}].values") for i, check in enumerate(file.checks)]
    return rule, np.array(rows).reshape(-1, len(features))


def _classifier(file: document.Classifier, features: tuple[Feature, ...]) -> Rule:
    _check_distinct(file.classes, "$.classes")
    reader = _Reader(len(features), tuple(file.classes))
    scorer = Scorer(tuple(range(len(features))), reader.model(file.model, "$.model"), reader.guard(file.guard))
    return Rule(
        method=file.method,
        mapping=FeatureMap.of(features),
        classes=reader.labels,
        fitted=scorer,
        policy=reader.policy(file.policy),
        notes=file.notes,
        summary=file.summary,
    )


def _regression(file: document.Regression, features: tuple[Feature, ...]) -> Regression:
    reader, statistics = _Reader(len(features)), file.statistics
    lows, highs = reader.box(file.guard, "$.guard")
    residual_sd, r_squared = np.array([statistics.residual_sd, statistics.r_squared], float).tolist()
    rule = Regression(
        method=file.method,
        mapping=FeatureMap.of(features),
        target=_feature(file.target),
        columns=tuple(range(len(features))),
        model=reader.polynomial(file.model, "$.model"),
        lows=lows,
        highs=highs,
        intercept=statistics.intercept,
        standard_errors=np.array([row.standard_error for row in statistics.coefficients], float),
        residual_sd=residual_sd,
        r_squared=r_squared,
        novelty=file.novelty,
        notes=file.notes,
        summary=file.summary,
    )
    _check_length(statistics.coefficients, len(rule.terms), "multiplied-out term", "$.statistics.coefficients")
    return rule


def _feature(feature: document.Feature) -> Feature:
    return Feature(feature.name, feature.unit, feature.logarithm)


@dataclass(frozen=True)
class _Reader:
    """Reads parts that are sized by the features and the classes."""

    features: int
    labels: tuple[forms.Label, ...] = ()

    def vector(self, values: Sequence[float | None], at: str) -> Floats:
        _check_length(values, self.features, "feature", at)
        return np.array(values, float)

    def matrix(self, rows: list[list[float]], at: str) -> Floats:
        return np.array([self.vector(row, f"{at}[{i}]") for i, row in enumerate(rows)])

    def check_classes(self, entries: Sized, at: str) -> None:
        _check_length(entries, len(self.labels), "class", at)

    def index(self, label: forms.Label | None, at: str) -> int | None:
        _require(label is None or label in self.labels, f"{label!r} is not one of the classes", at)
        return None if label is None else self.labels.index(label)

    def policy(self, policy: document.Policy) -> Policy:
        self.check_classes(policy.priors, "$.policy.priors")
        _check_shares(policy.priors, "$.policy.priors")
        self.check_classes(policy.losses, "$.policy.losses")
        for k, row in enumerate(policy.losses):
            self.check_classes(row, f"$.policy.losses[{k}]")
            _require(row[k] == min(row), "The right decision costs more than a wrong one", f"$.policy.losses[{k}]")
        fallback = self.index(policy.fallback, "$.policy.fallback")
        return Policy(np.array(policy.priors), np.array(policy.losses), policy.reject_cost, fallback, policy.novelty)

    def guard(self, regions: list[document.Region]) -> Guard:
        self.check_classes(regions, "$.guard")
        places = {f"$.guard[{k}]": region for k, region in enumerate(regions)}
        lows, highs = np.stack([self.box(region, at) for at, region in places.items()], axis=1)
        return Guard(self.normals(list(places.items())), np.array([region.limit for region in regions]), lows, highs)

    def box(self, box: document.Region | document.Range, at: str) -> tuple[Floats, Floats]:
        lows, highs = self.vector(box.lows, f"{at}.lows"), self.vector(box.highs, f"{at}.highs")
        _require(bool((lows <= highs).all()), "One of the lows lies above its high", at)
        return lows, highs

    def polynomial(self, form: forms.Polynomial, at: str) -> Polynomial:
        _check_length(form.weights, len(form.terms), "term", f"{at}.weights")
        wanted = f"Expected features from 0 to {self.features - 1}, in rising order"
        for i, term in enumerate(form.terms):
            _require(term == sorted(term) and term[-1] < self.features, wanted, f"{at}.terms[{i}]")
        products = sum(math.prod(power + 1 for power in Counter(term).values()) for term in form.terms)
        _require(products <= MOST_PRODUCTS, "There are too many terms of a high degree", f"{at}.terms")
        centre, scale = self.vector(form.centre, f"{at}.centre"), self.vector(form.scale, f"{at}.scale")
        return Polynomial(centre, scale, tuple(map(tuple, form.terms)), np.array(form.weights), form.offset)

    def model(self, form: forms.Model, at: str, warps: int = 0) -> Model:
        match form:
            case forms.Linear():
                self.check_classes(form.weights, f"{at}.weights")
                self.check_classes(form.offsets, f"{at}.offsets")
                centre, weights = self.vector(form.centre, f"{at}.centre"), self.matrix(form.weights, f"{at}.weights")
                return Linear(centre, weights, np.array(form.offsets))
            case forms.Normals() | forms.Mixtures():
                return self.densities(form, at)
            case forms.Line():
                wanted = "A line has intervals, unless it lies inside a warped model"
                _require((form.intervals is None) == (warps > 0), wanted, at)
                return self.line(form, at)
            case forms.Parzen():
                return self.parzen(form, at)
            case forms.Warped():
                _require(warps < MOST_WARPS, f"Warps lie more than {MOST_WARPS} deep", "$.model")
                _check_length(form.warps, self.features, "feature", f"{at}.warps")
                maps = tuple(_warp(warp, f"{at}.warps[{j}]") for j, warp in enumerate(form.warps))
                return Warped(maps, self.model(form.inner, f"{at}.inner", warps + 1))

    def densities(self, form: forms.Normals | forms.Mixtures, at: str) -> Normals | Mixtures:
        at += ".classes"
        self.check_classes(form.classes, at)
        if isinstance(form, forms.Normals):
            return self.normals([(f"{at}[{k}]", normal) for k, normal in enumerate(form.classes)])
        for k, own in enumerate(form.classes):
            _check_shares([part.weight for part in own], f"{at}[{k}]")
        parts = [(f"{at}[{k}][{i}]", part) for k, own in enumerate(form.classes) for i, part in enumerate(own)]
        weights = np.array([part.weight for _, part in parts])
        return Mixtures(self.normals(parts), weights, tuple(map(len, form.classes)))

    def normals(self, places: Sequence[tuple[str, forms.Normal]]) -> Normals:
        centres = np.array([self.vector(normal.centre, f"{at}.centre") for at, normal in places])
        diagonals = np.array([self.vector(normal.diagonal, f"{at}.diagonal") for at, normal in places])
        if not any(normal.below for _, normal in places):
            return Normals(centres, diagonals)
        for at, normal in places:
            is_triangle = [len(row) for row in normal.below] == list(range(1, self.features))
            _require(is_triangle, f"Expected rows of 1, 2 and so on up to {self.features - 1} numbers", f"{at}.below")
        factors = diagonals[:, :, None] * np.eye(self.features)
        for factor, (_, normal) in zip(factors, places, strict=True):
            for i, row in enumerate(normal.below, 1):
                factor[i, :i] = row
        return Normals(centres, factors)

    def line(self, form: forms.Line, at: str) -> Line:
        direction = Direction(self.vector(form.centre, f"{at}.centre"), self.vector(form.weights, f"{at}.weights"))
        densities = _Reader(1, self.labels).densities(form.densities, f"{at}.densities")
        intervals = self.intervals(form.intervals, f"{at}.intervals") if form.intervals else None
        return Line(direction, densities, intervals)

    def intervals(self, form: forms.Intervals, at: str) -> Intervals:
        _require(form.limits == sorted(form.limits), "Expected limits from low to high", f"{at}.limits")
        _check_length(form.winners, len(form.limits) + 1, "interval", f"{at}.winners")
        winners = tuple(self.index(label, f"{at}.winners[{i}]") for i, label in enumerate(form.winners))
        return Intervals(tuple(form.limits), winners)

    def parzen(self, form: forms.Parzen, at: str) -> Parzen:
        _require(bool(form.scales) != bool(form.factor), "Expected either scales or a factor", at)
        _check_length(
            form.scales or form.factor, self.features, "feature", f"{at}.{'scales' if form.scales else 'factor'}"
        )
        self.check_classes(form.classes, f"{at}.classes")
        for k, own in enumerate(form.classes):
            _check_length(own.rows, len(own.weights), "weight", f"{at}.classes[{k}].rows")
        counts = tuple(len(own.rows) for own in form.classes)
        _require(form.neighbours < sum(counts), "Expected fewer neighbours than rows", f"{at}.neighbours")
        return Parzen(
            centre=self.vector(form.centre, f"{at}.centre"),
            factor=np.array(form.scales) if form.scales else self.matrix(form.factor, f"{at}.factor"),
            rows=np.concatenate(
                [self.matrix(own.rows, f"{at}.classes[{k}].rows") for k, own in enumerate(form.classes)]
            ),
            weights=np.concatenate([own.weights for own in form.classes]),
            counts=counts,
            widths=np.array([own.width for own in form.classes]),
            kernel=form.kernel,
            distance=form.distance,
            neighbours=form.neighbours,
        )


def _warp(form: forms.Asinh | forms.Knots | None, at: str) -> Warp | None:
    match form:
        case forms.Asinh(centre, scale):
            return Asinh(centre, scale)
        case forms.Knots(xs, ys):
            _check_length(ys, len(xs), "knot", f"{at}.ys")
            _require(xs == sorted(set(xs)) and ys == sorted(set(ys)), "Expected knots that rise in both xs and ys", at)
            return Knots(np.array(xs), np.array(ys))
    return None


def _check_length(entries: Sized, wanted: int, noun: str, at: str) -> None:
    if len(entries) != wanted:
        expected = counted(wanted, "entry", "entries")
        raise ValidationError(f"Expected {expected}, one for each {noun}, got {len(entries)} - at `{at}`")


def _check_shares(shares: list[float], at: str) -> None:
    _require(math.isclose(sum(shares), 1, rel_tol=1e-6), f"Expected shares that add up to 1, got {sum(shares):g}", at)


def _check_distinct(names: Sequence[forms.Label], at: str) -> None:
    seen: set[forms.Label] = set()
    for name in names:
        _require(name not in seen, f"{name!r} is named twice", at)
        seen.add(name)


def _require(holds: bool, complaint: str, at: str) -> None:
    if not holds:
        raise ValidationError(f"{complaint} - at `{at}`")
