"""What an engineer calls a measure of a curve, and its unit."""

from __future__ import annotations

from algorithms.expressions.curves import DIFFERENCES, LEVELS, SIZES, SPECTRA, Measure, Series, Statistic

_SERIES: dict[Series, str] = {"level": "level", "slope": "slope", "bend": "curvature", "ripple": "ripple"}
# What each is called of the curve itself, and of another series.
_IN_TIME: dict[Statistic, tuple[str, str]] = {
    "mean": ("mean", "mean {}"),
    "max": ("maximum", "maximum {}"),
    "min": ("minimum", "minimum {}"),
    "deviation": ("standard deviation", "standard deviation of {}"),
    "spread": ("mean absolute deviation", "mean absolute deviation of {}"),
    "rms": ("RMS", "RMS of {}"),
    "peak": ("peak", "peak {}"),
    "crest": ("crest factor", "crest factor of {}"),
    "positive": ("share of time above the mean", "share of time with positive {}"),
    "crossings": ("zero-crossing rate", "zero-crossing rate of {}"),
    "place": ("time of maximum", "time of maximum {}"),
}
_OWN_WORDS: dict[tuple[Series, Statistic], str] = {
    ("slope", "positive"): "share of time rising",
    ("slope", "crossings"): "rate of peaks and dips",
    ("slope", "rms"): "roughness (RMS slope)",
    ("bend", "positive"): "share of time curving up",
    ("bend", "crossings"): "rate of inflections",
    ("bend", "peak"): "sharpest spike or kink",
}
_IN_SPECTRA: dict[Statistic, str] = {
    "total": "RMS",
    "share": "relative RMS",
    "peak": "spectral peak",
    "crest": "spectral crest factor",
    "place": "peak frequency",
    "centroid": "mean frequency",
}
_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def name_of(measure: Measure, motif: str = "a motif") -> str:
    """Such as 'RMS, 2.1 to 2.6 kHz' or 'mean slope, samples 40 to 55'. `motif` is what its own is called."""
    curve, region = measure.curve, measure.region("")
    words = [_subject(measure, motif)]
    if measure.series in SPECTRA and not region.is_whole:
        rate = curve.rate or 1.0
        words.append(_span(region.low * rate, region.high * rate, "Hz" if curve.rate else "cycles/sample"))
    elif measure.series == "autocorrelation":
        words[0] += f" at lag {measure.start}"
    elif not region.is_whole and curve.rate:
        words.append(_span(region.low / curve.rate, region.high / curve.rate, "s"))
    elif not region.is_whole:
        words.append(f"samples {region.low} to {region.high}" if region.high > region.low else f"sample {region.low}")
    if measure.width > 1 and measure.statistic not in ("distance", "likeness"):
        words.append(f"smoothed over {measure.width} samples")
    return f"{curve.name}: " * bool(curve.name) + ", ".join(words)


def unit_of(measure: Measure) -> str:
    rate, unit = measure.curve.rate, measure.curve.unit
    if measure.statistic in ("place", "centroid", "crossings"):
        if measure.series in SPECTRA or measure.statistic == "crossings":
            return "Hz" if rate else "1/sample"
        return "s" if rate else "samples"
    if measure.statistic not in (*LEVELS, *SIZES) or measure.series == "autocorrelation" or not unit:
        return ""
    order, step = DIFFERENCES.index(measure.series) if measure.series in DIFFERENCES else 0, "s" if rate else "sample"
    return unit + ("", f"/{step}", f"/{step}²", f"/{step}³")[order]


def _subject(measure: Measure, motif: str) -> str:
    statistic, series = measure.statistic, _SERIES.get(measure.series, measure.series)
    if measure.series in SPECTRA:
        return "envelope " * (measure.series == "envelope") + _IN_SPECTRA.get(statistic, statistic)
    if measure.series == "autocorrelation":
        return series
    if words := _OWN_WORDS.get((measure.series, statistic)):
        return words
    if statistic in ("distance", "likeness"):
        return f"{statistic} to {motif}"
    if statistic == "above":
        as_mean = Measure(measure.curve, measure.series, "mean", measure.start, measure.stop, measure.width)
        subject = "share of time" + f" with {series}" * (measure.series != "level")
        return f"{subject} above {measure.values[0] * as_mean.scale:.3g} {unit_of(as_mean)}".rstrip()
    plain = (
        statistic if statistic != "quantile" else f"{measure.values[0]:.0%} quantile".replace("50% quantile", "median")
    )
    own, of_other = _IN_TIME.get(statistic, (plain, plain + " of {}"))
    return own if measure.series == "level" else of_other.format(series)


def _span(low: float, high: float, unit: str) -> str:
    """With as many digits as tell the ends apart."""
    size, prefix = next((pair for pair in _PREFIXES if high >= pair[0] and len(unit) < 3), (1.0, ""))
    digits = next((d for d in range(3, 9) if f"{low / size:.{d}g}" != f"{high / size:.{d}g}"), None)
    if digits is None:
        return f"{high / size:.4g} {prefix}{unit}"
    return f"{low / size:.{digits}g} to {high / size:.{digits}g} {prefix}{unit}"
