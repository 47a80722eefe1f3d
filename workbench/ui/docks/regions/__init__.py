"""Decision regions: the rule over a plane."""

from workbench.ui.docks.regions.panel import RegionsPanel

__all__ = ["RegionsPanel"]
