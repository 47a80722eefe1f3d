"""From a data set to a rule and its figures: all that the command line and the window share."""
