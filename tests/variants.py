"""A line that builds three variants of a motor, each with its own limit on power."""

import numpy as np
import pandas as pd

LEVELS = {"Small": 1.0, "Medium": 1.5, "Large": 2.2}


def motors(rows=900, seed=0):
    random = np.random.default_rng(seed)
    variant = random.choice(list(LEVELS), rows, p=[0.5, 0.3, 0.2])
    fails, volts = random.random(rows) < 0.2, random.uniform(10, 14, rows)
    power = 12 * np.vectorize(LEVELS.get)(variant) + 4 * fails + random.normal(0, 0.6, rows)
    return pd.DataFrame(
        {
            "Serial": [f"M{seed}-{n:05}" for n in range(rows)],
            "Variant": variant,
            "Operator": random.choice(["AB", "CD"], rows),
            "Supply voltage [V]": volts,
            "Drop [mV]": random.normal(200, 20, rows),
            "I [A]": power / volts,
            "Result": np.where(fails, "FAIL", "PASS"),
        }
    )
