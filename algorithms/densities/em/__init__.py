"""Expectation–maximisation for a mixture of normal densities over the rows of one class."""
