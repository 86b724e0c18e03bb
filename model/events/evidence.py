"""Finds the ground truth that bears on an event."""

from collections import Counter
from collections.abc import Collection
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.compiled import Array, flat
from slipwatch.model.events.records import Event, Evidence
from slipwatch.model.events.sightings import story_hashes
from slipwatch.model.events.spots import WIDE_KM
from slipwatch.model.facts.dates import NEWS_DAYS
from slipwatch.model.records import DAY
from slipwatch.model.topic import Topic
from slipwatch.model.truth import labelling

_SLACK = 3 * DAY  # the paper's window for matching posts to reports
_DATED_SLACK = {"hour": 1.5 * DAY, "day": 1.5 * DAY, "week": 7 * DAY, "month": 30 * DAY}
#: Two places that are vaguer than this together have nothing to do with each other.
_VAGUE_KM = 400
_ALIKE = 4  # times the radius
_HEAVY_RAIN_MM = 20
_MOST_OF_A_KIND = 3
_ROLES: tuple[Literal["confirms", "reports", "supports"], ...] = ("confirms", "reports", "supports")
_CONFIRMS, _REPORTS, _SUPPORTS = range(3)


class EvidenceIndex:
    """A report of the same incident confirms an event, or reports it if it is news. The rest only supports one."""

    def __init__(self, truth: pa.Table, topic: Topic) -> None:
        """`truth` has the fields of `records.Report`, located, and `country`."""
        direct = flat(pc.is_in(truth["id"], labelling(truth, topic)["id"]))
        related = flat(pc.is_in(truth["hazard"], pa.array([topic.hazard, *topic.truth.support])))
        light = pc.and_(pc.equal(truth["kind"], "rain"), pc.less(pc.fill_null(truth["size"], 0), _HEAVY_RAIN_MM))
        news = flat(pc.equal(truth["source"], "news"))
        truth = truth.append_column("role", pa.array(np.where(direct, np.where(news, _REPORTS, _CONFIRMS), _SUPPORTS)))
        self._truth = truth.filter(direct | (related & ~flat(light))).sort_by("time").combine_chunks()
        self._columns = {name: flat(self._truth[name]) for name in ("time", "end", "lat", "lon", "radius_km", "role")}
        self._columns["deaths"] = flat(pc.fill_null(self._truth["deaths"], 0))
        self._latest_end = np.maximum.accumulate(self._columns["end"])
        self._reach_km, self._quiet = topic.events.reach_km, topic.events.quiet_days * DAY

    def near(self, event: Event, own_stories: Collection[int] = ()) -> tuple[Evidence, ...]:
        """The strongest first, and the nearest few of each kind. A news story among its own posts is no evidence."""
        began, until = min(event.occurred, event.start), min(event.end, event.start + int(self._quiet))
        first = int(self._latest_end.searchsorted(began - NEWS_DAYS * DAY))
        stop = int(self._columns["time"].searchsorted(until + _SLACK))
        if first >= stop:
            return ()
        reports = {name: column[first:stop] for name, column in self._columns.items()}
        km = geo.distance_km(event.lat, event.lon, reports["lat"], reports["lon"])
        same = (reports["role"] != _SUPPORTS) & self._is_same_incident(event, reports, km)
        role, radii = np.where(same, reports["role"], _SUPPORTS), event.radius_km + reports["radius_km"]
        # A cause, or another incident of the same storm, lies at the start.
        timely = (reports["end"] >= began - _SLACK) & (reports["time"] <= until + DAY)
        rows = np.flatnonzero(same | (timely & (km <= np.minimum(radii, _VAGUE_KM) + self._reach_km)))
        found, taken = [], Counter[tuple[int, str, str]]()
        for row in rows[np.lexsort((km[rows], role[rows]))][:100]:
            (report,) = self._truth.slice(first + row, 1).to_pylist()
            abroad = "" != report["country"] != event.country != "" and km[row] > 2 * self._reach_km
            is_own = report["source"] == "news" and story_hashes([report["title"]])[0] in own_stories
            kind = role[row], report["source"], report["hazard"]
            unrelated = abroad and (radii[row] > _VAGUE_KM or reports["role"][row] != _SUPPORTS)
            if taken[kind] < _MOST_OF_A_KIND and not is_own and not unrelated:
                taken[kind] += 1
                facts = {name: report[name] for name in ("id", "source", "hazard", "time", "link", "size", "deaths")}
                title, distance = report["title"] or report["place"], round(float(km[row]), 1)
                found.append(Evidence(role=_ROLES[role[row]], distance_km=distance, title=title, **facts))
        return tuple(found)

    def _is_same_incident(self, event: Event, reports: dict[str, Array], km: Array) -> Array:
        """A state may have several slides in a day, so a wide place needs to be the report's too, or the same toll.

        Posts may come long after a slide, so where they give no date, an earlier report counts if it is of the very
        spot or has the same toll.
        """
        reach, radius, deaths = self._reach_km, reports["radius_km"], event.deaths or 0
        same_toll = (deaths > 0) & (np.abs(reports["deaths"] - deaths) <= 0.25 * np.maximum(reports["deaths"], deaths))
        precise = np.maximum(radius, event.radius_km) <= max(WIDE_KM, 2 * reach)
        inside = km <= event.radius_km + radius + reach
        # A slide that happens to lie at a state's centre says no more of the state's event than any other in it.
        same_centre = (km <= reach) & (event.radius_km <= _ALIKE * np.maximum(radius, reach))
        there = np.where(precise, km <= np.maximum(radius, event.radius_km) + reach, same_centre) | (inside & same_toll)
        is_dated = any(source.fact == "occurred" for source in event.sources)
        began, slack = (event.occurred, _DATED_SLACK[event.occurred_precision]) if is_dated else (event.start, _SLACK)
        late = (not is_dated) & ((precise & (km <= reach)) | same_toll)
        # News takes days to come, and a catalogue may take the date of the news for that of the slide.
        soon = (reports["role"] == _REPORTS) | (reports["time"] <= max(began + slack, event.start + DAY))
        return np.asarray(there & soon & ((reports["end"] >= began - slack) | late))
