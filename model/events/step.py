"""The step that groups posts into events."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.batch import Arrays, Batch
from slipwatch.model.compiled import Array, flat, whole
from slipwatch.model.events.fit import Scale
from slipwatch.model.events.linking import LINK, enter_events, link_posts
from slipwatch.model.events.memory import EVENT, Memory
from slipwatch.model.events.roles import FOLLOW_UP, ROLES
from slipwatch.model.events.sightings import Sightings, or_null, read_sightings
from slipwatch.model.events.spots import spots_of
from slipwatch.model.facts.roads import read_road
from slipwatch.model.facts.vocabulary import TRIGGERS, WEATHER
from slipwatch.model.records import DAY
from slipwatch.model.topic import Topic

_ROLES = pa.array(ROLES)
#: For each trigger, a bit for the earth's shaking or for the weather: one incident does not come of both.
_ORIGINS = np.array([(name == "earthquake") + 2 * (name in WEATHER) for name in TRIGGERS])


class Grouping:
    """Adds the records `events`: a row for each incident in each relevant post, with the event that it belongs to.

    A post that is answered "yes" later gets its rows then. One that is answered "no" later keeps them, and is left
    out when events are read, so that the answer can be taken back.
    """

    def __init__(self, topic: Topic) -> None:
        self._topic, self._memory = topic, Memory.empty()
        self._scale = Scale(float(topic.events.reach_km), float(topic.events.quiet_days * DAY))

    def advance(self, batch: Batch) -> Batch:
        posts, lessons = batch.posts, batch.lessons
        scores = np.where(flat(posts["answer"].is_valid()), np.float32(1), flat(posts["score"]))
        tables = []
        if len(lessons):
            agreed = flat(pc.fill_null(lessons["label"], False))
            tables.append(self.link(batch.key, lessons, agreed, np.ones(len(lessons), np.float32), answered=True))
        tables.append(self.link(batch.key, posts, flat(posts["counted"]), scores))
        return batch.with_records(events=pa.concat_tables(tables))

    def link(self, key: str, posts: pa.Table, counted: Array, scores: Array, answered: bool = False) -> pa.Table:
        """The rows of those posts that are `counted`. `read_sightings` lists the columns that they need."""
        seen = read_sightings(key, posts, np.flatnonzero(counted), self._topic)
        links = _links(seen)
        firm = flat(posts["answer"].is_valid())[seen.rows] if "answer" in posts.column_names else False
        firm = np.full(len(links), answered) | firm
        link_posts(self._memory, links, seen.spots, seen.wordings, self._scale)
        columns = {
            **seen.columns,
            **{name: or_null(links[name]) for name in ("event", "absorbs")},
            **{name: pa.array(np.ascontiguousarray(links[name])) for name in ("recalled", "borrowed", "overshadowed")},
            **self._roads(posts, seen, seen.claims["road"] & links["early"]),
            "role": _ROLES.take(pa.array(links["role"])),
            "copy_of": or_null(links["original"] * (links["original"] != links["hash"])),
            "score": pa.array(scores[seen.rows]),
            "answered": pa.repeat(answered, len(links)),
            "firm": pa.array(firm),
        }
        return pa.table(columns)

    def _roads(self, posts: pa.Table, seen: Sightings, wanted: Array) -> dict[str, pa.Array]:
        texts, routes = posts["text"].take(seen.rows[wanted]).to_pylist(), seen.claims["route"][wanted].tolist()
        found = [read_road(text, route, self._topic) for text, route in zip(texts, routes, strict=True)]
        at = pa.array(wanted.cumsum() - 1, mask=~wanted)
        return {
            name: pa.array([pair[side] for pair in found], pa.string()).take(at)
            for side, name in enumerate(("road", "marker"))
        }

    def pin(self, event: int, lat: float, lon: float, radius_km: float, country: str, first: int, last: int) -> None:
        """Keeps an event at the analyst's place, and creates it if it is not known.

        It then takes no report that is finer than a vague place, and no other event absorbs it.
        """
        place = {"name": "", "kind": "point", "region": "", "chance": 1.0, "country": country}
        place |= {"lat": float(lat), "lon": float(lon), "radius_km": float(radius_km)}
        entered = np.zeros(1, EVENT)
        entered["id"], entered["first"], entered["last"], entered["pinned"] = event, first, last, True
        entered["spot"] = spots_of(pa.Table.from_pylist([place]))
        enter_events(self._memory, entered)

    def unpin(self, event: int) -> None:
        events = self._memory.events
        events["pinned"][events["id"] == event] = False

    def resume(self, rows: pa.Table) -> None:
        """Takes up the events of rows that are stored already, so that later posts join them under the same ids."""
        told = rows.filter(pc.field("role").isin(ROLES[: FOLLOW_UP + 1]) & pc.field("copy_of").is_null())
        told = told.filter(pc.field("event").is_valid() & pc.field("lat").is_valid()).sort_by("radius_km")
        times = flat(told["time"].cast(pa.int64()))
        ids, finest, which, counts = np.unique(flat(told["event"]), True, True, True)
        entered = np.zeros(len(ids), EVENT)
        entered["id"], entered["texts"], entered["spot"] = ids, counts, spots_of(told.take(finest))
        entered["first"] = entered["last"] = times[finest]
        np.minimum.at(entered["first"], which, times)
        np.maximum.at(entered["last"], which, times)
        enter_events(self._memory, entered[np.argsort(entered["last"], kind="stable")])
        events, merging = self._memory.events, rows.select(["absorbs", "event"]).drop_null()
        for gone, kept in zip(*merging.to_pydict().values(), strict=True):
            events["into"][events["id"] == gone] = events["serial"][events["id"] == kept].max(initial=0)

    def save(self) -> Arrays:
        return self._memory.save()

    def restore(self, saved: Arrays) -> None:
        self._memory = Memory.restore(saved)


def _links(seen: Sightings) -> Array:
    links = np.zeros(len(seen.rows), LINK)
    links["time"], links["hash"], links["role"] = flat(whole(seen.columns["time"])), seen.hashes, seen.roles
    links["occurred"] = flat(pc.coalesce(seen.columns["occurred"], seen.columns["time"]))
    for name in ("route", "category", "explicit", "fresh", "rising", "another"):
        links[name] = seen.claims[name]
    links["origin"] = _ORIGINS[seen.claims["trigger"]]
    # Today's missing are tomorrow's dead, so either figure ties a report to its event.
    links["deaths"] = np.where(seen.claims["deaths"], seen.claims["deaths"], seen.claims["missing"])
    links["victims"] = seen.claims["deaths"] + seen.claims["missing"]
    return links
