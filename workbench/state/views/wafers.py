"""Where on the wafer the faults lie."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.phrases import percent
from workbench.analysis.problem import Problem
from workbench.analysis.spec_limits import failures_of, limited
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.parts import die_places, joint_codes, value_codes
from workbench.data.vocabulary import Hint, hint, is_wafer

MOST_ACROSS = 2000  # dies
MOST_WAFERS = 500


@dataclass(frozen=True, eq=False)
class WaferMap:
    x: Column
    y: Column
    corner: tuple[int, int]  # the coordinates of `shares[0, 0]`
    shares: Floats  # y × x: the share of the dies at each place that are faulty; NaN where there is none
    names: tuple[str, str]  # of the good dies and of the faulty
    rows: Ints  # of the data set: the last run of each die
    caption: str


def wafers_of(dataset: Dataset) -> tuple[Ints, list[str]]:
    """Each row's wafer, and their names. Wafers of one name in different lots are told apart."""
    named = [column for column in dataset.columns if column.role in (Role.group, Role.identifier, Role.ignored)]
    wafers = [column for column in named if is_wafer(column.name)][:1]
    lots = [c for c in named if hint(c.name, c.unit) == Hint.BATCH and not is_wafer(c.name) and c.summary.distinct > 1]
    if not (scopes := lots[:1] + wafers):
        return np.zeros(dataset.rows, int), [""]
    codes = joint_codes(*map(value_codes, scopes))
    firsts = np.unique(codes, return_index=True)[1][:MOST_WAFERS]
    return codes, [" ".join(words).strip() for words in zip(*(column.text(firsts) for column in scopes), strict=True)]


def wafer_map(problem: Problem, wafer: int | None, test: str) -> WaferMap:
    """Of one wafer, or of all laid over one another. A die is faulty by the named test, or else by its label."""
    dataset = problem.dataset
    if (places := die_places(dataset)) is None:
        raise InputError("These rows have no die coordinates. Give the columns X and Y the role of identifier.")
    faulty, names, what = _faults(problem, test)
    (x, y), codes = (column.values for column in places), wafers_of(dataset)[0]
    known = (abs(x) < 32768) & (abs(y) < 32768) & ~np.isnan(faulty) & ((codes == wafer) | (wafer is None))
    if not len(rows := np.flatnonzero(known if dataset.excluded is None else known & ~dataset.excluded)):
        raise InputError("No die here has both its coordinates and a result.")
    across, up = (np.round(values[rows]).astype(np.int64) for values in (x, y))
    corner, size = (int(across.min()), int(up.min())), (int(np.ptp(up)) + 1, int(np.ptp(across)) + 1)
    if max(size) > MOST_ACROSS:
        raise InputError(f"The coordinates span over {MOST_ACROSS:,} places, which is too many to draw as dies.")
    cells = (up - corner[1]) * size[1] + across - corner[0]
    last = len(rows) - 1 - np.unique((codes[rows] * size[0] * size[1] + cells)[::-1], return_index=True)[1]
    rows, cells = rows[last], cells[last]
    dies, faults = (np.bincount(cells, weights, size[0] * size[1]) for weights in (None, faulty[rows]))
    shares = np.where(dies > 0, faults / np.maximum(dies, 1), np.nan).reshape(size)
    caption = (
        f"{int(faults.sum()):,} of {len(rows):,} dies ({percent(faults.sum() / len(rows))}) {what} in their last run."
    )
    return WaferMap(*places, corner, shares, names, rows, caption)


def _faults(problem: Problem, test: str) -> tuple[Floats, tuple[str, str], str]:
    """For each row 1 if it is faulty, 0 if not and NaN if that is not known; the legend; and words for the caption."""
    dataset, tests = problem.dataset, limited(problem.dataset)
    faulty, chosen = np.full(dataset.rows, np.nan), [column for column in tests if column.name == test]
    if problem.label and not chosen and len(problem.classes) > 1:
        good, *others = (problem.classes[k] for k in np.argsort(problem.ranks))
        codes, levels = problem.label.coded()  # also of the dies that have no readings
        fault = others[0] if len(others) == 1 else f"not {good}"
        return np.array([*(level != good for level in levels), np.nan])[codes], (good, fault), f"are {fault}"
    if not tests:
        raise InputError("A wafer map needs a label or spec limits.")
    for column in chosen or tests:
        faulty = np.fmax(faulty, np.where(column.gaps(), np.nan, failures_of(column)))
    return faulty, ("within limits", "outside"), f"fail {test}" if chosen else "fail a test"
