"""Generators of data that know their true densities, and so the best that any rule can do."""

from algorithms.synthetic.generators import GENERATORS, Generator, generator_named
from algorithms.synthetic.plant import Plant
from algorithms.synthetic.truth import Draw, Estimate, Truth

__all__ = ["GENERATORS", "Draw", "Estimate", "Generator", "Plant", "Truth", "generator_named"]
