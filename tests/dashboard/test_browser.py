"""The page in Chromium."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from slipwatch.dashboard.policy import TileServer
from slipwatch.workspace.events import read_edits
from slipwatch.workspace.store import Workspace
from tests.dashboard.browsing import PHONE, go, more, press, serving, submit
from tests.dashboard.posts import MARKUP, detect

IMAGE = {"content_type": "image/svg+xml", "body": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'}


def fact(page, label):
    return page.locator(".facts > li", has=page.get_by_text(label, exact=True))


def test_working_on_an_event(visit, url, workspace):
    page = visit(url, timezone_id="Asia/Tokyo")
    expect(page.locator(".pin")).to_have_count(3)
    page.get_by_role("link", name="3 more outside the area").click()
    expect(page.locator(".pin")).to_have_count(6)
    page.get_by_label("Place or country").fill("nepal")
    expect(page.locator(".pin")).to_have_count(3)
    drawn = "[...document.querySelectorAll('canvas')].some(c => c.getContext('2d').getImageData(9, 9, 1, 1).data[3])"
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
    assert page.evaluate(drawn)

    page.get_by_role("link", name="Kathmandu").click()
    expect(page.locator(".post time")).to_have_text("5 Jul 2024, 16:00")  # 07:00 in UTC
    more(page, "Merge")
    expect(page.get_by_role("radio")).to_have_count(5)
    page.get_by_label("Search by place or id").fill("pokh")
    expect(page.get_by_role("radio")).to_have_count(1)
    page.get_by_role("radio", name="Pokhara").check()
    submit(page)
    expect(page.locator(".detail h1")).to_have_text("Pokhara, Nepal")
    press(page, "Confirm")
    expect(page.locator(".pin.confirmed")).to_have_count(1)
    expect(page.locator(".detail")).to_contain_text("Confirmed by day desk")
    expect(page.get_by_role("button", name="Confirm")).to_be_focused()

    def width_after_moving(radius):
        more(page, "Move")
        page.locator(".map").click(position={"x": 200, "y": 300})
        page.get_by_label("Give or take").fill(str(radius))
        submit(page)
        expect(page.locator(".detail")).to_contain_text(f"give or take {radius} km")
        expect(page.locator(".actions summary")).to_be_focused()
        return page.locator(".extent.chosen").bounding_box()["width"]

    assert width_after_moving(60) / width_after_moving(20) == pytest.approx(3, rel=0.15)
    page.get_by_role("button", name="Dismiss").dblclick()
    expect(page.locator(".pin.dismissed")).to_have_count(1)
    page.locator(".toast").get_by_text("Undo").click()
    expect(page.locator(".pin.confirmed")).to_have_count(1)
    page.get_by_label("Account binod").first.click()
    press(page, "Mute account")
    expect(page.locator(".post")).to_have_count(4)
    actions = ["merge", "confirm", "move", "move", "dismiss", "undo", "mute"]
    assert [(edit.action, edit.who) for edit in read_edits(workspace)] == [(action, "day desk") for action in actions]


def test_a_menu_stays_open_when_a_save_redraws_the_page(visit, url):
    page, saves = visit(url), []
    page.get_by_role("link", name="Pokhara").click()
    page.route("**/api/edits", lambda save: saves.append(save))
    with page.expect_request("**/api/edits"):
        press(page, "Confirm")
    page.locator(".actions summary").click()
    saves.pop().continue_()
    expect(page.locator(".detail > header")).to_contain_text("Confirmed")
    assert page.get_by_role("button", name="Add a note").is_visible()


def test_keeping_the_record_of_an_event(visit, url):
    page = visit(url, timezone_id="America/Los_Angeles")
    page.get_by_role("link", name="Pokhara").click()
    fact(page, "Dead").get_by_text("From 1 post").click()
    expect(fact(page, "Dead").locator("blockquote")).to_contain_text("4 people killed")

    press(page, "Correct")
    page.get_by_label("Known to").select_option("day")
    page.get_by_label("Date").fill("2024-07-03")
    page.get_by_label("Dead").fill("7")
    page.locator("dialog").get_by_label("Kind").select_option("debris_flow")
    submit(page)
    for label, value in (("Occurred", "3 Jul 2024"), ("Dead", "7"), ("Kind", "Debris flow")):
        expect(fact(page, label)).to_have_text(re.compile(f"{label}{value}.*Set by day desk"))
    expect(fact(page, "Place")).not_to_contain_text("Set by")

    more(page, "Add a note")
    page.get_by_role("textbox", name="Note").fill(MARKUP)
    submit(page)
    more(page, "Assign")
    page.get_by_label("Assign to").fill("night desk")
    submit(page)
    more(page, "Mark as being checked")
    expect(page.locator(".detail > header")).to_contain_text(re.compile(r"Being checked\s*night desk"))
    expect(page.locator(".detail")).to_contain_text(MARKUP)

    page.locator(".post", has_text="Highway closed").get_by_role("checkbox").check()
    press(page, "Take out")
    expect(page.locator(".post")).to_have_count(4)
    page.locator(".post", has_text="Rescuers").get_by_role("checkbox").check()
    press(page, "Split off")
    expect(page.locator(".post")).to_have_text([re.compile("Rescuers dig through mud & debris")])

    go(page, "posts/unlinked")
    expect(page.locator(".post", has_text="Highway closed")).to_contain_text("an analyst took it out")
    go(page, "events?assignee=night+desk&checking=true")
    expect(page.locator(".event")).to_have_text([re.compile("Pokhara.*3 posts · 7 dead")])
    go(page, "posts/edits")
    correction = page.locator(".log li", has_text="Corrected Pokhara by day desk")
    expect(correction).to_contain_text("4 → 7")
    correction.get_by_text("Undo").click()
    expect(correction).to_contain_text("undone by day desk")
    correction.get_by_role("link").click()
    expect(fact(page, "Dead")).to_contain_text("4From 1 post")


def test_entering_an_event_by_hand(visit, url):
    page = visit(url)
    press(page, "Add an event")
    press(page, "Search or type it")
    page.get_by_label("Search for a place").fill("Dharan")
    page.get_by_role("radio", name="Nepal").first.check()
    page.get_by_label("Date").fill("2924-07-02")
    page.locator("dialog .primary").click()
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("Not saved")
    page.get_by_label("Date").fill("2024-07-02")
    submit(page)
    expect(page.locator(".detail h1")).to_have_text(re.compile("Dhar.n, Nepal"))
    expect(fact(page, "Occurred")).to_contain_text("2 Jul 2024")


def test_the_catalogue_tells_what_is_new(visit, url, workspace, slipwatch, tmp_path):
    rows = ["LS-17,2024-07-05,28.24,83.98,Slide above the lake", "LS-18,2024-06-20,27.1,86.0,Slip on the east road"]
    (tmp_path / "inventory.csv").write_text("\n".join(["id,date,lat,lon,title", *rows]))
    slipwatch("catalogue", "add", tmp_path / "inventory.csv", "--workspace", workspace.root)
    page = visit(f"{url}#/events?place=Nepal")
    expect(page.locator(".event", has_text="Pokhara")).to_contain_text("In the catalogue: LS-17")
    page.get_by_label("Catalogue").select_option("out")
    expect(page.locator(".event h3")).to_have_text(["Jumla, Nepal", "Kathmandu, Nepal"])

    page.get_by_role("link", name="Kathmandu").click()
    more(page, "Link to my catalogue")
    page.get_by_label("Search by id, title or place").fill("east road")
    expect(page.get_by_role("radio")).to_have_count(2)
    page.get_by_role("radio", name="LS-18").check()
    submit(page)
    expect(page.locator(".detail > header")).to_contain_text("In the catalogue: LS-18")

    go(page, "sources/catalogue")
    page.get_by_role("row", name="LS-17").get_by_text("Withdraw row").click()
    expect(page.get_by_role("row", name="LS-17")).to_have_count(0)
    go(page, "events?place=Nepal&catalogue=out&status=unverified")
    expect(page.locator(".event h3")).to_have_text(["Pokhara, Nepal", "Jumla, Nepal"])
    go(page, "sources/catalogue?withdrawn=true")
    expect(page.get_by_role("row", name="LS-17")).to_contain_text("withdrawn by day desk")
    press(page, "Restore row")
    expect(page.locator("#toasts")).to_contain_text("Restored")
    go(page, "events?catalogue=in")
    expect(page.locator(".event")).to_have_count(2)
    go(page, "sources/catalogue")
    press(page, "Withdraw file")
    submit(page)
    expect(page.get_by_role("heading", name="0 rows")).to_be_visible()


def test_the_briefing_leads_back_to_its_events(visit, url):
    page = visit(f"{url}#/briefing")
    page.get_by_label("Period").select_option("date")
    page.get_by_label("Since").fill("2024-07-05")
    briefing = page.frame_locator("iframe")
    expect(briefing.locator("body")).to_contain_text("Jumla")
    expect(briefing.locator("body")).not_to_contain_text("Baguio")  # which is outside the topic's area
    expect(briefing.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save").click()
    assert "Jumla" in saved.value.path().read_text("utf8")
    with page.context.expect_page() as opened:
        briefing.get_by_role("link", name="Jumla").first.click()
    expect(opened.value.locator(".detail h1")).to_contain_text("Jumla")


def test_a_post_stays_text(visit, url):
    page = visit(f"{url}#/posts?q=onerror")
    post = page.locator(".post")
    expect(post).to_contain_text(MARKUP)
    expect(post).to_contain_text("<b>eve</b>")
    expect(post).to_contain_text("reads as a report")
    expect(post.locator("img, script")).to_have_count(0)
    assert [link.get_attribute("href") for link in post.locator(".links a").all()] == ["https://example.org/photo"]
    press(page, "Mark not relevant")
    expect(post).to_contain_text("Not relevant · day desk")
    expect(page.get_by_role("button", name="Mark relevant")).to_be_focused()
    expect(page).to_have_title("Posts · Slipwatch")


def test_other_hosts_are_asked_only_for_chosen_tiles_and_for_a_photograph_on_a_click(visit, workspace):
    """The browser answers for both hosts itself."""
    hosts, asked = ("http://tiles.example.org/", "https://photos.example.org/"), []

    def answer(route):
        asked.append(route.request)
        route.fulfill(**IMAGE)

    with serving(workspace, tile_server=TileServer(hosts[0] + "{z}/{x}/{y}.png", "© The survey")) as url:
        page = visit(f"{url}#/models")
        page.route(lambda address: address.startswith(hosts), answer)
        go(page, "events")
        page.get_by_role("link", name="Pokhara").click()
        expect(page.locator("img.leaflet-tile-loaded").first).to_be_attached()
        expect(page.locator(".credit")).to_contain_text("© The survey")
        show = page.get_by_role("button", name="Show 1 photograph")
        expect(show).to_be_visible()
        assert all(request.url.startswith(hosts[0]) for request in asked)
        show.click()
        expect(page.get_by_alt_text("Photograph 1")).to_have_js_property("naturalWidth", 9)
        assert {request.headers.get("referer", "") for request in asked if request.url.startswith(hosts[1])} == {""}


def test_the_controls_agree_with_the_address(visit, url):
    page = visit(f"{url}#/events?area=any&confidence=0.05&status=unverified,dismissed&sort=up&days=soon")
    expect(page.locator("#toasts")).to_contain_text("left out: sort=up, days=soon")
    expect(page).to_have_url(re.compile(r"#/events\?area=any&confidence=0.05&status=unverified%2Cdismissed$"))
    expect(page.locator(".event")).to_have_count(6)
    expect(page.locator("[aria-label=Confidence] :checked")).to_have_text("At least 5%")
    expect(page.locator("[aria-label=Status] :checked")).to_have_text("Unverified or Dismissed")

    page.get_by_label("Time").select_option("1")
    expect(page.get_by_role("heading", name="No event matches")).to_be_visible()
    page.clock.set_fixed_time(later := datetime(2040, 1, 2, tzinfo=UTC))
    page.get_by_label("Download").click()
    with page.expect_download() as download:
        page.get_by_text("Rows in full").click()
    [since] = parse_qs(urlsplit(download.value.url).query)["since"]
    assert datetime.fromisoformat(since) == later - timedelta(days=1)


def test_back_finds_the_list_and_the_map_as_they_were(visit, url):
    page = visit(f"{url}#/events?area=any", viewport={"width": 1100, "height": 330})
    last, pin = page.get_by_role("link", name="Bergen"), page.get_by_role("img", name="Cúcuta")
    expect(pin).to_have_attribute("tabindex", "-1")
    press(page, "Zoom in")
    last.scroll_into_view_if_needed()
    before = last.bounding_box(), page.get_by_role("img", name="Kathmandu").bounding_box()
    assert page.locator(".panel").evaluate("panel => panel.scrollTop") > 0
    last.click()
    expect(page.get_by_role("link", name="All events")).to_be_focused()
    page.go_back()
    expect(last).to_be_focused()
    assert (last.bounding_box(), page.get_by_role("img", name="Kathmandu").bounding_box()) == before


def test_a_page_says_when_it_holds_changes_back(visit, url, tmp_path):
    page = visit(f"{url}#/sources")
    page.get_by_text("15 posts in all").select_text()
    detect(tmp_path, [("later", 130, "lee", "A landslide in Dharan, Nepal")])
    expect(page.get_by_text("Updates are paused")).to_be_visible()
    expect(page.get_by_text("15 posts in all")).to_be_visible()
    press(page, "Show the latest")
    expect(page.get_by_text("16 posts in all")).to_be_visible()
    expect(page.get_by_text("Updates are paused")).to_be_hidden()


def test_every_page_fits_a_phone(visit, url):
    page = visit(f"{url}#/events?area=any", **PHONE)
    expect(page.locator(".pin")).to_have_count(6)
    page.get_by_label("Zoom out").tap()
    frame = page.locator(".map").bounding_box()
    for box in (pin.bounding_box() for pin in page.locator(".pin").all()):  # from Colombia to the Philippines
        assert 0 < box["x"] < 360 - box["width"]
        assert frame["y"] < box["y"] < frame["y"] + frame["height"]
    assert page.locator(".leaflet-tile").first.bounding_box()["width"] <= 360

    shown = {"Briefing": "iframe", "Questions": ".question", "Posts": ".post", "Trends": "table", "Models": ".bars"}
    for name, content in (shown | {"Sources": ".empty", "Events": ".event"}).items():
        page.get_by_role("navigation", name="Pages").get_by_text(name).tap()
        expect(page.locator(content).first).to_be_visible()
        assert page.locator("#page").evaluate("page => page.scrollWidth") == 360, name
    page.get_by_role("link", name="Pokhara").tap()
    expect(page.locator(".facts")).to_be_visible()
    assert page.locator("#page").evaluate("page => page.scrollWidth") == 360


def test_on_an_empty_folder_every_page_says_what_to_do_next(visit, tmp_path):
    with serving(Workspace.at(str(tmp_path / "w"))) as url:
        page = visit(url)
        command = f"slipwatch detect posts.csv --workspace {tmp_path}/w"
        for path, title, advice in (
            ("events", "No posts yet", command),
            ("events/0123456789abcdef", "No such event", "All events"),
            ("briefing", "Nothing to brief on yet", command),
            ("questions", "No questions yet", command),
            ("posts/unlinked", "No posts yet", command),
            ("posts/edits", "No edits yet", "Go to the events"),
            ("trends", "No trends yet", command),
            ("models", "No ensemble yet", "slipwatch retrain"),
            ("sources", "No live sources", "slipwatch watch"),
            ("sources/catalogue", "No catalogue yet", "slipwatch catalogue"),
            ("sources/rejects", "Nothing was rejected", "with the reason"),
        ):
            go(page, path)
            expect(page.locator(".empty", has=page.get_by_role("heading", name=title))).to_contain_text(advice)
        go(page, "events")
        detect(tmp_path, [("first", 0, "lee", "Landslide buries homes in Pokhara, Nepal, two people killed")])
        expect(page.locator(".event")).to_contain_text("Pokhara")
        page.context.set_offline(True)
        expect(page.get_by_role("alert")).to_have_text(re.compile("out of date"))
