"""Gives an item of ground truth that would confirm or report several events to those that it fits best."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from math import inf

from slipwatch.model.events.records import Event, Evidence
from slipwatch.model.events.sightings import story_hashes
from slipwatch.model.events.signs import LISTED_FROM

#: Places are too rough to prefer an event that fits by less than this.
_TIE_KM = 10.0


def lost_items(
    events: Mapping[int, Event], rivals: Iterable[tuple[Event, Collection[int]]]
) -> dict[int, frozenset[str]]:
    """For each event that has any, the ids of the items of its evidence that are of a rival instead.

    Each rival comes with the news stories among its posts, which lie at its very place. An item fits an event by its
    distance from the far edge of the event's circle, so that a wide area takes none from a village.
    """
    best: dict[str | int, float] = {}  # by an item's id, or a story's hash
    for event, stories in rivals:
        fits: dict[str | int, float] = {item.id: _fit_km(event, item) for item in _direct(event)}
        for item, km in (fits | dict.fromkeys(stories, event.radius_km)).items():
            best[item] = min(km, best.get(item, inf))

    def is_lost(event: Event, item: Evidence) -> bool:
        told = best.get(_story(item.title), inf) if item.source == "news" else inf
        return _fit_km(event, item) > min(best.get(item.id, inf), told) + _TIE_KM

    lost = {root: [item.id for item in _direct(event) if is_lost(event, item)] for root, event in events.items()}
    return {root: frozenset(ids) for root, ids in lost.items() if ids}


def borne_out(leads: Mapping[int, Event], listed: Iterable[Event]) -> set[int]:
    """The leads that ground truth makes likely: for each item that no listed event has, the likeliest that has it."""
    taken, chosen = {item.id for event in listed for item in _direct(event)}, set()
    for root, lead in sorted(leads.items(), key=lambda item: (-item[1].confidence, item[0])):
        if lead.confidence >= LISTED_FROM and (items := {item.id for item in _direct(lead)}) and not items & taken:
            taken |= items
            chosen.add(root)
    return chosen


def _direct(event: Event) -> list[Evidence]:
    return [item for item in event.evidence if item.role != "supports"]


def _fit_km(event: Event, item: Evidence) -> float:
    return item.distance_km + event.radius_km


@lru_cache(maxsize=1 << 16)
def _story(title: str) -> int:
    return int(story_hashes([title])[0])
