"""Columns that give the label away, alone or together: bins, error codes, failure flags and one-hot columns."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.names import indices_among
from algorithms.base.phrases import listed
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.parts import joint_codes
from workbench.data.roles.looks import COUNTER_ROWS, FEW_NUMBERS
from workbench.data.vocabulary import (
    counts_things,
    names_code,
    names_variant,
    truth_mark,
)
from workbench.units import is_unit

_CLASS_ROWS = 10_000
_MOST_CODES = 256
_MOST_FLAGS = 200
# Logs are not perfect: this share of a class may go against its code.
_SLIPS = 0.02
_LEAST_MARKED, _MARKED_SHARE = 10, 0.3
_AGREEING = 0.7
# Text that is written after the test says the same of at least this share of the good parts.
_USUAL_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class _Code:
    """A column of few whole numbers or texts, on a sample of the rows. A gap is one more value."""

    name: str
    place: int
    levels: Floats
    codes: Ints  # for each row, into `levels`
    table: Ints  # levels × classes

    def raised(self, quiet: int) -> Bools:
        """The rows in which it departs from its usual value in that class."""
        raised: Bools = self.codes != self.table[:, quiet].argmax()
        return raised


def without_giveaways(proposed: Dataset) -> Dataset:
    """The data set with the columns that give its label away ignored, and named in `giveaways`."""
    names = [name for label in proposed.having(Role.label) for name in _giveaways(proposed.columns, label)]
    return _set_aside(proposed, names)


def following_label(edited: Dataset, raw: Dataset, chosen: Container[str], known: Sequence[str] = ()) -> Dataset:
    """`edited` without what gives away its own label or the proposed one, or is `known` to.

    The `chosen` columns keep their roles.
    """
    proposed, names = raw.having(Role.label), [*raw.giveaways, *known]
    features = {column.name for column in edited.having(Role.feature)}
    columns = [old.used_as(Role.feature) if old in proposed and old.name in features else old for old in raw.columns]
    for label in edited.having(Role.label):
        if not any(label.name == old.name for old in proposed):
            names += _giveaways(columns, label)
    for target in edited.having(Role.target):
        names += _fellow_references(edited, target)
    return _set_aside(edited, [name for name in names if name not in chosen])


def references(dataset: Dataset) -> list[Column]:
    """The columns whose names say that they hold true values, as from a reference instrument."""
    return [c for c in dataset.columns if c.numeric and not (c.curve or c.limits) and truth_mark(c.name)]


def _fellow_references(dataset: Dataset, target: Column) -> list[str]:
    """The features that come from the same reference as the target. A rule in use will not have them."""
    mark, features = truth_mark(target.name), dataset.having(Role.feature)
    fellows = [c.name for c in references(dataset) if c.role == Role.feature and truth_mark(c.name) == mark]
    return fellows if len(fellows) < len(features) else []


def giveaway_note(dataset: Dataset) -> str:
    """A sentence on the columns that were set aside, or nothing."""
    # The step that made a label from its flags has said so already.
    names = [name for name in dataset.giveaways if name not in (dataset.read_as.one_hot or ())]
    they = "it gives" if len(names) == 1 else "they give"
    return f"Set aside, since {they} the answer away: {listed(names, 12)}." * bool(names)


def _set_aside(dataset: Dataset, names: Sequence[str]) -> Dataset:
    columns = tuple(column.used_as(Role.ignored) if column.name in names else column for column in dataset.columns)
    return replace(dataset, columns=columns, giveaways=tuple(name for name in dataset.names if name in names))


def _giveaways(columns: Sequence[Column], label: Column) -> list[str]:
    """The names of the columns that give this label away, or none if no feature would remain."""
    suspects = {
        place: column for place, column in enumerate(columns) if column.name != label.name and _is_suspect(column)
    }
    if not suspects:
        return []
    rows, y = _sample(label)
    if len(rows) < COUNTER_ROWS or not y.any():
        return []
    codes = [code for place, column in suspects.items() if (code := _coded(column, place, rows, y))]
    texts = [code for code in codes if not columns[code.place].numeric]
    codes = [code for code in codes if code not in texts]
    flags = [code for code in codes + texts if len(code.levels) == 2 or names_code(code.name)]
    # Flags rest in the good class, which is common, or where a one-hot label is 1.
    shares = np.bincount(y) / len(y)
    quiet = np.flatnonzero((shares > 0.3) | (len(shares) == 2)).tolist()
    family = [flag for k in quiet for flag in _family(flags, y, k)]
    family = list(dict.fromkeys(family + _indicators(flags)))
    found = {code.name for code in (*filter(_restates, codes), *family, *_siblings(family, flags, columns, label))}
    found |= {code.name for code in texts if _tells_outcome(code, quiet) or _repeats(columns[code.place], label)}
    remains = any(column.role == Role.feature and column.name not in {*found, label.name} for column in columns)
    return list(found) if remains else []


def _is_suspect(column: Column) -> bool:
    if not column.numeric:
        return column.role == Role.feature
    if column.curve or is_unit(column.unit) or counts_things(column.name) or column.role == Role.group:
        return False
    if column.role == Role.identifier and not names_code(column.name):
        return False
    return all(value.is_integer() or value != value for value in column.values[:20].tolist())


def _sample(label: Column) -> tuple[Ints, Ints]:
    """Some rows that have a class, and their classes from 0 up. Only large classes are thinned."""
    codes = label.coded()[0]
    steps = np.append(1 + np.bincount(codes + 1)[1:] // _CLASS_ROWS, 1)
    rows = np.flatnonzero(codes >= 0)
    if steps.max() > 1:
        rows = rows[np.random.default_rng(0).random(len(rows), np.float32) * steps[codes[rows]] < 1]
    return rows, joint_codes(codes[rows])


def _coded(column: Column, place: int, rows: Ints, y: Ints) -> _Code | None:
    levels, codes = np.unique(column.values[rows], return_inverse=True)
    if not 2 <= len(levels) <= min(_MOST_CODES, len(rows) / 4) or (levels % 1 > 0).any():
        return None
    classes = int(y.max()) + 1
    table = np.bincount(codes * classes + y, minlength=len(levels) * classes).reshape(-1, classes)
    return _Code(column.name, place, levels, codes, table)


def _restates(code: _Code) -> bool:
    """Whether each value belongs to one class, and it is a code by its name or because one class rests at 0 or 1."""
    shares = code.table / code.table.sum(axis=0)
    if not _sorts_classes(shares):
        return False
    if names_code(code.name):
        return True
    resting = shares >= 1 - _SLIPS
    blank_when_usual = resting[np.isnan(code.levels), code.table.sum(axis=0).argmax()].any()
    return len(code.levels) <= FEW_NUMBERS and bool(resting[np.isin(code.levels, (0, 1))].any() or blank_when_usual)


def _sorts_classes(shares: Floats) -> bool:
    """Whether each value belongs to one class. `shares` are levels × classes, and add up to one for each class."""
    own = shares.argmax(axis=1)[:, None] == np.arange(shares.shape[1])
    return bool(((shares * own).sum(axis=0) >= 1 - _SLIPS).all())


def _tells_outcome(text: _Code, quiet: Sequence[int]) -> bool:
    """Whether its values sort the classes, or many faults have values that good parts hardly ever have."""
    if _sorts_classes(text.table / text.table.sum(axis=0)):
        return True
    totals = text.table.sum(axis=1)
    for k in quiet:
        good, others = text.table[:, k], totals - text.table[:, k]
        marked = others[good <= _SLIPS * totals].sum()
        # All of one supplier's parts may be bad, but then the good ones still come from several.
        may_be_true = good.max() < (1 - _SLIPS if names_variant(text.name) else _USUAL_SHARE) * good.sum()
        if (
            good.sum() >= others.sum()
            and not may_be_true
            and marked >= max(_LEAST_MARKED, _MARKED_SHARE * others.sum())
        ):
            return True
    return False


def _repeats(text: Column, label: Column) -> bool:
    """Whether it is a second verdict: it has the label's own words, and mostly in the same rows."""
    (codes, levels), (classes, names) = text.coded(), label.coded()
    said = np.array([*indices_among(levels, names), -2])[codes]
    return all(np.mean(said[classes == k] == k) > _AGREEING for k in range(len(names)))


def _family(flags: Sequence[_Code], y: Ints, quiet: int) -> list[_Code]:
    """The flags that are hardly ever raised in the `quiet` class, if nearly every other row has one raised."""
    others = y != quiet
    raised = {flag: flag.raised(quiet) for flag in flags if _is_one_sided(flag, quiet)}
    if not 0 < len(raised) <= min(_MOST_FLAGS, len(y) / 4):
        return []
    by_chance = math.log(0.05 / len(flags)) / math.log(others.mean())
    family, least = [flag for flag, rows in raised.items() if rows[others].sum() >= by_chance], 0.9
    if others.mean() > 0.6:
        # An honest flag may well miss a small class, so only those count that are needed to add up to the label.
        design = np.array(list(raised.values()), float).T
        weights = np.linalg.lstsq(design, others.astype(float))[0]
        exact = np.mean(design @ weights.round() == others) >= 1 - _SLIPS
        needed = [flag for flag, weight in zip(raised, weights, strict=True) if weight > (0.5 if exact else 0.15)]
        family, least = [flag for flag in needed if exact or flag in family], 1 - _SLIPS
    covered = family and np.any([raised[flag] for flag in family], axis=0)[others].mean() >= least
    return family if covered else []


def _is_one_sided(flag: _Code, quiet: int) -> bool:
    resting = flag.table[:, quiet].argmax()
    raised = flag.table.sum(axis=0) - flag.table[resting]
    # A reading that is missing once a part has failed is no flag.
    gone = np.isnan(flag.levels[-1]) and resting != len(flag.levels) - 1 and not names_code(flag.name)
    return not gone and bool(raised[quiet] <= min(0.1 * raised.sum(), _SLIPS * flag.table[:, quiet].sum()))


def _indicators(flags: Sequence[_Code]) -> list[_Code]:
    """The label's own one-hot columns, if it has one for every class, or for all but one."""
    marked = {}
    for flag in flags:
        shares = flag.table[-1] / flag.table.sum(axis=0)
        if len(flag.levels) == 2 and shares.max() >= 1 - _SLIPS and np.sort(shares)[-2] <= _SLIPS:
            marked[flag] = int(shares.argmax())
    classes = flags[0].table.shape[1] if flags else 0
    return list(marked) if classes > 2 and len(set(marked.values())) >= classes - 1 else []


def _siblings(
    family: Sequence[_Code], flags: Sequence[_Code], columns: Sequence[Column], label: Column
) -> Iterator[_Code]:
    """Rare flags that say little about the label, but belong to the family by their names or where they stand."""
    if len(family) < 2:
        return
    names, places = [flag.name for flag in family], [flag.place for flag in family]
    start, end = commonprefix(names), commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071

    def is_alike(name: str) -> bool:
        acronyms = all(each.isalpha() and each.isupper() and len(each) == len(name) for each in (name, *names))
        return name.startswith(start) and name.endswith(end) and len(start + end) >= (1 if acronyms else 2)

    flagged = {flag.name for flag in flags} | {label.name}
    telling_names = not any(is_alike(column.name) for column in columns if column.name not in flagged)
    behind_label = any(column.name == label.name for column in columns[: min(places)])
    rare = min(max(flag.table.sum(axis=1).min() for flag in family), len(family[0].codes) / 10)
    for flag in flags:
        beside = behind_label and min(places) - 1 <= flag.place <= max(places) + 1
        related = beside or names_code(flag.name) or (telling_names and is_alike(flag.name))
        if related and len(flag.levels) == 2 and flag.table.sum(axis=1).min() <= rare:
            yield flag
