"""A width for each feature: those under which the outputs are likeliest as a Gaussian process."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.base.traces import Chart
from algorithms.models.radial import Scaling, distances
from algorithms.models.warps import Asinh, warped

TUNING = Chart("Tuning the widths", "step", "deviance per row")
BLOCK_ROWS, MOST_BLOCKS = 220, 8
MOST_STEPS = 25
BENDS = (0.3, 0.1, 0.03, 0.01)  # an asinh's scale, as a share of the range
SKEW_GAIN = 0.3  # that a warp must bring
LOG_SCALES, LOG_NOISE = (-7.0, 3.0), (-14.0, 2.0)  # bounds, on standardised features and as a share of the signal
SLIGHT = (0.3, 0.1, 0.03)  # of the largest scale: features under each in turn are tried without
DIGITS = 9  # kept of standardised values, so that a change of units cannot tip a tie


@dataclass(frozen=True, eq=False)
class Widths:
    """A network's kernel hyperparameters: the features kept, the length scale of each, and the noise."""

    columns: tuple[int, ...]  # the features that matter
    scaling: Scaling  # of those
    noise: float  # its variance over the signal's, which is also the ridge penalty
    signal: float  # the standard deviation of an output far from every row


def tuned_widths(
    points: Floats,
    outputs: Floats,
    monitor: Monitor,
    select: bool = True,
    *,
    restraint: float = 0.0,
    log_noise: float = -4.0,
) -> Widths:
    """`points` are features × rows, and `outputs` rows × outputs, centred. With `select`, idle features go.

    `restraint` is the precision of a normal prior that holds the widths' logarithms together. The search starts from
    `log_noise`.
    """
    warps = tuple(map(_unskewing, points))
    z = warped(points, warps).T
    centre, sigmas = z.mean(axis=0), z.std(axis=0)
    sigmas[sigmas == 0] = np.inf
    z = ((z - centre) / sigmas).round(DIGITS)
    size = float(abs(outputs).max()) or 1.0
    blocks = [(z[rows], (outputs[rows] / size).round(DIGITS + 3)) for rows in _neighbourhoods(z)]
    rows, steps = sum(own.size for _, own in blocks), iter(range(10 * MOST_STEPS))

    def objective(logs: Floats) -> tuple[float, Floats]:
        deviance, its_slopes, _ = _deviance(blocks, logs, monitor)
        slopes, strays = its_slopes(), logs[:-1] - logs[:-1].mean()
        deviance += restraint * float(strays @ strays)
        slopes[:-1] += 2 * restraint * strays
        monitor.journal.point(TUNING, "widths and noise", next(steps), deviance / rows)
        return 5 * deviance / rows, 5 * slopes / rows  # at this scale, L-BFGS's first step is about right

    n = len(points)
    logs: Floats = scipy.optimize.minimize(
        objective,
        np.append(np.full(n, -math.log(n) / 2), log_noise),
        jac=True,
        method="L-BFGS-B",
        bounds=[*[LOG_SCALES] * n, LOG_NOISE],
        options={"maxfun": MOST_STEPS, "ftol": 1e-3},
    ).x
    logs[:-1][np.isinf(sigmas)] = -np.inf
    logs, signal = _without_idle(blocks, logs, monitor, select)
    kept = np.flatnonzero(np.isfinite(logs[:-1]))
    scaling = Scaling(tuple(warps[j] for j in kept), centre[kept], np.exp(logs[kept]) / sigmas[kept])
    return Widths(tuple(kept.tolist()), scaling, math.exp(logs[-1]), size * math.sqrt(signal))


def _unskewing(values: Floats) -> Asinh | None:
    """The asinh that draws in a long tail, so that one width can serve the whole range."""
    if len(np.unique(values)) < 5:
        return None
    low, high = float(values.min()), float(values.max())
    plain = _skew((values - low) / (high - low))
    warps = [Asinh(low if plain > 0 else high, bend * (high - low)) for bend in BENDS]
    skews = [abs(_skew(warp(values))) for warp in warps]
    return warps[int(np.argmin(skews))] if min(skews) + SKEW_GAIN < abs(plain) else None


def _skew(values: Floats) -> float:
    offsets = values - values.mean()
    return float(np.mean(offsets * offsets * offsets) / offsets.var() ** 1.5)


def _neighbourhoods(z: Floats) -> list[Ints]:
    """Blocks of rows that lie together, by halving along the main axis. Near rows say most about the widths."""
    blocks: list[Ints] = [np.arange(len(z))]
    while len(blocks[0]) > BLOCK_ROWS:
        halves = []
        for rows in blocks:
            offsets = z[rows] - z[rows].mean(axis=0)
            axis = offsets[np.vecdot(offsets, offsets).round(DIGITS - 3).argmax()]
            for _ in range(4):  # the power method, from the farthest row
                axis = (offsets @ axis) @ offsets
                axis /= np.linalg.norm(axis) or 1
            halves += np.array_split(rows[(offsets @ axis).round(DIGITS - 3).argsort(kind="stable")], 2)
        blocks = halves
    return blocks[:: max(len(blocks) // MOST_BLOCKS, 1)]


def _deviance(
    blocks: list[tuple[Floats, Floats]], logs: Floats, monitor: Monitor
) -> tuple[float, Callable[[], Floats], float]:
    """−2 ln likelihood of independent blocks, a call for its slopes, and the signal's variance.

    `logs` end with the noise's.
    With C = K + noise × I and a = C⁻¹y, it is N ln(yᵀa / N) + ln det C, and its slope is tr((C⁻¹ − aaᵀ/s) dC).
    """
    lapack, scales, noise = scipy.linalg.lapack, np.exp(logs[:-1]), math.exp(logs[-1])
    parts, determinant, squares, count = [], 0.0, 0.0, 0
    for z, y in blocks:
        monitor.check()
        r = distances(u := z * scales, u)
        falls = np.exp(-r)
        root = lapack.dpotrf((1 + r) * falls + noise * np.eye(len(z)), lower=1)[0]
        a = lapack.dpotrs(root, y, lower=1)[0]
        determinant += 2 * y.shape[1] * np.log(root.diagonal()).sum()
        squares, count = squares + float(np.vdot(y, a)), count + y.size
        parts.append((u, falls, a, root))
    signal = squares / count + 1e-30

    def slopes() -> Floats:
        found = np.zeros(len(logs))
        for u, falls, a, root in parts:
            monitor.check()
            inverse = lapack.dpotri(root, lower=1)[0]  # its lower half; the rest is zero
            pulls = inverse + inverse.T
            np.fill_diagonal(pulls, inverse.diagonal())
            pulls *= a.shape[1]
            pulls -= a @ (a.T / signal)
            found[-1] += noise * pulls.trace()
            pulls *= falls
            found[:-1] -= 2 * (pulls.sum(axis=1) @ (u * u) - ((pulls @ u) * u).sum(axis=0))
        return found

    return count * math.log(signal) + determinant, slopes, signal


def _without_idle(
    blocks: list[tuple[Floats, Floats]], logs: Floats, monitor: Monitor, select: bool
) -> tuple[Floats, float]:
    """The logarithms, with −∞ for features that cost no more likelihood than AIC allows them, and the signal."""
    full, _, signal = _deviance(blocks, logs, monitor)
    shares = np.exp(logs[:-1] - logs[:-1].max())
    for count in dict.fromkeys(int((shares < slight).sum()) for slight in SLIGHT if select):
        fewer = logs.copy()
        fewer[shares.argsort()[:count]] = -np.inf
        if count and (found := _deviance(blocks, fewer, monitor))[0] <= full + 2 * count:
            return fewer, found[2]
    return logs, signal
