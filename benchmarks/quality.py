"""The rows on posts and places. Each of Slipwatch's figures comes from the command's own output."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks import scoring
from benchmarks.events import SINCE, history_of_2013
from benchmarks.harness import ANALYST, Bench, Record, Row, records
from benchmarks.peers import PEERS, Asking
from benchmarks.scoring import Measure, parts, row

_CRISIS = ("--topic", "crisis", "--key", "event")
_NO_QUESTIONS = ("--budget", 0)
#: Invented and model-labelled, with no sight of the word lists. Tune nothing on it.
_BLIND_LANGUAGES = Path(__file__).with_name("blind-languages.jsonl")
_BEFORE_SLIP, _AFTER_SLIP, _SLIPS = 2000, 10_000, 5  # of each kind
_Posts = Sequence[Record]


def _error(rows: _Posts) -> Measure:
    return lambda posts: scoring.decisions(posts, rows).error


def _f1(rows: _Posts) -> Measure:
    return lambda posts: scoring.decisions(posts, rows).f1


def _nth(measure: Callable[[_Posts], Sequence[float]], number: int) -> Measure:
    return lambda posts: measure(posts)[number]


def _least_lead(ours: Measure, theirs: Measure) -> Measure:
    """By how much the first measure exceeds the second, in the month in which that is least."""

    def lead(posts: _Posts) -> float:
        months = ([post for post in posts if post["time"][:7] == month] for month in {p["time"][:7] for p in posts})
        return min(ours(month) - theirs(month) for month in months)

    return lead


def _peer(name: str, posts: _Posts, earlier: Callable[[str], list[Record]] = lambda _: []) -> list[Record]:
    """A peer's decisions at its best rate, chosen on the scored posts themselves. `earlier` posts train it first."""
    (new_peer, rates), tried = PEERS[name], []
    for rate in rates:
        rows: list[Record] = []
        for event, own in scoring.by_event(posts).items():
            peer, lessons = new_peer(rate), earlier(event)
            peer.train(random.Random(0).sample(lessons, len(lessons)))
            rows += Asking(peer).decide_all(own)
        tried.append(rows)
    return min(tried, key=lambda rows: _error(rows)(posts))


def _errors(posts: _Posts, decided: dict[str, list[Record]]) -> str:
    return ", ".join(f"{name} {_error(rows)(posts):.3f}" for name, rows in decided.items())


def _decided(bench: Bench, *words: object, workspace: Path | None = None) -> list[Record]:
    return bench.export("decisions", bench.detect(*words, workspace=workspace))


def hazards(bench: Bench) -> Iterator[Row]:
    """Each topic on all the crises as one stream, with a starter from crises that are not among them."""
    scored, starter = parts(bench, bench.posts("crises")), bench.scratch / "unseen.npz"
    without = "--without", "2013_Boston_Bombings", "--without", "2013_Queensland_Floods"
    bench.slipwatch("starter", bench.file("crises-on-topic"), "--key", "event", *without, "--out", starter)
    for topic, least in ("landslide", None), ("flood", 0.75), ("wildfire", 0.9), ("earthquake", 0.9):
        rows = _decided(bench, bench.file("crises"), "--topic", topic, "--starter", starter, *_NO_QUESTIONS)
        taken = partial(scoring.taken, rows=rows, topic=topic)
        yield row(f"Hazards, {topic}: other crises' posts taken", _nth(taken, 1), scored, "<= 0.02")
        if least:
            yield row("  its own", _nth(taken, 0), scored, f">= {least}")


def languages(bench: Bench) -> Iterator[Row]:
    """Lone reports in many languages, on a new workspace and after retraining on English."""
    for file in (bench.file("languages"), *[_BLIND_LANGUAGES] * bench.set_aside):
        posts = records(file.read_text("utf8"))
        for name, earlier in ("a new workspace", None), ("after the 2013 history", bench.copy(history_of_2013(bench))):
            workspace = bench.detect(file, *_NO_QUESTIONS, workspace=earlier)
            mapped, false = scoring.lone_reports(posts, bench.export("events", workspace))
            relevant = {row["id"] for row in bench.export("decisions", workspace) if row["relevant"]}
            yield Row(f"{file.name}, {name}: true reports mapped", mapped, ">= 0.75")
            yield Row("  false posts in events", false, "<= 0.05")
            yield Row("  recall", scoring.share([post["id"] in relevant for post in posts if post["label"]]), ">= 0.9")


def landslides(bench: Bench) -> Iterator[Row]:
    """Retraining on ground truth alone: the built-in topic, a new user's, and the labels themselves."""
    posts, file = bench.posts("landslides-2013"), bench.file("landslides-2013")
    later, own = parts(bench, [post for post in posts if post["time"] >= SINCE]), bench.data / "ten-examples.toml"
    ours, untrained = _f1(bench.export("decisions", history_of_2013(bench))), _f1(_decided(bench, file, *_NO_QUESTIONS))
    yield row("No human label: F1", ours, later, ">= 0.97")
    yield row("  with no retraining", untrained, later)
    yield row("  its least gain in a month", _least_lead(ours, untrained), later, ">= 0")
    yield row(
        "A new user's topic: error", _error(bench.export("decisions", history_of_2013(bench, own))), later, "<= 0.05"
    )
    yield row("  with no retraining", _error(_decided(bench, file, "--topic", own, *_NO_QUESTIONS)), later)

    (exact := bench.scratch / "cell.toml").write_text('extends = "landslide"\n[truth]\nmatch = "cell"\n')
    measures = []
    for workspace in map(bench.copy, (history_of_2013(bench), history_of_2013(bench, exact))):
        bench.slipwatch("retrain", "--workspace", workspace)
        measures.append(partial(scoring.labels, training=bench.export("training", workspace)))
    scored = parts(bench, posts)
    for number, (name, target) in enumerate((("precision", ">= 0.99"), ("recall", ">= 0.80"))):
        beside = f"the exact cell {measures[1](scored[0])[number]:.3f}"
        yield row(f"Labels from ground truth: {name}", _nth(measures[0], number), scored, target, beside)


def drift(bench: Bench) -> Iterator[Row]:
    """Trained on the labels of 2013, and then asking about the posts of 2018."""
    posts, workspace = bench.posts("landslides-2018"), bench.workspace()
    bench.slipwatch("retrain", "--labelled", bench.file("landslides-2013"), "--workspace", workspace)
    ours, scored = (
        _error(_decided(bench, bench.file("landslides-2018"), *ANALYST, workspace=workspace)),
        parts(bench, posts),
    )
    peers = {name: _peer(name, scored[-1], lambda _: bench.posts("landslides-2013")) for name in PEERS}
    yield row("Five years of drift: error", ours, scored, "<= 0.13", _errors(scored[0], peers))
    yield row("  Vowpal Wabbit's", _error(peers["Vowpal Wabbit"]), scored)
    yield row(
        "  its least lead over that in a month", _least_lead(_error(peers["Vowpal Wabbit"]), ours), scored, ">= 0"
    )


def slip(bench: Bench) -> Iterator[Row]:
    """One answer, about a post drawn at random: each verdict on each class."""
    posts, choose = bench.posts("landslides-2013"), random.Random(0)
    before, after = posts[:_BEFORE_SLIP], posts[_BEFORE_SLIP : _BEFORE_SLIP + _AFTER_SLIP]
    start, later = bench.detect(bench.write("before.jsonl", before), *_NO_QUESTIONS), bench.write("after.jsonl", after)

    def error(*answer: str) -> float:
        workspace = bench.copy(start)
        if answer:
            bench.slipwatch("answer", *answer, "--workspace", workspace)
        return _error(_decided(bench, later, *_NO_QUESTIONS, workspace=workspace))(after)

    usual, ratios = error(), []
    for verdict, label in product(("yes", "no"), (True, False)):
        drawn = choose.sample([post["id"] for post in before if post["label"] == label], _SLIPS)
        ratios += [error(verdict, post) / usual for post in drawn]
    beside = f"the worst of {len(ratios)}; their median is {median(ratios):.3f}"
    yield Row("One slip: errors on the next posts, against none", max(ratios), "<= 1.1", beside)


def crises(bench: Bench) -> Iterator[Row]:
    """The analyst answers a tenth of each crisis's posts."""
    posts, file = bench.posts("crises"), bench.file("crises")
    scored, cold = parts(bench, posts), _decided(bench, file, *_CRISIS, *ANALYST, "--no-starter")
    peers = {"AOMPC": _decided(bench, file, *_CRISIS, *ANALYST, "--learner", "aompc")}
    peers |= {name: _peer(name, scored[0]) for name in PEERS}
    yield row("Crises, with no starter: error", _error(cold), scored, "<= 0.185", _errors(scored[0], peers))

    rows, starter = [], bench.scratch / "starter.npz"
    for event, own in scoring.by_event(scored[-1]).items():
        bench.slipwatch("starter", file, "--key", "event", "--without", event, "--out", starter)
        rows += _decided(bench, bench.write("crisis.jsonl", own), *_CRISIS, *ANALYST, "--starter", starter)
    peers = {name: _peer(name, scored[0], lambda event: [p for p in posts if p["event"] != event]) for name in PEERS}
    yield row(
        "Crises, with a starter from the others: error", _error(rows), scored, "<= 0.16", _errors(scored[0], peers)
    )


def encoder(bench: Bench) -> Iterator[Row]:
    """Downloads the model."""
    (topic := bench.scratch / "encoder.toml").write_text('extends = "crisis"\nencoder = "Xenova/all-MiniLM-L6-v2"\n')
    rows = _decided(bench, bench.file("crises"), "--topic", topic, "--key", "event", *ANALYST, "--no-starter")
    yield row("Crises, with the encoder and no starter: error", _error(rows), parts(bench, bench.posts("crises")))


def paper(bench: Bench) -> Iterator[Row]:
    """The AOMPC paper's two crises. Its table needs both, though one of them is set aside."""
    tables = bench.evaluate(bench.file("crises"), *_CRISIS, "--only", "paper")
    yield Row("AOMPC's Table 5: mean gap in CQM", tables["gaps"][-1]["CQM"], "<= 0.02")
    for one in tables["baselines"]:
        target = {"Colorado floods": ">= 0.85", "Australia bushfire": ">= 0.80"}.get(one["data"])
        if target and one["method"].startswith("bayes") and (bench.set_aside or "Colorado" in one["data"]):
            yield Row(f"  {one['data']}, {one['method']}: CQM before answers", one["CQM before answers"], target)


def places(bench: Bench) -> Iterator[Row]:
    """Place names found and resolved, and how near the first lies to a known spot."""
    for name, least in ("general", 0.80), ("disasters", 0.87), ("arabic", 0.78):
        f1 = partial(scoring.places_f1, rows=records(bench.slipwatch("locate", bench.file(f"places-{name}"))))
        yield row(f"Places, {name}: F1", f1, parts(bench, bench.posts(f"places-{name}")), f">= {least}")
    spots = partial(scoring.spots, rows=records(bench.slipwatch("locate", bench.file("spots"))))
    measures = ("within 25 km", ">= 0.65"), ("inside the stated circle", ">= 0.92"), ("median radius, km", "<= 25")
    for number, (name, target) in enumerate(measures):
        yield row(f"Spots: {name}", _nth(spots, number), parts(bench, bench.posts("spots")), target)
