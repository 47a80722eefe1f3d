"""Fits a rule to single precision, and measures what that changes."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.phrases import counted
from algorithms.expressions.features import FeatureMap
from algorithms.rules.base import OVERLOAD
from algorithms.rules.rule import Rule
from workbench.export import rulefile
from workbench.export.codegen import tree
from workbench.export.codegen.inlining import Inlined
from workbench.export.codegen.literals import heading
from workbench.export.codegen.tree import CannotHold, Program, Type
from workbench.export.codegen.unrolling import Unrolled
from workbench.export.curve_precision import feature_errors, features_in_single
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
_FLASH_TRIGONOMETRY = 4000  # sinf and cosf, for a spectrum

Results = tuple[Floats, list[Floats]]  # as `Unrolled.run` gives them


@np.errstate(all="ignore")
def in_single_precision(stored: StoredRule) -> Program:
    """The program with any offsets, the check rows that suit a float, and remarks on its accuracy and size."""
    if stored.rule.curves:
        return _on_curves(stored)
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
    program = _with_fair_checks(single.program, lambda rows: single.run(rows, np.float32), shift)
    return replace(program, offsets=offsets, remarks=(*remarks, f"{_size(program, single)} {_work(program, single)}"))


def _on_curves(stored: StoredRule) -> Program:
    """Only the model is run step by step, on features that are out by as much as a float would put them."""
    rule, program = stored.rule, stored.document.lower()
    features = [replace(each, formula=None, logarithm=False) for each in rule.mapping.features]
    plain = replace(rule, mapping=FeatureMap.of(features), learnt_from=None)
    plain = replace(plain, fitted=replace(plain.fitted, watch=None)) if isinstance(plain, Rule) else plain
    file = rulefile.stored(plain).document
    model, points = Unrolled(file.lower(), MOST_OPERATIONS), checks.simulated_rows(file, plain, TRIAL_ROWS)[0]
    rounded = points + feature_errors(rule, stored.check_rows, len(points))
    accuracy = _accuracy(model.program, model.run(points, np.float64), model.run(rounded, np.float32))
    width = len(rule.inputs)
    program = replace(program, checks=[each for each in program.checks if np.isnan(each.values[width:]).all()])
    program = _with_fair_checks(program, lambda rows: model.run(features_in_single(rule, rows[:, :width]), np.float32))
    return replace(program, remarks=(accuracy, _size_on_curves(program, model)))


def _offsets(file: Document, rows: Floats, spreads: Floats) -> dict[int, float]:
    """The roundest number near each reading that a float cannot resolve, by the input's place."""
    plain, offsets = [feature.expression for feature in file.features], {}
    for j, middle in enumerate(np.nanmedian(rows, axis=0).tolist()):
        if file.inputs[j].name in plain and np.spacing(np.float32(abs(middle))) > FINEST_STEP * spreads[j] > 0:
            roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
            offsets[j] = next(offset for offset in roundings if abs(offset - middle) <= 100 * spreads[j])
    return offsets


def _accuracy(program: Program, exact: Results, single: Results) -> str:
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


def _with_fair_checks(program: Program, run: Callable[[Floats], Results], shift: Floats | float = 0) -> Program:
    """Without the check rows that a float's rounding could tip, and with a tolerance that allows for it."""
    kept, errors = [], [program.tolerance]
    rows = np.array([check.values for check in program.checks]) - shift
    nudges = np.random.default_rng(0).uniform(-1, 1, (16, *rows.shape)) * 4 * np.finfo(np.float32).eps
    reasons, outputs = run(np.vstack(rows * (1 + nudges)))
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
    rows, stack = _check_bytes(program), _stack(program) + 4 * len(program.inputs)
    return (
        f"It needs about {(_flash(program, single) + 2 * rows) / 1000:.1f} kB of flash with its self-test, and about "
        f"{stack:,} bytes of RAM for the stack. An AVR also keeps its names and {rows:,} bytes of check rows in RAM."
    )


def _size_on_curves(program: Program, model: Unrolled) -> str:
    flash, samples = _flash(program, model) + _FLASH_TRIGONOMETRY, 4 * len(program.inputs)
    return (
        f"It needs about {flash / 1000:.0f} kB of flash, and {_check_bytes(program) / 1000:.0f} kB more if its "
        f"self-test is called. Link with --gc-sections to leave out what is not. It needs about "
        f"{_stack(program) / 1000:.1f} kB of RAM for the stack, besides the {samples / 1000:.1f} kB of samples. "
        "Shorter waveforms need less."
    )


def _work(program: Program, single: Unrolled) -> str:
    used, result = +single.counts, program.outputs[0].variable.name
    costly = sum(used[name] for name in _COSTLY)
    total = counted(used.total(), "float operation")
    return f"A {result} takes at most {total}, {costly:,} of them functions such as expf."


def _flash(program: Program, single: Unrolled) -> int:
    functions, tables = sum(single.counts[name] > 0 for name in _COSTLY), _bytes(program.tables)
    return _FLASH_FIXED + _FLASH_A_FUNCTION * functions + _FLASH_AN_OPERATION * _length(program.body, set()) + tables


def _stack(program: Program) -> int:
    return _bytes(Inlined(program).variables) + 64


def _bytes(variables: list[tree.Variable]) -> int:
    return 4 * sum(math.prod(variable.shape) for variable in variables)


def _check_bytes(program: Program) -> int:
    return 4 * sum(len(check.values) + len(np.hstack(check.outputs)) for check in program.checks)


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
