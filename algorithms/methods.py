"""The one table of methods. The window's forms, the command line and the manual all follow it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeVar

from algorithms.auto import checklists, search
from algorithms.base.errors import InputError
from algorithms.base.options import Options, parse
from algorithms.checklist.method import ChecklistOptions, fit_checklist
from algorithms.densities import mixture, parzen, plugin, regularized, robust
from algorithms.kernel.classes import NetworkOptions, fit_class_network
from algorithms.linear import perceptron, threshold, widrow
from algorithms.regression import adaptive, least_squares
from algorithms.regression.auto.search import AutoTargetOptions, fit_auto_target
from algorithms.regression.design import RegressionOptions, TermOptions
from algorithms.regression.kernel import KernelOptions, fit_kernel
from algorithms.regression.training import FitRegression, RegressionLearner
from algorithms.rules.fits import Context, Fit
from algorithms.rules.training import Learner
from algorithms.sampling.sample import Sample
from algorithms.screen.learner import FitScreen, ScreenLearner
from algorithms.screen.method import ScreenOptions, fit_screen
from algorithms.screen.pat import PatOptions, fit_pat, with_lot_last
from algorithms.spec import SpecLearner, SpecOptions

AnyLearner = Learner | RegressionLearner | SpecLearner | ScreenLearner
M = TypeVar("M", bound="Method")


@dataclass(frozen=True)
class Method(ABC):
    """A way to fit a rule. Methods for different kinds of rule may share a name."""

    name: str
    title: str
    summary: str
    options: type[Options]
    _: KW_ONLY
    from_moments: bool = False  # needs only each class's moments and a few rows
    follows_costs: bool = False  # must be fitted again when priors or costs change
    most_classes: int | None = None  # with more it is slow, and the window compares it only if it is chosen

    def is_quick_for(self, classes: int) -> bool:
        return self.most_classes is None or classes <= self.most_classes

    def streams(self, options: Mapping[str, object]) -> bool:
        """Whether, with these options, it can learn from every row of a file that is read piece by piece."""
        return self.from_moments

    @abstractmethod
    def learner(self, options: Mapping[str, object]) -> AnyLearner:
        """The method with these options, which are checked."""

    def own_options(self, given: Mapping[str, object]) -> dict[str, object]:
        """Without the options that only another method of the same name takes."""
        namesakes = {name for other in _TABLE if other.name == self.name for name in other.options.__struct_fields__}
        foreign = namesakes - set(self.options.__struct_fields__)
        return {name: value for name, value in given.items() if name not in foreign}


@dataclass(frozen=True)
class Classifier(Method):
    """A method that learns classes from labelled rows."""

    fit: Callable[[Sample, Any, Context], Fit]
    finds_outliers: bool = False  # so it is given even the rows that are plainly misread
    reads_categories: bool = False  # so a text column reaches it as one feature, and not as indicators
    searches: bool = False  # a fit takes long enough to be worth sending to a helper process

    def learner(self, options: Mapping[str, object]) -> Learner:
        parsed = parse(self.options, options, self.name)
        traits = self.from_moments, self.finds_outliers, self.reads_categories, self.searches
        return Learner(self.name, self.fit, parsed, *traits)


@dataclass(frozen=True)
class Regressor(Method):
    """A method that learns a numeric target."""

    options: type[RegressionOptions]
    fit: FitRegression
    takes_rows_in_turn: bool = False

    def streams(self, options: Mapping[str, object]) -> bool:
        return self.learner(options).options.is_least_squares and not self.takes_rows_in_turn

    def learner(self, options: Mapping[str, object]) -> RegressionLearner:
        return RegressionLearner(self.name, self.fit, parse(self.options, options, self.name), self.takes_rows_in_turn)


@dataclass(frozen=True)
class Specification(Method):
    """The method that takes given limits as its rule."""

    def learner(self, options: Mapping[str, object]) -> SpecLearner:
        return SpecLearner(self.name, parse(SpecOptions, options, self.name))


@dataclass(frozen=True)
class Screening(Method):
    """A method that learns from good parts alone."""

    fit: FitScreen

    def learner(self, options: Mapping[str, object]) -> ScreenLearner:
        return ScreenLearner(self.name, self.fit, parse(self.options, options, self.name))


@dataclass(frozen=True)
class LotScreening(Screening):
    """A screening method with limits for each lot."""

    def learner(self, options: Mapping[str, object]) -> ScreenLearner:
        return replace(super().learner(options), numbers=with_lot_last)


_TABLE: tuple[Method, ...] = (
    Classifier(
        "auto",
        "Automatic",
        "Tries the methods and the features on held-out rows, and keeps the simplest rule that suits your costs.",
        search.AutoOptions,
        search.fit_auto,
        searches=True,
        follows_costs=True,
        reads_categories=True,
    ),
    Classifier(
        "checklist",
        "Checklist",
        "A short list of limits on measurements and on formulas of them. The first line that holds gives the class.",
        ChecklistOptions,
        fit_checklist,
        searches=True,
        follows_costs=True,
        most_classes=checklists.MOST_CLASSES,
        reads_categories=True,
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
        "Stored rows (Parzen)",
        "Each row is judged by the training rows near it. Any shape of class, given enough rows.",
        parzen.ParzenOptions,
        parzen.fit_parzen,
    ),
    Classifier(
        "kernel",
        "Trained network",
        "A radial basis network with a width for each feature. It follows smooth boundaries of any shape.",
        NetworkOptions,
        fit_class_network,
        searches=True,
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
    Specification(
        "spec",
        "Spec limits",
        "The file's own limits, as they stand: a part passes if every test is within them. It needs no label.",
        SpecOptions,
    ),
    Screening(
        "screen",
        "Screen from good parts",
        "Stops the parts that are unlike the good ones. It needs no label, and known faults only judge it.",
        ScreenOptions,
        fit_screen,
    ),
    LotScreening(
        "pat",
        "Part average testing",
        "Robust limits on each test for each lot, inside the spec limits, after AEC-Q001. It needs no label.",
        PatOptions,
        fit_pat,
    ),
    Regressor(
        "auto",
        "Automatic",
        "Tries lines, polynomials, transforms and a network on held-out rows, and keeps the simplest that is as good.",
        AutoTargetOptions,
        fit_auto_target,
    ),
    Regressor(
        "kernel",
        "Trained network",
        "A radial basis network with a width for each feature. It follows curves that no short equation can.",
        KernelOptions,
        fit_kernel,
    ),
    Regressor(
        "least-squares",
        "Least squares",
        "The line, plane or polynomial that lies closest to all the rows, with standard errors.",
        TermOptions,
        least_squares.fit_least_squares,
    ),
    Regressor(
        "rls",
        "Recursive least squares",
        "Least squares, one row at a time. With forgetting it follows a plant that drifts.",
        adaptive.RlsOptions,
        adaptive.fit_rls,
        takes_rows_in_turn=True,
    ),
    Regressor(
        "lms",
        "Least mean squares",
        "Widrow's rule: each row nudges the weights. The cheapest way to follow a drift, and the slowest to settle.",
        adaptive.LmsOptions,
        adaptive.fit_lms,
        takes_rows_in_turn=True,
    ),
)

# Of two methods with one name, this holds the first.
METHODS = {method.name: next(first for first in _TABLE if first.name == method.name) for method in _TABLE}


def methods_of(kind: type[M]) -> dict[str, M]:
    """The methods for one kind of rule, by name."""
    return {method.name: method for method in _TABLE if isinstance(method, kind)}


def method_named(name: str, preferred: type[Method] = Classifier) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"There is no method '{name}'. The methods are {', '.join(METHODS)}.")
    return methods_of(preferred).get(name) or METHODS[name]


def title_of(name: str) -> str:
    """A rule file may name a method that this release does not have."""
    return METHODS[name].title if name in METHODS else name
