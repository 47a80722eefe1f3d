"""Fits a rule to single precision, and measures what that changes."""

import math
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.phrases import counted
from workbench.export.codegen import tree
from workbench.export.codegen.emitter import OVERLOAD
from workbench.export.codegen.inlining import Inlined
from workbench.export.codegen.literals import heading
from workbench.export.codegen.tree import CannotHold, Program, Type
from workbench.export.codegen.unrolling import Unrolled
from workbench.export.rulefile import StoredRule, checks
from workbench.export.rulefile.document import Document

TRIAL_ROWS = 10_000
MOST_OPERATIONS = 200_000
FINEST_STEP = 1e-3  # of a reading's spread: if floats lie farther apart than this, it gets an offset
MOST_CHANGED = 0.002  # of the trial rows
MOST_ERROR = 1e-3  # of the range of a predicted number
_COSTLY = ("exp", "log", "log1p", "log10", "sqrt", "pow", "asinh", "sin", "cos", "tan", "asin", "acos", "atan", "atan2")
# Bytes of flash, as avr-gcc -Os builds it: the arithmetic and self-test, each costly function, each operation.
_FLASH_FIXED, _FLASH_A_FUNCTION, _FLASH_AN_OPERATION = 2000, 350, 14


@np.errstate(all="ignore")
def in_single_precision(stored: StoredRule) -> Program:
    """The program with any offsets, the check rows that suit a float, and remarks on its accuracy and size."""
    file = stored.document
    exact = Unrolled(file.lower(), MOST_OPERATIONS)
    rows, spreads = checks.simulated_rows(file, stored.rule, TRIAL_ROWS)
    offsets = _offsets(file, rows, spreads)
    shift = np.array([offsets.get(j, 0.0) for j in range(len(exact.program.inputs))])
    rows = np.pad(rows, ((0, 0), (0, exact.program.optional)), constant_values=np.nan)
    named = {file.inputs[j].name: offset for j, offset in offsets.items()}
    single = Unrolled(file.taking_offsets(named).lower(), MOST_OPERATIONS) if offsets else exact
    remarks = [
        f"A float cannot resolve {heading(exact.program.inputs[j])}, so pass it less the offset {offset:.15g}."
        for j, offset in offsets.items()
    ]
    remarks.append(_accuracy(exact.program, exact.run(rows, np.float64), single.run(rows - shift, np.float32)))
    program = _with_fair_checks(single, shift)
    return replace(program, offsets=offsets, remarks=(*remarks, _size(program, single)))


def _offsets(file: Document, rows: Floats, spreads: Floats) -> dict[int, float]:
    """The roundest number near each reading that a float cannot resolve, by the input's place."""
    plain, offsets = [feature.expression for feature in file.features], {}
    for j, middle in enumerate(np.nanmedian(rows, axis=0).tolist()):
        if file.inputs[j].name in plain and np.spacing(np.float32(abs(middle))) > FINEST_STEP * spreads[j] > 0:
            roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
            offsets[j] = next(offset for offset in roundings if abs(offset - middle) <= 100 * spreads[j])
    return offsets


def _accuracy(program: Program, exact: tuple[Floats, list[Floats]], single: tuple[Floats, list[Floats]]) -> str:
    changed, errors = exact[0] != single[0], []
    for output, wanted, found in zip(program.outputs, exact[1], single[1], strict=True):
        if output.variable.type is not Type.REAL:
            changed |= (wanted != found).any(axis=0)
        elif not output.variable.shape and (both := np.isfinite(wanted) & np.isfinite(found)).any():
            error, name = abs(wanted - found)[both].max(), output.variable.name
            if error > MOST_ERROR * np.ptp(wanted[both]) > 0:
                raise CannotHold(
                    f"a float would put its {name} out by {error:.2g}, too much of its range", is_size=False
                )
            errors.append(f", and the {name} by at most {error:.2g}")
    share = f"the result of {changed.sum():,} in {len(changed):,} simulated rows"
    if changed.mean() > MOST_CHANGED:
        raise CannotHold(f"a float cannot resolve its numbers, and would change {share}", is_size=False)
    rest = "".join(errors[:1]) or ". Only a row within rounding of a boundary can change"
    return f"Single precision changed {share}{rest}."


def _with_fair_checks(single: Unrolled, shift: Floats) -> Program:
    """Without the check rows that a float's rounding could tip, and with a tolerance that allows for it."""
    program, kept, errors = single.program, [], [single.program.tolerance]
    rows = np.array([check.values for check in program.checks]) - shift
    nudges = np.random.default_rng(0).uniform(-1, 1, (16, *rows.shape)) * 4 * np.finfo(np.float32).eps
    reasons, outputs = single.run(np.vstack(rows * (1 + nudges)), np.float32)
    for i, check in enumerate(program.checks):
        found, wanted = np.vstack(outputs)[:, i :: len(rows)].T, np.hstack(check.outputs)
        is_class = np.hstack([[o.variable.type is not Type.REAL] * np.size(o.otherwise) for o in program.outputs])
        is_steady = (reasons[i :: len(rows)] == check.reason).all() and (found == wanted)[:, is_class].all()
        is_in_range = not (np.isfinite(rows[i]) & (abs(rows[i]) >= OVERLOAD)).any()
        if is_steady and is_in_range and (np.isnan(found) == np.isnan(wanted)).all():
            kept.append(replace(check, values=rows[i].tolist()))
            errors.append(4 * np.nan_to_num(abs(found - wanted)).max())
            errors.append(1e-5 * bool(program.classes))  # another library's expf and logf differ by about this
    return replace(program, checks=kept, tolerance=float(f"{max(errors):.2g}"))


def _size(program: Program, single: Unrolled) -> str:
    inlined, used = Inlined(program), +single.counts
    tables = 4 * sum(math.prod(table.shape) for table in program.tables)
    rows = 4 * sum(len(check.values) + len(np.hstack(check.outputs)) for check in program.checks)
    costly = {name: count for name, count in used.items() if name in _COSTLY}
    code = _FLASH_FIXED + _FLASH_A_FUNCTION * len(costly) + _FLASH_AN_OPERATION * _length(program.body, set())
    stack = 4 * sum(math.prod(variable.shape) for variable in [program.values, *inlined.variables]) + 64
    flash, result = (code + tables + 2 * rows) / 1000, program.outputs[0].variable.name
    return (
        f"It needs about {flash:.1f} kB of flash with its self-test, and about {stack:,} bytes of RAM for the stack. "
        f"An AVR also keeps its names and {rows:,} bytes of check rows in RAM. A {result} takes at most "
        f"{counted(used.total(), 'float operation')}, {sum(costly.values()):,} of them functions such as expf."
    )


def _length(part: object, seen: set[str]) -> int:
    """How many operations and statements the code spells out, with each function once."""
    if isinstance(part, tree.Function):
        if part.name in seen:
            return 0
        seen.add(part.name)
    if isinstance(part, list | tuple):
        return sum(_length(each, seen) for each in part)
    is_leaf = isinstance(part, tree.Variable) or not hasattr(part, "__dataclass_fields__")
    return 0 if is_leaf else 1 + _length(list(vars(part).values()), seen)
