"""The rows on any two features. It is shown in place of Decision regions until there are two classes or a target."""

from __future__ import annotations

from algorithms.base.monitor import Monitor
from workbench.state.snapshot import Snapshot
from workbench.state.views.cloud import Cloud, feature_cloud
from workbench.state.views.planes import Pair, telling_pair
from workbench.ui.cloud_panel import CloudPanel
from workbench.ui.hub import Hub
from workbench.ui.plots.pair_choice import PairChoice
from workbench.ui.widgets import column, controls


class PairPanel(CloudPanel):
    title = "Two features"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.pair = PairChoice()
        self.pair.changed.connect(self.present_again)
        self.setLayout(column(controls(self.pair, None), self.plot, spacing=2))

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        entry, problem = snapshot.entry, snapshot.problem
        if not (entry and problem and problem.features and len(problem.sample)):
            return False
        return not (problem.target or len(problem.classes) > 1 or entry.applied)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return (snapshot.problem,)

    def present(self, snapshot: Snapshot) -> None:
        problem = snapshot.problem
        assert problem is not None
        wanted = self.pair.wanted(problem)

        def work(monitor: Monitor) -> tuple[Pair, Cloud]:
            pair = wanted or telling_pair(problem, range(len(problem.features)), monitor)
            return pair, feature_cloud(problem, *pair)

        def draw(found: tuple[Pair, Cloud]) -> None:
            self.pair.show_pair(problem, found[0])
            self.show_cloud(found[1], problem)
            self.plot.describe("Once there is a rule, its regions appear here.", [])

        self.compute(work, draw)
