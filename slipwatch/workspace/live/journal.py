"""The journal: posts that wait for their window, their provisional decisions, and each source's cursors.

It is one SQLite file, so that posts and the cursor that lies past them are stored in one transaction. A post leaves
only after its final decision is committed; if the process dies in between, the next run drops it as a duplicate.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from slipwatch.files.storage import storage_for
from slipwatch.formats.readers.drafts import Deletion
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.records import LABELLED_POST, PLACE, POST, Reject
from slipwatch.workspace.live.status import Gap
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.tombstones import Marks

JOURNAL = "live/journal.db"
VERDICT = pa.schema(
    [
        *(("score", pa.float32()), ("relevant", pa.bool_()), ("model", pa.string()), ("places", pa.list_(PLACE))),
        *(("hazard", pa.float32()), ("literal", pa.float32()), ("stance", pa.string())),
    ]
)
PROVISIONAL = pa.schema([*zip(POST.names, POST.types, strict=True), ("arrived", pa.int64()), *VERDICT])

_MOST_GAPS = 100
_ROWS_AT_A_TIME, _REMOVED_AT_A_TIME = 10_000, 2_000
_LONGEST_TURN_SECONDS = 0.25

_TABLES = """
PRAGMA auto_vacuum = FULL;
CREATE TABLE posts (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, key TEXT, time INTEGER, account TEXT, arrived INTEGER,
    post BLOB, verdict BLOB, relevant INTEGER, judged INTEGER DEFAULT 0, UNIQUE (id, key));
CREATE INDEX by_time ON posts (time);
CREATE INDEX by_account ON posts (account);
CREATE INDEX unjudged ON posts (number) WHERE NOT judged;
CREATE INDEX relevant ON posts (number) WHERE relevant;
CREATE TABLE rejects (number INTEGER PRIMARY KEY AUTOINCREMENT, file, line, reason, raw);
CREATE TABLE deletions (number INTEGER PRIMARY KEY AUTOINCREMENT, id, author, stored);
CREATE TABLE cursors (source, name, value, PRIMARY KEY (source, name));
CREATE TABLE gaps (source, start, end, reason, PRIMARY KEY (source, start));
"""


@dataclass
class JournalEntry:
    """What one source has brought since the last. A cursor that is None is dropped."""

    source: str
    posts: pa.Table = field(default_factory=LABELLED_POST.empty_table)
    rejects: list[Reject] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    cursors: dict[str, Any] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True)
class Journal:
    """The journal's file, for any thread or process. A post's `number` is its place in order of arrival."""

    path: str

    @classmethod
    def of(cls, workspace: Workspace) -> "Journal":
        """A workspace's journal, which need not exist."""
        return cls(workspace.path(JOURNAL))

    def exists(self) -> bool:
        return Path(self.path).is_file()

    def create(self) -> "Journal":
        """Makes the file unless it exists. It appears whole, so that no reader finds it without its tables."""
        if not self.exists():
            with closing(sqlite3.connect(":memory:")) as db:
                db.executescript(_TABLES)
                storage_for(self.path).write(self.path, db.serialize())
        return self

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """There is no write-ahead log, since one would keep deleted text."""
        try:
            with closing(sqlite3.connect(f"{Path(self.path).as_uri()}?mode=rw", timeout=30, uri=True)) as db, db:
                db.execute("PRAGMA secure_delete = ON")
                yield db
        except sqlite3.Error as error:
            raise SlipwatchError(f"{self.path}: {error}") from error

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._open() as db:
            return db.execute(query, values).fetchall()

    def store(self, entry: JournalEntry, now: int) -> int:
        """Stores an entry, all or nothing. Returns how many of the posts were new."""
        rows = [
            (post["id"], post["key"], post["time"], _account(post["author"]), now, msgspec.msgpack.encode(post))
            for post in entry.posts.to_pylist()
        ]
        with self._open() as db:
            insert = "INSERT OR IGNORE INTO posts (id, key, time, account, arrived, post) VALUES (?, ?, ?, ?, ?, ?)"
            added = db.executemany(insert, rows).rowcount
            db.executemany("INSERT INTO rejects VALUES (NULL, ?, ?, ?, ?)", map(_storable, entry.rejects))
            deletions = list(map(_storable, entry.deletions))
            ids, authors = [id_ for id_, _ in deletions if id_], [author for id_, author in deletions if not id_]
            notices: list[tuple[object, ...]] = [(gone, None, True) for gone in _forget(db, ids, authors)]
            notices += [(*deletion, False) for deletion in deletions]
            db.executemany("INSERT INTO deletions VALUES (NULL, ?, ?, ?)", notices)
            for name, value in zip(map(os.fsencode, entry.cursors), entry.cursors.values(), strict=True):
                db.execute("DELETE FROM cursors WHERE source = ? AND name = ?", (entry.source, name))
                if value is not None:
                    db.execute("INSERT INTO cursors VALUES (?, ?, ?)", (entry.source, name, msgspec.json.encode(value)))
            for gap in entry.gaps:
                db.execute("REPLACE INTO gaps VALUES (?, ?, ?, ?)", msgspec.structs.astuple(gap))
                db.execute("DELETE FROM gaps WHERE rowid <= (SELECT max(rowid) FROM gaps) - ?", (_MOST_GAPS,))
        return added

    def cursors(self, source: str) -> dict[str, Any]:
        """Where a source goes on."""
        rows = self._rows("SELECT name, value FROM cursors WHERE source = ?", source)
        return {os.fsdecode(name): msgspec.json.decode(value) for name, value in rows}

    def gaps(self) -> list[Gap]:
        """The latest gaps, oldest first."""
        return [Gap(*row) for row in self._rows("SELECT * FROM gaps ORDER BY end")]

    def count(self) -> int:
        """How many posts wait."""
        return int(self._rows("SELECT count(*) FROM posts")[0][0])

    def unjudged(self, most: int) -> tuple[list[int], pa.Table]:
        """The newest posts that need a provisional decision, and their numbers."""
        rows = self._rows("SELECT number, post FROM posts WHERE NOT judged ORDER BY number DESC LIMIT ?", most)
        return [number for number, _ in rows], _posts(rows)

    def set_verdicts(self, numbers: Sequence[int], verdicts: pa.Table) -> None:
        """Stores provisional decisions, row for row."""
        rows = zip(verdicts.select(VERDICT.names).to_pylist(), numbers, strict=True)
        values = [(msgspec.msgpack.encode(verdict), verdict["relevant"], number) for verdict, number in rows]
        with self._open() as db:
            db.executemany("UPDATE posts SET verdict = ?, relevant = ?, judged = 1 WHERE number = ?", values)

    def doubt(self, newest: int) -> None:
        """Marks the newest posts to be judged again. They keep their verdicts until then."""
        self._rows("UPDATE posts SET judged = 0 WHERE number > (SELECT max(number) FROM posts) - ?", newest)

    def provisional(self, limit: int, only_relevant: bool = False) -> pa.Table:
        """The latest posts that have a verdict, with it."""
        condition, decode = "relevant" if only_relevant else "verdict NOT NULL", msgspec.msgpack.decode
        query = f"SELECT post, verdict, arrived FROM posts WHERE {condition} ORDER BY number DESC LIMIT ?"
        rows = [{**decode(post), **decode(verdict), "arrived": at} for post, verdict, at in self._rows(query, limit)]
        return pa.Table.from_pylist(rows, PROVISIONAL)

    def due(self, until: int, window: int, most: int) -> list[list[int]]:
        """The numbers, in parts, of the posts before `until`: the earliest `most`, and the rest of their window."""
        for (edge,) in self._rows("SELECT time FROM posts WHERE time < ? ORDER BY time LIMIT 1 OFFSET ?", until, most):
            until = edge // window * window + window
        numbers = sorted(number for (number,) in self._rows("SELECT number FROM posts WHERE time < ?", until))
        return [numbers[start : start + _ROWS_AT_A_TIME] for start in range(0, len(numbers), _ROWS_AT_A_TIME)]

    def read(self, numbers: Sequence[int]) -> pa.Table:
        """Reads these posts, but for those that have been deleted meanwhile."""
        return _posts(self._rows(f"SELECT number, post FROM posts WHERE {_AMONG}", _listed(numbers)))

    def with_ids(self, key: str, ids: Sequence[str]) -> pa.Table:
        """The key's posts that came with one of the ids, whether or not they were given a suffix."""
        query = "SELECT number, post FROM json_each(?) AS wanted CROSS JOIN posts WHERE posts.key = ? AND posts.id"
        both = f"{query} = value UNION {query} BETWEEN value || '~' AND value || '~g'"
        return _posts(self._rows(both, *2 * (_listed(ids), key)))

    def remove(self, parts: Sequence[Sequence[int]]) -> None:
        """Removes posts, a few at a time, so that new ones are stored and shown meanwhile.

        SQLite keeps no queue for its lock. Whoever finds it taken tries again after about as long as it has waited.
        """
        numbers, held = list(chain.from_iterable(parts)), 0.0
        for start in range(0, len(numbers), _REMOVED_AT_A_TIME):
            time.sleep(min(2 * held, _LONGEST_TURN_SECONDS))
            began = time.monotonic()
            self._rows(f"DELETE FROM posts WHERE {_AMONG}", _listed(numbers[start : start + _REMOVED_AT_A_TIME]))
            held = time.monotonic() - began

    @contextmanager
    def rejects(self) -> Iterator[list[Reject]]:
        """Gives the rejects, which leave the journal if the block ends well."""
        with self._handing_over("rejects") as rows:
            yield [Reject(*row) for row in rows]

    @contextmanager
    def deletions(self) -> Iterator[tuple[list[Deletion], list[str]]]:
        """The feeds' notices, and the ids that they took from the journal. They leave it if the block ends well."""
        with self._handing_over("deletions") as rows:
            notices = [Deletion(id_, author) for id_, author, _ in rows]
            yield notices, [id_ for id_, _, stored in rows if stored]

    @contextmanager
    def _handing_over(self, table: str) -> Iterator[list[Any]]:
        rows = self._rows(f"SELECT * FROM {table} ORDER BY number")
        yield [row[1:] for row in rows]
        if rows:
            self._rows(f"DELETE FROM {table} WHERE number <= ?", rows[-1][0])

    def has_rejects(self) -> bool:
        return bool(self._rows("SELECT 1 FROM rejects LIMIT 1"))

    def forget(self, ids: Iterable[str], authors: Iterable[str]) -> list[str]:
        """Erases waiting posts by id or author, and returns their ids."""
        with self._open() as db:
            return _forget(db, list(ids), list(authors))

    def copy(self) -> bytes:
        """The database as one consistent file."""
        with self._open() as db:
            db.execute("BEGIN")
            return db.serialize()


_AMONG = "number IN (SELECT value FROM json_each(?))"


def _listed(values: Sequence[object]) -> str:
    return msgspec.json.encode(values).decode()


def _storable(record: Reject | Deletion) -> list[Any]:
    """JSON and file names can hold characters that UTF-8 cannot."""
    return [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in astuple(record)]


def _account(author: str | None) -> str | None:
    return author and author.lower().removeprefix("@")


def _posts(rows: Iterable[tuple[int, bytes]]) -> pa.Table:
    return pa.Table.from_pylist([msgspec.msgpack.decode(post) for _, post in rows], LABELLED_POST)


def _forget(db: sqlite3.Connection, ids: Sequence[str], authors: Sequence[str | None]) -> list[str]:
    gone, accounts = [], list(map(_account, authors))
    for column, values in (("id", ids), ("account", accounts)):
        if values:
            query = f"DELETE FROM posts WHERE {column} IN (SELECT value FROM json_each(?)) RETURNING id"
            gone += [id_ for (id_,) in db.execute(query, (_listed(values),))]
    if (ids or authors) and (rejects := db.execute("SELECT number, reason, raw FROM rejects").fetchall()):
        table = pa.table(list(zip(*rejects, strict=True)), names=["number", "reason", "raw"])
        erased = Marks.of(ids, filter(None, accounts)).admit_rejects(table).to_pylist()
        changed = [row for row, (_, _, raw) in zip(erased, rejects, strict=True) if row["raw"] != raw]
        db.executemany("UPDATE rejects SET reason = :reason, raw = :raw WHERE number = :number", changed)
    return gone


def provisional(workspace: Workspace, limit: int = 200, only_relevant: bool = False) -> pa.Table:
    """The latest provisional decisions, newest first."""
    journal = Journal.of(workspace)
    return journal.provisional(limit, only_relevant) if journal.exists() else PROVISIONAL.empty_table()


def forget_waiting(workspace: Workspace, ids: Iterable[str] = (), authors: Iterable[str] = ()) -> list[str]:
    """Erases posts that wait for their window, and returns their ids."""
    journal = Journal.of(workspace)
    return journal.forget(ids, authors) if journal.exists() else []


def journal_bytes(workspace: Workspace) -> bytes | None:
    """A consistent copy, even while `watch` writes. A backup takes it before it reads the manifest."""
    journal = Journal.of(workspace)
    return journal.copy() if journal.exists() else None
