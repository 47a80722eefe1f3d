"""The file of a rule that gives each row a class."""

import math
from collections.abc import Hashable
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta, structs

from algorithms import policy
from algorithms.base.arrays import Floats, Ints
from algorithms.base.names import class_name
from algorithms.models.model import Linewise
from algorithms.policy import NO_DECISION, TIE, Reason
from algorithms.rules.rule import Rule
from algorithms.rules.scorer import Scorer
from workbench.export.codegen import literals
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.codegen.tree import Named, Output, Type, Variable
from workbench.export.rulefile import guards
from workbench.export.rulefile.document import REASON_NAMES, Check, Document
from workbench.export.rulefile.forms.form import Classes, Packer
from workbench.export.rulefile.forms.table import FORMS, Bulky, Model
from workbench.export.rulefile.lapses import Lapses, Row
from workbench.export.rulefile.parts import Label, Part, Place, Positive, cells_of
from workbench.export.rulefile.watch import Watched, lower_watch, pack_watch, unpack_watch

Cost = Annotated[float, Meta(ge=0)]
_NO_DECISION = Named(NO_DECISION, "NO_DECISION", public=True)


class Policy(Part, frozen=True):
    """How densities become a decision.

    `priors` add up to 1. `losses[y][s]` is the cost of deciding s when the truth is y. `reject_cost` is the cost of
    giving no decision, or null. `fallback` is the class for rows that the rule cannot judge, or null for no decision.
    `novelty` says whether the guard is on.
    """

    priors: list[Positive]
    losses: list[list[Cost]]
    reject_cost: Cost | None
    fallback: Label | None
    novelty: bool

    def unpack(self, at: Place) -> policy.Policy:
        priors, losses = at.array(self, "priors", "class"), at.array(self, "losses", "class", "class")
        (at / "priors").check_shares(self.priors)
        for k, row in enumerate(losses):
            (at / "losses" / k).require(row[k] == row.min(), "The right decision costs more than a wrong one")
        return policy.Policy(priors, losses, self.reject_cost, (at / "fallback").index(self.fallback), self.novelty)


class DecisionCheck(Check, frozen=True):
    """A row, with null for a missing value, and what the rule gives for it.

    `values` has one for each input, as the data file would, with "over" or "under" for one out of range. `optional` has
    values of watched measurements, by name. A result is null where there is none.
    """

    decision: Label | None
    posteriors: list[float] | None
    optional: dict[str, float] = {}

    @property
    def optional_values(self) -> dict[str, float]:
        return self.optional


class Classifier(Document, frozen=True, kw_only=True, tag="classifier"):
    """A rule that gives each row a class, or no decision and a reason."""

    verb, reasons = "decide", (Reason.MISSING, Reason.NO_DENSITY, Reason.TIE, Reason.NOVEL, Reason.DOUBT)

    classes: Annotated[list[Label], Meta(min_length=2, max_length=200)]
    policy: Policy
    model: Model
    guard: list[guards.Region]
    lapses: Lapses | None = None
    watch: list[Watched] = []
    checks: list[DecisionCheck]

    @staticmethod
    def pack_kind(rule: Rule) -> dict[str, Any]:
        labels, own = list(map(_label, rule.classes)), rule.policy
        reject_cost = None if own.reject_cost is None else float(own.reject_cost)
        fallback = None if own.fallback is None else labels[own.fallback]
        return {
            "classes": labels,
            "policy": Policy(own.priors.tolist(), own.losses.tolist(), reject_cost, fallback, bool(own.novelty)),
            "model": Packer(labels, FORMS).model(rule.scorer.model),
            "guard": guards.pack_regions(rule.fitted.guard),
            "lapses": rule.fitted.lapses and Lapses.pack(rule.fitted.lapses, Packer(labels, FORMS)),
            "watch": pack_watch(rule.fitted.watch),
        }

    def unpack_kind(self, at: Place, **common: Any) -> Rule:
        (at / "classes").check_distinct(self.classes)
        at = Place(at.sizes | {"class": len(self.classes)}, tuple(self.classes))
        model, guard = self.model.unpack(at / "model"), guards.unpack_regions(at.each(self, "guard", "class"))
        lapses, n = self.lapses.unpack(at / "lapses") if self.lapses else None, len(self.features)
        if lapses and n > 1 and not isinstance(model, Linewise):
            (at / "lapses").require((lapses.understudy or model).has_marginals, "This model needs an understudy")
        scorer = Scorer(tuple(range(n)), model, guard, lapses=lapses, watch=unpack_watch(self.watch, at / "watch"))
        return Rule(classes=at.labels, fitted=scorer, policy=self.policy.unpack(at / "policy"), **common)

    def lower_kind(self, code: Builder, rule: Rule, x: Value, values: Value) -> dict[str, Any]:
        own, classes, count = self.policy, self._constants(), Named(len(self.classes), "N_CLASSES")
        fate = "none" if own.fallback is None else own.fallback
        decision = Variable("decision", Type.INTEGER, comment=f"A class; {fate} if there is a reason.")
        shares = Variable("posteriors", Type.REAL, (count,), comment="None with too few values, or no density.")
        losses = code.table("losses", own.losses, "A row for each true class and a column for each decision.")

        lapses, is_linewise = rule.fitted.known_lapses, isinstance(rule.fitted.model, Linewise)
        is_read = own.novelty or not is_linewise  # for a model of lines, only the guard asks what is absent
        row = Row.of(code, lapses, x, rule.fitted.guard.normals.centres[0]) if lapses and is_read else None
        scores, unsettled, partial = code.array("scores", count), None, None if is_linewise else row
        if partial:
            self._lower_partial_scores(code, partial, scores)
            unsettled = partial.unsettled(code, scores)
        else:
            self.lower_scores(code, x, scores)
        self._lower_posteriors(code, scores, posteriors := Value(shares, code))
        candidates = code.array("candidates", count, type=Type.BOOLEAN)
        if not self.lower_candidates(code, partial.filled if partial else x, candidates):
            _find_cheapest(code, losses, posteriors, candidates)
        elif partial:
            with code.when(partial.is_partial):
                _find_cheapest(code, losses, posteriors, candidates)
        if unsettled is not None:
            code.refuse(Reason.MISSING, _all(code, unsettled))
        stakes = code.table("stakes", list(map(max, own.losses)), "The worst loss for each true class.")
        choice = _choose(code, stakes, candidates)
        code.refuse(Reason.TIE, choice.equals(_NO_DECISION))
        if unsettled is not None:
            code.refuse(Reason.MISSING, unsettled[choice])
        if own.novelty:
            self._lower_guard(code, x, row, is_linewise, choice)
            if watched := rule.with_optional([each.name for each in self.watch]).watched:
                lower_watch(code, *watched, values, choice)
        if own.reject_cost is not None:
            code.refuse(Reason.DOUBT, _expected_loss(code, losses, posteriors, choice) > own.reject_cost)
        Value(decision, code).set(choice)
        outputs = [Output(decision, classes[own.fallback]), Output(shares, [math.nan] * count)]
        return {"outputs": outputs, "classes": tuple(self.classes)}

    def lower_scores(self, code: Builder, x: Value, scores: Value) -> None:
        self.model.lower(code, x, scores)

    def lower_candidates(self, code: Builder, x: Value, candidates: Value) -> bool:
        return self.model.lower_candidates(code, x, self._constants(), candidates)

    def _lower_partial_scores(self, code: Builder, row: Row, scores: Value) -> None:
        understudy = self.lapses.understudy if self.lapses else None
        row.refuse_unknown(code)
        if understudy or row.x.size == 1:
            with code.when(~row.is_partial):
                self.model.lower(code, row.filled, scores)
        if understudy and row.x.size > 1:
            with code.otherwise():
                understudy.lower_marginal(code, row.filled, row.present, scores)
        elif row.x.size > 1:
            self.model.lower_marginal(code, row.filled, row.present, scores)
        row.add_shares(code, scores)

    def _lower_guard(self, code: Builder, x: Value, row: Row | None, is_linewise: bool, k: Value) -> None:
        if row is None:
            code.refuse(Reason.NOVEL, ~guards.is_typical(code, self.guard, x, k))
            return
        code.refuse(Reason.NOVEL, ~row.is_usual(code, k))
        is_box_alone = is_linewise or x.size == 1
        code.refuse(
            Reason.NOVEL, ~guards.is_typical_in_part(code, self.guard, row.filled, row.present, k, is_box_alone)
        )

    def _lower_posteriors(self, code: Builder, scores: Value, posteriors: Value) -> None:
        code.add("Bayes' formula, scaled by the largest term.")
        log_priors, peak = code.table("log_priors", np.log(self.policy.priors)), code.let("peak", -math.inf)
        with code.loop("k", scores.size) as k:
            scores[k] += log_priors[k]
            peak.set(apply("max", peak, scores[k]))
        code.refuse(Reason.NO_DENSITY, ~apply("is_finite", peak))
        total = code.let("total", 0.0)
        with code.loop("k", scores.size) as k:
            scores[k] = apply("exp", scores[k] - peak)
            total += scores[k]
        code.refuse(Reason.NO_DENSITY, ~apply("is_finite", total))
        with code.loop("k", scores.size) as k:
            posteriors[k] = scores[k] / total

    def smaller(self, stores_rows: bool) -> tuple[str, dict[str, Any]]:
        is_bulky = stores_rows or isinstance(self.model, Bulky)
        return "auto", {"rules": "compact" if is_bulky else "linear"}

    def _constants(self) -> Classes:
        words = enumerate(literals.constants(self.classes))
        return {None: _NO_DECISION, **{self.classes[k]: Named(k, f"CLASS_{word}", public=True) for k, word in words}}

    @staticmethod
    def checks_of(rule: Rule, rows: Floats) -> list[DecisionCheck]:
        found, labels = rule.decide(rows), [*map(_label, rule.classes), None]
        return [
            DecisionCheck(cells_of(row), REASON_NAMES[why], labels[k], None if np.isnan(p[0]) else p.tolist())
            for row, why, k, p in zip(rows, found.reasons, found.choices, found.posteriors.T, strict=True)
        ]

    @staticmethod
    def checks_with_optional(rule: Rule, rows: Floats) -> list[DecisionCheck]:
        """A row that is decided, but for one optional input that is far out."""
        if not (rule.fitted.watch and rule.optional_inputs and rule.policy.novelty):
            return []
        name, decided = rule.optional_inputs[0].name, rows[rule.decide(rows).reasons == Reason.NONE]
        own = rule.fitted.watch.among([name])[0]
        limits = np.array([own.lows, own.highs]).ravel()
        low, high = limits[np.isfinite(limits)].min(initial=np.inf), limits[np.isfinite(limits)].max(initial=-np.inf)
        far = high + (high - low) if np.isfinite(own.highs).all() else low - (high - low)
        if not (len(decided) and low < high):
            return []
        (check,) = Classifier.checks_of(rule.with_optional([name]), np.append(decided[0], far)[None])
        return [structs.replace(check, values=check.values[:-1], optional={name: float(far)})]

    def outputs_of(self, check: DecisionCheck) -> list[Any]:
        return [self._constants().get(check.decision, math.nan), check.posteriors or [math.nan] * len(self.classes)]

    @staticmethod
    def typical(rule: Rule, random: np.random.Generator) -> tuple[list[Floats], Floats, Floats]:
        guard, normals = rule.fitted.guard, rule.fitted.guard.normals
        draws = random.standard_normal((max(200 // len(normals), 4), normals.centres.shape[1]))
        offsets = draws / normals.factors[:, None] if normals.is_diagonal else draws @ normals.roots.mT
        return list(normals.centres[:, None] + offsets), guard.lows.min(axis=0), guard.highs.max(axis=0)

    @staticmethod
    def outcomes(rule: Rule, points: Floats) -> tuple[Ints, Ints, Floats]:
        found = rule.scorer.decide(points, rule.policy)
        return found.reasons, found.choices, found.posteriors[found.choices, np.arange(points.shape[1])]


def _label(name: Hashable) -> Label:
    """Text, a number or a truth value stays what it is. Anything else is known by its text."""
    plain = name.item() if isinstance(name, np.generic) else name
    is_json = type(plain) in (str, int, bool) or (type(plain) is float and math.isfinite(plain))
    return cast(Label, plain) if is_json else class_name(plain)


@function("expected_loss", "loss")
def _expected_loss(code: Builder, costs: Value, shares: Value, decided: Value) -> Value:
    """The mean cost of a decision, over the posteriors."""
    return code.sum("sum", shares.size, lambda k: costs[k][decided] * shares[k])


@function("find_cheapest")
def _find_cheapest(code: Builder, costs: Value, shares: Value, candidates: Value) -> None:
    """The decisions whose expected loss is least, to within rounding."""
    expected, least = code.array("expected", shares.size), code.let("least", math.inf)
    with code.loop("k", shares.size) as k:
        expected[k] = _expected_loss(code, costs, shares, k)
        least.set(apply("min", least, expected[k]))
    with code.loop("k", shares.size) as k:
        candidates[k] = expected[k] <= least * (1 + TIE)


def _all(code: Builder, flags: Value) -> Value:
    every = code.let("every", True)
    with code.loop("k", flags.size) as k:
        every.set(every & flags[k])
    return every


@function("choose", "choice")
def _choose(code: Builder, worst: Value, candidates: Value) -> Value:
    """The candidate that is costliest to miss, if that singles one out."""
    choice, highest = code.let("choice", _NO_DECISION), code.let("highest", -1.0)
    with code.loop("k", worst.size) as k, code.when(candidates[k] & (worst[k] >= highest)):
        choice.set(apply("choose", worst[k] > highest, k, _NO_DECISION))
        highest.set(worst[k])
    return choice
