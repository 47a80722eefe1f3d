"""What the rows say beyond the rule's figures, and the step that each such finding suggests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.metrics import Assessment
from algorithms.base.phrases import counted, listed, percent
from workbench.analysis import spelling
from workbench.analysis.entry import Entry
from workbench.data.dataset import Dataset, Role
from workbench.data.roles.giveaways import references

LITTLE = 0.25  # of the cost of having no rule
MOST_PAIRS, MOST_TARGETS = 3, 6


@dataclass(frozen=True)
class Offer:
    """A change of settings that is one click in the window, and a few options on the command line."""

    title: str
    method: str = ""
    scheme: str = ""  # of validation
    target: str = ""
    ignored: tuple[str, ...] = ()  # columns
    urgency: str = ""  # why it should come before the export, if it should

    def taken(self, entry: Entry) -> Entry:
        settings, edits = entry.settings, entry.edits
        if self.method:
            settings = settings.but(method=self.method)
        if self.scheme:
            settings = settings.but(validation=settings.validation | {"scheme": self.scheme})
        if self.target:
            edits = edits.with_role(self.target, Role.target)
        for name in self.ignored:
            edits = edits.with_role(name, Role.ignored)
        return replace(entry, settings=settings, edits=edits)

    @property
    def options(self) -> str:
        given = {"method": self.method, "validation": self.scheme, "target": self.target}
        given["ignore"] = spelling.joined(self.ignored)
        return spelling.shell_line(word for name in given if given[name] for word in spelling.option(name, given[name]))


@dataclass(frozen=True)
class Finding:
    """Something that the rows show, in words, with any table and any step that it suggests."""

    text: str
    table: Sequence[Sequence[str]] = ()  # with its heading
    words: int = 1  # how many of the table's first columns hold words, and not numbers
    offer: Offer | None = None


def likely_targets(dataset: Dataset) -> list[Offer]:
    """Offers to predict each column that seems to hold true values, for a file with no label."""
    return [Offer(f"Predict {column.name}", target=column.name) for column in references(dataset)[:MOST_TARGETS]]


def small_promise(assessment: Assessment) -> list[Finding]:
    """A finding if the rule saves little over having none, and may save nothing."""
    without, judged = assessment.constant_risk, sum(bool(own.rows) for own in assessment.misses)
    if judged < 2 or assessment.risk < (1 - LITTLE) * without or not 0 < without <= assessment.risk_interval[1]:
        return []
    saving = 1 - assessment.risk / without
    does = f"{percent(saving)} better than no rule, which may be chance" if saving >= 0.01 else "no better than no rule"
    return [Finding(f"A rule can promise little here: on rows that it has not seen, this one does {does}.")]


def mix_ups(classes: Sequence[str], assessment: Assessment) -> list[Finding]:
    """Of three classes or more, the pairs that are most often taken for each other."""
    confusion = assessment.confusion[:, :-1]
    both_ways = np.triu(confusion + confusion.T, 1)
    if len(classes) < 3 or not both_ways.any():
        return []
    cells = np.argsort(-both_ways, axis=None, kind="stable")[:MOST_PAIRS].tolist()
    pairs = [pair for cell in cells if both_ways[pair := divmod(cell, len(classes))]]
    named = listed([f"{classes[i]} with {classes[j]} ({counted(int(both_ways[i, j]), 'row')})" for i, j in pairs])
    share = sum(both_ways[pair] for pair in pairs) / both_ways.sum()
    return [Finding(f"Most often confused: {named}." + f" That is {percent(share)} of the mix-ups." * bool(share < 1))]
