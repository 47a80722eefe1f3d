"""The average of two or three unlike rules as a candidate. Their mistakes partly cancel."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.assess.bench import Bench
from algorithms.auto.candidates import Candidate, Family, best_of
from algorithms.base.arrays import Floats
from algorithms.models.average import Average, Member, averaged
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample


def average(bench: Bench, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best average of the best rules of each family. A third member has to earn its place."""
    families = sorted({each.family for each in candidates if each.held_out})
    pool = [best_of(bench, [each for each in candidates if each.family == family]) for family in families]
    densities = {each: _held_out(bench, each) for each in pool}
    found: tuple[tuple[Candidate, ...], Floats] | None = None
    for count in (2, 3):
        if teams := list(itertools.combinations(pool, count)):
            means = np.array([_mean([densities[each] for each in team], bench.weights) for team in teams])
            losses = bench.losses([(np.arange(len(bench.sample)), means)])
            losses *= np.array([np.mean([each.flattery for each in team]) for team in teams])[:, None]
            best = bench.best(losses)
            if not found or not bench.rivals(found[1], losses[best], 0):
                found = teams[best], losses[best]
    return [_candidate(bench, *found)] if found else []


def _mean(densities: list[Floats], weights: Floats) -> Floats:
    """A row whose gaps leave one member undecided is taken to leave the average so too."""
    return np.where(np.isnan(densities).any(axis=0), np.nan, averaged(densities, weights))


def _held_out(bench: Bench, candidate: Candidate) -> Floats:
    assert candidate.held_out
    densities = np.zeros((len(bench.weights), len(bench.sample)))
    for split in candidate.view.splits:
        densities[:, split.rows] = candidate.held_out(split)[0]
    return densities


def _candidate(bench: Bench, team: tuple[Candidate, ...], losses: Floats) -> Candidate:
    columns = sorted({j for each in team for j in each.view.columns})

    def fit(whole: Sample, context: Context) -> Fit:
        places = [tuple(map(columns.index, each.view.columns)) for each in team]
        fits = [each.fit(whole.select(own), context) for each, own in zip(team, places, strict=True)]
        model = Average(tuple(Member(own, fit.model) for own, fit in zip(places, fits, strict=True)), bench.weights)
        return Fit(model, chosen={"method": "average", "of": tuple(fit.chosen["method"] for fit in fits)})

    sample, warps = bench.sample.select(columns), (None,) * len(columns)
    view = replace(team[0].view, scale="plain", columns=tuple(columns), warps=warps, sample=sample, splits=())
    return Candidate(Family.AVERAGE, view, losses, fit, members=tuple(each.family for each in team))
