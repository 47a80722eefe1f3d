"""A rule's inputs, and the features that expressions make of them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, cast

from msgspec import Meta, structs

from algorithms.expressions import curves, features, tree
from algorithms.expressions.operations import OPERATIONS
from algorithms.policy import Reason
from workbench.export.codegen.builder import Builder, Value, apply
from workbench.export.codegen.tree import Named
from workbench.export.rulefile.arithmetic import COMPARISONS, leniently, strictly
from workbench.export.rulefile.curve_series import lower_measures
from workbench.export.rulefile.curves import Measure
from workbench.export.rulefile.parts import Part, Place

DEEPEST, MOST_NODES = 40, 1000  # of one expression
MOST_INPUTS = 1_000_000
_NUMBERED = re.compile(r"(.{0,200}?)(?<![0-9])([0-9]{1,15})([^0-9]{0,50})")
LOOKUP, MEASURE = "lookup", "measure"


class Input(Part, frozen=True):
    """A column that the rule takes, in the unit of the file that it was learnt from.

    With a `count` it stands for so many inputs, the samples of a curve. Each has the name of the one before, with
    `step` added to its last whole number, which keeps at least as many digits as it has in `name`.
    """

    name: str
    unit: str
    categories: tuple[str, ...] = ()  # of a text column, whose value in a row is an index into these
    count: Annotated[int, Meta(ge=1, le=MOST_INPUTS)] = 1
    step: Annotated[int, Meta(ge=1, le=10**9)] = 1

    @staticmethod
    def pack(inputs: Sequence[features.Input], waves: Sequence[curves.Curve]) -> list[Input]:
        """With one entry for each curve whose samples are evenly numbered."""
        runs = {wave.samples[0]: run for wave in waves if (run := _run_of(wave))}
        rest = {name for run in runs.values() for name in run.names[1:]}
        kept = (each for each in inputs if each.name not in rest)
        return [runs.get(each.name) or Input(str(each.name), each.unit, each.categories) for each in kept]

    @staticmethod
    def singly(inputs: Sequence[Input], at: Place) -> list[Input]:
        """With an entry for each sample."""
        at.require(sum(each.count for each in inputs) <= MOST_INPUTS, f"Expected at most {MOST_INPUTS:,} inputs")
        for i, each in enumerate(inputs):
            (at / i).require(each.count == 1 or _NUMBERED.fullmatch(each.name), "Expected a name to count from")
        return [Input(name, each.unit, each.categories) for each in inputs for name in each.names]

    @property
    def names(self) -> tuple[str, ...]:
        if self.count == 1 or not (found := _NUMBERED.fullmatch(self.name)):
            return (self.name,)
        before, digits, after = found.groups()
        return tuple(f"{before}{int(digits) + i * self.step:0{len(digits)}}{after}" for i in range(self.count))


def _run_of(wave: curves.Curve) -> Input | None:
    first, second = (_NUMBERED.fullmatch(name) for name in wave.samples[:2])
    if not (first and second and 0 < (step := int(second[2]) - int(first[2])) <= 10**9):
        return None
    run = Input(str(wave.samples[0]), wave.unit, count=len(wave), step=step)
    return run if run.names == wave.samples else None


class Call(Part, frozen=True):
    """An operation on other expressions. An expression is at most 40 deep, and has at most 1,000 parts.

    The operations are:

    - `ln`, `log10`, `sqrt`, `exp`, `abs`, `sin`, `cos`, `tan`, `asin`, `acos` and `atan`, of one operand. Angles are in
      radians, and there is no value outside the function's domain.
    - `add`, `subtract`, `multiply`, `divide`, `power`, `min`, `max` and `atan2`, of two. A division by zero, 0⁰ and
      `atan2` of two zeros have no value.
    - `lookup`, of a text input: the entry of `values` at its index or, where the input is missing, `gap`.
    - `measure`, whose operand is the `first` sample of a curve: see `Measure`.

    An infinite operand gives a gap, with these exceptions. `add`, `subtract`, `min` and `max` follow IEEE 754. So do
    `divide` by a finite number, and `multiply` unless it has two infinities of which one is −∞. `ln` keeps ±∞. `abs`,
    `sqrt`, `exp`, `log10` and a finite `power` above 0 keep +∞.
    """

    operation: str
    operands: list[Expression]
    values: tuple[float | None, ...] = ()
    gap: float | None = None
    measure: Measure | None = None


Expression = str | float | Call  # text is the name of an input


class Feature(Part, frozen=True):
    """A number that the model reads: the value of `expression`. `shows_logarithm` bears on no result."""

    name: str
    unit: str
    expression: Expression
    shows_logarithm: bool = False  # the name is that of the logarithm, and not of the quantity that it is taken of

    @staticmethod
    def pack(feature: features.Feature) -> Feature:
        shows_logarithm = isinstance(feature.formula, tree.Call) and feature.formula.operation == "ln"
        return Feature(
            str(feature.name), feature.unit, _packed(feature.expression), shows_logarithm > feature.logarithm
        )

    def adding_back(self, offsets: dict[str, float]) -> Feature:
        """For inputs that arrive less an offset. A formula needs the whole reading; a bare input stays as it comes."""

        def whole(node: Expression) -> Expression:
            if isinstance(node, Call):
                return structs.replace(node, operands=list(map(whole, node.operands)))
            return Call("add", [node, offsets[node]]) if isinstance(node, str) and node in offsets else node

        return self if isinstance(self.expression, str) else structs.replace(self, expression=whole(self.expression))

    def unpack(self, inputs: Mapping[str, Input], waves: Mapping[str, curves.Curve], at: Place) -> features.Feature:
        """`waves` are the curves, by their first samples."""
        nodes, whole = [], at / "expression"

        def unpacked(node: Expression, at: Place, depth: int) -> tree.Expression:
            nodes.append(node)
            whole.require(depth <= DEEPEST and len(nodes) <= MOST_NODES, "The expression is too deep or too long")
            if not isinstance(node, Call):
                at.require(isinstance(node, float) or node in inputs, f"{node!r} is not one of the inputs")
                return tree.Reading(node) if isinstance(node, str) else tree.Constant(node)
            at.require((node.operation == MEASURE) == bool(node.measure), "A measure, and no other, has `measure`")
            if node.measure:
                first = at.sized(operand=1).each(node, "operands", "operand")[0][0]
                at.require(isinstance(first, str) and first in waves, "Expected the first sample of a curve")
                return node.measure.unpack(waves[first], node.values, at / "measure")
            if node.operation == LOOKUP:
                name = at.sized(operand=1).each(node, "operands", "operand")[0][0]
                at.require(
                    isinstance(name, str) and name in inputs and inputs[name].categories, "Expected a text input"
                )
                at.sized(category=len(inputs[name].categories)).each(node, "values", "category")
                return tree.Lookup(tree.Reading(name), node.values, node.gap)
            at.require(not node.values and node.gap is None, "Only a lookup has values")
            at.require(node.operation in OPERATIONS, f"There is no operation {node.operation!r}")
            operands = at.sized(operand=OPERATIONS[node.operation].operands).each(node, "operands", "operand")
            return tree.Call(node.operation, tuple(unpacked(*pair, depth + 1) for pair in operands))

        expression = unpacked(self.expression, whole, 0)
        if self.shows_logarithm:
            return features.Feature(self.name, self.unit, formula=expression)
        if expression == tree.Reading(self.name):
            return features.Feature(self.name, self.unit, categories=inputs[self.name].categories)
        return features.Feature.from_expression(self.name, self.unit, expression)


def _packed(node: tree.Expression) -> Expression:
    if isinstance(node, tree.Call):
        return Call(node.operation, list(map(_packed, node.operands)))
    if isinstance(node, curves.Measure):
        return Call(MEASURE, [node.curve.samples[0]], node.values, measure=Measure.pack(node))
    if isinstance(node, tree.Lookup):
        return Call(LOOKUP, [_packed(node.category)], node.values, node.gap)
    return str(node.name) if isinstance(node, tree.Reading) else float(node.value)


def lower_features(
    code: Builder, mapping: features.FeatureMap, wanted: Sequence[Feature], values: Value, keeps_lapses: bool
) -> Value:
    """The vector x, from the first of `values`. Unless it `keeps_lapses`, a row with one is refused."""
    places = {each.name: place for place, each in enumerate(mapping.inputs)}
    known = mapping.known_categories
    categories = {name: _category(code, name, values[places[name]], own.tolist()) for name, own in known.items()}
    is_lenient = keeps_lapses or any(_compares(feature.expression) for feature in wanted)
    measured = lower_measures(code, list(mapping.measures), places, values)
    measures = {(each.curve.samples[0], Measure.pack(each), each.values): value for each, value in measured.items()}

    def lowered(node: Expression) -> Value:
        if not isinstance(node, Call):
            return values[places[node]] if isinstance(node, str) else Value(node)
        if node.measure:
            return measures[str(node.operands[0]), node.measure, cast(tuple[float, ...], node.values)]
        if node.operation != LOOKUP:
            return (leniently if is_lenient else strictly)(code, node.operation, list(map(lowered, node.operands)))
        return _looked_up(code, node, categories[str(node.operands[0])], is_lenient)

    is_plain = [feature.expression for feature in wanted] == list(places) and not known
    if not is_lenient:
        with code.loop("j", len(places)) as j:
            lacking = ~apply("is_finite", values[j])
            if known:
                lacking &= code.table("is_number", [name not in known for name in places])[j]
            code.refuse(Reason.MISSING, lacking)
    if is_plain and values.size == len(wanted):
        return values
    x = code.array("x", Named(len(wanted), "N_FEATURES"))
    if is_plain:
        with code.loop("j", x.size) as j:
            x[j] = values[j]
        return x
    for place, feature in enumerate(wanted):
        code.add(feature.name)
        x[place] = lowered(feature.expression)
    if not keeps_lapses:
        with code.loop("j", x.size) as j:
            code.refuse(Reason.MISSING, ~apply("is_finite", x[j]))
    return x


def _looked_up(code: Builder, node: Call, category: Value, is_lenient: bool) -> Value:
    found = code.table("by_category", [float(value or 0) for value in (*node.values, node.gap)])[category]
    if node.gap is None and is_lenient:
        return code.let("term", apply("choose", category.equals(len(node.values)), math.nan, found))
    if node.gap is None:
        code.refuse(Reason.MISSING, category.equals(len(node.values)))
    return found


def _compares(node: Expression) -> bool:
    return isinstance(node, Call) and (node.operation in COMPARISONS or any(map(_compares, node.operands)))


def _category(code: Builder, name: str, value: Value, known: list[bool]) -> Value:
    """The index of a text input's category, or one past the last for a gap. An unknown one is refused."""
    code.add(name)
    category = code.let("category", len(known))
    with code.when(~apply("is_gap", value)):
        code.refuse(Reason.UNSEEN, (value < 0) | (value > len(known) - 1))
        category.set(apply("integer", value))
        code.refuse(Reason.UNSEEN, category.differs(value))
        if not all(known):
            code.refuse(Reason.UNSEEN, ~code.table("is_known", known)[category])
    return category
