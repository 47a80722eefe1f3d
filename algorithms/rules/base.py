"""What every kind of rule has: a classifier and a regression alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.expressions.curves import Curve, Measure, Region
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.tables import as_matrix
from algorithms.expressions.tree import category_indices, parts
from algorithms.policy import Reason
from algorithms.rules.baseline import Baseline, Excerpt
from algorithms.rules.wording import in_words

OVERLOAD = 9.9e37  # what an instrument answers when a reading is over range


class Result(NamedTuple):
    """One column of what a rule says about rows: numbers, or codes into `levels` with −1 for none."""

    name: str
    values: Floats | Ints
    levels: tuple[str, ...] | None = None

    @staticmethod
    def of_causes(causes: list[str], rows: Ints, total: int) -> Result:
        """`causes` are those of some `rows`."""
        codes = np.full(total, -1, np.int32)
        codes[rows] = np.arange(len(rows))
        return Result("cause", codes, tuple(causes))

    @staticmethod
    def of_reasons(reasons: Ints) -> Result:
        return Result("reason", reasons, tuple(reason.text for reason in Reason))


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseRule(ABC):
    """A fitted rule: the immutable object that plots, figures, the command line and exports all evaluate.

    X has a column for each of `inputs`, in the file's own units.
    """

    method: str
    mapping: FeatureMap
    notes: tuple[str, ...] = ()
    summary: str = ""
    learnt_from: Baseline | Excerpt | None = field(default=None, repr=False)  # what a check for drift compares with
    missing_codes: Mapping[str, Sequence[float]] = field(default_factory=dict)  # that stand for a gap in X, by input

    @property
    @abstractmethod
    def model_mapping(self) -> FeatureMap:
        """From the inputs that the rule reads to the features that its model reads, learnt ones included."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many numbers the model stores."""

    @abstractmethod
    def results(self, X: ArrayLike, monitor: Monitor | None = None) -> list[Result]:
        """The columns that `quadric apply` writes for these rows: the answer, the reason for none, and any others."""

    @abstractmethod
    def narrowed(self) -> Self:
        """The same rule with `model_mapping` as its mapping. A rule file holds a rule in this form."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.mapping.inputs

    @property
    def optional_inputs(self) -> tuple[Input, ...]:
        """Measurements that it does not need. Where one is given, a grossly abnormal value stops the row."""
        return ()

    def with_optional(self, names: Collection[str]) -> Self:
        """The same rule, taking also those of `optional_inputs` that are named, after its own `inputs`."""
        return self

    @property
    def column_units(self) -> dict[str, str]:
        """The unit of every column that it reads or is judged by, optional ones too."""
        return {each.name: each.unit for each in (*self.inputs, *self.optional_inputs)}

    @property
    def used_inputs(self) -> tuple[Input, ...]:
        return self.model_mapping.inputs

    @property
    def model_features(self) -> tuple[Feature, ...]:
        return self.model_mapping.features

    @lazy
    def regions(self) -> tuple[Region, ...]:
        """The bands and intervals of curves that the model reads, one for each such feature."""
        found = ((each.name, part) for each in self.model_features for part in parts(each.expression))
        return tuple(part.region(name) for name, part in found if isinstance(part, Measure))

    @lazy
    def curves(self) -> tuple[Curve, ...]:
        """The curves that the model reads."""
        return tuple(dict.fromkeys(region.curve for region in self.regions))

    @property
    def features(self) -> tuple[Feature, ...]:
        """The columns of X, in the form that `algorithms.fit` takes them."""
        return self._as_features(self.inputs)

    @property
    def used_features(self) -> tuple[Feature, ...]:
        """Those of `features` that the rule reads."""
        return self._as_features(self.used_inputs)

    @property
    def judges_lapses(self) -> bool:
        """Whether it can decide a row with a gap or an overload. Otherwise such a row is missing."""
        return False

    def matrix(self, X: ArrayLike) -> Floats:
        """A caller's array or data frame as rows × inputs, with NaN for each gap and ±inf for an overload."""
        matrix = as_matrix(X, self.inputs)
        if self.judges_lapses and (is_over := abs(matrix) == OVERLOAD).any():
            matrix = np.where(is_over, np.copysign(np.inf, matrix), matrix)
        if not self.missing_codes:
            return matrix
        is_code = [np.isin(matrix[:, j], self.missing_codes.get(each.name, ())) for j, each in enumerate(self.inputs)]
        return np.where(np.transpose(is_code), np.nan, matrix)

    def refusals(self, X: Floats, rows: slice = slice(None)) -> Ints | None:
        """For each of these rows, a `Reason` not to judge it at all, or 0. None if the rule knows of none."""
        unseen, flaws = self.unseen(X, rows), self._measuring.flaws(X, rows)
        return flaws if unseen is None else np.where(unseen, Reason.UNSEEN, 0 if flaws is None else flaws)

    @lazy
    def _measuring(self) -> FeatureMap:
        return FeatureMap(self.inputs, self.model_features)

    def unseen(self, X: Floats, rows: slice = slice(None)) -> Bools | None:
        """Which of these rows have a category that the rule has not learnt. None if it reads no text."""
        strange = list(self._unknown_texts(X, rows).values())
        return np.any(strange, axis=0) if strange else None

    @lazy
    def _known_categories(self) -> list[tuple[int, Bools]]:
        read = self.model_mapping
        texts = [each for each in read.inputs if each.categories]
        return list(zip(self.mapping.places_of(texts), read.known_categories.values(), strict=True))

    def _in_words(self, X: Floats, blame: Callable[[slice], tuple[Bools, Bools]]) -> list[str]:
        """The cause of each row. `blame` gives a block's blamed model features and inputs, each by rows."""

        def with_texts(block: slice) -> tuple[Bools, Bools]:
            features, inputs = blame(block)
            if unknown := self._unknown_texts(X, block):  # that is the whole cause
                is_known = ~np.any(list(unknown.values()), axis=0)
                features, inputs = features & is_known, inputs & is_known
                inputs[list(unknown)] |= list(unknown.values())
            return features, inputs

        return in_words(self.mapping, self.model_features, X, with_texts)

    def _unknown_texts(self, X: Floats, rows: slice) -> dict[int, Bools]:
        return {
            place: ~np.append(known, [True, False])[category_indices(X[rows, place], len(known))]
            for place, known in self._known_categories
        }

    def _as_features(self, inputs: tuple[Input, ...]) -> tuple[Feature, ...]:
        plain = {feature.name: feature for feature in self.mapping.features if feature.formula is None}
        return tuple(
            plain.get(each.name) or Feature(each.name, each.unit, categories=each.categories) for each in inputs
        )
