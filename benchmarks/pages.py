"""The rows on the dashboard and on live mode. A request's time is that of the whole exchange with `slipwatch serve`."""

import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.firehose import write_firehose
from benchmarks.harness import SLIPWATCH, Bench, Row, records, run
from benchmarks.speed import MILLION, firehose, million
from slipwatch.live.config import Config
from slipwatch.live.loop import Watch, opened, plan_for
from slipwatch.model.records import HOUR
from slipwatch.sources.folder import Folder
from slipwatch.workspace.events import EditRequest, EventReader, make_edit
from slipwatch.workspace.store import Workspace

_SECONDS = 20  # the least length of the tours at rest, and of those beside a job
_ADDED = 100_000  # posts, by each run of that job
_WINDOWS, _WINDOW_POSTS = 24, 700


class Client:
    """Calls the API, and keeps the milliseconds of each kind of request."""

    def __init__(self, link: str) -> None:
        address, _, token = link.partition("?token=")
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        self.times: dict[str, list[float]] = defaultdict(list)
        self._address, self._opener = address, build_opener(ProxyHandler({}))

    def call(self, name: str, path: str, /, **body: Any) -> Any:
        """Gives the reply, if it is JSON. With a `body`, the request is a POST."""
        data = json.dumps(body | {"by": "benchmark"}).encode() if body else None
        request = Request(self._address + path, data, self._headers)
        began = time.perf_counter()
        with self._opener.open(request) as response:
            reply, is_json = response.read(), response.headers.get_content_type() == "application/json"
        self.times[name].append(1000 * (time.perf_counter() - began))
        return json.loads(reply) if is_json else None

    def tour(self, turn: int) -> None:
        """Every page but the briefing, as an analyst would go through them, with one answer and one edit."""
        call = self.call
        call("summary", "api/summary")
        call("map tile", f"map/4/{turn % 16}/{5 + turn // 16 % 3}")
        call("events, by place", "api/events?place=colorado&confidence=0.5")
        events = call("events", "api/events?sort=posts")["events"]
        for name, event in (("the largest event", events[0]), ("another event", events[(7 * turn + 1) % len(events)])):
            call(name, f"api/events/{event['id']}")
            call(f"{name}: posts", f"api/events/{event['id']}/posts?offset={event['post_count'] // 2}")
        for name in ("unplaced", "edits", "posts", "posts?show=unlinked", "models", "sources"):
            call(name, f"api/{name}")
        call("posts, a word that none has", f"api/posts?q=zyzzyva{turn}")
        call("trends, 30 days", "api/trends?hours=720")
        for question in call("questions", "api/questions")["questions"][:1]:
            call("an answer", "api/answers", key=question["post"]["key"], ids=question["ids"], relevant=turn % 2 == 0)
        call("an edit", "api/edits", action="confirm", event=events[turn % len(events)]["id"])

    def tours(self, going: Callable[[], bool]) -> dict[str, list[float]]:
        self.times = defaultdict(list)
        for turn in count():
            self.tour(turn)
            time.sleep(0.5)
            if not going():
                break
        return self.times


@contextmanager
def serving(workspace: Path) -> Iterator[Client]:
    """Runs `slipwatch serve` while the block lasts."""
    command = [*SLIPWATCH, "serve", "--workspace", str(workspace), "--port", "0"]
    tokenless = {name: value for name, value in os.environ.items() if name != "SLIPWATCH_TOKEN"}  # so it prints one
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=tokenless) as server:
        try:
            assert server.stdout
            yield Client(re.findall(r"http://\S+", server.stdout.readline())[0])
        finally:
            server.terminate()


def newest_post(workspace: Path) -> int:
    """Its time."""
    return max(segment.last for segment in Workspace.at(str(workspace)).manifest().segments)


def _add_posts(bench: Bench, workspace: Path) -> None:
    """Runs `detect` again and again, on posts under new ids and later times."""
    end = time.monotonic() + _SECONDS
    while time.monotonic() < end:
        start, more = newest_post(workspace) + HOUR, bench.scratch / "more.jsonl"
        with firehose(bench, MILLION).open(encoding="utf8") as lines, more.open("w", encoding="utf8") as out:
            for number, post in enumerate(map(json.loads, islice(lines, _ADDED))):
                print(json.dumps(post | {"id": f"{start}-{number}", "time": start + 1000 * number}), file=out)
        run(*SLIPWATCH, "detect", more, "--workspace", workspace)
    time.sleep(3)  # for the server to read the last commit


def _slowest(work: str, times: dict[str, list[float]]) -> Row:
    names = sorted(times, key=lambda name: -max(times[name]))[:3]
    beside = "; ".join(f"{name} {max(times[name]):.0f}, median {median(times[name]):.0f}" for name in names)
    return Row(work, max(times[names[0]]), "<= 300", beside)


def pages(bench: Bench) -> Iterator[Row]:
    """The first request of each kind counts too."""
    workspace = bench.copy(million(bench)[0])
    with serving(workspace) as client, ThreadPoolExecutor(1) as pool:
        end = time.monotonic() + _SECONDS
        yield _slowest("Dashboard over a million posts: slowest in ms", client.tours(lambda: time.monotonic() < end))
        job = pool.submit(_add_posts, bench, workspace)
        yield _slowest("  while a job writes", client.tours(lambda: not job.done()))
        job.result()


def _with_edits(bench: Bench, workspace: Path, count: int) -> Path:
    """A copy in which so many verdicts, tolls and notes are spread over the events."""
    reader = EventReader(Workspace.at(str(copy := bench.copy(workspace))))
    events, draw = reader.events(), random.Random(0)
    while (made := len(reader.edits)) < count:
        kinds: list[dict[str, Any]] = [{"action": "confirm"}, {"action": "correct", "deaths": made}, {"action": "note"}]
        make_edit(
            reader, EditRequest(by="benchmark", event=draw.choice(events).id, note=str(made), **draw.choice(kinds))
        )
    return copy


def edits(bench: Bench) -> Iterator[Row]:
    """The two servers take turns, so that both meet the same machine."""
    with ExitStack() as stack:
        workspace = bench.detect(bench.file("landslides-2013"), "--budget", 0)
        clients = [stack.enter_context(serving(_with_edits(bench, workspace, count))) for count in (1000, 10_000)]
        events = clients[0].call("", "api/events")["events"]
        for turn in range(200):
            for client in clients:
                client.call("edit", "api/edits", action="correct", event=events[turn % len(events)]["id"], injured=turn)
    few, many = (median(client.times["edit"]) for client in clients)
    yield Row("One edit, with 10,000 stored against 1,000", many / few, "<= 1.2", f"{many:.1f} ms; {few:.1f} ms")


def _closing_seconds(watch: Watch, posts: list[dict[str, Any]], start: int) -> float:
    """Stores one window's posts, and times the tick that closes it."""
    watch.feeds[0].deliver([post | {"id": f"{start}-{post['id']}", "time": start} for post in posts], reached=start)
    watch.store(start)
    began = time.perf_counter()
    watch.tick(start + HOUR)
    return time.perf_counter() - began


def window(bench: Bench) -> Iterator[Row]:
    """Two live runs take turns with the same windows. Each holds as many posts as one of the million's."""
    stored, inbox = bench.copy(million(bench)[0]), bench.workspace()
    sources = [bench.file("crises"), bench.file("crises-on-topic")]
    posts = records(
        write_firehose(bench.scratch / "windows.jsonl", _WINDOWS * _WINDOW_POSTS, sources).read_text("utf8")
    )
    with ExitStack() as stack:
        configs = (
            Config(str(root), (Folder(path=str(inbox)),), topic="crisis") for root in (bench.workspace(), stored)
        )
        watches = [stack.enter_context(opened(plan_for(config), config, None, threading.Event())) for config in configs]
        start = newest_post(stored) // HOUR * HOUR + HOUR
        turns = [
            [_closing_seconds(watch, posts[turn::_WINDOWS], start + turn * HOUR // 2) for watch in watches]
            for turn in range(_WINDOWS)
        ]
    none, full = map(median, zip(*turns, strict=True))
    yield Row(
        "Closing a window, over a million posts against none", full / none, "<= 1.2", f"{full:.2f} s; {none:.2f} s"
    )


def live(bench: Bench) -> Iterator[Row]:
    told = run(sys.executable, "-m", "benchmarks.live_latency")[0]
    worst = float(re.findall(r"worst ([\d.]+) s", told)[0])
    yield Row("Live at 1,000 posts/s: most seconds to the page", worst, "<= 2", told.splitlines()[-1])
