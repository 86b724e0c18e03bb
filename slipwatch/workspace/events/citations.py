"""The posts that events rest on, with their words and addresses, for exports, alerts and the briefing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.formats.links import links_in, original_of
from slipwatch.model.events import Event
from slipwatch.model.identity import original_hashes
from slipwatch.workspace.events.reader import EventReader
from slipwatch.workspace.live import journal
from slipwatch.workspace.segments import holders
from slipwatch.workspace.tombstones import tombstones

_OPEN_POSTS = 2000
_FOR_A_FACT = 3
_CITED = ["id", "key", "time", "author", "text", "source", "links", "photos"]


class Citation(NamedTuple):
    id: str
    time: int
    author: str | None
    text: str
    #: Of the post itself, or else of what it links to.
    link: str | None
    photo: str | None


class Cited(NamedTuple):
    """Of one event. A post that has been erased, or whose deletion is waiting, is left out."""

    opening: list[Citation]
    by_fact: dict[str, list[Citation]]

    def links(self) -> list[str]:
        posts = [*self.opening, *(post for posts in self.by_fact.values() for post in posts)]
        return list(dict.fromkeys(post.link for post in posts if post.link))


def open_posts(reader: EventReader) -> pa.Table:
    """The relevant posts whose window has not closed. Read them before the manifest, which they enter first."""
    return journal.provisional(reader.workspace, _OPEN_POSTS, only_relevant=True)


def cite(reader: EventReader, events: Sequence[Event]) -> dict[str, Cited]:
    """By the event's id: its first independent reports, and the first few posts behind each fact."""
    opening = {event.id: reader.ledger.members(event.id).opening for event in events}
    wanted = defaultdict[str, set[str]](set)
    for event in events:
        wanted[event.key].update(opening[event.id], *(source.posts[:_FOR_A_FACT] for source in event.sources))
    found = {key: _citations(reader, key, sorted(ids)) for key, ids in wanted.items()}

    def known(event: Event, ids: Sequence[str]) -> list[Citation]:
        return [found[event.key][id] for id in ids if id in found[event.key]]

    return {
        event.id: Cited(
            known(event, opening[event.id]), {one.fact: known(event, one.posts[:_FOR_A_FACT]) for one in event.sources}
        )
        for event in events
    }


def _citations(reader: EventReader, key: str, ids: list[str]) -> dict[str, Citation]:
    workspace, wanted = reader.workspace, pa.array(ids, pa.string())
    tables = [_with_ids(open_posts(reader), wanted)]
    held = holders(workspace, workspace.manifest().holding("ids", key), original_hashes(wanted))
    tables += [_with_ids(reader.stored(segment, "archive"), wanted) for segment, _ in held]
    posts = pa.concat_tables(tables, promote_options="default")
    posts = tombstones(workspace).admit(posts.filter((pc.field("key") == key) & (pc.field("text") != "")))
    return {
        post["id"]: Citation(
            **{name: post[name] for name in ("id", "time", "author", "text")},
            link=original_of(post) or next(iter(links_in(post)), None),
            photo=next(iter(post["photos"] or ()), None),
        )
        for post in posts.to_pylist()
    }


def _with_ids(posts: pa.Table, ids: pa.Array) -> pa.Table:
    return posts.select(_CITED).filter(pc.is_in(posts["id"], ids))
