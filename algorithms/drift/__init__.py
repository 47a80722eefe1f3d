"""Whether the process has moved since a rule was learnt."""
