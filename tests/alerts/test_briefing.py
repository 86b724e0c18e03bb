import re

import pytest
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from slipwatch.alerts.briefing import Briefing
from slipwatch.alerts.briefing.map import draw_map
from slipwatch.alerts.settings import BriefingSchedule
from slipwatch.files.clock import now_ms
from slipwatch.formats.writers.times import as_datetime, iso
from slipwatch.model.records import DAY
from slipwatch.workspace.events import EventFilter
from tests.events.analysts import edit
from tests.events.streams import START, post
from tests.events.test_reader import desk
from tests.jobs import exercise


def sections(page):
    found, heading = {}, ""
    for node in LexborHTMLParser(page).body.iter():
        heading = node.text() if node.tag == "h2" else heading
        found[heading] = " ".join(f"{found.get(heading, '')} {node.text()}".split())
    return found


def test_it_tells_what_is_new_changed_closed_and_waiting(tmp_path, slipwatch):
    workspace, stream, reader = desk(tmp_path)
    stream.run(post(5, "Landslide buries a bus in Quito"), post(6, "Landslide destroys homes in Bukavu"))
    hostile = "Landslide kills 2 in Baguio &amp; <script>alert(1)</script>"
    stream.run(post(30, hostile, author="<i>ed", links=["javascript:alert(1)"]))
    ids = {event.name: event.id for event in reader.events()}
    edit(reader, "correct", event=ids["Pokhara"], deaths=7, note="from the police")
    edit(reader, "dismiss", "night desk", event=ids["Quito"])
    edit(reader, "mute", account="spam")
    edit(reader, "check", event=ids["Baguio"])
    page = slipwatch(
        "brief", "--workspace", workspace.root, "--since", iso(START + DAY), "--dashboard-url", "https://d.example"
    )
    told = sections(page)
    assert "1 new event, 1 changed and 2 closed" in told[""]
    assert (
        "Baguio" in told["New"]
        and "Dead 2 [1] " in told["New"]
        and "[1] [1] “Landslide kills" in told["New"]
        and "& <script>alert(1)" in told["New"]
    )
    assert "Deaths: 4 → 7" in told["Changed"] and "(set by day desk)" in told["Changed"] and "police" in told["Changed"]
    assert re.search("Quito.*night desk.*dismissed it.*Shimla.*none of its reports", told["Closed"])
    assert re.findall("Pokhara|Baguio|Bukavu|Quito", told["Waiting for a decision"]) == ["Pokhara", "Baguio", "Bukavu"]
    tree = LexborHTMLParser(page)
    assert not tree.css("script, link, i") and tree.css_first("img").attributes["src"].startswith("data:image/png")
    assert all(link.attributes["href"].startswith("https://d.example/#/events/") for link in tree.css("a"))


def test_silence_is_not_taken_for_quiet_and_a_late_event_is_new(tmp_path):
    _, _, reader = desk(tmp_path)
    quiet = Briefing(reader, EventFilter(), now_ms())
    assert "No post has been decided" in quiet.page() and not quiet.map and "0 new" in quiet.subject
    assert "1 new" in Briefing(reader, EventFilter(), now_ms(), late=[reader.current()[0].id]).subject


def test_a_period_in_the_past_knows_no_later_post(tmp_path):
    _, stream, reader = desk(tmp_path)
    stream.run(post(30, "Landslide in Pokhara: the death toll rises to 19"))
    reader.refresh()
    text = Briefing(reader, EventFilter(until=as_datetime(START + DAY - 1), place="NP"), now_ms()).text()
    assert "4 dead" in text and "Shimla" not in text


@pytest.mark.parametrize("spots", [[(-17, 179.9), (-17, -179.9)], [(60, -150), (0, 0), (-40, 170)], [(89.9, 0)]])
def test_the_map_is_drawn_anywhere(spots):
    from tests.alerts.test_policy import SLIDE

    assert draw_map([replace(SLIDE, lat=lat, lon=lon) for lat, lon in spots]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("now", "due"),
    [("2024-03-31T09:00Z", "2024-03-29T07:00:00Z"), ("2024-04-01T06:00Z", "2024-04-01T06:00:00Z")],
)
def test_the_schedule_keeps_to_its_days_and_to_summer_time(now, due):
    from slipwatch.workspace.events.requests import read_moment

    assert iso(BriefingSchedule("7:00", "Europe/London", ("mon", "fri")).last_due(read_moment(now)[0])) == due


def test_a_forgotten_posts_question_is_no_longer_counted(jobs):
    def counted():
        return int(re.search(r"(\d+) questions? unanswered", sections(jobs.command("brief", "w"))[""])[1])

    jobs.detect("w", exercise("storm"), options=("--budget", "0.2"))
    before, latest = counted(), max(jobs.rows("questions", "w"), key=lambda question: question["time"])
    jobs.command("forget", "w", latest["id"])
    assert counted() == before - 1
