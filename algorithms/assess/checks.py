"""Notes on traps in the data. They hold whatever the costs, so they are found once."""

from __future__ import annotations

import math

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed, percent, spoken
from algorithms.models.line import Line
from algorithms.models.normals import Normals
from algorithms.rules.training import Trained
from algorithms.sampling.folds import bounded_rows
from algorithms.sampling.imputation import skipped_steps
from algorithms.sampling.sample import Sample
from algorithms.sampling.scoring import doubled_ranks

FEW_ROWS = 10
CHECKED_ROWS = 4000
CHECKED_VALUES = 1_000_000
HASHED_VALUES = 25_000_000
CHANCE_DISTANCE = 2  # sigmas between two classes of pure noise, at which they look separate
BEYOND_CHANCE = math.log(1e6)
NORMAL_METHODS = ("nearest-mean", "naive", "lda", "qda", "rda")
LEAST_MISFIT = 0.05  # between the distribution functions; an exponential is 0.16 from its normal, a uniform 0.06


def data_notes(sample: Sample, monitor: Monitor | None = None) -> tuple[str, ...]:
    """Notes that hold for any method: leaked labels, too few rows, and conflicting duplicates."""
    sample = sample.of_present_classes()[0]
    if len(sample.classes) < 2:
        return ()
    samples = {name for curve in sample.curves for name in curve.samples}  # no rule reads one by itself
    plain = sample.select([j for j, name in enumerate(sample.features) if name not in samples])
    about_features = (*_giveaways(plain, monitor), *_false_separation(plain)) if plain.features else ()
    return (*about_features, *_few_rows(sample), *_conflicts(sample, monitor))


def shape_notes(sample: Sample, trained: Trained, monitor: Monitor | None = None) -> tuple[str, ...]:
    """A note on classes that are clearly not normal in a feature that a normal rule reads."""
    if trained.method == "auto":  # it has already tried the rules that would suit such a class
        return ()
    model = trained.scorer.model
    few = _few(sample.select(trained.scorer.columns))
    few = few.mapped(trained.scorer.learnt.features) if trained.scorer.learnt else few
    names, points = few.features, few.points()
    if isinstance(model, Line) and isinstance(model.densities, Normals) and model.intervals is None:
        with np.errstate(invalid="ignore"):
            names, points = names if len(names) == 1 else ("the projection",), model.direction(points)[None]
    elif trained.method not in NORMAL_METHODS:
        return ()
    members = [few.rows_of(k) for k in range(len(few.classes))]
    groups = few.groups if few.groups is not None else np.arange(len(few))
    misfits = parallel_map(lambda own: _misfits(points[:, own], groups[own]), members, monitor)
    found = [(excess, shape, names[j], few.classes[k]) for k, own in enumerate(misfits) for excess, shape, j in own]
    excess, shape, feature, name = max(found, default=(0, "", "", ""))
    if excess <= 0:
        return ()
    more = sorted({other for excess, _, other, _ in found if excess > 0} - {feature}, key=names.index)
    also = f" Classes are not normal in {listed(more, 4)} either." if more else ""
    remedy = "The Automatic method may do better."
    return (f"Class {name} is clearly not normal: it {shape} in {feature}.{also} {remedy}",)


def _few(sample: Sample) -> Sample:
    return sample.take(bounded_rows(sample, min(CHECKED_ROWS, max(CHECKED_VALUES // len(sample.features), 200))))


@np.errstate(invalid="ignore", divide="ignore")
def _misfits(points: Floats, groups: Ints) -> list[tuple[float, str, int]]:
    """The features whose Kolmogorov distance from the normal may be more than is harmless or due to chance.

    Each comes as that excess, the way in which it is not normal, and its index.
    """
    if points.shape[1] < 3 * FEW_ROWS:
        return []
    known = np.isfinite(points)
    points, counts = np.where(known, points, np.nan), known.sum(axis=1, keepdims=True)
    z = points - np.fmin.reduce(points, axis=1, keepdims=True)
    z /= np.fmax.reduce(z, axis=1, keepdims=True)
    z -= np.nansum(z, axis=1, keepdims=True) / counts
    z /= np.sqrt(np.nansum(z * z, axis=1, keepdims=True) / counts)
    # Taken at the middle of each step, so that a coarse resolution is no fault.
    excesses = np.fmax.reduce(abs(doubled_ranks(points) / 2 / counts - scipy.special.ndtr(z)), axis=1) - LEAST_MISFIT
    found = []
    for j in np.flatnonzero(excesses > 1 / np.sqrt(counts[:, 0])).tolist():
        own = z[j, known[j]]
        if len(own) >= 3 * FEW_ROWS and len(np.unique(own)) > 2:
            # A feature that drifts from batch to batch is only as well sampled as the batches are.
            independent = len(own) / max(float((np.bincount(groups[known[j]], own) ** 2).sum()) / len(own), 1)
            found.append((float(excesses[j]) - 1 / math.sqrt(independent), _shape(own), j))
    return found


def _shape(z: Floats) -> str:
    if np.mean(z**4) < 2.5:
        return "falls into separate clumps"
    low, middle, high = np.quantile(z, [0.1, 0.5, 0.9], method="inverted_cdf")
    return "is skewed" if abs(high + low - 2 * middle) > 0.3 * (high - low) else "has outliers or heavy tails"


def _few_rows(sample: Sample) -> list[str]:
    counts = sample.counts.tolist()
    few = [
        f"{counted(count, 'row')} of {name}"
        for name, count in zip(spoken(sample.classes), counts, strict=True)
        if count < FEW_ROWS
    ]
    return [f"Only {listed(few)}: too few to learn a class well, or to tell how often it is missed."] if few else []


def noise_looks_separated(sample: Sample) -> bool:
    """Along fitted axes D² averages n (1/ℓ₁ + 1/ℓ₂) f / (f − n − 1) by chance alone, with f = ℓ − K."""
    n, freedom = len(sample.features), len(sample) - len(sample.classes)
    chance = n * (1 / np.sort(sample.counts)[-2:].clip(1)).sum() * max(freedom / max(freedom - n - 1, 1), 1)
    return bool(n >= 3 and chance >= CHANCE_DISTANCE**2)


def _false_separation(sample: Sample) -> list[str]:
    if not noise_looks_separated(sample):
        return []
    return [
        f"With so few rows for {len(sample.features):,} features, even pure noise looks well separated along fitted "
        "axes. Along those, much of the separation in the plot is not real: go by the held-out figure."
    ]


def _giveaways(sample: Sample, monitor: Monitor | None) -> list[str]:
    few = _few(sample)
    orders = math.lgamma(len(few) + 1) - sum(math.lgamma(count + 1) for count in few.counts.tolist())
    surprise = orders - math.log(len(few.features)) - BEYOND_CHANCE
    found = parallel_map(lambda values: _gives_away(values, few.y, few.counts, surprise), list(few.points()), monitor)
    if any(found):  # where testing stops at a failure, the last step's gaps follow the verdict and tell nobody
        found = list(np.array(found) & ~skipped_steps(few)[0].any(axis=0))
    names = [name for name, gives_away in zip(few.features, found, strict=True) if gives_away]
    if not names:
        return []
    verb, them = ("gives", "it") if len(names) == 1 else ("each give", "them")
    return [
        f"{listed(names)} {verb} the label away without any other feature. If the label was set from {them}, or "
        f"the other way round, ignore {them}."
    ]


def _gives_away(values: Floats, y: Ints, counts: Ints, surprise: float) -> bool:
    """Whether a few limits, or a short list of codes, sort the classes all but perfectly. A gap is one more value."""
    classes = len(counts)
    levels, places = np.unique(values, return_inverse=True)
    table = np.bincount(places * classes + y, minlength=len(levels) * classes).reshape(-1, classes)
    winners = (table / counts).argmax(axis=1)
    strays = np.bincount(y[winners[places] != y], minlength=classes)
    changes = int(np.count_nonzero(np.diff(winners)))
    if (strays > counts // 100).any() or (changes > 2 * (classes - 1) and len(levels) > len(y) / 20):
        return False
    # Each change of class could have fallen anywhere, and the rest must be too neat for chance.
    return changes * math.log(len(y) * (classes - 1)) < surprise


def _conflicts(sample: Sample, monitor: Monitor | None) -> list[str]:
    """A note on identical rows with different labels: all but the commonest label must be decided wrongly."""
    total = len(sample)
    if total * len(sample.features) > HASHED_VALUES:
        sample = sample.take(bounded_rows(sample, HASHED_VALUES // len(sample.features)))
    blocks = row_blocks(len(sample), len(sample.features))
    hashes = np.concatenate(parallel_map(lambda block: _hashes(sample.points(block)), blocks, monitor))
    # With the class in the last byte, one sort brings together equal rows, and among them equal labels.
    keys = np.sort(((hashes << 8) | sample.y.astype(np.uint64))[hashes != 0])
    is_new_row = np.diff(keys >> 8, prepend=np.uint64(2**63)) != 0
    party_starts = np.flatnonzero(np.diff(keys, prepend=~keys[:1]))
    if len(party_starts) == np.count_nonzero(is_new_row):
        return []
    parties = np.diff(party_starts, append=len(keys))
    firsts = np.flatnonzero(is_new_row[party_starts])
    sizes, largest = np.add.reduceat(parties, firsts), np.maximum.reduceat(parties, firsts)
    involved, floor = int(sizes[sizes > largest].sum()), int((sizes - largest).sum())
    return [
        f"{'At least ' if len(sample) < total else ''}{involved:,} rows have the same readings as a row of another "
        f"class, so any rule gets at least {counted(floor, 'row')} wrong ({percent(floor / total)})."
    ]


def _hashes(points: Floats) -> Ints:
    """A 56-bit hash of each row (a million rows collide once in over 100,000 files); 0 for a row with a gap."""
    hashes = np.ones(points.shape[1], np.uint64)
    for values in points:
        hashes ^= (values + 0.0).view(np.uint64)  # adding zero turns −0 into 0
        for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            hashes ^= hashes >> 33
            hashes *= multiplier
    kept: Ints = (hashes >> 8) * np.isfinite(points).all(axis=0)
    return kept
