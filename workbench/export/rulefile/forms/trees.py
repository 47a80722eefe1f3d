"""A sum of shallow trees."""

from typing import Annotated, Self

import numpy as np
from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import trees
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.forms.form import Form, Packer
from workbench.export.rulefile.parts import Count, NotEmpty, Place


class Trees(Form, frozen=True, tag="trees"):
    """A sum of full trees. Each list has an entry for each tree; a leaf has a number for each class but the first.

    Tree t has N nodes, numbered from 0. From node i, go to 2i + 2 if x[features[t][i]] > cuts[t][i], and else to 2i +
    1, until i ≥ N. The tree gives leaves[t][i − N]. The scores are the sums over the trees, and 0 for the first class.
    At a feature without a value, take shares[t][i] of what 2i + 2 gives, and the rest from 2i + 1.
    """

    features: Annotated[list[Annotated[list[Count], NotEmpty]], NotEmpty]
    cuts: list[list[float]]
    shares: list[list[float]]
    leaves: list[list[list[float]]]

    @classmethod
    def pack(cls, model: trees.Trees, packer: Packer) -> Self:
        return cls(model.features.tolist(), model.cuts.tolist(), model.shares.tolist(), model.leaves.tolist())

    def unpack(self, at: Place) -> trees.Trees:
        nodes = len(self.features[0])
        (at / "features").require(nodes & (nodes + 1) == 0, "Expected full trees, of 1, 3, 7, 15 or more nodes")
        at = at.sized(tree=len(self.features), node=nodes, leaf=nodes + 1, output=at.sizes["class"] - 1)
        features, cuts, shares = (at.array(self, name, "tree", "node") for name in ("features", "cuts", "shares"))
        (at / "features").require(features.max() < at.sizes["feature"], "There is no feature with such an index")
        (at / "shares").require(((shares >= 0) & (shares <= 1)).all(), "Expected shares from 0 to 1")
        return trees.Trees(features.astype(np.int64), cuts, shares, at.array(self, "leaves", "tree", "leaf", "output"))

    def less(self, offsets: Floats) -> Self:
        return structs.replace(self, cuts=(self.cuts - offsets[np.array(self.features)]).tolist())

    @function("tree_scores")
    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        """Each class's log-density, less that of the first: the sum of the leaves that the row reaches."""
        features, cuts, leaves = self._start(code, scores)
        nodes = len(self.features[0])
        with code.loop("t", features.size) as t:
            node = code.let("node", 0)
            with code.loop("level", nodes.bit_length()):
                node.set(2 * node + apply("choose", x[features[t][node]] > cuts[t][node], 2, 1))
            with code.loop("k", scores.size, 1) as k:
                scores[k] += leaves[t][(node - nodes) * (scores.size - 1) + k - 1]

    @function("partial_tree_scores")
    def lower_marginal(self, code: Builder, x: Value, present: Value, scores: Value) -> None:
        """The sum of the leaves that the row reaches. Without a reading, it goes both ways as the training rows did."""
        features, cuts, leaves = self._start(code, scores)
        nodes, shares = len(self.features[0]), code.table("tree_shares", self.shares)
        reach = code.array("reach", 2 * nodes + 1)
        reach[0] = 1.0
        with code.loop("t", features.size) as t:
            with code.loop("node", nodes) as node:
                j = code.let("j", features[t][node])
                side = apply("choose", x[j] > cuts[t][node], 1.0, 0.0)
                reach[2 * node + 2] = reach[node] * apply("choose", present[j], side, shares[t][node])
                reach[2 * node + 1] = reach[node] - reach[2 * node + 2]
            with code.loop("leaf", nodes + 1) as leaf, code.loop("k", scores.size, 1) as k:
                scores[k] += reach[leaf + nodes] * leaves[t][leaf * (scores.size - 1) + k - 1]

    def _start(self, code: Builder, scores: Value) -> tuple[Value, Value, Value]:
        """Clears the scores, and gives the tables."""
        with code.loop("k", scores.size) as k:
            scores[k] = 0.0
        return (
            code.table("tree_features", self.features, "Node i leads to 2i + 2 above its cut, and else to 2i + 1."),
            code.table("tree_cuts", self.cuts),
            code.table("tree_leaves", np.reshape(self.leaves, (len(self.leaves), -1)).tolist()),
        )
