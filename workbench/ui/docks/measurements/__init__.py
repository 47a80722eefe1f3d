"""Measurements: a line for each test, the Pareto of the failing ones, and the wafer map."""

from workbench.ui.docks.measurements.panel import MeasurementsPanel

__all__ = ["MeasurementsPanel"]
