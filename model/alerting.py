"""What people should be told about events, given what they have been told already."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from slipwatch.model import geo
from slipwatch.model.events import Event
from slipwatch.model.events.spots import WIDE_KM
from slipwatch.model.records import DAY, HOUR, MINUTE

Sensitivity = Literal["low", "medium", "high"]
Kind = Literal["alert", "update", "cancel"]

#: The chance of being right at which an event is worth an alert.
THRESHOLDS: dict[Sensitivity, float] = {"low": 0.8, "medium": 0.6, "high": 0.35}
#: An event whose last post is older than this is history, and raises no first alert.
NEWS_SPAN = 7 * DAY
_RANKS = {"dismissed": 0, "unverified": 0, "reported": 1, "confirmed": 2}
_UPDATE_PAUSE = HOUR
_CLOSING = 15 * MINUTE  # ample time for a window that has ended to be committed


class ToldEvent(Struct, frozen=True):
    """An event as it was told. It has no post's text, author or id, so a deletion need not reach it."""

    id: str
    key: str
    name: str
    country: str
    lat: float
    lon: float
    radius_km: float
    start: int
    end: int
    status: str
    confidence: float
    post_count: int
    texts: int
    authors: int
    deaths: int | None
    provisional: bool
    #: None in what was told in format 1.
    occurred: int | None = None
    occurred_precision: str = "day"
    region: str = ""
    category: str = "unknown"
    trigger: str = "unknown"
    missing: int | None = None
    injured: int | None = None

    @classmethod
    def of(cls, event: Event) -> "ToldEvent":
        fields = {name: getattr(event, name) for name in cls.__struct_fields__}
        return replace(cls(**fields), lat=round(event.lat, 2), lon=round(event.lon, 2))


class Notice(Struct, frozen=True):
    """One thing told about one event. `earlier` has the id and time of those that it replaces."""

    id: str
    kind: Kind
    time: int
    event: ToldEvent
    why: str = ""
    earlier: tuple[tuple[str, int], ...] = ()
    number: int = 1


class Inventory(Protocol):
    """What the policy reads of a `Ledger`."""

    events: list[Event]

    def event(self, spelt: str, /) -> Event | None: ...

    def linked_posts(self, spelt: str, /) -> Collection[object]: ...


class Changes(NamedTuple):
    notices: list[Notice]
    #: For each event that now goes by another id, that id.
    renamed: dict[str, str]


@dataclass(frozen=True)
class Policy:
    sensitivity: Sensitivity
    area: geo.Area | None
    window: int

    def changes(self, ledger: Inventory, told: Mapping[str, Notice], now: int) -> Changes:
        """`told` has each event's latest notice."""
        recent = {event.id: event for event in ledger.events if event.id not in told and event.end > now - NEWS_SPAN}
        notices, renamed = list[Notice](), dict[str, str]()
        for old_id, last in told.items():
            event = ledger.event(old_id)
            if (
                event is None
                and last.event.provisional
                and last.kind != "cancel"
                and not len(ledger.linked_posts(old_id))
            ):
                event = _successor(last.event, list(recent.values()))
                # While its window is open, a post that is being judged again is out of sight for a moment.
                if event is None and now <= last.time + self.window + _CLOSING:
                    continue
            if event is not None and event.id != old_id:
                if last.kind == "cancel":
                    continue
                is_told = event.id in told or event.id in renamed.values()
                renamed[old_id] = event.id
                recent.pop(event.id, None)
                if is_told:
                    continue
            notices += self._follow_up(last, event, now)
        notices += [_first(event, now) for event in recent.values() if self._merits(event, now)]
        return Changes(notices, renamed)

    def _merits(self, event: Event, now: int) -> bool:
        if event.status == "dismissed" or event.confidence < THRESHOLDS[self.sensitivity]:
            return False
        if event.end <= now - NEWS_SPAN:
            return False
        return self.area is None or bool(self.area.contains([event.lat], [event.lon], [event.country])[0])

    def _follow_up(self, last: Notice, event: Event | None, now: int) -> Iterator[Notice]:
        if last.kind == "cancel":
            if event is not None and self._merits(event, now):
                yield _next(last, "alert", ToldEvent.of(event), "It was cancelled, and stands again", now)
        elif event is None:
            yield _next(last, "cancel", last.event, "None of its reports stands any more", now)
        elif event.status == "dismissed":
            yield _next(last, "cancel", ToldEvent.of(event), "An analyst dismissed it", now)
        elif _RANKS[event.status] > _RANKS[last.event.status]:
            why = "It is now confirmed" if event.status == "confirmed" else "It is now in the news"
            yield _next(last, "update", ToldEvent.of(event), why, now)
        elif _is_corrected(last.event, event):
            yield _next(last, "update", ToldEvent.of(event), "An analyst has corrected it", now)
        elif now >= last.time + _UPDATE_PAUSE and (why := _escalation(last.event, event)):
            yield _next(last, "update", ToldEvent.of(event), why, now)


def _first(event: Event, now: int) -> Notice:
    return Notice(f"{event.id}-1-alert", "alert", now, ToldEvent.of(event))


def _next(last: Notice, kind: Kind, event: ToldEvent, why: str, now: int) -> Notice:
    earlier = () if kind == "alert" else (*last.earlier, (last.id, last.time))
    return Notice(f"{event.id}-{last.number + 1}-{kind}", kind, now, event, why, earlier, last.number + 1)


def _distance(told: ToldEvent, event: Event) -> float:
    return float(geo.distance_km(told.lat, told.lon, event.lat, event.lon))


def _is_corrected(told: ToldEvent, event: Event) -> bool:
    """Whether a person has set a fact that differs from what was told."""
    differs = {toll: getattr(told, toll) != event.toll(toll) for toll in ("deaths", "missing", "injured")}
    differs |= {"occurred": told.occurred not in (None, event.occurred), "place": _distance(told, event) > 2}
    return any(source.by and differs.get(source.fact) for source in event.sources)


def _escalation(told: ToldEvent, event: Event) -> str:
    if event.deaths and event.deaths >= 2 * (told.deaths or 0):
        return "Posts now quote more deaths" if told.deaths else "Posts now quote deaths"
    if told.deaths and event.deaths is not None and 2 * event.deaths <= told.deaths:
        return "Posts now quote fewer deaths"
    if event.texts >= 10 * max(told.texts, 1):
        return "Reports have grown tenfold"
    if event.radius_km <= WIDE_KM < told.radius_km / 2:
        return "Its place is now known more closely"
    if _distance(told, event) > told.radius_km + event.radius_km + 2:
        return "Its place has changed"
    return ""


def _successor(told: ToldEvent, events: Sequence[Event]) -> Event | None:
    """The post that opened an event may be judged irrelevant when its window closes, while the incident stands."""
    near = [
        event
        for event in events
        if event.key == told.key
        and abs(event.start - told.start) < DAY
        and _distance(told, event) <= told.radius_km + min(event.radius_km, WIDE_KM) + 2
    ]
    return min(near, key=lambda event: _distance(told, event), default=None)
