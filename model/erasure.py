"""Takes posts' text and authors out of records, and their words out of names and saved state.

A word goes unless a post that stays also uses it, so that forgetting one report does not unname a whole landslide.
Words are handled as *uses*: the hash of a word together with a number, which is the sub-event that it is part of or
the interval in which the term state last counted it.
"""

from collections.abc import Container, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, flat, whole
from slipwatch.model.identity import STAND_IN, hash_ids, is_in
from slipwatch.model.terms import spell, words_of
from slipwatch.model.text import prepare

#: The `source` of a post that was deleted. One that has only grown too old keeps its own.
DELETED = "deleted"
_GROUPS = "sub_events."

#: An Avro record's schema.
Schema = Mapping[str, Any]
# The fields that say nothing of what was written, or by whom. Every other is blanked, and so is one that is new.
_KEPT_OF_POSTS = {"id", "key", "time", "lang", "source"}
_KEPT_OF_DECISIONS = {
    *("id", "key", "time", "window", "late", "model", "score", "relevant", "asked", "answer", "hazard", "literal"),
    *("stance", "sub_event", "sub_event_name", "places"),  # the last two are erased word by word and place by place
}
_KEPT_OF_PLACES = {"name", "kind", "country", "region", "district", "lat", "lon", "radius_km", "cell", "chance"}
_KEPT_OF_SIGHTINGS = {
    *("id", "key", "time", "event", "absorbs", "role", "copy_of", "score", "answered", "firm"),
    *("recalled", "borrowed", "overshadowed", "story", "named", "explicit", "fresh"),
    *_KEPT_OF_PLACES,
}
#: What a post said of its incident. It stays in the event when the post expires, and goes when the post is deleted.
_FACTS = {
    *("deaths", "missing", "injured", "other_deaths", "found", "revised", "rising", "closure"),
    *("occurred", "precision", "category", "trigger"),
}


class Words(NamedTuple):
    """One entry for each word of each post."""

    rows: Array
    hashes: Array


def words_in(texts: pa.Array | pa.ChunkedArray) -> Words:
    rows, which, spellings = words_of(prepare(pa.table({"text": texts}))["clean"])
    return Words(rows, hash_ids(spellings)[which])


def uses_of(words: Array, numbers: Array) -> Array:
    return np.asarray(words ^ numbers * np.int64(-0x61C8864680B583EB))


def _with(table: pa.Table, **columns: pa.Array | pa.ChunkedArray) -> pa.Table:
    for name, column in columns.items():
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def _filtered(lists: pa.Array, items: pa.Array, keep: Array) -> pa.Array:
    """The lists, with those of `items` that are kept in place of their own."""
    counts = np.bincount(flat(pc.list_parent_indices(lists))[keep], minlength=len(lists))
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)).astype(np.int32), items.filter(keep))


def _blank(field: pa.Field, record: Schema) -> pa.Scalar:
    """Nothing, as the field can hold it: null, or else an empty string or list, zero or false."""
    if any(one["name"] == field.name and isinstance(one["type"], list) for one in record["fields"]):
        return pa.scalar(None, field.type)
    if pa.types.is_list(field.type):
        return pa.scalar([], field.type)
    return pa.scalar("" if field.type == pa.string() else 0).cast(field.type)


def _erase_fields(table: pa.Table, rows: Array, record: Schema, kept: Container[str]) -> pa.Table:
    """Blanks every field of the marked rows but those that are `kept`."""
    personal = (field for field in table.schema if field.name not in kept)
    return _with(table, **{one.name: pc.if_else(rows, _blank(one, record), table[one.name]) for one in personal})


def erase_posts(archive: pa.Table, rows: Array, deleted: Array, record: Schema) -> pa.Table:
    """Erases the marked rows. Those that were `deleted`, and have not just expired, say so in their `source`."""
    archive = _erase_fields(archive, rows, record, _KEPT_OF_POSTS)
    return _with(archive, source=pc.if_else(deleted, DELETED, archive["source"]))


def erase_decisions(decisions: pa.Table, rows: Array, record: Schema) -> pa.Table:
    """The marked rows keep their verdicts and the gazetteer's places, but not their authors' own positions."""
    (of_places,) = (field["type"]["items"] for field in record["fields"] if field["name"] == "places")
    lists = whole(decisions["places"])
    places, marked = pa.Table.from_struct_array(lists.flatten()), rows[flat(pc.list_parent_indices(lists))]
    keep = ~(marked & flat(pc.equal(places["kind"], "point")))
    places = (
        whole(_erase_fields(places, marked, of_places, _KEPT_OF_PLACES).to_struct_array())
        if len(places)
        else lists.flatten()
    )
    return _with(_erase_fields(decisions, rows, record, _KEPT_OF_DECISIONS), places=_filtered(lists, places, keep))


def erase_sightings(sightings: pa.Table, rows: Array, deleted: Array, record: Schema) -> pa.Table:
    """Erases the marked rows of `events`. An author's own position stays only to a kilometre, for the event's sake."""
    own = rows & flat(pc.fill_null(pc.equal(sightings["kind"], "point"), False))
    rounded = {axis: pc.if_else(own, pc.round(sightings[axis], 2), sightings[axis]) for axis in ("lat", "lon")}
    sightings = _erase_fields(_with(sightings, **rounded), rows, record, _KEPT_OF_SIGHTINGS | _FACTS)
    return _erase_fields(sightings, deleted, record, _KEPT_OF_SIGHTINGS)


def stand_ins(posts: pa.Table) -> dict[str, str]:
    """New ids for those that would give their author away.

    >>> stand_ins(pa.table({"id": ["at://did:plc:x/post/1", "17"], "author": ["did:plc:x", "7"]}))  # doctest: +ELLIPSIS
    {'at://did:plc:x/post/1': 'forgotten:...'}
    """
    posts = posts.filter(pc.and_(pc.match_substring(posts["id"], "/"), posts["author"].is_valid()))
    rows = zip(posts["id"].to_pylist(), posts["author"].to_pylist(), hash_ids(posts["id"]).view(np.uint64), strict=True)
    return {old: f"{STAND_IN}{digest:016x}" for old, author, digest in rows if author.lower() in old.lower()}


def rename(table: pa.Table, ids: dict[str, str]) -> pa.Table:
    """The same table if it has none of them."""
    if not ids or "id" not in table.column_names:
        return table
    which = pc.index_in(table["id"], pa.array(list(ids)))
    if which.null_count == len(table):
        return table
    return _with(table, id=pc.coalesce(pa.array(list(ids.values())).take(whole(which)), table["id"]))


def _name_uses(names: pa.Array, sub_events: Array) -> tuple[pa.Array, Array]:
    lists = pc.split_pattern(names, " ")
    return lists, uses_of(hash_ids(lists.flatten()), sub_events[flat(pc.list_parent_indices(lists))])


def _erase_from_names(names: pa.Array, sub_events: Array, uses: Array) -> pa.Array:
    lists, own = _name_uses(names, sub_events)
    left = pc.binary_join(_filtered(lists, lists.flatten(), ~is_in(own, uses)), " ")
    return pc.if_else(names.is_valid(), left, None)


def sub_events_of(decisions: pa.Table) -> Array:
    """0 for none."""
    return flat(pc.fill_null(decisions["sub_event"], 0))


def erase_names(decisions: pa.Table, uses: Array) -> pa.Table:
    """The same table if no name has any of them."""
    names = whole(decisions["sub_event_name"])
    left = _erase_from_names(names, sub_events_of(decisions), uses)
    return decisions if left.equals(names) else _with(decisions, sub_event_name=left)


def term_uses(saved: Arrays) -> tuple[Array, Array]:
    """The words in the term step's state, and their uses."""
    words = hash_ids(spell(saved["words"]))
    return words, uses_of(words, saved["entries"]["interval"])


def _cell_owners(saved: Arrays) -> Array:
    return np.repeat(np.arange(len(saved[f"{_GROUPS}sizes"])), saved[f"{_GROUPS}sizes"])


def _cell_uses(saved: Arrays) -> Array:
    return uses_of(hash_ids(spell(saved[f"{_GROUPS}words"])), saved[f"{_GROUPS}groups"]["id"][_cell_owners(saved)])


def sub_event_uses(saved: Arrays) -> Array:
    """Those in the classifier's state."""
    _, named = _name_uses(spell(saved[f"{_GROUPS}names"]), saved[f"{_GROUPS}groups"]["id"])
    return np.append(_cell_uses(saved), named)


def erase_state(step: str, saved: Arrays, uses: Array) -> Arrays:
    """Of all the steps, only these two keep any spelling."""
    if step == "terms":
        keep = ~is_in(term_uses(saved)[1], uses)
        return {**saved, "entries": saved["entries"][keep], "words": saved["words"][keep]}
    if step != "classifier":
        return saved
    keep, owners, groups = ~is_in(_cell_uses(saved), uses), _cell_owners(saved), saved[f"{_GROUPS}groups"].copy()
    own = {name: saved[f"{_GROUPS}{name}"][keep] for name in ("words", "terms", "weights")}
    groups["mass"] -= np.bincount(owners[~keep], saved[f"{_GROUPS}weights"][~keep], len(groups))
    sizes, names = saved[f"{_GROUPS}sizes"], saved[f"{_GROUPS}names"]
    left = _erase_from_names(spell(names), groups["id"], uses).cast(pa.binary()).to_pylist()
    own["names"] = np.array(left, f"S{names.shape[1]}").view(np.uint8).reshape(names.shape)
    own |= {"groups": groups, "sizes": np.bincount(owners[keep], minlength=len(sizes)).astype(sizes.dtype)}
    return {**saved, **{f"{_GROUPS}{name}": array for name, array in own.items()}}
