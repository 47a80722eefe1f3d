"""Reading the reference data without the product's own readers."""

import csv
import json

import numpy as np


def expected(shared):
    return json.loads((shared / "reference" / "expected.json").read_text())


def table(shared, file, without=()):
    """Features, labels (None if the file has no `class` column) and feature names."""
    with (shared / "reference" / file).open(encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    cells = np.array(rows)
    kept = [j for j, name in enumerate(header) if name != "class" and name not in without]
    labels = cells[:, header.index("class")] if "class" in header else None
    return cells[:, kept].astype(float), labels, [header[j] for j in kept]


def stand(shared, file="stand.csv"):
    """Features, labels, feature names and batches."""
    lines = (shared / "stand" / file).read_text(encoding="cp1252").replace(",", ".").splitlines()
    start = next(index for index, line in enumerate(lines) if line.startswith("Serial"))
    cells = np.array([line.split(";") for line in lines[start + 2 :]])
    return cells[:, 3:-1].astype(float), cells[:, -1], lines[start].split(";")[3:-1], cells[:, 2]
