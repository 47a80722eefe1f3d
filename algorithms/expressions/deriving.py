"""A caller's table and formulas as a matrix of inputs, and the map from those to the features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.expressions.formulas import Derived, Scope
from algorithms.expressions.spelling import quoted
from algorithms.expressions.syntax import head_of
from algorithms.expressions.tables import as_features, described

Formulas = str | Sequence[str] | Mapping[str, str]


def mapped(X: ArrayLike, features: Sequence[str | Feature] | None, derive: Formulas) -> tuple[Floats, FeatureMap]:
    """Every formula is a feature, unless `features` names some of them: then it names all the features."""
    if not (texts := _texts(derive)):
        matrix, columns = described(X, features)
        return matrix, FeatureMap.of(columns)
    named = as_features(features)
    made_names = {head_of(text).name for text in texts}
    plain = {each.name: each for each in named if each.name not in made_names}
    headings = [str(heading) for heading in getattr(X, "columns", ())]
    wanted = list(plain.values())
    if named and headings and plain.keys() <= set(headings):
        every = [plain.get(heading) or Feature(heading) for heading in headings]
        used = {name for each in _read(texts, every) for name in each.uses}
        wanted += [each for each in every if each.name in used - plain.keys()]
    matrix, columns = described(X, wanted or None)
    made = {each.feature.name: each.feature for each in _read(texts, columns)}
    known = {each.name: each for each in columns} | made
    chosen = [replace(known[each.name], logarithm=each.logarithm) for each in named] or list(columns)
    chosen += made.values() if len(plain) == len(named) else ()
    return matrix, FeatureMap(FeatureMap.of(columns).inputs, tuple(chosen))


def _texts(derive: Formulas) -> list[str]:
    if isinstance(derive, Mapping):
        return [f"{quoted(str(name))} = {text}" for name, text in derive.items()]
    texts = [derive] if isinstance(derive, str) else derive
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise InputError("derive takes formulas as text, such as ['P = Torque * Speed'].")
    return list(texts)


def _read(texts: Sequence[str], columns: Sequence[Feature]) -> list[Derived]:
    scope = Scope(FeatureMap.of(columns).inputs, {each.name for each in columns if each.categories})
    return [scope.add(text) for text in texts]
