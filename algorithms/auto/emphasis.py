"""Feature weights for a city-block distance, learnt so that a row's neighbours share its class."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.monitor import Monitor
from algorithms.densities.em.steps import to_shares
from algorithms.densities.parzen_space import NEAR_TIE
from algorithms.models.parzen import partial_distances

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
    nearest = _nearest(z, mates, monitor)  # neighbours × rows, since NumPy is slow over a short last axis
    gaps = z.T.take(nearest, axis=1)
    gaps = np.abs(np.subtract(gaps, z.T[:, None], out=gaps), out=gaps)  # features × neighbours × rows
    alike = (y[nearest] == y).astype(float)
    masses = (weights / np.maximum(np.bincount(y, minlength=len(weights)), 1))[y]
    says = masses / masses.mean()
    says /= max(float(says @ says) / len(says), 1)  # unequal rows hold less evidence than as many equal ones
    log_masses = np.where(mates[nearest] == mates, -np.inf, np.log(masses)[nearest])
    log_masses[:, np.isneginf(log_masses).all(axis=0)] = 0

    def vote(distances: Floats) -> tuple[Floats, Floats]:
        """Each neighbour's share of the vote on a row, and the share that goes to the row's own class."""
        votes = np.subtract(log_masses, distances, out=distances)
        to_shares(votes)
        return votes, np.einsum("ki,ki->i", votes, alike)

    plain = gaps.sum(axis=0)
    fits = np.array([says @ np.log(vote(plain * sharpness)[1] + MERCY) for sharpness in SHARPNESSES])
    logs = np.full(z.shape[1], np.log(SHARPNESSES[(fits >= fits.max() - 1e-6).argmax()]))
    for _ in range(STEPS):
        monitor.check()
        votes, right = vote(np.tensordot(np.exp(logs), gaps, 1))
        votes *= alike - right
        slopes = np.einsum("ki,jki->ji", votes, gaps) * (says / (right + MERCY)) * np.exp(logs)[:, None]
        # Half a Newton step, with the rows' squared slopes standing in for the curvature.
        step = (slopes.sum(axis=1) + RESTRAINT * (logs - logs.mean())) / (np.vecdot(slopes, slopes) + RESTRAINT)
        logs -= np.clip(step / 2, -LARGEST_STEP, LARGEST_STEP)
    found: Floats = np.exp(logs) / np.exp(logs).mean()
    return found


def _nearest(z: Floats, mates: Ints, monitor: Monitor) -> Ints:
    """Each distance carries its row's number in its last bits, since `partition` is far quicker than `argpartition`."""
    count, numbers, stored = min(NEIGHBOURS, len(z)), np.arange(len(z)), np.asfortranarray(z)
    nearest, last_bits = np.empty((count, len(z)), np.intp), 2 ** len(z).bit_length() - 1
    for block in row_blocks(len(z), 2 * len(z), least=16):
        monitor.check()
        distances = partial_distances(z[block], stored, "city-block")
        distances += NEAR_TIE * numbers
        np.putmask(distances, mates[block, None] == mates, np.inf)
        keys = distances.view(np.int64)
        keys &= ~last_bits
        keys |= numbers
        keys.partition(count - 1)
        nearest[:, block] = keys[:, :count].T & last_bits
    return nearest
