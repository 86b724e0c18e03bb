import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
import shapely

from slipwatch.gazetteer.cache import load_gazetteer, open_cached
from slipwatch.gazetteer.outlines import borders
from slipwatch.gazetteer.search import search_places
from slipwatch.model import geo
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.places import Gazetteer, PlaceMemory, find_mentions, locate_texts
from slipwatch.model.places.gazetteer import DISTRICT, NAMES, PLACES, TOWN
from tests.places.dumps import VALLEY, row, zipped


def tiny(**position):
    words = pa.table({"text": ["the"], "english": pa.array([77], pa.uint8())})
    town = {"name": "Zembla", "kind": 0, "country": "NP", "lat": 1, "lon": 2, "radius_km": 3, "people": 1e5}
    town |= {"proneness": 0, "routes": 0, "district": -1, "region": 0, "nation": 0, **position}
    name = {"text": "Zembla", "place": 0, "people": 1e5, "adjective": False}
    return Gazetteer.of_words(words).extended(
        pa.Table.from_pylist([town], PLACES), pa.Table.from_pylist([name], NAMES), "tiny"
    )


def first(gazetteer, text):
    return locate_texts(gazetteer, [text])[0].as_py()[0]


def test_no_district_lies_abroad_and_far_from_its_country(gazetteer):
    places, sites = gazetteer.places, gazetteer.sites
    lat, lon, country = (places[name].to_numpy() for name in ("lat", "lon", "country"))
    far = geo.distance_km(lat, lon, lat[sites["nation"]], lon[sites["nation"]])
    far = (far > 2 * sites["radius_km"][sites["nation"]] + 500) & (sites["kind"] == DISTRICT)
    far &= country != "TF"  # empty islands, an ocean apart
    abroad = country[gazetteer.nearest_towns(lat[far], lon[far])] != country[far]
    assert places["name"].filter(far).filter(abroad).to_pylist() == []


@pytest.mark.parametrize(
    ("name", "lat", "lon"),
    [("Quang Nam", 15.6, 108.1), ("Heilongjiang", 47.5, 128.0), ("Valparaíso Region", -32.9, -71.2)],
)
def test_a_far_island_or_a_stray_town_does_not_move_its_region(gazetteer, name, lat, lon):
    region = first(gazetteer, f"Rain in {name}")
    assert geo.distance_km(region["lat"], region["lon"], lat, lon) < min(region["radius_km"], 200)


def test_no_name_is_garbled(gazetteer):
    garbled = re.compile("[ÃÂâ][\x80-\xbf]|[\x00-\x1f\x7f-\x9f\ufffd]")
    assert [name for name in gazetteer.places["name"].to_pylist() if garbled.search(name)] == []


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("Erdrutsch bei Taisten in Südtirol", "IT"),
        ("Frana a Tesido", "IT"),
        ("Landslide near Songhor, Kenya", "KE"),
        ("Landslide in Ait Malek, Morocco", "MA"),
    ],
)
def test_each_name_in_a_shared_label_finds_the_place(gazetteer, text, country):
    found = first(gazetteer, text)
    assert (found["country"], found["radius_km"] < 30) == (country, True)


def test_racers_compile_once_and_say_why_they_wait(tmp_path, capsys):
    together, compiled = threading.Barrier(3), []

    def race(_):
        together.wait()
        return open_cached(tmp_path / "new" / "g.arrow", lambda: compiled.append(1) or tiny())

    with ThreadPoolExecutor(3) as pool:
        assert [first(found, "in Zembla")["lon"] for found in pool.map(race, range(3))] == [2, 2, 2]
    printed = capsys.readouterr()
    assert (len(compiled), "Compiling the gazetteer" in printed.err, printed.out) == (1, True, "")


def test_what_a_killed_process_left_is_replaced(tmp_path):
    open_cached(tmp_path / "whole.arrow", tiny)
    (tmp_path / "g.arrow").write_bytes((tmp_path / "whole.arrow").read_bytes()[:5000])
    (tmp_path / ".1.draft").touch()
    assert first(open_cached(tmp_path / "g.arrow", tiny), "in Zembla")["name"] == "Zembla"
    assert not (tmp_path / ".1.draft").exists()


def test_an_unusable_cache_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SlipwatchError, match=r"file.*XDG_CACHE_HOME"):
        open_cached(tmp_path / "file" / "cache" / "g.arrow", tiny)


def test_memory_finds_its_places_again_in_another_gazetteer(gazetteer):
    pokhara = first(gazetteer, "in Pokhara")
    moved = tiny(lat=pokhara["lat"] + 0.01, lon=pokhara["lon"])
    posts, memory = pa.table({"text": ["in Pokhara"]}), PlaceMemory(gazetteer)
    memory.read(posts, find_mentions(gazetteer, posts), pa.array([5]).to_numpy())
    saved, kept = memory.save(), []
    for other in (PlaceMemory(moved), PlaceMemory(tiny())):
        other.restore(saved)
        kept.append(other.save()["heat"].tolist())
    assert kept == [saved["heat"][saved["kind"] == TOWN].tolist(), []]
    assert len(kept[0]) == 1


@pytest.mark.parametrize("name", ["NP.txt", "NP.zip"])
def test_a_dump_of_geonames_adds_villages_rivers_and_passes(gazetteer, tmp_path, name):
    (path := tmp_path / name).write_bytes(zipped(VALLEY) if name.endswith("zip") else "".join(VALLEY).encode())
    national = load_gazetteer([str(path)])
    village = first(national, "Landslide in Mankha Tar, Nepal")
    assert (village["name"], village["kind"], village["lat"]) == ("Mankhatar", "town", 27.77)
    assert (village["district"], village["region"]) == ("Uttarbhanj District", first(gazetteer, "in Dhading")["region"])
    assert first(national, "मनखाटारमा पहिरो")["name"] == "Mankhatar"
    assert first(national, "Thulobhir Khola is dammed in Nepal")["kind"] == "area"
    assert first(national, "in Uttarbhanj")["kind"] == "district"
    assert locate_texts(national, ["at Hotel Sunverly"])[0].as_py() == []
    assert first(national, "in Pokhrela")["radius_km"] == first(gazetteer, "in Pokhara")["radius_km"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", (VALLEY[0] + VALLEY[1][:30]).encode(), "Row #2"),
        ("a.txt", (VALLEY[0] + row("Far", 127, 85)).encode(), "line 2: the position"),
        ("a.txt", VALLEY[4].encode(), "lists no place"),
        ("a.zip", zipped(VALLEY, "notes.doc"), "must hold one dump"),
        ("a.zip", b"<html>Not found</html>", "no whole dump"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_dump_names_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SlipwatchError, match=f"{name}.*{cause}"):
        load_gazetteer([str(tmp_path / name)])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Turkey", ("country", "TR")),
        ("usa", ("country", "US")),
        ("UK", ("country", "GB")),
        ("paris", ("town", "FR")),
        ("Paris, Texas", ("town", "US")),
        ("Pokh", ("town", "NP")),
    ],
)
def test_search_gives_the_best_known_first(gazetteer, text, found):
    best = search_places(gazetteer, text)[0]
    assert (best["kind"], best["country"]) == found


@pytest.mark.parametrize("text", ["", " , ", "?!", "Qqxzzq", "Paris, Qqxzzq"])
def test_search_may_find_nothing(gazetteer, text):
    assert search_places(gazetteer, text) == []


def test_the_map_draws_settled_borders_only():
    lines = shapely.multilinestrings(borders())
    rhine_at_basel, line_of_control = shapely.Point(7.59, 47.59), shapely.Point(74.0, 34.2)
    assert lines.distance(rhine_at_basel) < 0.1
    assert lines.distance(line_of_control) > 1


def test_a_national_gazetteer_adds_to_the_world(gazetteer, tmp_path):
    path = tmp_path / "lugares.csv"
    path.write_text(
        "Name;Longitude;Latitude;Other names;Kind;Country;Radius (km)\n"
        "Khádi Khola;85,9;27,8;खादी खोला|Khadikola;river;;12\n"
        "Omatjetex;17,1;-21,0;;;NA;\n"
        "Jure;85,87;27,77;;;;\n"
        "Paris;85,5;27,9;;village;Nepal;\n",
        encoding="utf-8-sig",
    )
    national = load_gazetteer([str(path)])
    assert locate_texts(gazetteer, ["Landslide at Khadi Khola"])[0].as_py() == []
    for text in ("Landslide at Khadi Khola", "#KhadiKhola", "Khadikola, Nepal", "खादी खोला पहिरो"):
        found = first(national, text)
        assert (found["name"], found["country"], found["lat"], found["radius_km"]) == ("Khádi Khola", "NP", 27.8, 12)
    assert first(national, "Landslide in Jure")["country"] == "NP"
    assert locate_texts(national, ["the de jure ruler"])[0].as_py() == []
    assert first(national, "in Omatjetex")["country"] == "NA"
    assert [first(national, text)["country"] for text in ("in Paris", "in Paris, Nepal")] == ["FR", "NP"]
    assert first(national, "in Pokhara") == first(gazetteer, "in Pokhara")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,lat\nJure,27\n", "no column for lon"),
        ("name,lat,lon\n", "lists no place"),
        ("name,lat,lon\nJure,27,85\nOso,-121.9,48.3\n", "line 3: latitude '-121.9' is not between"),
        ("name,lat,lon\n,27,85\n", "line 2: a place needs a name"),
        ("name,lat,lon,country\nJure,27,85,Atlantis\n", "line 2: country 'Atlantis'"),
        ("name,lat,lon,radius\nJure,27,85,-1\n", "line 2: radius '-1'"),
    ],
)
def test_a_bad_national_gazetteer_names_the_cause(tmp_path, content, cause):
    path = tmp_path / "mine.csv"
    path.write_text(content)
    with pytest.raises(SlipwatchError, match=f"mine.csv.*{cause}"):
        load_gazetteer([str(path)])


def test_a_missing_national_gazetteer_is_named(tmp_path):
    with pytest.raises(SlipwatchError, match=r"absent\.csv"):
        load_gazetteer([str(tmp_path / "absent.csv")])
