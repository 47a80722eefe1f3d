"""The evaluator's part for waveforms, which follows `Curve` and `Measure` in the schema."""

import math

import numpy as np

FLOOR, NOISE = 1e-5, 1e-6
ORDERS = {"level": 0, "slope": 1, "bend": 2, "ripple": 3}


def samples_of(curve, inputs):
    return np.array([*inputs.values()][[*inputs].index(curve["first"]) :][: curve["samples"]], float)


def flaw_of(curve, v):
    gaps = np.isnan(v)
    if gaps.any():
        return "short" if not gaps[0] and gaps[gaps.argmax() :].all() else "missing"
    pinned, most = (v == v.max()).sum() + (v == v.min()).sum(), curve["most_pinned"]
    if abs(v).max() >= 1e150:
        return "clipped"
    return None if most is None or pinned <= most else "silent" if np.ptp(v) == 0 else "clipped"


def series_of(v, sigma, name, w):
    n, padded = len(v), 2 ** math.ceil(math.log2(len(v)))
    c = v - v.mean() if sigma else 0 * v
    if name in ORDERS:
        s = np.convolve(c, np.ones(w) / w, "valid")
        for _ in range(ORDERS[name]):
            s = s[w:] - s[:-w]
        return s
    if name == "autocorrelation":
        return np.correlate(c, c, "full")[n - 1 :] / (n * sigma**2 or 1)
    c = abs(c) - abs(c).mean() if name == "envelope" else c
    waves = np.exp(-2j * np.pi * np.outer(np.arange(padded // 2 + 1), np.arange(n)) / padded)
    return abs(waves @ (c * np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2)) * math.sqrt(16 / (3 * n * padded))


@np.errstate(all="ignore")
def measured(curve, v, measure, values):
    name, statistic, start, w = measure["series"], measure["statistic"], measure["start"], measure.get("width", 1)
    sigma, rate = v.std() if np.ptp(v) else 0.0, curve["rate"] or 1
    s, unit = series_of(v, sigma, name, w)[start : measure["stop"]], 1 if name == "autocorrelation" else sigma
    z, s = s / (unit or 1), s + v.mean() * (name == "level")
    m, places = len(values), np.arange(start, measure["stop"])
    windows = np.arange(len(s) - (m - 1) * w)[:, None] + w * np.arange(m)
    rms, peak = max(np.sqrt(np.mean(s**2)), FLOOR * unit), max(abs(s).max(), FLOOR * unit)
    levels = {
        "mean": s.mean,
        "max": s.max,
        "min": s.min,
        "quantile": lambda: np.sort(s)[math.floor(values[0] * (len(s) - 1) + 0.5)],
    }
    sizes = {
        "deviation": s.std,
        "spread": lambda: abs(s - s.mean()).mean(),
        "rms": lambda: rms,
        "total": lambda: np.linalg.norm(s),
        "peak": lambda: peak,
        "distance": lambda: np.sqrt(((s[windows] - values) ** 2).mean(axis=1)).min(),
    }
    if statistic in levels | sizes:
        value = levels[statistic]() if statistic in levels else max(sizes[statistic](), FLOOR * unit)
        return float(value * (rate / w) ** ORDERS.get(name, 0))
    step = rate / 2 ** math.ceil(math.log2(len(v))) if name in ("spectrum", "envelope") else 1 / rate
    scores = (z - z.mean()) / max(z.std(), FLOOR)
    others = {
        "crest": lambda: peak / rms if rms else 1,
        "above": lambda: np.mean(s > values[0] + NOISE * unit),
        "share": lambda: max(np.linalg.norm(z), FLOOR),
        "skewness": lambda: np.mean(scores**3),
        "kurtosis": lambda: max(np.mean(scores**4), 1),
        "positive": lambda: np.mean(z > NOISE),
        "crossings": lambda: np.diff(z > z.mean() + NOISE).sum() / len(z) * rate,
        "place": lambda: places[z >= z.max() - NOISE][0] * step,
        "centroid": lambda: np.average(places, weights=z**2 + FLOOR**2) * step,
        "likeness": lambda: max(z[windows] @ (values - np.mean(values)) / m / np.hypot(z[windows].std(axis=1), 0.02)),
    }
    return float(others[statistic]())
