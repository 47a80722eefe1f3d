"""Threshold: the classes along one line, and the limits between them."""

from workbench.ui.docks.threshold.panel import ThresholdPanel

__all__ = ["ThresholdPanel"]
