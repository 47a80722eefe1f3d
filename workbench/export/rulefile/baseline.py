"""The summary of the training data in a rule file. It bears on no decision: only a check for drift reads it."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec

from algorithms.drift.channels import channel_count, measurements_of, passing_class
from algorithms.drift.summary import baseline_of
from algorithms.rules import baseline as learnt
from algorithms.rules.rule import Rule
from workbench.export.rulefile.parts import Count, Part, Place, Positive

LARGEST = 1e12  # of a figure in sigmas, which is squared twice
Score = Annotated[float, msgspec.Meta(ge=-LARGEST, le=LARGEST)]
Size = Annotated[float, msgspec.Meta(ge=0, le=LARGEST)]
AtLeastOne = Annotated[float, msgspec.Meta(ge=1, le=LARGEST)]


class Baseline(Part, frozen=True, kw_only=True):
    """A summary of the training data, with no rows.

    A number is an input that is not a curve's sample, then a feature that reads a curve or several inputs, then a
    regression's error. Its score is (x − middle) / sigma, held within its floor and ceiling. The channels are all the
    scores, all their squares, all shares of gaps, and all shares over range; then, for each text input, the shares of
    its `categories`, of all others, and of gaps. A kind is a class, but a screen, a spec and a regression have one.
    """

    rows: Count
    batches: Count
    batch_rows: Positive
    middles: list[float]  # by number
    sigmas: list[Annotated[float, msgspec.Meta(ge=0)]]
    floors: list[Score]
    ceilings: list[Score]
    categories: list[list[Count]] = []  # by text input
    kind_rows: list[Size]
    kind_batches: list[AtLeastOne]
    means: list[list[Score]]  # kinds × channels
    scatter: list[list[Size]]
    wander: list[Size]  # by channel
    persistence: list[AtLeastOne]
    rates: list[Size] = []  # by class
    outcomes: list[list[float]]
    optimism: Size = 0.0

    @staticmethod
    def pack(rule: Any) -> Baseline | None:
        if not (own := baseline_of(rule)):
            return None
        scaling, plain = own.scaling, ("rows", "batches", "batch_rows", "optimism")
        arrays = {
            "middles": scaling.centres,
            "sigmas": scaling.sigmas,
            "floors": scaling.lows,
            "ceilings": scaling.highs,
        }
        arrays |= {name: value for name, value in vars(own).items() if name not in (*plain, "scaling")}
        return Baseline(
            **{name: getattr(own, name) for name in plain},
            **{name: _short(values.tolist()) for name, values in arrays.items()},
            categories=list(map(list, scaling.categories)),
        )

    def unpack(self, rule: Any, at: Place) -> learnt.Baseline:
        followed = measurements_of(rule)
        texts = [each for each in followed if each.categories]
        classes = len(rule.classes) if isinstance(rule, Rule) else 0
        kinds = classes if classes and passing_class(rule) is None else 1
        at = at.sized(number=len(followed) - len(texts), text=len(texts), kind=kinds, **{"class": classes})
        for (shown, place), text in zip(at.each(self, "categories", "text"), texts, strict=True):
            place.require(max(shown, default=0) < len(text.categories), f"{text.name} has no such category")
            place.check_distinct(shown)
        middles, sigmas, floors, ceilings = (at.array(self, name, "number") for name in self.__struct_fields__[3:7])
        scaling = learnt.ScoreScaling(middles, sigmas, floors, ceilings, tuple(map(tuple, self.categories)))
        at = at.sized(channel=channel_count(scaling), truth=classes or 1, outcome=(classes or 1) + 1)
        rates = at.array(self, "rates", "class")
        if classes:
            (at / "rates").check_shares(self.rates)
        return learnt.Baseline(
            self.rows,
            self.batches,
            self.batch_rows,
            scaling,
            at.array(self, "kind_rows", "kind"),
            at.array(self, "kind_batches", "kind"),
            at.array(self, "means", "kind", "channel"),
            at.array(self, "scatter", "kind", "channel"),
            at.array(self, "wander", "channel"),
            at.array(self, "persistence", "channel"),
            rates,
            at.array(self, "outcomes", "truth", "outcome"),
            self.optimism,
        )


def _short(values: list[Any]) -> Any:
    """Most entries are 0 or 1, which need no decimal point."""
    return [_short(each) if isinstance(each, list) else int(each) if each in (0, 1) else each for each in values]
