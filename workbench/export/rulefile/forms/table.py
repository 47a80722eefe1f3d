"""The one table of forms."""

from __future__ import annotations

from typing import get_args, get_type_hints

from workbench.export.rulefile.forms import (
    average,
    checklist,
    line,
    linear,
    normals,
    oddness,
    parzen,
    polynomial,
    radial,
    spec,
    trees,
    warped,
)


class Warped(warped.Warped, frozen=True, tag="warped"):
    """A model of features that have each passed through an increasing map, or through none.

    `warps` has an entry for each feature, and null leaves it as it is. The scores are those of `inner` at the mapped
    vector. `inner` may have any form, `warped` included.
    """

    inner: Model  # only here are all the forms known


class Average(average.Average, frozen=True, tag="average"):
    """The mean posteriors of its `members`, under the class `weights`. Each reads its own list of `features`.

    With a member's scores g, let q[k] = exp g[k] / Σⱼ weights[j] exp g[j]. Score k is ln of the sum of q[k] over the
    members whose highest score is finite.
    """

    members: list[Model]


# The forms of a classifier, and of a regression.
Lines = spec.Spec | checklist.Checklist
Densities = linear.Linear | normals.Normals | normals.Mixtures | line.Line | parzen.Parzen
Bulky = radial.RadialNetwork | trees.Trees | Average
Model = Densities | Lines | Bulky | Warped
Curve = polynomial.Polynomial | radial.RadialNetwork

# By the model that each packs.
FORMS = {get_type_hints(form.pack)["model"]: form for form in get_args(Model | Curve | oddness.Oddness)}
