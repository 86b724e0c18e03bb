"""Measures how much of the work on a post is serial for its key, what a key's window costs, and each runner's speed.

    python -m benchmarks.engines firehose.jsonl [--only serial|window|throughput]

The posts, 400,000 or more, need a `label`. They run as one key, with `--topic crisis --answers-from label`. The serial
share and the window are in CPU time, from the steps and coders alone. Throughput is in wall time, of whole commands;
Flink's is on a warm cluster.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from tabulate import tabulate

from slipwatch.files.arrays import pack, unpack
from slipwatch.formats.readers import Fields, read_posts
from slipwatch.formats.topics import load_topic
from slipwatch.gazetteer import load_gazetteer
from slipwatch.model.detector import STEPS, Settings, describe
from slipwatch.model.sealer import RECENT, Sealer
from slipwatch.pipelines.detection import Plan
from slipwatch.pipelines.flink.cluster import local_cluster
from slipwatch.transforms.coders import BatchCoder, TableCoder
from slipwatch.workspace.segments import write_batch
from slipwatch.workspace.store import Workspace

_SERIAL = ("seal", *STEPS)


def costs(path: str, folder: str) -> tuple[int, Counter[str]]:
    """The number of posts, and each stage's CPU seconds with those of decoding its input and encoding its output."""
    seconds: Counter[str] = Counter()

    @contextmanager
    def timed(stage: str) -> Iterator[None]:
        start = time.process_time()
        yield
        seconds[stage] += time.process_time() - start  # type: ignore[assignment]

    plan = Plan(Workspace.at(folder), Settings(load_topic("crisis")))
    settings, judge, gazetteer, tables, batches = (
        plan.settings,
        plan.judge(),
        load_gazetteer(()),
        TableCoder(),
        BatchCoder(),
    )
    with timed("read"):
        data = [tables.encode(chunk.posts) for chunk in read_posts(path, Fields("crisis", label="label"))]
    with timed("describe"):
        data = [tables.encode(describe(tables.decode(one), settings, judge, gazetteer)) for one in data]
    with timed("seal"):
        posts = pa.concat_tables(map(tables.decode, data))
        data = [batches.encode(batch) for batch in Sealer("crisis", settings.topic.window).seal(posts)]
    for kind in STEPS.values():
        step = kind.new(settings, plan.references)
        with timed(kind.name):
            data = [batches.encode(step.advance(batches.decode(one))) for one in data]
    with timed("write"):
        for one in data:
            write_batch(plan.workspace, replace(batches.decode(one), snapshot=None))
    return len(posts), seconds


def serial_share(path: str, sample: str, folder: str) -> None:
    costs(sample, folder)  # loads the kernels
    posts, seconds = costs(path, folder)
    total, serial = sum(seconds.values()), sum(seconds[stage] for stage in _SERIAL)
    rows = [(name, name in _SERIAL, 1e6 * cost / posts, f"{cost / total:.0%}") for name, cost in seconds.items()]
    print(tabulate(rows, ("stage", "serial", "µs a post", "share"), "github", floatfmt=".2f"))
    slowest = max(seconds[stage] for stage in _SERIAL)
    print(f"\nSerial: {serial / total:.0%}. One key's ceiling is {posts / serial:,.0f} posts/s with its serial stages")
    print(f"on one core, and {posts / slowest:,.0f} with each on a core of its own.\n")


def _window_cost(plan: Plan, earlier: pa.Table, windows: list[pa.Table]) -> tuple[float, int, int]:
    """The least CPU seconds that one of the windows takes, the bytes of the key's state, and the files written."""
    states: dict[str, bytes] = {}

    def restored(name: str, step: Any) -> Any:
        if name in states:
            step.restore(unpack(states[name]))
        return step

    def close(posts: pa.Table) -> int:
        sealer, coder = restored("sealer", Sealer("crisis", plan.settings.topic.window, RECENT)), BatchCoder()
        batches = list(sealer.seal(posts))
        states["sealer"] = pack(sealer.save())
        for kind in STEPS.values():
            step = restored(kind.name, kind.new(plan.settings, plan.references))
            batches = [step.advance(coder.decode(coder.encode(batch))) for batch in batches]
            states[kind.name] = pack(step.save())
        segment = write_batch(plan.workspace, replace(batches[-1], snapshot=states)).segment
        return len(segment.files()) + 1 if segment else 0

    close(earlier)
    seconds = []
    for posts in windows:
        start, files = time.process_time(), close(posts)
        seconds.append(time.process_time() - start)
    return min(seconds), sum(map(len, states.values())), files


def window_costs(path: str, folder: str) -> None:
    """A stream restores and saves a key's whole state for each window, however few posts that has."""
    plan = Plan(Workspace.at(folder), Settings(load_topic("crisis")))
    posts = pa.concat_tables(chunk.posts for chunk in read_posts(path, Fields("crisis", label="label")))
    posts, rows = describe(posts, plan.settings, plan.judge(), load_gazetteer(())), []
    for earlier, size in ((1000, 10), (30_000, 10), (RECENT, 10), (RECENT, 1000), (RECENT, 25_000)):
        windows = [posts.slice(earlier + turn * size, size) for turn in range(5)]
        seconds, state, files = _window_cost(plan, posts.slice(0, earlier), windows)
        rows.append((earlier, size, 1e3 * seconds, state / 1e6, files))
    heads = ("earlier posts", "posts in the window", "ms", "state, MB", "files")
    print(tabulate(rows, heads, "github", floatfmt=".1f", intfmt=","), end="\n\n")


def throughput(path: str, sample: str, folder: str) -> None:
    def detect(posts: str, *runner: str) -> tuple[int, float]:
        workspace, start = tempfile.mkdtemp(dir=folder), time.monotonic()
        command = ["detect", posts, "--workspace", workspace, "--topic", "crisis", "--answers-from", "label", *runner]
        subprocess.run([sys.executable, "-m", "slipwatch", *command], check=True, capture_output=True)
        seconds = time.monotonic() - start
        return sum(segment.posts for segment in Workspace.at(workspace).manifest().segments), seconds

    def row(name: str, *runner: str) -> tuple[str, float, float, str]:
        detect(sample, *runner)
        (_, small), (posts, large) = detect(sample, *runner), detect(path, *runner)
        return name, small, large, f"{posts / large:,.0f}"

    rows = [row("local")]
    with local_cluster(0, task_managers=2, memory=2048) as cluster:
        rows.append(row("Flink, parallelism 2", "--runner", "FlinkRunner", "--flink_master", cluster.master.url))
    print(tabulate(rows, ("runner", "1,000 posts, s", "all posts, s", "posts/s"), "github", floatfmt=".1f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", help="JSON Lines")
    parser.add_argument("--only", choices=("serial", "window", "throughput"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Path(args.posts).open("rb") as lines:
        sample = Path(folder, "sample.jsonl")
        sample.write_bytes(b"".join(islice(lines, 1000)))
        if args.only in (None, "serial"):
            serial_share(args.posts, str(sample), f"{folder}/w")
        if args.only in (None, "window"):
            window_costs(args.posts, f"{folder}/windows")
        if args.only in (None, "throughput"):
            throughput(args.posts, str(sample), folder)


if __name__ == "__main__":
    main()
