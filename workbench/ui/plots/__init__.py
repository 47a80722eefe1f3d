"""The plot widget and what is drawn in it."""
