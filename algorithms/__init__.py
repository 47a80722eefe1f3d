"""Bayesian and linear decision rules on arrays. No Qt, no files, no pandas."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from algorithms.api import check_drift, fit
    from algorithms.base.errors import InputError
    from algorithms.densities.mixture import fit_mixture
    from algorithms.densities.robust import robust_covariance
    from algorithms.expressions.features import Feature
    from algorithms.models.roots import normal_threshold
    from algorithms.policy import Reason
    from algorithms.regression.rule import Regression
    from algorithms.rules.rule import Rule
    from algorithms.rules.screen import Screen

__all__ = [
    "Feature",
    "InputError",
    "Reason",
    "Regression",
    "Rule",
    "Screen",
    "check_drift",
    "fit",
    "fit_mixture",
    "normal_threshold",
    "robust_covariance",
]
# Each is imported on first use, so that applying a rule does not load every method.
_HOMES = {
    "check_drift": "api",
    "fit": "api",
    "fit_mixture": "densities.mixture",
    "robust_covariance": "densities.robust",
    "InputError": "base.errors",
    "Feature": "expressions.features",
    "normal_threshold": "models.roots",
    "Reason": "policy",
    "Regression": "regression.rule",
    "Rule": "rules.rule",
    "Screen": "rules.screen",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
