"""The one table of export targets, and writing a rule for one of them."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from algorithms.rules.base import OVERLOAD
from workbench import access, atomic
from workbench.export.codegen import c, literals, python, single, structured_text, workbook
from workbench.export.codegen.emitter import Emitter
from workbench.export.codegen.tree import CannotHold, Program
from workbench.export.precision import in_single_precision
from workbench.export.rulefile import StoredRule, decode, encode


def _lowered(stored: StoredRule) -> Program:
    return stored.document.lower(overload_codes=True)


def _without_infinity(stored: StoredRule) -> Program:
    """For a target that holds no stored rows, and takes 9.9E+37 or more as over range."""
    program = stored.document.lower()
    if program.stores_rows:
        raise CannotHold("it stores training rows")
    huge = [check for check in program.checks if any(OVERLOAD <= abs(value) < math.inf for value in check.values)]
    if not all(check.reason for check in huge):
        raise CannotHold(f"its readings reach {OVERLOAD:G}, which there means over range", is_size=False)
    return replace(program, checks=[check for check in program.checks if check not in huge])


@dataclass(frozen=True)
class Target:
    """A language or format to export to. `prepare` lowers a rule for it, and raises `CannotHold` if it cannot."""

    title: str
    about: str
    emitter: type[Emitter | workbook.Workbook]
    prepare: Callable[[StoredRule], Program] = _lowered
    holds_waveforms: bool = False


TARGETS = {
    "c": Target("C99", "A header and a source file, with no allocation and only libm.", c.C, holds_waveforms=True),
    "c-float": Target(
        "Float C",
        "C in single precision, for microcontrollers.",
        single.SingleC,
        in_single_precision,
        holds_waveforms=True,
    ),
    "python": Target("Python", "One file that needs no library.", python.Python, holds_waveforms=True),
    "st": Target("Structured Text", "A function block for a PLC.", structured_text.StructuredText, _without_infinity),
    "xlsx": Target("Excel", "A workbook of live formulas, with no macros.", workbook.Workbook, _without_infinity),
}


class Refusal(InputError):
    """A target cannot hold a rule. `refit` is the method and options that give the best rule that it can, if known."""

    def __init__(self, cause: str, refit: tuple[str, dict[str, Any]] | None, otherwise: str) -> None:
        self.cause, self.refit, advice = cause, refit, f"C99 and Python can; or fit it {otherwise}."
        if refit:
            words = " ".join([f"--method {refit[0]}", *(f"--set {name}={value}" for name, value in refit[1].items())])
            advice = f"For the best rule that it can hold, repeat `quadric fit` with `{words}`."
        super().__init__(f"{cause} {advice}")


@dataclass(frozen=True)
class Code:
    """A rule as one target has it."""

    files: dict[str, str | bytes]  # by name
    preview: str  # of a file that is not text
    example: str
    remarks: tuple[str, ...]

    def write(self, folder: Path) -> list[Path]:
        """Write the files into `folder`, which is made if need be. No old file is replaced until all are written."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {access.cause(error)}.") from error
        with ExitStack() as written:
            for name, content in self.files.items():
                place = written.enter_context(atomic.replacing(folder / name))
                place.write_bytes(content.encode() if isinstance(content, str) else content)
        return [folder / name for name in self.files]


def generate(stored: StoredRule, target: str, name: str) -> Code:
    """A rule's files for one target. `name` may be any text: 'Stand 3' gives stand_3_rule.c."""
    if target not in TARGETS:
        raise InputError(f"A rule cannot be exported to '{target}'. Choose {listed(list(TARGETS), joint='or')}.")
    # By way of the rule file, so that code is never written for a rule that would not open.
    reopened, own = decode(encode(stored), "The rule"), TARGETS[target]
    if reopened.rule.curves and not own.holds_waveforms:
        cause = f"{own.title} cannot hold this rule: it works out spectra or other features from a waveform's samples."
        raise Refusal(cause, None, "on features that the machine itself measures")
    try:
        emitter = own.emitter(program := own.prepare(reopened), _module_name(name))
        return Code(emitter.files(), emitter.preview(), emitter.example(), program.remarks)
    except CannotHold as cause:
        refit = reopened.document.smaller(_lowered(reopened).stores_rows) if cause.is_size else None
        otherwise = "with fewer features or terms" if cause.is_size else "on readings less their nominal values"
        raise Refusal(f"{own.title} cannot hold this rule: {cause}.", refit, otherwise) from None


def _module_name(name: str) -> str:
    """With 'rule' at one end it is no keyword, and hides no standard header or module."""
    word = literals.identifier(name)
    if word[:1].isdigit():
        return f"rule_{word}"
    return word if "rule" in word.split("_") else f"{word}_rule".lstrip("_")
