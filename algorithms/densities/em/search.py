"""The search for one class's mixture: the best of several starts at each component count, and BIC among those."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.base.traces import Chart
from algorithms.densities.em.forms import CovarianceForm
from algorithms.densities.em.starts import Seeder
from algorithms.densities.em.steps import Runs, WhitenedRows
from algorithms.models.mixtures import Mixtures

Algorithm = Literal["em", "stochastic", "growth"]

MOST_COMPONENTS = 12  # that BIC may choose
PATIENCE = 2  # larger counts that are tried after the best so far
HEAT = 12  # steps after which the slower half of the starts drops out
FINALISTS = 3
RACE_STEPS = 200
RACE_TOLERANCE = 1e-5
DRAWN_STEPS = 40  # of stochastic EM, before plain EM takes each start to its summit
CLEAR_GAIN = 0.1  # log-likelihood per row
CHANCE_GAIN = 0.9  # log-likelihood that each parameter of a needless component can add
NARROW = 0.25  # of the class's standard deviation
SPIKE = 10  # times as many rows on one reading as on those beside it
# Work is counted in rows × terms × components × steps.
STARTS_WORK = 2e6  # one step of one component, in all the starts
RACE_WORK = 5e8  # for each start
POLISH_WORK = 2e9

GAIN = "log-likelihood per row, above one normal"
RACES = Chart("Best start by component count", "EM step", GAIN)
BIC = Chart("BIC by component count", "components", "BIC, above one normal (lower is better)")


@dataclass(frozen=True)
class SearchSettings:
    """The settings of a search."""

    components: int | None
    algorithm: Algorithm
    starts: int | None
    steps: int
    tolerance: float
    seed: int
    most: int = MOST_COMPONENTS
    or_fewer: bool = True  # whether other counts are tried if `components` collapse


@dataclass(frozen=True, eq=False)
class BestRun:
    """The best start of a set of EM runs."""

    runs: Runs
    winner: int

    @property
    def sums(self) -> Floats:
        sums: Floats = self.runs.sums[self.winner]
        return sums

    @property
    def components(self) -> int:
        return len(self.sums)

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood per row, on the whitened features."""
        return float(self.runs.log_likelihoods[self.winner])

    @property
    def steps(self) -> int:
        return len(self.runs.paths[self.winner])

    @lazy
    def mixture(self) -> Mixtures:
        """The mixture as it stood when first asked for."""
        return self.runs.cloud.mixture(self.sums)

    @property
    def gain(self) -> float:
        """The log-likelihood per row that the last step added."""
        return float(abs(self.runs.gains[self.winner]))


def bic_of(form: CovarianceForm, k: int, rows: int, log_likelihood: float) -> float:
    return _parameters(form, k) * math.log(rows) - 2 * log_likelihood


def _parameters(form: CovarianceForm, k: int) -> int:
    return k - 1 + k * form.n + form.parameters(k)


def _price_of_a_component(cloud: WhitenedRows, all_rows: int) -> float:
    """The log-likelihood per row that one more component must add, to lower BIC.

    With many features, BIC on a part of the rows asks more than even a clear cluster adds. The price is then that on
    all the rows, with allowance for what the new parameters gain on the part by chance.
    """
    rows, parameters = cloud.rows, _parameters(cloud.form, 2) - _parameters(cloud.form, 1)
    foreseen = max((math.log(all_rows) / all_rows + 1 / rows) / 2, CHANCE_GAIN / rows)
    return min(parameters * math.log(rows) / (2 * rows), parameters * foreseen + CLEAR_GAIN)


def most_components(form: CovarianceForm, rows: int) -> int:
    spare = rows if form.is_diagonal else rows - form.n
    return max(min(rows // form.least_rows, spare // 2), 1)


def _step_work(cloud: WhitenedRows) -> int:
    return cloud.rows * (cloud.form.width + 30)  # the exponential costs about as much as 30 terms


def _steps_within(work: float, cloud: WhitenedRows, k: int) -> int:
    return max(int(work / (k * _step_work(cloud))), 5)


class MixtureSearch:
    def __init__(
        self, cloud: WhitenedRows, all_rows: int, plan: SearchSettings, name: str, progress: Callable[[float], None]
    ) -> None:
        """`cloud` may hold only some of the class's `all_rows`."""
        self.cloud, self.plan, self.name, self._progress = cloud, plan, name, progress
        self._seeder = Seeder(cloud, np.random.default_rng(plan.seed))
        self._journal = cloud.monitor.journal
        self._starts = plan.starts or min(max(int(STARTS_WORK / _step_work(cloud)), 4), 40)
        self._price = _price_of_a_component(cloud, all_rows)

    def _bic(self, outcome: BestRun) -> float:
        """BIC, up to a constant."""
        return 2 * self.cloud.rows * (self._price * outcome.components - outcome.log_likelihood)

    @lazy
    def single(self) -> BestRun:
        """The fit with one component."""
        runs = Runs(self.cloud, self.cloud.sums(np.ones((1, 1, self.cloud.rows))))
        runs.step(np.arange(1))
        return BestRun(runs, 0)

    def best(self) -> BestRun:
        """The outcome with the components asked for, or the most that do not collapse, or the lowest BIC."""
        asked = self.plan.components
        most = min(asked or self.plan.most, most_components(self.cloud.form, self.cloud.rows))
        if asked and self.plan.algorithm != "growth" and (direct := self._finish(self._race(most, None))):
            return direct
        if not self.plan.or_fewer:
            return self.single
        outcomes = self._sweep(most)
        outcomes.sort(key=lambda outcome: -outcome.components if asked else self._bic(outcome))
        best = next(filter(None, map(self._finish, outcomes)))
        if not asked:
            self._journal.choose(BIC, self.name, best.components)
        return best

    def _sweep(self, most: int) -> list[BestRun]:
        outcomes = [self.single]
        self._journal.point(BIC, self.name, 1, 0)
        for k in range(2, most + 1):
            bar = -math.inf
            if not self.plan.components:
                leader = min(outcomes, key=self._bic)
                if k > leader.components + PATIENCE:
                    break
                bar = leader.log_likelihood + self._price * (k - leader.components)
            self._progress(1 - 0.7 ** (k - 2))
            if outcome := self._race(k, outcomes[-1] if outcomes[-1].components == k - 1 else None, bar):
                outcomes.append(outcome)
                self._journal.point(BIC, self.name, k, self._bic(outcome) - self._bic(self.single))
        return outcomes

    def _first_shares(self, k: int, smaller: BestRun | None) -> Floats:
        """Fresh partitions, and starts grown from the best mixture with one component fewer."""
        seeder, count = self._seeder, self._starts
        if smaller is None and count < 4:
            return seeder.partitions(k, count)
        shares, log_densities = seeder.explained_by((smaller or self.single).mixture)
        if smaller is None:
            pockets, splits = count // 4, 0
            shares = seeder.partitions(k - 1, pockets)
        elif self.plan.algorithm == "growth":
            pockets, splits = count // 2, count - count // 2
        else:
            pockets, splits = count // 4, min(count // 3, k - 1)
        kinds = []
        if fresh := count - pockets - splits:
            kinds.append(seeder.partitions(k, fresh))
        if splits:
            kinds.append(seeder.splits(shares, splits))
        if pockets:
            kinds.append(seeder.pockets(shares, log_densities, pockets))
        return np.concatenate(kinds)

    def _race(self, k: int, smaller: BestRun | None, bar: float = -math.inf) -> BestRun | None:
        """The best start with k components, by successive halving; None if all collapse.

        `bar` is the log-likelihood at which BIC would choose k components.
        """
        if k == 1:
            return self.single
        runs = Runs(self.cloud, self.cloud.sums(self._first_shares(k, smaller)))
        waiting: Ints = np.arange(len(runs.sums))
        if self.plan.algorithm == "stochastic":
            for _ in range(min(DRAWN_STEPS, self.plan.steps // 2)):
                if len(waiting := np.sort(runs.ranked(waiting))):
                    runs.step(waiting, self._seeder.rng)
        tolerance = max(self.plan.tolerance, RACE_TOLERANCE)
        limit = min(self.plan.steps, RACE_STEPS, max(_steps_within(RACE_WORK, self.cloud, k), HEAT))
        # The leaders may owe their pace to a collapse, so those that dropped out get another turn.
        while len(field := runs.ranked(waiting)):
            while len(field) > FINALISTS:
                self._climb(runs, field, tolerance, limit, HEAT, bar)
                field = runs.ranked(field)[: max(len(field) // 2, FINALISTS)]
            self._climb(runs, field, tolerance, limit, limit, bar)
            if outcome := self._first_sound(runs, field):
                return outcome
        return None

    def _finish(self, outcome: BestRun | None) -> BestRun | None:
        """Take the winner to the full tolerance, or the next best if it collapses on the way."""
        if outcome is None or outcome.components == 1 or outcome.gain <= self.plan.tolerance:
            return outcome
        runs, steps = outcome.runs, _steps_within(POLISH_WORK, self.cloud, outcome.components)
        for start in runs.ranked(np.arange(len(runs.sums)))[:, None]:
            self._climb(runs, start, self.plan.tolerance, self.plan.steps, steps)
            if finished := self._first_sound(runs, start):
                return finished
        return None

    def _first_sound(self, runs: Runs, field: Ints) -> BestRun | None:
        for start in runs.ranked(field).tolist():
            outcome = BestRun(runs, start)
            if not self._rests_on_a_spike(outcome.mixture):
                return outcome
            runs.disqualify(start)
        return None

    def _rests_on_a_spike(self, mixture: Mixtures) -> bool:
        """Whether most of a component is one repeated reading, with a stray row or two to keep it from collapsing.

        Coarse rounding repeats readings too, but then the readings beside that one are common as well.
        """
        narrow = mixture.components.sigmas < NARROW * self.cloud.whole.sigmas
        points = self.cloud.points(slice(None))
        columns = np.flatnonzero(narrow.any(axis=0))
        ordered = np.sort(points[columns], axis=1)
        columns = columns[(ordered[:, SPIKE - 1 :] == ordered[:, : 1 - SPIKE]).any(axis=1)]
        if not len(columns):
            return False
        shares = self._seeder.explained_by(mixture)[0]
        for j in columns:
            self.cloud.monitor.check()
            _, readings, counts = np.unique(points[j], return_inverse=True, return_counts=True)
            beside = np.maximum(np.r_[0, counts[:-1]], np.r_[counts[1:], 0])
            for spike in np.flatnonzero(counts >= SPIKE * beside):
                if (narrow[:, j] & (shares @ (readings == spike) > shares.sum(axis=1) / 2)).any():
                    return True
        return False

    def _climb(self, runs: Runs, field: Ints, tolerance: float, limit: int, steps: int, bar: float = -math.inf) -> None:
        """Run EM for up to `steps` more steps and `limit` in all, unless every start would end far below `bar`."""
        taken = max((len(runs.paths[start]) for start in field), default=limit)
        for step in range(taken, min(taken + steps, limit)):
            if not len(field := runs.rising(field, tolerance)):
                return
            if step > 1:
                doubt = CLEAR_GAIN * max(HEAT / step, 1) ** 2  # an early pace may yet quicken
                if (runs.log_likelihoods[field] + runs.gains[field] * (limit - step)).max() < bar - doubt:
                    return
            runs.step(field)
            if self._journal.recording and step + 1 == max(map(len, runs.paths)):
                gain = runs.log_likelihoods.max() - self.single.log_likelihood
                if math.isfinite(gain):
                    self._journal.point(RACES, f"{self.name}, {runs.sums.shape[1]} components", step, gain)


def polished(
    found: BestRun, cloud: WhitenedRows, plan: SearchSettings, progress: Callable[[float], None]
) -> BestRun | None:
    """Continue EM on all rows from a mixture found on a subsample, with bounded work. None if it collapses."""
    runs, only = Runs(cloud, found.sums[None] * (cloud.rows / found.runs.cloud.rows)), np.arange(1)
    steps = min(_steps_within(POLISH_WORK, cloud, found.components), plan.steps)
    for step in range(steps):
        progress(step / steps)
        runs.step(only)
        if not len(runs.rising(only, plan.tolerance)):
            break
    return BestRun(runs, 0) if len(runs.ranked(only)) else None
