"""Places as the linker compares them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.compiled import Array, flat, inlined
from slipwatch.model.geo import EARTH_RADIUS_KM
from slipwatch.model.identity import hash_ids

#: `key` tells places apart, and is 0 for no place. `name`, `region` and `country` are hashes, and 0 where not known.
SPOT = np.dtype(
    [
        ("key", "i8"),
        *((name, "f4") for name in ("x", "y", "z", "km", "chance")),
        *((name, "i4") for name in ("name", "region", "country")),
        ("is_country", "?"),
        ("is_region", "?"),
    ],
    align=True,
)
#: A place wider than this only holds an incident; it does not say where that is.
WIDE_KM = 60
#: A reading of a name with a lower chance than this may well be a namesake, or no place at all.
SURE = 0.8


def place_numbers(lat: Array, lon: Array, radius_km: Array) -> Array:
    """The same number for places of one cell and size."""
    row, col = geo.row_col(lat, lon)
    return np.asarray((row * geo.COLUMNS + col) * 8192 + radius_km.astype(np.int64))


def spots_of(places: pa.Table) -> Array:
    """The `SPOT` of each row, from the fields of `records.PLACE`."""
    lat, lon, radius = (flat(places[field]) for field in ("lat", "lon", "radius_km"))
    spots = np.zeros(len(places), SPOT)
    spots["x"], spots["y"], spots["z"] = geo.unit_vectors(lat, lon).T
    spots["km"], spots["chance"] = radius, flat(pc.fill_null(places["chance"], 1))
    for field in ("name", "region", "country"):
        names = pc.fill_null(places[field], "")
        spots[field] = hash_ids(names) * flat(pc.not_equal(names, ""))
    spots["is_country"], spots["is_region"] = (flat(pc.equal(places["kind"], kind)) for kind in ("country", "region"))
    mixed = place_numbers(lat, lon, radius) * -0x61C8864680B583EB
    spots["key"] = mixed ^ mixed >> 32 | 1
    return spots


@inlined
def km_between(spot: Array, other: Array) -> float:
    squared = (spot["x"] - other["x"]) ** 2 + (spot["y"] - other["y"]) ** 2 + (spot["z"] - other["z"]) ** 2
    return float(EARTH_RADIUS_KM * np.sqrt(squared))


@inlined
def meets(spot: Array, other: Array, reach_km: float) -> bool:
    """Whether two places are near each other, or one holds the other. A wide one ends at its country's border."""
    wider, km = spot if spot["km"] >= other["km"] else other, km_between(spot, other)
    if spot["country"] and other["country"] and wider["km"] > WIDE_KM:
        if spot["is_country"] or other["is_country"] or spot["country"] != other["country"]:
            return bool(spot["country"] == other["country"] or km <= reach_km)
        if wider["is_region"] and spot["region"] and other["region"]:
            return bool(spot["region"] == other["region"] or km <= max(float(wider["km"]) / 2, reach_km))
        return bool(km <= max(float(wider["km"]), reach_km))
    return bool(km <= wider["km"] + reach_km)
