"""Rows: the table, with the rule's decision for each row."""

from workbench.ui.docks.rows.panel import RowsPanel

__all__ = ["RowsPanel"]
