"""The Compare dock: other methods, other costs and other features, against the present rule."""

from workbench.ui.docks.compare.panel import ComparePanel

__all__ = ["ComparePanel"]
