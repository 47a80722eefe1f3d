"""What a method is given besides its rows and options, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from algorithms.base.arrays import Ints
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.models.model import Model
from algorithms.policy import Policy


@dataclass(frozen=True)
class Context:
    """What a fit is given besides its rows and options."""

    # Only a method marked `follows_costs` may read the policy: the others are not refitted when it changes.
    policy: Policy
    monitor: Monitor


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method returns: the model, and what to tell the user about it."""

    model: Model
    columns: tuple[int, ...] | None = None  # the sample's features that the model reads, if not all
    notes: tuple[str, ...] = ()  # repairs, shown beside the result
    summary: str = ""  # what was chosen, or why the iterations stopped
    chosen: Mapping[str, object] = field(default_factory=dict)  # the values found for automatic options
    outliers: Ints | None = None  # the sample's rows that the fit set aside; the guard ignores them too
    # In place of `columns`: the features that the model reads, where the fit made some of them. Their formulas read
    # the sample's features by name. One that is used as it stands is `Feature(name)`.
    learnt: tuple[Feature, ...] = ()
