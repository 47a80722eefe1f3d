"""Training a sum of shallow trees, by gradient boosting."""
