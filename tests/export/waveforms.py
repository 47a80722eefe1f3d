"""Short curves of a made-up press, and rules on them."""

import itertools
from dataclasses import replace
from typing import get_args

import numpy as np

import algorithms
from algorithms import Feature
from algorithms.expressions.curves import DIFFERENCES, Curve, Measure, Series, Statistic
from algorithms.expressions.features import FeatureMap

SAMPLES = 44
CHANNELS = [Feature(f"{name}_t{i}", unit) for name, unit in (("Force", "N"), ("Sound", "Pa")) for i in range(SAMPLES)]
COLUMNS = [Feature("Oil", "K"), *CHANNELS]


def strokes(rows, seed=0, noise=0.3):
    """A bump in the force marks one fault, a tone in the sound another, and hot oil the third."""
    random, t, y = np.random.default_rng(seed), np.arange(SAMPLES), np.arange(rows) % 4
    force = np.sin(t / 14) + np.outer(y == 1, np.exp(-(((t - 20) / 3) ** 2)))
    sound = (y == 2)[:, None] * np.sin(1.3 * t + random.uniform(0, 7, (rows, 1)))
    force, sound = (each + noise * random.normal(size=each.shape) for each in (force, sound))
    oil = 320 + random.normal(size=rows) + 6 * (y == 3)
    return np.c_[oil, 4e4 + 1e3 * force, 1e-5 * sound], np.array(["PASS", "DENT", "SQUEAL", "HOT"])[y]


def queries(rule):
    """Ordinary, far out, quantised, and with every flaw in either channel."""
    X = np.vstack([strokes(36, 1)[0], strokes(10, 2, noise=9)[0]])
    X[20:30, 1 : SAMPLES + 1] = X[20:30, 1 : SAMPLES + 1].round(-2)
    X[30, 0] = np.nan
    for rows, curve in zip((X[:10], X[10:20]), (slice(1, SAMPLES + 1), slice(SAMPLES + 1, None)), strict=True):
        own = rows[:, curve]
        own[0, 7], own[1, -5:], own[2], own[3, 9], own[4], own[5] = np.nan, np.nan, np.nan, -np.inf, 0, own[5, 0]
        own[6], own[7, 3], own[8, [0, -1]] = np.minimum(own[6], np.median(own[6])), 1e200, np.nan
    return X[:, [[each.name for each in COLUMNS].index(each.name) for each in rule.used_inputs]]


def fitted(method, rows):
    return algorithms.fit(method, *strokes(rows), features=COLUMNS, rate=2000)


def with_many_features():
    """So few rows cannot show that a handful of features is enough."""
    X, y = strokes(60, noise=0.6)
    return algorithms.fit("auto", X, y == "SQUEAL", features=COLUMNS)


def every_measure():
    """A sum of every statistic of every series, to which each adds about as much."""
    curve = Curve("Force", tuple(each.name for each in CHANNELS[:SAMPLES]), "N", 2000.0)
    motif = (40_100.0, 40_900.0, 40_300.0)
    values = {"above": (55.0,), "quantile": (0.3,), "distance": motif, "likeness": (-1.0, 1.2, 0.1)}
    features = []
    for i, (series, statistic) in enumerate(itertools.product(get_args(Series), get_args(Statistic))):
        width = 1 + i % 3 if series in DIFFERENCES else 1
        stop = curve.length_of(series, width) - i % 2
        measure = Measure(curve, series, statistic, i % 4, stop, width, values.get(statistic, ()))
        features.append(Feature(f"{statistic} of {series}", formula=measure))
    mapping = FeatureMap(FeatureMap.of(CHANNELS[:SAMPLES]).inputs, tuple(features))
    table = mapping.table(strokes(600)[0][:, 1 : SAMPLES + 1])
    sizes = np.maximum(table.std(axis=0), 1e-3 * abs(table).max(axis=0)) + 1e-9
    X = table.mean(axis=0) + sizes * np.random.default_rng(0).normal(size=table.shape)
    rule = algorithms.fit("least-squares", X, 1e3 + (X / sizes).sum(axis=1), novelty=False, waveform=False)
    return replace(rule, mapping=mapping)


RULES = {
    "a few features of waveforms": lambda: fitted("qda", 160),
    "many features of waveforms": with_many_features,
    "a checklist on waveforms": lambda: fitted("checklist", 160),
    "a screen of waveforms": lambda: fitted("screen", 160),
    "every measure": every_measure,
}
