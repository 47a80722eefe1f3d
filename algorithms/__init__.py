"""Bayesian and linear decision rules on arrays. No Qt, no files, no pandas."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
# Each is imported on first use, so that applying a rule does not load every method.
_HOMES = {
    "fit": "api",
    "fit_mixture": "densities.mixture",
    "robust_covariance": "densities.robust",
    "InputError": "errors",
    "Feature": "features",
    "normal_threshold": "linear.roots",
    "Reason": "policy",
    "Regression": "regression.rule",
    "Rule": "rule",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
