"""A tester's lot with known limits."""

import csv

import numpy as np

LIMITS = {"Vout": (3.1, 3.5), "Iq": (None, 60.0), "Twin": (6.2, 7.0), "Idle": (0.0, 10.0), "Trim": (-1.0, 1.0)}
LIMITS_CSV = "Test;Low;High;Unit\nVout;3100;3500;mV\niq;;60;µA\nTwin;6,2;7;V\nIdle;0;10;V\nTrim;-1;1;V\nGone;1;2;V\n"


def lot(rows=400, seed=0):
    """Readings by test, and whether each row is within all limits. Twin fails with Vout, and a third skip Trim."""
    rng = np.random.default_rng(seed)
    vout = rng.normal(3.3, 0.11, rows).round(3)
    tests = {"Vout": vout, "Iq": rng.normal(50, 5, rows), "Twin": 2 * vout, "Idle": rng.normal(5, 0.1, rows)}
    tests["Trim"] = np.where(rng.random(rows) < 0.33, np.nan, rng.normal(0, 0.1, rows))
    return tests, (vout >= 3.1) & (vout <= 3.5) & (tests["Iq"] <= 60)


def write_lot(folder, labelled=True, rows=400, seed=0):
    """lot.csv, on a wafer 20 dies wide, and limits.csv."""
    tests, good = lot(rows, seed)
    columns = {"Die X": np.arange(rows) % 20, "Die Y": np.arange(rows) // 20}
    columns |= {f"{name} [{'µA' if name == 'Iq' else 'V'}]": values for name, values in tests.items()}
    columns |= {"Result": np.where(good, "OK", "NOK")} if labelled else {}
    with (folder / "lot.csv").open("w", newline="", encoding="utf-8") as file:
        cells = [["" if cell != cell else cell for cell in row] for row in zip(*columns.values(), strict=True)]
        csv.writer(file).writerows([columns, *cells])
    (folder / "limits.csv").write_text(LIMITS_CSV, encoding="utf-8")
    return folder / "lot.csv", folder / "limits.csv", good
