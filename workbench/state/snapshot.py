"""All that the docks may read, as one immutable value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.lazy import lazy
from algorithms.base.traces import Frame, Journal
from algorithms.policy import Policy
from algorithms.rules.rule import Rule
from algorithms.synthetic import Plant, Truth
from workbench.analysis.entry import Entry
from workbench.analysis.problem import Problem
from workbench.analysis.settings import Settings
from workbench.data.generated import truth_of
from workbench.state.document import Document
from workbench.state.history import History

if TYPE_CHECKING:
    from algorithms.methods import Method
    from workbench.analysis.drift_report import DriftReport
    from workbench.analysis.outcome import AnyRule, Outcome

NO_ROWS = np.empty(0, int)


class Phase(Enum):
    FITTING = auto()  # any outcome on show is a first look, or belongs to earlier settings
    VALIDATING = auto()  # the rule is final, and its figures are on their way
    DONE = auto()
    STOPPED = auto()  # by Cancel
    FAILED = auto()


@dataclass(frozen=True)
class Following:
    """How the following of a data set's files is going."""

    key: int  # of the data set
    title: str
    last_rows: str = ""
    outage: str = ""
    notices: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        if self.outage:
            return f"{self.outage} Following goes on when it is back."
        return f"Following {self.title}: {self.last_rows or 'waiting for new rows'}"


@dataclass(frozen=True, eq=False)
class Snapshot:
    document: Document = field(default_factory=Document)
    history: History = field(default_factory=History)
    project: Path | None = None
    unsaved: bool = False  # closing would lose work
    phase: Phase = Phase.DONE
    failure: str = ""
    problem: Problem | None = None  # of the active data set; None until it has been worked out
    outcome: Outcome | None = None  # always of `problem`
    journal: Journal = field(default_factory=Journal)  # grows while the phase is FITTING
    selection: Ints = field(default_factory=lambda: NO_ROWS)  # rows of the data set, increasing
    frame: Frame | None = None  # a step of the fit to show instead of the rule
    drift: DriftReport | None = None  # of the data set, against a finished rule that was learnt from other rows
    following: Following | None = None

    @property
    def entry(self) -> Entry | None:
        return self.document.active

    @property
    def title(self) -> str:
        """The name of the project or, without one, of the active data set."""
        return self.project.name if self.project else self.entry.name if self.entry else ""

    @property
    def settings(self) -> Settings:
        return self.entry.settings if self.entry else Settings()

    @property
    def method(self) -> Method | None:
        """The method that is chosen for fitting, even while a finished rule is applied instead."""
        from workbench.analysis.pipeline import method_of

        return method_of(self.settings, self.problem) if self.problem else None

    @property
    def busy(self) -> bool:
        return self.phase in (Phase.FITTING, Phase.VALIDATING)

    @property
    def is_followed(self) -> bool:
        """Whether it is the active data set that is being followed."""
        return self.following is not None and self.following.key == self.document.active_key

    @lazy
    def measured(self) -> Snapshot:
        """With the rule's own features in place of any waveforms. There is no problem while they are being chosen."""
        if self.outcome and self.outcome.fitted.measured:
            return replace(self, problem=self.outcome.measured.problem, outcome=self.outcome.measured)
        is_awaited = self.busy and self.problem and self.problem.mapping.curves and self.problem.truth
        return replace(self, problem=None, outcome=None) if is_awaited else self

    @property
    def classifier(self) -> Rule | None:
        return self.outcome.classifier if self.outcome else None

    def stands_by(self, rule: Rule) -> bool:
        """Whether a rule that a dock shows is the fit for the present settings, and so may be changed by hand."""
        return self.phase != Phase.FITTING and self.classifier is not None and self.classifier.fitted is rule.fitted

    @property
    def policy(self) -> Policy | None:
        return self.classifier.policy if self.classifier else None

    @property
    def replayed(self) -> AnyRule | None:
        """The rule as it stood in the step that is being replayed, or else the rule itself."""
        rule = self.outcome.rule if self.outcome else None
        return rule.replayed(cast(Any, self.frame.model)) if rule and self.frame else rule

    @property
    def final(self) -> Outcome | None:
        """The outcome, once it belongs to the settings on screen. Only this may be exported."""
        current = self.outcome is not None and not self.busy and self.outcome.stakes == self.settings.stakes
        return self.outcome if current else None

    @property
    def truth(self) -> Truth | Plant | None:
        """What the rows were generated from, while the features and classes are still the generator's."""
        if not (self.entry and self.entry.origin.recipe and self.problem):
            return None
        truth, edits = truth_of(self.entry.origin.recipe), self.entry.edits
        if self.problem.features != truth.features or edits.merged or edits.limit_label:
            return None
        if isinstance(truth, Plant):
            return truth if self.problem.target == truth.target else None
        return truth if self.problem.label and self.problem.classes == truth.classes else None


def why_no_rule(snapshot: Snapshot) -> str:
    """A sentence for a dock or a command that needs a rule and has none."""
    if snapshot.entry is None:
        return "Open a data file first."
    if snapshot.busy:
        return "The rule is being fitted…"
    if snapshot.phase == Phase.STOPPED:
        return "The fit was stopped. Resume it in Result."
    return "There is no rule. Result says why."
