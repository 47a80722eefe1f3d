"""`auto`: the method, its settings and the features, chosen by validation for the user's own costs."""
