"""The forms that a fitted classifier takes. Each gives log-densities, and none knows how it was fitted."""
