"""A rule as C99 or as plain Python, written from the structs of its rule file."""

from __future__ import annotations

import functools
import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import jinja2

import resources
from algorithms.base.errors import InputError
from algorithms.models.parzen import EDGE
from algorithms.policy import TIE, Reason
from workbench import atomic
from workbench.export import checks, document, forms, literals
from workbench.export.rule_file import StoredRule, decode, encode

Language = Literal["c", "python"]
LANGUAGES: dict[Language, str] = {"c": "C99", "python": "Python"}
_SUFFIXES = {"c": ("h", "c"), "python": ("py",)}


def generate(stored: StoredRule, language: Language, name: str) -> dict[str, str]:
    """The text of each file, by its name. `name` may be any text: 'Stand 3' gives stand_3_rule.c."""
    if language not in LANGUAGES:
        raise InputError(f"A rule cannot be exported to '{language}'. Choose {' or '.join(LANGUAGES)}.")
    # By way of the rule file, so that code is never written for a rule that would not open.
    file, module = decode(encode(stored), "The rule").document, _module_name(name)
    facts = _facts(file) | {"name": module, "NAME": module.upper()}
    templates = _templates(language)
    return {
        f"{module}.{suffix}": templates.get_template(f"{_tag(file)}.{suffix}.j2").render(facts)
        for suffix in _SUFFIXES[language]
    }


def write_code(stored: StoredRule, language: Language, folder: Path, name: str) -> list[Path]:
    """Into `folder`, which is made if need be. No old file is replaced until all the new ones are written."""
    files = {folder / file_name: text for file_name, text in generate(stored, language, name).items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror or error}.") from error
    with ExitStack() as written:
        for path, text in files.items():
            written.enter_context(atomic.replacing(path)).write_bytes(text.encode())
    return list(files)


def _module_name(name: str) -> str:
    """With 'rule' at one end it is no keyword, and hides no standard header or module."""
    word = literals.identifier(name)
    if word[:1].isdigit():
        return f"rule_{word}"
    return word if "rule" in word.split("_") else f"{word}_rule".lstrip("_")


def _facts(file: document.Document) -> dict[str, Any]:
    """What the templates read besides the file itself."""
    facts = {
        "rule": file,
        "check_tolerance": float(f"{checks.tolerance(file):.2g}"),
        "reasons": {reason.name.lower(): reason.text for reason in Reason if reason},
        "feature_constants": literals.constants([feature.name for feature in file.features]),
        "logged": [j for j, feature in enumerate(file.features) if feature.logarithm],
    }
    if isinstance(file, document.Regression):
        return facts | {"reasons": {reason.name.lower(): reason.text for reason in (Reason.MISSING, Reason.NOVEL)}}
    return facts | _classifier_facts(file)


def _classifier_facts(file: document.Classifier) -> dict[str, Any]:
    """The model with its warps peeled off, and which pieces of code it needs."""
    model, warps = file.model, []
    while isinstance(model, forms.Warped):
        warps += [(j, warp) for j, warp in enumerate(model.warps) if warp]
        model = model.inner
    line = model if isinstance(model, forms.Line) else None
    densities, intervals = (line.densities, line.intervals) if line else (model, None)
    components = _components(densities)
    guarded = file.guard if file.policy.novelty else []
    measured = [*guarded, *(normal for _, normal in components if not line)]
    return {
        "policy": file.policy,
        "class_constants": literals.constants(file.classes),
        "model": model,
        "form": _tag(model),
        "warps": warps,
        "components": components,
        "intervals": intervals,
        "guarded": bool(guarded),
        "weighs_losses": not intervals or file.policy.reject_cost is not None,
        "is_mixture": isinstance(densities, forms.Mixtures),
        "has_knots": any(isinstance(warp, forms.Knots) for _, warp in warps),
        "has_full_factor": any(normal.below for normal in measured),
        "has_diagonal_factor": not all(normal.below for normal in measured),
        "on_limit": TIE / max((normal.diagonal[0] for _, normal in components), default=1),
        "tie": TIE,
        "edge": EDGE,
    }


def _tag(part: forms.Part) -> str:
    return str(part.__struct_config__.tag)


def _components(model: forms.Model) -> list[tuple[int, forms.Normal]]:
    """Each normal density of the model, with its class."""
    if isinstance(model, forms.Mixtures):
        return [(k, component) for k, own in enumerate(model.classes) for component in own]
    return list(enumerate(model.classes)) if isinstance(model, forms.Normals) else []


def _log_peak(normal: forms.Normal) -> float:
    """The log-density at the centre, times any weight."""
    log_weight = math.log(normal.weight) if isinstance(normal, forms.Component) else 0
    return log_weight + math.fsum(map(math.log, normal.diagonal)) - len(normal.centre) * math.log(2 * math.pi) / 2


def _triangle(normal: forms.Normal) -> list[list[float]]:
    return [[*row, last] for row, last in zip([[], *normal.below], normal.diagonal, strict=True)]


def _heading(feature: document.Feature) -> str:
    return f"{feature.name} [{feature.unit}]" if feature.unit else feature.name


@functools.cache
def _templates(language: Language) -> jinja2.Environment:
    # HTML's escapes would be wrong here: each use of a user's text names the filter for where it stands.
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.FOLDER / "templates" / language),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    syntax = literals.C if language == "c" else literals.PYTHON
    templates.filters |= {
        "literal": literals.c_string if language == "c" else repr,
        "comment": literals.c_comment if language == "c" else literals.visible,
        "docstring": literals.docstring,
        "wrapped": literals.wrapped,
        "signed": literals.signed,
        "number": syntax.number,
        "row": syntax.row,
        "table": syntax.table,
        "run": syntax.run,
        "form": _tag,
        "heading": _heading,
        "log_peak": _log_peak,
        "triangle": _triangle,
    }
    return templates
