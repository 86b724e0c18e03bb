"""Everyday names, landforms, the base map, and how English words are used."""

import csv
import math
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from scripts.geodata.atlas import (
    OTHER_NAME_SHARE,
    Atlas,
    Circle,
    Place,
    around,
    bare_name,
    circle_of,
    is_generic,
    letters,
    translated,
)
from scripts.geodata.sources import Sources
from slipwatch.gazetteer.world import PER_DEGREE
from slipwatch.model import geo
from slipwatch.model.places.gazetteer import AREA, REGION
from slipwatch.model.places.odds import FORENAME, OTHER, PLACE_LIKE, SURNAME, TENTHS

_LANDFORMS = ("Island", "Island group", "Range/mtn", "Pen/cape", "Peninsula", "Valley", "Gorge", "Lake", "Geoarea")
#: spaCy sorts words into Brown clusters by their neighbours. These words say what some of the clusters hold.
_EXAMPLES = {
    PLACE_LIKE: "Africa America California Canada Chicago China Iraq London Texas",
    FORENAME: "John Paul Mary Sarah Steve Chris",
    SURNAME: "Jackson Smith",
}
#: Rarer forms than this, as a natural logarithm of their share, have too few uses to judge by.
_RAREST = -18.0
_SETTLED = "International boundary (verify)"
_OUTLINE_DEGREES = 0.006
_LARGE_KM, _LOCAL_KM = 300, 150
#: A landmark is written about as much as a town of this size.
_LANDMARK_PEOPLE = 80_000
_LEAST_TOWNS, _MOST = 3, 0.6
#: Countries whose regions are spoken of by their parts, in English.
_PARTED_REGIONS = ("US", "CA", "AU")
_SIDES = {"north": (1, 0), "south": (-1, 0), "east": (0, 1), "west": (0, -1)}
_SIDES |= {"northeast": (1, 1), "northwest": (1, -1), "southeast": (-1, 1), "southwest": (-1, -1)}


def add_own_list(atlas: Atlas) -> None:
    """Abbreviations, everyday names, and the islands, ranges, old counties and other areas that the sources lack."""
    by_size = sorted(atlas.places, key=lambda place: (place.kind == REGION, place.people))
    by_name = {(place.country, place.name): place for place in by_size}
    by_name["US", "Washington, D.C."] = next(p for p in atlas.towns if p.name == "Washington" and p.people > 5e5)
    with Path(__file__).with_name("additions.tsv").open(encoding="utf8") as file:
        for row in csv.DictReader(file, delimiter="\t", restval=""):
            if row["lat"]:
                circle = Circle(float(row["lat"]), float(row["lon"]), float(row["radius_km"]))
                place = _add_area(atlas, row["name"], row["country"], circle, float(row["millions"]) * 1e6)
            else:
                place = by_name[row["country"], row["name"]] if row["name"] else atlas.countries[row["country"]]
            share = 0.3 if place.kind == REGION else 1
            place.call([place.name, *filter(None, row["other_names"].split("|"))], share)
            place.adjectives += tuple(filter(None, row["adjectives"].split("|")))
            place.call(place.adjectives, share)


def add_landmarks(atlas: Atlas) -> None:
    """National parks, and the passes, gorges, mountain roads, volcanoes and islands that news is told by."""
    with Path(__file__).with_name("landmarks.tsv").open(encoding="utf8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            circle = Circle(float(row["lat"]), float(row["lon"]), float(row["radius_km"]))
            place = _add_area(atlas, row["name"], row["country"], circle, _LANDMARK_PEOPLE)
            place.call([place.name, *filter(None, row["other_names"].split("|"))], 1)


def _add_area(atlas: Atlas, name: str, country: str, circle: Circle, people: float) -> Place:
    """A small one is in the region that has most of its towns, or else in that of the nearest."""
    place = atlas.add(name, AREA, country, circle, people)
    if circle.radius_km < _LOCAL_KM:
        within = atlas.tree.query_ball_point(geo.unit_vectors(*circle[:2]), circle.radius_km / geo.EARTH_RADIUS_KM)
        towns = [atlas.towns[row] for row in within] or atlas.nearest_towns([circle])
        region, count = Counter(town.region for town in towns).most_common(1)[0]
        place.region = region if region and region.country == country and count > _MOST * len(towns) else None
    return place


def add_landforms(atlas: Atlas, sources: Sources) -> None:
    """Natural Earth's islands, ranges and lakes. Each is in the country and region that all its towns are in."""
    known = {letters(name): place for place in atlas.places if place.kind >= REGION for name in place.names}
    towns = shapely.STRtree(shapely.points([(town.lon, town.lat) for town in atlas.towns]))
    for row, shape in sources.features("geography_regions_polys") + sources.features("lakes"):
        name, circle = row["name_en"], circle_of(shape)
        if not name or row["featurecla"] not in _LANDFORMS or circle.lat < -60 or circle.radius_km > 1500:
            continue
        if row["featurecla"] == "Lake" and " " not in name:
            name = f"Lake {name}"
        if (same := known.get(letters(name))) and circle.km_to(same) < same.radius_km + circle.radius_km:
            continue
        inside = [atlas.towns[at] for at in towns.query(shape.buffer(0.05), "contains")] or atlas.nearest_towns(
            [circle]
        )
        countries, regions = {town.country for town in inside}, {town.region for town in inside}
        people = float(np.clip(sum(town.people for town in inside) / 5, 20_000, 500_000))
        country = countries.pop() if len(countries) == 1 else ""
        place = atlas.add(name, AREA, country, circle._replace(radius_km=circle.radius_km + 10), people)
        place.region = regions.pop() if len(regions) == 1 else None
        place.call(
            [other for other in translated(row) if row["featurecla"] != "Lake" or " " in other], OTHER_NAME_SHARE
        )
        place.call([name], 1)


def add_former_regions(atlas: Atlas, sources: Sources) -> None:
    """Natural Earth's regions that GeoNames has merged or renamed. People go on using their names for years."""
    known = defaultdict(list)
    for place in atlas.places:
        for name in place.names:
            known[letters(name)].append(place)
    towns = shapely.STRtree(shapely.points([(town.lon, town.lat) for town in atlas.towns]))
    for row, shape in sources.features("admin_1_states_provinces_lakes"):
        name, circle = row["name"] or "", circle_of(shape)
        inside = [atlas.towns[at] for at in towns.query(shape, "contains")]
        is_known = any(circle.km_to(same) < same.radius_km + circle.radius_km for same in known[letters(name)])
        if len(inside) >= _LEAST_TOWNS and len(name) > 4 and not is_known and not is_generic(bare_name(name)):
            country, region = Counter((town.country, town.region) for town in inside).most_common(1)[0][0]
            people = min(sum(town.people for town in inside) / 5, 500_000)
            place = atlas.add(name, AREA, country, circle._replace(radius_km=max(circle.radius_km, 20)), people)
            place.region = region
            place.call([name], 1)


def add_compass_parts(atlas: Atlas) -> None:
    """Adds "Northern Peru", "western Colorado" and the like: the third of a large land that lies that way."""
    known = {letters(name) for place in atlas.places if place.kind >= REGION for name in place.names}
    members = defaultdict(list)
    for town in atlas.towns:
        members[atlas.countries[town.country]].append(town)
        if town.region and town.country in _PARTED_REGIONS:
            members[town.region].append(town)
    for whole, towns in members.items():
        if whole.radius_km < (_LOCAL_KM if whole.kind == REGION else _LARGE_KM) or len(towns) < 30:
            continue
        lat, lon = np.array([(town.lat, town.lon) for town in towns]).T
        offsets = np.array([lat, ((lon - whole.lon + 180) % 360 - 180) * math.cos(math.radians(whole.lat))])
        for side, direction in _SIDES.items():
            sides = [side, f"{side}ern", *([f"{side[:5]} {side[5:]}", f"{side[0]}{side[5]}"] if len(side) > 5 else [])]
            names = [f"{word} {whole.name}" for word in sides]
            if known & set(map(letters, names)):
                continue
            along = np.dot(direction, offsets)
            low, high = np.percentile(along, [2, 98])
            inside = [towns[at] for at in np.flatnonzero(along >= min(high - (high - low) / 3, np.sort(along)[-5]))]
            circle = around(inside, whole.radius_km / 2)
            part = atlas.add(f"{side.title()}ern {whole.name}", AREA, whole.country, circle, whole.people / 3)
            part.region = whole.region
            part.call(names, whole.names[whole.name])


def base_map(sources: Sources) -> dict[str, pa.Table]:
    """`outlines` has the points of the coasts and of the borders that no state disputes; `labels` has the countries."""
    land = shapely.get_parts([shape for _, shape in sources.features("land")])
    land = shapely.simplify(land[shapely.get_y(shapely.centroid(land)) > -60], _OUTLINE_DEGREES)
    borders = [
        shape
        for row, shape in sources.features("admin_0_boundary_lines_land")
        if {view for field, view in row.items() if field.startswith(("fclass", "featurecla")) and view} == {_SETTLED}
    ]
    rings, owners = shapely.get_rings(land, return_index=True)
    lines = [*rings, *shapely.simplify(shapely.get_parts(borders), _OUTLINE_DEGREES)]
    points, line = shapely.get_coordinates(lines, return_index=True)
    lon, lat = np.round(points * PER_DEGREE).astype(np.int32).T
    land_mass = np.append(owners, np.full(len(lines) - len(rings), -1))[line]
    labels = [
        {"name": row["name"], "x": row["label_x"], "y": row["label_y"], "zoom": row["min_label"]}
        for row, _ in sources.features("admin_0_countries")
        if len(row["iso_a2_eh"]) == 2 and row["label_y"] > -60
    ]
    outlines = {"lat": lat.copy(), "lon": lon.copy(), "line": line.astype(np.int32), "land": land_mass.astype(np.int32)}
    return {"outlines": pa.table(outlines), "labels": pa.Table.from_pylist(labels)}


def word_usage(sources: Sources) -> pa.Table:
    """How much more often each English word is written in small letters than a name is, and its class."""
    shares, clusters = (
        sources.json(f"spacy_lookups_data/data/en_lexeme_{name}.json.gz") for name in ("prob", "cluster")
    )
    classes = {clusters[word]: kind for kind, words in _EXAMPLES.items() for word in words.split()} | {0: 0}
    words = sorted({word.lower() for word, share in shares.items() if share > _RAREST and word.isalpha()})
    floor = min(shares.values())
    small = np.array([shares.get(word, floor) for word in words])
    capitalised = np.array([shares.get(word.title(), floor) for word in words])
    # Even a name is typed in small letters about one time in five.
    ordinary = np.clip(small - capitalised + math.log(4), 0, 6)
    kinds = pa.array([classes.get(clusters.get(word.title(), 0), OTHER) for word in words], pa.uint8())
    return pa.table({"text": words, "ordinary": (ordinary * TENTHS).astype(np.uint8), "word_class": kinds})
