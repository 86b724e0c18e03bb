"""Villages too small for GeoNames' list of towns: those in the hills, and all of the United States'."""

import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import shapely
import wordfreq

from scripts.geodata.atlas import Atlas, Circle, Place, bare_name, each_name, is_generic, languages_of, letters
from scripts.geodata.sources import Hamlet, Sources
from scripts.geodata.terrain import Terrain, positions
from slipwatch.model import geo
from slipwatch.model.places.gazetteer import DISTRICT, TOWN, town_radius_km

#: The plains' villages would double the table, and add little to what their nearest town says.
_LEAST_RELIEF_M = 250
_SMALL_TOWN_PEOPLE = 2000
_SAME_PLACE_KM = 25
_MOST_NAMESAKES = 60
#: A name that is this share of a language's words would seldom mean the village.
_ORDINARY = 1e-5
_NEIGHBOURS = 12
_VILLAGE_BEFORE = re.compile(r"^(?:Kampung|Kampong|Kg\.?|Desa|Dusun|Barangay|Brgy\.?|Sitio|Vereda|Aldea) (?=.....)")
_VILLAGE_AFTER = re.compile(r"(?<=....)(?: (?:Köyü|Village|village|Mahallesi)| \(.*)$")


def add_hamlets(atlas: Atlas, sources: Sources, terrain: Terrain) -> None:
    """Each takes its country and divisions from a town near it."""
    listed = [
        one._replace(name=name)
        for one in sources.hamlets()
        for name in each_name(_VILLAGE_AFTER.sub("", _VILLAGE_BEFORE.sub("", one.name)))
    ]
    listed = [one for one in listed if 3 < len(one.name) < 28 and not re.search(r"[\d(),/?;\"]", one.name)]
    hilly = terrain.relief(*positions(listed)) >= _LEAST_RELIEF_M
    listed = [one for one, up in zip(listed, hilly, strict=True) if up or one.everywhere]
    known = defaultdict(list)
    for place in atlas.places:
        for key in {letters(name) for name, share in place.names.items() if share >= 0.02 and place.radius_km < 100}:
            known[key].append(place.circle)
    hamlets = []
    for one, towns in zip(listed, _neighbours(atlas, sources, listed), strict=True):
        circle, key = Circle(one.lat, one.lon, town_radius_km(one.people)), letters(one.name)
        key += "township" * (bare_name(one.name) != one.name)
        is_new = towns and all(circle.km_to(other) > _SAME_PLACE_KM for other in known[key])
        if is_new and _is_telling(one.name, towns[0].country):
            known[key].append(circle)
            hamlets.append((_hamlet(one, circle, towns), towns[0]))
    namesakes = Counter(hamlet.name for hamlet, _ in hamlets)
    atlas.hamlets = {hamlet: town for hamlet, town in hamlets if namesakes[hamlet.name] <= _MOST_NAMESAKES}


def _hamlet(listed: Hamlet, circle: Circle, towns: list[Place]) -> Place:
    """It is in a district if the towns round it all are."""
    place = Place(listed.name, TOWN, towns[0].country, *circle, min(listed.people, _SMALL_TOWN_PEOPLE))
    district = towns[0].district
    if district and district.kind == DISTRICT and all(town.district is district for town in towns[:3]):
        place.district = district if circle.km_to(district) < district.radius_km else None
    return place


def _is_telling(name: str, country: str) -> bool:
    """In the United States, a state's name after it tells the village from the word."""
    if name.islower() or name.isupper() or is_generic(name):
        return False
    if country == "US" or " " in name:
        return True
    return all(name.lower() not in _ordinary_words(language) for language in ("en", *languages_of(country)[:1]))


@cache
def _ordinary_words(language: str) -> frozenset[str]:
    known = language in wordfreq.available_languages()
    frequencies = wordfreq.get_frequency_dict(language, "small") if known else {}
    return frozenset(word for word, share in frequencies.items() if share >= _ORDINARY)


def _neighbours(atlas: Atlas, sources: Sources, hamlets: list[Hamlet]) -> list[list[Place]]:
    """For each hamlet, the nearest towns that lie in the same region's outline; on a coast, in any."""
    outlines = shapely.STRtree([shape for _, shape in sources.features("admin_1_states_provinces_lakes")])

    def regions(places: list[Place] | list[Hamlet]) -> np.ndarray:
        found = np.full(len(places), -1)
        outline, place = shapely.STRtree(shapely.points(positions(places)[::-1].T)).query(
            outlines.geometries, "contains"
        )
        found[place] = outline
        return found

    own, nearest = regions(hamlets)[:, None], atlas.tree.query(geo.unit_vectors(*positions(hamlets)), _NEIGHBOURS)[1]
    agree = (regions(atlas.towns)[nearest] == own) | (own < 0)
    return [[atlas.towns[row] for row in rows[same][:3]] for rows, same in zip(nearest, agree, strict=True)]
