"""Turns the choices that were kept into the `places` column."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.compiled import Array, Ragged, binary_column, flat, utf8, whole
from slipwatch.model.places import context
from slipwatch.model.places.bearings import read_bearings
from slipwatch.model.places.gazetteer import DISTRICT, KINDS, POINT, REGION, TOWN, Gazetteer
from slipwatch.model.places.mentions import searched_text
from slipwatch.model.places.signs import CHANCE, RANK, Signs
from slipwatch.model.places.weights import WEIGHTS
from slipwatch.model.records import PLACE

_KINDS = pa.array(KINDS)
#: Phones are exact, but a witness stands some way from what they describe.
_POINT_KM = 1.0
#: Further than this from any town, a position is named by its degrees, and has no country.
_REMOTE_KM = 100
_LOOK_BACK_BYTES = 64

Columns = dict[str, pa.Array]


class Chosen(NamedTuple):
    """The mention, the choice and the `Signs` of each place that is listed. `ends` parts them by post."""

    mentions: Array
    choices: Array
    signs: Array
    ends: Array


def places_column(gazetteer: Gazetteer, posts: pa.Table, chosen: Chosen, towns: Array | None) -> pa.Array:
    """Each post's places, the likeliest scene first. `towns` has the nearest town of each post with coordinates."""
    mentions, choices, signs, ends = chosen
    post = np.repeat(np.arange(len(posts)), np.diff(ends))
    order = np.argsort((post << 16) - (_weighed(signs, RANK) * 100).astype(int), kind="stable")
    text, chances = utf8(searched_text(posts)), _chances(signs)
    # On arrays of records, `take` is several times as fast as indexing.
    places = _named(gazetteer, text, post, mentions.take(order), choices.take(order), chances[order])
    if towns is not None:
        places, ends = _with_positions(gazetteer, posts, places, ends, towns)
    return pa.ListArray.from_arrays(ends, places)


def described(gazetteer: Gazetteer, rows: Array) -> Columns:
    """The fields of a place that the gazetteer gives, for some of its rows."""
    sites, shown, names = gazetteer.sites.take(rows), gazetteer.places.take(rows), whole(gazetteer.places["name"])
    in_region = gazetteer.sites["kind"][sites["region"]] == REGION
    return {name: whole(shown[name]) for name in ("name", "country", "lat", "lon", "cell")} | {
        "kind": _KINDS.take(sites["kind"]),
        "radius_km": pa.array(np.round(sites["radius_km"].astype(float), 1)),
        "region": names.take(pa.array(sites["region"], mask=~in_region)).fill_null(""),
        "district": names.take(pa.array(sites["district"], mask=sites["district"] < 0)).fill_null(""),
    }


def _named(
    gazetteer: Gazetteer, text: Ragged, post: Array, mentions: Array, choices: Array, chances: Array
) -> pa.Array:
    columns, kind, marks = (
        described(gazetteer, choices["place"]),
        gazetteer.sites["kind"][choices["place"]],
        mentions["marks"],
    )
    starts = text.offsets[post]
    columns |= {
        "text": _slices(text, starts + mentions["start"], starts + mentions["end"]),
        "kind": _KINDS.take(np.where((marks & context.DIVISION > 0) & (kind == TOWN), DISTRICT, kind)),
        "radius_km": pa.array(np.round(choices["radius_km"].astype(float), 1)),
        "chance": pa.array(np.round(chances, 2)),
    }
    if (measured := (marks & context.MEASURED > 0) & (kind <= DISTRICT)).any():
        ends = (starts + mentions["start"])[measured]
        columns |= _moved(columns, measured, _slices(text, np.maximum(ends - _LOOK_BACK_BYTES, starts[measured]), ends))
    return _records(columns)


def _weighed(signs: Array, weights: Signs) -> Array:
    """Unlike a product of matrices, this rounds a row alike wherever it stands."""
    return np.asarray(np.einsum("ij,j->i", signs, np.array(weights, np.float32)), float)


def _chances(signs: Array) -> Array:
    """Calibrated, and lowered for a place that the post names for another reason than its incident."""
    sign = Signs(*signs.T)
    left = np.where(sign.offstage, WEIGHTS.offstage, np.where(sign.aside, WEIGHTS.aside, 1))
    return np.asarray(left * np.exp(sign.sure) / (1 + np.exp(-_weighed(signs, CHANCE))))


def _slices(text: Ragged, starts: Array, ends: Array) -> pa.Array:
    """The text from each start, or from the next whole character, up to each end."""
    for _ in range(3):
        starts = starts + ((text.values.take(starts) & 0xC0) == 0x80)
    offsets = np.append(0, np.cumsum(ends - starts)).astype(np.int32)
    at = np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1], dtype=np.int32)
    return binary_column(text.values.take(at), offsets).view(pa.string())


def _moved(columns: Columns, rows: Array, before: pa.Array) -> Columns:
    """Moves the places of a mask by the distance and direction that stand before them, or else widens them."""
    bearings, old = read_bearings(before), {name: values.filter(rows) for name, values in columns.items()}
    directed = ~np.isnan(bearings.degrees)
    # Distances are mostly by road, and directions to the nearest eighth of the compass.
    there = geo.destination(flat(old["lat"]), flat(old["lon"]), np.nan_to_num(bearings.degrees), 0.9 * bearings.km)
    lat, lon = (
        np.where(directed, np.round(new, 3), flat(old[axis])) for axis, new in zip(("lat", "lon"), there, strict=True)
    )
    new = {
        "name": pc.binary_join_element_wise(bearings.prefixes(), old["name"], ""),
        "lat": pa.array(lat),
        "lon": pa.array(lon),
        "cell": geo.cells(lat, lon),
        "radius_km": pa.array(
            np.round(np.hypot(flat(old["radius_km"]), bearings.km * np.where(directed, 0.5, 1.1)), 1)
        ),
        "district": pc.if_else(bearings.km > 15, "", old["district"]),
        "region": pc.if_else(bearings.km > 60, "", old["region"]),
    }
    return {name: pc.replace_with_mask(columns[name], rows, values) for name, values in new.items()}


def _records(columns: Columns) -> pa.Array:
    return pa.StructArray.from_arrays([columns[field.name] for field in PLACE], fields=list(PLACE))


def _with_positions(
    gazetteer: Gazetteer, posts: pa.Table, places: pa.Array, ends: Array, towns: Array
) -> tuple[pa.Array, Array]:
    """A post's own position leads, unless its text is about somewhere else: then it comes last."""
    rows = np.flatnonzero(towns >= 0)
    lat, lon = flat(posts["lat"])[rows], flat(posts["lon"])[rows]
    town = described(gazetteer, towns[rows])
    remote = geo.distance_km(lat, lon, flat(town["lat"]), flat(town["lon"])) > _REMOTE_KM
    degrees = [
        f"{abs(north):.1f}°{'NS'[north < 0]} {abs(east):.1f}°{'EW'[east < 0]}"
        for north, east in zip(lat[remote].tolist(), lon[remote].tolist(), strict=True)
    ]
    points = {field: pc.if_else(remote, "", town[field]) for field in ("country", "region", "district")} | {
        "text": pa.repeat("", len(rows)),
        "name": pc.replace_with_mask(town["name"], remote, pa.array(degrees, pa.string())),
        "kind": pa.repeat(KINDS[POINT], len(rows)),
        "lat": pa.array(lat),
        "lon": pa.array(lon),
        "radius_km": pa.repeat(_POINT_KM, len(rows)),
        "cell": geo.cells(lat, lon),
        "chance": pa.repeat(1.0, len(rows)),
    }
    named = ends[rows + 1] > ends[rows]
    best = places.take(ends[rows[named]])
    away = np.zeros(len(rows), bool)
    km = geo.distance_km(lat[named], lon[named], flat(best.field("lat")), flat(best.field("lon")))
    away[named] = km > flat(best.field("radius_km"))
    order = np.insert(np.arange(len(places)), ends[rows + away], len(places) + np.arange(len(rows)))
    places = pa.concat_arrays([places, _records(points)]).take(order)
    return places, (ends + np.append(0, np.cumsum(towns >= 0))).astype(np.int32)
