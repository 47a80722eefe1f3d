"""One module for each dock. They never import each other."""
