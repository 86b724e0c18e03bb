"""The search through all posts and their decisions."""

import re
from typing import Annotated, Literal, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from flask import abort
from msgspec import Meta

from slipwatch.dashboard.pages.posts import event_label, present
from slipwatch.dashboard.pages.values import Json, Moment, Parameters, Text, milliseconds, moment
from slipwatch.dashboard.reading.follower import Follower, View
from slipwatch.dashboard.reading.segments import no_posts
from slipwatch.model.compiled import Array, flat, whole
from slipwatch.model.events.blocks import is_in
from slipwatch.model.events.sightings import post_hashes
from slipwatch.model.identity import hash_ids
from slipwatch.model.text import prepare, prepare_texts
from slipwatch.workspace.live.journal import provisional
from slipwatch.workspace.manifest import Segment
from slipwatch.workspace.segments import holders

_MOST_SCANNED = 200_000  # posts for one request; `next` says where to go on
_NEWEST_FIRST = [("time", "descending"), ("id", "descending"), ("key", "descending")]
_WORD = re.compile(r'["“]([^"”]+)["”]|(\S+)')
_MOST_WORDS = 20
_X_LINK = re.compile(r"(?:x|twitter)\.com/[\w/]+/status/(\d+)")
_BLUESKY_LINK = re.compile(r"bsky\.app/profile/([^/]+)/post/([^/?#]+)")


class PostSearch(Parameters, frozen=True, kw_only=True):
    q: Text | None = None
    show: Literal["all", "relevant", "irrelevant", "answered", "unlinked"] = "all"
    key: Text | None = None
    author: Text | None = None
    sub_event: Annotated[int, Meta(ge=0, lt=2**62)] | None = None
    term: Text | None = None
    since: Moment | None = None
    until: Moment | None = None
    before: str | None = None
    limit: Annotated[int, Meta(ge=1, le=500)] = 50

    @property
    def span(self) -> tuple[int, int]:
        """The first millisecond that is wanted, and the first that is not."""
        return milliseconds(self.since) if self.since else -(2**62), milliseconds(self.until) if self.until else 2**62


class _Cursor(NamedTuple):
    time: Annotated[int, Meta(gt=-(2**62), lt=2**62)]
    id: str = ""
    key: str = ""

    def __str__(self) -> str:
        return msgspec.json.encode(self).hex()

    @classmethod
    def parse(cls, text: str) -> "_Cursor":
        try:
            return msgspec.json.decode(bytes.fromhex(text), type=cls)
        except (ValueError, msgspec.DecodeError):
            abort(400, "`before` takes the `next` of an earlier page")


def _id_in(word: str) -> str:
    """The id of the post that a link leads to, or else the word itself."""
    if link := _BLUESKY_LINK.search(word):
        return f"at://{link[1]}/app.bsky.feed.post/{link[2]}"
    return link[1] if (link := _X_LINK.search(word)) else word


def _containing(posts: pa.Table, word: str) -> Array:
    """Whether each post has these letters, whatever their case and accents, or has them as its id or in a link."""
    found = flat(pc.equal(posts["id"], _id_in(word))).copy()
    folded = prepare_texts([word])["clean"][0].as_py()
    if folded:
        found |= flat(pc.match_substring(posts["clean"], folded, ignore_case=True))  # which is Arrow's faster matcher
    if not folded or set(word) & set("./"):  # folding drops links
        links = whole(posts["links"])
        found |= flat(pc.match_substring(posts["text"], word, ignore_case=True))
        has_it = pc.match_substring(links.flatten(), word, ignore_case=True)
        found[flat(pc.list_parent_indices(links).filter(has_it))] = True
    return found


def _in_listed_events(follower: Follower, posts: pa.Table) -> Array:
    """Whether each of one segment's posts is in an event that is listed and not dismissed."""
    hashes = post_hashes(posts["key"][0].as_py(), hash_ids(posts["id"]))
    whereabouts = follower.reader.ledger.whereabouts(hashes)
    return is_in(hashes, flat(whereabouts.filter(pc.field("why_no_event").is_null())["hash"]))


def _matching(follower: Follower, posts: pa.Table, search: PostSearch) -> pa.ChunkedArray:
    start, end = search.span
    keep = pc.and_(pc.greater_equal(posts["time"], start), pc.less(posts["time"], end))
    keep = pc.and_(keep, pc.not_equal(posts["text"], ""))
    for name in ("key", "author", "sub_event"):
        if (value := getattr(search, name)) is not None:
            keep = pc.and_(keep, pc.equal(posts[name], value))
    if search.show != "all":
        answer = follower.answers.column(posts)
        verdict = pc.equal(pc.coalesce(answer, posts["relevant"]), search.show != "irrelevant")
        keep = pc.and_(keep, pc.is_valid(answer) if search.show == "answered" else verdict)
    if search.show == "unlinked":
        keep = pc.and_(keep, ~_in_listed_events(follower, posts))
    for phrase, word in _WORD.findall(search.q or "")[:_MOST_WORDS]:
        keep = pc.and_(keep, _containing(posts, phrase or word))
    return keep


def _older(posts: pa.Table, key: str, cursor: _Cursor) -> pa.ChunkedArray:
    by_id = (pc.less_equal if key < cursor.key else pc.less)(posts["id"], cursor.id)
    return pc.or_(pc.less(posts["time"], cursor.time), pc.and_(pc.equal(posts["time"], cursor.time), by_id))


def _newest(posts: pa.Table, keep: pa.ChunkedArray, count: int) -> pa.Table:
    rows = pc.indices_nonzero(keep)
    if not len(rows):
        return posts.slice(0, 0)
    return posts.take(
        rows.take(pc.select_k_unstable(posts.select(["time", "id", "key"]).take(rows), count, _NEWEST_FIRST))
    )


def _segments(follower: Follower, view: View, search: PostSearch, cursor: _Cursor) -> list[Segment]:
    """Where to look. A long id leads straight to its segment, however old that is."""
    start, end = search.span
    segments = view.holding(search.key, start, min(end, cursor.time))
    if re.fullmatch(r"\d{8,}|\w+://\S+", post := _id_in((search.q or "").strip())):
        return [found for found, _ in holders(follower.workspace, segments, hash_ids(pa.array([post])))] or segments
    return segments


def _final(follower: Follower, view: View, search: PostSearch, cursor: _Cursor) -> tuple[list[Json], _Cursor | None]:
    best, scanned, stopped = no_posts(), 0, None
    for segment in _segments(follower, view, search, cursor):
        if len(best) > search.limit and segment.last < best["time"][-1].as_py():
            break
        if scanned >= _MOST_SCANNED and segment.last + 1 < cursor.time:
            stopped = _Cursor(segment.last + 1)
            best = best.filter(pc.greater(best["time"], segment.last))
            break
        posts, scanned = follower.cache.posts(segment), scanned + segment.posts
        keep = pc.and_(_matching(follower, posts, search), _older(posts, segment.key, cursor))
        if search.term:
            keep = pc.and_(keep, follower.cache.words(segment).having([search.term]).toarray()[0])
        if len(found := _newest(posts, keep, search.limit + 1)):
            best = pa.concat_tables([best, found]).sort_by(_NEWEST_FIRST)[: search.limit + 1]
    rows = best[: search.limit].to_pylist()
    return rows, _Cursor(rows[-1]["time"], rows[-1]["id"], rows[-1]["key"]) if len(best) > search.limit else stopped


def _waiting(follower: Follower, search: PostSearch) -> list[Json]:
    narrowed = search.q or search.author or search.key or search.show == "irrelevant"
    posts = provisional(follower.workspace, 2000 if narrowed else search.limit, only_relevant=search.show == "relevant")
    posts = prepare(posts).append_column("answer", pa.nulls(len(posts), pa.bool_()))
    posts = posts.append_column("sub_event", pa.nulls(len(posts), pa.int64()))
    return list(posts.filter(_matching(follower, posts, search))[: search.limit].to_pylist())


def _with_events(follower: Follower, rows: list[Json]) -> list[Json]:
    """Presents posts, each relevant one with the `event` that it is in, or `why` it is in none."""
    posts: list[Json] = [present(follower, row) | {"event": None, "why": None} for row in rows]
    relevant = [post for post in posts if (post["relevant"] if post["answer"] is None else post["answer"])]
    for key in {post["key"] for post in relevant}:
        own = [post for post in relevant if post["key"] == key]
        for post, (id, why) in zip(own, follower.reader.reasons(key, [post["id"] for post in own]), strict=True):
            post |= {"event": event_label(follower.reader.event(id) if id else None), "why": why}
    return posts


def search_posts(follower: Follower, search: PostSearch) -> Json:
    """The matching posts, newest first. The first page also has provisional decisions, which Trends does not count."""
    rows, cursor = _final(
        follower, follower.view(), search, _Cursor.parse(search.before) if search.before else _Cursor(2**62)
    )
    final = {(row["key"], row["id"]) for row in rows}
    waiting = [] if search.before or search.term or search.show == "unlinked" else _waiting(follower, search)
    return {
        "provisional": _with_events(follower, [row for row in waiting if (row["key"], row["id"]) not in final]),
        "posts": _with_events(follower, rows),
        "next": cursor and str(cursor),
        "searched_to": cursor and moment(cursor.time),
    }
