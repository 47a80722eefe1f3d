"""The one table of generators, in teaching order. The dialog, the command line and the manual follow it."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.options import Options, parse
from algorithms.synthetic import custom, geometries, plant, press, shapes, stand
from algorithms.synthetic.plant import Plant
from algorithms.synthetic.truth import Truth


@dataclass(frozen=True)
class Generator:
    name: str
    title: str
    family: str
    summary: str  # what to look for
    rows: int  # by default
    options: type[Options]  # its method `truth` builds the problem

    def truth(self, options: Mapping[str, object] | None = None) -> Truth | Plant:
        """Options may be values or text. The same ones give the same object, which remembers its Monte Carlo rows."""
        return _built(parse(self.options, options or {}, self.name))


@functools.lru_cache(maxsize=4)
def _built(options: Any) -> Truth | Plant:
    truth: Truth | Plant = options.truth()
    return truth


_TABLE = (
    Generator(
        "stand",
        "Test stand",
        "Lab jobs",
        "Rare faults lie on both sides of f_res; only three measurements matter, and six drift from batch to batch.",
        5000,
        stand.StandOptions,
    ),
    Generator(
        "press",
        "Press strokes",
        "Lab jobs",
        "Each row is a curve of force. A crack shows as a dip in one interval, and chatter in one band.",
        400,
        press.PressOptions,
    ),
    Generator(
        "one-root",
        "One limit",
        "One measurement",
        "Equal spreads give one limit, which moves toward the rarer or cheaper class.",
        1000,
        geometries.OneRootOptions,
    ),
    Generator(
        "two-roots",
        "Two limits",
        "One measurement",
        "The wide class wins both tails; raise its prior and the limits close in, meet and vanish.",
        1000,
        geometries.TwoRootsOptions,
    ),
    Generator(
        "no-root",
        "No limit",
        "One measurement",
        "The wide class wins everywhere, so measuring changes nothing until its prior or cost falls.",
        1000,
        geometries.NoRootOptions,
    ),
    Generator(
        "spherical",
        "Round clouds",
        "Normal classes",
        "The boundary is the straight line midway between the centres, so the nearest mean is enough.",
        600,
        geometries.SphericalOptions,
    ),
    Generator(
        "correlated",
        "Correlated features",
        "Normal classes",
        "x2 says nothing alone, yet the best line leans on it; rules that ignore correlation lose.",
        600,
        geometries.CorrelatedOptions,
    ),
    Generator(
        "unequal-priors",
        "Unequal priors",
        "Normal classes",
        "The boundary stays straight and moves toward the rare class.",
        1000,
        geometries.UnequalPriorsOptions,
    ),
    Generator(
        "unequal-covariances",
        "Unequal covariances",
        "Normal classes",
        "The wide class wraps the tight one, and the boundary closes into an ellipse.",
        800,
        geometries.UnequalCovariancesOptions,
    ),
    Generator(
        "many-classes",
        "Many classes",
        "Normal classes",
        "Each class has its own ellipse, and the regions meet along pieces of quadrics.",
        1200,
        geometries.ManyClassesOptions,
    ),
    Generator(
        "normal",
        "Your own normal classes",
        "Normal classes",
        "Type the centres, covariances and priors, and see which boundary they give.",
        600,
        custom.CustomOptions,
    ),
    Generator(
        "mixture",
        "Clusters",
        "Other shapes",
        "Each class is several clusters, which a mixture finds and a single normal blurs.",
        1000,
        shapes.ClusterOptions,
    ),
    Generator(
        "xor",
        "XOR",
        "Other shapes",
        "The classes share a centre, so no straight line helps, and neither feature does alone.",
        800,
        shapes.XorOptions,
    ),
    Generator(
        "rings",
        "Rings",
        "Other shapes",
        "One class encircles the other, and the boundary is a circle between them.",
        1000,
        shapes.RingsOptions,
    ),
    Generator(
        "moons",
        "Moons",
        "Other shapes",
        "No quadric follows the S between two crescents; mixtures and stored rows do.",
        1000,
        shapes.MoonsOptions,
    ),
    Generator(
        "separable",
        "Separable with a margin",
        "Other shapes",
        "The perceptron stops with no errors, and sooner as the margin widens.",
        200,
        shapes.SeparableOptions,
    ),
    Generator(
        "not-separable",
        "Not separable",
        "Other shapes",
        "A few strays keep the perceptron from settling, so it keeps the best line that it saw.",
        200,
        shapes.NotSeparableOptions,
    ),
    Generator(
        "contaminated",
        "Wild readings",
        "Hard cases",
        "A few wild readings inflate the plain covariances; the robust rule sets them aside.",
        400,
        shapes.ContaminatedOptions,
    ),
    Generator(
        "skewed",
        "Skewed features",
        "Hard cases",
        "Long tails mislead the normal rules; on the logarithms the boundary is straight.",
        600,
        geometries.SkewedOptions,
    ),
    Generator(
        "collinear",
        "Collinear features",
        "Hard cases",
        "Sensors that repeat x1 add nothing, and make the covariance nearly singular.",
        60,
        geometries.CollinearOptions,
    ),
    Generator(
        "wide",
        "More features than rows",
        "Hard cases",
        "The rows cannot support a full covariance, so the simplest rules win.",
        60,
        geometries.WideOptions,
    ),
    Generator(
        "noise",
        "Pure noise",
        "Hard cases",
        "The classes are the same: a gap in the plot is chance, and the held-out error says so.",
        30,
        geometries.NoiseOptions,
    ),
    Generator(
        "plant",
        "Drifting plant",
        "Regression",
        "One weight wears down, one swings and one jumps; tracking follows them, and one fit to all rows cannot.",
        2000,
        plant.PlantOptions,
    ),
)

GENERATORS = {generator.name: generator for generator in _TABLE}


def generator_named(name: str) -> Generator:
    if name not in GENERATORS:
        raise InputError(f"There is no generator '{name}'. The generators are {', '.join(GENERATORS)}.")
    return GENERATORS[name]
