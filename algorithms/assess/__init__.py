"""How good a rule is, and which one to choose."""
