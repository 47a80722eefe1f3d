"""The forms that a model takes in the rule file, a module for each. docs/rule-file.md has their arithmetic."""
