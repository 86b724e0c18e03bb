"""Reads each post for the incidents that it tells of: one, or several where it is a round-up."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from slipwatch.model.compiled import Array, Ragged, inlined, lean_kernel, utf8, wide
from slipwatch.model.facts import vocabulary as cue
from slipwatch.model.facts.claims import CLAIM, read_claim
from slipwatch.model.facts.dates import end_of_news
from slipwatch.model.facts.punctuation import punctuated
from slipwatch.model.facts.tokens import Room, all_cues, cues_at, ends_sentence, nearest_with, number_at, split
from slipwatch.model.facts.vocabulary import Vocabulary
from slipwatch.model.reading import phrases
from slipwatch.model.text import prepare

#: A place that may be an incident's own, in a post that has several. `far` says that it is beyond reach of the others,
#: and `abroad` that they are not all in one country.
_CANDIDATE = np.dtype([(name, "i4") for name in ("post", "place", "far", "abroad", "token", "last", "start")])


class Candidates(NamedTuple):
    """By post. `names` are the places as the posts write them."""

    posts: Array
    places: Array
    far: Array
    abroad: Array
    names: pa.Array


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
def _figure_after(tokens: Array, candidate: Array) -> int:
    """The figure of "Kullu: 4", but not of "3 in Bello, 8 in Envigado"; or 0."""
    at = wide(candidate["last"]) + 1
    at += ends_sentence(tokens, at)
    is_label = not cues_at(tokens, wide(candidate["token"]) - 1) & cue.NEAR
    return number_at(tokens, at) * (is_label and not cues_at(tokens, at + 1) & cue.UNIT)


@inlined
def _is_tally(tokens: Array, candidates: Array) -> bool:
    """Whether each place heads its own figure."""
    is_tally = all_cues(tokens) & cue.HARM != 0
    for candidate in candidates:
        is_tally &= _figure_after(tokens, candidate) > 0
    return is_tally


@inlined
def _cut_clauses(tokens: Array, candidates: Array, is_tally: bool) -> bool:
    """Starts each place's clause after the place before: at a new sentence, or else at the first break.

    False where two share a clause.
    """
    candidates[0]["start"] = candidates[0]["token"] * is_tally
    for at in range(1, len(candidates)):
        start = candidates[at]["token"] if is_tally else -1
        for near in range(candidates[at - 1]["last"] + 1, candidates[at]["token"]):
            is_first = start < 0 and cues_at(tokens, near) & (cue.STOP | cue.JOINS)
            if is_first or (not is_tally and ends_sentence(tokens, near) and not ends_sentence(tokens, start - 1)):
                start = near + 1
        if start < 0:
            return False
        candidates[at]["start"] = start
    return True


@inlined
def _is_list(tokens: Array, candidates: Array) -> bool:
    """As in "Landslides hit Genoa, Naples and Palermo"."""
    before = all_cues(tokens[: candidates[0]["token"]])
    for at in range(1, len(candidates)):
        if candidates[at]["token"] - candidates[at - 1]["last"] > 3 or not candidates[at]["far"]:
            return False
    joined = all_cues(tokens[candidates[-2]["last"] : candidates[-1]["token"]]) & cue.JOINS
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
def _has_own_road(tokens: Array, candidate: Array, claim: Array, last_route: int) -> bool:
    """As in "Slides close US 421 in Boone and US 19 in Bryson City", but not "between Hwy 1 at Hope and ..."."""
    is_placed = cues_at(tokens, wide(candidate["token"]) - 1) & cue.NEAR and not all_cues(tokens) & cue.BETWEEN
    return bool(is_placed and claim["route"] not in (0, last_route) and (candidate["far"] or claim["closure"]))


@inlined
def _is_other_news(tokens: Array, start: int, end: int, abroad: bool) -> bool:
    """Whether a sentence tells of another disaster, or of some harm abroad or between two tellings of the hazard."""
    own = all_cues(tokens[start:end])
    is_apart = abroad or all_cues(tokens[:start]) & all_cues(tokens[end:]) & cue.HAZARD
    is_sentence = (start == 0 or ends_sentence(tokens, start - 1)) and (
        ends_sentence(tokens, end - 1) or (abroad and end == len(tokens))
    )
    return bool(is_sentence and not own & cue.HAZARD and (own & cue.RIVAL or (is_apart and own & cue.HARM)))


@inlined
def _read_round_up(tokens: Array, today: Array, candidates: Array, claims: Array) -> int:
    """Fills a claim for each place that has its own toll or road, or is far off and has its own harm or list item.

    The first claim holds what the whole post says. Its date, kind and trigger hold for a clause that gives none.
    Returns the number of claims, which is 1 if it is no round-up.
    """
    is_tally = _is_tally(tokens, candidates)
    if not _cut_clauses(tokens, candidates, is_tally):
        return 1
    whole = claims[len(candidates)]
    claims[len(candidates)] = claims[0]
    is_list, parts, last_deaths, last_route = _is_list(tokens, candidates) and not is_tally, 0, 0, 0
    is_digest = False
    for at in range(len(candidates)):
        start = wide(candidates[at]["start"])
        end = wide(candidates[at + 1]["start"]) if at + 1 < len(candidates) else len(tokens)
        if _is_other_news(tokens, start, end, candidates[at]["abroad"] != 0 and not is_tally):
            is_digest = True
            continue
        clause, claim = tokens[start:end], claims[parts]
        read_claim(clause, today, claim)
        if is_tally and not all_cues(clause) & cue.HARM and all_cues(tokens[: candidates[0]["token"]]) & cue.DEAD:
            claim["deaths"] = _figure_after(tokens, candidates[at])
        elif not claim["deaths"] and last_deaths:  # "kill 3 in Bello and 8 in Envigado"
            claim["deaths"] = number_at(clause, 0) * (not cues_at(clause, 1) & cue.UNIT and not claim["explicit"])
        own_toll = claim["deaths"] and whole["deaths"] and claim["deaths"] != last_deaths
        is_own_hazard = claim["named"] or not all_cues(tokens[candidates[0]["token"] :]) & cue.HAZARD
        own_road = is_own_hazard and _has_own_road(tokens, candidates[at], claim, last_route)
        if not (is_tally or is_list or own_toll or own_road or _tells_of_harm_there(tokens, candidates[at], claim)):
            if candidates[at]["place"]:
                continue
            parts = 0  # the post is about this place, and only mentions the others
            break
        claim["post"], claim["place"], claim["another"] = whole["post"], candidates[at]["place"], parts > 0
        claim["named"], claim["explicit"], claim["fresh"] = whole["named"], whole["explicit"], whole["fresh"]
        claim["deaths"] *= not is_list
        claim["closure"] |= own_road and whole["closure"]
        claim["category"] = claim["category"] or whole["category"]
        claim["trigger"] = claim["trigger"] or whole["trigger"]
        if claim["age"] < 0:
            claim["age"], claim["spread"] = whole["age"], whole["spread"]
        parts, last_deaths, last_route = parts + 1, wide(claim["deaths"]), wide(claim["route"])
    if parts < 2 - is_digest:  # beside other news, even one incident has only its own sentence
        claims[0] = whole
    return max(parts, 1)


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
    calendar: Array,
    vocabulary: Vocabulary,
    rooms: tuple[Room, Room],
    candidates: Array,
    names: Ragged,
    claims: Array,
) -> int:
    room, filled, end = rooms[0], 0, 0
    for post in range(len(calendar)):
        count = split(texts.values[texts.offsets[post] : texts.offsets[post + 1]], vocabulary, room)
        news = end_of_news(room.tokens[:count], calendar[post])
        count = news or count
        tokens, claim, first, found = room.tokens[:count], claims[filled], end, True
        read_claim(tokens, calendar[post], claim)
        claim["post"], claim["place"] = post, 0
        while end < len(candidates) - 1 and candidates[end]["post"] == post:
            name = names.values[names.offsets[end] : names.offsets[end + 1]]
            found, end = found and _find_name(name, room, count, rooms[1], candidates[end]), end + 1
        own, parts = candidates[first:end], 1
        if found and len(own) > 1:
            _sort_by_token(own, candidates[-1:])
            parts = _read_round_up(tokens, calendar[post], own, claims[filled:])
            if parts == 1 and not claim["place"]:
                claim["place"] = _place_of_own_hazard(tokens, own)
        for part in range(parts):
            claims[filled + part]["recalls"] = news > 0
        filled += parts
    return filled


def read_claims(posts: pa.Table, calendar: Array, vocabulary: Vocabulary, several: Candidates) -> Array:
    """The `CLAIM`s of prepared posts, in order: one for each, and for a round-up one for each incident."""
    candidates = np.zeros(len(several.posts) + 1, _CANDIDATE)  # the last is room for sorting
    for name, values in zip(("post", "place", "far", "abroad"), several, strict=False):
        candidates[name][:-1] = values
    names = utf8(punctuated(prepare(pa.table({"text": several.names}))))
    claims, rooms = np.zeros(len(posts) + len(candidates), CLAIM), (Room.empty(), Room.empty())
    return claims[: _read(utf8(punctuated(posts)), calendar, vocabulary, rooms, candidates, names, claims)]
