"""The table of the kinds of rule. `base` says what a kind must answer, and the other modules answer it."""

from __future__ import annotations

from algorithms.rules.base import BaseRule
from workbench.analysis.kinds.base import AnyKind
from workbench.analysis.kinds.classifier import ClassifierKind
from workbench.analysis.kinds.regression import RegressionKind
from workbench.analysis.kinds.screen import LotKind, ScreenKind
from workbench.analysis.kinds.spec import SpecKind

KINDS: tuple[AnyKind, ...] = (ClassifierKind(), SpecKind(), ScreenKind(), LotKind(), RegressionKind())


def kind_of(rule: BaseRule) -> AnyKind:
    """The kind of a finished rule. A special case stands after the kind that it is a case of."""
    return next(kind for kind in reversed(KINDS) if kind.owns(rule))


def kinds_for(has_target: bool) -> list[AnyKind]:
    """Those that suit data with or without a numeric target. The first is the default."""
    return [kind for kind in KINDS if kind.for_target == has_target]


def kind_for(method: str | None, has_target: bool) -> AnyKind:
    """The kind that suits the data and has a method of this name, or else the default one."""
    suited = kinds_for(has_target)
    return next((kind for kind in suited if method in kind.methods), suited[0])
