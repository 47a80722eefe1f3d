"""The method `screen`: the simplest shape that fits the good parts, and a limit that stops a chosen share of them."""

from __future__ import annotations

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed, percent
from algorithms.models.oddness import HardLimits, Oddness
from algorithms.rules.fits import Fit
from algorithms.sampling.folds import make_folds
from algorithms.sampling.imputation import imputed
from algorithms.sampling.sample import Sample
from algorithms.screen.calibration import as_batches, between_batches, limit_for, stragglers, tail_power
from algorithms.screen.choice import GoodRows, chosen_recipe, unmarked_faults

BATCHES_MATTER = 0.2  # of the variance of the scores
ENOUGH_BATCHES = 20


class ScreenOptions(Options, frozen=True):
    false_alarms: Annotated[
        float,
        Meta(
            gt=0,
            le=0.5,
            title="False alarms",
            description="The share of good parts that you can afford to stop: 0.01 is one in a hundred.",
        ),
    ] = 0.01
    shape: Annotated[
        Literal["auto", "limits", "normal", "mixture", "neighbours"],
        Meta(
            title="Shape",
            description="limits: on each measurement alone. normal: one ellipsoid. mixture: one for each cluster. "
            "neighbours: nearness to stored rows. auto keeps the simplest that fits.",
        ),
    ] = "auto"


def fit_screen(sample: Sample, bounds: HardLimits, options: ScreenOptions, monitor: Monitor) -> Fit:
    as_read = sample.points()
    if (np.nanmin(as_read, axis=1) == np.nanmax(as_read, axis=1)).all():
        raise Unlearnable(f"Nothing to learn from: {listed(sample.features)} never changes from row to row.")
    # A fold's shape should be nearly that of all the rows, which takes more folds where rows are few.
    folds = make_folds(sample, 5 if len(sample) > 5000 or len(as_read) > 100 else 10 if len(sample) > 100 else 20)
    batches = sample.groups if folds.kind == "grouped" else None
    points = imputed(sample).points() if np.isnan(as_read).any() else as_read
    good = GoodRows(points, as_read, folds.of_row, batches, monitor)
    monitor.check()
    kept = np.flatnonzero(~unmarked_faults(good))
    good = good.take(kept)
    recipe = chosen_recipe(good, None if options.shape == "auto" else options.shape)
    distances = good.held_out(recipe, is_final=True)
    if not (trusted := ~stragglers(distances, good.batches)).all():  # such as between two clusters
        distances = good.held_out(recipe, trusted, is_final=True)[trusted]
    stretches = as_batches(distances, good.folds[trusted]) if good.batches is None else good.batches[trusted]
    power = tail_power(good.points[:, trusted], bool(np.ptp(stretches)))
    limit = limit_for(distances, options.false_alarms, stretches, power)
    model = Oddness(recipe.fit(np.flatnonzero(trusted)), limit, bounds, 0)
    outliers = np.delete(np.arange(len(sample)), kept[trusted])
    parts = len(distances) if sample.twins is None else len(np.unique(sample.twins[kept[trusted]]))
    notes = _caveats(distances, parts, options.false_alarms, None if batches is None else stretches)
    if len(outliers):
        notes.append(f"Set aside {counted(len(outliers), 'row')} far from all the others, as unmarked faults.")
    summary = (
        f"Learnt from {counted(parts, 'good part')}. The limit is set to stop {percent(options.false_alarms)} of new "
        f"good parts, by how far out held-out ones lay ({folds.description('batch')})."
    )
    # A row that was learnt from looks less odd than it is, so these are found by their held-out distances.
    if len(odd := kept[trusted][distances > limit]):
        summary += f" Outliers, in Rows, lists the oddest of them: {counted(len(odd), 'row')}."
    outliers = np.union1d(outliers, odd)
    return Fit(model, notes=tuple(notes), summary=summary, chosen={"shape": recipe.name}, outliers=outliers)


def _caveats(distances: Floats, parts: int, false_alarms: float, batches: Ints | None) -> list[str]:
    """What can be promised, where that is less than was asked for."""
    notes = []
    if false_alarms * (parts + 1) < 1:
        notes.append(
            f"{counted(parts, 'good part')} can promise no fewer than {percent(1 / (parts + 1))} false alarms. The "
            f"limit for {percent(false_alarms)} is an estimate, until there are {math.ceil(1 / false_alarms) - 1:,}."
        )
    common, count = (0.0, 0) if batches is None else between_batches(distances, batches)
    if common > BATCHES_MATTER and count < ENOUGH_BATCHES:
        notes.append(
            f"Batches differ, and there are only {count}. The share of false alarms holds on average, "
            f"but one new batch in {count + 1} may lie farther out than any of these."
        )
    return notes
