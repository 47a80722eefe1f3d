"""Bayesian and linear decision rules on arrays. No Qt, no files, no pandas."""

from algorithms.api import fit
from algorithms.densities.mixture import fit_mixture
from algorithms.densities.robust import robust_covariance
from algorithms.errors import InputError
from algorithms.features import Feature
from algorithms.linear.roots import normal_threshold
from algorithms.policy import Reason
from algorithms.regression.rule import Regression
from algorithms.rule import Rule

__all__ = [
    "Feature",
    "InputError",
    "Reason",
    "Regression",
    "Rule",
    "fit",
    "fit_mixture",
    "normal_threshold",
    "robust_covariance",
]
