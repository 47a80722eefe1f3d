"""The method `pat`: part average testing after AEC-Q001. Each test gets the limits median ± 6 robust sigmas."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.errors import Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed
from algorithms.expressions.categories import lookup
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import Lookup
from algorithms.models.normals import Normals
from algorithms.models.oddness import HardLimits, Oddness, Shape
from algorithms.rules.fits import Fit
from algorithms.sampling.sample import Sample
from algorithms.screen.shapes import spreads_of, wide_sigmas

QUARTILE_SIGMAS = 1.35  # between the quartiles of a normal density
COARSE = 3  # with no more values than this between them, the quartiles show the meter's step and not the spread
LEAST_IN_LOT = 20  # readings: the quartiles of fewer say too little


class PatOptions(Options, frozen=True):
    sigmas: Annotated[
        float,
        Meta(gt=0, le=100, title="Sigmas", description="How many robust sigmas from its lot's median a test may read."),
    ] = 6.0


def with_lot_last(sample: Sample) -> list[Feature]:
    """The measurements, then the number of the lot, which the last text column names. Other text is left out."""
    features = sample.mapping.features
    j = max(j for j, each in enumerate(features) if each.categories)
    codes = sample.select([j]).points()[0]
    lots = {int(code): number for number, code in enumerate(np.unique(codes[codes >= 0]))}
    lot = [Feature(f"Number of {features[j].name}", formula=lookup(features[j], lots))] * bool(lots)
    return [each for each in features if not each.categories] + lot


def fit_pat(sample: Sample, bounds: HardLimits, options: PatOptions, monitor: Monitor) -> Fit:
    points, last = sample.points(), sample.feature(len(sample.features) - 1)
    by_lot = isinstance(last.formula, Lookup)
    if by_lot and len(points) == 1:
        raise Unlearnable("Nothing to learn from: part average testing needs a measurement beside the lot.")
    spreads = spreads_of(np.where(np.isnan(points), np.nanmedian(points, 1)[:, None], points))
    overall = _robust(points, spreads, monitor)
    lots, small = [overall], 0
    if by_lot:
        lots = []
        for lot in range(int(np.nanmax(points[-1])) + 1):
            own = points[:, points[-1] == lot]
            enough = np.isfinite(own).sum(axis=1) >= LEAST_IN_LOT
            lots.append(overall.copy())
            if enough.any():
                lots[-1][:, enough] = _robust(own[enough], overall[1, enough], monitor)
            lots[-1][:, -1], small = (lot, 1), small + (not enough[-1])
        bounds.lows[-1], bounds.highs[-1], bounds.optional[-1] = 0, len(lots) - 1, False
    centres, sigmas = np.swapaxes(lots, 0, 1)
    shape = Shape("lots" if by_lot else "limits", (None,) * len(points), Normals(centres, 1 / sigmas), 0 * sigmas[:, 0])
    model = Oddness(shape, options.sigmas, bounds, 0)
    odd = np.flatnonzero(model.scores(points) > 1)
    stops = model.causes(points[:, odd]).sum(axis=1)
    worst = [f"{sample.features[j]} ({stops[j]:,})" for j in np.argsort(-stops, kind="stable")[:3] if stops[j]]
    whose = f"each of {counted(len(lots), 'lot')}" if by_lot else "this lot"
    summary = (
        f"Each test may read {options.sigmas:g} robust sigmas from its median in {whose}, and never outside its spec "
        f"limits. That stops {len(odd):,} of {counted(len(sample), 'otherwise good row')}"
        f"{f', most by {listed(worst)}' * bool(worst)}. Fit again for each new lot."
    )
    note = f"{counted(small, 'lot')} with under {LEAST_IN_LOT} good parts got the limits of all lots together."
    return Fit(model, notes=(note,) * bool(small), summary=summary, outliers=odd)


def _robust(points: Floats, otherwise: Floats, monitor: Monitor) -> Floats:
    """The medians and the robust sigmas, as 2 × features."""
    found = []
    for values, last_resort in zip(points, otherwise, strict=True):
        monitor.check()
        values = values[np.isfinite(values)]
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
        sigma = (high - low) / QUARTILE_SIGMAS
        if len(np.unique(values[(low <= values) & (values <= high)])) <= COARSE:
            sigma = max(sigma, wide_sigmas(values[None], np.array([last_resort]))[1][0])
        found.append((median, sigma))
    return np.transpose(found)
