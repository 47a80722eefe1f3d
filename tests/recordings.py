"""Recordings of a made-up machine, in which wear adds a whine at 2 kHz."""

import numpy as np
import scipy.io.wavfile

RATE, WHINE = 8000, 2000


def record(path, seed, rate=RATE, seconds=0.5):
    """The file is of a worn machine if its name says so."""
    random, time = np.random.default_rng(seed), np.arange(int(seconds * rate)) / rate
    values = 0.3 * np.sin(2 * np.pi * 310 * time) + random.normal(0, 0.02 * (rate / RATE) ** 0.5, len(time))
    whine = np.sin(2 * np.pi * WHINE * time + random.normal(0, 0.02, len(time)).cumsum())
    scipy.io.wavfile.write(path, rate, values + 0.04 * whine * path.name.startswith("worn"))
    return path


def recordings(folder):
    return [record(folder / f"{name}.wav", seed) for seed, name in enumerate(["good_1", "good_2", "worn_1", "worn_2"])]
