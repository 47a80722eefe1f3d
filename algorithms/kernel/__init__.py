"""Training a radial basis network, for a label or a target."""
