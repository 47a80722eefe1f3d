"""The automatic choice of a rule for a numeric target."""
