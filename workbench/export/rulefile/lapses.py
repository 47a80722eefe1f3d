"""What a classifier makes of gaps and of readings beyond the range."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.policy import Reason
from algorithms.rules import lapses as fitted
from algorithms.rules.lapses import OVER, UNDER, WITHIN
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.codegen.tree import Type
from workbench.export.rulefile.forms.form import Packer
from workbench.export.rulefile.forms.table import Model
from workbench.export.rulefile.parts import Count, Part, Place, with_gaps


class Side(Part, frozen=True):
    """Readings beyond one end of the range: each class's log-share of them, and whether one is typical of it."""

    log_shares: list[float]
    usual: list[bool]


class Gap(Part, frozen=True):
    """How much a gap loses, and by how much each class must lead where too much is lost. Null is never."""

    weight: Annotated[float, Meta(ge=0)]
    leads: list[float | None]


class Lapse(Part, frozen=True):
    """The lapses that the rule knows in one feature."""

    feature: Count
    within: list[float]
    under: Side | None = None
    over: Side | None = None
    gap: Gap | None = None


class Lapses(Part, frozen=True):
    """The gaps and over-range readings with which a row can still be decided.

    Each of `features` allows some lapses in x[`feature`]: a gap if it has `gap`, −∞ if `under`, and +∞ if `over`.

    - Scores. A row with a lapse is scored on its finite features, by `understudy` if there is one and otherwise by the
      model. A normal density becomes its marginal, with those features' block of the covariance, and `parzen` leaves
      the others out of ρ and n. With only one feature, every score is 0. For every row, each entry then adds to g[k]
      its `within[k]` if the feature is finite, and that side's `log_shares[k]` if it is infinite. A `checklist` or
      `spec` is scored as its form says, and reads only `usual`.
    - Candidates. A row with a lapse ignores `intervals`.
    - Gaps. Class k is unsettled if any of the row's gaps has null as `leads[k]`. It is also unsettled if their
      `weight`s add up to more than 1, and g[k] does not exceed every other score by the least of their `leads[k]`. The
      reason is `missing`, with posteriors, if every class is unsettled (before the choice is made) or the choice is
      (just after).
    - The guard takes the box and the marginal D on the finite features. An infinite one is typical of class k only if
      its side has `usual[k]`.
    """

    features: list[Lapse]
    understudy: Model | None = None

    @classmethod
    def pack(cls, own: fitted.Lapses, packer: Packer) -> Self:
        def side(which: int, j: int) -> Side | None:
            known = own.known_sides[which, j]
            return Side(own.log_shares[:, which, j].tolist(), own.usual[:, which, j].tolist()) if known else None

        def lapse(j: int) -> Lapse:
            gap = Gap(float(own.gap_weights[j]), with_gaps(own.leads[:, j])) if own.known_gaps[j] else None
            return Lapse(j, own.log_shares[:, WITHIN, j].tolist(), side(UNDER, j), side(OVER, j), gap)

        known = np.flatnonzero(own.known_gaps | own.known_sides[UNDER] | own.known_sides[OVER]).tolist()
        return cls(list(map(lapse, known)), packer.model(own.understudy) if own.understudy else None)

    def unpack(self, at: Place) -> fitted.Lapses:
        own = fitted.Lapses.none(at.sizes["class"], at.sizes["feature"])
        (at / "features").check_distinct(each.feature for each in self.features)
        for i, each in enumerate(self.features):
            place, j = at / "features" / i, each.feature
            (place / "feature").require(j < at.sizes["feature"], "There is no such feature")
            own.log_shares[:, WITHIN, j] = place.array(each, "within", "class")
            for which, name, side in ((UNDER, "under", each.under), (OVER, "over", each.over)):
                if side:
                    own.log_shares[:, which, j] = (place / name).array(side, "log_shares", "class")
                    own.usual[:, which, j] = (place / name).array(side, "usual", "class")
            if each.gap:
                own.gap_weights[j] = each.gap.weight
                own.leads[:, j] = np.nan_to_num((place / "gap").array(each.gap, "leads", "class"), nan=np.inf)
        understudy = self.understudy.unpack(replace(at, depth=1) / "understudy") if self.understudy else None
        (at / "understudy").require(not understudy or understudy.has_marginals, "This form has no marginals")
        return replace(own, understudy=understudy)


@dataclass(frozen=True)
class Row:
    """A row that may have lapses, in generated code."""

    lapses: fitted.Lapses
    x: Value
    filled: Value  # x with a harmless number in place of each lapse
    present: Value  # which features are finite
    is_partial: Value

    @staticmethod
    def of(code: Builder, lapses: fitted.Lapses, x: Value, harmless: Floats) -> "Row":
        code.add("A feature is absent if it is a gap, or lies beyond the range.")
        filled, present = code.array("filled", x.size), code.array("present", x.size, type=Type.BOOLEAN)
        is_partial = code.let("is_partial", False)
        with code.loop("j", x.size) as j:
            present[j] = apply("is_finite", x[j])
            filled[j] = apply("choose", present[j], x[j], code.table("harmless", harmless)[j])
            is_partial.set(is_partial | ~present[j])
        return Row(lapses, x, filled, present, is_partial)

    def refuse_unknown(self, code: Builder) -> None:
        own, x = self.lapses, self.x
        known = code.table("known_lapses", np.vstack([own.known_sides, own.known_gaps]).T, _KINDS)
        with code.loop("j", x.size) as j:
            code.refuse(Reason.MISSING, ~known[j][_kind_of(code, x[j])])

    def add_shares(self, code: Builder, scores: Value) -> None:
        """The side on which a reading lies is evidence."""
        if (shares := np.nan_to_num(self.lapses.log_shares)).any():
            table = code.table("log_shares", np.pad(shares.T, ((0, 0), (0, 1), (0, 0))), _KINDS)
            with code.loop("j", self.x.size) as j:
                kind = _kind_of(code, self.x[j])
                with code.loop("k", scores.size) as k:
                    scores[k] += table[j][kind][k]

    def unsettled(self, code: Builder, scores: Value) -> Value | None:
        """Whether the row's gaps forbid each class. None if the rule knows no gap."""
        if not self.lapses.known_gaps.any():
            return None
        unsettled = code.array("unsettled", scores.size, type=Type.BOOLEAN)
        _find_unsettled(code, self.lapses, self.x, scores, unsettled)
        return unsettled

    def is_usual(self, code: Builder, k: Value) -> Value:
        """Whether class k is known for each of the row's readings beyond the range."""
        table = np.pad(self.lapses.usual.T, ((0, 0), (0, 1), (0, 0)), constant_values=True)
        is_usual = code.let("is_usual", True)
        with code.loop("j", self.x.size) as j:
            is_usual.set(is_usual & code.table("usual_lapses", table, _KINDS)[j][_kind_of(code, self.x[j])][k])
        return is_usual


_KINDS = "For each feature: under range, within it, over it, and a gap."


@function("kind_of", "kind")
def _kind_of(code: Builder, v: Value) -> Value:
    """0 under range, 1 within it, 2 over it, and 3 for a gap."""
    beyond = apply("choose", apply("is_gap", v), 3, apply("choose", v > 0, OVER, UNDER))
    return apply("choose", apply("is_finite", v), WITHIN, beyond)


@function("find_unsettled")
def _find_unsettled(code: Builder, own: fitted.Lapses, x: Value, scores: Value, unsettled: Value) -> None:
    """A class is ruled out by a gap that it never has, or if much is lost and it does not clearly lead."""
    weights, leads = code.table("gap_weights", own.gap_weights), code.table("gap_leads", own.leads)
    lost = code.sum("lost", x.size, lambda j: apply("choose", apply("is_gap", x[j]), weights[j], 0.0))
    with code.loop("k", scores.size) as k:
        needed = code.let("needed", math.inf)
        with code.loop("j", x.size) as j, code.when(apply("is_gap", x[j])):
            needed.set(apply("min", needed, leads[k][j]))
            unsettled[k] = unsettled[k] | ~apply("is_finite", leads[k][j])
        with code.when(lost > 1), code.loop("rival", scores.size) as rival:
            unsettled[k] = unsettled[k] | (rival.differs(k) & ~(scores[k] - scores[rival] >= needed))
