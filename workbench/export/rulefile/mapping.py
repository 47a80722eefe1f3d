"""A rule's inputs, and the features that expressions make of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from algorithms.expressions import features, tree
from algorithms.expressions.operations import OPERATIONS
from algorithms.policy import Reason
from workbench.export.codegen.builder import Builder, Value, apply
from workbench.export.codegen.tree import Named
from workbench.export.rulefile.parts import Part, Place

DEEPEST, MOST_NODES = 40, 1000  # of one expression

# The name of an operation in generated code, where it differs; and where the operation has no value.
_SPELLINGS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "pow", "ln": "log"}
_UNDEFINED: dict[str, Callable[..., Value]] = {
    "divide": lambda a, b: b.equals(0),
    "power": lambda a, b: (a.equals(0) & (b <= 0)) | ((a < 0) & apply("floor", b).differs(b)),
    "sqrt": lambda a: a < 0,
    "atan2": lambda a, b: a.equals(0) & b.equals(0),
    **dict.fromkeys(["ln", "log10"], lambda a: a <= 0),
    **dict.fromkeys(["asin", "acos"], lambda a: apply("abs", a) > 1),
    **dict.fromkeys(["sin", "cos", "tan"], lambda a: ~apply("is_finite", a)),
}


class Input(Part, frozen=True):
    """A column that the rule takes, in the unit of the file that it was learnt from."""

    name: str
    unit: str


class Call(Part, frozen=True):
    """An operation on other expressions."""

    operation: str
    operands: list[Expression]


Expression = str | float | Call  # text is the name of an input


class Feature(Part, frozen=True):
    """A number that the model reads."""

    name: str
    unit: str
    expression: Expression

    @staticmethod
    def pack(feature: features.Feature) -> Feature:
        return Feature(str(feature.name), feature.unit, _packed(feature.expression))

    def unpack(self, inputs: set[str], at: Place) -> features.Feature:
        nodes, whole = [], at / "expression"

        def unpacked(node: Expression, at: Place, depth: int) -> tree.Expression:
            nodes.append(node)
            whole.require(depth <= DEEPEST and len(nodes) <= MOST_NODES, "The expression is too deep or too long")
            if not isinstance(node, Call):
                at.require(isinstance(node, float) or node in inputs, f"{node!r} is not one of the inputs")
                return tree.Reading(node) if isinstance(node, str) else tree.Constant(node)
            at.require(node.operation in OPERATIONS, f"There is no operation {node.operation!r}")
            operands = at.sized(operand=OPERATIONS[node.operation].operands).each(node, "operands", "operand")
            return tree.Call(node.operation, tuple(unpacked(*pair, depth + 1) for pair in operands))

        return features.Feature.from_expression(self.name, self.unit, unpacked(self.expression, whole, 0))


def _packed(node: tree.Expression) -> Expression:
    if isinstance(node, tree.Call):
        return Call(node.operation, list(map(_packed, node.operands)))
    assert isinstance(node, tree.Reading | tree.Constant), "the rule file has no form for this expression"
    return str(node.name) if isinstance(node, tree.Reading) else float(node.value)


def lower_features(code: Builder, inputs: Sequence[Input], wanted: Sequence[Feature], values: Value) -> Value:
    """The vector x, from `values`. A row with an input or a feature that is no finite number is refused."""
    places = {each.name: place for place, each in enumerate(inputs)}

    def lowered(node: Expression) -> Value:
        if not isinstance(node, Call):
            return values[places[node]] if isinstance(node, str) else Value(node)
        operands = list(map(lowered, node.operands))
        if undefined := _UNDEFINED.get(node.operation):
            operands = [code.let("operand", each) if each.is_computed else each for each in operands]
            code.refuse(Reason.MISSING, undefined(*operands))
        return apply(_SPELLINGS.get(node.operation, node.operation), *operands)

    with code.loop("j", values.size) as j:
        code.refuse(Reason.MISSING, ~apply("is_finite", values[j]))
    if [feature.expression for feature in wanted] == list(places):
        return values
    x = code.array("x", Named(len(wanted), "N_FEATURES"))
    for place, feature in enumerate(wanted):
        code.add(feature.name)
        x[place] = lowered(feature.expression)
    with code.loop("j", x.size) as j:
        code.refuse(Reason.MISSING, ~apply("is_finite", x[j]))
    return x
