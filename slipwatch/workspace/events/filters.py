"""Chooses events, in the same way for the dashboard, exports and the briefing."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import compress
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from slipwatch.formats.readers.times import to_millis
from slipwatch.gazetteer.countries import countries, country_codes
from slipwatch.model.compiled import Array
from slipwatch.model.events import Event
from slipwatch.model.geo import Area
from slipwatch.model.text import prepare_texts

_Text = Annotated[str, Meta(min_length=1, max_length=1000)]
_Moment = Annotated[datetime, Meta(tz=True)]
_STATUS = "(unverified|reported|confirmed|dismissed)"
_NUMBER = r"-?[0-9]{1,9}(\.[0-9]+)?"
_ORDERS = {"recent": "end", "confidence": "confidence", "posts": "post_count", "occurred": "occurred"}


class EventFilter(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    since: _Moment | None = None
    until: _Moment | None = None
    place: _Text | None = None
    bbox: Annotated[str, Meta(pattern=f"^({_NUMBER},){{3}}{_NUMBER}$")] | None = None
    #: Of the topic's area. By default a briefing keeps to it, and nothing else does.
    area: Literal["in", "out", "any"] | None = None
    status: Annotated[str, Meta(pattern=f"^{_STATUS}(,{_STATUS})*$")] = "unverified,reported,confirmed"
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0
    key: _Text | None = None
    #: Words of its place, road or notes, or an id of the event or of its row in a catalogue.
    q: _Text | None = None
    category: _Text | None = None
    trigger: _Text | None = None
    assignee: _Text | None = None
    checking: bool | None = None
    catalogue: Literal["in", "out"] | None = None
    sort: Literal["recent", "confidence", "posts", "occurred"] = "recent"


def select(events: Sequence[Event], by: EventFilter, area: Area | None = None) -> list[Event]:
    """The events that pass, in the filter's order, the greatest first. With no `area`, the whole world is inside."""
    chosen = list(events)
    for passes in _tests(by):
        chosen = list(filter(passes, chosen))
    if by.area in ("in", "out"):
        chosen = list(compress(chosen, _inside(area, chosen) == (by.area == "in")))
    if by.place:
        chosen = _in_place(chosen, by.place.strip())
    if by.q:
        query = by.q.strip()
        named = [one for one in chosen if query.lower() in (one.id, *one.merged) or query == one.catalogue_id]
        chosen = named or _having(chosen, query, _description)
    return sorted(chosen, key=lambda event: (getattr(event, _ORDERS[by.sort]), event.end, event.id), reverse=True)


def _tests(by: EventFilter) -> Iterator[Callable[[Event], bool]]:
    statuses = set(by.status.split(","))
    yield lambda event: event.status in statuses and event.confidence >= by.confidence
    yield lambda event: by.key in (None, event.key) and by.checking in (None, event.checking)
    if by.since:
        since = to_millis(by.since)
        yield lambda event: event.end >= since or any(e.action == "enter" and e.time >= since for e in event.edits)
    if by.until:
        until = to_millis(by.until)
        yield lambda event: event.start <= until
    if by.bbox:
        west, south, east, north = map(float, by.bbox.split(","))
        width = east - west if east >= west else east - west + 360
        yield lambda event: south <= event.lat <= north and (event.lon - west) % 360 <= width
    if wanted := {name: _plain(text) for name in ("category", "trigger", "assignee") if (text := getattr(by, name))}:
        yield lambda event: all(_plain(getattr(event, name)) == text for name, text in wanted.items())
    if by.catalogue:
        yield lambda event: bool(event.catalogue_row) == (by.catalogue == "in")


def _inside(area: Area | None, events: Sequence[Event]) -> Array:
    if area is None:
        return np.ones(len(events), np.bool_)
    return area.contains(*([getattr(event, name) for event in events] for name in ("lat", "lon", "country")))


def _plain(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.casefold())


def country_name(code: str) -> str:
    return countries()[code].name if code in countries() else code


def place_in_full(event: Event) -> str:
    parts = (event.name, event.district, event.region, country_name(event.country))
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _description(event: Event) -> str:
    return " ".join((place_in_full(event), event.road, event.category, *(edit.note for edit in event.notes)))


def _in_place(events: list[Event], place: str) -> list[Event]:
    """Any name or code of a country gives that country. Other words must each begin a word of the event's place."""
    if country := country_codes().get(name := place.casefold().removeprefix("the ")):
        # Georgia is also a state.
        return [e for e in events if e.country == country or name in (e.name.casefold(), e.region.casefold())]
    return _having(events, place, place_in_full)


def _having(events: list[Event], query: str, describe: Callable[[Event], str]) -> list[Event]:
    """In any case, and with or without accents."""
    folded = prepare_texts([query, *map(describe, events)])["clean"].to_pylist()
    wanted, *texts = (re.findall(r"[^\W_]+", text) for text in folded)
    return [
        event
        for event, words in zip(events, texts, strict=True)
        if wanted and all(any(word.startswith(start) for word in words) for start in wanted)
    ]
