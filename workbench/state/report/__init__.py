"""What a report says. Its sentences on the rule and its figures are those of Result."""

from __future__ import annotations

from datetime import datetime

from workbench.export.report_parts import PLOTS, Report, Section
from workbench.state.report import data, measurements, rule
from workbench.state.report.approval import approval
from workbench.state.report.drift import drift
from workbench.state.snapshot import Snapshot
from workbench.version import version


def report_of(snapshot: Snapshot) -> Report:
    """The report's text for a snapshot with a final outcome. It may go through every row, so ask on a worker."""
    entry, outcome, test = snapshot.entry, snapshot.final, snapshot.document.test
    assert entry is not None and outcome is not None
    judge = test if outcome.fitted.held_out is not None and not outcome.fitted.applied else None
    warning, moves = drift(outcome)
    sections = (
        Section("Approval", approval(entry, outcome)),
        Section("Figures", [*rule.figures(outcome), *measurements.beside_limits(outcome)]),
        Section("Drift", moves),
        Section("The rule", rule.description(outcome)),
        Section(PLOTS, ()),
        Section("Measurements", measurements.measurements(outcome)),
        Section("The data", data.description(entry, outcome, judge)),
        Section("What was left out", data.omissions(entry, outcome)),
        Section("Settings", data.settings(entry, outcome, judge)),
    )
    byline = f"Made by Quadric {version()} on {datetime.now().astimezone():%Y-%m-%d at %H:%M (UTC%z)}"
    return Report(entry.name, byline, [*rule.summary(outcome, snapshot), *warning], sections)
