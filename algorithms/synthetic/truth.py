"""A classification problem whose densities are known: rows from it, and the true risk of any rule on it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.models.model import Model
from algorithms.policy import NO_DECISION, Policy
from algorithms.sampling.sample import Sample
from algorithms.synthetic.populations import Population, choices_of

Seed = int | Sequence[int]

MOST_TRIALS, FEWEST_TRIALS = 200_000, 10_000  # rows for a Monte Carlo Bayes risk
TRIAL_BUDGET = 4_000_000  # rows × the model's size, which keeps the wait for a large model short


class Estimate(NamedTuple):
    value: float
    error: float  # the standard error; zero where the value comes from a formula


class Draw(NamedTuple):
    X: Floats  # rows × features
    y: Ints  # a class index for each row
    groups: Ints | None  # each row's batch, counted from zero


@dataclass(frozen=True, eq=False)
class Batches:
    """Neighbouring rows share part of their noise. A row of an unknown batch still has the population's density."""

    rows: int
    shared: Floats  # for each feature, the share of its variance that lies between batches
    clustering: float  # the variance of a batch's rate of the first class, over the square of the mean rate

    def arrange(self, counts: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
        """Labels with these counts, in which each batch has its own random rate of the first class."""
        paces = rng.gamma(1 / self.clustering, size=groups[-1] + 1)
        order = np.argpartition(rng.exponential(size=len(groups)) / paces[groups], counts[0])
        y = np.ones(len(groups), np.int16)
        y[order[: counts[0]]] = 0
        return y


@dataclass(frozen=True, eq=False)
class Control:
    """Fresh rows, equally many of each class in class order, on which to measure decisions.

    A row counts as every class at once, in proportion to the true densities there. That has the same mean as
    counting its own label, and far less scatter.
    """

    points: Floats  # features × rows
    shares: Floats  # classes × rows: each density over the mean of all of them

    def least_risk(self, policy: Policy) -> Estimate:
        return self._mean(self._losses(choices_of(policy), policy).min(axis=0))

    def excess_risk(self, choices: Ints, policy: Policy) -> Estimate:
        """How much more these decisions on `points` cost than the Bayes rule's."""
        losses = self._losses(policy.charges, policy)
        least = losses[: choices_of(policy).shape[1]].min(axis=0)
        return self._mean(losses[choices, np.arange(len(choices))] - least)

    def _losses(self, charges: Floats, policy: Policy) -> Floats:
        losses: Floats = (charges.T * policy.priors) @ self.shares
        return losses

    def _mean(self, losses: Floats) -> Estimate:
        scale = float(losses.max()) or 1.0  # a cost may be too large to square
        by_class = (losses / scale).reshape(len(self.shares), -1)
        variance = by_class.var(axis=1, ddof=1).mean() / len(losses)
        return Estimate(scale * float(by_class.mean()), scale * math.sqrt(variance))


@dataclass(frozen=True, eq=False)
class Truth(Model):
    """A problem with known densities. It is a `Model` too, so it can be drawn like a rule. Any thread may use it."""

    features: tuple[Feature, ...]
    classes: tuple[str, ...]  # sorted, as a data set lists them
    priors: Floats
    population: Population
    batches: Batches | None = None

    def log_densities(self, points: Floats) -> Floats:
        return self.population.log_densities(points)

    @property
    def size(self) -> int:
        return self.population.size

    def counts(self, rows: int) -> Ints:
        """The rows of each class in a draw: as near to the priors as can be, and at least one."""
        if rows < len(self.classes):
            raise InputError(f"{len(self.classes)} classes need at least {len(self.classes)} rows, not {rows:,}.")
        wanted = rows * self.priors
        counts: Ints = np.maximum(wanted.astype(np.int64), 1)
        while counts.sum() < rows:
            counts[(wanted - counts).argmax()] += 1
        while counts.sum() > rows:
            counts[counts.argmax()] -= 1
        return counts

    def draw(self, rows: int, seed: Seed = 0, monitor: Monitor | None = None) -> Draw:
        rng, counts = np.random.default_rng(seed), self.counts(rows)
        if self.batches is None:
            y = rng.permutation(np.repeat(np.arange(len(counts), dtype=np.int16), counts))
            return Draw(_scatter(self.population, len(self.features), y, rng, monitor).T, y, None)
        groups = np.arange(rows, dtype=np.int32) // self.batches.rows
        y = self.batches.arrange(counts, groups, rng)
        points = _scatter(self.population, len(self.features), y, rng, monitor, self.batches)
        return Draw(points.T, y, groups)

    def sample(self, rows: int, seed: Seed = 0, monitor: Monitor | None = None) -> Sample:
        """`draw` as a `Sample`, ready to train on."""
        X, y, groups = self.draw(rows, seed, monitor)
        return Sample(X, y, self.classes, tuple(feature.name for feature in self.features), groups, monitor=monitor)

    def control(self, rows: int, seed: Seed = 0, monitor: Monitor | None = None) -> Control:
        """About so many independent rows, each from a batch of its own."""
        return _control(self.population, len(self.features), len(self.classes), rows, seed, monitor)

    def bayes_risk(self, policy: Policy) -> Estimate:
        """The least risk of any rule that judges one row at a time. The policy lists the classes as `classes` does."""
        if len(policy.priors) != len(self.classes):
            raise InputError(f"The generator has {len(self.classes)} classes, but the rule has {len(policy.priors)}.")
        exact = self.population.exact_risk(policy)
        return self._trials.least_risk(policy) if exact is None else Estimate(exact, 0.0)

    @cached_property
    def _trials(self) -> Control:
        """The Monte Carlo rows, drawn once so that a change of cost is quick and moves the figure smoothly."""
        essence, features = self.population.essence
        rows = min(max(TRIAL_BUDGET // essence.size, FEWEST_TRIALS), MOST_TRIALS)
        return _control(essence, features, len(self.classes), rows, seed=0)


@np.errstate(invalid="ignore", over="ignore", divide="ignore")
def bayes_choices(truth: Model, policy: Policy, points: Floats) -> Ints:
    """The class with the least expected loss at each point, or NO_DECISION where no class has any density."""
    expected = policy.losses.T @ policy.posteriors(truth.log_densities(points))
    return np.where(np.isnan(expected[0]), NO_DECISION, expected.argmin(axis=0))


def _control(
    population: Population, features: int, classes: int, rows: int, seed: Seed, monitor: Monitor | None = None
) -> Control:
    y = np.repeat(np.arange(classes, dtype=np.int16), max(rows // classes, 2))
    # A child stream shares no noise with a draw from the same seed.
    points = _scatter(population, features, y, np.random.default_rng(seed).spawn(1)[0], monitor)
    even = Policy(np.full(classes, 1 / classes), 1 - np.eye(classes))
    blocks = row_blocks(len(y), max(features, classes))
    posteriors = parallel_map(lambda rows: even.posteriors(population.log_densities(points[:, rows])), blocks, monitor)
    return Control(points, classes * np.hstack(posteriors))


def _scatter(
    population: Population,
    features: int,
    y: Ints,
    rng: np.random.Generator,
    monitor: Monitor | None,
    batches: Batches | None = None,
) -> Floats:
    """Random points of the classes `y`. Each block has its own stream, so the number of cores does not matter."""
    points = np.empty((features, len(y)))
    blocks = row_blocks(len(y), features)
    streams = rng.spawn(len(blocks))
    batch_noise = rng.standard_normal((features, len(y) // batches.rows + 1 if batches else 0))

    def fill(index: int) -> None:
        block, stream = blocks[index], streams[index]
        noise = stream.standard_normal((features, block.stop - block.start))
        if batches:
            shared, groups = batches.shared[:, None], np.arange(block.start, block.stop) // batches.rows
            noise = np.sqrt(1 - shared) * noise + np.sqrt(shared) * batch_noise.take(groups, axis=1)
        points[:, block] = population.place(y[block], noise, stream)

    parallel_map(fill, range(len(blocks)), monitor)
    return points


def plain_truth(population: Population, features: int, priors: Sequence[float]) -> Truth:
    """A problem with features x1, x2… and classes A, B…. The priors are scaled to add up to one."""
    names = tuple(Feature(f"x{j + 1}") for j in range(features))
    classes = tuple(chr(ord("A") + k) for k in range(len(priors)))
    return Truth(names, classes, np.array(priors) / math.fsum(priors), population)
