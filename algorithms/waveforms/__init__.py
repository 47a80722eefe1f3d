"""Features of curves: finding the curves in a table, the bank of measures, and choosing from it."""
