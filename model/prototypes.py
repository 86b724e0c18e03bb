"""Prototypes: sparse vectors that move towards the posts they win. AOMPC and the sub-events both keep theirs here.

Each prototype owns a fixed run of cells. Cells of the same term are chained, so a post meets only the prototypes that
share a term with it.
"""

from typing import NamedTuple

import numpy as np

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, inlined, lean_kernel

_NONE = -1


class Prototypes(NamedTuple):
    """A fixed number of sparse term vectors."""

    width: int  # cells to a prototype
    sizes: Array
    terms: Array
    weights: Array
    chain_heads: Array
    chain_next: Array

    @classmethod
    def empty(cls, count: int, width: int) -> "Prototypes":
        """Both are powers of two."""
        cells = count * width
        chains = np.full(2 * cells, _NONE, np.int32), np.zeros(cells, np.int32)
        return cls(width, np.zeros(count, np.int32), np.zeros(cells, np.int64), np.zeros(cells, np.float32), *chains)

    def used(self) -> Array:
        return np.flatnonzero(np.arange(self.width) < self.sizes[:, None])

    def save(self) -> Arrays:
        used = self.used()
        return {"sizes": self.sizes.copy(), "terms": self.terms[used], "weights": self.weights[used]}

    def restore(self, saved: Arrays) -> None:
        self.sizes[:] = saved["sizes"]
        used = self.used()
        self.terms[used], self.weights[used] = saved["terms"], saved["weights"]
        _chain_all(self, used)


@inlined
def _chain_of(heads: Array, term: int) -> int:
    return (term >> 32 ^ term) & (len(heads) - 1)


@inlined
def _chain(heads: Array, following: Array, cell: int, term: int) -> None:
    chain = _chain_of(heads, term)
    following[cell], heads[chain] = heads[chain], cell


@inlined
def _unchain(heads: Array, following: Array, cell: int, term: int) -> None:
    chain = _chain_of(heads, term)
    before = heads[chain]
    if before == cell:
        heads[chain] = following[cell]
        return
    while following[before] != cell:
        before = following[before]
    following[before] = following[cell]


@lean_kernel
def _chain_all(prototypes: Prototypes, cells: Array) -> None:
    for cell in cells:
        _chain(prototypes.chain_heads, prototypes.chain_next, cell, prototypes.terms[cell])


@inlined
def overlap(prototypes: Prototypes, terms: Array, weights: Array, count: int, products: bool, shared: Array) -> None:
    """Fills `shared` with each prototype's Σ min over a post's `count` terms, or with their dot product."""
    width, _, own_terms, own_weights, heads, following = prototypes
    for number in range(len(shared)):
        shared[number] = 0
    for at in range(count):
        cell = heads[_chain_of(heads, terms[at])]
        while cell != _NONE:
            if own_terms[cell] == terms[at]:
                own = own_weights[cell]
                shared[np.uint32(cell) // np.uint32(width)] += own * weights[at] if products else min(own, weights[at])
            cell = following[cell]


@inlined
def jaccard(shared: float, mass: float, other_mass: float) -> float:
    """Σ min / Σ max, from Σ min and each vector's sum."""
    return shared / (mass + other_mass - shared) if shared > 0 else 0.0


@inlined
def clear(prototypes: Prototypes, number: int) -> None:
    """Empties one prototype."""
    width, sizes, terms, _, heads, following = prototypes
    for cell in range(number * width, number * width + sizes[number]):
        _unchain(heads, following, cell, terms[cell])
    sizes[number] = 0


@inlined
def move(
    prototypes: Prototypes,
    number: int,
    terms: Array,
    weights: Array,
    count: int,
    rate: float,
    fade: float,
    added: Array,
) -> None:
    """v += rate × (x − v) on the post's terms (Algorithm 1, steps 19–20). A full prototype gives up its lightest term.

    Its other terms are scaled by `fade`: 1 in AOMPC, 1 − rate for a running mean. `added` gets, for each of the
    post's terms, the cell it newly took, or -1.
    """
    width, sizes, own_terms, own_weights, heads, following = prototypes
    first = number * width
    for cell in range(first, first + sizes[number]):
        own_weights[cell] *= fade
    for at in range(count):
        stop, cell, added[at] = first + sizes[number], heads[_chain_of(heads, terms[at])], _NONE
        while cell != _NONE and not (first <= cell < stop and own_terms[cell] == terms[at]):
            cell = following[cell]
        if cell != _NONE:
            own_weights[cell] = own_weights[cell] * (1 - rate) / fade + rate * weights[at]
            continue
        if sizes[number] < width:
            cell = stop
            sizes[number] += 1
        else:
            cell, lightest = first, own_weights[first]
            for other in range(first + 1, stop):
                if own_weights[other] < lightest:
                    cell, lightest = other, own_weights[other]
            if lightest >= rate * weights[at]:
                continue
            _unchain(heads, following, cell, own_terms[cell])
        own_terms[cell], own_weights[cell], added[at] = terms[at], rate * weights[at], cell
        _chain(heads, following, cell, terms[at])


@inlined
def cells_of(prototypes: Prototypes, number: int) -> slice:
    """The cells that one prototype uses."""
    return slice(number * prototypes.width, number * prototypes.width + prototypes.sizes[number])
