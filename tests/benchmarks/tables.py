"""Labelled rows for the cases to share."""

import functools
from dataclasses import dataclass

import numpy as np

NAMES = np.array(["FAIL_OPEN", "FAIL_SHORT", "PASS"])


@dataclass(frozen=True)
class Table:
    rows: int
    features: int
    variant: str = ""  # "Fortran", "float32", "text labels" or "object labels"
    classes: int = 3

    def __str__(self):
        rows = f"{self.rows // 10**6}M" if self.rows >= 10**6 else f"{self.rows:,}"
        return f"{rows} × {self.features}" + (f", {self.variant}" if self.variant else "")

    def make(self):
        """X and y: overlapping normal classes, each with its own spreads."""
        X, y = _drawn(self.rows, self.features, self.classes)
        if self.variant.endswith("labels"):
            return X, NAMES[y] if self.variant == "text labels" else NAMES.astype(object)[y]
        return {"": np.asarray, "Fortran": np.asfortranarray, "float32": np.float32}[self.variant](X), y


LARGE, SMALL, WIDE = Table(1_000_000, 20), Table(200, 4), Table(2000, 500)


@functools.lru_cache(maxsize=1)
def _drawn(rows, features, classes):
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) % classes
    X = rng.normal(size=(rows, features))
    X *= rng.uniform(0.8, 1.25, (classes, features))[y]
    X += rng.normal(0, 2.5 / features**0.5, (classes, features))[y]
    return X, y
