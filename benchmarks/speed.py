"""The rows on speed and memory, as ratios within one run. Jobs are whole processes with default settings."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.firehose import write_firehose
from benchmarks.harness import ANALYST, SLIPWATCH, Bench, Cost, Row, records, run
from benchmarks.peers import PEERS, Asking
from slipwatch.formats.starters import starter_for
from slipwatch.formats.topics import load_topic
from slipwatch.model.judge import Judge
from slipwatch.model.learners.bayes import Bayes
from slipwatch.model.learners.questions import Budget
from slipwatch.model.text import prepare

MILLION = 1_000_000
JOB = ("--topic", "crisis", *ANALYST)


@cache
def firehose(bench: Bench, count: int, days: float = 30, keys: int = 1) -> Path:
    sources = [bench.file("crises"), bench.file("crises-on-topic")]
    return write_firehose(bench.scratch / f"firehose-{count}-{days}-{keys}.jsonl", count, sources, days, keys)


def _detect(bench: Bench, posts: Path, *options: object) -> Cost:
    workspace = bench.workspace()
    cost = run(*SLIPWATCH, "detect", posts, "--workspace", workspace, *JOB, *options)[1]
    shutil.rmtree(workspace)
    return cost


@cache
def million(bench: Bench) -> tuple[Path, Cost]:
    """A workspace with a million posts, and what it cost, once the caches of a first run are filled."""
    _detect(bench, firehose(bench, 1000))
    workspace = bench.workspace()
    return workspace, run(*SLIPWATCH, "detect", firehose(bench, MILLION), "--workspace", workspace, *JOB)[1]


def job(bench: Bench) -> Iterator[Row]:
    ours, peer = million(bench)[1], (sys.executable, "-m", "benchmarks.peer_jobs")
    beam, bare = (run(*peer, way, firehose(bench, MILLION), bench.scratch / way)[1] for way in ("windowed", "bare"))
    yield Row("A million posts: seconds", ours.seconds, "", str(ours))
    yield Row("  speed against River in a Beam job with windows", beam.seconds / ours.seconds, ">= 7", f"it {beam}")
    yield Row("  memory against it", ours.megabytes / beam.megabytes, "<= 1")
    yield Row("  speed against a bare River loop", bare.seconds / ours.seconds, ">= 2.5", f"it {bare}")


def learner(bench: Bench) -> Iterator[Row]:
    """From Python strings to decisions, on one core, with the starter. The best of three runs."""
    posts, topic = records(firehose(bench, 200_000).read_text("utf8")), load_topic("crisis")
    judge = Judge.first(topic, starter_for(topic))

    def ours() -> None:
        bayes = Bayes(Budget())
        for start in range(0, len(posts), 10_000):
            part = posts[start : start + 10_000]
            table = prepare(pa.table({name: [post[name] for post in part] for name in ("text", "label")}))
            added = {
                "prior": (reading := judge.read(table)).margin,
                "hazard": reading.hazard,
                "trust": np.ones(len(part), "f4"),
                "clock": np.zeros(len(part), int),
            }
            bayes.decide(pa.table(dict(zip(table.column_names, table.columns, strict=True)) | added), table)

    def rate(work: Callable[..., object], count: int) -> float:
        spans = []
        for _ in range(3):
            began = time.process_time()
            work()
            spans.append(time.process_time() - began)
        return count / min(spans)

    rates = {"Slipwatch": rate(ours, len(posts))}
    for name, (new_peer, _) in PEERS.items():
        some = posts[: 5_000 if name == "scikit-learn" else 50_000]
        rates[name] = rate(lambda new=new_peer, some=some: list(Asking(new()).decide_all(some)), len(some))
    beside = ", ".join(f"{name} {rate:,.0f}/s" for name, rate in rates.items())
    yield Row("The learner alone: speed against River", rates["Slipwatch"] / rates["River"], ">= 6", beside)


def start(bench: Bench) -> Iterator[Row]:
    """The best of five runs."""
    posts = firehose(bench, 1000)
    turns = [
        (run(sys.executable, "-c", "import apache_beam")[1], _detect(bench, posts), run(*SLIPWATCH, "--help")[1])
        for _ in range(5)
    ]
    beam, small, helping = (min(costs).seconds for costs in zip(*turns, strict=True))
    yield Row("1,000 posts: time against importing Beam", small / beam, "<= 2", f"{small:.2f} s; it {beam:.2f} s")
    yield Row("  --help", helping / beam, "<= 0.2", f"{helping:.2f} s")


def first(bench: Bench) -> Iterator[Row]:
    """The demo with empty caches of kernels and places, and the best of three more with those."""
    caches = [f"{name}={bench.workspace()}" for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")]
    cold, *warm = (run("env", *caches, *SLIPWATCH, "demo", "--workspace", bench.workspace())[1] for _ in range(4))
    ratio, beside = cold.seconds / min(warm).seconds, f"{cold.seconds:.1f} s; it {min(warm).seconds:.1f} s"
    yield Row("The first demo: time against a later one", ratio, "<= 3", beside)


def scale(bench: Bench) -> Iterator[Row]:
    one, ten = million(bench)[1], _detect(bench, firehose(bench, 10 * MILLION, days=300))
    yield Row("Ten times the posts, over ten times as long: time", ten.seconds / one.seconds, "<= 11", str(ten))
    yield Row("  memory", ten.megabytes / one.megabytes, "<= 2")


def shapes(bench: Bench) -> Iterator[Row]:
    usual = million(bench)[1].seconds
    for name, posts, options in (
        ("in one window", firehose(bench, MILLION, days=0.02), ()),
        ("under 1,000 keys", firehose(bench, MILLION, keys=1000), ("--key", "desk")),
        ("over five years", firehose(bench, MILLION, days=1826), ()),
    ):
        cost = _detect(bench, posts, *options)
        yield Row(f"A million posts {name}: time against the usual", cost.seconds / usual, "", str(cost))


def retrain(bench: Bench) -> Iterator[Row]:
    posts = write_firehose(bench.scratch / "landslides.jsonl", MILLION, [bench.file("landslides-2013")])
    for own in (bench.file("landslides-2013"), posts):  # the first fills the caches
        where = ("--workspace", bench.workspace())
        detect = run(*SLIPWATCH, "detect", own, *where)[1]
        ours = run(*SLIPWATCH, "retrain", "--truth", bench.catalogue, *where)[1]
    yield Row("retrain on a million posts: time against detect", ours.seconds / detect.seconds, "<= 2", str(ours))
