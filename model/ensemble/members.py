"""The ensemble's members as plain arrays, and their margins. Nothing here needs scikit-learn."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, kernel
from slipwatch.model.features import FEATURES
from slipwatch.model.starter import LOGIT_PER_PROBIT

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KINDS = ("svm", "logistic", "tree", "forest", "neural")
LINEAR, TREES = KINDS[:2], KINDS[2:4]
LEAF = -1


@dataclass(frozen=True)
class Member:
    """One classifier. For a linear one, `arrays` holds its weights, each as so many `steps` of one `step`.

    Trees have `roots`, and for each node the `feature` that it looks for, its two `children` (absent, present) and its
    `tallies` (irrelevant, relevant). A network has its `vocabulary` of features, and `hidden`, `bias` and `output`.
    """

    kind: str
    generation: int
    updated: bool  # a copy of an earlier member, and not a new one
    centroid: Array  # of its training data: the key under which it is retrieved
    arrays: Arrays
    setting: float = 0.0  # what the grid search chose
    score: float = 0.0  # its balanced accuracy on the held-out texts of its generation

    @cached_property
    def weights(self) -> Array:
        """Of a linear member."""
        return linear_weights(self.arrays)

    def margins(self, rows: "csr_array") -> Array:
        """In probits, for `features.listed` posts."""
        arrays = self.arrays
        if self.kind in LINEAR:
            return np.asarray(rows @ self.weights)
        if self.kind in TREES:
            tallies = arrays["tallies"]
            chance = ((tallies[:, 1] + 0.5) / (tallies.sum(axis=1) + 1))[leaves(arrays, rows)].mean(axis=1)
            return np.asarray(np.log(chance / (1 - chance)) / LOGIT_PER_PROBIT)
        layers = arrays["hidden"], arrays["bias"], arrays["output"]
        return _network(rows.indices, rows.indptr, columns_of(arrays["vocabulary"]), *layers) / LOGIT_PER_PROBIT

    def save(self) -> Arrays:
        about = np.array([KINDS.index(self.kind), self.generation, self.updated, self.setting, self.score])
        return {"about": about, "centroid": self.centroid, **self.arrays}

    @classmethod
    def restore(cls, saved: Arrays) -> Self:
        arrays = dict(saved)
        (kind, generation, updated, setting, score), centroid = arrays.pop("about").tolist(), arrays.pop("centroid")
        return cls(KINDS[int(kind)], int(generation), bool(updated), centroid, arrays, setting, score)


def linear_weights(arrays: Arrays) -> Array:
    """One for each feature, in probits."""
    return np.asarray(arrays["steps"] * arrays["step"], np.float32)


def columns_of(vocabulary: Array) -> Array:
    """Each feature's place in a vocabulary, or -1."""
    columns = np.full(FEATURES, -1, np.int16)
    columns[vocabulary] = np.arange(len(vocabulary))
    return columns


def leaves(trees: Arrays, rows: "csr_array") -> Array:
    """The node at which each post ends in each tree."""
    return _descend(rows.indices, rows.indptr, trees["roots"], trees["feature"], trees["children"])


@kernel
def _descend(features: Array, ends: Array, roots: Array, wanted: Array, children: Array) -> Array:
    out, last_seen = np.empty((len(ends) - 1, len(roots)), np.int32), np.full(FEATURES, -1, np.int32)
    for row in range(len(out)):
        for at in range(ends[row], ends[row + 1]):
            last_seen[features[at]] = row
        for tree, node in enumerate(roots):
            while wanted[node] != LEAF:
                node = children[node, int(last_seen[wanted[node]] == row)]
            out[row, tree] = node
    return out


@kernel
def _network(features: Array, ends: Array, columns: Array, hidden: Array, bias: Array, output: Array) -> Array:
    """One layer of rectified units, over which features are present. The last of `output` is its bias."""
    out, units = np.empty(len(ends) - 1, np.float32), np.empty_like(bias)
    last_seen = np.full(len(hidden), -1, np.int32)
    for row in range(len(out)):
        for unit in range(len(units)):
            units[unit] = bias[unit]
        for at in range(ends[row], ends[row + 1]):
            column = columns[features[at]]
            if column >= 0 and last_seen[column] != row:
                last_seen[column] = row
                for unit in range(len(units)):
                    units[unit] += hidden[column, unit]
        out[row] = output[-1]
        for unit in range(len(units)):
            out[row] += max(units[unit], 0) * output[unit]
    return out
