"""How many landslides are reported round each place, for the number of people who live there."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from scripts.geodata.atlas import Atlas
from scripts.geodata.terrain import Terrain, positions
from slipwatch.model.places.gazetteer import REGION

_PER_DEGREE = 4
_SPREAD_DEGREES = 0.6
_WIDEST_AREA_KM = 100
#: Added to the landslides that were reported and to those that were expected, so that a few say little.
_PRIOR_SLIDES = 0.7
#: The benchmarks' posts are of these years.
_LEFT_OUT = ("2013", "2018")
#: Land is classed by its relief, in metres.
_RELIEFS = (50, 100, 200, 400, 800, 1600)


def add_proneness(atlas: Atlas, terrain: Terrain, catalogue: Path, scored: set[str]) -> None:
    """Learns from the rows of NASA's catalogue that have an even id, are of other years and are not `scored`.

    A place starts with the rate of all land as steep as its own, which the reports round it then correct. A
    division has the mean of its towns.
    """
    with catalogue.open(encoding="utf8", newline="") as file:
        rows = [
            (float(row["latitude"]), float(row["longitude"]))
            for row in csv.DictReader(file)
            if int(row["event_id"]) % 2 == 0
            and row["event_id"] not in scored
            and not row["event_date"].split()[0].endswith(_LEFT_OUT)
        ]
    slides, towns = np.array(rows).T, positions(atlas.towns)
    people = np.array([town.people for town in atlas.towns], float)

    def steepness(at: np.ndarray) -> np.ndarray:
        return np.searchsorted(_RELIEFS, terrain.relief(*at))

    people *= len(rows) / people.sum()
    rates = np.bincount(steepness(slides)) / np.bincount(steepness(towns), people)
    reported, expected = _nearby(slides, np.ones(len(rows))), _nearby(towns, people * rates[steepness(towns)])
    ratio = (reported + _PRIOR_SLIDES) / (expected + _PRIOR_SLIDES)
    places = [
        place for place in (*atlas.places, *atlas.hamlets) if place.kind <= REGION or place.radius_km < _WIDEST_AREA_KM
    ]
    at = positions(places)
    for place, rate, local in zip(places, rates[steepness(at)], ratio[_cells(at)], strict=True):
        place.proneness = float(np.log(local * rate))
    members = defaultdict(list)
    for town in atlas.towns:
        for division in filter(None, (town.district, town.region)):
            members[division].append(town)
    for division, own in members.items():
        rate = np.average(np.exp([town.proneness for town in own]), weights=[town.people for town in own])
        division.proneness = float(np.log(rate))


def _cells(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row, column = ((at + np.array([[90], [180]])) * _PER_DEGREE).astype(int)
    return row, column % (360 * _PER_DEGREE)


def _nearby(at: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each cell, the sum of the weights at these positions, each falling off with distance."""
    grid, spread = np.zeros((180 * _PER_DEGREE + 1, 360 * _PER_DEGREE)), _SPREAD_DEGREES * _PER_DEGREE
    np.add.at(grid, _cells(at), weights)
    return gaussian_filter(grid, spread, mode="wrap") * 2 * np.pi * spread**2
