"""The forms that a model takes in the rule file. Their docstrings give the arithmetic, and become the schema's."""
