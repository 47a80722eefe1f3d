"""Rows to learn from, their moments, and their division into folds."""
