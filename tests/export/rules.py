"""Rules of every method and every form, learnt from a small test stand with columns at 1e-12 and 1e9."""

import functools
import os
from dataclasses import replace

import numpy as np
import pandas as pd

import algorithms
from algorithms import Feature
from algorithms.api import labelled_sample
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import FeatureMap
from algorithms.expressions.tree import Call, Constant, Reading
from algorithms.methods import METHODS, Regressor
from algorithms.models.average import Average, Member
from algorithms.models.line import Intervals
from algorithms.models.warps import Asinh, Knots, Warped, warped
from algorithms.trees.boosting import Boosting
from tests.export import waveforms

FEATURES = (Feature("C_par", "F"), Feature("f_res", "Hz"), Feature("I_leak", "A", logarithm=True))
NAMES = [feature.name for feature in FEATURES]
LIMITS = {"C_par": (4.55e-12, 4.85e-12), "f_res": (2.378e9, None), "I_leak": (None, 9e-9)}
CLASSES = np.array(["PASS", "FAIL", "REWORK"])


def readings(standard):
    """Three columns of about unit spread, in the stand's own units."""
    c, f, i = standard.T
    return np.column_stack([4.7e-12 + 1e-13 * c, 2.4e9 + 2e6 * f, 5e-9 * np.exp(0.3 * i)])


def stand(classes=3, rows=60):
    rng = np.random.default_rng(1)
    y = np.resize([0, 1, 0, classes - 1], rows)
    centres, spreads = np.array([[0, 0, 0], [1.5, 0.3, 2], [-2, 2, 0]]), np.array([[1, 1, 1], [1, 4, 2], [1, 1, 1]])
    standard = (rng.normal(size=(rows, 3)) * spreads[y] + centres[y]) @ [[1, 0.3, 0], [0, 1, 0.2], [0, 0, 1]]
    return readings(standard), CLASSES[y]


def queries(rule, count):
    """Rows for the features that the rule uses: ordinary, far out, and with every sort of gap and overload."""
    if rule.curves:
        return waveforms.queries(rule)
    rng = np.random.default_rng(2)
    rows = readings(rng.normal(size=(count, 3)) * rng.choice([1, 2, 4, 20], (count, 1)))
    for i, value in enumerate(np.repeat([np.nan, np.inf, -np.inf, 9.9e37, 1e200, 0, -1e-9], 3)):
        rows[i, i % 3] = value
    lapses = rng.random(rows.shape) < 0.03
    lapses[:21] = False
    rows[lapses] = rng.choice([np.nan, np.nan, np.inf, -np.inf], lapses.sum())
    variants = rng.choice([0, 1, 2, np.nan, -1], count, p=[0.3, 0.3, 0.3, 0.05, 0.05])
    return np.c_[rows, variants][:, [[*NAMES, "Variant"].index(each.name) for each in rule.used_inputs]]


def fitted(method, classes=3, rows=60, **options):
    X, y = stand(classes, rows)
    if method == "spec":
        X[::4, 2] = np.nan  # good parts skip the last test
        options = {"limits": LIMITS, **options}
    if not isinstance(METHODS[method], Regressor):
        return algorithms.fit(method, X, y, features=FEATURES, **{"costs": {"FAIL": 5}, **options})
    gain = 19.5 + 3e12 * (X[:, 0] - 4.7e-12) - ((X[:, 1] - 2.4e9) / 2e7) ** 2 + 0.2 * np.log(X[:, 2] / 5e-9)
    return algorithms.fit(method, X, gain, features=FEATURES, **{"target": Feature("Gain", "dB"), **options})


def with_model(rule, model):
    return replace(rule, fitted=replace(rule.fitted, model=model))


def with_intervals(limits, winners, **options):
    rule = fitted("threshold", feature="f_res", **options)
    return with_model(rule, replace(rule.fitted.model, intervals=Intervals(limits, winners)))


def behind_warps(method, twice=False, rows=60, **options):
    """The method fitted to warped features, in a rule that takes the raw ones."""
    X, y = stand(rows=rows)
    first = (Asinh(4.7e-12, 2e-13), Knots(2.4e9 + np.array([-9e6, -1e6, 0, 3e6]), np.array([-2, -1, 0.5, 1])), None)
    second = (Knots(np.array([-1, 0.2, 1]), np.array([-2.0, 0, 1])), None, Asinh(-19.0, 0.5))
    points = warped(np.array([X[:, 0], X[:, 1], np.log(X[:, 2])]), first)
    inner = algorithms.fit(method, (warped(points, second) if twice else points).T, y, **options).fitted.model
    return with_model(fitted("qda"), Warped(first, Warped(second, inner) if twice else inner))


def twins():
    """Two classes with the very same rows."""
    X, _ = stand()
    return algorithms.fit("qda", np.r_[X, X], np.repeat(["A", "B"], len(X)), features=FEATURES)


def labelled(labels):
    X, y = stand(len(labels))
    codes = (y[:, None] == CLASSES).argmax(axis=1)
    return algorithms.fit("threshold", X, np.array(labels)[codes], features=FEATURES, undecided=labels[0])


def with_formulas(method):
    """Two features that are made of all three inputs."""
    C, f, leak = map(Reading, NAMES)
    loss = Call("divide", (leak, Call("multiply", (C, f))))
    shift = Call("add", (Call("subtract", (f, Call("multiply", (Constant(1e19), C)))), Constant(-2e9)))
    features = (Feature("Loss", "V", True, loss), Feature("Shift", "Hz", formula=shift))
    mapping, (X, y) = FeatureMap(FeatureMap.of(FEATURES).inputs, features), stand()
    points, options = mapping.table(X), {}
    if isinstance(METHODS[method], Regressor):
        y, options = points[:, 0] + 1e-7 * points[:, 1], {"target": "Gain"}
    return replace(algorithms.fit(method, points, y, **options), mapping=mapping)


def with_categories(method="lda"):
    X, y = stand(2, 300)
    variants = np.random.default_rng(3).choice(["A", "b 2", "=*"], len(X))
    table = pd.DataFrame(X, columns=NAMES).assign(Variant=variants)
    table["f_res"] += 5e6 * (variants == "A")
    return algorithms.fit(method, table, y, features=[*FEATURES, "Variant"])


def with_every_function():
    X, y = stand(2)
    a, b = "((f_res - 2.4e9) / 4e7)", "((C_par - 4.7e-12) / 8e-13)"
    derive = [
        f"Angle = atan2({a}, {b}) + asin({a}) - acos({b}) + sin({a}) * cos({b}) + tan({b}) + atan({a})",
        f"Size = sqrt({a} + 0.9) + log10({b} + 0.9) + exp({a}) + ({b} + 1)^1.3 + min({a}, {b})^3 + max(abs({a}), {b})",
    ]
    return algorithms.fit("lda", pd.DataFrame(X, columns=NAMES), y, features=["Angle", "Size"], derive=derive)


def calibration(method, law, **options):
    standard = np.random.default_rng(1).normal(size=(200, 3))
    y = law(*standard.T[:2]) * (1 + 0.01 * standard[::-1, 2])
    return algorithms.fit(method, readings(standard), y, features=FEATURES, target="Gain", **options)


def with_lapses(X, y, random):
    """Gaps in two columns; open circuits among the faults; leaks below detection among the good parts."""
    X, chance = X.copy(), random.random(X.shape)
    X[:, :2][chance[:, :2] < 0.12] = np.nan
    X[(chance[:, 1] > 0.7) & (y == "FAIL"), 1] = np.inf
    X[X[:, 2] < 3.7e-9, 2] = -np.inf
    return X


def lapsed(method, classes=3, rows=240, **options):
    X, y = stand(classes, rows)
    X = with_lapses(X, y, np.random.default_rng(3))
    return algorithms.fit(method, X, y, features=FEATURES, costs={"FAIL": 5}, **options)


def screen_of_clusters():
    standard = np.random.default_rng(4).normal(size=(200, 3)) / 2 + np.resize([[-2, 2, 0], [2, -1, 1]], (200, 3))
    return algorithms.fit(
        "screen", readings(standard), features=FEATURES, shape="mixture", limits={"I_leak": (0, 9e-9)}
    )


def screen_of_skew():
    standard = np.random.default_rng(4).normal(size=(300, 3)) @ [[1, 0.9, 0], [0, 0.4, 0], [0, 0, 1]]
    standard[:, 0] = np.exp(standard[:, 0]) - 1
    return algorithms.fit("screen", readings(standard), features=FEATURES, shape="normal", undecided="FAIL")


def of_trees(classes=3, count=3):
    X, y = stand(classes, 120)
    sample, _ = labelled_sample(np.c_[X[:, :2], np.log(X[:, 2])], y, tuple(map(Feature, NAMES)), None)
    return Boosting(sample, sample.counts / len(y), Monitor()).more(count)


def averaged(second):
    """Trees on every feature, and another method on two of them."""
    X, y = stand()
    other = algorithms.fit(second, X[:, [1, 0]], y).fitted.model
    return Average((Member((0, 1, 2), of_trees()), Member((1, 0), other)), np.array([0.5, 0.3, 0.2]))


_VARIANTS = {
    "screen by neighbours": lambda: lapsed("screen", shape="neighbours"),
    "screen with lapses": lambda: lapsed("screen", shape="normal"),
    "screen of clusters": screen_of_clusters,
    "screen of skew": screen_of_skew,
    "limits for each lot": lambda: with_categories("pat"),
    "trees": lambda: with_model(fitted("qda"), of_trees()),
    "trees with gaps": lambda: with_model(lapsed("qda", 2), of_trees(2)),
    "average": lambda: with_model(fitted("qda"), averaged("kernel")),
    "average with gaps": lambda: with_model(lapsed("qda"), averaged("qda")),
    "gaps and overloads": lambda: lapsed("qda"),
    "gaps with an understudy": lambda: lapsed("lda", 2),
    "overloads on a line": lambda: lapsed("threshold", 2, feature="f_res"),
    "every function": with_every_function,
    "categories": with_categories,
    "formulas": lambda: with_formulas("qda"),
    "regression on formulas": lambda: with_formulas("least-squares"),
    "two limits": lambda: fitted("threshold", 2, feature="f_res", costs={"FAIL": 1.5}),
    "limits on a logarithm": lambda: fitted("threshold", 2, feature="I_leak", reject_cost=0.4),
    "kernel cut": lambda: fitted("threshold", direction="fisher", cut="kernel"),
    "midpoints": lambda: fitted("threshold", direction="centres", cut="midpoint", novelty=False),
    "no limit": lambda: with_intervals((), (1,)),
    "no limit, but doubt": lambda: with_intervals((), (1,), reject_cost=0.6, novelty=False),
    "no limit, all tied": lambda: with_intervals((), (None,)),
    "a tied interval": lambda: with_intervals((2.398e9, 2.401e9), (0, None, 1)),
    "twin classes": twins,
    "no guard": lambda: fitted("lda", 2, novelty=False),
    "diagonal, no guard": lambda: fitted("naive", novelty=False),
    "reject and fallback": lambda: fitted("qda", reject_cost=0.3, undecided="FAIL"),
    "loss matrix": lambda: fitted(
        "qda", priors={"FAIL": 0.02}, losses={("FAIL", "REWORK"): 0.5, ("PASS", "PASS"): 0.1}
    ),
    "integer classes": lambda: labelled([0, 7, -1]),
    "truth values": lambda: labelled([False, True]),
    "full mixture": lambda: fitted("mixture", rows=400, components=2, covariance="full", starts=1),
    "diagonal mixture": lambda: fitted("rbf", rows=400, components=2, starts=1),
    "exponential": lambda: fitted("parzen", kernel="exponential", distance="city-block", scaling="ranks"),
    "epanechnikov": lambda: fitted("parzen", kernel="epanechnikov", scaling="whitened"),
    "quartic": lambda: fitted("parzen", kernel="quartic", window="variable", neighbours=5),
    "triangular": lambda: fitted("parzen", kernel="triangular", distance="city-block", novelty=False),
    "rectangular": lambda: fitted("parzen", 2, kernel="rectangular", window="variable", neighbours=6, costs={}),
    "warped linear": lambda: behind_warps("lda"),
    "warped normals": lambda: behind_warps("naive"),
    "warped mixtures": lambda: behind_warps("mixture", rows=400, components=2, starts=1),
    "warped line": lambda: behind_warps("threshold", direction="fisher", cut="midpoint"),
    "warped parzen": lambda: behind_warps("parzen"),
    "warped twice": lambda: behind_warps("qda", twice=True),
    "network": lambda: calibration("kernel", lambda c, f: np.sin(2 * c) * f, centres=30),
    "found formulas": lambda: calibration("auto", lambda c, f: np.exp(c + f / 2), rules="compact"),
    "growing noise": lambda: calibration("least-squares", lambda c, f: np.exp(f) * np.sin(999 * c) + 9 * c),
    "cubic": lambda: fitted("least-squares", degree=3),
    "through zero": lambda: fitted("least-squares", intercept=False, novelty=False),
    "logged target": lambda: fitted("least-squares", degree=2, target=Feature("Gain", "dB", True), novelty=False),
    **waveforms.RULES,
}
VARIANTS = [name for name in _VARIANTS if name != "every function"]  # whose sentence is too long to be a fair one


@functools.cache
def rule_named(name):
    """A method with its defaults, or one of VARIANTS."""
    return _VARIANTS[name]() if name in _VARIANTS else fitted(name)


EVERY_RULE = [name for name in (*METHODS, *_VARIANTS) if name not in waveforms.RULES]  # that a small target may hold
ROWS = int(os.environ.get("QUADRIC_TEST_ROWS", 0))  # if set, the targets that are slow to run take so many rows
