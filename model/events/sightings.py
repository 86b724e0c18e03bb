"""Reads relevant posts as sightings: what each says of one incident, before it is linked to an event."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.compiled import Array, flat, whole
from slipwatch.model.events import roles
from slipwatch.model.events.spots import SPOT, WIDE_KM, spots_of
from slipwatch.model.events.wording import read_wordings
from slipwatch.model.facts.dates import NEWS_DAYS, UNDATED, calendar_of
from slipwatch.model.facts.round_ups import Candidates, read_claims
from slipwatch.model.facts.tolls import TOLLS
from slipwatch.model.facts.vocabulary import CATEGORIES, TRIGGERS, vocabulary_of
from slipwatch.model.identity import hash_ids
from slipwatch.model.news import story_of
from slipwatch.model.reading.stance import STANCES
from slipwatch.model.records import DAY, HOUR, NEWS
from slipwatch.model.text import prepare
from slipwatch.model.topic import Topic

PLACE_FIELDS = ("name", "kind", "country", "region", "district", "lat", "lon", "radius_km", "chance")
PRECISIONS = ("hour", "day", "week", "month")
_ROLE_OF_STANCE = np.array([roles.REPORT, roles.FOLLOW_UP, roles.FORECAST, roles.RETROSPECTIVE, roles.DENIAL], np.uint8)
_WIDEST_AREA_KM = 1500  # "Asia" places nothing
_MOST_PLACES, _LINKED_PLACES = 5, 3  # of one post: that may be a round-up's, and that may tie it to an event
_LIKELY = 0.3  # the chance that a further place needs, to be an incident of its own
_ALIKE = 1.5  # times the radius: neighbours' circles overlap, but neither holds the other
_LISTED_PLACE = 0.75  # and the least that it has once its clause shows it to be one
_NAMES_THE_HAZARD = 0.6  # a post that only carries a disaster's hashtag is less sure of it
_LONGEST_NAME = 3  # words
_FLAGS = ("closure", "revised", "rising", "explicit", "fresh")
_NOON = 12 * HOUR


class Sightings(NamedTuple):
    """Each array has an entry for each sighting. `rows` are their posts, and `columns` what is stored of them."""

    rows: Array
    hashes: Array
    roles: Array
    claims: Array
    wordings: Array
    #: The place of each, and the next ones that its post names.
    spots: Array
    columns: dict[str, pa.Array]


def post_hashes(key: str, id_hashes: Array) -> Array:
    """Hashes that tell posts apart across keys. An event's id is that of the post that opened it."""
    own = hash_ids(pa.array([key]))[0]
    hashes: Array = np.where(id_hashes == own, own, id_hashes ^ own)  # 0 stands for no event
    return hashes


def or_null(numbers: Array) -> pa.Array:
    """The numbers, with null for 0."""
    return pa.array(np.ascontiguousarray(numbers), mask=numbers == 0)


def read_sightings(key: str, posts: pa.Table, rows: Array, topic: Topic) -> Sightings:
    """Reads some rows of prepared posts, which also need `id_hash`, `hazard`, `stance` and `places`."""
    places, at = _usable_places(whole(posts["places"]), rows)
    times, clean = flat(posts["time"])[rows], whole(posts["clean"])
    calendar = calendar_of(times, np.append(flat(places["lon"]), 0)[at[:, 0]])
    several = _candidates(places, at, topic.events.reach_km)
    claims = read_claims(posts.select(["text", "clean"]).take(rows), calendar, vocabulary_of(topic), several)
    post, is_part = claims["post"], np.bincount(claims["post"], minlength=len(rows))[claims["post"]] > 1
    wordings = read_wordings(clean, rows, topic)
    _drop_names_of_areas(wordings["words"], places, at, topic)
    # In a round-up, or beside another disaster, the next place belongs to another incident.
    further = claims["place"] > 0
    others = np.where((is_part | further)[:, np.newaxis], -1, at[post, 1:_LINKED_PLACES])
    at = np.column_stack([at[post, claims["place"]], others])
    spots = np.append(spots_of(places), np.zeros(1, SPOT))[at]
    own = pa.array(at[:, 0], mask=at[:, 0] < 0)
    wordings, stories = wordings.take(post), _stories(posts, rows)[post]
    columns = {
        "id": whole(posts["id"]).take(rows[post]),
        "time": pa.array(times[post]),
        **{field: whole(places[field]).take(own) for field in PLACE_FIELDS},
        **_facts(claims, times[post], calendar["into"][post]),
        "named": pa.array(flat(pc.fill_null(posts["hazard"], 1))[rows[post]] >= _NAMES_THE_HAZARD),
        "story": or_null(stories),
    }
    # A post's further places are doubted for being far from its first, which here they should be.
    spots["chance"][further, 0] = np.maximum(spots["chance"][further, 0], _LISTED_PLACE)
    columns["chance"] = pc.if_else(further, pc.max_element_wise(columns["chance"], _LISTED_PLACE), columns["chance"])
    # The same words from another position, or about another incident of a round-up, are no copy.
    is_point = flat(pc.fill_null(pc.equal(columns["kind"], "point"), False))
    wordings["whole"] = np.where(is_part | is_point, 0, np.where(stories, stories, wordings["whole"]))
    wordings["words"][is_part], claims["road"][is_part] = 0, claims["route"][is_part] > 0
    hashes = post_hashes(key, flat(posts["id_hash"])[rows[post]]) + np.arange(len(post)) - post.searchsorted(post)
    return Sightings(rows[post], hashes, _roles(posts, rows[post], claims), claims, wordings, spots, columns)


def _usable_places(lists: pa.Array, rows: Array) -> tuple[pa.Table, Array]:
    """The first few places of these posts, and for each post their rows in that table, filled up with -1."""
    offsets = flat(lists.offsets)
    at = offsets[rows, np.newaxis] + np.arange(_MOST_PLACES, dtype=np.int32)
    used = at < offsets[rows + 1, np.newaxis]
    vast = pc.and_(
        pc.equal(lists.values.field("kind"), "area"), pc.greater(lists.values.field("radius_km"), _WIDEST_AREA_KM)
    )
    used[used] = ~flat(pc.and_(vast, pc.equal(lists.values.field("country"), "")))[at[used]]
    places = pa.Table.from_arrays(lists.values.flatten(), [field.name for field in lists.values.type]).take(at[used])
    counts, ranks = used.sum(axis=1), np.arange(_MOST_PLACES)
    return places, np.where(ranks < counts[:, np.newaxis], (counts.cumsum() - counts)[:, np.newaxis] + ranks, -1)


def _candidates(places: pa.Table, at: Array, reach_km: float) -> Candidates:
    """The places of posts that name several, none of which holds another."""
    posts = np.flatnonzero(at[:, 1] >= 0)
    at = at[posts]
    lat, lon, radius, chance = (flat(places[field])[at] for field in ("lat", "lon", "radius_km", "chance"))
    country, is_country = hash_ids(places["country"])[at], flat(pc.equal(places["kind"], "country"))[at]
    apart, gap = (at >= 0) & (chance >= _LIKELY), np.full(at.shape, np.inf)
    for later in range(1, _MOST_PLACES):
        some = np.flatnonzero(apart[:, later])
        for earlier in range(later):
            one, other = (some, earlier), (some, later)
            wider, finer = np.maximum(radius[one], radius[other]), np.minimum(radius[one], radius[other])
            km = geo.distance_km(lat[one], lon[one], lat[other], lon[other])
            km = np.maximum(km - wider, (wider < _ALIKE * finer) & (km > finer / 2))
            either = is_country[one] | is_country[other]
            km[either] = np.where(country[one] == country[other], 0, np.inf)[either]
            gap[other] = np.minimum(gap[other], km)
        apart[:, later] &= gap[:, later] > 0
    post, place = np.nonzero(apart & (apart[:, :1] & (apart.sum(axis=1) > 1)[:, np.newaxis]))
    is_far, abroad = gap[post, place] > 2 * reach_km, (apart & (country != country[:, :1])).any(axis=1)[post]
    return Candidates(posts[post], place, is_far, abroad, whole(places["text"]).take(at[post, place]))


def _drop_names_of_areas(words: Array, places: pa.Table, at: Array, topic: Topic) -> None:
    """That two posts both say "Nepal" does not make them tell of one incident."""
    names = whole(places["text"]).dictionary_encode()
    clean = whole(prepare(pa.table({"text": names.dictionary}))["clean"])
    of_names = read_wordings(clean, np.arange(len(clean)), topic)["words"][:, :_LONGEST_NAME] | 1
    is_area = np.append(flat(places["radius_km"]) > WIDE_KM, False)
    for place in at.T:
        posts = np.flatnonzero(is_area[place])
        own = words[posts]
        for word in of_names[flat(names.indices)[place[posts]]].T:
            own[own | 1 == word[:, np.newaxis]] = 0
        words[posts] = own


def _stories(posts: pa.Table, rows: Array) -> Array:
    """For a news item, a hash of its story; for any other post, 0."""
    stories = np.zeros(len(rows), np.int64)
    news = np.flatnonzero(flat(pc.fill_null(pc.equal(posts["source"], NEWS), False))[rows])
    stories[news] = story_hashes(posts["text"].take(rows[news]).to_pylist())
    return stories


def story_hashes(texts: list[str]) -> Array:
    """The same for the copies of one news story, and never 0."""
    return np.asarray(hash_ids(pa.array(list(map(story_of, texts)), pa.string())) | 1)


def _roles(posts: pa.Table, rows: Array, claims: Array) -> Array:
    """A post's stance, unless its dates show it to be new or old, or it tells of a road that is open again."""
    stances = pc.fill_null(pc.index_in(posts["stance"].take(rows), pa.array(STANCES)), 0)
    found = _ROLE_OF_STANCE[flat(stances)]
    found[(found == roles.RETROSPECTIVE) & claims["recalls"]] = roles.REPORT
    found[(found == roles.REPORT) & claims["reopened"]] = roles.FOLLOW_UP
    found[(found <= roles.FOLLOW_UP) & (claims["age"] > NEWS_DAYS)] = roles.RETROSPECTIVE
    return found


def _facts(claims: Array, times: Array, time_of_day: Array) -> dict[str, pa.Array]:
    """A day stands as its noon by the sun, or as the post's own time if that is earlier."""
    undated, spread = claims["age"] == UNDATED, claims["spread"]
    occurred = np.minimum(times - time_of_day + _NOON - claims["age"].astype(np.int64) * DAY, times)
    precision = np.searchsorted([0, 2, 8], spread, side="right")
    return {
        "occurred": pa.array(np.where(spread < 0, times, occurred), mask=undated),
        "precision": pa.array(PRECISIONS).take(pa.array(precision, mask=undated)),
        "category": pa.array(CATEGORIES).take(or_null(claims["category"])),
        "trigger": pa.array(TRIGGERS).take(or_null(claims["trigger"])),
        **{toll: or_null(claims[toll]) for toll in (*TOLLS, "other_deaths", "found")},
        **{name: pa.array(np.ascontiguousarray(claims[name])) for name in _FLAGS},
    }
