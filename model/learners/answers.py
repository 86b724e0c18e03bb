"""The analyst's answers that stand, kept so that each counts once and can be taken back."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, flat
from slipwatch.model.features import dense
from slipwatch.model.learners.base import labels_of
from slipwatch.model.learners.questions import UNKNOWN
from slipwatch.model.records import DAY

NEAR_DUPLICATE = 0.7  # the cosine of two texts' `features.dense` vectors
_MOST_POSTS, _MOST_UPDATES = 100_000, 5_000  # the latest are kept; older updates have long been worn down
_POST = np.dtype([("post", "i8"), ("copy", "i8"), ("label", "i1"), ("clock", "i8")])
#: How long a "yes" decides later copies. By then they tell nothing new, and a slip about a song's line would bring
#: false reports for ever. A "no" lasts.
_YES_LASTS = 2 * DAY


def repeats_in(lessons: pa.Table) -> Array:
    """Marks the lessons that only spread an answer: each is a near-duplicate of one that got it at the same moment."""
    vectors, repeats = dense(lessons), np.zeros(len(lessons), np.bool_)
    firsts: dict[tuple[int, int], list[int]] = defaultdict(list)
    for row, act in enumerate(zip(flat(lessons["answered"]).tolist(), labels_of(lessons).tolist(), strict=True)):
        repeats[row] = (vectors[firsts[act]] @ vectors[row] >= NEAR_DUPLICATE).any()
        firsts[act] += [] if repeats[row] else [row]
    return repeats


class _Latest:
    """The latest rows, up to a number. There is room after them, so that adding one does not copy the rest."""

    def __init__(self, rows: Array, most: int) -> None:
        self._room, self._end, self._most = rows, len(rows), most

    @property
    def rows(self) -> Array:
        return self._room[max(self._end - self._most, 0) : self._end]

    def add(self, post: int, copy: int, label: int, clock: int) -> None:
        if self._end == len(self._room):
            rows = self.rows
            self._room, self._end = np.zeros(2 * len(rows) + 1, rows.dtype), len(rows)
            self._room[: len(rows)] = rows
        self._room[list(_POST.names or ())][self._end] = post, copy, label, clock
        self._end += 1

    def remove(self, post: int) -> Array:
        """Gives the rows that it has taken out."""
        rows = self.rows
        if not (own := rows["post"] == post).any():
            return rows[:0]
        self._room = rows[~own]
        self._end = len(self._room)
        return np.asarray(rows[own])


class StandingAnswers:
    """The hashes of every answered post, and for each answer that taught the learner, the `update` that it made."""

    def __init__(self, update: np.dtype[np.void]) -> None:
        self.restore({"answered": np.zeros(0, _POST), "taught": np.zeros(0, [*_POST.descr, ("update", update)])})

    def about(self, copies: Array, clocks: Array) -> Array:
        """For each post, the latest answer about a copy of it, if that still holds, or UNKNOWN."""
        labels, latest_first = np.full(len(copies), UNKNOWN, np.int8), self._posts.rows[::-1]
        found = pc.index_in(copies, pa.array(np.ascontiguousarray(latest_first["copy"])))
        rows, answers = np.flatnonzero(flat(found.is_valid())), latest_first[flat(found.drop_null())]
        labels[rows] = np.where(
            answers["label"] & (clocks[rows] > answers["clock"] + _YES_LASTS), UNKNOWN, answers["label"]
        )
        return labels

    def add(self, post: int, copy: int, label: int, clock: int, is_repeat: bool) -> Array:
        """Gives room for the answer's update: one row, or none for a repeat or if a copy has taught the same."""
        self._posts.add(post, copy, label, clock)
        taught = self._taught.rows
        if is_repeat or (taught["label"][taught["copy"] == copy] == label).any():
            return taught["update"][:0]
        self._taught.add(post, copy, label, clock)
        return self._taught.rows["update"][-1:]

    def withdraw(self, post: int) -> Array:
        """Forgets the answer about a post. Gives the update that it made: one row, or none."""
        self._posts.remove(post)
        return self._taught.remove(post)["update"]

    def save(self) -> Arrays:
        return {"answered": self._posts.rows, "taught": self._taught.rows}

    def restore(self, saved: Arrays) -> None:
        self._posts, self._taught = _Latest(saved["answered"], _MOST_POSTS), _Latest(saved["taught"], _MOST_UPDATES)
