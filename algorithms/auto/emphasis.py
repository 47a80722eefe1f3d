"""Feature weights for a city-block distance, learnt so that a row's neighbours share its class."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.monitor import Monitor
from algorithms.densities.parzen_space import NEAR_TIE

NEIGHBOURS = 40  # only these are followed as the weights change
STEPS = 10
LARGEST_STEP = 0.4  # in the logarithm of a weight
RESTRAINT = 3.0  # the precision of a normal prior that holds the logarithms together
MERCY = 0.05  # added to each posterior, so that a hopeless row pulls no harder than a doubtful one
SHARPNESSES = 2.0 ** np.arange(-2, 4)


def emphasis(z: Floats, y: Ints, mates: Ints, weights: Floats, monitor: Monitor) -> Floats:
    """Feature weights, with a mean of 1, that raise the leave-one-out posterior of each row's own class.

    This is neighbourhood components analysis, held to the axes. Rows with the same code in `mates` are no neighbours.
    """
    nearest = _nearest(z, mates, monitor)
    gaps = np.abs(z[nearest] - z[:, None])  # rows × neighbours × features
    alike = y[nearest] == y[:, None]
    masses = (weights / np.maximum(np.bincount(y, minlength=len(weights)), 1))[y]
    says = masses / masses.mean()
    says /= max(float(says @ says) / len(says), 1)  # unequal rows hold less evidence than as many equal ones
    log_masses = np.where(mates[nearest] == mates[:, None], -np.inf, np.log(masses)[nearest])
    log_masses[np.isneginf(log_masses).all(axis=1)] = 0

    def vote(distances: Floats) -> tuple[Floats, Floats]:
        """Each neighbour's share of the vote on a row, and the share that goes to the row's own class."""
        votes = log_masses - distances
        votes = np.exp(votes - votes.max(axis=1, keepdims=True))
        votes /= votes.sum(axis=1, keepdims=True)
        return votes, np.vecdot(votes, alike)

    plain = gaps.sum(axis=2)
    fits = np.array([says @ np.log(vote(plain * sharpness)[1] + MERCY) for sharpness in SHARPNESSES])
    logs = np.full(z.shape[1], np.log(SHARPNESSES[(fits >= fits.max() - 1e-6).argmax()]))
    for _ in range(STEPS):
        monitor.check()
        votes, right = vote(gaps @ np.exp(logs))
        pulls = votes * (alike - right[:, None]) * (says / (right + MERCY))[:, None]
        slopes = np.vecmat(pulls, gaps) * np.exp(logs)
        # Half a Newton step, with the rows' squared slopes standing in for the curvature.
        step = (slopes.sum(axis=0) + RESTRAINT * (logs - logs.mean())) / ((slopes * slopes).sum(axis=0) + RESTRAINT)
        logs -= np.clip(step / 2, -LARGEST_STEP, LARGEST_STEP)
    found: Floats = np.exp(logs) / np.exp(logs).mean()
    return found


def _nearest(z: Floats, mates: Ints, monitor: Monitor) -> Ints:
    count = min(NEIGHBOURS, len(z))
    nearest = np.empty((len(z), count), np.intp)
    for block in row_blocks(len(z), len(z), least=16):
        monitor.check()
        distances = scipy.spatial.distance.cdist(z[block], z, "cityblock") + NEAR_TIE * np.arange(len(z))
        distances[mates[block, None] == mates] = np.inf
        nearest[block] = distances.argpartition(count - 1, axis=1)[:, :count]
    return nearest
