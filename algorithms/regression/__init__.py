"""Predicting a number: least squares, and the rules that learn it row by row."""
