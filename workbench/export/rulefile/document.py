"""The top level of a rule file: the fields that every kind of rule has, and the methods that each must add."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self

import msgspec
import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.phrases import listed
from algorithms.expressions import features as fitted
from algorithms.policy import Reason
from algorithms.rules.base import BaseRule
from workbench.export.codegen import tree
from workbench.export.codegen.builder import Builder, Value
from workbench.export.codegen.literals import MARK
from workbench.export.rulefile.baseline import Baseline
from workbench.export.rulefile.curves import Curve
from workbench.export.rulefile.mapping import Feature, Input, lower_features
from workbench.export.rulefile.parts import Cell, NotEmpty, Part, Place, readings_of
from workbench.export.rulefile.reading import Reading, lower_codes, lower_overloads
from workbench.export.words import rule_in_words

FORMAT, VERSION = "quadric-rule", 2
TOLERANCE = 1e-6  # of a check row's numbers: loose enough for another machine's exp and log

ReasonName = Literal["missing", "no_density", "tie", "novel", "doubt", "unseen", "clipped", "silent", "short"]
FLAWS = (Reason.CLIPPED, Reason.SILENT, Reason.SHORT)
REASON_NAMES: list[Any] = [reason.name.lower() if reason else None for reason in Reason]


class Source(Part, frozen=True):
    """A file that the rule was learnt from."""

    name: str
    sha256: str


class Provenance(Part, frozen=True):
    """Where the rule came from and how well it did. None of it bears on a decision."""

    sources: tuple[Source, ...] = ()
    settings: dict[str, Any] = msgspec.field(default_factory=dict)
    held_out: dict[str, Any] = msgspec.field(default_factory=dict)


class Check(Part, frozen=True):
    """A check row: readings, and what the rule gives for them. Each kind of rule adds its own results."""

    values: list[Cell]  # by input
    reason: ReasonName | None

    @property
    def optional_values(self) -> dict[str, float]:
        """The optional inputs that it gives, by name."""
        return {}


class Document(Part, frozen=True, kw_only=True, tag_field="kind"):
    """A whole rule file. Each kind of rule has a subclass."""

    verb: ClassVar[str]  # what generated code calls its entry point
    reasons: ClassVar[tuple[Reason, ...]]  # that it can give, besides that of an unknown category

    format: Literal["quadric-rule"]
    version: Literal[2]
    in_words: str
    method: str
    summary: str = ""
    notes: tuple[str, ...] = ()
    inputs: Annotated[list[Input], NotEmpty]
    curves: list[Curve] = []
    features: Annotated[list[Feature], NotEmpty]
    reading: Reading = Reading()
    provenance: Provenance = Provenance()
    baseline: Baseline | None = None
    checks: Sequence[Check]

    @classmethod
    @np.errstate(all="ignore")  # a coefficient that overflows is written as null
    def pack(cls, rule: Any, provenance: Provenance, check_rows: Floats) -> Self:
        """`rule` reads all of its features."""
        words = rule_in_words(rule, str(provenance.settings.get("label", "")))
        head = {"format": FORMAT, "version": VERSION, "in_words": words, "method": rule.method}
        head |= {"summary": rule.summary, "notes": tuple(map(str, rule.notes)), "provenance": provenance}
        head["inputs"] = Input.pack(rule.inputs, rule.curves)
        head["curves"] = list(map(Curve.pack, rule.curves))
        head["features"] = list(map(Feature.pack, rule.mapping.features))
        head["baseline"] = Baseline.pack(rule)
        checks = [*cls.checks_of(rule, check_rows), *cls.checks_with_optional(rule, check_rows)]
        return cls(**head, **cls.pack_kind(rule), checks=checks)

    @np.errstate(all="ignore")
    def unpack(self) -> tuple[BaseRule, Floats]:
        """The rule and its check rows. A fault raises msgspec's ValidationError."""
        names = [each.name for each in Input.singly(self.inputs, Place({}) / "inputs")]
        at = Place({"input": len(names), "feature": len(self.features)})
        (at / "features").check_distinct(feature.name for feature in self.features)
        (at / "inputs").check_distinct(names)
        for i, each in enumerate(self.inputs):
            (at / "inputs" / i / "categories").check_distinct(each.categories)
        mapping = self._mapping()
        is_read = len(mapping.narrowed(range(len(self.features))).inputs) == len(names)
        (at / "inputs").require(is_read, "One of the inputs is read by no feature")
        rule = self.unpack_kind(at, method=self.method, mapping=mapping, notes=self.notes, summary=self.summary)
        if self.baseline:
            rule = replace(rule, learnt_from=self.baseline.unpack(rule, at / "baseline"))
        for i, check in enumerate(self.checks):
            (at / "checks" / i).each(check, "values", "input")
        rows = [readings_of(check.values) for check in self.checks if not check.optional_values]
        return rule, np.array(rows).reshape(-1, len(names))

    def lower(self, *, overload_codes: bool = False) -> tree.Program:
        """The rule as the tree of operations from which every export target is written.

        With `overload_codes` it begins by turning 9.9E+37 into infinity, for a target that does not do so itself.
        """
        code, rule = Builder(), self.unpack()[0]
        mapping, optional = rule.mapping, rule.optional_inputs
        inputs, codes = (*mapping.inputs, *optional), self.reading.codes_of(rule)
        values = tree.Variable("values", tree.Type.REAL, (tree.Named(len(inputs), "N_INPUTS"),))
        readings = lower_codes(code, [codes.get(each.name, ()) for each in inputs], Value(values))
        readings = lower_overloads(code, readings) if overload_codes and rule.judges_lapses else readings
        x = lower_features(code, mapping, self.features, readings, rule.judges_lapses)
        of_kind = self.lower_kind(code, rule, x, readings)
        about = [self.in_words, f'{MARK} from a rule of the method "{self.method}".']
        about += [f"Learnt from {source.name}, SHA-256 {source.sha256}." for source in self.provenance.sources]
        about += [
            f"{text} in {listed(names, 20)} counts as a missing reading." for text, names in _by_code(codes).items()
        ]
        checks = [
            tree.CheckRow(
                readings_of([*c.values, *(c.optional_values.get(each.name) for each in optional)]),
                Reason(REASON_NAMES.index(c.reason)),
                self.outputs_of(c),
            )
            for c in self.checks
            if not any(value in codes.get(each.name, ()) for each, value in zip(rule.inputs, c.values, strict=True))
        ]
        reasons = (*self.reasons, Reason.UNSEEN) if mapping.known_categories else self.reasons
        return tree.Program(
            about=about,
            verb=self.verb,
            inputs=inputs,
            optional=len(optional),
            curves=rule.curves,
            values=values,
            reasons=(*reasons, *FLAWS) if mapping.measures else reasons,
            tables=[each for each in code.globals.values() if isinstance(each, tree.Variable)],
            body=code.body,
            checks=checks,
            tolerance=float(f"{self.tolerance():.2g}"),
            stores_rows=code.stores_rows,
            **of_kind,
        )

    def taking_offsets(self, offsets: dict[str, float]) -> Self:
        """The same rule for a caller who subtracts an offset from some inputs, by name. The checks are not moved."""
        moved = self.less(
            np.array([offsets.get(f.expression, 0) if isinstance(f.expression, str) else 0 for f in self.features])
        )
        codes = self.reading.codes_of(self.unpack()[0])
        return msgspec.structs.replace(
            moved,
            features=[feature.adding_back(offsets) for feature in self.features],
            reading=Reading.of_codes({name: [x - offsets.get(name, 0) for x in own] for name, own in codes.items()}),
        )

    def smaller(self, stores_rows: bool) -> tuple[str, dict[str, Any]] | None:
        """The method and options that give the best rule of a smaller sort, if there are any."""
        return None

    def _mapping(self) -> fitted.FeatureMap:
        at = Place({"feature": len(self.features)})
        known = {each.name: each for each in Input.singly(self.inputs, at / "inputs")}
        inputs = tuple(fitted.Input(each.name, each.unit, each.categories) for each in known.values())
        (at / "curves").check_distinct(each.first for each in self.curves)
        curves = {each.first: each.unpack(inputs, at / "curves" / i) for i, each in enumerate(self.curves)}
        features = at.each(self, "features", "feature")
        return fitted.FeatureMap(inputs, tuple(feature.unpack(known, curves, place) for feature, place in features))

    @staticmethod
    def pack_kind(rule: Any) -> dict[str, Any]:
        """The fields that this kind adds."""
        raise NotImplementedError

    def unpack_kind(self, at: Place, **common: Any) -> BaseRule:
        raise NotImplementedError

    def lower_kind(self, code: Builder, rule: Any, x: Value, values: Value) -> dict[str, Any]:
        """Writes code to judge the features x of the inputs `values`. Returns this kind's part of a `Program`."""
        raise NotImplementedError

    @staticmethod
    def checks_of(rule: Any, rows: Floats) -> Sequence[Check]:
        """Each row with what the rule gives for it."""
        raise NotImplementedError

    @staticmethod
    def checks_with_optional(rule: Any, rows: Floats) -> Sequence[Check]:
        """More checks, made from those rows, that give optional inputs."""
        return ()

    def outputs_of(self, check: Any) -> list[Any]:
        """What generated code must give for a check row."""
        raise NotImplementedError

    def tolerance(self) -> float:
        """How far those outputs may be out."""
        return TOLERANCE

    @staticmethod
    def typical(rule: Any, random: np.random.Generator) -> tuple[list[Floats], Floats, Floats]:
        """Clouds of rows × features like the training rows, and the lows and highs of the guard."""
        raise NotImplementedError

    @staticmethod
    def outcomes(rule: Any, points: Floats) -> tuple[Ints, Ints, Floats]:
        """For features × rows: the reasons, the choices, and a number by which to rank the rows of one choice."""
        raise NotImplementedError


def _by_code(codes: dict[str, list[float]]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, own in codes.items():
        names.setdefault(listed([f"{code:.15g}" for code in own], len(own), "or"), []).append(name)
    return names
