"""The Convergence dock: how a fit went, step by step."""

from workbench.ui.docks.convergence.panel import ConvergencePanel

__all__ = ["ConvergencePanel"]
