"""Labelled rows for the cases to share."""

import functools
from dataclasses import dataclass

import numpy as np

NAMES = np.array(["FAIL_OPEN", "FAIL_SHORT", "PASS"])
FLAWED_SHARE = 0.01


@dataclass(frozen=True)
class Table:
    rows: int
    features: int
    variant: str = ""  # a key of VARIANTS
    classes: int = 3

    def __str__(self):
        rows = f"{self.rows // 10**6}M" if self.rows >= 10**6 else f"{self.rows:,}"
        return f"{rows} × {self.features}" + (f", {self.variant}" if self.variant else "")

    def make(self):
        """X and y: overlapping normal classes, each with its own spreads."""
        return _made(self)


LARGE, SMALL, WIDE = Table(1_000_000, 20), Table(200, 4), Table(2000, 500)


def _flawed(rows):
    return np.random.default_rng(1).random(rows) < FLAWED_SHARE


def _with_gaps(X, y):
    X = np.asfortranarray(X)
    X[_flawed(len(X)), 1] = np.nan
    return X, y


VARIANTS = {
    "C": lambda X, y: (X, y),
    "Fortran": lambda X, y: (np.asfortranarray(X), y),
    "float32": lambda X, y: (np.float32(X), y),
    "gaps": _with_gaps,
    "unlabelled rows": lambda X, y: (X, np.where(_flawed(len(y)), np.nan, y)),
    "text labels": lambda X, y: (X, NAMES[y]),
    "object labels": lambda X, y: (X, NAMES.astype(object)[y]),
}


@functools.lru_cache(maxsize=2)
def _made(table):
    rng, shape = np.random.default_rng(0), (table.classes, table.features)
    y = rng.permutation(table.rows) % table.classes
    X = rng.normal(size=(table.rows, table.features))
    X *= rng.uniform(0.8, 1.25, shape)[y]
    X += rng.normal(0, 2.5 / table.features**0.5, shape)[y]
    return VARIANTS[table.variant or "C"](X, y)
