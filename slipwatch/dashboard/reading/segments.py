"""Segments as tables of posts with their decisions. The most recently used stay in memory."""

import threading
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache

from slipwatch.dashboard.reading.words import WordIndex
from slipwatch.files import avro
from slipwatch.model.identity import hash_ids
from slipwatch.model.text import prepare
from slipwatch.workspace.manifest import Segment
from slipwatch.workspace.segments import read_hashes, read_part
from slipwatch.workspace.store import Workspace

_MOST_BYTES = 1 << 30  # about 2.5 million short posts


class _Held(NamedTuple):
    posts: pa.Table
    words: WordIndex


class SegmentCache:
    """The most recently used segments, as tables. Any thread may call it."""

    def __init__(self, workspace: Workspace, most_bytes: int = _MOST_BYTES) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._held: LRUCache[Segment, _Held] = LRUCache(
            most_bytes, lambda held: min(held.posts.nbytes + held.words.nbytes, most_bytes)
        )

    def posts(self, segment: Segment) -> pa.Table:
        """Decisions, with the archive's columns, `clean` and `copy`. A forgotten post's text is empty."""
        return self._load(segment).posts

    def words(self, segment: Segment) -> WordIndex:
        """The index of those posts."""
        return self._load(segment).words

    def _load(self, segment: Segment) -> _Held:
        with self._lock:
            held = self._held.get(segment)
        if held is None:
            posts = _join(*(read_part(self._workspace, segment, part) for part in ("decisions", "archive")))
            held = _Held(posts, WordIndex(posts["clean"]))
            with self._lock:
                self._held[segment] = held
        return held

    def find(self, segments: Sequence[Segment], ids: Sequence[str]) -> list[pa.Table]:
        """The rows with these ids. Stops at the segment that holds the last of them."""
        wanted, left, found = pa.array(ids, pa.string()), len(set(ids)), []
        for segment in segments:
            if left <= 0:
                break
            if segment not in self._held and not np.isin(hash_ids(wanted), read_hashes(self._workspace, segment)).any():
                continue
            table = self.posts(segment)
            rows = pc.indices_nonzero(pc.is_in(table["id"], wanted))
            found.append(table.take(rows))
            left -= len(rows)
        return found

    def keep_only(self, segments: Collection[Segment]) -> None:
        """Drops the other segments. A rewritten segment differs in value, so this is how erased text leaves memory."""
        with self._lock:
            for segment in [segment for segment in self._held if segment not in segments]:
                del self._held[segment]


def no_posts() -> pa.Table:
    """An empty table with the columns of `SegmentCache.posts`."""
    return _join(avro.empty_table("decisions"), avro.empty_table("archive"))


def _join(decisions: pa.Table, archive: pa.Table) -> pa.Table:
    for name in ("text", "author", "links", "photos", "source"):
        decisions = decisions.append_column(name, archive[name])
    return prepare(decisions).drop_columns("shape").combine_chunks()
