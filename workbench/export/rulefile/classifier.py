"""The file of a rule that gives each row a class."""

import math
from collections.abc import Hashable
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta

from algorithms import policy
from algorithms.base.arrays import Floats, Ints
from algorithms.policy import NO_DECISION, TIE, Reason
from algorithms.rules.rule import Rule, Scorer
from algorithms.sampling.labels import class_name
from workbench.export.codegen import literals
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.codegen.tree import Named, Output, Type, Variable
from workbench.export.rulefile import guards
from workbench.export.rulefile.document import REASON_NAMES, Check, Document
from workbench.export.rulefile.forms.form import Classes, Packer
from workbench.export.rulefile.forms.table import FORMS, Model
from workbench.export.rulefile.parts import Label, Part, Place, Positive, with_gaps

Cost = Annotated[float, Meta(ge=0)]
_NO_DECISION = Named(NO_DECISION, "NO_DECISION", public=True)


class Policy(Part, frozen=True):
    """How densities become a decision. `losses` has a row for each true class."""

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
    """A row, with null for a missing value, and what the rule gives for it."""

    decision: Label | None
    posteriors: list[float] | None


class Classifier(Document, frozen=True, kw_only=True, tag="classifier"):
    """A rule that gives each row a class, or no decision and a reason."""

    verb, reasons = "decide", tuple(Reason)[Reason.MISSING : Reason.UNSEEN]

    classes: Annotated[list[Label], Meta(min_length=2, max_length=200)]
    policy: Policy
    model: Model
    guard: list[guards.Region]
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
        }

    def unpack_kind(self, at: Place, **common: Any) -> Rule:
        (at / "classes").check_distinct(self.classes)
        at = Place(at.sizes | {"class": len(self.classes)}, tuple(self.classes))
        model, guard = self.model.unpack(at / "model"), guards.unpack_regions(at.each(self, "guard", "class"))
        scorer = Scorer(tuple(range(len(self.features))), model, guard)
        return Rule(classes=at.labels, fitted=scorer, policy=self.policy.unpack(at / "policy"), **common)

    def lower_kind(self, code: Builder, x: Value) -> dict[str, Any]:
        own, classes, count = self.policy, self._constants(), Named(len(self.classes), "N_CLASSES")
        fate = "none" if own.fallback is None else own.fallback
        decision = Variable("decision", Type.INTEGER, comment=f"A class; {fate} if there is a reason.")
        shares = Variable("posteriors", Type.REAL, (count,), comment="None without every value, or any density.")
        losses = code.table("losses", own.losses, "A row for each true class and a column for each decision.")

        self.model.lower(code, x, scores := code.array("scores", count))
        self._lower_posteriors(code, scores, posteriors := Value(shares, code))
        candidates = code.array("candidates", count, type=Type.BOOLEAN)
        if not self.model.lower_candidates(code, x, classes, candidates):
            _find_cheapest(code, losses, posteriors, candidates)
        stakes = code.table("stakes", list(map(max, own.losses)), "The worst loss for each true class.")
        choice = _choose(code, stakes, candidates)
        code.refuse(Reason.TIE, choice.equals(_NO_DECISION))
        if own.novelty:
            code.refuse(Reason.NOVEL, ~guards.is_typical(code, self.guard, x, choice))
        if own.reject_cost is not None:
            code.refuse(Reason.DOUBT, _expected_loss(code, losses, posteriors, choice) > own.reject_cost)
        Value(decision, code).set(choice)
        outputs = [Output(decision, classes[own.fallback]), Output(shares, [math.nan] * count)]
        return {"outputs": outputs, "classes": tuple(self.classes)}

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
        return "auto", {"rules": "compact" if stores_rows else "linear"}

    def _constants(self) -> Classes:
        words = enumerate(literals.constants(self.classes))
        return {None: _NO_DECISION, **{self.classes[k]: Named(k, f"CLASS_{word}", public=True) for k, word in words}}

    @staticmethod
    def checks_of(rule: Rule, rows: Floats) -> list[DecisionCheck]:
        found, labels = rule.decide(rows), [*map(_label, rule.classes), None]
        return [
            DecisionCheck(with_gaps(row), REASON_NAMES[why], labels[k], None if np.isnan(p[0]) else p.tolist())
            for row, why, k, p in zip(rows, found.reasons, found.choices, found.posteriors.T, strict=True)
        ]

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


@function("choose", "choice")
def _choose(code: Builder, worst: Value, candidates: Value) -> Value:
    """The candidate that is costliest to miss, if that singles one out."""
    choice, highest = code.let("choice", _NO_DECISION), code.let("highest", -1.0)
    with code.loop("k", worst.size) as k, code.when(candidates[k] & (worst[k] >= highest)):
        choice.set(apply("choose", worst[k] > highest, k, _NO_DECISION))
        highest.set(worst[k])
    return choice
