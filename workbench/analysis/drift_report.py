"""What a check for drift found, as sentences, as a table and as JSON."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from algorithms.base.phrases import after_count, counted, listed, percent
from algorithms.drift.channels import AnyRule, Aspect
from algorithms.drift.findings import Drift, Move, Outcomes
from algorithms.drift.ledger import Mark
from algorithms.drift.search import LEAST_ROWS
from algorithms.regression.rule import Regression
from workbench.quantities import Scale, quantity

MOST_SENTENCES = 10
UNKNOWN_WANDER = (
    "Neither the training data nor these rows show how batches usually differ, so this may be no more than that. "
    "A rule that is fitted on several batches, with a column that names them, can tell."
)
SWAYED_RATES = "The rates were estimated without labels, and drift makes them less sure."
_SHARES = {Aspect.gaps: "missing", Aspect.beyond: "beyond its range"}


@dataclass(frozen=True, eq=False)
class DriftReport:
    """The result of a check for drift, with the rule whose names and units word it."""

    drift: Drift
    rule: AnyRule
    reading_notes: tuple[str, ...] = ()

    @property
    def drifted(self) -> bool:
        return self.drift.drifted

    @property
    def headline(self) -> str:
        drift = self.drift
        rows = counted(drift.rows, "row") + f" of {counted(drift.batches, 'batch', 'batches')}" * bool(drift.batches)
        if names := list(dict.fromkeys(move.name for move in drift.moves)):
            return f"Drift in {rows}: {listed(names)} {'has' if len(names) == 1 else 'have'} moved."
        return f"No drift in {rows}." if drift.rows >= LEAST_ROWS else f"Too few rows to judge drift: {drift.rows}."

    @property
    def sentences(self) -> tuple[str, ...]:
        """One for each of the surest moves, and then the `consequences`."""
        moves = self.drift.moves
        more = [f"There are {len(moves) - MOST_SENTENCES:,} more moves."] * (len(moves) > MOST_SENTENCES + 1)
        return (*map(_sentence, moves[: MOST_SENTENCES + (not more)]), *more, *self.consequences)

    @property
    def consequences(self) -> tuple[str, ...]:
        """What the rule makes of the rows, and the class rates."""
        drift = self.drift
        if not drift.rows:
            return ()
        now, before = map(self._outcomes, (drift.outcomes, drift.trained_outcomes))
        when = _during(drift.moves[0], brief=True).capitalize() if drift.moves else "On these rows"
        said = [f"{when}, the rule gives {now}. In training: {before}."]
        if drift.rates:
            source = "by the labels" if drift.rates_counted else "estimated by allowing for the rule's usual mistakes"
            said.append(f"Class rates, {source}: {_shares(drift.rates)}. In training: {_shares(drift.trained_rates)}.")
        return tuple(said)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.reading_notes, *self.doubts)

    @property
    def doubts(self) -> tuple[str, ...]:
        """What to bear in mind about an alarm."""
        drift = self.drift
        doubts = [UNKNOWN_WANDER] * (not drift.knows_wander)
        doubts += [SWAYED_RATES] * (bool(drift.rates) and not drift.rates_counted)
        return tuple(doubts) if drift.drifted else ()

    @property
    def table(self) -> list[list[str]]:
        """A heading, and a line for each move. Empty without drift."""
        lines = [
            [move.name, _subject(move), *_figures(move), _place(move.since), _place(move.until) if move.until else ""]
            for move in self.drift.moves
        ]
        return [["Measurement", "What moved", "In training", "Now", "Since", "Back to normal"], *lines] if lines else []

    @property
    def facts(self) -> dict[str, Any]:
        """As JSON takes it. Rows count from 1."""
        drift = self.drift
        features = [
            {"name": each.name, "unit": each.unit, "drifted": each.drifted, "moves": list(map(_move_facts, each.moves))}
            for each in drift.features
        ]
        return {
            "drifted": drift.drifted,
            "rows": drift.rows,
            "batches": drift.batches,
            "features": features,
            "rates": drift.rates,
            "rates_counted": drift.rates_counted,
            "trained_rates": drift.trained_rates,
            "outcomes": asdict(drift.outcomes),
            "trained_outcomes": asdict(drift.trained_outcomes),
            "notes": list(map(str, self.notes)),
        }

    def _outcomes(self, outcomes: Outcomes) -> str:
        said = [_shares(outcomes.decisions)] if outcomes.decisions else []
        if isinstance(self.rule, Regression) and outcomes.prediction is not None:
            said = [f"a mean {self.rule.target.name} of {quantity(outcomes.prediction, self.rule.target.unit)}"]
        none = "prediction" if isinstance(self.rule, Regression) else "decision"
        return ", ".join(said + [f"{percent(outcomes.undecided)} with no {none}"] * (outcomes.undecided > 0))


def _shares(shares: dict[str, float]) -> str:
    return ", ".join(f"{percent(round(share, 5))} {after_count(name)}" for name, share in shares.items())


def _sentence(move: Move) -> str:
    (before, now), when = _figures(move), _during(move)
    if move.aspect == Aspect.level:
        size = quantity(abs(move.now - move.before), move.unit, abs(move.now - move.before) / 100)
        size += f" ({abs(move.sigmas):.1f}σ)" if move.sigmas else ""
        return f"{move.name} {'rose' if move.now > move.before else 'fell'} by {size}, from {before} to {now}, {when}."
    if move.aspect == Aspect.spread:
        if not move.before:
            return f"{move.name} was constant in training, and varies {when}."
        return f"The standard deviation of {move.name} went from {before} to {now}, {when}."
    verb = "was" if move.until else "is"
    return f"{move.name} {verb} {_subject(move)} in {now} of rows {when}, against {before} in training."


def _subject(move: Move) -> str:
    if move.aspect == Aspect.category:
        return "a rare or new value" if move.category is None else f"“{move.category}”"
    return _SHARES.get(move.aspect, str(move.aspect))


def _figures(move: Move) -> list[str]:
    if move.aspect == Aspect.spread and not move.before:
        return ["constant", "varies"]
    if move.aspect in (Aspect.level, Aspect.spread):
        return _apart(move.before, move.now, move.unit)
    return [percent(round(share, 3)) for share in (move.before, move.now)]


def _apart(first: float, second: float, unit: str) -> list[str]:
    """Both on one scale, with the digits that tell them apart."""
    size, gap = max(abs(first), abs(second)), abs(second - first)
    step, scale = max(gap / 10, size * 1e-9) if gap else None, Scale.of(size, unit)
    return [scale.text(each if abs(each) > size / 1000 else 0, step) for each in (first, second)]


def _during(move: Move, brief: bool = False) -> str:
    since = f"row {move.since.row + 1:,}" if brief else _place(move.since)
    if move.until:
        return f"from {since} until {f'row {move.until.row + 1:,}' if brief else _place(move.until)}"
    return f"since {since}"


def _place(mark: Mark) -> str:
    """'row 3,751 (batch 4130, 14.03.2026 00:30)'."""
    more = ", ".join(filter(None, [mark.file, f"batch {mark.batch}" * (mark.batch not in ("", mark.file)), mark.time]))
    return f"row {mark.row + 1:,}" + f" ({more})" * bool(more)


def _move_facts(move: Move) -> dict[str, Any]:
    facts = {name: getattr(move, name) for name in ("aspect", "category", "before", "now", "sigmas")}
    for name, mark in (("since", move.since), ("until", move.until)):
        facts[name] = mark and {key: value or None for key, value in asdict(mark).items()} | {"row": mark.row + 1}
    return facts
