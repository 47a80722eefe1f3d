"""The one table of forms."""

from __future__ import annotations

from typing import get_args, get_type_hints

from workbench.export.rulefile.forms import (
    checklist,
    line,
    linear,
    normals,
    oddness,
    parzen,
    polynomial,
    radial,
    spec,
    warped,
)


class Warped(warped.Warped, frozen=True, tag="warped"):
    """A model of features that have each passed through an increasing map, or through none."""

    inner: Model  # only here are all the forms known


# The forms of a classifier, and of a regression.
Lines = spec.Spec | checklist.Checklist
Model = linear.Linear | normals.Normals | normals.Mixtures | line.Line | parzen.Parzen | Lines | Warped
Curve = polynomial.Polynomial | radial.RadialNetwork

# By the model that each packs.
FORMS = {get_type_hints(form.pack)["model"]: form for form in get_args(Model | Curve | oddness.Oddness)}
