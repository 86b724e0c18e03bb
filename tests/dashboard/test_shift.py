"""A shift of two analysts, each in their own browser, while `watch` takes posts that come out of order."""

import json
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from slipwatch.workspace.live.journal import provisional
from tests.dashboard.browsing import PHONE, go, more, press, serving, submit, verdicts
from tests.dashboard.posts import TOKEN
from tests.live.feeds import watching
from tests.servers import eventually

CONFIG = '[[sources]]\nkind = "folder"\npath = "{folder}"\n[learning]\nbudget = 1.0\n'
DOUBTFUL = [
    "the landslide of paperwork on my desk has buried the road map",
    "a mudslide cake, with rocks of sugar, collapsed on the hill at the fair",
]
POKHARA = [
    "Landslide buries houses in Pokhara, Nepal after heavy rain, 4 people killed",
    "A landslide has just hit homes in Pokhara, Nepal, rescuers are digging",
]
BAGUIO = [
    "Landslide buries homes in Baguio, Philippines, three dead after the typhoon",
    "Road blocked and houses destroyed by a landslide in Baguio, Philippines",
]


def sign_in(visit, url, name, **options):
    page = visit(url.partition("?")[0], **options)
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Sign in")
    return page


def test_a_shift(visit, tmp_path):
    folder, now = tmp_path / "incoming", datetime.now(UTC)
    folder.mkdir()

    def drop(name, texts, minutes_ago):
        time = (now - timedelta(minutes=minutes_ago)).isoformat()
        rows = [
            {"id": f"{name}-{n}", "time": time, "author": f"{name}{n}", "text": text} for n, text in enumerate(texts)
        ]
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    drop("night", DOUBTFUL, minutes_ago=180)
    with watching(tmp_path, CONFIG.format(folder=folder), minutes=60) as workspace, serving(workspace) as url:
        asha, ben = sign_in(visit, url, "Asha"), sign_in(visit, url, "Ben", **PHONE)

        # They get different questions, and the one who corrects the other sees whose answer that was.
        expect(asha.locator("#questions-badge")).to_have_text("2")
        cards = []
        for page in (asha, ben):
            go(page, "questions")
            cards.append(page.locator(".question > .text").inner_text())
        assert sorted(cards) == sorted(DOUBTFUL)
        disputed = f"night-{DOUBTFUL.index(cards[0])}"
        go(ben, f"posts?q={disputed}")
        mark = ben.get_by_role("button", name=re.compile("^Mark"))
        bens = mark.inner_text() == "Mark relevant"
        ben.route("**/api/posts?*", lambda route: route.abort())  # his page falls behind
        asha.keyboard.press("n" if bens else "y")
        expect(asha.locator(".saved")).to_contain_text("Saved")
        mark.tap()
        expect(ben.locator("dialog")).to_contain_text("Asha said")
        ben.unroute("**/api/posts?*")
        submit(ben)
        expect(ben.locator(".post .chip").first).to_contain_text("Ben")
        ben.locator("#toasts").get_by_text("Undo").tap()
        expect(ben.locator(".post .chip").first).to_contain_text("Asha")
        assert verdicts(workspace) == {disputed: (not bens, "Asha")}

        # Each gives a verdict on a provisional event.
        drop("first", [POKHARA[0], BAGUIO[0]], minutes_ago=-1)
        for page, place in ((asha, "Pokhara"), (ben, "Baguio")):
            go(page, "events")
            page.get_by_role("link", name=place).click()
            expect(page.locator(".detail > header")).to_contain_text("provisional")
        press(asha, "Confirm")
        more(asha, "Assign")
        asha.get_by_label("Assign to").fill("Ben")
        submit(asha)
        press(ben, "Dismiss")
        expect(ben.locator(".detail > header")).to_contain_text("Dismissed")

        # Reports that are stamped earlier join those events, under the same addresses and verdicts.
        drop("earlier", [POKHARA[1], BAGUIO[1]], minutes_ago=0)
        (folder / "broken.jsonl").write_text('{"id": "x", "time": "soon", "text": "A landslide"}\n')
        for page, verdict in ((asha, "Confirmed by Asha"), (ben, "Dismissed by Ben")):
            expect(page.locator(".post")).to_have_count(2)
            expect(page.locator(".detail")).to_contain_text(verdict)
        assert len(provisional(workspace)) >= 2

        # A report from a window that has closed is final at once, and joins too.
        drop("late", ["Mud and rocks from a landslide cover houses in Pokhara, Nepal, people trapped"], minutes_ago=100)
        expect(asha.locator(".post")).to_have_count(3)
        expect(asha.locator(".detail > header")).to_contain_text("Confirmed")
        go(ben, "events?assignee=Ben")
        expect(ben.locator(".event")).to_have_text([re.compile("Pokhara.*Confirmed.*3 posts")])

        # The log has it all, and either can undo the other's edit.
        go(asha, "posts/edits")
        done = ["Dismissed Baguio by Ben", "Assigned Pokhara by Asha", "Confirmed Pokhara by Asha"]
        answers = ["Answered a post by Ben.*undone by Ben", "Answered a post by Asha"]
        expect(asha.locator(".log li")).to_have_text([re.compile(line) for line in done + answers])
        asha.locator(".log li").first.get_by_text("Undo").click()
        go(ben, "events?place=Philippines")
        expect(ben.locator(".event")).to_have_text([re.compile("Baguio.*Unverified.*2 posts")])

        go(asha, "sources")
        expect(asha.get_by_role("row", name="folder")).to_contain_text(str(folder))
        eventually(lambda: workspace.manifest().rejects, "the reject to be stored")
        asha.get_by_role("link", name="Rejects").click()
        expect(asha.locator(".rejects")).to_contain_text(re.compile("soon.*broken.jsonl"))
