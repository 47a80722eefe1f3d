"""IEC 61131-3 Structured Text: a function block for the rule, and one that tests it."""

import math
from typing import ClassVar

import numpy as np

from algorithms.expressions.features import Input
from algorithms.policy import Reason
from algorithms.rules.base import OVERLOAD
from workbench.export.codegen import literals, tree
from workbench.export.codegen.emitter import BEYOND, Emitter
from workbench.export.codegen.inlining import Inlined
from workbench.export.codegen.literals import commented, heading
from workbench.export.codegen.tree import (
    CannotHold,
    Element,
    Named,
    Node,
    Operation,
    Program,
    Statement,
    Type,
    Variable,
)

MOST_NUMBERS = 50_000  # in its tables: 400 kB, the whole memory of a mid-range PLC
_TINY = 1e-37  # some compilers refuse a literal beyond the range of REAL
_TYPES = {Type.REAL: "LREAL", Type.INTEGER: "DINT", Type.BOOLEAN: "BOOL"}
_PREFIXES = {Type.REAL: "lr_", Type.INTEGER: "di_", Type.BOOLEAN: "b_"}  # so that no name is a keyword
_READING = """(* A value as the rule takes it. Gaps and over range get codes, so nothing needs NaN or infinity. *)
FUNCTION {name}_reading : LREAL
VAR_INPUT
    measured : LREAL;
    is_valid : BOOL;
    beyond : LREAL;
END_VAR
    IF is_valid AND (measured >= {overload}) THEN
        {name}_reading := beyond;
    ELSIF is_valid AND (measured <= -{overload}) THEN
        {name}_reading := -beyond;
    ELSIF is_valid AND (ABS(measured) < {overload}) THEN
        {name}_reading := measured;
    ELSE
        {name}_reading := 2.0 * beyond;
    END_IF;
END_FUNCTION"""


class StructuredText(Emitter):
    """Writes a program as a function block, with its functions inlined."""

    lacks = ("log1p", "asinh", "atan2", "floor", "is_finite", "is_gap")
    calls = ("choose",)
    spellings: ClassVar = {
        "assign": "{} := {}", "end": ";", "comment": "(* {} *)",
        "loop": "FOR {} := {} TO {} DO", "end loop": "END_FOR;",
        "when": "IF {} THEN", "otherwise": "ELSE", "end when": "END_IF;", "choose": "SEL({0}, {2}, {1})",
        "and": "{} AND {}", "or": "{} OR {}", "not": "NOT {}", "negate": "-{}", "==": "{} = {}", "!=": "{} <> {}",
        "//": "{} / {}", "%": "{} MOD {}", "real": "DINT_TO_LREAL({})", "integer": "TRUNC({})",
        "log": "LN({})", "log10": "LOG({})", "pow": "EXPT({}, {})",
    }  # fmt: skip

    def __init__(self, program: Program, name: str) -> None:
        super().__init__(program, name)
        self.words = [word.lower() for word in literals.constants([each.name for each in program.inputs])]
        self.flags = [f"is_{word.lower()}" for word in literals.constants(program.classes)]
        self._counters: set[Variable] = set()

    def files(self) -> dict[str, str | bytes]:
        program, inlined = self.program, Inlined(self.program)
        if sum(math.prod(table.shape) for table in program.tables) > MOST_NUMBERS:
            raise CannotHold(f"it has more than {MOST_NUMBERS:,} constants")
        about = [*program.about, "IEC 61131-3 Structured Text. Every loop is bounded, and no call depends on the last."]
        text = literals.paragraphs(
            "(*\n * " + "\n *\n * ".join(literals.wrapped(commented(text), " * ") for text in about) + "\n *)",
            _READING.format(name=self.name, overload=self.atom(OVERLOAD)),
            "\n".join(self._block_of_rule(inlined)),
            "\n".join(self._self_test()),
        )
        return {f"{self.name}.st": text}

    def example(self) -> str:
        words = self.words[: len(self.program.needed)]
        given = ",\n      ".join(f"in_{word} := my_{word}, valid_{word} := my_{word}_ok" for word in words[:8])
        result = f"check.{self.flags[-1]}" if self.flags else f"check.{self.program.outputs[0].variable.name}"
        use = f"my_result := {result};\nmy_row_was_judged := check.reason = 0;"
        rest = " (* and so on *)" * (len(words) > 8)
        return f"VAR\n    check : {self.name};\nEND_VAR\n\ncheck({given}{rest});\n{use}\n"

    def _block_of_rule(self, inlined: Inlined) -> list[str]:
        program, values = self.program, self.atom(self.program.values)
        start: list[Statement] = ["Nothing is left over from the last call."]
        for output in program.outputs:
            first = output.otherwise[0] if output.variable.shape else output.otherwise
            start.append(tree.Declare(output.variable, 0.0 if math.isnan(first) else first))
        body = ["    beyond := EXPT(10.0, 300.0); (* stands for infinity, and twice it for a gap *)"]
        for j, (each, word) in enumerate(zip(program.inputs, self.words, strict=True)):
            value = f"DINT_TO_LREAL(in_{word})" if each.categories else f"in_{word}"
            body.append(f"    {values}[{j}] := {self.name}_reading({value}, valid_{word}, beyond);")
        judging = self.block(start + inlined.body)
        # A table with infinite entries is no constant: they are filled in here.
        unbounded = [table for table in self.tables() if not np.isfinite(table.values).all()]
        for table in unbounded:
            for place in np.argwhere(~np.isfinite(table.values)).tolist():
                body += self.block([tree.Assign(Element(table, tuple(place)), np.array(table.values).item(*place))])
        body += [*judging, "    reason := 0;"]
        inputs = list(map(_declared_input, program.inputs, self.words))
        if program.optional:
            inputs.insert(-program.optional, "(* The rest are optional: a grossly abnormal one stops the row. *)")
        reasons = "".join(f"\n        {reason:d}: {reason.text}" for reason in program.reasons)
        outputs = [f"reason : DINT := {Reason.MISSING:d}; (* 0, or why the rule could not judge the row:{reasons} *)"]
        for own in (each.variable for each in program.outputs):
            start_value, none = (" := -1", -1) if own.type is Type.INTEGER else ("", 0)
            outputs.append(f"{self._declared(own)}{start_value}; (* {commented(own.comment)} None is {none}. *)")
        outputs += [
            f"{self.flags[k]} : BOOL; (* decision = {k}: {commented(c)} *)" for k, c in enumerate(program.classes)
        ]
        constants = [f"{name} : DINT := {value:d};" for name, value in self.constants.items()]
        variables = map(self._declared, [program.values, *inlined.variables, *sorted(self._counters, key=repr)])
        return [
            f"FUNCTION_BLOCK {self.name}",
            *_section("VAR_INPUT", ["(* A reading counts only while its flag is TRUE. *)", *inputs]),
            *_section("VAR_OUTPUT", outputs),
            *_section("VAR CONSTANT", constants + [self._table(t) for t in self.tables() if t not in unbounded]),
            *_section("VAR", [*map(self._table, unbounded), "beyond : LREAL;", *map("{};".format, variables)]),
            *body,
            "END_FUNCTION_BLOCK",
        ]

    def _self_test(self) -> list[str]:
        program, lines = self.program, ["    failures := 0;"]
        tolerance = self.atom(max(program.tolerance, _TINY))
        for check in program.checks:
            given = list(map(self._given, program.inputs, self.words, check.values))
            faults = [f"(tested.reason <> {check.reason:d})"]
            for output, expected in zip(program.outputs, check.outputs, strict=True):
                for k, value in enumerate(np.where(abs(np.nan_to_num(expected)) > _TINY, expected, 0).ravel().tolist()):
                    found = f"tested.{output.variable.name}{f'[{k}]' * len(output.variable.shape)}"
                    near = f"NOT (ABS({found} - {self.text(float(value), 6)}) <= {tolerance})"
                    faults.append(near if output.variable.type is Type.REAL else f"({found} <> {value})")
            lines += [
                "    tested(" + ",\n        ".join(given) + ");",
                "    IF " + "\n        OR ".join(faults) + " THEN",
            ]
            lines += ["        failures := failures + 1;", "    END_IF;"]
        return [
            f"(* Call it once on the controller. Of {len(program.checks)} check rows, none should fail. *)",
            f"FUNCTION_BLOCK {self.name}_self_test",
            *_section("VAR_OUTPUT", ["failures : DINT := -1;"]),
            *_section("VAR", [f"tested : {self.name};"]),
            *lines,
            "END_FUNCTION_BLOCK",
        ]

    def _given(self, read: Input, word: str, value: float) -> str:
        number = 0.0 if math.isnan(value) else max(-OVERLOAD, min(value, OVERLOAD))
        text = self.atom(int(number) if read.categories else number)
        return f"in_{word} := {text}, valid_{word} := {self.atom(not math.isnan(value))}"

    def statement(self, statement: Statement) -> list[str]:
        match statement:
            case Reason():
                return [f"reason := {statement:d}; (* {statement.text} *)", "RETURN;"]
            case tree.Declare(variable, value):
                return self.statement(self._filling(variable, value))
            case tree.Loop(counter, start, stop, body):
                # Some releases of matiec skip a FOR that should run exactly once, so none is written.
                if not (isinstance(start, int) and isinstance(stop, int)):
                    is_due = Operation("<", (counter, stop), Type.BOOLEAN)
                    return super().statement(tree.Loop(counter, start, stop, [tree.When(is_due, body, [])]))
                if stop - start == 1:
                    return [line for each in [tree.Assign(counter, start), *body] for line in self.statement(each)]
                last = Operation("-", (stop, 1), Type.INTEGER) if isinstance(stop, Named) else stop - 1
                return super().statement(tree.Loop(counter, start, last, body))
            case tree.Assign(Variable(type=Type.INTEGER) as place) if place in self.outputs:
                flags = [f"{flag} := {place.name} = {k};" for k, flag in enumerate(self.flags)]
                return super().statement(statement) + flags
        return super().statement(statement)

    def _filling(self, variable: Variable, value: Node) -> Statement:
        """A block's variables keep their values between calls, so an array is cleared entry by entry."""
        counters = [Variable(f"clear{axis}", Type.INTEGER) for axis in range(len(variable.shape))]
        self._counters.update(counters)
        made: Statement = tree.Assign(Element(variable, tuple(counters)) if counters else variable, value)
        for counter, size in reversed(list(zip(counters, variable.shape, strict=True))):
            made = tree.Loop(counter, 0, size, [made])
        return made

    def _declared(self, variable: Variable) -> str:
        array = f"ARRAY[{', '.join(f'0..{size - 1}' for size in variable.shape)}] OF " if variable.shape else ""
        return f"{self.atom(variable)} : {array}{_TYPES[variable.type]}"

    def _table(self, table: Variable) -> str:
        entries = np.nan_to_num(table.values, posinf=0, neginf=0).ravel().tolist()
        rows = literals.nested(entries, self.atom, "[]", 4).replace(",\n    ]", "\n    ]")
        return (
            f"{table.comment and f'(* {commented(table.comment)} *)'}\n    {self._declared(table)} := {rows};".lstrip()
        )

    def element(self, node: Element) -> str:
        return f"{self.text(node.array)}[{', '.join(map(self.text, node.indices))}]"

    def operation(self, node: Operation) -> str:
        if node.name == "pow" and isinstance(power := node.operands[1], float):
            return f"EXPT({self.text(node.operands[0])}, LREAL#{self.atom(power)})"  # or it may be read as a REAL
        return super().operation(node)

    def function(self, name: str) -> str:
        return name.upper()

    def atom(self, node: float | Variable | Reason) -> str:
        if isinstance(node, Variable):
            prefix = "" if node in self.outputs else _PREFIXES[node.type] if node.values is None else "c_"
            return prefix + node.name
        if isinstance(node, int):
            return node.name if isinstance(node, Named) else str(node).upper()
        if not math.isfinite(node) or node == BEYOND:
            return "(2.0 * beyond)" if math.isnan(node) else "-" * (node < 0) + "beyond"
        digits, mark, exponent = repr(node).upper().partition("E")
        return digits + ".0" * ("." not in digits) + mark + exponent


def _declared_input(read: Input, word: str) -> str:
    codes = "".join(f"\n        {code}: {commented(text)}" for code, text in enumerate(read.categories))
    kind, codes = ("DINT", f"{codes}\n        -1: any other") if codes else ("LREAL", "")
    return f"in_{word} : {kind}; (* {commented(heading(read))}{codes} *)\n    valid_{word} : BOOL;"


def _section(head: str, lines: list[str]) -> list[str]:
    return [head, *(f"    {line}" for line in lines), "END_VAR"] if lines else []
