"""Hamlets, landmarks and highways, in invented reports."""

import csv
from pathlib import Path

import numpy as np
import pytest

from slipwatch.model import geo
from slipwatch.model.compiled import flat
from slipwatch.model.places import locate_texts
from slipwatch.model.places.gazetteer import REGION

LANDMARKS = Path(__file__).parents[2] / "scripts/geodata/landmarks.tsv"


def places(gazetteer, text):
    return locate_texts(gazetteer, [text])[0].as_py()


@pytest.mark.parametrize(
    ("text", "lat", "lon"),
    [
        ("Slip across the road at Capel Curig", 53.10, -3.91),
        ("Rocks down near Ophir, Colorado", 37.86, -107.83),
        ("Mud over both lanes in Helvetia WV this morning", 38.71, -80.2),
        ("Landslide at Nako village in Kinnaur", 31.88, 78.63),
        ("Slide in Barangay Balili, Mankayan", 16.86, 120.85),
        ("A boulder has shut the road in Bear Lake, Pennsylvania", 41.99, -79.5),
        ("Rockfall shuts Wolf Creek Pass", 37.48, -106.8),
        ("Trail closed by a slide in Capitol Reef National Park", 38.25, -111.2),
    ],
)
def test_a_small_place_is_found(gazetteer, text, lat, lon):
    first = places(gazetteer, text)[0]
    assert geo.distance_km(first["lat"], first["lon"], lat, lon) < 20


@pytest.mark.parametrize(
    ("text", "region"),
    [
        ("Slide on Hwy 22 near Salem", "Oregon"),
        ("Slide on I-81 near Salem", "Virginia"),
        ("Slide on US 6 near Dillon", "Colorado"),
        ("Slide on I-15 near Dillon", "Montana"),
        ("Slide on US 12 near Randle", "Washington"),
        ("Rockfall at Cairo, West Virginia", "West Virginia"),
        ("Washout in Douglas WY", "Wyoming"),
        ("Washout in Douglas Co, CO", "Colorado"),
    ],
)
def test_a_highway_or_a_code_tells_namesakes_apart(gazetteer, text, region):
    assert places(gazetteer, text)[0]["region"] == region


@pytest.mark.parametrize("road", ["US 34", "US 19E", "U.S.-25W"])
def test_a_national_highway_is_not_its_country(gazetteer, road):
    assert places(gazetteer, f"{road} is closed by a rockslide") == []


@pytest.mark.parametrize("text", ["Hwy 52 near Delhi", "Highway 52 in Milan", "Route 9 near Warsaw"])
def test_a_north_american_highway_rules_out_a_city_overseas(gazetteer, text):
    assert {place["country"] for place in places(gazetteer, f"A mudslide has closed {text}")} <= {"US", "CA"}


@pytest.mark.parametrize(
    ("text", "country"), [("National Highway 44 near Delhi", "IN"), ("Highway 1 near Hanoi", "VN")]
)
def test_other_countries_have_highways_too(gazetteer, text, country):
    assert places(gazetteer, f"A mudslide has closed {text}")[0]["country"] == country


def test_a_side_of_a_state_is_finer_than_the_state(gazetteer):
    [side], [state] = (places(gazetteer, f"Slides in {name}") for name in ("northwest Montana", "Montana"))
    assert (side["region"], side["lon"] < state["lon"], side["radius_km"] < state["radius_km"]) == ("Montana", 1, 1)


def test_a_position_is_named_after_a_town_and_not_a_hamlet(gazetteer):
    people = flat(gazetteer.places["people"])
    hamlets = np.flatnonzero(people < 200)[::2000]
    towns = gazetteer.nearest_towns(flat(gazetteer.places["lat"])[hamlets], flat(gazetteer.places["lon"])[hamlets])
    assert len(hamlets) > 100
    assert people[towns].min() >= 250


def test_each_landmark_lies_in_or_by_its_country(gazetteer):
    with LANDMARKS.open(encoding="utf8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    regions = gazetteer.places.filter(gazetteer.sites["kind"] <= REGION)
    country, lat, lon = np.array(regions["country"].to_pylist()), flat(regions["lat"]), flat(regions["lon"])
    for code in {row["country"] for row in rows}:
        own = country == code
        for row in (row for row in rows if row["country"] == code):
            assert geo.distance_km(float(row["lat"]), float(row["lon"]), lat[own], lon[own]).min() < 130, row["name"]
