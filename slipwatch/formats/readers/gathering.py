"""From a file's records to batches, which hold what was found for each role."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, TypeAlias

import pyarrow as pa

from slipwatch.formats.readers import limits, platforms
from slipwatch.formats.readers.bulk import FlatJson, FlatRows, Lines
from slipwatch.formats.readers.drafts import ACCOUNT_FIELDS, COMMENT_MARKS, PARENT_IDS, POST_NAMES, Deletion, Draft
from slipwatch.formats.readers.faults import Record, Unreadable, reject
from slipwatch.formats.readers.feeds import feed_items
from slipwatch.formats.readers.files import Input
from slipwatch.formats.readers.json_files import json_line, json_records
from slipwatch.formats.readers.names import Names, find_columns, first_of, flatten, is_blank, plain
from slipwatch.formats.readers.options import ROLES, Fields
from slipwatch.formats.readers.platforms import news, telegram
from slipwatch.formats.readers.records import RECORDS, parquet_parts
from slipwatch.formats.readers.tables import Row, table_parts
from slipwatch.formats.readers.text import BrokenLine, whole_lines
from slipwatch.formats.readers.times import join_date_and_clock, looks_like_time
from slipwatch.formats.readers.values import to_position
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.records import Reject

_MOST_COLUMNS = 20  # looked at for one role
_FEW_LINES = 128  # are read one at a time, if Arrow will not have them
_SPLIT = 8

#: One value for each post, as it was written.
Values: TypeAlias = list[Any] | pa.Array


@dataclass
class RawBatch:
    """Posts as they were written, by role. `columns`, `lines` and `raw` run in step; `names` are the fields met."""

    origin: str
    fields: Fields
    columns: dict[str, Values]
    lines: Sequence[int]
    raw: Callable[[int], object]
    names: Sequence[str]
    unread_times: Sequence[str]
    rejects: list[Reject] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)


def listed(values: Values) -> list[Any]:
    """The values as Python objects."""
    return values if isinstance(values, list) else list(values.to_pylist())


def named(fields: Fields) -> dict[str, str]:
    """The field that the user named for each role."""
    roles = dict(fields.columns) | {"key": fields.key, "label": fields.label}
    return {role: name for role, name in roles.items() if name is not None}


def key_is_author(fields: Fields) -> bool:
    """Whether the field for the key is the one named for the author or, with none named, may be the author's."""
    stated = named(fields).get("author")
    authors = (*POST_NAMES["author"], *ACCOUNT_FIELDS) if stated is None else (stated,)
    return bool(fields.key and find_columns([fields.key], {"author": authors}))


def _names(fields: Fields, usual_too: bool = True) -> Names:
    chosen = {role: [name] if name else [] for role, name in named(fields).items()}
    if not usual_too:
        return chosen
    # A column that the user gave one role is not guessed to have another.
    taken = {plain(name) for _, name in fields.columns}
    return {role: [name for name in names if plain(name) not in taken] for role, names in POST_NAMES.items()} | chosen


@lru_cache(maxsize=64)
def _layout(present: tuple[str, ...], fields: Fields, usual_too: bool = True) -> dict[str, list[str]]:
    """For each role, the fields among those `present` that may hold it."""
    layout = {role: names[:_MOST_COLUMNS] for role, names in find_columns(present, _names(fields, usual_too)).items()}
    if "text" not in layout or not usual_too:
        return layout
    found = find_columns(present, {"comment": COMMENT_MARKS, "parent": PARENT_IDS})
    if "comment" in found or (plain(layout["text"][0]) == "comment" and "parent" in found):
        if "title" not in named(fields):
            layout.pop("title", None)
        if "id" not in named(fields):
            # A parent's id still serves for the parent's own row, in which the comment's id is blank.
            own = [name for name in layout.get("id", ()) if name not in found.get("parent", ())]
            layout["id"] = own + found.get("parent", []) if own else []
    return {role: names for role, names in layout.items() if names}


def _unread_times(names: Sequence[str], layout: Mapping[str, list[str]], column: Callable[[str], Values]) -> list[str]:
    """The fields that seem to hold a time, where none has a name that is known for it."""
    used = set(chain.from_iterable(layout.values()))
    others = () if "time" in layout else (name for name in names if name not in used)
    return [name for name in others if any(map(looks_like_time, listed(column(name)[:_FEW_LINES])))]


def _by_role(layout: Mapping[str, list[str]], column: Callable[[str], Values]) -> dict[str, Values]:
    columns: dict[str, Values] = {}
    for role, names in layout.items():
        if len(names) == 1:
            columns[role] = column(names[0])
        else:
            rows = zip(*(listed(column(name)) for name in names), strict=True)
            columns[role] = list(map(join_date_and_clock if role == "time" else first_of, rows))
    if "position" in columns:
        positions = list(map(to_position, listed(columns.pop("position"))))
        for at, role in enumerate(("lon", "lat")):
            stated = listed(columns.get(role, [None] * len(positions)))
            columns[role] = [pair[at] if is_blank(own) else own for own, pair in zip(stated, positions, strict=True)]
    return columns


def _batch_of(rows: FlatRows, origin: str, fields: Fields) -> RawBatch:
    table, names = rows.table.combine_chunks(), tuple(rows.table.column_names)
    layout = _layout(names, fields)
    columns = _by_role(layout, lambda name: table[name].chunk(0)) if len(table) else {}
    return RawBatch(origin, fields, columns, rows.lines, rows.raw, names, _unread_times(names, layout, table.column))


class Gatherer:
    """Takes records one at a time. A platform's post becomes a draft, and any other is read by its fields' names."""

    def __init__(self, origin: str, fields: Fields) -> None:
        self._origin, self._fields, self._named = origin, fields, named(fields)
        self._records: list[dict[str, Any]] = []  # empty for a draft
        self._drafts: dict[int, Draft] = {}  # by row
        self._draft_roles = set(ROLES)
        self._draft_names: Sequence[str] = ()
        self._lines: list[int] = []
        self._raws: list[object] = []
        self._rejects: list[Reject] = []
        self._deletions: list[Deletion] = []
        self._size = 0

    def __len__(self) -> int:
        return len(self._lines) + len(self._rejects) + len(self._deletions)

    def is_full(self) -> bool:
        return self._size >= limits.BLOCK_BYTES or len(self) >= limits.CHUNK_ROWS

    def add(self, item: Record | Row | Reject) -> None:
        if isinstance(item, Reject):
            self._rejects.append(item)
        elif isinstance(item, Row):
            self._add_post(item.line, item.cells, item.raw)
        elif platforms.is_flat(item.value):
            self._add_post(*item)
        else:
            self._add_nested(item)

    def add_json(self, line: int, data: bytes) -> None:
        for item in json_line(self._origin, line, data):
            self.add(item)

    def _add_nested(self, item: Record) -> None:
        found = list(islice(platforms.unpack(item.value), limits.PAGE_POSTS + 1))
        if len(found) > limits.PAGE_POSTS:
            found = [Unreadable(f"the record holds more than the limit of {limits.PAGE_POSTS:,} posts")]
        for one in found:
            if isinstance(one, Unreadable):
                self._rejects.append(reject(self._origin, item.line, str(one), item.raw if len(found) == 1 else ""))
            elif isinstance(one, Deletion):
                self._deletions.append(one)
            else:
                draft, record = one
                if draft:
                    self._add_draft(draft, record)
                self._add_post(item.line, {} if draft else flatten(record), item.raw if len(found) == 1 else record)

    def _add_draft(self, draft: Draft, record: dict[str, Any]) -> None:
        self._drafts[len(self._lines)] = draft
        if not self._named:
            return
        if not all(name in record and not isinstance(record[name], dict) for name in self._named.values()):
            record = flatten(record)
        record = record | {role: value for role in ROLES if (value := getattr(draft, role)) is not None}
        self._draft_names = tuple(record)
        for role, names in _layout(self._draft_names, self._fields, False).items():
            setattr(draft, role, first_of([record[name] for name in names]))
            self._draft_roles.add(role)

    def _add_post(self, line: int, record: dict[str, Any], raw: Any) -> None:
        self._records.append(record)
        self._lines.append(line)
        self._raws.append(raw)
        if isinstance(raw, str | bytes):
            self._size += max(len(raw), len(record))
        elif isinstance(raw, dict):
            self._size += sum(len(value) for value in raw.values() if isinstance(value, str | bytes))

    def batch(self) -> RawBatch:
        names = tuple(dict.fromkeys(chain.from_iterable(self._records)))
        layout = _layout(names, self._fields)
        columns, unread = _by_role(layout, self._field), _unread_times(names, layout, self._field)
        for role in self._draft_roles if self._drafts else ():
            columns[role] = column = listed(columns.get(role, [None] * len(self._lines)))
            for row, draft in self._drafts.items():
                column[row] = getattr(draft, role)
        raw, met = self._raws.__getitem__, names or self._draft_names
        return RawBatch(
            self._origin, self._fields, columns, self._lines, raw, met, unread, self._rejects, self._deletions
        )

    def _field(self, name: str) -> list[Any]:
        return [record.get(name) for record in self._records]


def batches(file: Input, fields: Fields) -> Iterator[RawBatch]:
    """A file's records in batches of bounded size, in the order read."""
    gatherer = Gatherer(file.origin, fields)
    for item in _items(file, fields):
        if not isinstance(item, FlatRows):
            gatherer.add(item)
        if len(gatherer) if isinstance(item, FlatRows) else gatherer.is_full():
            yield gatherer.batch()
            gatherer = Gatherer(file.origin, fields)
        if isinstance(item, FlatRows):
            yield _batch_of(item, file.origin, fields)
    if len(gatherer):
        yield gatherer.batch()


def _items(file: Input, fields: Fields) -> Iterator[FlatRows | Record | Row | Reject]:
    match file.format:
        case "xml":
            return feed_items(file)
        case "gis":
            raise SlipwatchError(f"{file.origin}: it is a GIS or SQLite file; save its posts as CSV")
        case "json" if telegram.is_export(file.head):  # one object, and often far longer than a record may be
            return json_records(file, within="messages")
        case "json" | "json-lines" if news.is_gdelt(file.head):  # so that one broken headline costs one article
            return json_records(file, within="articles")
        case "json-lines":
            return _json_lines(file, fields)
        case "parquet":
            return parquet_parts(file, platforms.MARKS)
        case "table" | "xlsx":
            names = dict(_names(fields))
            if "text" not in named(fields):
                names["text"] = [*names["text"], *names["title"]]
            return table_parts(file, names, ["text"], "; name the right one with --column text=NAME")
        case other:
            return RECORDS[other](file)


def _json_lines(file: Input, fields: Fields) -> Iterator[FlatRows | Record | Reject]:
    flat, number = FlatJson(platforms.MARKS, partial(_may_be_float, fields)), 1
    for block in whole_lines(file.utf8()):
        if isinstance(block, BrokenLine):
            yield reject(file.origin, number, block.reason, block)
            number += 1
            continue
        if block.isspace():
            number += block.count(b"\n")
            continue
        lines = Lines.of(block, number)
        for part in lines.parts(limits.CHUNK_ROWS):
            yield from _in_bulk(file.origin, part, flat)
        number += len(lines)


def _may_be_float(fields: Fields, name: str) -> bool:
    """In any other role, a whole number must keep its digits."""
    return _layout((name,), fields).keys() <= {"lat", "lon"}


def _in_bulk(origin: str, lines: Lines, flat: FlatJson) -> Iterator[FlatRows | Record | Reject]:
    """Closes in on the lines that Arrow refuses, and learns from them."""
    flat.learn(lines.line(0))
    if flat.types and (rows := flat.parse(lines)):
        yield rows
    elif flat.types and len(lines) > _FEW_LINES:
        for part in lines.parts(max(len(lines) // _SPLIT + 1, _FEW_LINES)):
            yield from _in_bulk(origin, part, flat)
    else:
        for number, line in enumerate(lines, lines.first):
            if number < lines.first + _FEW_LINES:
                flat.learn(line)
            yield from json_line(origin, number, line)
