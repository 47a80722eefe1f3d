"""The file of a screen. It is a classifier's, with a model of its own and a score beside each decision."""

import math
from dataclasses import fields
from typing import Any

import numpy as np
from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.rules import screen
from algorithms.rules.rule import Rule
from workbench.export.codegen.builder import Builder, Value
from workbench.export.codegen.tree import Output, Type, Variable
from workbench.export.rulefile.classifier import Classifier, DecisionCheck
from workbench.export.rulefile.forms.oddness import Oddness
from workbench.export.rulefile.parts import Place

_SCORE = Variable("score", Type.REAL, comment="How odd the row is. Above 1 it fails.")


class ScoreCheck(DecisionCheck, frozen=True):
    """A classifier's check row, with the screen's score."""

    score: float | None = None


class Screen(Classifier, frozen=True, kw_only=True, tag="screen"):
    """A rule that passes a row if it is like the good parts, and scores how odd it is."""

    model: Oddness  # type: ignore[assignment]
    checks: list[ScoreCheck]  # type: ignore[assignment]

    def unpack_kind(self, at: Place, **common: Any) -> screen.Screen:
        rule = Classifier.unpack_kind(self, at, **common)
        return screen.Screen(**{field.name: getattr(rule, field.name) for field in fields(rule)})

    def lower_scores(self, code: Builder, x: Value, scores: Value) -> None:
        Value(_SCORE, code).set(score := self.model.lower_score(code, x))
        self.model.lower_odds(score, scores)

    def lower_candidates(self, code: Builder, x: Value, candidates: Value) -> bool:
        good = self.classes.index(self.model.passes_as)
        candidates[good], candidates[1 - good] = Value(_SCORE) <= 1, Value(_SCORE) > 1
        return True

    def lower_kind(self, code: Builder, rule: Rule, x: Value, values: Value) -> dict[str, Any]:
        interface = Classifier.lower_kind(self, code, rule, x, values)
        return interface | {"outputs": [*interface["outputs"], Output(_SCORE, math.nan, extra=True)]}

    def smaller(self, stores_rows: bool) -> tuple[str, dict[str, Any]]:
        return "screen", {"shape": "mixture" if stores_rows else "limits"}

    @staticmethod
    def checks_of(rule: Rule, rows: Floats) -> list[DecisionCheck]:
        assert isinstance(rule, screen.Screen)
        pairs = zip(Classifier.checks_of(rule, rows), rule.score(rows).tolist(), strict=True)
        return [ScoreCheck(**structs.asdict(check), score=None if np.isnan(own) else own) for check, own in pairs]

    def outputs_of(self, check: Any) -> list[Any]:
        return [*Classifier.outputs_of(self, check), math.nan if check.score is None else check.score]
