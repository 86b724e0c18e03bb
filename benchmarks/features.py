"""The rows on single features: each through the command and the page, on a small input and a large one."""

import os
import sys
from collections.abc import Iterator
from email.utils import formatdate
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from unittest.mock import patch
from xml.sax.saxutils import escape

import numpy as np

from benchmarks.harness import SLIPWATCH, Bench, Row, run
from benchmarks.pages import newest_post, serving
from benchmarks.speed import JOB, MILLION, firehose, million
from slipwatch.formats.writers.times import iso
from slipwatch.model.records import DAY
from tests.places.dumps import row, zipped

_FEW = 10_000  # posts or names
_SYLLABLES = [first + second for first in "b ch d g h k l m n p r s t".split() for second in "a ai an e i ol u".split()]
_NEWS_START, _NEWS_SECONDS = 1_380_585_600, 30 * 86_400


def _command(work: str, *words: object) -> Row:
    cost = run(*SLIPWATCH, *words)[1]
    return Row(f"{work}: seconds", cost.seconds, "", str(cost))


@cache
def _stores(bench: Bench) -> dict[int, Path]:
    """Workspaces, by their number of posts."""
    return {_FEW: bench.detect(firehose(bench, _FEW), *JOB), MILLION: million(bench)[0]}


def briefing(bench: Bench) -> Iterator[Row]:
    """The server keeps the last map, and the events as they stood at the last start, so a first request costs more."""
    for posts, workspace in _stores(bench).items():
        day, month = (iso(newest_post(workspace) - days * DAY) for days in (1, 30))
        yield _command(f"`brief` over {posts:,} posts", "brief", "--since", day, "--workspace", workspace)
        with serving(workspace) as client:
            for name, since in ("a day", day), ("30 days", month):
                for _ in range(6):
                    client.call(name, f"api/brief?since={since}")
                first, *later = client.times[name]
                yield Row(f"  on the page, {name}: ms", first, "<= 300", f"again {median(later):.0f} ms")


def editing(bench: Bench) -> Iterator[Row]:
    """Each kind of edit, on the largest event."""
    for posts, workspace in _stores(bench).items():
        with serving(copy := bench.copy(workspace)) as client:
            largest, second = (event["id"] for event in client.call("", "api/events?sort=posts")["events"][:2])
            last = client.call("", f"api/events/{largest}/posts")["posts"][-1]
            for action, fields in {
                "confirm": {"event": largest},
                "correct": {"event": largest, "deaths": 3},
                "move": {"event": largest, "name": "Pokhara"},
                "enter": {"name": "Jumla", "occurred": "2013-10-20"},
                "merge": {"event": second, "into": largest},
                "split": {"event": largest, "posts": [last["id"]]},
                "mute": {"account": last["author"]},
            }.items():
                made = client.call(action, "api/edits", action=action, **fields)
                client.call(f"undo {action}", "api/edits", action="undo", undoes=made["id"])
        yield _command(f"`edit` over {posts:,} posts", "edit", "confirm", second, "--by", "x", "--workspace", copy)
        times = {name: own[0] for name, own in client.times.items() if name}
        beside = ", ".join(f"{name} {ms:.0f}" for name, ms in times.items() if "undo" not in name)
        yield Row("  on the page, the slowest kind or its undo: ms", max(times.values()), "<= 300", beside)


def _invented_dump(count: int) -> bytes:
    """Villages, streams and passes, spread over Nepal."""
    random = np.random.default_rng(0)
    names = ("".join(parts).title() for parts in random.choice(_SYLLABLES, (count, 4)).tolist())
    lat, lon = random.uniform(27, 29.5, count).round(5), random.uniform(81, 87, count).round(5)
    codes = random.choice(["P.PPL", "H.STM", "T.PASS"], count, p=[0.7, 0.2, 0.1])
    return zipped(map(row, names, lat.tolist(), lon.tolist(), codes.tolist()))


def gazetteer(bench: Bench) -> Iterator[Row]:
    """A country's dump of GeoNames, in a cache that has only the built-in places."""
    posts = firehose(bench, 1000)
    with patch.dict(os.environ, XDG_CACHE_HOME=str(bench.workspace())):
        run(*SLIPWATCH, "detect", posts, *JOB, "--workspace", bench.workspace())
        for names in (_FEW, MILLION):
            dump, where = bench.scratch / "NP.zip", ("--workspace", bench.workspace())
            dump.write_bytes(_invented_dump(names))
            yield _command(f"`places add` of {names:,} names", "places", "add", dump, *where)
            yield _command("  then `detect` of 1,000 posts", "detect", posts, *JOB, *where)
            with serving(where[1]) as client:
                for name in ("bachaidagu", "pokh", "kolmai", "tu"):
                    client.call("search", f"api/places?q={name}")
            yield Row("  the page's search for a place: slowest in ms", max(client.times["search"]), "<= 300")


def _feed(bench: Bench, count: int) -> Path:
    """An RSS feed of October 2013, whose headlines are posts on landslides."""
    texts = [post["text"] for post in bench.posts("landslides-2013") if post["label"]]
    items = (
        f"<item><title>{escape(' '.join(text.split()))}</title><link>https://paper{number % 50}.example/{number}</link>"
        f"<pubDate>{formatdate(_NEWS_START + number * _NEWS_SECONDS // count)}</pubDate></item>"
        for number, text in enumerate(islice(cycle(texts), count))
    )
    (feed := bench.scratch / "news.rss").write_text(
        f'<rss version="2.0"><channel>{"".join(items)}</channel></rss>', "utf8"
    )
    return feed


def news(bench: Bench) -> Iterator[Row]:
    """A feed's items as posts and as ground truth, which is how `watch` takes them."""
    for count in (100, _FEW):
        feed, workspace = _feed(bench, count), bench.workspace()
        yield _command(f"`detect` of {count:,} news items", "detect", feed, "--workspace", workspace)
        yield _command("  storing them as ground truth", "catalogue", "add", feed, "--workspace", workspace)
        with serving(workspace) as client:
            for turn in range(3):
                client.tour(turn)
        name = max(client.times, key=lambda name: max(client.times[name]))
        yield Row("  the dashboard over them: slowest in ms", max(client.times[name]), "<= 300", name)


def migration(bench: Bench) -> Iterator[Row]:
    """A run of one post on a workspace that version 0.1.0 wrote, which upgrades it."""
    if bench.released is None:
        print("The group `migration` needs --released.", file=sys.stderr)
        return
    post = bench.write(
        "later.jsonl", [{"time": "2013-12-01T00:00Z", "label": True, "text": "Flood shuts the road at Cusco"}]
    )
    for posts in (_FEW, MILLION):
        where = ("--workspace", bench.workspace())
        run(bench.released, "detect", firehose(bench, posts), *JOB, *where)
        upgrade = _command(f"Upgrading {posts:,} posts from format 1", "detect", post, *JOB, *where)
        yield upgrade
    yield Row("  against deciding them anew", upgrade.figure / million(bench)[1].seconds)
