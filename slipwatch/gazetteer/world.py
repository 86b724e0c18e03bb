"""The built-in data: tables that `scripts/geodata` makes from open sources, and the word frequencies of `wordfreq`."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from slipwatch.gazetteer.devanagari import devanagari_names
from slipwatch.gazetteer.names import with_spellings
from slipwatch.model.compiled import flat, whole
from slipwatch.model.places.gazetteer import NAMES, PLACES, Gazetteer, town_radius_km
from slipwatch.model.places.odds import LANGUAGES, TENTHS

DATA = Path(__file__).with_name("data")
#: Positions are stored in thousandths of a degree, and numbers of people as tenths of their natural logarithm.
PER_DEGREE = 1000
#: A hamlet's way from its town is stored in coarser steps.
STEPS_PER_DEGREE = 100
#: The share of its people that Oklahoma City keeps under the name "Oklahoma".
_WITHOUT_CITY = 0.7
_LANGUAGES = "ar bn de el es fa fil fr hi id it ja ko nl pl pt ro ru tr uk ur vi zh"


def stored(name: str) -> pa.Table:
    """One of the built-in tables."""
    return pq.ParquetFile(DATA / f"{name}.parquet").read()


def compile_world(edition: str) -> Gazetteer:
    """Indexes the built-in places and names."""
    table, listed = stored("places"), stored("names")
    places = {name: table[name] for name in PLACES.names}
    places |= {axis: flat(table[axis]) / PER_DEGREE for axis in ("lat", "lon")}
    places["people"] = np.exp(flat(table["people"]) / TENTHS)
    names = {
        "text": pc.coalesce(listed["text"], table["name"].take(listed["place"])),
        "place": listed["place"],
        "people": places["people"][flat(listed["place"])] * np.exp(flat(listed["obscurity"]) / -TENTHS),
        "adjective": listed["adjective"],
    }
    is_short = pc.equal(pc.binary_join_element_wise(names["text"], "City", " "), table["name"].take(listed["place"]))
    names["people"] *= np.where(flat(is_short), _WITHOUT_CITY, 1)
    world, named = pa.table(places).cast(PLACES), pa.table(names, NAMES)
    hamlets, called = _hamlets(world)
    world, named = pa.concat_tables([world, hamlets]), pa.concat_tables([named, called])
    spelt = with_spellings(pa.concat_tables([named, devanagari_names(world, named, 0)]))
    return Gazetteer.of_words(_lexicon()).extended(world, spelt, edition)


def _hamlets(world: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The places and names of the villages that are too small for the list of towns. Each is stored beside a town."""
    table = stored("hamlets")
    towns, people = world.take(table["town"]), np.exp(flat(table["people"]) / TENTHS)
    places = {name: (table if name in table.column_names else towns)[name] for name in PLACES.names}
    for axis, way in (("lat", "north"), ("lon", "east")):
        places[axis] = np.round(flat(towns[axis]) + flat(table[way]) / STEPS_PER_DEGREE, 2)
    places |= {"people": people, "radius_km": np.round(town_radius_km(people))}
    places["district"] = pc.if_else(table["in_district"], towns["district"], -1)
    names = [table["name"], len(world) + np.arange(len(table)), people, np.zeros(len(table), bool)]
    return pa.table(places).cast(PLACES), pa.table(names, names=NAMES.names).cast(NAMES)


def _lexicon() -> pa.Table:
    """Ordinary words, with the fields of a term that they set. A word may come several times."""
    lists = {language: _frequencies(language, "foreign", 3.0) for language in _LANGUAGES.split()}
    lists["en"] = _frequencies("en", "english", 1.5)
    tables = [*lists.values(), stored("usage"), _languages([lists[language] for language in LANGUAGES])]
    table = pa.concat_tables(tables, promote_options="default")
    table = table.filter(pc.match_substring_regex(table["text"], r"^[\pL\pM]+$"))
    return pa.table({name: table[name] if name == "text" else table[name].fill_null(0) for name in table.column_names})


def _languages(lists: list[pa.Table]) -> pa.Table:
    """Each frequent word, with a bit for each of the lists that have it nearly as often as any does."""
    lists = [table.filter(flat(table[1]) >= 3.5 * TENTHS) for table in lists]
    words = pa.concat_arrays([whole(table["text"]) for table in lists]).dictionary_encode()
    zipf = np.zeros((len(words.dictionary), len(lists)), int)
    zipf[flat(words.indices), np.repeat(range(len(lists)), list(map(len, lists)))] = np.concatenate(
        [table[1] for table in lists]
    )
    bits = np.packbits(zipf > zipf.max(axis=1, keepdims=True) - 0.7 * TENTHS, axis=1, bitorder="little")
    return pa.table({"text": words.dictionary, "languages": bits[:, 0]})


def _frequencies(language: str, field: str, least: float) -> pa.Table:
    import wordfreq  # slow to import, and only compiling needs it

    # Band i holds the words that are i centibels rarer than all words together, which are Zipf 9.
    path = wordfreq.available_languages("large" if language == "en" else "small")[language]
    bands = wordfreq.read_cBpack(path)[: round((9 - least) * 100)]
    zipf = np.repeat(9 - np.arange(len(bands)) / 100, [len(band) for band in bands])
    return pa.table({"text": [word for band in bands for word in band], field: (zipf * TENTHS).astype(np.uint8)})
