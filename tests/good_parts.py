"""Simulated good parts of four sorts, and the share of new ones that a screen stops."""

import numpy as np

import algorithms

SORTS = ("normal", "skewed", "clustered", "batched")
IN_BATCH = 20


def process(sort, features, random):
    """A function that draws so many rows of one process, with their batches if it has any."""
    mixing = np.eye(features) + random.normal(size=(features, features)) / np.sqrt(features)
    mixing /= np.linalg.norm(mixing, axis=0)
    centres = 4 * random.normal(size=(3, features))

    def draw(rows, in_batch=IN_BATCH):
        X, batches = random.normal(size=(rows, features)) @ mixing, np.arange(rows) // in_batch
        if sort == "batched":
            return X + 0.7 * random.normal(size=(batches[-1] + 1, features))[batches], batches
        if sort == "clustered":
            X += centres[random.choice(3, rows, p=[0.5, 0.3, 0.2])]
        return np.exp(0.7 * X) if sort == "skewed" else X, None

    return draw


def false_alarm_rate(sort, rows, features, asked, seed):
    draw = process(sort, features, np.random.default_rng(seed))
    X, batches = draw(rows)
    rule = algorithms.fit("screen", X, groups=batches, false_alarms=asked)
    return np.mean(rule.predict(draw(2000, in_batch=1)[0]) != "PASS")
