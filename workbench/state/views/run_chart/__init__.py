"""The run chart: a measurement, or what the rule makes of each row, in the order of production."""

from workbench.state.views.run_chart.chart import RunChart, run_chart
from workbench.state.views.run_chart.series import SCORE, series_on_offer

__all__ = ["SCORE", "RunChart", "run_chart", "series_on_offer"]
