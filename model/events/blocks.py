"""The rows that `Grouping` made, a segment's worth at a time, with what it takes to find them again."""

from collections.abc import Callable, Hashable, Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import Array, flat
from slipwatch.model.events.sightings import post_hashes
from slipwatch.model.identity import hash_authors, hash_ids


def is_in(values: Array, wanted: Array) -> Array:
    """`np.isin` for hashes. It looks each value up, where numpy would sort both sides."""
    return np.asarray(pc.is_in(pa.array(values), pa.array(wanted, pa.int64())))


def ledger_rows(
    key: str,
    rows: pa.Table,
    authors: pa.Array | pa.ChunkedArray,
    provisional: bool = False,
    deleted: Array | bool = False,
) -> pa.Table:
    """A key's `events` records with their posts' authors, as a ledger holds them."""
    added = {
        "key": pa.repeat(key, len(rows)),
        "author": authors,
        "account": hash_authors(authors),
        "hash": post_hashes(key, hash_ids(rows["id"])),
        "deleted": np.full(len(rows), deleted),
        "provisional": np.full(len(rows), provisional),
    }
    columns = {name: rows[name] for name in rows.column_names}
    return pa.table(dict(sorted({**columns, **added}.items())))


class RowBlock:
    """Its rows may be let go, and are then loaded again when they are needed."""

    def __init__(self, load: Callable[[], pa.Table]) -> None:
        self._load = load
        rows = load()
        self._rows: pa.Table | None = rows
        self.events, self.hashes = flat(pc.fill_null(rows["event"], 0)), flat(rows["hash"])
        self.accounts, self.answered = flat(rows["account"]), flat(rows["answered"])
        flags = flat(rows["deleted"]) + 2 * flat(rows["provisional"]) + 4 * self.answered
        #: Differs between two rows of one post that would count differently.
        self.marks = self.hashes + 3 * self.events + 5 * self.accounts + flags
        self.marks += flat(rows["score"]).view(np.int32).astype(np.int64) << 3
        self.distinct: set[int] = set(pc.unique(rows["event"].drop_null()).to_pylist())
        self.oldest: int = pc.min(rows["time"]).as_py() or 0
        self.newest: int = pc.max(rows["time"]).as_py() or 0
        merging = rows.select(["absorbs", "event"]).drop_null()
        #: Each event that was absorbed, and the one that it joined.
        self.merges: list[tuple[int, int]] = list(zip(*merging.to_pydict().values(), strict=True))

    def rows(self) -> pa.Table:
        rows = self._rows  # another thread may let go of them
        if rows is None:
            rows = self._rows = self._load()
        return rows

    def before(self, time: int) -> "RowBlock":
        return self if self.newest < time else RowBlock(lambda: self.rows().filter(pc.less(self.rows()["time"], time)))

    def let_go(self) -> None:
        self._rows = None

    def events_where(self, column: Array, values: Array) -> set[int]:
        return set(np.unique(self.events[is_in(column, values)]).tolist()) - {0}


def blocks_before(blocks: Mapping[Hashable, RowBlock], time: int) -> dict[Hashable, RowBlock]:
    """The blocks, with only their rows from before a time."""
    return {name: block.before(time) for name, block in blocks.items() if block.oldest < time}


def changed_events(old: set[RowBlock], new: set[RowBlock]) -> set[int]:
    """Those whose rows differ. A block that replaces others, as when segments are merged, mostly has the same rows."""
    changed: set[int] = set()
    for side, other in ((list(old - new), new - old), (list(new - old), old - new)):
        if side:
            known = np.concatenate([np.zeros(0, np.int64), *(block.marks for block in other)])
            differs = ~is_in(np.concatenate([block.marks for block in side]), known)
            changed.update(np.unique(np.concatenate([block.events for block in side])[differs]).tolist())
    return changed - {0}


def first_links(blocks: Iterable[RowBlock], posts: Array) -> dict[int, list[int]]:
    """For each of these posts that has joined any, the events that it joined when it was first linked."""
    first: dict[int, tuple[tuple[RowBlock, bool], list[int]]] = {}
    for block in blocks if len(posts) else ():
        rows = is_in(block.hashes, posts) & (block.events != 0)
        columns = (column[rows].tolist() for column in (block.hashes, block.answered, block.events))
        for post, answered, event in zip(*columns, strict=True):
            occasion, events = first.setdefault(post, ((block, answered), []))
            if occasion == (block, answered):
                events.append(event)
    return {post: events for post, (_, events) in first.items()}
