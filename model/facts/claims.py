"""Reads each post for the incidents that it tells of: one, or several where it is a round-up."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from slipwatch.model.compiled import Array, Ragged, frozen, inlined, lean_kernel, utf8, wide
from slipwatch.model.facts import vocabulary as cue
from slipwatch.model.facts.dates import read_date
from slipwatch.model.facts.tokens import MOST_PEOPLE, Room, cues_at, nearest_with, number_at, split
from slipwatch.model.facts.tolls import TOLLS, read_tolls
from slipwatch.model.facts.vocabulary import Vocabulary
from slipwatch.model.reading import phrases
from slipwatch.model.text import prepare

#: What a post says of one incident. `place` is a position in the post's list of places, and a toll that is not quoted
#: is 0. `other_deaths` are those that it lays to another disaster alone, `found` the missing who have been found, and
#: `rising` says that the deaths have risen to this figure.
#: `explicit` says that something has happened ("buried", "12 dead"); `fresh`, that it has only just ("buries");
#: `another`, that it is not the incident that was last spoken of. `route` is the number of its road.
CLAIM = np.dtype(
    [
        *((name, "i4") for name in ("post", "place", *TOLLS, "other_deaths", "found")),
        *((name, "i4") for name in ("age", "spread", "route", "category", "trigger")),
        *((name, "?") for name in ("named", "explicit", "fresh", "another", "closure", "reopened", "road")),
        *((name, "?") for name in ("revised", "rising")),
    ],
    align=True,
)
#: A place that may be an incident's own, in a post that has several. `far` says that it is beyond reach of the others.
_CANDIDATE = np.dtype([(name, "i4") for name in ("post", "place", "far", "token", "last", "start")])


class Candidates(NamedTuple):
    """By post. `names` are the places as the posts write them."""

    posts: Array
    places: Array
    far: Array
    names: pa.Array


@inlined
def _all_cues(tokens: Array) -> int:
    found = 0
    for token in tokens:
        found |= token["cues"]
    return wide(found)


@inlined
def _read_claim(tokens: Array, today: Array, claim: Array) -> None:
    found = _all_cues(tokens)
    claim["deaths"] = claim["missing"] = claim["injured"] = claim["other_deaths"] = 0
    claim["route"] = claim["category"] = claim["trigger"] = 0
    claim["found"], claim["rising"] = MOST_PEOPLE * (found & cue.ALL_FOUND != 0), False
    claim["named"], claim["another"] = found & cue.HAZARD != 0, found & cue.APART != 0
    claim["revised"], claim["reopened"] = found & cue.REVISED != 0, found & cue.REOPENED != 0
    claim["closure"] = found & (cue.CLOSED | cue.REOPENED) == cue.CLOSED
    claim["explicit"], claim["fresh"] = found & cue.HAPPENED != 0, found & cue.FRESH != 0 or claim["closure"]
    claim["road"] = found & (cue.ROAD | cue.ROUTE) != 0
    for at in range(len(tokens)):
        cues, value = cues_at(tokens, at), wide(tokens[at]["value"])
        if cues & cue.CATEGORY:
            claim["category"] = max(claim["category"], value)
        elif cues & cue.TRIGGER and not cues & cue.HAZARD:
            claim["trigger"] = max(claim["trigger"], value)
        elif cues & cue.ROUTE and not claim["route"]:
            claim["route"] = number_at(tokens, at + 1) if cues & cue.LABEL else value
        elif cues & cue.ACTS and (tokens[at]["follows_name"] or cues_at(tokens, at - 1) & cue.HAZARD):
            claim["explicit"] = claim["fresh"] = True
        elif cues & cue.ANOTHER:  # "another landslide", and not "another body"
            claim["another"] |= (cues_at(tokens, at + 1) | cues_at(tokens, at + 2)) & cue.HAZARD != 0
    if found & (cue.HARM | cue.TAKES | cue.ALIVE):
        read_tolls(tokens, claim)
        claim["explicit"] |= claim["deaths"] > 0
    read_date(tokens, today, claim)


@inlined
def _find_name(name: Array, room: Room, count: int, spare: Room, candidate: Array) -> bool:
    """Sets the first and last token of a place's name."""
    size = phrases.spell(name, 0, spare.spelt, spare.origins) - 2
    for at in range(count):
        start, same = room.tokens[at]["start"], 0
        while same < size and room.spelt[start + same] == spare.spelt[1 + same]:
            same += 1
        if same == size > 0:
            candidate["token"] = candidate["last"] = at
            while candidate["last"] + 1 < count and room.tokens[candidate["last"] + 1]["start"] < start + size:
                candidate["last"] += 1
            return True
    return False


@inlined
def _sort_by_token(candidates: Array, spare: Array) -> None:
    for at in range(1, len(candidates)):
        while at and candidates[at]["token"] < candidates[at - 1]["token"]:
            spare[0] = candidates[at]
            candidates[at] = candidates[at - 1]
            candidates[at - 1] = spare[0]
            at -= 1


@inlined
def _cut_clauses(tokens: Array, candidates: Array) -> bool:
    """Starts each place's clause at the first break after the place before. False where two share a clause."""
    candidates[0]["start"] = 0
    for at in range(1, len(candidates)):
        start = wide(candidates[at - 1]["last"]) + 1
        while start < candidates[at]["token"] and not cues_at(tokens, start) & (cue.STOP | cue.JOINS):
            start += 1
        if start >= candidates[at]["token"]:
            return False
        candidates[at]["start"] = start + 1
    return True


@inlined
def _is_list(tokens: Array, candidates: Array) -> bool:
    """As in "Landslides hit Genoa, Naples and Palermo"."""
    before = _all_cues(tokens[: candidates[0]["token"]])
    for at in range(1, len(candidates)):
        if candidates[at]["token"] - candidates[at - 1]["last"] > 3 or not candidates[at]["far"]:
            return False
    joined = _all_cues(tokens[candidates[-2]["last"] : candidates[-1]["token"]]) & cue.JOINS
    # "The road between Genoa and Naples" is one place.
    return bool(joined and before & (cue.HAZARD | cue.BETWEEN | cue.ROAD | cue.ROUTE | cue.CLOSED) == cue.HAZARD)


@inlined
def _tells_of_harm_there(tokens: Array, candidate: Array, claim: Array) -> bool:
    """The place must be part of its clause, as a tag or an outlet after a story's summary is not."""
    placed = (
        cues_at(tokens, wide(candidate["token"]) - 1) & cue.NEAR
        or cues_at(tokens, wide(candidate["last"]) + 1) & cue.HAZARD
    )
    return bool(candidate["far"] and placed and (claim["closure"] or (claim["named"] and claim["explicit"])))


@inlined
def _read_round_up(tokens: Array, today: Array, candidates: Array, claims: Array) -> bool:
    """Fills a claim for each place, if each has a toll of its own, or is far off and has its own harm or list item.

    The first claim holds what the whole post says. Its date, kind and trigger hold for a clause that gives none.
    """
    whole = claims[len(candidates)]
    claims[len(candidates)] = claims[0]
    is_list = _is_list(tokens, candidates)
    for at in range(len(candidates)):
        end = wide(candidates[at + 1]["start"]) if at + 1 < len(candidates) else len(tokens)
        clause, claim = tokens[candidates[at]["start"] : end], claims[at]
        _read_claim(clause, today, claim)
        if not claim["deaths"] and at and claims[at - 1]["deaths"]:  # "kill 3 in Bello and 8 in Envigado"
            claim["deaths"] = number_at(clause, 0) * (not cues_at(clause, 1) & cue.UNIT and not claim["explicit"])
        own_toll = claim["deaths"] and whole["deaths"] and not (at and claim["deaths"] == claims[at - 1]["deaths"])
        if not (is_list or own_toll or _tells_of_harm_there(tokens, candidates[at], claim)):
            claims[0] = whole
            return False
        claim["post"], claim["place"], claim["another"] = whole["post"], candidates[at]["place"], at > 0
        claim["named"], claim["explicit"], claim["fresh"] = whole["named"], whole["explicit"], whole["fresh"]
        claim["deaths"] *= not is_list
        claim["category"] = claim["category"] or whole["category"]
        claim["trigger"] = claim["trigger"] or whole["trigger"]
        if claim["age"] < 0:
            claim["age"], claim["spread"] = whole["age"], whole["spread"]
    return True


@inlined
def _place_of_own_hazard(tokens: Array, candidates: Array) -> int:
    """The post's first place, unless that is another disaster's: "fires in Chile, and a landslide in Bhutan"."""
    place, first_is_taken = 0, False
    for candidate in candidates:
        named = cues_at(tokens, nearest_with(tokens, wide(candidate["token"]) - 1, cue.HAZARD | cue.RIVAL))
        first_is_taken |= candidate["place"] == 0 and named & cue.RIVAL != 0
        place = place or wide(candidate["place"]) * (named & cue.HAZARD != 0 and candidate["far"] != 0)
    return place if first_is_taken else 0


@lean_kernel
def _read(
    texts: Ragged,
    rows: Array,
    calendar: Array,
    vocabulary: Vocabulary,
    rooms: tuple[Room, Room],
    candidates: Array,
    names: Ragged,
    claims: Array,
) -> int:
    room, filled, end = rooms[0], 0, 0
    for post in range(len(rows)):
        count = split(texts.values[texts.offsets[rows[post]] : texts.offsets[rows[post] + 1]], vocabulary, room)
        tokens, claim, first, found = room.tokens[:count], claims[filled], end, True
        _read_claim(tokens, calendar[post], claim)
        claim["post"], claim["place"] = post, 0
        while end < len(candidates) - 1 and candidates[end]["post"] == post:
            name = names.values[names.offsets[end] : names.offsets[end + 1]]
            found, end = found and _find_name(name, room, count, rooms[1], candidates[end]), end + 1
        own, parts = candidates[first:end], 1
        if found and len(own) > 1:
            _sort_by_token(own, candidates[-1:])
            if _cut_clauses(tokens, own) and _read_round_up(tokens, calendar[post], own, claims[filled:]):
                parts = len(own)
            else:
                claim["place"] = _place_of_own_hazard(tokens, own)
        filled += parts
    return filled


def read_claims(texts: pa.Array, rows: Array, calendar: Array, vocabulary: Vocabulary, several: Candidates) -> Array:
    """The `CLAIM`s of some rows of folded texts, in order: one for each, and for a round-up one for each incident."""
    candidates = np.zeros(len(several.posts) + 1, _CANDIDATE)  # the last is room for sorting
    candidates["post"][:-1], candidates["place"][:-1], candidates["far"][:-1] = several[:3]
    names = utf8(prepare(pa.table({"text": several.names}))["clean"])
    claims, rooms = np.zeros(len(rows) + len(candidates), CLAIM), (Room.empty(), Room.empty())
    return claims[: _read(utf8(texts), frozen(rows), calendar, vocabulary, rooms, candidates, names, claims)]
