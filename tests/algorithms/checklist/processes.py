"""Made-up processes whose faults follow known laws. Each gives a table, and which rows break a law."""

import numpy as np
import pandas as pd


def hydraulics(rng, rows):
    """Too much power, a hot outlet at low flow, and a worn seal."""
    inlet = rng.normal(40, 6, rows)
    table = pd.DataFrame(
        {
            "p": rng.normal(120, 20, rows),
            "Q": rng.uniform(10, 50, rows),
            "T_in": inlet,
            "T_out": inlet + rng.normal(12, 2, rows),
            "hours": rng.uniform(0, 1000, rows),
            "noise": rng.normal(size=rows),
        }
    )
    t = table
    return table, (t.p * t.Q > 6800) | ((t.T_out - t.T_in > 15) & (t.Q < 20)) | (t.hours > 992)


def resistors(rng, rows):
    """A resistance outside its window, and a leak that is too high for its supplier."""
    current = rng.uniform(0.001, 0.02, rows)
    table = pd.DataFrame(
        {
            "U": current * rng.normal(470, 12, rows),
            "I": current,
            "leak": rng.lognormal(-20, 0.5, rows),
            "supplier": rng.choice(["north", "south", "east"], rows),
            "T": rng.normal(23, 1, rows),
        }
    )
    t = table
    return table, (abs(t.U / t.I - 470) > 28) | ((t.leak > 4.5e-9) & (t.supplier == "south"))


def bridge(rng, rows):
    """An output that strays from 2.5 times the input, among 18 measurements that say nothing."""
    table = pd.DataFrame(rng.normal(5, 1, (rows, 20)), columns=[f"m{j}" for j in range(20)])
    table["m11"] = 2.5 * table.m4 + rng.normal(3, 0.2, rows)
    return table, abs(table.m11 - 2.5 * table.m4 - 3) > 0.42


def regulators(rng, rows):
    """Six variants, each with its own nominal output and a tolerance of 4%."""
    nominals = pd.Series([1.2, 1.8, 2.5, 3.3, 5.0, 12.0], list("ABCDEF"))
    variant = rng.choice(nominals.index, rows)
    strays = rng.normal(0, 0.018, rows)
    table = pd.DataFrame(
        {"Vout": nominals[variant].to_numpy() * (1 + strays), "Iq": rng.normal(50, 4, rows), "variant": variant}
    )
    return table, abs(strays) > 0.04


def steps(rng, rows):
    """Five steps, any of which may read eight sigmas high."""
    high = rng.random((rows, 5)) < 0.012
    return pd.DataFrame(1 + np.arange(5) + 0.1 * (rng.normal(size=high.shape) + 8 * high)).add_prefix("M"), high.any(1)


def drawn(process, rows, seed=0, unexplained=0.001):
    """The table, its labels, and the labels that the laws alone would give."""
    rng = np.random.default_rng(seed)
    table, broken = process(rng, rows)
    broken = np.asarray(broken)
    return table, np.where(broken | (rng.random(rows) < unexplained), "FAIL", "PASS"), np.where(broken, "FAIL", "PASS")


def cost(decisions, labels, miss=20):
    """Per 1,000 parts. An undecided part is charged as a wrong one."""
    return 1000 * np.where(labels == "FAIL", miss * (decisions != "FAIL"), decisions != "PASS").mean()
