"""Users' own lists of places, as a table or as a dump of GeoNames."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.formats.readers.faults import Unreadable, shown
from slipwatch.formats.readers.names import LATITUDE, LONGITUDE, usual
from slipwatch.formats.readers.tables import Row, read_table
from slipwatch.formats.readers.values import to_count, to_list, to_name, to_number, to_point
from slipwatch.gazetteer.countries import country_codes
from slipwatch.gazetteer.devanagari import devanagari_names
from slipwatch.gazetteer.geonames import is_dump, read_dump
from slipwatch.gazetteer.names import DIVISION_WORD, with_spellings
from slipwatch.model import geo
from slipwatch.model.compiled import Array, flat, frozen, whole
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.places.gazetteer import (
    AREA,
    COUNTRY,
    DISTRICT,
    NAMES,
    PLACES,
    REGION,
    TOWN,
    Gazetteer,
    town_radius_km,
)
from slipwatch.model.places.odds import TENTHS
from slipwatch.model.records import Reject

_COLUMNS = {
    "name": usual("name place_name place town village locality nombre nome nom nama"),
    "lat": LATITUDE,
    "lon": LONGITUDE,
    "other names": usual("other_names alternate_names alternative_names alt_names aliases alias"),
    "kind": usual("kind type category"),
    "country": usual("country_code country iso2 pais"),
    "radius": usual("radius_km radius"),
    "population": usual("population pop poblacion"),
}
_KINDS = {
    **dict.fromkeys(usual("town city village hamlet settlement suburb ward"), TOWN),
    **dict.fromkeys(usual("district county municipality"), DISTRICT),
    **dict.fromkeys(usual("region province state department"), REGION),
}
_USUAL_KM = {DISTRICT: 40.0, REGION: 150.0, AREA: 10.0}
#: Someone took the trouble to list it, so it is as likely to be meant as a town of this size elsewhere.
_LEAST_PEOPLE = 20_000
#: And its name gains these log-odds, without which a short one would be passed over as a word.
_LISTED_ODDS = 2


_SAME_TOWN_KM, _SAME_DISTRICT_KM = 0.15, 5
#: A file's places. `district` is the number of another of them, or -1.
LISTED = pa.schema(
    [
        *(field for field in PLACES if field.name not in ("proneness", "routes", "region", "nation")),
        ("other_names", pa.list_(pa.string())),
    ]
)


class _Entry(NamedTuple):
    name: str
    kind: int
    country: str
    lat: float
    lon: float
    radius_km: float
    people: int
    other_names: list[str]
    district: int = -1


def with_national(gazetteer: Gazetteer, path: str, data: bytes, edition: str) -> Gazetteer:
    """The gazetteer and the places in a file. A bad row stops the job, since leaving it out would misplace posts."""
    if is_dump(path, data):
        return _with_listed(gazetteer, path, read_dump(path, data), edition, merging=True)
    entries = [_entry(path, row)._asdict() for row in read_table(path, _COLUMNS, ("name", "lat", "lon"))]
    extended = _with_listed(gazetteer, path, pa.Table.from_pylist(entries, LISTED), edition, merging=False)
    return _favouring(extended, len(gazetteer.sites))


def _with_listed(gazetteer: Gazetteer, path: str, listed: pa.Table, edition: str, merging: bool) -> Gazetteer:
    """With `merging`, a town that the gazetteer has already only lends it its names."""
    if not len(listed):
        raise SlipwatchError(f"{path}: it lists no place")
    first, lat, lon = len(gazetteer.sites), flat(listed["lat"]), flat(listed["lon"])
    towns = gazetteer.nearest_towns(lat, lon)
    town, nearby = gazetteer.places.take(towns), gazetteer.sites.take(towns)
    km = geo.distance_km(lat, lon, flat(town["lat"]), flat(town["lon"]))
    nations = np.flatnonzero(gazetteer.sites["kind"] == COUNTRY)
    stated = flat(pc.index_in(listed["country"], whole(gazetteer.places["country"].take(nations))).fill_null(-1))
    nation = np.where(stated >= 0, nations[stated], nearby["nation"])
    # Near a border the nearest town may be abroad, and then so are its divisions.
    at_home, district = nation == nearby["nation"], flat(listed["district"])
    columns = {
        "country": gazetteer.places["country"].take(nation),
        "district": np.where(
            district >= 0, first + district, np.where(at_home & (km < _SAME_DISTRICT_KM), nearby["district"], -1)
        ),
        "region": np.where(at_home, nearby["region"], nation),
        "nation": nation,
        "proneness": nearby["proneness"],
        "routes": np.where(km < nearby["radius_km"], nearby["routes"], 0),
    }
    places = pa.table({name: columns[name] if name in columns else listed[name] for name in PLACES.names}).cast(PLACES)
    known = merging & (km < _SAME_TOWN_KM) & (flat(listed["kind"]) == TOWN)
    names = _names(listed, np.arange(first, first + len(listed)), merging)
    names = pa.concat_tables([names, devanagari_names(places, names, first)])
    rows = np.where(known, towns, np.arange(first, first + len(listed)))[flat(names["place"]) - first]
    names = with_spellings(names.set_column(1, "place", pa.array(rows, pa.int32())))
    return gazetteer.extended(places, names, edition)


def _names(listed: pa.Table, rows: Array, is_mixed: bool) -> pa.Table:
    """Every name of each place. Of a mixed bag, those in small letters are machine-made, and capitals are airports."""
    name, others, own = whole(listed["name"]), whole(listed["other_names"]), np.arange(len(listed))
    other, owner = others.flatten(), flat(pc.list_parent_indices(others))
    usable = ~flat(pc.or_(pc.utf8_is_lower(other), pc.utf8_is_upper(other))) | (not is_mixed)
    usable &= flat(pc.not_equal(other, name.take(owner)))
    divisions = own[(flat(listed["kind"]) != TOWN) & flat(pc.match_substring_regex(name, DIVISION_WORD))]
    bare = pc.replace_substring_regex(name.take(divisions), DIVISION_WORD, "")
    # A name in capitals would otherwise count only in capitals, as a code does.
    texts = pa.concat_arrays(
        [pc.if_else(pc.utf8_is_upper(name), pc.utf8_title(name), name), bare, other.filter(usable)]
    )
    owners = np.concatenate([own, divisions, owner[usable]])
    columns = [texts, rows[owners], flat(listed["people"])[owners], np.zeros(len(owners), bool)]
    return pa.table(columns, names=NAMES.names).cast(NAMES)


def _favouring(gazetteer: Gazetteer, first_listed: int) -> Gazetteer:
    terms = gazetteer.terms.copy()
    named = np.flatnonzero(terms["readings"])
    listed = named[gazetteer.readings["place"][terms["first"][named]] >= first_listed]
    for field in ("odds", "foreign_odds"):
        terms[field][listed] = np.minimum(terms[field][listed], 10 * TENTHS) + _LISTED_ODDS * TENTHS
    rare = listed[terms["english"][listed] < 3.5 * TENTHS]  # with a capital, a rare word is the place
    terms["ordinary"][rare] = np.minimum(terms["ordinary"][rare], TENTHS // 2)
    return replace(gazetteer, terms=frozen(terms))


def _entry(path: str, row: Row | Reject) -> _Entry:
    try:
        if isinstance(row, Reject):
            raise Unreadable(row.reason)
        return _read_cells(row.cells)
    except Unreadable as error:
        raise SlipwatchError(f"{path} line {row.line}: {error}") from None


def _read_cells(cells: dict[str, Any]) -> _Entry:
    name, point = to_name(cells["name"], "name"), to_point(cells["lat"], cells["lon"])
    if not name or not point:
        raise Unreadable("a place needs a name, a latitude and a longitude")
    country = (to_name(cells["country"], "country") or "").casefold()
    if country and country not in country_codes():
        raise Unreadable(f"country {shown(cells['country'])} is no ISO code of two letters, such as NP")
    kind = _KINDS.get((to_name(cells["kind"], "kind") or "town").lower(), AREA)
    people, radius = max(to_count(cells["population"], "population") or 0, 0), to_number(cells["radius"], "radius")
    if radius is None:
        radius = _USUAL_KM.get(kind, town_radius_km(people))
    if not 0 <= radius <= 5000:
        raise Unreadable(f"radius {shown(cells['radius'])} is not between 0 and 5,000 km")
    others = to_list(cells["other names"], "other names", "[|;,]") or []
    return _Entry(
        name, kind, country_codes().get(country, ""), *point, max(radius, 0.1), max(people, _LEAST_PEOPLE), others
    )
