"""How to fit and judge a rule."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec

from algorithms.stakes import Stakes

if TYPE_CHECKING:
    from algorithms.methods import AnyLearner, Method


class Settings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How to fit and judge a rule. Whatever is not given has the same default in every interface."""

    method: str | None = None
    options: dict[str, dict[str, Any]] = {}  # by method, so that trying another one loses nothing
    stakes: Stakes = msgspec.field(default_factory=Stakes)
    validation: dict[str, Any] = {}
    screened: tuple[str, ...] = ()  # features that the user took from a search of these same rows

    def but(self, **changes: Any) -> Settings:
        return msgspec.structs.replace(self, **changes)

    def learner(self, method: Method) -> AnyLearner:
        """The method with the options that were set for it."""
        return method.learner(method.own_options(self.options.get(method.name, {})))

    def with_method(self, method: str, options: dict[str, Any]) -> Settings:
        return self.but(method=method, options=self.options | {method: options})

    def with_stakes(self, **changes: Any) -> Settings:
        return self.but(stakes=msgspec.structs.replace(self.stakes, **changes))

    def with_cost(self, name: str, cost: float) -> Settings:
        """These settings with one cost for every way of misjudging this class."""
        losses = {true: row for true, row in self.stakes.losses.items() if true != name}
        return self.with_stakes(costs=self.stakes.costs | {name: cost}, losses=losses)

    def with_prior(self, name: str, prior: float | None, classes: tuple[str, ...]) -> Settings:
        """These settings with a class's prior set or, for None, unset. The other priors shrink if they must."""
        others = {other: p for other, p in self.stakes.priors.items() if other != name and other in classes}
        if prior is None:
            return self.with_stakes(priors=others)
        if len(others) == len(classes) - 1 or sum(others.values()) + prior >= 1:
            whole = len(others) == len(classes) - 1 > 1 and prior < 1
            others = {other: p * (1 - prior) / sum(others.values()) for other, p in others.items() if whole}
        return self.with_stakes(priors=others | {name: prior})
