"""From a row's features to the evidence on its class."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import along_rows
from algorithms.base.lazy import lazy
from algorithms.expressions.features import FeatureMap
from algorithms.expressions.refusals import UNDEFINED, UNSEEN, marked
from algorithms.models.model import Linewise, Model
from algorithms.policy import Decisions, Evidence, Policy
from algorithms.rules.guard import Guard
from algorithms.rules.lapses import Lapses
from algorithms.rules.watch import Watch

_NO_ROWS: Ints = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Scorer:
    """The part of a rule that is learnt from rows, and knows nothing of priors or costs.

    Its methods take a block of `points` with a row for each of `columns`, as the rule's mapping gives them, and
    `stops`, which is what its `watch` says of the same rows.
    """

    columns: tuple[int, ...]  # the features that it reads
    model: Model
    guard: Guard
    learnt: FeatureMap | None = None  # from those features to the ones that the model and guard read, if they differ
    lapses: Lapses | None = None
    watch: Watch | None = None

    def behind(self, mapping: FeatureMap) -> Scorer:
        """This scorer of `mapping`'s features, turned into one that reads that mapping's inputs."""
        read = mapping.narrowed(self.columns)
        read = read.then(self.learnt.features) if self.learnt else read
        return replace(self, columns=tuple(mapping.places_of(read.inputs)), learnt=None if read.is_plain else read)

    def settled(self, policy: Policy) -> Scorer:
        """With the limits of a threshold worked out for this policy."""
        model = self.model.settled(policy, self.lapses.within if self.lapses else None)
        return self if model is self.model else replace(self, model=model)

    @lazy
    def known_lapses(self) -> Lapses | None:
        """`lapses`, but a model of lines judges every lapse, and a line that holds is not stopped by an overload."""
        if not isinstance(self.model, Linewise):
            return self.lapses
        lapses = self.lapses or Lapses.none(*self.guard.lows.shape)
        has_lines = np.arange(len(lapses.usual)) != self.model.otherwise
        return replace(lapses, usual=lapses.usual | has_lines[:, None, None])

    def model_points(self, points: Floats) -> Floats:
        """The block as the model and the guard read it."""
        return self.learnt.points(points.T) if self.learnt else points

    @np.errstate(invalid="ignore", over="ignore")
    def evidence(self, points: Floats, stops: Bools | None = None) -> Evidence:
        points = along_rows(self.model_points(points))
        densities, missing, rows = self._log_densities(points)
        untypical = np.array([self.guard.untypical_of(k, points) for k in range(len(densities))])
        unsettled = by_costs = None
        if len(rows):
            part = self._partial_evidence(points[:, rows])
            densities[:, rows], missing[rows], untypical[:, rows] = part.log_densities, part.missing, part.untypical
            if part.unsettled is not None:
                unsettled, by_costs = np.zeros_like(untypical), np.zeros_like(missing)
                unsettled[:, rows], by_costs[rows] = part.unsettled, True
        if stops is not None:
            untypical |= stops
        unseen = np.asarray(marked(points, UNSEEN).any(axis=0)) if missing.any() else None
        return Evidence(densities, missing, untypical, self.model.candidates(points), unsettled, by_costs, unseen)

    @np.errstate(invalid="ignore", over="ignore")
    def decide(self, points: Floats, policy: Policy, stops: Bools | None = None) -> Decisions:
        """The same as deciding from `evidence`, but the guard looks only at the class that a row would get."""
        points = self.model_points(points)
        densities, missing, rows = self._log_densities(points)

        def untypical(choices: Ints) -> Bools:
            found = self.guard.untypical(points, choices)
            return found if stops is None or not stops.any() else found | stops[choices, np.arange(len(choices))]

        whole = policy.decide_from(densities, missing, untypical, self.model.candidates(points))
        if len(rows):
            evidence = self._partial_evidence(points[:, rows])
            if stops is not None:
                evidence = replace(evidence, untypical=evidence.untypical | stops[:, rows])
            part = policy.decide(evidence)
            whole.choices[rows], whole.reasons[rows] = part.choices, part.reasons
            whole.posteriors[:, rows] = part.posteriors
        return whole

    @np.errstate(invalid="ignore", over="ignore")
    def log_densities(self, points: Floats) -> tuple[Floats, Bools]:
        """Log-densities (classes × rows), and which rows lack too much to have any. Those have NaN."""
        points = self.model_points(points)
        densities, missing, rows = self._log_densities(points)
        if len(rows):
            densities[:, rows], missing[rows] = self._partial_log_densities(points[:, rows])
        return densities, missing

    @np.errstate(invalid="ignore", over="ignore")
    def memberships(self, points: Floats) -> Floats:
        return self.guard.memberships(self.model_points(points))

    def _log_densities(self, points: Floats) -> tuple[Floats, Bools, Ints]:
        """Log-densities with NaN for any row that has a lapse; those rows; and the ones that can be scored still."""
        lapsed, given = np.zeros(points.shape[1], bool), points
        densities = self.model.log_densities(points) if self.model.propagates_lapses else None
        if densities is None or not np.isfinite(densities[0].sum()):  # any lapse would show here
            if not np.isfinite(np.ones(len(points)) @ points).all():  # a sum is the fastest way to look
                lapsed[:] = ~np.isfinite(points).all(axis=0)
                points = np.where(lapsed, self.guard.normals.centres[0, :, None], points)
            densities = self.model.log_densities(points)
        is_linewise, rows = isinstance(self.model, Linewise), np.flatnonzero(lapsed)
        densities[:, rows] = np.nan
        if self.lapses and self.lapses.within.any() and not is_linewise:
            densities += self.lapses.within[:, None]
        if not (self.known_lapses and len(rows)):
            return densities, lapsed, _NO_ROWS
        partial = given[:, rows]
        return densities, lapsed, rows[~(marked(partial, UNDEFINED) | marked(partial, UNSEEN)).any(axis=0)]

    def _partial_log_densities(self, points: Floats) -> tuple[Floats, Bools]:
        if isinstance(self.model, Linewise):
            densities = self.model.log_densities(points)
            return densities, np.isnan(densities[0])
        assert self.lapses is not None
        densities = self.lapses.log_shares_of(points)
        missing = np.isnan(densities[0])
        if len(points) > 1 and not missing.all():
            model = self.lapses.understudy or self.model
            densities[:, ~missing] += model.marginal_log_densities(points[:, ~missing])
        return densities, missing

    def _partial_evidence(self, points: Floats) -> Evidence:
        """For rows that each have a lapse. The guard judges the readings that are there."""
        densities, missing = self._partial_log_densities(points)
        lapses = self.known_lapses
        assert lapses is not None
        untypical = self.guard.outside_boxes(points) | lapses.unusual(points)
        if isinstance(self.model, Linewise):
            return Evidence(densities, missing, untypical, self.model.candidates(points))
        untypical[:, ~missing] |= self.guard.outside_ellipsoids(points[:, ~missing])
        return Evidence(densities, missing, untypical, None, lapses.unsettled(points, densities))
