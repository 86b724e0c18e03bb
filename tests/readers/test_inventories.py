"""Catalogues and inventories as agencies keep them: many hazards, gaps, other languages, GIS files."""

import io
import json
import re
import sqlite3
import sys
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pyarrow as pa
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from slipwatch.cli.main import main
from slipwatch.formats.readers import Fields
from slipwatch.formats.topics import load_topic
from slipwatch.formats.truth import read_truth, truth_from
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.records import DAY, HOUR
from slipwatch.workspace.truth_files import read_truth_files

MIDNIGHT = 1_710_374_400_000  # 14 March 2024
#: One spot, in degrees and in UTM zone 45 north, whose central meridian is 87° east.
LAT, LON, UTM, EAST, NORTH = 27.1225, 87.0, "EPSG:32645", 500_000, 3_000_000


def read(content, hazard="landslide", **options):
    return truth_from(content if isinstance(content, bytes) else content.encode(), "file", hazard, Fields(**options))


def one(content, **options):
    file = read(content, **options)
    assert (len(file.reports), file.rejects) == (1, [])
    return file.reports[0]


def listing(header, *words):
    return f"date,lat,lon,{header}\n" + "".join(f"2024-03-14,{at},2,{word}\n" for at, word in enumerate(words, 1))


def hazards(*arguments, hazard="landslide", **options):
    return [report.hazard for report in read(listing(*arguments), hazard, **options).reports]


@pytest.mark.parametrize("header", ["Disaster Type", "Event", "EVENTO", "Jenis Bencana", "Type", "col_7"])
def test_a_hazard_that_is_not_known_is_never_the_topics(header):
    file = read(listing(header, "LANDSLIDE", "FIRE", "Locusts", "Flash flood", "", "Rock fall"))
    assert [report.hazard for report in file.reports] == ["landslide", "flood", "landslide"]
    assert (file.passed_over, file.columns["hazard"]) == ({"FIRE": 1, "Locusts": 1, "no hazard": 1}, [header])


@pytest.mark.parametrize(
    "word",
    ["MOVIMIENTO EN MASA", "Deslizamentos", "Tanah Longsor", "Glissement", "पहिरो", "山体滑坡", "Оползень", "HEYELAN"],
)
def test_a_landslide_in_each_language(word):
    assert hazards("hazard", word, "Locusts") == ["landslide"]


def test_a_house_fire_is_no_wildfire_and_an_avalanche_no_landslide():
    assert hazards("Event", "FIRE", "FOREST FIRE", hazard="wildfire") == ["wildfire"]
    rows = ["Mass movement (wet),Avalanche (wet)", "Mass movement (wet),Mudslide", "Earthquake,Ground movement"]
    assert hazards("Disaster Type,Disaster Subtype", *rows) == ["landslide", "earthquake"]


def test_names_kinds_and_triggers_are_no_hazards():
    assert hazards("Event", "Upper mill", "School road") == ["landslide"] * 2
    assert hazards("Type", "rockfall", "topple", "") == ["landslide"] * 3
    assert hazards("Trigger", "earthquake", "landslide", "rain") == ["landslide"] * 3
    assert hazards("Damage", "road cut by the landslide", "flood", "none seen") == ["landslide"] * 3


def test_hazards_in_words_or_codes_that_are_not_known_can_be_named():
    assert hazards("Event", "xx", "xx", "yy") == []
    assert hazards("Event", "xx", "xx", "yy", truth_hazards=("YY",)) == ["landslide"]
    assert hazards("code", 17, 4, truth_columns=(("hazard", "code"),), truth_hazards=("17",)) == ["landslide"]
    assert hazards("Hazard", "high", "low", truth_columns=(("hazard", ""),)) == ["landslide"] * 2
    with pytest.raises(SlipwatchError, match=r"no column 'Evnt'; its columns are Event, date, lat, lon"):
        hazards("Event", "Fire", truth_columns=(("hazard", "Evnt"),))


def test_a_table_whose_columns_show_another_hazard_lists_that():
    file = read("latitude,longitude,bright_ti4,acq_date,frp\n1,2,300,2024-03-14,5\n")
    assert (file.reports[0].hazard, file.hazard_reason) == ("wildfire", "NASA's FIRMS lists fires")
    assert hazards("depth,mag", "10,5.5") == ["earthquake"]


@pytest.mark.parametrize("empty", ["1970/01/01 00:00:00+00", "1969-12-31 19:00", "1900-01-01", "1899-12-30", "0"])
def test_a_placeholder_is_no_date(empty):
    file = read(f"date,lat,lon\n{empty},1,2\n1970-01-03,1,2\n")
    assert ([reject.line for reject in file.rejects], len(file.reports)) == ([2], 1)


@pytest.mark.parametrize(
    ("header", "cells", "span"),
    [
        ("date,time", "3/14/2024,24:30:00", (0, DAY - 1)),
        ("date", "2024-03-14 99:99", (0, DAY - 1)),
        ("date,end_date", "2024-03-14,ongoing", (0, DAY - 1)),
        ("date,end_date", "2024-03-14,9999-12-31", (0, DAY - 1)),
        (
            "Year,Start Year,Start Month,Start Day,End Year,End Month,End Day",
            "2023,2024,3,14.0,2024,3,16",
            (0, 3 * DAY - 1),
        ),
        ("año,mes,día,hora", "2024,marzo,14,09:00", (9 * HOUR,) * 2),
        ("Огноо,Date reported", "2024/3/14,2024/4/1", (0, DAY - 1)),
    ],
)
def test_dates(header, cells, span):
    report = one(f"lat,lon,{header}\n1,2,{cells}\n")
    assert (report.time - MIDNIGHT, report.end - MIDNIGHT) == span


def test_a_date_in_utc_outranks_the_local_one_and_the_stated_zone():
    content = (
        "lat;lon;day;month;year;local_time;utc_date;geographic_accuracy\n1;2;15;3;2024;00:30;14/03/2024 23:30;P100"
    )
    report = one(content, timezone="Europe/Rome")
    assert (report.time, report.radius_km) == (MIDNIGHT + 23.5 * HOUR, 5.6)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("latitude;longitude", "22°30'S;43°15'O"),
        ("Lintang;Bujur", "22°30' LS;43°15' BB"),
        ("POINT_X;POINT_Y", "-43,25;-22,5"),
        ("latitudeDoublePrec;longitudeDoublePrec", "-22.5;-43.25"),
        ("WKT_GEOM", "MultiPoint ((-43.25 -22.5))"),
        ("lat;lon;WKT", "0;0;POINT Z (-43.25 -22.5 9)"),
    ],
)
def test_positions(header, cells):
    report = one(f"data;{header}\n14/03/2024;{cells}\n")
    assert (report.lat, report.lon) == (-22.5, -43.25)


def test_a_message_lists_every_column():
    header = [f"Attr_{number:02}" for number in range(60)]
    with pytest.raises(SlipwatchError, match=r"Attr_59, Zn, Zo, date; .*--truth-column lat=NAME"):
        read(",".join(["date", *header, "Zn", "Zo"]) + "\n2024-03-14" + ",1" * 62)


def test_projected_coordinates_need_their_system():
    content = f'fecha,X,Y\n2024-03-14,"{EAST:,}",{NORTH}.0\n'
    assert re.search("look projected.*--truth-crs", read(content).rejects[0].reason)
    report = one(content, truth_crs=UTM)
    assert (report.lat, report.lon) == pytest.approx((LAT, LON), abs=1e-4)
    assert one("date,lat,lon\n2024-03-14,1,2", truth_crs=UTM).lat == 1
    with pytest.raises(SlipwatchError, match="'EPSG:0' is no coordinate system"):
        read(content, truth_crs="EPSG:0")


@given(
    st.lists(st.tuples(st.sampled_from(["2024-03-14", ""]), st.sampled_from(["Landslide", "Fire"]), st.integers(0, 2)))
)
def test_every_row_is_accounted_for_and_sorting_changes_no_id(rows):
    def of(rows):
        return read("date,hazard,deaths,lat,lon\n" + "".join("{},{},{},1,2\n".format(*row) for row in rows))

    file, distinct = of(rows), {row for row in rows if row[0] and row[1] == "Landslide"}
    assert (file.read, len({report.id for report in file.reports})) == (len(rows), len(distinct))
    assert set(file.reports) == set(of(sorted(rows)).reports)


def layer(path, shape, crs, **options):
    table = pa.table({"Fecha": [datetime(2024, 3, 14).date()], "Lugar": ["Peña"], "wkb": [shape.wkb]})
    pyogrio.write_arrow(table, path, geometry_name="wkb", geometry_type=shape.geom_type, crs=crs, **options)
    return path


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.kml", "a.geojson"])
def test_a_gis_file_in_any_coordinate_system(tmp_path, name):
    layer(tmp_path / name, shapely.Point(EAST, NORTH).buffer(2000), UTM, driver="LIBKML" if "kml" in name else None)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        for path in tmp_path.iterdir():
            archive.write(path, f"../maps/{path.name}")
    [file] = read_truth_files([str(tmp_path)], load_topic("landslide"), Fields())
    [report] = file.reports
    assert (report.time, report.end, report.place) == (MIDNIGHT, MIDNIGHT + DAY - 1, "Peña")
    assert (report.lat, report.lon, report.radius_km) == pytest.approx((LAT, LON, 2), abs=0.02)
    if name != "a.geojson":
        assert one(zipped.getvalue()) == report


def test_a_shapefile_that_lacks_a_part(tmp_path):
    path = str(layer(tmp_path / "a.shp", shapely.Point(EAST, NORTH), UTM))
    (tmp_path / "a.prj").unlink()
    assert "--truth-crs" in read_truth(path, "landslide").rejects[0].reason
    assert read_truth(path, "landslide", Fields(truth_crs=UTM)).reports[0].lon == LON
    (tmp_path / "a.dbf").unlink()
    with pytest.raises(SlipwatchError, match=r"a\.shp: .*needs its \.dbf"):
        read_truth(path, "landslide")


def test_a_geopackage_of_several_layers_and_without_extents(tmp_path):
    for name, lon in (("north", 1), ("south", 2)):
        path = layer(tmp_path / "a.gpkg", shapely.Point(lon, 5), "EPSG:4326", layer=name)
    with closing(sqlite3.connect(path)) as database:
        database.execute("ALTER TABLE gpkg_contents DROP COLUMN min_x")
    assert [report.lon for report in read_truth(str(path), "landslide").reports] == [1, 2]


def test_kml_with_its_attributes_in_a_table():
    table = "<table><tr><td>Date</td><td>2024-03-14</td></tr><tr><td>Deaths</td><td>3</td></tr></table>"
    mark = f"<Placemark><description><![CDATA[{table}]]></description><Point><coordinates>2,1</coordinates></Point>"
    report = one(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{mark}</Placemark></Document></kml>')
    assert (report.time, report.deaths, report.lat) == (MIDNIGHT, 3, 1)


def test_a_gis_file_that_only_names_another_is_not_opened(tmp_path):
    other = layer(tmp_path / "other.gpkg", shapely.Point(1, 2), "EPSG:4326")
    pointer = f'<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("doc.kml", pointer + "</OGRVRTDataSource>")
    with pytest.raises(SlipwatchError, match="holds no shapefile, GeoPackage or KML"):
        read(zipped.getvalue())


def test_without_the_extra_a_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    with pytest.raises(SlipwatchError, match=r"slipwatch\[gis\]"):
        read("<kml></kml>")


@pytest.fixture
def store(export, tmp_path, capsysbinary):
    """Gives a file to a workspace, and returns the account and what is then stored."""
    (tmp_path / "post").write_text(json.dumps({"time": "2024-03-14T01:00:00Z", "text": "Mud on the road"}))

    def store(path):
        main(["detect", str(tmp_path / "post"), "--workspace", str(tmp_path / "w"), "--truth", str(path)])
        return capsysbinary.readouterr().err.decode(), export("truth", tmp_path / "w")

    return store


def test_rows_with_names_alone_are_located_and_every_row_is_told_of(store, tmp_path):
    rows = [
        *("Landslide,2024/3/14,Pokhara,Kaski", "Landslide,2024/3/14,Bazar,Kaski", "Landslide,2024/3/14,Bazar,Kaski"),
        *("Landslide,2024/3/15,Dharan,", "Landslide,2024/3/15,Toronto,", "Landslide,2024/3/15,Nepal,"),
        *(f"Landslide,2024/3/0,Ward {number},Kaski" for number in range(12)),
        *("Fire,2024/3/14,Pokhara,Kaski", "Epidemic,,,"),
    ]
    (path := tmp_path / "sheet.csv").write_text("\n".join(["Event,Date (YMD),Village,District", *rows]))
    told, stored = store(path)
    assert "20 read = 3 stored + 1 repeated + 14 rejected + 2 passed over" in told
    assert "hazard = Event; time = Date (YMD); town = Village; district = District" in told
    radii = {row["place"]: row["radius_km"] for row in stored if row["country"] == "NP"}
    assert len(radii) == 3
    assert radii["Pokhara, Kaski"] < 30 < radii["Bazar, Kaski"] < 60
    assert "20 read = 0 stored + 4 repeated" in store(path)[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, [("2014-08-02", 27.77, 85.87)]) for name in ("t14-*", "t15-*", "t19-*", "t20-*")),
        ("t01-*", [("2024-07-30", 11.47, 76.14)]),
        ("t02-*", [("2014-08-02", 27.77, 85.87)]),
        ("t04-*", [("2015-07-29", 22.64, 93.6)]),
        ("t06-*", [("2022-11-26", 40.74, 13.9), ("2021-10-14", 44.41, 8.93)]),
        ("t07-*", [("2016-05-18", 7.13, 80.46)] * 2),
        ("t12-*", []),
        ("t13-*", [("2024-01-17", -6.78, 107.7)]),
    ],
)
def test_small_files_from_the_field(shared_data, name, expected):
    [file] = read_truth_files([str(shared_data / "field" / name)], load_topic("landslide"), Fields())
    slides = [report for report in file.reports if report.hazard == "landslide"]
    days = [f"{datetime.fromtimestamp(report.time / 1000, UTC):%F}" for report in slides]
    assert [(day, report.lat, report.lon) for day, report in zip(days, slides, strict=True)] == expected
