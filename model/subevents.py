"""Groups relevant posts into sub-events, each a prototype that is named by its heaviest terms."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from slipwatch.model.batch import Arrays, Batch
from slipwatch.model.compiled import Array, flat, inlined, lean_kernel
from slipwatch.model.prototypes import Prototypes, cells_of, clear, jaccard, move, overlap
from slipwatch.model.records import DAY
from slipwatch.model.terms import WORD_BYTES, Vectors, spell, spellings_of, vectors_of

_OPEN, _WIDTH = 128, 32  # sub-events that can still grow, and terms to each
_ALIKE = 0.12  # the least Jaccard similarity at which a post joins one
_SLOWEST = 0.05  # a large sub-event still follows its latest posts
STALE = 2 * DAY
_NAME_WORDS = 3
_NAME_BYTES = _NAME_WORDS * (WORD_BYTES + 1)
_GROUP = np.dtype([("id", "i8"), ("posts", "i8"), ("clock", "i8"), ("turn", "i8"), ("mass", "f8")])


class _Room(NamedTuple):
    """For one post: its terms, their shares and entries, the cells they took, and its overlap with each sub-event."""

    terms: Array
    shares: Array
    sources: Array
    added: Array
    shared: Array


def _new_room() -> _Room:
    sources, added = np.empty((2, _WIDTH), np.int32)
    return _Room(np.empty(_WIDTH, np.int64), np.empty(_WIDTH, np.float32), sources, added, np.empty(_OPEN))


class SubEvents:
    """Adds `sub_event`, a number that lasts, and `sub_event_name`, its name so far, to posts that are `counted`."""

    def __init__(self, after: int = 0) -> None:
        """Their numbers go on from `after`."""
        self._prototypes = Prototypes.empty(_OPEN, _WIDTH)
        self._words = np.zeros((_OPEN * _WIDTH, WORD_BYTES), np.uint8)
        self._groups, self._names = np.zeros(_OPEN, _GROUP), np.zeros((_OPEN, _NAME_BYTES), np.uint8)
        self._groups["id"][0] = after

    def advance(self, batch: Batch) -> Batch:
        posts, vocabulary = batch.posts, batch.records["vocabulary"]
        names = np.zeros((_OPEN + len(posts), _NAME_BYTES), np.uint8)
        names[:_OPEN] = self._names
        words = vectors_of(posts, vocabulary), spellings_of(vocabulary), flat(vocabulary["common"])
        rows = flat(posts["counted"]), flat(posts["clock"])
        ids, named, current = np.zeros(len(posts), np.int64), np.zeros(len(posts), np.int32), np.arange(_OPEN)
        _group(self._prototypes, self._words, self._groups, names, *words, *rows, _new_room(), (ids, named, current))
        self._names = names[current]
        return batch.with_columns(
            sub_event=pa.array(ids, mask=ids == 0),
            sub_event_name=spell(names[: named.max(initial=0) + 1]).take(pa.array(named, mask=ids == 0)),
        )

    def save(self) -> Arrays:
        words = self._words[self._prototypes.used()]
        return {"words": words, "groups": self._groups.copy(), "names": self._names, **self._prototypes.save()}

    def restore(self, saved: Arrays) -> None:
        self._prototypes.restore(saved)
        self._words[self._prototypes.used()] = saved["words"]
        self._groups[:], self._names = saved["groups"], saved["names"]


@inlined
def _nearest(groups: Array, shared: Array, clock: int) -> int:
    nearest, best = -1, _ALIKE
    for number in range(_OPEN):
        if shared[number] > _ALIKE and clock - groups[number].clock < STALE:
            similarity = jaccard(shared[number], groups[number].mass, 1.0)
            if similarity > best:
                nearest, best = number, similarity
    return nearest


@inlined
def _sum(weights: Array) -> float:
    total = np.float32(0)
    for weight in weights:
        total += weight
    return float(total)


@inlined
def _least_lively(groups: Array) -> int:
    quietest, turn = 0, groups[0].turn
    for number in range(1, _OPEN):
        if groups[number].turn < turn:
            quietest, turn = number, groups[number].turn
    return quietest


@inlined
def _name(weights: Array, words: Array, name: Array) -> None:
    size, taken = 0, 0
    for _ in range(min(_NAME_WORDS, len(weights))):
        best, heaviest = 0, -1.0
        for cell in range(len(weights)):
            weight = weights[cell] * (0.1 if words[cell, 0] <= 57 else 1.0)  # a number makes a poor name
            if weight > heaviest and not taken >> cell & 1:
                best, heaviest = cell, weight
        taken |= 1 << best
        if size:
            name[size] = 32
            size += 1
        for at in range(WORD_BYTES):
            name[size] = words[best, at]
            size += words[best, at] != 0


@lean_kernel
def _group(
    prototypes: Prototypes,
    words: Array,
    groups: Array,
    names: Array,
    vectors: Vectors,
    spellings: Array,
    common: Array,
    counted: Array,
    clocks: Array,
    room: _Room,
    out: tuple[Array, Array, Array],
) -> None:
    """Fills `out` with each post's sub-event (0 for none) and row of `names`, and each open sub-event's row."""
    entries, weights, offsets, hashes = vectors
    (terms, shares, sources, added, shared), (ids, named, current) = room, out
    last_id, turn, next_name = 0, 0, _OPEN
    for group in groups:
        last_id, turn = max(last_id, group.id), max(turn, group.turn)
    for row in range(len(counted)):
        count, mass = 0, 0.0
        for token in range(offsets[row], offsets[row + 1] if counted[row] else 0):
            entry = entries[token]
            if count < _WIDTH and weights[token] > 0 and not common[entry]:
                terms[count], shares[count], sources[count] = hashes[entry], weights[token], entry
                count, mass = count + 1, mass + weights[token]
        if not count:
            continue
        for at in range(count):
            shares[at] /= mass
        overlap(prototypes, terms, shares, count, False, shared)
        number = _nearest(groups, shared, clocks[row])
        if number < 0:
            number, last_id = _least_lively(groups), last_id + 1
            clear(prototypes, number)
            groups[number].id, groups[number].posts = last_id, 0
        group, turn = groups[number], turn + 1
        group.posts, group.clock, group.turn = group.posts + 1, clocks[row], turn

        rate = max(1 / group.posts, _SLOWEST)
        move(prototypes, number, terms, shares, count, rate, 1 - rate, added)
        for at in range(count):
            if added[at] >= 0:
                for byte in range(WORD_BYTES):
                    words[added[at], byte] = spellings[sources[at], byte]
        own = prototypes.weights[cells_of(prototypes, number)]
        group.mass = _sum(own)
        if group.posts & (group.posts - 1) == 0 or group.posts % 256 == 0:  # seldom, so that a name can be followed
            _name(own, words[number * _WIDTH :], names[next_name])
            current[number], next_name = next_name, next_name + 1
        ids[row], named[row] = group.id, current[number]
