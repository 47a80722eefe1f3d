"""The window's budgets."""
