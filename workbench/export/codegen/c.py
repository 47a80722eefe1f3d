"""C99: a header and a source file."""

import functools
import math
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

from algorithms.expressions.curves import Curve
from algorithms.expressions.features import Input
from algorithms.policy import Reason
from workbench.export.codegen import literals, tree
from workbench.export.codegen.emitter import Emitter
from workbench.export.codegen.literals import c_string, commented, heading
from workbench.export.codegen.tree import Named, Type, Variable, type_of


class Slot(NamedTuple):
    """Where an input, or the first sample of a curve, goes in `values`, and the ending of its identifier."""

    place: int
    word: str
    curve: Curve | None


class C(Emitter):
    """Writes a program as C99 in double precision, with a self-test."""

    spellings: ClassVar = {
        "assign": "{} = {}", "+=": "{} {}= {}", "call": "{}({})", "end": ";", "comment": "/* {} */",
        "loop": "for (int {0} = {1}; {0} < {2}; {0}++) {{", "end loop": "}",
        "when": "if ({}) {{", "otherwise": "} else {", "end when": "}",
        "and": "{} && {}", "or": "{} || {}", "not": "!{}", "negate": "-{}", "//": "{} / {}", "choose": "{} ? {} : {}",
        "real": "(double)({})", "integer": "(int)({})", "abs": "fabs({})", "min": "fmin({}, {})", "max": "fmax({}, {})",
        "is_finite": "isfinite({})", "is_gap": "isnan({})",
    }  # fmt: skip
    types: ClassVar = {Type.REAL: "double", Type.INTEGER: "int", Type.BOOLEAN: "bool"}
    needs = '#if DBL_MANT_DIG < 53\n#error "This rule needs 64-bit doubles."\n#endif'

    def files(self) -> dict[str, str | bytes]:
        return {f"{self.name}.h": self.header(), f"{self.name}.c": self.source()}

    def example(self) -> str:
        program, name, upper = self.program, self.name, self.name.upper()
        slots = [slot for slot in self.slots if slot.place < len(program.needed)]
        lines = [
            f'#include "{name}.h"',
            "",
            f"{'static ' * bool(program.curves)}{self.types[Type.REAL]} values[{upper}_FEATURES];",
        ]
        for place, word, curve in slots[:8]:
            if curve:
                lines.append(f"for (int i = 0; i < {upper}_SAMPLES_{word}; i++)")
                lines.append(f"    values[{upper}_FEATURE_{word} + i] = my_{word.lower()}[i];")
            else:
                lines.append(f"values[{upper}_FEATURE_{word}] = {self.passed(place, word)};")
        lines += ["/* and so on */"] * (len(slots) > 8)
        lines += ["", f"{name}_result result = {name}_{program.verb}(values);"]
        lines += [
            f"if (result.reason == {self.atom(Reason.NONE)}) {{",
            f"    use(result.{program.outputs[0].variable.name});",
        ]
        return "\n".join([*lines, "}", ""])

    @functools.cached_property
    def slots(self) -> list[Slot]:
        """The inputs, with a whole curve as one."""
        curves = {curve.samples[0]: curve for curve in self.program.curves}
        rest = {name for curve in curves.values() for name in curve.samples[1:]}
        firsts = [
            (j, each.name, curves.get(each.name)) for j, each in enumerate(self.program.inputs) if each.name not in rest
        ]
        words = literals.constants([(curve.name or "waveform") if curve else name for _, name, curve in firsts])
        return [Slot(place, word, curve) for (place, _, curve), word in zip(firsts, words, strict=True)]

    def place_line(self, slot: Slot) -> str:
        """The enumerator of an input. A curve has another for its last sample, so that the next one follows on."""
        name = f"{self.name.upper()}_FEATURE_{slot.word}"
        if not (curve := slot.curve):
            return f"    {name}, /* {commented(heading(self.program.inputs[slot.place]))} */\n"
        rate = f"{curve.rate:,.10g} Hz" if curve.rate else "the rate of the training data"
        title = heading(Input(curve.name or "The waveform", curve.unit))
        about = f"{title}: the first of {len(curve):,} samples, at {rate}"
        last = f"{self.name.upper()}_LAST_{slot.word} = {name} + {self.name.upper()}_SAMPLES_{slot.word} - 1"
        return f"    {name}, /* {commented(about)} */\n    {last},\n"

    def passed(self, place: int, word: str) -> str:
        """How a caller passes a reading."""
        return f"my_{word.lower()}"

    def definitions(self) -> str:
        """Any more that the header tells a caller about the inputs."""
        return ""

    def judged(self) -> tuple[list[str], str]:
        """The lines that prepare the caller's values, and the array that then holds them."""
        return [], "values"

    def header(self) -> str:
        program, name, upper, real = self.program, self.name, self.name.upper(), self.types[Type.REAL]
        about = [
            *program.about,
            *program.remarks,
            "C99. It needs only libm, allocates nothing and keeps no state. Names are in UTF-8.",
        ]
        inputs = "".join(self.place_line(slot) for slot in self.slots if slot.place < len(program.needed))
        optional = "".join(self.place_line(slot) for slot in self.slots if slot.place >= len(program.needed))
        classes = self.enum("CLASS", program.classes, program.classes)
        reasons = ",\n".join(f"    {self.atom(why)} /* {why.text} */" for why in program.reasons)
        fields = [f"{self.declared(o.variable)}; /* {commented(o.variable.comment)} */" for o in program.outputs]
        fields.insert(1, f"{name}_reason reason;")
        return literals.paragraphs(
            "/*\n * " + "\n *\n * ".join(literals.wrapped(commented(text), " * ") for text in about) + "\n */",
            f'#ifndef {upper}_H\n#define {upper}_H\n\n#ifdef __cplusplus\nextern "C" {{\n#endif',
            "\n".join(f"#define {upper}_SAMPLES_{word} {len(curve)}" for _, word, curve in self.slots if curve),
            "/* Where each measurement goes in `values`, and its unit. Pass NAN for one that is missing. */\n"
            f"enum {{\n{inputs}    {upper}_FEATURES\n}};",
            optional
            and f"/* Optional, for {name}_{self.entry}: a grossly abnormal one stops the row. */\n"
            f"enum {{\n{optional.replace(',', f' = {upper}_FEATURES,', 1)}    {upper}_INPUTS\n}};",
            *self.categories(),
            self.definitions(),
            classes and f"enum {{\n    {upper}_NO_DECISION = -1,\n{classes}    {upper}_CLASSES\n}};",
            "/* Why the rule could not judge a row. */\n"
            f"typedef enum {{\n    {upper}_REASON_NONE,\n{reasons}\n}} {name}_reason;",
            "typedef struct {\n    " + "\n    ".join(fields) + f"\n}} {name}_result;",
            f"{name}_result {name}_{program.verb}(const {real} values[{upper}_FEATURES]);",
            optional and f"{name}_result {name}_{self.entry}(const {real} values[{upper}_INPUTS]);",
            f"/* How many of the rule's {len(program.checks)} check rows fail: 0 if this build is sound. */\n"
            f"int {name}_self_test(void);",
            "\n".join(f"extern {declaration};" for declaration in self.texts()),
            "#ifdef __cplusplus\n}\n#endif\n\n#endif",
        )

    def source(self) -> str:
        program, name, values = self.program, self.name, f"const {self.declared(self.program.values)}"
        judge = [*self.block(program.body), f"    return {self.atom(Reason.NONE)};"]
        start = self.result(Reason.NONE, [output.otherwise for output in program.outputs])
        entry, judged = self.judged()
        entry += [f"    {name}_result result = {start};", f"    result.reason = judge({judged}, &result);"]
        self_test, tables = self.self_test(), list(map(self.table, self.tables()))
        return literals.paragraphs(
            f'/* Written by Quadric. {name}.h says what the rule is and how to call it. */\n#include "{name}.h"',
            "#include <float.h>\n#include <math.h>\n#include <stdbool.h>",
            self.needs,
            "#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__\n"
            '#error "Compile this file without -ffast-math, which would let missing values pass."\n#endif',
            "\n".join(f"#define {key} {n:d}" for key, n in self.constants.items() if not n.public),
            "\n".join(f"{declaration} = {texts};" for declaration, texts in self.texts().items()),
            *tables,
            *self.functions.values(),
            "/* Fills in the result, and returns what speaks against it. */\n"
            + braced(f"static {name}_reason judge({values}, {name}_result *result)", judge),
            braced(f"{name}_result {name}_{self.entry}({values})", [*entry, "    return result;"]),
            self.short_entry() if program.optional else "",
            *self_test,
        )

    @property
    def entry(self) -> str:
        """The function that takes every input."""
        return self.program.verb + "_all" * bool(self.program.optional)

    def short_entry(self) -> str:
        name, upper, real = self.name, self.name.upper(), self.types[Type.REAL]
        body = [
            f"    {real} all[{upper}_INPUTS];",
            f"    for (int j = 0; j < {upper}_INPUTS; j++)",
            f"        all[j] = j < {upper}_FEATURES ? values[j] : NAN;",
            f"    return {name}_{self.entry}(all);",
        ]
        return braced(f"{name}_result {name}_{self.program.verb}(const {real} values[{upper}_FEATURES])", body)

    def self_test(self) -> list[str]:
        """Microsoft's NAN is no constant, so only a curve's check rows, which would fill the stack, are static."""
        program, name, real = self.program, self.name, self.types[Type.REAL]
        tests = [f"    {name}_result found = {name}_{self.entry}(values);"]
        tests.append("    bool same = found.reason == expected.reason;")
        for field in (output.variable for output in program.outputs):
            pair = [f"{side}.{field.name}{'[k]' * len(field.shape)}" for side in ("found", "expected")]
            same = "is_near({}, {})" if field.type is Type.REAL else "{} == {}"
            loop = "".join(f"for (int k = 0; k < {self.text(size)}; k++)\n        " for size in field.shape)
            tests.append(f"    {loop}same = same && {same.format(*pair)};")
        rows = []
        for i, check in enumerate(program.checks):
            values = literals.nested(check.values, self.text, "{}", 8)
            if is_static := bool(program.curves) and all(map(math.isfinite, check.values)):
                rows.append(f"    static const {real} row_{i}[] = {values};")
            given = f"row_{i}" if is_static else f"(const {real}[]){values}"
            rows.append(
                f"    failures += !gives({given},\n        ({name}_result){self.result(check.reason, check.outputs)});"
            )
        near = f"    return isnan(b) ? isnan(a) : a - b <= {self.text(program.tolerance)} && b - a <= "
        return [
            braced(f"static bool is_near({real} a, {real} b)", [f"{near}{self.text(program.tolerance)};"]),
            braced(f"static bool gives(const {real} *values, {name}_result expected)", [*tests, "    return same;"]),
            braced(f"int {name}_self_test(void)", ["    int failures = 0;", *rows, "    return failures;"]),
        ]

    def texts(self) -> dict[str, str]:
        """The declaration and the value of each public text."""
        program = self.program
        texts: dict[str, Any] = {
            "class_names": list(program.classes),
            "feature_names": [each.name for each in program.needed],
            "feature_units": [each.unit for each in program.needed],
            "reason_texts": ["", *(reason.text for reason in program.reasons)],
        }
        found = {f"{key}[{len(own)}]": literals.nested(own, c_string, "{}") for key, own in texts.items() if own}
        if program.target:
            found |= {"target_name": c_string(program.target.name), "target_unit": c_string(program.target.unit)}
        return {f"const char *const {self.name}_{key}": value for key, value in found.items()}

    def categories(self) -> Iterator[str]:
        """The constants to pass for each text input."""
        for each, words in literals.category_constants(self.program.inputs):
            pairs = zip(words, each.categories, strict=True)
            lines = ",\n".join(f"    {self.name.upper()}_{word} /* {commented(text)} */" for word, text in pairs)
            yield f"{comment(f'The values to pass for {each.name}. Pass -1 for any other.')}enum {{\n{lines}\n}};"

    def enum(self, kind: str, names: Iterable[object], comments: Iterable[object]) -> str:
        pairs = zip(literals.constants(list(names)), comments, strict=True)
        return "".join(f"    {self.name.upper()}_{kind}_{word}, /* {commented(text)} */\n" for word, text in pairs)

    def result(self, reason: Reason, outputs: list[Any]) -> str:
        fields = [literals.nested(value, self.text, "{}", 8) for value in outputs]
        return f"{{{', '.join([fields[0], self.atom(reason), *fields[1:]])}}}"

    def table(self, table: Variable) -> str:
        values = literals.nested(table.values, self.text, "{}")
        return f"{comment(table.comment)}static {self.qualifier(table)} {self.declared(table)} = {values};"

    def qualifier(self, table: Variable) -> str:
        return "const"

    def declared(self, variable: Variable) -> str:
        sizes = [
            f"{self.name.upper()}_CLASSES" if variable in self.outputs else self.text(size) for size in variable.shape
        ]
        return f"{self.types[variable.type]} {variable.name}{''.join(f'[{size}]' for size in sizes)}"

    def declaration(self, variable: Variable, value: str) -> str:
        return f"{self.declared(variable)} = {'{' * len(variable.shape)}{value}{'}' * len(variable.shape)}"

    def atom(self, node: float | Variable | Reason) -> str:
        if isinstance(node, Variable):
            return f"result->{node.name}" if node in self.outputs else node.name
        if isinstance(node, Reason):
            return f"{self.name.upper()}_REASON_{node.name}"
        if isinstance(node, Named):
            return f"{self.name.upper()}_{node.name}" if node.public else node.name
        return str(node).lower() if math.isfinite(node) else str(node).upper().replace("INF", "INFINITY")

    def definition(self, function: tree.Function, body: list[str]) -> str:
        def declared(parameter: Variable) -> str:
            # C99 does not let an array of arrays gain a const.
            is_fixed = len(parameter.shape) == 1 and parameter not in function.changed
            qualifier = f"{self.qualifier(parameter)} " if parameter.read_only else "const " * is_fixed
            return qualifier + self.declared(parameter)

        parameters = map(declared, function.parameters)
        kind = "void" if function.result is None else self.types[type_of(function.result)]
        return comment(function.comment) + braced(f"static {kind} {function.name}({', '.join(parameters)})", body)


def comment(text: str) -> str:
    return text and f"/* {commented(text)} */\n"


def braced(head: str, body: list[str]) -> str:
    return "\n".join([head, "{", *body, "}"])
