"""Version 1 of the rule file: everything around the model."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from workbench.export.forms import Label, Model, Normal, Part, Polynomial, Positive

FORMAT: Literal["quadric-rule"] = "quadric-rule"
VERSION: Literal[1] = 1

Cost = Annotated[float, Meta(ge=0)]
ReasonName = Literal["missing", "no_density", "tie", "novel", "doubt"]


class Feature(Part, frozen=True):
    """A measured quantity, in the unit of the file that the rule was learnt from."""

    name: str
    unit: str
    logarithm: bool = False


class Source(Part, frozen=True):
    """A file that the rule was learnt from."""

    name: str
    sha256: str


class Provenance(Part, frozen=True):
    """Where the rule came from and how well it did. None of it bears on a decision."""

    sources: tuple[Source, ...] = ()
    settings: dict[str, Any] = msgspec.field(default_factory=dict)
    held_out: dict[str, Any] = msgspec.field(default_factory=dict)


class Policy(Part, frozen=True):
    """How densities become a decision. `losses` has a row for each true class."""

    priors: list[Positive]
    losses: list[list[Cost]]
    reject_cost: Cost | None
    fallback: Label | None
    novelty: bool


class Region(Normal, frozen=True, kw_only=True):
    """Where rows are typical of one class: within a squared distance of its centre, and within a box."""

    limit: Positive
    lows: list[float]
    highs: list[float]


class Check(Part, frozen=True):
    values: list[float | None]


class DecisionCheck(Check, frozen=True):
    """A row, with null for a missing value, and what the rule gives for it."""

    decision: Label | None
    reason: ReasonName | None
    posteriors: list[float] | None


class Range(Part, frozen=True):
    """Where a regression may be trusted."""

    lows: list[float]
    highs: list[float]


class Coefficient(Part, frozen=True):
    """One term of a regression, multiplied out into the file's own units."""

    term: str
    value: float | None
    unit: str
    standard_error: float | None


class Statistics(Part, frozen=True):
    """A regression as a report would give it. None of it bears on a prediction."""

    intercept: bool
    coefficients: list[Coefficient]
    residual_sd: float | None
    r_squared: float | None


class PredictionCheck(Check, frozen=True):
    """A row, with null for a missing value, and what the regression gives for it."""

    prediction: float | None
    reason: ReasonName | None


class Envelope(msgspec.Struct, frozen=True):
    """What every version of the format has in common."""

    format: Any = None
    version: Any = None


class Head(Part, frozen=True, kw_only=True, tag_field="kind"):
    format: Literal["quadric-rule"]
    version: Literal[1]
    in_words: str
    method: str
    summary: str = ""
    notes: tuple[str, ...] = ()
    features: Annotated[list[Feature], Meta(min_length=1)]


class Classifier(Head, frozen=True, kw_only=True, tag="classifier"):
    """A rule that gives each row a class, or no decision and a reason."""

    classes: Annotated[list[Label], Meta(min_length=2, max_length=200)]
    policy: Policy
    model: Model
    guard: list[Region]
    provenance: Provenance = Provenance()
    checks: list[DecisionCheck]


class Regression(Head, frozen=True, kw_only=True, tag="regression"):
    """A rule that gives each row a number, or no prediction and a reason."""

    target: Feature
    model: Polynomial
    novelty: bool
    guard: Range
    statistics: Statistics
    provenance: Provenance = Provenance()
    checks: list[PredictionCheck]


Document = Classifier | Regression


def schema() -> dict[str, Any]:
    """The JSON Schema. It cannot say that lengths must agree; reading a file checks that too."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Quadric rule file, version {VERSION}",
        **msgspec.json.schema(Document),
    }
