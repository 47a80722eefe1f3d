"""C99 in single precision, for microcontrollers."""

import math
from typing import ClassVar

import numpy as np

from algorithms.expressions.curves import LARGEST
from algorithms.policy import Reason
from algorithms.rules.base import OVERLOAD
from workbench.export.codegen import literals
from workbench.export.codegen.c import C
from workbench.export.codegen.tree import CannotHold, Statement, Type, Variable

_RANGE = np.finfo(np.float32)
LARGEST_SAMPLE = 1e16  # of a curve: beyond it their squares could not be summed, so it counts as over range


class SingleC(C):
    """Writes a program as C99 with floats, with any offsets that the caller must subtract."""

    library = "{}f"
    lacks = ("log1p", "asinh")  # in avr-libc
    spellings: ClassVar = C.spellings | {
        "real": "(float)({})",
        "abs": "fabsf({})",
        "min": "fminf({}, {})",
        "max": "fmaxf({}, {})",
    }
    types: ClassVar = C.types | {Type.REAL: "float"}
    needs = """#if FLT_MANT_DIG < 24
#error "This rule needs 32-bit floats."
#endif

/* An AVR would copy plain constants into its scarce RAM. */
#if defined(__AVR__) && defined(__FLASH) && !defined(__STRICT_ANSI__)
#define TABLE const __flash
#else
#define TABLE const
#endif"""

    def atom(self, node: float | Variable | Reason) -> str:
        if not isinstance(node, float) or not math.isfinite(node):
            return super().atom(node)
        if abs(node) == LARGEST:
            return self.atom(math.copysign(LARGEST_SAMPLE, node))
        if abs(node) > float(_RANGE.max):
            raise CannotHold(f"its constant {node:.3g} is beyond the range of a float", is_size=False)
        return f"{np.float32(node if abs(node) >= float(_RANGE.tiny) else 0)!s}f"

    def qualifier(self, table: Variable) -> str:
        """Whole numbers are few, and avr-gcc 5 can crash on comparing one that lies in flash."""
        return "TABLE" if table.type is Type.REAL else "const"

    def statement(self, statement: Statement) -> list[str]:
        # Only windows on stored rows end. Any other density vanishes because a far-off row overflows a float.
        is_overflow = statement is Reason.NO_DENSITY and not self.program.stores_rows
        return super().statement(Reason.NOVEL if is_overflow else statement)

    def judged(self) -> tuple[list[str], str]:
        if sum(map(len, self.program.curves)) == len(self.program.inputs):  # which spares a copy of the samples
            return super().judged()
        count, limit = self.text(self.program.values.shape[0]), self.text(OVERLOAD)
        return [
            f"    float readings[{count}]; /* with an instrument's code for over range as infinity */",
            f"    for (int j = 0; j < {count}; j++) {{",
            f"        readings[j] = fabsf(values[j]) >= {limit} ? values[j] * INFINITY : values[j];",
            "    }",
        ], "readings"

    def definitions(self) -> str:
        words = literals.constants([each.name for each in self.program.inputs])
        lines = [f"#define {self._offset(words[j])} {_number(offset)}" for j, offset in self.program.offsets.items()]
        comment = (
            "/* A float cannot resolve these readings. Pass each less its offset, subtracted before it is a float. */"
        )
        return "\n".join([comment, *lines]) if lines else ""

    def passed(self, place: int, word: str) -> str:
        reading = super().passed(place, word)
        return f"(float)({reading} - {self._offset(word)})" if place in self.program.offsets else reading

    def _offset(self, word: str) -> str:
        return f"{self.name.upper()}_OFFSET_{word}"


def _number(offset: float) -> str:
    """A whole number where it is one, so that a counter's reading can stay an integer until it is small."""
    return f"({int(offset)})" if offset.is_integer() and abs(offset) < 2**53 else f"({offset!r})"
