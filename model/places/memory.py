"""LITMUS's place memory: names that recent posts or ground truth have used are found again more readily."""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.batch import Arrays, Batch
from slipwatch.model.compiled import Array, flat, frozen
from slipwatch.model.places.gazetteer import POINT, SITE, Gazetteer, sites_at
from slipwatch.model.places.mentions import find_mentions, unpack
from slipwatch.model.places.output import Chosen, places_column
from slipwatch.model.places.resolve import CANDIDATE, CHOICE, resolve
from slipwatch.model.places.signs import Signs
from slipwatch.model.places.traces import MEMORY_SPAN, REPORTED, TRACE
from slipwatch.model.places.weights import WEIGHTS
from slipwatch.model.records import DAY, Report

#: Ground truth speaks for its place names this long after its event: the paper's window for labelling.
REPORT_SPAN = 3 * DAY
_REPORT_SLACK_KM = 50
_PART_ROWS = 1 << 15
_IDENTITY = ("x", "y", "z", "radius_km", "kind")
_NO_POINTS = frozen(np.zeros(1, SITE))


class PlaceMemory:
    """A step that reads the `mentions` column and adds `places`.

    `known(report)` is when a report became known, by default its own time. Reports are not part of the saved state, so
    give a restored step the same ones, and any that have come since. The `hazard` "landslide" favours the places where
    those are frequent.
    """

    def __init__(
        self,
        gazetteer: Gazetteer,
        area: geo.Area | None = None,
        reports: Sequence[Report] = (),
        known: Callable[[Report], int] = lambda report: report.time,
        hazard: str = "",
    ) -> None:
        self._gazetteer = gazetteer
        self._weights = WEIGHTS if hazard == "landslide" else WEIGHTS._replace(prone=0.0)
        self._traces = np.zeros(len(gazetteer.sites), TRACE)
        if area:
            places = gazetteer.places
            self._traces["local"] = area.contains(flat(places["lat"]), flat(places["lon"]), places["country"])
        self._reported = self._coming = _reported_places(gazetteer, reports, known)
        self._now = 0

    def advance(self, batch: Batch) -> Batch:
        # Answered posts have had their say, so they are read on a copy of the memory.
        if lessons := batch.records.get("lessons"):
            aside = copy.copy(self)
            aside._traces = self._traces.copy()
            places = aside.read(lessons, lessons["mentions"], flat(lessons["clock"]))
            batch = batch.with_records(lessons=lessons.append_column("places", places))
        return batch.with_columns(places=self.read(batch.posts, batch.posts["mentions"], flat(batch.posts["clock"])))

    def read(self, posts: pa.Table, column: pa.Array | pa.ChunkedArray, clock: Array) -> pa.Array:
        """The places of posts whose mentions are `column`, taken in turn at the times `clock`."""
        points, towns = _own_positions(self._gazetteer, posts)
        return places_column(self._gazetteer, posts, self.choose(column, clock, points), towns)

    def choose(self, column: pa.Array | pa.ChunkedArray, clock: Array, points: Array = _NO_POINTS) -> Chosen:
        """Resolves the mentions, and keeps the likely ones in the order of the text."""
        gazetteer = self._gazetteer
        mentions, offsets = unpack(column)
        if len(clock) and clock[0] < self._now:  # what seemed known by a mistyped year is not known yet
            self._traces["reported"], self._coming = 0, self._reported
        self._now = int(clock[-1]) if len(clock) else self._now
        due = np.searchsorted(self._coming["known"], self._now, "right") if len(clock) else 0
        reported, self._coming = np.split(self._coming, [due])
        world = gazetteer.readings, gazetteer.sites, self._traces
        (choices, kept), ends = np.zeros((2, len(mentions)), CHOICE), np.zeros(len(offsets), np.int32)
        readings_before = np.append(0, np.cumsum(mentions["readings"], dtype=np.int64))[offsets]
        scratch = choices, np.empty(np.diff(readings_before).max(initial=0), CANDIDATE)
        signs = np.empty((len(mentions), len(Signs._fields)), np.float32)
        resolve(
            frozen(mentions),
            offsets,
            frozen(clock),
            points,
            world,
            frozen(reported),
            self._weights,
            scratch,
            kept,
            signs,
            ends,
        )
        kept = kept[: ends[-1]]
        return Chosen(mentions.take(kept["mention"]), kept, signs[: ends[-1]], ends)

    def save(self) -> Arrays:
        rows = np.flatnonzero(self._traces["heat"] != 0)
        rows = rows[self._traces["time"][rows] + MEMORY_SPAN > self._now]
        sites = self._gazetteer.sites.take(rows)
        return {
            "edition": np.frombuffer(self._gazetteer.edition.encode(), np.uint8),
            "now": np.array([self._now]),
            "place": rows.astype(np.int32),
            **{field: sites[field].copy() for field in _IDENTITY},
            **{field: self._traces[field][rows] for field in ("time", "heat")},
        }

    def restore(self, saved: Arrays) -> None:
        """Under another gazetteer the rows mean other places, so each place is found again by its kind and circle."""
        self._now, rows = int(saved["now"][0]), saved["place"]
        if saved["edition"].tobytes() != self._gazetteer.edition.encode():
            sites = np.zeros(len(rows), SITE)
            for field in _IDENTITY:
                sites[field] = saved[field]
            rows = self._gazetteer.counterparts(sites)
        for field in ("time", "heat"):
            self._traces[field][rows[rows >= 0]] = saved[field][rows >= 0]


def locate(
    gazetteer: Gazetteer,
    posts: pa.Table,
    area: geo.Area | None = None,
    reports: Sequence[Report] = (),
    hazard: str = "",
) -> pa.Array:
    """The places of each post, row for row. The table needs `time` and `text`, and is read in order of time and id.

    This is hindsight: a report counts from three days before its event to three days after.
    """
    order = pc.sort_indices(posts, [(name, "ascending") for name in ("time", "id") if name in posts.column_names])
    posts = posts.select([name for name in ("time", "text", "locations", "lat", "lon") if name in posts.column_names])
    # All the text together may pass the 2 GB that an ordinary string column holds.
    ordered = posts.cast(posts.schema.set(1, pa.field("text", pa.large_string()))).take(order)
    memory = PlaceMemory(gazetteer, area, reports, lambda report: report.time - REPORT_SPAN, hazard)
    parts = (ordered.slice(at, _PART_ROWS).cast(posts.schema) for at in range(0, max(len(posts), 1), _PART_ROWS))
    places = [memory.read(part, find_mentions(gazetteer, part), flat(part["time"])) for part in parts]
    return pa.concat_arrays(places).take(pc.sort_indices(order))


def locate_texts(gazetteer: Gazetteer, texts: Sequence[str], area: geo.Area | None = None) -> pa.Array:
    """The places of unrelated texts, such as headlines: none has a say in another's."""
    times = np.arange(len(texts)) * MEMORY_SPAN
    return locate(gazetteer, pa.table({"time": times, "text": pa.array(texts, pa.string())}), area)


def locate_names(gazetteer: Gazetteer, names: Sequence[Sequence[str]], area: geo.Area | None = None) -> pa.Array:
    """The same for lists of what are known to be place names, such as the areas of a weather alert."""
    times, lists = np.arange(len(names)) * MEMORY_SPAN, pa.array(names, pa.list_(pa.string()))
    return locate(gazetteer, pa.table({"time": times, "text": pa.repeat("", len(names)), "locations": lists}), area)


def _own_positions(gazetteer: Gazetteer, posts: pa.Table) -> tuple[Array, Array | None]:
    """A site for each post, blank where it has no coordinates, and its nearest town's row or -1."""
    if "lat" not in posts.column_names or posts["lat"].null_count == len(posts):
        return _NO_POINTS, None
    lat, lon = flat(posts["lat"]), flat(posts["lon"])
    rows = np.flatnonzero(np.isfinite(lat + lon))
    points, towns = np.zeros(len(posts), SITE), np.full(len(posts), -1)
    towns[rows] = gazetteer.nearest_towns(lat[rows], lon[rows])
    points[rows] = sites_at(lat[rows], lon[rows])
    points["kind"][rows] = POINT
    for field in ("district", "region", "nation", "region_rarity", "nation_rarity"):
        points[field][rows] = gazetteer.sites[field][towns[rows]]
    return frozen(points), towns


def _reported_places(gazetteer: Gazetteer, reports: Sequence[Report], known: Callable[[Report], int]) -> Array:
    """The places that each report names and lies in, and their regions, in the order in which they became known."""
    reports = [report for report in reports if report.lat is not None and (report.place or report.title)]
    if not reports:
        return np.zeros(0, REPORTED)
    texts = pa.table({"text": [f"{report.place}\n{report.title}" for report in reports]})
    mentions, offsets = unpack(find_mentions(gazetteer, texts))
    counts = mentions["readings"].astype(int)
    owner = np.repeat(np.repeat(np.arange(len(reports)), np.diff(offsets)), counts)
    rows = np.repeat(mentions["first"] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    place = gazetteer.readings["place"][rows]
    lat, lon, radius = np.array([(report.lat, report.lon, report.radius_km) for report in reports], float)[owner].T
    km = geo.distance_km(lat, lon, flat(gazetteer.places["lat"])[place], flat(gazetteer.places["lon"])[place])
    near = km <= np.minimum(radius, 100) + gazetteer.sites["radius_km"][place] + _REPORT_SLACK_KM
    reported = np.array([(known(report), report.end + REPORT_SPAN, 0) for report in reports], REPORTED)
    reported = np.tile(reported[owner[near]], 2)
    reported["place"] = np.concatenate([place[near], gazetteer.sites["region"][place[near]]])
    return reported[np.argsort(reported["known"], kind="stable")]
