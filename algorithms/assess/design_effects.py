"""How much less a feature's rows prove than independent ones would, because it drifts while faults come in runs."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.models.covariance import pooled_variances
from algorithms.sampling.sample import Sample

LONG_STRETCHES = 12


def design_effects(sample: Sample, kind: str) -> Floats:
    """Each feature's design effect: the variance of its class means, over that for independent rows.

    A feature that drifts seems to tell the class whenever faults cluster in batches or in time, and so does any
    feature once faults are measured again. `kind` is that of the folds. A drift may be quick or slow.
    """
    moments, rows = sample.diagonal_moments, np.arange(len(sample))
    clusterings = [] if sample.parts is None else [sample.parts]
    if kind == "grouped" and sample.groups is not None:
        clusterings.append(sample.groups)
    elif kind == "contiguous":
        clusterings += [rows // length for length in {math.isqrt(len(rows)), len(rows) // LONG_STRETCHES + 1}]
    if not clusterings:
        return np.ones(len(sample.features))
    z = moments.means[sample.y]
    np.subtract(sample.points().T, z, out=z)
    z /= np.sqrt(pooled_variances(moments))
    effects: Floats = np.max([_design_effects(sample, z, own) for own in clusterings], axis=0)
    return effects


def _design_effects(sample: Sample, z: Floats, clusters: Ints) -> Floats:
    """Kish's 1 + ρ (m − 1), where m is how much more the classes bunch in the clusters than by chance."""
    classes, clusters = len(sample.classes), np.unique(clusters, return_inverse=True)[1]
    table = np.bincount(clusters * classes + sample.y, minlength=(clusters.max() + 1) * classes).reshape(-1, classes)
    sizes, shares = table.sum(axis=1), np.maximum(sample.counts, 1) / len(sample)
    bunching = ((table - np.outer(sizes, shares)) ** 2 / shares).sum() / (len(sample) * (classes - 1))
    in_order = z if (clusters[1:] >= clusters[:-1]).all() else z[clusters.argsort(kind="stable")]
    sums = np.add.reduceat(in_order, np.cumsum(sizes) - sizes)
    products = np.einsum("ij,ij->j", sums, sums) - np.einsum("ij,ij->j", z, z)
    likeness = np.clip(products / max(sizes @ (sizes - 1), 1), 0, 1)  # the correlation of two rows of a cluster
    effects: Floats = 1 + likeness * max(bunching - 1, 0)
    return effects
