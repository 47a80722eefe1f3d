"""Classifiers on a line or a hyperplane."""
