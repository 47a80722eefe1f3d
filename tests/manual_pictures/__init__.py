"""The manual's pictures and generated tables."""
