"""Text as a feature. A table holds each category's index, and a `Lookup` turns that into the number a model reads."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.names import indices_among
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import GAP, Lookup, Reading

MOST_INDICATORS = 15
MOST_UNSEEN = 0.1  # where more new rows than this would bring a new value, the column names parts, not kinds of part
LEAST_GAPS, LEAST_GAP_SHARE = 5, 0.01  # from here on, "not given" is a category like any other
_OPEN_END = re.compile(r"(?i)\d+ ?\+|(?:\d+[ _-]?(?:or|and)?[ _-]?)?(?:more|less|fewer|plus|up|many)")


def are_open_counts(texts: Iterable[str]) -> bool:
    """Whether they are counts whose last step is a word, as in 2, 3, 4 and 5more: categories, not faulty numbers."""
    words = {text.strip() for text in texts if not text.strip().isdigit()}
    return bool(words) and all(map(_OPEN_END.fullmatch, words))


def seen_categories(codes: Floats) -> list[int]:
    """The indices that occur, commonest first, with GAP among them if gaps are common. Empty for an identifier.

    Ties go by the first row, so that the spelling of the categories changes nothing.
    """
    kept = np.isnan(codes) | (codes >= 0)
    values, firsts, counts = np.unique(np.nan_to_num(codes[kept], nan=GAP), return_index=True, return_counts=True)
    if np.count_nonzero(counts == 1) > max(MOST_UNSEEN * len(codes), 1):  # Good and Turing's estimate
        return []
    usable = (values != GAP) | (counts >= max(LEAST_GAPS, LEAST_GAP_SHARE * len(codes)))
    return [int(values[i]) for i in np.lexsort((firsts, -counts)) if usable[i]]


def lookup(feature: Feature, values: Mapping[int, float]) -> Lookup:
    """A number for each of the feature's categories in `values`, which may have GAP. Any other has none."""
    table = tuple(float(values[k]) if k in values else None for k in range(len(feature.categories)))
    return Lookup(Reading(feature.name), table, values.get(GAP))


def indicators(feature: Feature, codes: Floats) -> list[Feature]:
    """Features that are 1 for one category and 0 for the others. The commonest, or the rarest together, get none."""
    seen = seen_categories(codes)
    marked = seen[1:] if len(seen) <= MOST_INDICATORS + 1 else seen[:MOST_INDICATORS]
    return [
        Feature(
            f"{feature.name} is {'not given' if k == GAP else feature.categories[k]}",
            formula=lookup(feature, {other: float(other == k) for other in seen}),
        )
        for k in marked
    ]


def category_codes(cells: list[str | None], categories: tuple[str, ...]) -> Floats:
    """Each cell's index among `categories`: NaN for a gap, and −1 for a text that is not among them."""
    texts = [text for text in dict.fromkeys(cells) if text]
    index: dict[str | None, int] = dict(zip(texts, indices_among(texts, categories), strict=True))
    return np.array([index.get(cell, math.nan) for cell in cells], float)
