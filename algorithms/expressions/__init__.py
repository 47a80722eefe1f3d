"""From a rule's raw inputs to the features that its model reads."""
