"""A picture may be ready only when its panel is hidden and other data are open."""

import pytest

from tests.driving import generated, settle
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits
from workbench.ui.docks.projection import ProjectionPanel
from workbench.ui.docks.regions.panel import RegionsPanel
from workbench.ui.docks.run_chart import RunChartPanel


@pytest.mark.parametrize("kind", [RunChartPanel, ProjectionPanel, RegionsPanel])
def test_a_late_picture_raises_nothing_and_is_not_kept(hub, qtbot, kind):
    qtbot.addWidget(panel := kind(hub))
    label = generated("correlated", 60).raw.having(Role.label)[0].name
    unlabelled = Edits().with_role(label, Role.ignored)
    hub.session.put("Open", generated("correlated", 60, edits=unlabelled, settings=Settings(method="screen")))
    settle(hub)
    panel.show()
    assert hub.session.jobs.running(panel)
    panel.hide()
    hub.session.put("Open", generated("two-roots", 60, settings=Settings(method="qda")))
    settle(hub)
    assert panel.cloud is None
