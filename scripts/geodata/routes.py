"""The numbers of the highways that pass each place in North America."""

import re
from collections import defaultdict

import numpy as np
import shapely
from scipy.spatial import KDTree

from scripts.geodata.atlas import Atlas
from scripts.geodata.sources import Sources
from scripts.geodata.terrain import positions
from slipwatch.model import geo
from slipwatch.model.places.routes import route_bit

_STEP_DEGREES = 0.03
#: Of a place's radius.
_REACH = 0.8
_WIDEST_KM = 180


def add_routes(atlas: Atlas, sources: Sources) -> None:
    roads = defaultdict(list)
    for layer, field in (("roads_north_america", "number"), ("roads", "name")):
        for row, shape in sources.features(layer):
            if row["continent"] == "North America" and (number := re.match(r"\d+", row[field])):
                roads[int(number[0])].append(shapely.segmentize(shape, _STEP_DEGREES))
    places = [
        one for one in (*atlas.places, *atlas.hamlets) if one.country in ("US", "CA") and one.radius_km < _WIDEST_KM
    ]
    centres, reach = geo.unit_vectors(*positions(places)), _REACH * np.array([place.radius_km for place in places])
    for number, shapes in roads.items():
        lon, lat = shapely.get_coordinates(shapes).T
        chords = KDTree(geo.unit_vectors(lat, lon)).query(centres, distance_upper_bound=0.03)[0]
        for at in np.flatnonzero(chords * geo.EARTH_RADIUS_KM <= reach):
            places[at].routes |= route_bit.py_func(number)  # plain Python: only kernels may call the compiled one
