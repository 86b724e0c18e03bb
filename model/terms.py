"""Scaled tf-idf: a term's weight rises and falls with its use (Pohl, Bouchachia and Hellwagner, eq. 9–11).

A term is brought up to date only when it is used, so quiet intervals cost nothing.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from slipwatch.model.batch import Arrays, Batch
from slipwatch.model.compiled import Array, flat, frozen, inlined, kernel, utf8, whole
from slipwatch.model.records import MINUTE
from slipwatch.model.stopwords import STOP_WORDS
from slipwatch.model.text import AT, decode, is_ideograph, is_letter, mix

WORD_BYTES = 24
_TOP = 10  # terms recorded per round

#: `weight` is g up to the interval before `interval`, `uses` is u within it, and `peak` is g_max.
_ENTRY = np.dtype(
    [("term", "i8"), ("interval", "i8"), ("weight", "f4"), ("peak", "f4"), ("uses", "f4"), ("posts", "f4")]
)
#: Notes on an entry that last for one batch.
_SCRATCH = np.dtype([("token", "i4"), ("round", "i4"), ("posts", "i4"), ("importance", "f4"), ("scale", "f4")])
_LEADER = np.dtype([("window", "i8"), ("entry", "i4"), ("posts", "i4"), ("importance", "f4"), ("weight", "f4")])


class Forgetting(NamedTuple):
    """How term importance fades with time."""

    window: int = 30 * MINUTE
    interval: int = 10 * MINUTE
    learn: float = 0.2  # γ
    forget: float = 0.8  # δ
    floor: float = 0.2  # a term less important than this is pruned


class Vectors(NamedTuple):
    """Posts as weighted terms. `entries` index `terms`, the terms' hashes."""

    entries: Array
    weights: Array
    offsets: Array
    terms: Array


def vectors_of(posts: pa.Table, vocabulary: pa.Table) -> Vectors:
    """The posts' terms and weights, as the flat arrays that kernels take."""
    entries, weights = whole(posts["terms"]), whole(posts["weights"])
    return Vectors(flat(entries.values), flat(weights.values), flat(entries.offsets), flat(vocabulary["term"]))


def spellings_of(vocabulary: pa.Table) -> Array:
    """One row of bytes for each term, padded with zeros."""
    words = whole(vocabulary["word"])
    return frozen(np.frombuffer(words.buffers()[1], np.uint8, len(words) * WORD_BYTES).reshape(-1, WORD_BYTES))


def spell(rows: Array) -> pa.Array:
    """Rows of zero-padded bytes as strings."""
    return pa.array(rows.view(f"S{rows.shape[1]}").ravel(), pa.binary()).view(pa.string())


class TermImportance:
    """Adds `terms` and `weights` to posts and lessons, and records `vocabulary` and each window's leading `terms`."""

    def __init__(self, forgetting: Forgetting) -> None:
        self._forgetting = forgetting
        self._entries, self._words = np.zeros(0, _ENTRY), np.zeros((0, WORD_BYTES), np.uint8)
        self._seen = np.zeros(1, np.int64)

    def advance(self, batch: Batch) -> Batch:
        lessons, first = batch.lessons, len(batch.lessons)
        columns = ["clean", "clock", "late"]
        posts = pa.concat_tables([lessons.select(columns), batch.posts.select(columns)]) if first else batch.posts
        clean, offsets = utf8(posts["clean"])
        room = len(self._entries) + int(offsets[-1] - offsets[0]) // 3 + len(posts) + 1
        entries, words = np.empty(room, _ENTRY), np.empty((room, WORD_BYTES), np.uint8)
        entries[: len(self._entries)], words[: len(self._entries)] = self._entries, self._words
        rounds = frozen(np.append(0, batch.rounds() + first))
        tokens, counts, ends, size = _tokenize(clean, offsets, entries, words, len(self._entries))
        entries, words = entries[:size], words[:size]
        common = np.isin(entries["term"], _common_terms())
        times = flat(posts["clock"]), flat(posts["late"])
        leaders, alive = _weigh(entries, common, tokens, counts, ends, rounds, *times, self._seen, self._forgetting)
        self._entries, self._words = entries[alive], words[alive]

        terms, weights = (pa.ListArray.from_arrays(ends, values) for values in (tokens, counts))
        word = pa.Array.from_buffers(pa.binary(WORD_BYTES), size, [None, pa.py_buffer(words)])
        top = {name: leaders[name] for name in ("window", "posts", "importance", "weight")}
        return batch.with_columns(terms=terms[first:], weights=weights[first:]).with_records(
            lessons=lessons.append_column("terms", terms[:first]).append_column("weights", weights[:first]),
            vocabulary=pa.table({"term": entries["term"], "word": word, "common": common}),
            terms=pa.table({"term": spell(words[leaders["entry"]]), **top}),
        )

    def save(self) -> Arrays:
        return {"entries": self._entries, "words": self._words, "seen": self._seen.copy()}

    def restore(self, saved: Arrays) -> None:
        self._entries, self._words, self._seen = saved["entries"], saved["words"], saved["seen"].copy()


def words_of(clean: pa.Array | pa.ChunkedArray) -> tuple[Array, Array, pa.Array]:
    """For each distinct term of each text, the text's row and the term's place in the third, their spellings."""
    values, offsets = utf8(clean)
    room = int(offsets[-1] - offsets[0]) // 3 + len(clean) + 1
    words = np.zeros((room, WORD_BYTES), np.uint8)
    tokens, _, ends, size = _tokenize(values, offsets, np.zeros(room, _ENTRY), words, 0)
    return np.repeat(np.arange(len(clean)), np.diff(ends)), tokens, spell(words[:size])


@cache
def _common_terms() -> Array:
    entries, words = np.zeros(len(STOP_WORDS), _ENTRY), np.zeros((len(STOP_WORDS), WORD_BYTES), np.uint8)
    size = _tokenize(*utf8(pa.array([STOP_WORDS])), entries, words, 0)[-1]
    return entries["term"][:size]


@inlined
def _next_word(clean: Array, at: int, end: int) -> tuple[int, int, int, int]:
    """Where the next run of letters starts and stops, its hash, and where to go on. Ideographs pair up instead."""
    start, digest = at, 0
    while at < end:
        point, after = decode(clean, at)
        if point >= 0x3040 and is_ideograph(point):
            if at > start:
                return start, at, digest, at
            second, stop = decode(clean, after) if after < end else (0, after)
            if is_ideograph(second):
                return at, stop, mix(mix(1, point), second), after
            start = after
        elif is_letter(point):
            digest = mix(digest + 1, point)
        elif at > start:
            return start, at, digest, at
        else:
            while (
                point == AT and after < end and (clean[after] == 95 or (clean[after] < 128 and is_letter(clean[after])))
            ):
                after += 1
            start = after
        at = after
    return start, at, digest, at


@inlined
def _find(index: Array, entries: Array, term: int) -> int:
    """The term's place in an open-addressed index of entry numbers plus one, or the empty place where it belongs."""
    place = (term >> 32 ^ term) & (len(index) - 1)
    while index[place] and entries[index[place] - 1].term != term:
        place = (place + 1) & (len(index) - 1)
    return place


@kernel
def _indexed(entries: Array, size: int, more: int) -> Array:
    index = np.zeros(1 << (int(math.log2(size + more + 1)) + 3), np.int32)
    for entry in range(size):
        index[_find(index, entries, entries[entry].term)] = entry + 1
    return index


@kernel
def _tokenize(clean: Array, offsets: Array, entries: Array, words: Array, size: int) -> tuple[Array, Array, Array, int]:
    """Each post's distinct terms and their counts (tf). New terms are appended to `entries` and `words`."""
    tokens, counts = np.empty(len(entries), np.int32), np.empty(len(entries), np.float32)
    ends, latest = np.zeros(len(offsets), np.int32), np.empty(len(entries), np.int32)
    latest[:size] = -1
    index, count = _indexed(entries, size, size), 0
    for row in range(len(offsets) - 1):
        at, end = int(offsets[row]), int(offsets[row + 1])
        if 2 * (size + end - at) > len(index):
            index = _indexed(entries, size, end - at)
        while at < end:
            start, stop, term, at = _next_word(clean, at, end)
            if stop - start < 2:
                continue
            place = _find(index, entries, term)
            if not index[place]:
                cut = min(stop, start + WORD_BYTES)
                while cut < stop and clean[cut] & 0xC0 == 0x80:  # not within a character
                    cut -= 1
                for byte in range(WORD_BYTES):
                    words[size, byte] = clean[start + byte] if start + byte < cut else 0
                new = entries[size]
                new.term, new.interval, new.weight, new.peak, new.uses, new.posts = term, 0, 0.0, 0.0, 0.0, 0.0
                latest[size], index[place] = -1, size + 1
                size += 1
            entry = index[place] - 1
            if latest[entry] >= ends[row]:
                counts[latest[entry]] += 1
            else:
                tokens[count], counts[count], latest[entry] = entry, 1, count
                count += 1
        ends[row + 1] = count
    return tokens[:count], counts[:count], ends, size


@inlined
def _weight_at(entries: Array, entry: int, interval: int, forgetting: Forgetting) -> tuple[float, float]:
    """g and g_max at the end of an interval no earlier than the term's last use (eq. 11)."""
    known = entries[entry]
    keep = forgetting.learn if known.uses > known.weight else forgetting.forget
    weight = (1 - keep) * known.uses + keep * known.weight
    idle = interval - known.interval
    return weight * forgetting.forget**idle if idle > 0 else weight, max(known.peak, weight)


@inlined
def _importance(entries: Array, entry: int, interval: int, forgetting: Forgetting) -> float:
    """Eq. 10."""
    weight, peak = _weight_at(entries, entry, interval, forgetting)
    return weight / peak


@inlined
def _is_indexed(entries: Array, entry: int, opening: int, forgetting: Forgetting) -> bool:
    """Whether the term outlived the pruning before the window that starts at interval `opening`."""
    if entries[entry].posts == 0:
        return False
    return (
        entries[entry].interval >= opening or _importance(entries, entry, opening - 1, forgetting) >= forgetting.floor
    )


@inlined
def _count_use(entries: Array, entry: int, interval: int, opening: int, forgetting: Forgetting) -> None:
    known = entries[entry]
    if known.interval != interval or known.posts == 0:
        if _is_indexed(entries, entry, opening, forgetting):
            known.weight, known.peak = _weight_at(entries, entry, interval - 1, forgetting)
        else:
            known.weight, known.peak, known.posts = 0.0, 0.0, 0.0
        known.interval, known.uses = interval, 0.0
    known.uses += 1
    known.posts += 1


@kernel
def _weigh(
    entries: Array,
    common: Array,
    tokens: Array,
    weights: Array,
    ends: Array,
    rounds: Array,
    clocks: Array,
    late: Array,
    seen: Array,
    forgetting: Forgetting,
) -> tuple[Array, Array]:
    """Turns counts into weights (eq. 9), as of each round's last post. Late posts are weighed but not counted.

    Returns each round's leading terms, and which entries are still in the index.
    """
    notes, leaders = np.zeros(len(entries), _SCRATCH), np.zeros(_TOP * len(rounds), _LEADER)
    led, opening = 0, -(1 << 62)
    for number in range(1, len(rounds)):
        first, stop = rounds[number - 1], rounds[number]
        if first == stop:
            continue
        window = clocks[first] // forgetting.window * forgetting.window
        opening, now = window // forgetting.interval, clocks[stop - 1] // forgetting.interval
        if not late[first]:
            seen[0] += stop - first
            for row in range(first, stop):
                interval = clocks[row] // forgetting.interval
                for token in range(ends[row], ends[row + 1]):
                    _count_use(entries, tokens[token], interval, opening, forgetting)
        for token in range(ends[first], ends[stop]):
            entry = tokens[token]
            note = notes[entry]
            if note.round != number:
                indexed = _is_indexed(entries, entry, opening, forgetting)
                note.round, note.token, note.posts = number, token, 0
                note.importance = _importance(entries, entry, now, forgetting) if indexed else 1.0
                rarity = math.log(1 + max(seen[0], 1) / (entries[entry].posts if indexed else 1))
                note.scale = note.importance * rarity if note.importance >= forgetting.floor else 0.0
            note.posts += 1
            weights[token] *= note.scale
        if not late[first]:
            led += _lead(leaders[led : led + _TOP], notes, common, tokens, ends[first], ends[stop], window)
    alive = np.empty(len(entries), np.bool_)
    for entry in range(len(entries)):
        alive[entry] = _is_indexed(entries, entry, opening, forgetting)
    return leaders[:led], alive


@inlined
def _lead(top: Array, notes: Array, common: Array, tokens: Array, first: int, stop: int, window: int) -> int:
    """Fills `top` with the heaviest terms that several posts share, heaviest first."""
    size = 0
    for token in range(first, stop):
        entry = tokens[token]
        note = notes[entry]
        weight = np.float32(note.posts * note.scale)
        if note.token != token or note.posts < 2 or common[entry] or weight <= top[len(top) - 1].weight:
            continue
        size = min(size + 1, len(top))
        at = size - 1
        while at and top[at - 1].weight < weight:
            top[at] = top[at - 1]
            at -= 1
        leader = top[at]
        leader.window, leader.entry, leader.posts = window, entry, note.posts
        leader.importance, leader.weight = note.importance, weight
    return size
