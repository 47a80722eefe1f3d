"""The one table of methods. The window's forms, the command line and the manual all follow it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from algorithms.auto import search
from algorithms.base.errors import InputError
from algorithms.base.options import Options, parse
from algorithms.densities import mixture, parzen, plugin, regularized, robust
from algorithms.linear import perceptron, threshold, widrow
from algorithms.regression import adaptive, least_squares
from algorithms.regression.design import TermOptions
from algorithms.regression.training import FitRegression, RegressionLearner
from algorithms.rules.fits import Context, Fit
from algorithms.rules.training import Learner
from algorithms.sampling.sample import Sample


@dataclass(frozen=True)
class Method:
    """A row of the table: a method's name, its words for the user, and the type of its options."""

    name: str
    title: str
    summary: str
    options: type[Options]


@dataclass(frozen=True)
class Classifier(Method):
    fit: Callable[[Sample, Any, Context], Fit]
    from_moments: bool = False  # needs only moments and a few rows, so it can be fitted to a stream
    follows_costs: bool = False  # must be fitted again when priors or costs change
    finds_outliers: bool = False  # so it is given even the rows that are plainly misread

    def learner(self, options: Mapping[str, object]) -> Learner:
        parsed = parse(self.options, options, self.name)
        return Learner(self.name, self.fit, parsed, self.from_moments, self.finds_outliers)


@dataclass(frozen=True)
class Regressor(Method):
    options: type[TermOptions]
    fit: FitRegression
    from_factor: bool = False  # needs only a triangular factor, so it can be fitted to a stream

    def learner(self, options: Mapping[str, object]) -> RegressionLearner:
        return RegressionLearner(self.name, self.fit, parse(self.options, options, self.name))


_TABLE: tuple[Method, ...] = (
    Classifier(
        "auto",
        "Automatic",
        "Tries the methods and the features on held-out rows, and keeps the simplest rule that suits your costs.",
        search.AutoOptions,
        search.fit_auto,
        follows_costs=True,
    ),
    Classifier(
        "threshold",
        "Limits on one measurement",
        "One or two limits on a single feature, or on one combination of them.",
        threshold.ThresholdOptions,
        threshold.fit_threshold,
    ),
    Classifier(
        "nearest-mean",
        "Nearest mean",
        "Each row goes to the nearest class centre. The simplest rule, for very few rows.",
        plugin.NearestMeanOptions,
        plugin.fit_nearest_mean,
        from_moments=True,
    ),
    Classifier(
        "naive",
        "Naive Bayes",
        "Each class has its own spread in each feature; correlations are ignored.",
        plugin.NormalOptions,
        plugin.fit_naive,
        from_moments=True,
    ),
    Classifier(
        "lda",
        "Linear discriminant",
        "Straight boundaries, for classes that differ in position but not in spread.",
        plugin.NormalOptions,
        plugin.fit_lda,
        from_moments=True,
    ),
    Classifier(
        "qda",
        "Quadratic discriminant",
        "Curved boundaries: a wide class can wrap a tight one, as faults wrap good parts.",
        plugin.NormalOptions,
        plugin.fit_qda,
        from_moments=True,
    ),
    Classifier(
        "rda",
        "Regularised discriminant",
        "Between the linear and the quadratic rule, tuned to what the rows can support.",
        regularized.RegularizedOptions,
        regularized.fit_rda,
        from_moments=True,
    ),
    Classifier(
        "robust",
        "Robust discriminant",
        "The quadratic or linear rule, fitted without each class's outliers, which it lists.",
        robust.RobustOptions,
        robust.fit_robust,
        finds_outliers=True,
    ),
    Classifier(
        "mixture",
        "Mixture of normals",
        "Each class is one or more clusters, as when parts can fail in several ways.",
        mixture.MixtureOptions,
        mixture.fit_mixtures,
    ),
    Classifier(
        "rbf",
        "Radial basis network",
        "A mixture whose clusters lie along the axes. It needs fewer rows for each cluster.",
        mixture.RbfOptions,
        mixture.fit_rbf,
    ),
    Classifier(
        "parzen",
        "Parzen windows",
        "Each row is judged by the training rows near it. Any shape of class, given enough rows.",
        parzen.ParzenOptions,
        parzen.fit_parzen,
    ),
    Classifier(
        "perceptron",
        "Perceptron",
        "A flat boundary, corrected at each mistake. It says whether one can part the classes at all.",
        perceptron.PerceptronOptions,
        perceptron.fit_perceptron,
    ),
    Classifier(
        "widrow",
        "Widrow's summator",
        "A flat boundary, nudged by every row toward the least squared error.",
        widrow.WidrowOptions,
        widrow.fit_widrow,
    ),
    Regressor(
        "least-squares",
        "Least squares",
        "The line, plane or polynomial that lies closest to all the rows, with standard errors.",
        TermOptions,
        least_squares.fit_least_squares,
        from_factor=True,
    ),
    Regressor(
        "rls",
        "Recursive least squares",
        "Least squares, one row at a time. With forgetting it follows a plant that drifts.",
        adaptive.RlsOptions,
        adaptive.fit_rls,
    ),
    Regressor(
        "lms",
        "Least mean squares",
        "Widrow's rule: each row nudges the weights. The cheapest way to follow a drift, and the slowest to settle.",
        adaptive.LmsOptions,
        adaptive.fit_lms,
    ),
)

METHODS = {method.name: method for method in _TABLE}
DEFAULT_CLASSIFIER = "auto"
DEFAULT_REGRESSOR = "least-squares"


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. The methods are {', '.join(METHODS)}.")
    return METHODS[name]
