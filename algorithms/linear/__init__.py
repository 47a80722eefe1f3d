"""Rules on a line or a hyperplane, and linear regression."""
