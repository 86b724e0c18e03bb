"""Events: the filtered list, one event in full, and what it might be merged with."""

import threading
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached
from msgspec import Meta
from msgspec.structs import replace

from slipwatch.alerts.outbox import history as alerts_told
from slipwatch.dashboard.pages.edits import find_event, present_edit, present_log
from slipwatch.dashboard.pages.posts import account, look_up
from slipwatch.dashboard.pages.trends import bars
from slipwatch.dashboard.pages.values import Json, Paging, Search, moment, with_moments
from slipwatch.dashboard.reading.follower import Follower, View
from slipwatch.formats.links import web_link
from slipwatch.model.compiled import flat
from slipwatch.model.events import Ledger
from slipwatch.model.events.ledger import POSTS
from slipwatch.model.geo import distance_km
from slipwatch.model.identity import hash_authors
from slipwatch.model.records import DAY, HOUR
from slipwatch.workspace.events import Event, EventFilter, history, select

_LISTED = (
    *("id", "key", "name", "kind", "country", "region", "district", "lat", "lon", "radius_km", "occurred_precision"),
    *("post_count", "texts", "authors", "confidence", "status", "deaths", "provisional", "category", "trigger"),
    *("assignee", "checking", "catalogue_row", "catalogue_id"),
)
_IN_FULL = ("cell", "merged", "reasons", "quotes", "missing", "injured", "road", "marker")
_BARS, _NEIGHBOURS, _FOUND, _AUTHORS, _QUOTED = 36, 8, 30, 5, 5


class EventChoice(EventFilter, frozen=True, kw_only=True):
    #: In place of the listed events, those that are too doubtful to list.
    leads: bool = False


class EventListing(EventChoice, frozen=True, kw_only=True):
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=5000)] = 1000


def chosen(follower: Follower, choice: EventChoice) -> list[Event]:
    """The events that pass the filter, in its order."""
    follower.view()
    reader = follower.reader
    return select(reader.leads() if choice.leads else reader.current(), choice, reader.area)


def _listed(event: Event) -> Json:
    times = {"start": moment(event.start), "end": moment(event.end), "occurred": moment(event.occurred or event.start)}
    return {name: getattr(event, name) for name in _LISTED} | times


def list_events(follower: Follower, listing: EventListing) -> Json:
    events, ledger = chosen(follower, listing), follower.reader.ledger
    shown = [_listed(event) for event in events[listing.offset : listing.offset + listing.limit]]
    outside = chosen(follower, replace(listing, area="out")) if listing.area == "in" else []
    counts = {"matching": len(events), "outside": len(outside), "total": len(ledger.events), "leads": len(ledger.leads)}
    return {"events": shown, **counts}


def _nearest(event: Event, events: list[Event], most: int) -> list[Json]:
    """The other events of its key that are nearest, where a day apart counts as 25 km."""
    others = [other for other in events if other.key == event.key and other.id != event.id]
    spans = np.array([(other.lat, other.lon, other.start, other.end) for other in others])
    lat, lon, start, end = spans.reshape(-1, 4).T
    apart = distance_km(event.lat, event.lon, lat, lon)
    days = np.maximum(np.maximum(start - event.end, event.start - end), 0) / DAY
    order = np.argsort(apart + 25 * days)[:most]
    return [_listed(others[at]) | {"distance_km": round(float(apart[at]), 1)} for at in order]


def neighbours(follower: Follower, id: str, words: Search) -> Json:
    """What an event might be merged with: the nearest of those that have these words, or this id."""
    return {"events": _nearest(find_event(follower, id), chosen(follower, EventChoice(q=words.q)), _FOUND)}


@cached(LRUCache(8), key=Ledger.members, lock=threading.Lock())
def _posts_in(ledger: Ledger, id: str) -> pa.Table:
    """An event's posts, kept because an open page asks again and again and a flood has 100,000."""
    return next(iter(ledger.posts([id]).values()), POSTS.empty_table())


def _busiest(follower: Follower, authors: pa.ChunkedArray) -> list[Json]:
    hashes = hash_authors(authors)
    accounts, counts = np.unique(hashes, return_counts=True)
    busiest = np.argsort(-counts, kind="stable")[:_AUTHORS]
    named = {authors[int((hashes == accounts[at]).argmax())].as_py(): int(counts[at]) for at in busiest}
    return [{"author": author, "posts": count, "account": account(follower, author)} for author, count in named.items()]


def _sources(follower: Follower, view: View, event: Event, posts: pa.Table) -> list[Json]:
    """Each fact's source: who set it, or how many posts gave it, and the first few of them."""
    wanted = pa.array({post for source in event.sources for post in source.posts[:_QUOTED]}, pa.string())
    rows = posts.select(["id", "key", "time"]).filter(pc.is_in(posts["id"], wanted)).to_pylist()
    found = {post["id"]: post for post in look_up(follower, view, rows)}
    return [
        {
            "fact": source.fact,
            "by": source.by,
            "count": len(source.posts),
            "posts": [found[post] for post in source.posts[:_QUOTED] if post in found],
        }
        for source in event.sources
    ]


def event_in_full(follower: Follower, id: str) -> Json:
    """One event with its sources, evidence, log and alerts."""
    view, event = follower.view(), find_event(follower, id)
    posts = _posts_in(follower.reader.ledger, event.id)
    times = flat(posts["time"])
    start = int(times.min(initial=event.start)) // HOUR * HOUR
    end = start + ((int(times.max(initial=event.end)) - start) // (HOUR * _BARS // 6) + 1) * HOUR * _BARS // 6
    ids, verdicts = {event.id, *event.merged}, ("confirm", "dismiss")
    return _listed(event) | {
        **{name: getattr(event, name) for name in _IN_FULL},
        "closure": any(quote.what == "closure" for quote in event.quotes),
        "verdict": next(
            (e.action for e in reversed(event.edits) if e.action in verdicts and e.event == event.id), None
        ),
        "sources": _sources(follower, view, event, posts),
        "news_lead_seconds": event.news_lead and event.news_lead // 1000,
        "evidence": [with_moments(item, "time") | {"link": web_link(item.link)} for item in event.evidence],
        "edits": [present_edit(edit) for edit in event.edits],
        "log": present_log(follower, history(follower.reader, event.id, limit=200)),
        "alerts": [
            with_moments(told._asdict(), "time") for told in alerts_told(follower.workspace) if told.event in ids
        ],
        "timeline": {"start": moment(start), "end": moment(end), "posts": bars(times, start, end, _BARS)},
        "busiest_authors": _busiest(follower, posts["author"].drop_null()),
        "neighbours": _nearest(event, chosen(follower, EventChoice()), _NEIGHBOURS),
    }


def event_posts(follower: Follower, id: str, page: Paging) -> Json:
    """A page of an event's posts, by time."""
    view, posts = follower.view(), _posts_in(follower.reader.ledger, find_event(follower, id).id)
    rows = posts.select(["id", "key", "time", "role", "copy"]).slice(page.offset, page.limit).to_pylist()
    return {"posts": look_up(follower, view, rows), "total": len(posts)}


def unplaced(follower: Follower, page: Paging) -> Json:
    """A page of the reports that name no place, the newest first."""
    view, posts = follower.view(), follower.reader.unplaced(page.offset + page.limit + 1)[page.offset :]
    rows = posts.select(["id", "key", "time"])[: page.limit].to_pylist()
    return {"posts": look_up(follower, view, rows), "more": len(posts) > page.limit}
