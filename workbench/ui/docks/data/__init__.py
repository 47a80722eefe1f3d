"""Data: the open data sets, and the columns and classes of the active one."""

from workbench.ui.docks.data.panel import DataPanel

__all__ = ["DataPanel"]
