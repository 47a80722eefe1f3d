"""Simulated production lines whose logs mislead in the usual ways, and fresh parts to find a rule's true risk on."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from algorithms.assess.metrics import assess
from algorithms.assess.validation import hold_out
from algorithms.base.monitor import Monitor
from algorithms.methods import METHODS
from algorithms.rules.fits import Context
from algorithms.sampling.sample import Sample
from algorithms.stakes import Stakes

KINDS = ("independent", "batches", "retests", "drift")


def wandering(rng, rows, columns, length):
    """Unit variance, and a memory of about `length` rows."""
    keep = np.exp(-1 / length)
    start = keep * rng.normal(size=(1, columns))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=(rows, columns)), axis=0, zi=start)[0]


@dataclass(frozen=True)
class Line:
    """Only the first feature tells, by `gap` deviations. Under drift the last two wander on their own."""

    kind: str
    parts: int = 1500
    features: int = 6
    rate: float = 0.06
    gap: float = 1.5
    cost: float = 10
    span: int = 100  # parts in a batch, or in the memory of a drift
    shift: float = 0.3  # of every feature, from batch to batch or over time

    @staticmethod
    def random(kind, rng):
        parts = int(rng.integers(600, 3000))
        rate, gap, cost = rng.uniform(0.03, 0.3), rng.uniform(1, 5), rng.choice([1, 10])
        span = parts // int(rng.integers(8, 40))
        return Line(kind, parts, int(rng.integers(3, 8)), rate, gap, cost, span, rng.uniform(0, 0.7))

    def draw(self, rng, parts, retested=True):
        X, groups, serials = rng.normal(size=(parts, self.features)), None, None
        level = np.zeros((parts, self.features + 1))
        if self.kind == "batches":
            groups = np.arange(parts) // self.span
            level = rng.normal(size=(groups[-1] + 1, self.features + 1))[groups]
        elif self.kind == "drift":
            level = wandering(rng, parts, self.features + 1, self.span / 2)
            X[:, -2:] = 0.1 * X[:, -2:] + wandering(rng, parts, 2, 3 * self.span)
        odds = self.rate / (1 - self.rate) * np.exp(level[:, -1] - level[:, -1].var() / 2)
        y = (rng.random(parts) < odds / (1 + odds)).astype(np.int16)
        X += self.shift * level[:, :-1]
        X[:, 0] += self.gap * y
        if self.kind == "retests" and retested:
            serials = np.repeat(np.arange(parts), 1 + 2 * y)
            if rng.random() < 0.5:  # at the end of the shift, instead of at once
                serials = np.concatenate([np.arange(parts), *[np.flatnonzero(y)] * 2])
            X, y = X[serials] + 0.05 * rng.normal(size=(len(serials), self.features)), y[serials]
        return Sample(X, y, ("PASS", "FAIL"), tuple(f"M{j + 1}" for j in range(self.features)), groups, parts=serials)

    def trial(self, seed, method="auto", fresh=100_000):
        """The held-out figures, the trained rule, and its risk on fresh parts."""
        rng = np.random.default_rng(seed)
        sample, later = self.draw(rng, self.parts), self.draw(rng, fresh, retested=False)
        policy = Stakes(costs={"FAIL": self.cost}).policy(sample.classes, sample.part_counts)
        learner, context = METHODS[method].learner({}), Context(policy, Monitor())
        scorer = learner.train(sample, context).scorer
        choices = scorer.decide(later.select(scorer.columns).points(), policy).choices
        return assess(hold_out(sample, learner, context), policy), scorer, policy.charges[later.y, choices].mean()
