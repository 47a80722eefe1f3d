"""Python: one module that needs only the standard library."""

import math
from typing import Any, ClassVar

from algorithms.expressions.features import Input
from algorithms.policy import Reason
from workbench.export.codegen import literals, tree
from workbench.export.codegen.emitter import Emitter
from workbench.export.codegen.literals import docstring, nested, visible
from workbench.export.codegen.tree import Named, Type, Variable

_READ = '''def _read(values):
    """The values in the order of FEATURES, with NaN for a missing one."""
    if hasattr(values, 'keys'):
        values = [values[name] for name in FEATURES]
    values = [math.nan if value is None else float(value) for value in values]
    if len(values) != len(FEATURES):
        raise ValueError('Expected a value for each of {}, got {}'.format(FEATURES, len(values)))
    return values'''
_READ_TEXT = '''def _key(text):
    key = ''.join(unicodedata.normalize('NFKC', text).casefold().split())
    return (key[:-1] if key.endswith('.') else key) or text


def _category(text, names):
    """The text's index, forgiving case and spaces where that leaves no doubt. NaN for a gap, -1 for a stranger."""
    if text is None or text != text or text == '':
        return math.nan
    alike = [name for name in names if name == str(text)] or [name for name in names if _key(name) == _key(str(text))]
    return names.index(alike[0]) if len(alike) == 1 else -1


def _indexed(values):
    """With each text replaced by its index in CATEGORIES."""
    values = [values[name] for name in FEATURES] if hasattr(values, 'keys') else list(values)
    for place, name in enumerate(FEATURES[:len(values)]):
        if name in CATEGORIES:
            values[place] = _category(values[place], CATEGORIES[name])
    return values'''
_READ_OPTIONAL = '''def _optional(values, name):
    """A measurement that a mapping may give, to stop a row in which it is grossly abnormal. Otherwise NaN."""
    try:
        return float(values[name]) if hasattr(values, 'keys') and name in values.keys() else math.nan
    except (TypeError, ValueError):
        return math.nan'''
_UNBOUNDED = '''def _unbounded(function, *operands):
    """Infinity where the result is too large, as in any other arithmetic."""
    try:
        return function(*operands)
    except OverflowError:
        return math.inf'''
_SELF_TEST = '''def _agrees(found, expected):
    if isinstance(found, dict) and expected:
        return all(map(_agrees, found.values(), expected))
    if isinstance(found, float) and isinstance(expected, float):
        return abs(found - expected) <= {tolerance}
    return found == expected


def self_test():
    """How many of the rule's check rows fail: 0 if this copy is sound."""
    results = [({verb}(values), expected) for values, expected in _CHECKS]
    return sum(not all(_agrees(getattr(found, key), own[key]) for key in own) for found, own in results)


if __name__ == '__main__':
    failures = self_test()
    print('{{}} of {{}} check rows pass'.format(len(_CHECKS) - failures, len(_CHECKS)))
    sys.exit(1 if failures else 0)'''


class Python(Emitter):
    """Writes a program as a module, with a self-test."""

    library = "math.{}"
    spellings: ClassVar = {
        "assign": "{} = {}", "+=": "{} {}= {}", "call": "_{}({})", "end": "", "comment": "# {}",
        "loop": "for {} in range({}, {}):", "end loop": "", "when": "if {}:", "otherwise": "else:", "end when": "",
        "not": "not {}", "negate": "-{}", "choose": "{1} if {0} else {2}", "real": "float({})", "integer": "int({})",
        "abs": "abs({})", "min": "min({}, {})", "max": "max({}, {})", "is_finite": "math.isfinite({})",
        "is_gap": "math.isnan({})", "exp": "_unbounded(math.exp, {})", "pow": "_unbounded(math.pow, {}, {})",
    }  # fmt: skip

    def example(self) -> str:
        inputs, result = self.program.needed, self.program.outputs[0].variable.name
        words = literals.constants([each.name for each in inputs])
        values = "".join(
            f"    {each.name!r}: my_{word.lower()},\n" for each, word in zip(inputs[:8], words, strict=False)
        )
        call = f"result = {self.name}.{self.program.verb}({{\n{values}{'    ...' * (len(inputs) > 8)}}})"
        return f"import {self.name}\n\n{call}\nif result.reason is None:\n    use(result.{result})\n"

    def files(self) -> dict[str, str | bytes]:
        program = self.program
        about = [*program.about, "It needs only the standard library of Python 3. Run this file to test it."]
        texts: dict[str, Any] = {"FEATURES": [each.name for each in program.needed]}
        texts["UNITS"] = [each.unit for each in program.needed]
        if optional := program.inputs[len(program.needed) :]:
            texts |= {"OPTIONAL": [each.name for each in optional], "OPTIONAL_UNITS": [each.unit for each in optional]}
        texts |= {"CLASSES": list(program.classes)} if program.classes else {}
        texts |= {"TARGET": program.target.name, "TARGET_UNIT": program.target.unit} if program.target else {}
        texts |= {"CATEGORIES": self.categories} if self.categories else {}
        judge = 'def _judge(values, result):\n    """Fills in the result, and returns what speaks against it."""'
        code = [*self.entry(), _READ, *[_READ_TEXT] * bool(self.categories), *[_READ_OPTIONAL] * bool(optional)]
        code += ["\n".join([judge, *self.block(program.body), "    return None"])]
        checks, tables = "".join(map(self.check, program.checks)), list(map(self.table, self.tables()))
        head = literals.paragraphs(
            '"""' + "\n\n".join(literals.wrapped(docstring(text)) for text in about) + '\n"""',
            "import math\nimport sys\n"
            + "import unicodedata\n" * bool(self.categories)
            + "from collections import namedtuple\nfrom types import SimpleNamespace",
            "\n".join(f"{key} = {nested(value, repr, '()')}" for key, value in texts.items()),
            "# Why the rule could not judge a row.\n" + "\n".join(f"{r.name} = {r.text!r}" for r in program.reasons),
            "\n".join(f"_{key} = {value:d}" for key, value in self.constants.items()),
            *tables,
        )
        code += [*self.functions.values(), *[_UNBOUNDED] * bool(self.used & {"exp", "pow"})]
        code += [f"_CHECKS = (\n{checks})", _SELF_TEST.format(tolerance=program.tolerance, verb=program.verb)]
        return {f"{self.name}.py": head + "\n\n" + "\n\n\n".join(code) + "\n"}

    def entry(self) -> list[str]:
        outputs = self.program.outputs
        given = {output.variable.name: self.given(output.variable) for output in outputs}
        extras = [output.variable.name for output in outputs if output.extra]
        first, *others = [name for name in given if name not in extras]
        starts = [f"{o.variable.name}={nested(o.otherwise, self.or_none, '[]', 8)}" for o in outputs]
        lines = [
            f"def {self.program.verb}(values):",
            '"""Takes one row, in UNITS: a sequence in the order of FEATURES, or a mapping from their names."""',
            f"found = SimpleNamespace({', '.join(starts)})",
            f"row = _read({'_indexed(values)' if self.categories else 'values'})",
            *["row += [_optional(values, name) for name in OPTIONAL]"] * bool(self.program.optional),
            "reason = _judge(row, found)",
            *(f"{name} = {text}" for name, text in given.items()),
            f"result = Result({', '.join([first, 'reason', *others])})",
            *(f"result.{name} = {name}" for name in extras),
            "return result",
        ]
        fields = "".join(f"\n    {o.variable.name}: {docstring(o.variable.comment)}" for o in outputs)
        result = f"class Result(namedtuple('Result', '{' '.join([first, 'reason', *others])}')):"
        return [f'{result}\n    """None stands for nothing.\n{fields}\n    """', "\n    ".join(lines)]

    def given(self, output: Variable) -> str:
        """An output as the caller gets it."""
        found = f"found.{output.name}"
        if output.shape:
            return f"None if {found}[0] is None else dict(zip(CLASSES, {found}))"
        return f"None if {found} < 0 else CLASSES[{found}]" if output.type is Type.INTEGER else found

    def check(self, check: tree.CheckRow) -> str:
        def spelt(value: float) -> str:
            return repr([*self.program.classes, None][value]) if isinstance(value, int) else self.or_none(value)

        fields = [f"reason={check.reason.name if check.reason else None}"]
        for output, value in zip(self.program.outputs, check.outputs, strict=True):
            is_absent = output.variable.shape and math.isnan(value[0])
            fields.append(f"{output.variable.name}={None if is_absent else nested(value, spelt, '()', 8, 20)}")
        row = [self.value(each, value) for each, value in zip(self.program.inputs, check.values, strict=True)]
        needed = len(self.program.needed)
        named = [
            f"{each.name!r}: {text}"
            for j, (each, text) in enumerate(zip(self.program.inputs, row, strict=True))
            if j < needed or text != "None"
        ]
        given = nested(named, str, "{}", 4, 5) if len(named) > needed else nested(row[:needed], str, "()", 4, 5)
        return f"    ({given}, dict(\n        {', '.join(fields)})),\n"

    @property
    def categories(self) -> dict[str, tuple[str, ...]]:
        return {each.name: each.categories for each in self.program.inputs if each.categories}

    def value(self, read: Input, value: float) -> str:
        """As the caller would give it."""
        is_text = read.categories and not math.isnan(value)
        return repr(literals.category_text(read, value)) if is_text else self.or_none(value)

    def or_none(self, value: float) -> str:
        return "None" if math.isnan(value) else self.text(value)

    def table(self, table: Variable) -> str:
        comment = table.comment and f"# {visible(table.comment)}\n"
        return f"{comment}{self.atom(table)} = {nested(table.values, self.text, '()')}"

    def atom(self, node: float | Variable | Reason) -> str:
        if isinstance(node, Variable):
            return "result." * (node in self.outputs) + (node.name if node.values is None else f"_{node.name.upper()}")
        if isinstance(node, Reason | Named):
            return "_" * isinstance(node, Named) + node.name
        return repr(node) if math.isfinite(node) else f"{'-' * (node < 0)}math.{abs(node)}"

    def declaration(self, variable: Variable, value: str) -> str:
        for axis, size in enumerate(map(self.text, reversed(variable.shape))):
            value = f"[{value} for _ in range({size})]" if axis else f"[{value}] * {size}"
        return f"{variable.name} = {value}"

    def definition(self, function: tree.Function, body: list[str]) -> str:
        head = f"def _{function.name}({', '.join(parameter.name for parameter in function.parameters)}):"
        return "\n".join([head, f'    """{docstring(function.comment)}"""', *body])
