"""Places, and an index of the terms that may name them, as plain arrays.

A term is a word or phrase under its key. Its readings are the places that it may stand for, the best known first.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.compiled import Array, flat, frozen, utf8, whole
from slipwatch.model.places import words
from slipwatch.model.places.cues import ADJECTIVE, AFFIX_ROLE_OF, AMERICANISMS, BRITICISMS, ROLE_OF, TIMES
from slipwatch.model.places.odds import (
    AMERICAN,
    BRITISH,
    ENGLISH,
    LANGUAGES,
    NO_NAME,
    TENTHS,
    TERM,
    describe_phrases,
    set_odds,
)

KINDS = ("town", "district", "region", "country", "area", "point")
TOWN, DISTRICT, REGION, COUNTRY, AREA, POINT = range(len(KINDS))

#: What resolving needs to know of a place.
SITE = np.dtype(
    [
        ("routes", "i8"),  # the `routes.route_bit` of each highway that passes it
        *[(axis, "f4") for axis in "xyz"],
        ("radius_km", "f4"),
        ("district", "i4"),  # the row of the district that it is or lies in, or -1
        ("region", "i4"),  # of its region, or else its nation
        ("nation", "i4"),  # of its country, or else its own
        ("region_rarity", "f4"),  # one in how many posts is about that region
        ("nation_rarity", "f4"),
        ("kind", "u1"),
        ("proneness", "i1"),  # the log-ratio, in tenths, of landslides round it to those expected of its people
        ("languages", "u2"),  # a bit for each of `odds.LANGUAGES` that is at home there, and for `odds.AMERICAN`
    ],
    align=True,
)
#: `people` is the number of people whom the term calls to mind.
READING = np.dtype([("place", "i4"), ("people", "f4")])

PLACES = pa.schema(
    {
        "name": pa.string(),
        "kind": pa.uint8(),
        "country": pa.string(),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "radius_km": pa.float64(),
        "people": pa.float64(),
        "proneness": pa.int8(),
        "routes": pa.int64(),
        "district": pa.int32(),
        "region": pa.int32(),
        "nation": pa.int32(),
    }
)
#: A name of up to three capitals, such as "WA", counts only in capitals.
NAMES = pa.schema({"text": pa.string(), "place": pa.int32(), "people": pa.float64(), "adjective": pa.bool_()})

_BUCKET_BITS = 20
BUCKET_SHIFT = np.uint64(64 - _BUCKET_BITS)
SEQUEL_SHIFT = np.uint64(64 - 5)
_MOST_READINGS = 100
#: Smaller places name no position: readers would not know them.
_LEAST_TOWN_PEOPLE = 250
_SPOKEN_IN = {
    "en": "US GB CA AU NZ IE",
    "es": "ES MX GT HN SV NI CR PA CU DO PR CO VE EC PE BO PY CL AR UY",
    "pt": "PT BR AO MZ CV TL",
    "it": "IT CH SM",
    "fr": "FR BE CH CA HT RE GP MQ NC PF CD CG CM CI GN GA RW BI MG MA DZ TN",
    "de": "DE AT CH LI",
    "tr": "TR",
    "id": "ID MY BN",
}
_WORLD_PEOPLE = 8e9
#: People in English-speaking countries are written about this many times as much as others.
_ANGLOPHONE_ATTENTION = 4


@dataclass(frozen=True)
class Gazetteer:
    #: Differs between gazetteers whose rows differ.
    edition: str
    letters: Array
    #: Sorted by key. The last is a blank, which is what looking up an unknown word gives.
    terms: Array
    #: The first term for each value of a key's top bits.
    buckets: Array
    readings: Array
    sites: Array
    #: Name, country, position, people and cell, row for row with `sites`.
    places: pa.Table

    @classmethod
    def of_words(cls, lexicon: pa.Table) -> Self:
        """A gazetteer with no places yet. The lexicon has `text`, and columns named after fields of a term."""
        letters = frozen(words.alphabet())
        keys = words.spell(whole(lexicon["text"]), letters).keys()
        cues, affixes = (words.spell(pa.array(roles), letters).keys() for roles in (ROLE_OF, AFFIX_ROLE_OF))
        terms, rows = _terms_for(np.concatenate([keys, cues, affixes ^ words.AFFIX]))
        for field in lexicon.column_names[1:]:
            given = np.flatnonzero(flat(lexicon[field]))
            merge = np.bitwise_or if field == "languages" else np.maximum
            merge.at(terms[field], rows[given], flat(lexicon[field])[given])
        terms["role"][rows[len(keys) :]] = [*ROLE_OF.values(), *AFFIX_ROLE_OF.values()]
        for bit, own in ((AMERICAN, AMERICANISMS), (BRITISH, BRITICISMS)):
            terms["languages"][np.isin(terms["key"], words.spell(pa.array(own), letters).keys())] |= bit
        nowhere = _shown(PLACES.empty_table())
        return cls("", letters, terms, _buckets(terms), np.zeros(0, READING), np.zeros(0, SITE), nowhere)

    def extended(self, places: pa.Table, names: pa.Table, edition: str) -> Self:
        """With more places, whose rows are numbered on from those that are here, and names for them."""
        spelling = words.spell(whole(names["text"]), self.letters)
        keys, is_code = spelling.keys(), flat(pc.match_substring_regex(names["text"], "^[A-Z]{1,3}$"))
        inner = np.delete(np.arange(len(spelling.words)), spelling.offsets[1:][keys != 0] - 1)
        stems, sequels = spelling.beginnings()[inner], spelling.words["key"][inner + 1] >> SEQUEL_SHIFT
        old = self.terms[:-1]
        terms, rows = _terms_for(np.concatenate([old["key"], np.where(is_code, keys ^ words.CODE, keys), stems]))
        old_rows, name_rows, stem_rows = np.split(rows, [len(old), len(old) + len(keys)])
        terms.put(old_rows, old)
        np.bitwise_or.at(terms["sequels"], stem_rows, (1 << sequels).astype(np.uint32))
        terms["role"][name_rows[flat(names["adjective"])]] = ADJECTIVE
        describe_phrases(terms, name_rows, spelling, self.terms.take(self.find(spelling.words["key"])))

        added = np.empty(len(names), READING)
        added["place"], added["people"] = flat(names["place"]), flat(names["people"])
        readings = _file_readings(
            terms,
            np.concatenate([np.repeat(old_rows, old["readings"]), name_rows[keys != 0]]),
            np.concatenate([self.readings, added.compress(keys != 0)]),
        )
        shown = pa.concat_tables([self.places, _shown(places)]).combine_chunks()
        sites = np.concatenate([self.sites, _sites(places, flat(shown["people"]))], dtype=SITE)
        named = name_rows[keys != 0]
        best = readings.take(terms["first"][named])
        terms["kind"][named] = sites["kind"][best["place"]]
        plain = np.zeros(len(keys), TERM)
        plain[is_code] = self.terms[self.find(keys[is_code])]
        facts = (column.compress(keys != 0) for column in (_lengths(names["text"], spelling), is_code, plain))
        set_odds(terms, named, best["people"], sites["languages"][best["place"]], *facts)
        times = words.spell(pa.array(TIMES), self.letters).keys()
        terms["name_odds"][np.isin(terms["key"], times)] = NO_NAME * TENTHS
        # Of the words that name nothing, only the frequent ones tell anything about their neighbours.
        wanted = (terms["readings"] > 0) | (terms["sequels"] > 0) | (terms["role"] > 0) | (terms["word_class"] > 0)
        wanted |= (terms["english"] >= 3 * TENTHS) | (terms["foreign"] >= 4 * TENTHS)
        terms = terms.compress(np.append(wanted[:-1], True))
        return replace(
            self,
            edition=edition,
            terms=frozen(terms),
            buckets=_buckets(terms),
            readings=frozen(readings),
            sites=frozen(sites),
            places=shown,
        )

    def find(self, keys: Array) -> Array:
        """The row of each key's term, or of the blank."""
        known = np.ascontiguousarray(self.terms["key"])
        order, rows = np.argsort(keys), np.empty(len(keys), np.int64)
        rows[order] = np.searchsorted(known, keys[order])  # in order, the search stays in the processor's cache
        return np.where(known[rows] == keys, rows, len(known) - 1)

    def nearest_towns(self, lat: Array, lon: Array) -> Array:
        """The row of the town that is nearest to each position."""
        towns, tree = self._town_tree
        return np.asarray(towns[tree.query(geo.unit_vectors(lat, lon))[1]])

    def counterparts(self, sites: Array) -> Array:
        """For each site of another gazetteer, the row of the nearest place of its kind, or -1 if none is close."""
        rows = np.full(len(sites), -1)
        for kind in np.intersect1d(sites["kind"], self.sites["kind"]):
            (own, tree), theirs = self._tree_of(self.sites["kind"] == kind), np.flatnonzero(sites["kind"] == kind)
            chords, nearest = tree.query(np.column_stack([sites[axis][theirs] for axis in "xyz"]))
            close = chords * geo.EARTH_RADIUS_KM <= sites["radius_km"][theirs] / 3
            rows[theirs[close]] = own[nearest[close]]
        return rows

    @cached_property
    def _town_tree(self) -> tuple[Array, Any]:
        return self._tree_of((self.sites["kind"] == TOWN) & (flat(self.places["people"]) >= _LEAST_TOWN_PEOPLE))

    def _tree_of(self, chosen: Array) -> tuple[Array, Any]:
        from scipy.spatial import KDTree  # slow to import, and seldom needed

        rows = np.flatnonzero(chosen)
        return rows, KDTree(np.column_stack([self.sites[axis][rows] for axis in "xyz"]), balanced_tree=False)


def town_radius_km(people: Any) -> Any:
    """How far from a town's centre a thing may be that is placed by its name: 20 km for a village, 27 for a million."""
    return 20 + people**0.5 / 140


def sites_at(lat: Array, lon: Array) -> Array:
    sites = np.zeros(len(lat), SITE)
    sites["x"], sites["y"], sites["z"] = geo.unit_vectors(lat, lon).T
    return sites


def _sites(places: pa.Table, people: Array) -> Array:
    """`people` has a number for every row that these places refer to."""
    sites = sites_at(flat(places["lat"]), flat(places["lon"]))
    for field in ("radius_km", "district", "region", "nation", "kind", "proneness", "routes"):
        sites[field] = flat(places[field])
    spoken = [flat(pc.is_in(places["country"], pa.array(_SPOKEN_IN[language].split()))) for language in LANGUAGES]
    sites["languages"] = np.packbits(spoken, axis=0, bitorder="little")[0]
    sites["languages"][flat(pc.is_in(places["country"], pa.array(["US", "CA"])))] |= AMERICAN
    for level, rarest in (("region", 3000), ("nation", 100)):
        attention = people[sites[level]] * np.where(sites["languages"] & ENGLISH, _ANGLOPHONE_ATTENTION, 1)
        sites[f"{level}_rarity"] = np.clip(_WORLD_PEOPLE / attention, 4, rarest)
    return sites


def _lengths(names: pa.ChunkedArray, spelling: words.Spelling) -> Array:
    """How many Latin letters would say as much as each name does."""
    size = np.diff(utf8(names).offsets)
    shape = np.append(spelling.words["shape"], 0)[spelling.offsets[:-1]]
    return np.where(shape == words.UNSPACED, size, np.maximum(0.6 * size, flat(pc.utf8_length(names))))


def _shown(places: pa.Table) -> pa.Table:
    shown = places.select(["name", "country", "lat", "lon", "people"])
    return shown.append_column("cell", geo.cells(flat(places["lat"]), flat(places["lon"])))


def _terms_for(keys: Array) -> tuple[Array, Array]:
    distinct, rows = np.unique(keys, return_inverse=True)
    terms = np.zeros(len(distinct) + 1, TERM)
    terms["key"] = np.append(distinct, ~np.uint64(0))
    return terms, rows


def _buckets(terms: Array) -> Array:
    sizes = np.bincount((terms["key"][:-1] >> BUCKET_SHIFT).astype(np.int64), minlength=1 << _BUCKET_BITS)
    return frozen(np.append(0, np.cumsum(sizes)).astype(np.int32))


def _file_readings(terms: Array, owners: Array, readings: Array) -> Array:
    """Sorts readings by term and people, keeps each place once under a term, and tells the terms where theirs are."""
    # The bits of a positive float sort as it does.
    order = np.argsort(owners.astype(np.int64) << 32 | ~readings["people"].view(np.uint32), kind="stable")
    _, firsts = np.unique(owners[order].astype(np.int64) << 32 | readings["place"][order], return_index=True)
    order = order[np.sort(firsts)]
    order = order[np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < _MOST_READINGS]
    counts = np.bincount(owners[order], minlength=len(terms))
    terms["readings"], terms["first"] = counts, np.cumsum(counts) - counts
    return np.asarray(readings.take(order))
