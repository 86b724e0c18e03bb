"""Reads a dump of GeoNames: a table without a header, parted by tabs, and often in a zip file beside a readme."""

import io
import re
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from slipwatch.model.compiled import flat, whole
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.places.gazetteer import AREA, DISTRICT, TOWN, town_radius_km

_FIELDS = (
    "id name ascii others lat lon class code country cc2 admin1 admin2 admin3 admin4 people elevation dem zone date"
)
_TYPES = dict.fromkeys(("name", "others", "class", "code", "country", "admin1", "admin2"), pa.string())
_TYPES |= dict.fromkeys(("lat", "lon", "people"), pa.float64())
_FIRST_ROW = re.compile(rb"(\xef\xbb\xbf)?\d+(\t[^\t\n]*){3}(\t-?[\d.]+){2}\t[A-Z]?\t")
#: Of buildings and other spots, those that a report of a disaster is placed by.
_SPOTS = pa.array("BDG CMP CMPRF DAM MN MNAU MNC MNQR PS PSH RSTN TNL".split())
#: Regions and countries are built in; the codes that end in H are of what no longer exists.
_DIVISIONS = pa.array(["ADM2", "ADM3", "ADM4"])
_DISTRICT_KM, _RIVER_KM = 40.0, 30.0
#: Most rows give no population. Someone who adds a country's dump means its villages to be found.
_LEAST_PEOPLE = {TOWN: 4000, DISTRICT: 5000, AREA: 3000}
MOST_BYTES = 1 << 30


def is_dump(path: str, data: bytes) -> bool:
    return path.lower().endswith(".zip") or _FIRST_ROW.match(data) is not None


def read_dump(path: str, data: bytes) -> pa.Table:
    """The dump's settlements, districts, waters, landforms, parks and roads, as `national.LISTED` has them."""
    try:
        table = csv.read_csv(
            io.BytesIO(_unpacked(path, data)),
            csv.ReadOptions(column_names=_FIELDS.split(), use_threads=False),  # so that an error names its row
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=_TYPES, include_columns=list(_TYPES)),
        )
    except (BadZipFile, pa.ArrowInvalid) as error:
        raise SlipwatchError(f"{path}: this is no whole dump of GeoNames ({str(error)[:200]})") from None
    off_globe = ~((np.abs(flat(table["lat"])) <= 90) & (np.abs(flat(table["lon"])) <= 180))
    if off_globe.any():
        raise SlipwatchError(f"{path} line {off_globe.argmax() + 1}: the position is missing or not on the globe")
    wanted = pc.field("class").isin(list("HLPRTV")) | pc.field("code").isin(pa.concat_arrays([_SPOTS, _DIVISIONS]))
    table = table.filter(wanted & (pc.field("code") != "PPLH")).combine_chunks()
    of_class = {letter: flat(pc.equal(table["class"], letter)) for letter in "APHR"}
    kind = np.select([of_class["P"], of_class["A"]], [TOWN, DISTRICT], AREA).astype(np.uint8)
    people = flat(table["people"].fill_null(0)) * np.where(kind == TOWN, 1, 0.1)
    is_district = flat(pc.equal(table["code"], "ADM2"))
    radius = np.select([is_district, of_class["H"] | of_class["R"]], [_DISTRICT_KM, _RIVER_KM], town_radius_km(people))
    region = pc.binary_join_element_wise(table["country"], table["admin1"], ".")
    district = whole(pc.binary_join_element_wise(region, table["admin2"], "."))
    found = pc.index_in(district, district.filter(is_district)).fill_null(-1)
    return pa.table(
        {
            **{name: table[name] for name in ("name", "country", "lat", "lon")},
            "kind": kind,
            "radius_km": radius,
            "people": np.maximum(people, np.select([kind == one for one in _LEAST_PEOPLE], [*_LEAST_PEOPLE.values()])),
            "other_names": pc.split_pattern(pc.if_else(pc.equal(table["others"], ""), None, table["others"]), ","),
            "district": np.append(np.flatnonzero(is_district), -1)[flat(found)],
        }
    )


def _unpacked(path: str, data: bytes) -> bytes:
    if not path.lower().endswith(".zip"):
        return data
    with ZipFile(io.BytesIO(data)) as archive:
        dumps = [one for one in archive.infolist() if re.fullmatch(r"(?!readme)\w+\.txt", one.filename)]
        if len(dumps) != 1:
            raise SlipwatchError(f"{path}: it must hold one dump of GeoNames, such as NP.txt, and holds {len(dumps)}")
        if dumps[0].file_size > MOST_BYTES:
            raise SlipwatchError(f"{path}: a dump may be 1 GB at most; add the countries that you need one by one")
        return archive.read(dumps[0])
