"""Check rows: a few rows, with their results, that show whether a copy of a rule still works."""

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.expressions.features import FeatureMap
from algorithms.policy import Reason
from algorithms.rules.base import BaseRule
from workbench.export.rulefile.document import Check, Document
from workbench.export.rulefile.parts import readings_of

MOST_CANDIDATES = 400
MOST_CLASSES = 12  # that get rows of their own
MOST_SAMPLES = 8192  # in all the rows of a rule on curves, which a microcontroller has to hold
_NUDGE = 4  # in last places: more than any library's logarithm is out by
_TRIALS = 24  # made-up rows with each kind of lapse
_BEYOND = np.array([[0.1], [1], [10]])  # in widths of the guard
_UNDECIDED = (Reason.DOUBT, Reason.NOVEL, Reason.NO_DENSITY, Reason.MISSING)


@np.errstate(all="ignore")
def telling_rows(kind: type[Document], rule: BaseRule, rows: Floats) -> Floats:
    """Rows that span what the rule can say, then one for each reason to say nothing.

    `rule` reads all of its features. Where `rows` hold no such row, one is made up.
    """
    clouds, lows, highs = kind.typical(rule, np.random.default_rng(0))
    spreads = np.min([cloud.std(axis=0) for cloud in clouds], axis=0)
    made_up = readings_for(rule.mapping, np.vstack([*clouds, highs + (highs - lows) * _BEYOND]), spreads)
    rows = _with_short_samples(rule, rows)
    candidates = np.vstack([rows, made_up, [np.nan, *made_up[0, 1:]]])
    lapsed = _with_lapses(kind, rule, candidates)
    candidates[~np.isfinite(candidates)] = np.nan
    points = rule.mapping.points(candidates)
    reasons, choices, ranks = kind.outcomes(rule, points)
    steady = _is_steady(kind, rule, points)

    def preferred(wanted: Bools) -> Ints:
        found = np.flatnonzero(wanted & steady)
        return found[found < len(rows)] if (found < len(rows)).any() else found

    judged = (reasons == Reason.NONE) & (np.arange(len(candidates)) < len(candidates) - len(_BEYOND) - 1)
    given, counts = np.unique(choices[judged], return_counts=True)
    # Of each class, a typical row and the closest call; of a regression, rows across its range.
    quantiles: tuple[float, ...] = (0.5, 0) if len(given) > 1 else (0, 0.25, 0.5, 0.75, 1)
    most, picked = max(MOST_SAMPLES // len(rule.inputs), 2) if rule.curves else None, []
    quantiles = quantiles if most is None or most > len(given) * len(quantiles) else (0.5,)
    for choice in given[np.argsort(-counts, kind="stable")[:MOST_CLASSES]]:
        if order := sorted(preferred(judged & (choices == choice)).tolist(), key=ranks.__getitem__):
            picked += [order[round(quantile * (len(order) - 1))] for quantile in quantiles]
    picked += [row for reason in _UNDECIDED for row in preferred(reasons == reason)[:1].tolist()]
    telling = candidates[list(dict.fromkeys(picked))]
    telling = np.vstack([telling, *lapsed, *_flawed(rule, candidates[0])])
    for place in [j for j, each in enumerate(rule.inputs) if each.categories][:1]:
        telling = np.vstack([telling, candidates[0]])
        telling[-1, place] = -1
    return telling[:most]


def _with_short_samples(rule: BaseRule, rows: Floats) -> Floats:
    """Rounded to a ten-thousandth of each curve's range or so, since thousands of them are written out."""
    rows = rows.astype(np.float64)
    for curve in rule.curves:
        places = rule.mapping.places_of_samples(curve)
        for row in rows:
            if 0 < (span := np.ptp(row[places])) < np.inf:
                digits = 4 - int(np.log10(span).round())
                row[places] = [round(value, digits) for value in row[places].tolist()]
    return rows


def _flawed(rule: BaseRule, row: Floats) -> list[Floats]:
    """The row with its first curve silent, cut short, and over range."""
    if not rule.curves:
        return []
    silent, short, clipped = flawed = np.tile(row, (3, 1))
    places = rule.mapping.places_of_samples(rule.curves[0])
    silent[places], short[places[1:]], clipped[places[0]] = 0, np.nan, np.inf
    return list(flawed)


def _is_steady(kind: type[Document], rule: BaseRule, points: Floats) -> Bools:
    """Only a row whose outcome no rounding can tip makes a fair check on another machine."""
    nudges = _NUDGE * np.nan_to_num(np.spacing(abs(points)))
    below, above = (kind.outcomes(rule, points + side * nudges)[:2] for side in (-1, 1))
    return np.asarray(np.equal(below, above).all(axis=0))


def _with_lapses(kind: type[Document], rule: BaseRule, rows: Floats) -> list[Floats]:
    """A row that is decided in spite of a gap, one that is under range and one that is over, where there are such."""
    found, numbers = [], [j for j, each in enumerate(rule.inputs) if not each.categories]
    if not (numbers and rule.judges_lapses):
        return []
    for lapse in (np.nan, -np.inf, np.inf):
        made_up = rows[np.linspace(0, len(rows) - 1, _TRIALS).astype(int)]
        made_up[np.arange(_TRIALS), np.resize(numbers, _TRIALS)] = lapse
        trials = np.vstack([rows[(np.isnan(rows) if np.isnan(lapse) else rows == lapse).any(axis=1)], made_up])
        points = rule.mapping.points(trials)
        found += list(trials[(kind.outcomes(rule, points)[0] == Reason.NONE) & _is_steady(kind, rule, points)][:1])
    return found


@np.errstate(all="ignore")
def simulated_rows(file: Document, rule: BaseRule, count: int) -> tuple[Floats, Floats]:
    """Rows × inputs like the training rows, with as many of each class; and each input's spread in the tightest."""
    random = np.random.default_rng(0)
    draws = [file.typical(rule, random)[0]]
    draws += [file.typical(rule, random)[0] for _ in range(count // sum(map(len, draws[0])))]
    clouds = np.concatenate(draws, axis=1)
    spreads = clouds.std(axis=1).min(axis=0) * 1e-9  # so that no reading is rounded
    rows = readings_for(rule.mapping, clouds.swapaxes(0, 1).reshape(-1, len(spreads))[:count], spreads)
    return rows, np.min([rows[k :: len(clouds)].std(axis=0) for k in range(len(clouds))], axis=0)


@np.errstate(all="ignore")
def failures(file: Document, rule: BaseRule, rows: Floats) -> list[int]:
    """The file's checks that the rule does not pass. `rows` are the values of those without optional inputs."""

    def agree(saved: Check, fresh: Check) -> bool:
        old, new = np.hstack(file.outputs_of(saved)), np.hstack(file.outputs_of(fresh))
        is_alike = saved.reason == fresh.reason and len(old) == len(new)
        return is_alike and np.allclose(old, new, rtol=0, atol=file.tolerance(), equal_nan=True)

    def repeated(check: Check) -> Check:
        if not check.optional_values:
            return next(plain)
        wider = rule.with_optional(check.optional_values)
        optional = [check.optional_values[each.name] for each in wider.inputs[len(rule.inputs) :]]
        return file.checks_of(wider, np.array([[*readings_of(check.values), *optional]]))[0]

    plain = iter(file.checks_of(rule, rows))
    return [i for i, check in enumerate(file.checks) if not agree(check, repeated(check))]


def readings_for(mapping: FeatureMap, points: Floats, spreads: Floats) -> Floats:
    """Rows × inputs whose features are `points` (rows × features), as nearly as the formulas allow."""
    readings, places = np.ones((len(points), len(mapping.inputs))), {i.name: j for j, i in enumerate(mapping.inputs)}
    free = {places[each.name] for each in mapping.inputs if not each.categories}
    for curve in dict.fromkeys(each.curve for each in mapping.measures):  # no curve can be made to order
        samples, random = [places[name] for name in curve.samples], np.random.default_rng(0)
        readings[:, samples] = random.standard_normal((len(points), len(curve))).round(3)
        free.difference_update(samples)
    for name, known in mapping.known_categories.items():
        readings[:, places[name]] = np.resize(np.flatnonzero(known), len(points))
    for feature, values, spread in zip(mapping.features, points.T, spreads, strict=True):
        if feature.formula is None and not feature.categories:
            # A thousandth of the spread or so is easier to type into another tool.
            size = 1 if feature.logarithm else abs(values).max()
            digits = int(np.fmax(np.fmin(np.log10(size / spread) + 4, 17), 3))
            readings[:, places[feature.name]] = [float(f"{value:.{digits}g}") for value in feature.to_readings(values)]
            free.discard(places[feature.name])
    for _ in range(60 if free else 0):  # Gauss–Newton, in steps relative to each reading so that units do not matter
        here, steps = mapping.table(readings), np.eye(len(places))[sorted(free)]
        slopes = np.stack([mapping.table(readings * (1 + 1e-6 * step)) - here for step in steps], axis=2) * 1e6
        system = np.nan_to_num(np.dstack([slopes, points - here]) / spreads[:, None], posinf=0, neginf=0)
        change = np.clip(np.linalg.pinv(system[..., :-1], 1e-5) @ system[..., -1:], -0.9, 9)[..., 0] @ steps
        readings *= 1 + change
        if np.median(abs(change).max(axis=1)) < 1e-14:
            break
    return readings
