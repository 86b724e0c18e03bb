import csv
import json
import math

import pytest

from slipwatch.model.records import DAY, Report
from slipwatch.workspace.truth import add_truth
from tests.dashboard.posts import START, detect


def names(api, **filters):
    return [event["name"] for event in api.get("events", **filters)["events"]]


def id_of(api, place):
    [event] = api.get("events", place=place)["events"]
    return event["id"]


def test_filters(api):
    assert names(api) == ["Baguio", "Pokhara", "Jumla", "Kathmandu", "Cúcuta", "Bergen"]
    assert names(api, until="2024-07-02T05:45:00+05:45") == ["Cúcuta", "Bergen"]
    assert names(api, since="2024-07-05T11:00:00Z") == ["Baguio", "Pokhara"]
    assert names(api, place="CUCUTA") == names(api, place="colombia") == names(api, place="CO") == ["Cúcuta"]
    assert names(api, bbox="100,0,-70,20") == ["Baguio", "Cúcuta"]  # across the antimeridian
    best = api.get("events", sort="confidence", limit=1)
    assert (best["matching"], names(api, confidence=best["events"][0]["confidence"])) == (6, ["Pokhara"])
    assert names(api, status="confirmed") == names(api, key="other") == []


def test_events_are_chosen_by_the_topics_area(api, workspace, slipwatch):
    inside, outside = ["Pokhara", "Jumla", "Kathmandu"], ["Baguio", "Cúcuta", "Bergen"]
    assert (names(api, area="in"), names(api, area="out"), names(api, area="any")) == (inside, outside, names(api))
    assert api.get("events", area="in", since="2024-07-05T00:00:00Z")["outside"] == 1
    exported = slipwatch("export", "events", "--area", "in", "--workspace", workspace.root)
    assert {json.loads(line)["name"] for line in exported.splitlines()} == set(inside)
    for area, told in ("", [True, False]), ("any", [True, True]), ("out", [False, True]):
        briefing = api.get("brief", since="2024-07-05T00:00:00Z", area=area)
        assert [place in briefing for place in ("Jumla", "Baguio")] == told


@pytest.mark.parametrize(
    "query", ["since=yesterday", "since=2024-07-01T00:00:00", "confidence=nan", "bbox=1,2", "palce=a"]
)
def test_a_bad_filter_is_named(api, query):
    name, value = query.split("=")
    assert name in api.get("events", 400, **{name: value})["error"]


def test_an_event_opens_to_its_posts_authors_evidence_and_reasons(api, workspace):
    day = int(START.timestamp() * 1000) + 4 * DAY
    report = Report("1", "catalog", "occurrence", "landslide", day, day + DAY, 28.26, 83.97, 5, link="javascript:1")
    add_truth(workspace, [report], workspace.manifest().job.topic)
    event = api.get(f"events/{id_of(api, 'Pokhara')}")
    assert (event["status"], event["post_count"], event["authors"], event["deaths"]) == ("confirmed", 5, 4, 4)
    assert sum(event["timeline"]["posts"]) == 5
    assert event["busiest_authors"][0] == {"author": "binod", "posts": 2, "account": None}
    assert [(item["role"], item["link"]) for item in event["evidence"]] == [("confirms", None)]
    odds = math.exp(sum(reason["weight"] for reason in event["reasons"]))
    assert odds / (1 + odds) == pytest.approx(event["confidence"], abs=0.01)

    page = api.get(f"events/{event['id']}/posts", offset=2, limit=2)
    assert (page["total"], [post["id"] for post in page["posts"]]) == (5, ["pokhara-3", "markup"])
    assert page["posts"][1]["links"] == ["https://example.org/photo"]
    assert api.get("sources")["reports"] == 1
    api.get("events/0123456789abcdef", 404)


def test_edits_last_with_who_and_when(api, api_over, workspace):
    pokhara, kathmandu, baguio, jumla = (id_of(api, name) for name in ("Pokhara", "Kathmandu", "Baguio", "Jumla"))
    api.post("edits", action="merge", event=kathmandu, into=pokhara)
    api.post("edits", action="confirm", event=kathmandu, by="night desk", note="seen by the district office")
    api.post("edits", action="move", event=jumla, lat=29.5, lon=82.1, radius_km=2, name="Rara")
    dismissal = api.post("edits", action="dismiss", event=baguio)
    api.post("edits", action="mute", account="inti")
    api.post("edits", action="trust", account="asha")

    api = api_over(workspace)
    assert (names(api), names(api, status="dismissed")) == (["Pokhara", "Rara", "Bergen"], ["Baguio"])
    merged = api.get(f"events/{kathmandu}")
    assert (merged["id"], merged["status"], merged["post_count"]) == (pokhara, "confirmed", 6)
    assert [(edit["action"], edit["by"]) for edit in merged["edits"]] == [
        ("merge", "day desk"),
        ("confirm", "night desk"),
    ]
    assert api.get("posts", author="asha")["posts"][0]["account"]["action"] == "trust"

    api.post("edits", action="undo", undoes=dismissal["id"], by="night desk")
    assert "Baguio" in names(api)
    log = api.get("edits", limit=3)
    assert [(edit["subject"], edit["undone"] and edit["undone"]["by"]) for edit in log["edits"]] == [
        ("asha", None),
        ("inti", None),
        ("Baguio", "night desk"),
    ]
    assert log["more"]
    assert log["edits"][2]["time"] == dismissal["time"]


def test_a_bad_edit_records_nothing(api):
    event = id_of(api, "Pokhara")
    api.post("edits", 404, action="confirm", event="0123456789abcdef")
    for change in ({"action": "move", "lat": 91, "lon": 0}, {"action": "move"}, {"action": "merge", "into": event}):
        api.post("edits", 400, event=event, **change)
    api.post("edits", 400, action="undo", undoes="nothing")
    assert not api.get("edits")["edits"]


def test_reports_with_no_place_have_their_own_list(api):
    assert "nowhere" in [post["id"] for post in api.get("unplaced")["posts"]]
    assert all(post["place"] is None for post in api.get("unplaced")["posts"])


def test_downloads_follow_the_filters(api):
    [feature] = api.get("download/events.geojson", place="Pokhara")["features"]
    assert feature["geometry"]["coordinates"] == pytest.approx([83.97, 28.26], abs=0.1)
    assert "pokhara-1" in feature["properties"]["posts"]
    assert len(list(csv.DictReader(api.get("download/events.csv", place="Nepal").splitlines()))) == 3
    assert len(api.get("download/events.csv", place="Atlantis").splitlines()) == 1
    assert "'=The senator" in api.get("download/decisions.csv")
    assert json.loads(api.get("download/questions.jsonl").splitlines()[0])["id"] == "q-old"
    api.get("download/terms.geojson", 400)


@pytest.mark.parametrize("format", ["flat", "nasa", "areas"])
def test_a_download_is_what_export_writes(api, slipwatch, workspace, format):
    exported = slipwatch("export", "events", "--format", format, "--place", "Pokhara", "--workspace", workspace.root)
    assert "Pokhara" in exported
    assert api.client.get(f"/api/download/events.{format}?place=Pokhara").text == exported


def test_a_geopackage_can_be_downloaded(api):
    reply = api.client.get("/api/download/events.gpkg?place=Pokhara")
    assert (reply.data[:6], reply.data[68:72]) == (b"SQLite", b"GPKG")
    assert 'filename="events.gpkg"' in reply.headers["Content-Disposition"]


def test_every_relevant_post_is_in_an_event_or_says_why_not(api):
    api.post("edits", action="dismiss", event=id_of(api, "Baguio"))
    api.post("edits", action="mute", account="inti")
    relevant, unlinked = (api.get("posts", show=show)["posts"] for show in ("relevant", "unlinked"))
    why = {post["id"]: post["why"] for post in unlinked}
    assert why == {post["id"]: post["why"] for post in relevant if post["why"] or not post["event"]}
    assert (why["q-abroad"], why["cusco-1"]) == ("its event was dismissed", "its author is muted")
    assert "nowhere" in why
    assert all(why.values())


def test_a_merge_can_search_past_the_nearest_events(api):
    pokhara, bergen = id_of(api, "Pokhara"), id_of(api, "Bergen")
    for words in ("norway", bergen):
        assert [event["id"] for event in api.get(f"events/{pokhara}/neighbours", q=words)["events"]] == [bergen]


def test_an_event_tells_how_long_posts_led_the_news(api, tmp_path):
    assert api.get(f"events/{id_of(api, 'Pokhara')}")["news_lead_seconds"] is None
    detect(tmp_path, [("headline", 111, "Daily Example", "Landslide in Pokhara, Nepal kills four, rescue goes on")])
    event = api.get(f"events/{id_of(api, 'Pokhara')}")
    assert event["news_lead_seconds"] == 11 * 3600


@pytest.mark.parametrize(("words", "country"), [("Turkey", "TR"), ("USA", "US"), ("UK", "GB")])
def test_a_country_is_found_by_its_common_names(api, words, country):
    for name in ("Bukavu", "Trabzon", "Seattle", "Cardiff"):
        api.post("edits", action="enter", name=name, occurred="2024-07-01")
    assert [event["country"] for event in api.get("events", place=words)["events"]] == [country]
    assert api.get("places", q=words)["places"][0]["country"] == country
