"""Rising terms and sub-events, over a period that ends at the newest post. Each count is of the posts that it opens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta

from slipwatch.dashboard.pages.values import Json, Parameters, Text, moment, with_moments
from slipwatch.dashboard.reading.follower import Follower
from slipwatch.dashboard.reading.segments import SegmentCache
from slipwatch.dashboard.reading.totals import summarise
from slipwatch.model.compiled import Array, flat
from slipwatch.model.records import HOUR
from slipwatch.workspace.manifest import Segment

_SHOWN, _MOST_BARS, _TERM_BARS = 15, 48, 12
_CANDIDATES = 4 * _SHOWN
_LARGEST_FIRST = [("posts", "descending"), ("last", "descending")]


class TrendPeriod(Parameters, frozen=True, kw_only=True):
    hours: Annotated[int, Meta(ge=1, le=24 * 366)] = 24
    key: Text | None = None


def bars(times: Array, start: int, end: int, count: int, weights: Array | None = None) -> list[int]:
    """How many of the times fall in each of `count` equal steps."""
    return list(np.bincount(_steps(times, start, end, count), weights, count + 1)[:count].astype(np.int64).tolist())


def _steps(times: Array, start: int, end: int, count: int) -> Array:
    """The step in which each time falls, or `count` if it is in none."""
    return np.where((start <= times) & (times < end), (times - start) * count // (end - start), count)


def _candidates(leaders: pa.Table, start: int, key: str | None) -> list[str]:
    """The terms that led most in the period's windows."""
    leaders = leaders.filter((pc.field("window") >= start) & ((pc.field("key") == key) if key else pc.scalar(True)))
    totals = summarise(leaders, ["term"], posts=("posts", "sum"))
    return list(totals.sort_by([("posts", "descending"), ("term", "ascending")])["term"][:_CANDIDATES].to_pylist())


def _terms(
    cache: SegmentCache, segments: Sequence[Segment], terms: Sequence[str], start: int, end: int, count: int
) -> list[Json]:
    """The terms, by how far the period's count stands above that of the period before, in standard deviations."""
    series = np.zeros((len(terms), 2 * count + 1), np.int64)
    for segment in segments:
        steps = _steps(flat(cache.posts(segment)["time"]), 2 * start - end, end, 2 * count)
        term, post = cache.words(segment).having(terms).tocoo().coords
        series += np.bincount(term * series.shape[1] + steps[post], minlength=series.size).reshape(series.shape)
    series = series[:, :-1]
    before, now = series[:, :count].sum(axis=1), series[:, count:].sum(axis=1)
    rise = (now - before) / np.sqrt(np.maximum(now + before, 1))
    return [
        {"term": terms[at], "posts": int(now[at]), "before": int(before[at]), "series": series[at].tolist()}
        for at in np.argsort(-rise, kind="stable")[:_SHOWN]
        if rise[at] > 0
    ]


def _decided(follower: Follower, segment: Segment, start: int) -> pa.Table:
    """A segment's posts since `start`, with their latest verdicts."""
    posts = follower.cache.posts(segment)
    verdicts = pc.coalesce(follower.answers.column(posts), posts["relevant"])
    wanted = pc.and_(pc.greater_equal(posts["time"], start), pc.not_equal(posts["text"], ""))
    slim = posts.select(["time", "sub_event", "sub_event_name"]).append_column("relevant", verdicts)
    return slim if pc.all(wanted).as_py() else slim.filter(wanted)


def _sub_events(key: str, posts: pa.Table, start: int, end: int, count: int) -> Iterator[Json]:
    """The largest among the relevant posts of one key."""
    grouped = pc.if_else(posts["relevant"], posts["sub_event"], None)
    numbers, sizes = np.unique(flat(grouped.drop_null()), return_counts=True)
    large = numbers[sizes >= np.sort(sizes)[-_SHOWN:].min(initial=len(posts))]
    posts = posts.filter(pc.is_in(grouped, pa.array(large))).combine_chunks()
    largest = summarise(posts, ["sub_event"], posts=("time", "count"), last=("time", "max")).sort_by(_LARGEST_FIRST)
    for row in largest[:_SHOWN].to_pylist():
        own = posts.filter(pc.equal(posts["sub_event"], row["sub_event"]))
        times = flat(own["time"])
        named = {"key": key, "name": own["sub_event_name"][int(times.argmax())].as_py(), "first": int(times.min())}
        yield row | named | {"series": bars(times, start, end, count)}


@lru_cache(8)
def _counted(
    follower: Follower, segments: tuple[Segment, ...], answers: int, terms: tuple[str, ...], start: int, end: int
) -> Json:
    """Counts the posts of a period. An open page asks again and again, so `answers` says when they have changed."""
    count = max(parts for parts in range(1, _MOST_BARS + 1) if (end - start) // HOUR % parts == 0)  # whole hours
    by_key = defaultdict[str, list[pa.Table]](list)
    for segment in segments:
        by_key[segment.key].append(_decided(follower, segment, start))
    decided = {key: pa.concat_tables(tables) for key, tables in by_key.items()}
    times, relevant = (flat(pa.concat_tables(decided.values())[name]) for name in ("time", "relevant"))
    sub_events = [row for key, posts in decided.items() for row in _sub_events(key, posts, start, end, count)]
    sub_events.sort(key=itemgetter("posts", "last"), reverse=True)
    return {
        "start": moment(start),
        "end": moment(end),
        "posts": bars(times, start, end, count),
        "relevant": bars(times[relevant], start, end, count),
        "terms": _terms(follower.cache, segments, terms, start, end, min(count, _TERM_BARS)),
        "sub_events": [with_moments(row, "first", "last") for row in sub_events[:_SHOWN]],
    }


def trends(follower: Follower, period: TrendPeriod) -> Json:
    """The period's posts, rising terms and largest sub-events."""
    view = follower.view()
    newest = [time for key, time in view.newest.items() if period.key in (None, key)]
    if not newest:
        return {"start": None, "end": None, "posts": [], "relevant": [], "terms": [], "sub_events": []}
    end = (max(newest) // HOUR + 1) * HOUR
    start = end - period.hours * HOUR
    segments, terms = view.holding(period.key, 2 * start - end), _candidates(view.totals.terms, start, period.key)
    return _counted(follower, tuple(segments), follower.answers.version, tuple(terms), start, end)
