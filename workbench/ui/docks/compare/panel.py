"""A choice among the views."""

from __future__ import annotations

from workbench.state.snapshot import Snapshot
from workbench.ui.panel import PlotPanel, why_no_rule


class ComparePanel(PlotPanel):
    title = "Compare"

    def present(self, snapshot: Snapshot) -> None:
        self.say(why_no_rule(snapshot))
