"""Normal classes whose centres, covariances and priors are typed as text."""

from __future__ import annotations

import re
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.options import Options
from algorithms.base.phrases import counted
from algorithms.models.normals import whitening
from algorithms.synthetic.populations import NormalClasses
from algorithms.synthetic.truth import Truth, plain_truth

MOST_CLASSES, MOST_FEATURES = 26, 20
LARGEST = 1e60  # and its inverse the smallest, so that no squared distance overflows
FINEST = 1e-12  # a smaller share of a number is lost in rounding


class CustomOptions(Options, frozen=True):
    centres: Annotated[
        str,
        Meta(title="Centres", description="A number for each feature, with a semicolon between classes: 0 0; 3 1"),
    ] = "0 0; 3 1"
    covariances: Annotated[
        str,
        Meta(
            title="Covariances",
            description="One for all classes, or one for each with semicolons between. Each is a single variance, "
            "a variance for each feature, or a matrix with a slash between its rows: 1 0.5 / 0.5 1; 2",
        ),
    ] = "1"
    priors: Annotated[
        str,
        Meta(title="Priors", description="A share for each class, on any scale: 9 1. Leave empty for equal shares."),
    ] = ""

    def truth(self) -> Truth:
        centres = _centres(self.centres)
        classes, features = centres.shape
        entries = _entries(self.covariances)
        if len(entries) not in (1, classes):
            raise InputError(
                f"Covariances: there are {classes} classes, so give one covariance for all or {classes} "
                f"with semicolons between, not {len(entries)}."
            )
        places = ["Covariances"] if len(entries) == 1 else [_place("Covariances", k) for k in range(classes)]
        covariances = [_covariance(entry, centres, place) for entry, place in zip(entries, places, strict=True)]
        population = NormalClasses.of(centres, np.broadcast_to(covariances, (classes, features, features)))
        return plain_truth(population, features, _priors(self.priors, classes))


def _centres(text: str) -> Floats:
    entries = _entries(text)
    if not 2 <= len(entries) <= MOST_CLASSES:
        raise InputError(
            f"Centres: give 2 to {MOST_CLASSES} classes with semicolons between, as in 0 0; 3 1. "
            f"Found {len(entries):,}."
        )
    centres = [_numbers(entry, _place("Centres", k)) for k, entry in enumerate(entries)]
    features = len(centres[0])
    if not 1 <= features <= MOST_FEATURES:
        raise InputError(f"{_place('Centres', 0)}: give 1 to {MOST_FEATURES} numbers, not {features:,}.")
    for k, centre in enumerate(centres):
        if len(centre) != features:
            found = counted(len(centre), "number")
            raise InputError(f"{_place('Centres', k)}: it has {found}, but class A has {features}.")
    return np.array(centres)


def _covariance(text: str, centres: Floats, place: str) -> Floats:
    matrix = _matrix([_numbers(row, place) for row in text.split("/")], centres.shape[1], place)
    variances = matrix.diagonal()
    if variances.min() <= 0:
        raise InputError(f"{place}: a variance must be above zero, not {variances.min():g}.")
    if (matrix != matrix.T).any():
        i, j = np.argwhere(matrix != matrix.T)[0]
        raise InputError(
            f"{place}: the matrix must be symmetric, but row {i + 1} has {matrix[i, j]:g} in column {j + 1} "
            f"and row {j + 1} has {matrix[j, i]:g} in column {i + 1}."
        )
    factor = whitening(matrix)
    if factor is None or (factor.diagonal() ** -2 < FINEST * variances).any():
        raise InputError(
            f"{place}: no cloud has this matrix, as it is not positive definite. "
            "Make the numbers off the diagonal smaller."
        )
    lost = np.sqrt(variances) < FINEST * np.abs(centres).max(axis=0)
    if lost.any():
        raise InputError(f"{place}: beside its centres, the spread of x{lost.argmax() + 1} would be lost in rounding.")
    return matrix


def _matrix(rows: list[list[float]], features: int, place: str) -> Floats:
    lengths = [len(row) for row in rows]
    if lengths in ([1], [features]):
        return np.diag(np.broadcast_to(rows[0], features))
    if lengths == [features] * features:
        return np.array(rows)
    forms = f", {features} variances, or {features} rows of {features} with slashes between" if features > 1 else ""
    raise InputError(f"{place}: with {counted(features, 'feature')}, give one variance{forms}.")


def _priors(text: str, classes: int) -> list[float]:
    priors = _numbers(text.replace(";", " "), "Priors") or [1.0] * classes
    if len(priors) != classes:
        raise InputError(f"Priors: there are {classes} classes, so give {classes} numbers, not {len(priors):,}.")
    if min(priors) <= 0:
        raise InputError(f"Priors: each must be above zero, not {min(priors):g}.")
    return priors


def _entries(text: str) -> list[str]:
    return [entry for entry in re.split(r"[;\n]", text) if entry.strip()]


def _place(option: str, k: int) -> str:
    return f"{option}, class {chr(ord('A') + k)}"


def _numbers(text: str, place: str) -> list[float]:
    if re.search(r"\d,\d", text) and "." not in text:  # 1,5 could be one number or two
        raise InputError(f"{place}: write decimals with a point, as in 0.5, and put a space between numbers.")
    return [_number(word, place) for word in re.findall(r"[^\s,()\[\]]+", text)]


def _number(word: str, place: str) -> float:
    try:
        number = float(word.replace("−", "-"))
    except ValueError:
        raise InputError(f"{place}: '{word}' is not a number.") from None
    if number != 0 and not 1 / LARGEST <= abs(number) <= LARGEST:
        raise InputError(f"{place}: '{word}' is out of range. Keep sizes between {1 / LARGEST:g} and {LARGEST:g}.")
    return number
