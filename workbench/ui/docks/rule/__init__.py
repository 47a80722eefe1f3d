"""Rule: the method and its options, priors and costs, and how the rule is judged."""

from workbench.ui.docks.rule.panel import RulePanel

__all__ = ["RulePanel"]
