import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slipwatch.formats.readers.drafts import Deletion
from slipwatch.formats.writers.times import iso
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.events import ledger
from slipwatch.model.records import DAY, HOUR, Answer, Report
from slipwatch.workspace.deletions import leave_deletions
from slipwatch.workspace.events import EventReader, read_edits
from slipwatch.workspace.inbox import leave_answers
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.truth import add_truth
from slipwatch.workspace.upkeep import set_retention, tidy
from tests.events.analysts import edit, provisional
from tests.events.streams import START, Stream, lesson, post, sizes

POSTS = [
    post(0, "Landslide buries homes in Pokhara, Nepal", author="ann"),
    post(1, "Four dead after a hill collapsed in Pokhara", author="bo"),
    post(2, "Mudslide closes the highway near Shimla", author="@Spam"),
    post(3, "A landslide just buried our neighbour's house", author="cy"),
    post(4, "Rocks are down across the lane in Gangtok", score=0.1, author="di"),
]
BOTH = [("Pokhara", 2), ("Shimla", 1)]
_clock = count(START)


def desk(folder):
    workspace = Workspace.at(str(folder))
    stream, reader = Stream(workspace=workspace).run(*POSTS), EventReader(workspace)
    assert sizes(reader.events()) == BOTH
    return workspace, stream, reader


def test_the_past_is_the_same_whatever_was_asked_before(tmp_path):
    workspace, _, reader = desk(tmp_path)
    edit(reader, "confirm", event=reader.current()[0].id)
    found = []
    for time in (START + HOUR // 2, START + DAY, START, 2**50, START + 3 * HOUR // 2):
        (fresh := EventReader(workspace)).refresh()
        found.append(reader.as_of(time).events)
        assert found[-1] == fresh.as_of(time).events
    assert found[2] == [] and found[3] == reader.current() != found[1]


def test_an_edit_neither_waits_for_a_refresh_nor_is_lost_by_it(tmp_path, monkeypatch):
    _, _, reader = desk(tmp_path)
    with ThreadPoolExecutor(1) as pool:

        def edit_meanwhile(manifest):
            pool.submit(edit, reader, "confirm", event=reader.current()[0].id).result(timeout=60)

        monkeypatch.setattr(reader, "_read_truth", edit_meanwhile)
        assert [event.status for event in reader.events()] == ["confirmed", "unverified"]


def answer(workspace, of, relevant):
    leave_answers(workspace, [Answer("k", of["id"], relevant, next(_clock))])


def report(source, kind="occurrence", hazard="landslide", time=START, lat=28.3, lon=84.0, radius_km=5, **more):
    return Report(source, source, kind, hazard, time, time, lat, lon, radius_km, **more)


@pytest.mark.parametrize(
    ("truth", "status", "roles"),
    [
        (report("catalog"), "confirmed", ["confirms"]),
        (
            report("news", time=START + DAY, title="Landslide kills 4 and buries homes in Pokhara"),
            "reported",
            ["reports"],
        ),
        (report("news", title="Landslide warning as heavy rain is forecast in Pokhara"), "unverified", []),
        (report("noaa", "rain", "rain", size=120), "unverified", ["supports"]),
        (report("noaa", "rain", "rain", size=1), "unverified", []),
        (report("usgs", hazard="earthquake", size=6.1), "unverified", ["supports"]),
        (report("nowcast", "forecast"), "unverified", ["supports"]),
        (report("catalog", lat=28.6, lon=81.6, radius_km=500), "unverified", ["supports"]),
        (report("catalog", time=START - 7 * DAY), "confirmed", ["confirms"]),
        (report("catalog", time=START - 7 * DAY, lat=28.6), "unverified", []),
        (report("catalog", time=START - 20 * DAY), "unverified", []),
        (report("catalog", lat=29.9), "unverified", []),
    ],
)
def test_ground_truth_changes_only_status_confidence_and_evidence(tmp_path, truth, status, roles):
    workspace, stream, reader = desk(tmp_path)
    before = reader.events()[0]
    add_truth(workspace, [truth], stream.settings.topic)
    after = reader.events()[0]
    assert (after.status, [item.role for item in after.evidence]) == (status, roles)
    assert (after.confidence > before.confidence) == bool(roles)
    changed = {name for name in before.__struct_fields__ if getattr(before, name) != getattr(after, name)}
    assert changed <= {"status", "confidence", "evidence", "reasons", "catalogue_row", "news_lead"}


@pytest.mark.parametrize(
    ("text", "row", "status"),
    [
        ("Landslide hits Pokhara, Nepal this morning", {"time": START - 7 * DAY}, "unverified"),
        ("Landslide hit Pokhara, Nepal five days ago", {"time": START - 5 * DAY}, "confirmed"),
        ("Landslide kills 9 in Oregon", {"lat": 46.2, "lon": -122.2}, "unverified"),
        ("Landslide kills 9 in Oregon", {"lat": 44.6, "lon": -122.5, "deaths": 2}, "unverified"),
        ("Landslide kills 9 in Oregon", {"lat": 44.6, "lon": -122.5, "deaths": 10}, "confirmed"),
        ("Landslide kills 9 in Nepal", {"lat": 28.3, "lon": 84.2, "radius_km": 5}, "unverified"),
        ("Landslide kills 9 in Nepal", {"lat": 28.3, "lon": 84.2, "radius_km": 400}, "confirmed"),
    ],
)
def test_only_the_same_incident_confirms_an_event(tmp_path, text, row, status):
    workspace = Workspace.at(str(tmp_path))
    stream = Stream(workspace=workspace).run(post(6, text))
    add_truth(workspace, [report("catalog", **row)], stream.settings.topic)
    assert [event.status for event in EventReader(workspace).events()] == [status]


@pytest.mark.parametrize(
    ("texts", "is_confident"),
    [
        (["Landslide kills 9 in Pokhara, Nepal"], True),
        (["Landslide kills 9 in Nepal"], False),
        (["Mudslide buries a bus in Tansen, Nepal", "Another landslide in Pokhara"], False),
    ],
)
def test_a_catalogue_vouches_for_neither_a_wide_circle_nor_a_likely_duplicate(tmp_path, texts, is_confident):
    workspace = Workspace.at(str(tmp_path))
    stream = Stream(workspace=workspace).run(*(post(hour, text) for hour, text in enumerate(texts, 6)))
    add_truth(workspace, [report("catalog", deaths=9)], stream.settings.topic)
    reader = EventReader(workspace)
    (event,) = (event for event in (*reader.events(), *reader.leads()) if event.status == "confirmed")
    assert (event.confidence >= 0.8) == is_confident


def test_a_catalogue_row_makes_an_event_of_a_lead(tmp_path):
    workspace = Workspace.at(str(tmp_path))
    stream = Stream(workspace=workspace).run(post(6, "Landslide in Pokhara", score=0.6))
    reader = EventReader(workspace)
    assert (reader.events(), sizes(reader.leads())) == ([], [("Pokhara", 1)])
    add_truth(workspace, [report("catalog")], stream.settings.topic)
    assert ([event.status for event in reader.events()], reader.leads()) == (["confirmed"], [])


def test_a_news_item_does_not_report_its_own_event_and_shows_how_long_posts_led(tmp_path):
    workspace, headline = Workspace.at(str(tmp_path)), "Landslide kills 4 and buries homes in Pokhara"
    news = [
        post(3 + n, f"{headline} - {paper}", source="news") for n, paper in enumerate(("Valley Post", "Hill Times"))
    ]
    stream = Stream(workspace=workspace).run(post(1, "Mudslide just now in Pokhara, Nepal"), *news)
    add_truth(workspace, [report("news", time=START + 3 * HOUR, title=headline)], stream.settings.topic)
    (event,) = EventReader(workspace).events()
    assert (event.status, event.texts, event.post_count, event.news_lead) == ("unverified", 2, 3, 2 * HOUR)


def test_answers_count_from_the_inbox_and_can_be_withdrawn(tmp_path):
    workspace, stream, reader = desk(tmp_path)
    answer(workspace, POSTS[2], False)
    answer(workspace, POSTS[4], True)
    answer(workspace, POSTS[0], True)
    at_once = reader.events()
    assert sizes(at_once) == [("Pokhara", 2), ("Gangtok", 1)]
    stream.run(lesson(POSTS[4], True), lesson(POSTS[0], True))
    assert reader.events() == at_once
    answer(workspace, POSTS[2], None)
    answer(workspace, POSTS[4], None)
    assert sizes(reader.events()) == BOTH


def test_a_provisional_report_shows_under_the_id_that_it_will_keep(tmp_path):
    _, stream, reader = desk(tmp_path)
    fresh = [post(9, "Landslide kills 2 in Baguio"), post(9, "Rescuers are digging in Pokhara")]
    table = provisional(*fresh)
    early = reader.events(table)
    assert [(event.post_count, event.provisional) for event in early] == [(3, False), (1, False), (1, True)]
    assert sizes(reader.events()) == BOTH
    stream.run(*fresh)
    final = reader.events(table)  # for a moment a post is in both
    assert [(event.id, event.post_count, False) for event in early] == [
        (e.id, e.post_count, e.provisional) for e in final
    ]


def test_reports_with_no_place_are_listed_apart(tmp_path):
    workspace, stream, reader = desk(tmp_path)
    newer = post(9, "Mud took the whole wall")
    stream.run(post(8, f"RT @cy: {POSTS[3]['text']}"), newer, post(10, "Landslides are possible tonight"))
    reader.refresh()
    assert (reader.unplaced()["id"].to_pylist(), len(reader.unplaced(1))) == ([newer["id"], POSTS[3]["id"]], 1)
    answer(workspace, newer, False)
    reader.refresh()
    assert reader.unplaced()["author"].to_pylist() == ["cy"]


def test_a_deleted_post_leaves_its_event_and_an_expired_one_stays(tmp_path):
    workspace, stream, reader = desk(tmp_path)
    stream.run(lesson(POSTS[4], True))
    first = reader.events()[0]
    leave_deletions(workspace, [Deletion(POSTS[0]["id"], None), Deletion(None, "di")])
    tidy(workspace, START + DAY)
    assert sizes(reader.events()) == [("Pokhara", 1), ("Shimla", 1)]
    assert (reader.event(first.id).start, reader.posts(first.id)["author"].to_pylist()) == (START + HOUR, ["bo"])
    set_retention(workspace, 1)
    tidy(workspace, START + 9 * DAY)
    assert [(event.post_count, event.authors, event.deaths) for event in reader.events()] == [(1, 0, 4), (1, 0, None)]


_ACTIONS = ["post", "answer", "merge", "dismiss", "confirm", "split", "remove", "move", "mute", "undo", "undo", "tidy"]
_MOVES = st.tuples(st.sampled_from(_ACTIONS), st.integers(0, 99))


@settings(max_examples=15)
@given(moves=st.lists(_MOVES, min_size=4, max_size=12))
def test_a_reader_that_is_kept_agrees_with_a_new_one(tmp_path_factory, monkeypatch, moves):
    monkeypatch.setattr(ledger, "_MOST_ROWS_HELD", 2)
    workspace, stream, reader = desk(tmp_path_factory.mktemp("w"))
    for hour, (move, n) in enumerate(moves, 10):
        ids = [event.id for event in reader.events()]
        if move == "post":
            stream.run(post(hour, f"{n} homes buried in {('Pokhara', 'Nepal', 'Gangtok')[n % 3]}", author="ann"))
        elif move == "answer":
            answer(workspace, POSTS[n % 5], (True, False, None)[n % 3])
        elif move == "tidy":
            tidy(workspace, START + 9 * DAY)
        elif move == "undo":
            for earlier in read_edits(workspace)[-1 - n % 2 :][:1]:
                edit(reader, move, undoes=earlier.id)
        elif move == "mute":
            edit(reader, move, account=POSTS[n % 5]["author"])
        elif ids:
            event, posts = ids[n % len(ids)], reader.posts(ids[n % len(ids)])["id"].to_pylist()[-1:]
            fields = {"merge": {"into": ids[n % len(ids) - 1]}, "move": {"lat": n / 2, "lon": 80}}
            fields |= {"split": {"posts": posts}, "remove": {"posts": posts}}
            with suppress(SlipwatchError):  # such as a split of its only post
                edit(reader, move, event=event, **fields.get(move, {}))
        assert reader.events() == EventReader(workspace).events()


def test_detect_and_export(tmp_path, slipwatch, export):
    lines = [{**one, "time": iso(one["time"])} for one in [*POSTS[:3], post(5, "Labour wins by a landslide in Leeds")]]
    (tmp_path / "posts.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    slipwatch("detect", tmp_path / "posts.jsonl", "--workspace", tmp_path / "w", "--budget", "0")
    first, second = export("events", tmp_path / "w")
    assert (first["start"], first["posts"], first["deaths"]) == (iso(START), [one["id"] for one in POSTS[:2]], 4)
    assert (second["name"], second["closure"], second["status"], second["evidence"]) == (
        "Shimla",
        True,
        "unverified",
        [],
    )
    edit(Workspace.at(str(tmp_path / "w")), "dismiss", event=second["id"])
    command = "export", "events", "--workspace", tmp_path / "w", "--format"
    (feature,) = json.loads(slipwatch(*command, "geojson"))["features"]
    assert (feature["geometry"]["coordinates"], feature["properties"]) == ([first["lon"], first["lat"]], first)
    assert [row["name"] for row in csv.DictReader(io.StringIO(slipwatch(*command, "csv")))] == ["Pokhara"]
