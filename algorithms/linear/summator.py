"""Widrow's adaptive summator, a ← a + h Δ x, and the choice of its step. It serves `lms` and `widrow`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.errors import Diverged
from algorithms.base.phrases import counted

SAFE_SHARE = 0.1  # of the stability limit
RUNAWAY = 1e6  # a squared error, for targets within ±1
ASTRAY = 25.0  # as a final squared error; a stable run may pass through it
SETTLED = 1e-4  # a pass that changes the squared error by a smaller share has achieved nothing
EXACT = 1e-14
MOST_PASSES = 2000
MOST_WORK = 1e9  # rows × weights × passes, when the passes are automatic

Step = Annotated[
    Annotated[float, Meta(gt=0)] | None,
    Meta(
        title="Step size",
        description="How far each row moves the weights, on standardised inputs. Too small a step crawls; above "
        "2 divided by the number of weights it diverges. Left to itself, it starts safe and shrinks between passes.",
    ),
]
Passes = Annotated[
    Annotated[int, Meta(ge=1, le=100_000)] | None,
    Meta(
        title="Passes",
        description="How many times to go through the rows. A single pass in the file's order follows a drift. "
        "Left to itself, until the error settles.",
    ),
]
Normalized = Annotated[
    bool,
    Meta(
        title="Normalised",
        description="Divide the step by each row's squared length. Any step below 2 is then stable.",
    ),
]


class Summator:
    """The least-mean-squares learner. Its weights act on (row − centre) × gain, and the last on the constant."""

    def __init__(
        self, centre: Floats, gain: Floats, outputs: int, intercept: bool, step: float | None, normalized: bool
    ) -> None:
        self.centre, self.gain, self._bias = centre, gain, float(intercept)
        self.weights = np.zeros((outputs, len(centre) + 1))
        self._automatic, self._normalized = step is None, normalized
        self._energy = int(np.count_nonzero(gain)) + intercept  # the mean of |x|²
        self.limit = 2.0 if normalized else 2 / self._energy
        self.step = self._first_step = SAFE_SHARE * self.limit if step is None else step

    def learn(self, rows: Floats, errors: Floats) -> float:
        """Learn from rows; return the mean Δ². `errors` (outputs × rows) holds the targets, and then each Δ."""
        # An automatic step is also cut short on a far row, so that no row can overshoot its own target.
        step, cap = (math.inf, self.step) if self._normalized else (self.step, 1.0 if self._automatic else math.inf)
        return self._run(rows, errors, step, cap)

    def measure(self, rows: Floats, errors: Floats) -> float:
        """Like `learn`, with the weights held still."""
        return self._run(rows, errors, 0.0, 0.0)

    def _run(self, rows: Floats, errors: Floats, step: float, cap: float) -> float:
        from algorithms.linear import loops

        rows = loops.as_rows(rows)
        for weights, own in zip(self.weights, errors, strict=True):
            loops.widrow_hoff(rows, own, self.centre, self.gain, self._bias, weights, float(step), float(cap))
        return float(np.einsum("ij,ij", errors, errors)) / errors.size

    def check(self, squared_error: float, seen: int, most: float = RUNAWAY) -> None:
        if squared_error <= most:
            return
        cause = "" if self.step >= self.limit else ", and far or correlated rows lower it"
        raise Diverged(
            f"The weights diverged within {counted(seen, 'row')}: a step size of {self.step:g} is too large. "
            f"The stability limit is {self.limit:.3g}{cause}. Use a smaller step, or leave it automatic."
        )

    def descend(
        self, one_pass: Callable[[], float], rows: int, passes: int | None, goal: float = 0.0
    ) -> tuple[float, str]:
        """Repeat `one_pass` until its squared error settles. Returns the last error, and why it stopped."""
        most = passes or int(np.clip(MOST_WORK / (rows * self.weights.size), 30, MOST_PASSES))
        error, shrunk, reason = math.inf, False, "Stopped" if passes else "Still moving"
        for done in range(1, most + 1):
            previous, error = error, one_pass()
            gained = previous - error
            stalled = (gained if self._automatic else abs(gained)) < SETTLED * error
            # A large step only remembers the last few rows, so it may stall far from the best weights.
            forgetful = self.step / self.limit * 2 / self._energy * rows > 0.5
            spent = stalled and (not self._automatic or (shrunk and not forgetful))
            if passes is None and (spent or error <= goal + EXACT):
                reason = "Settled"
                break
            if shrunk := stalled and self._automatic and done < most:
                self.step /= 4
        self.check(error, done * rows, ASTRAY)
        steps = f"{self._first_step:.3g}" + (f", shrunk to {self.step:.3g}" if self.step < self._first_step else "")
        count = counted(done, "pass", "passes")
        return error, f"{reason} after {count}, with a step of {steps}. The stability limit is {self.limit:.3g}."

    @property
    def notes(self) -> tuple[str, ...]:
        if self.step < self.limit:
            return ()
        return (f"A step of {self.step:g} is past the stability limit of {self.limit:.3g}: more rows may diverge.",)
