"""The log-odds that a post tells of the same incident as an event, from their places, times, words and facts.

The weights are those of a logistic regression over pairs of a post and an earlier incident, rounded; those for
lulls, pins, far places and large disasters are set by judgement.
"""

from typing import NamedTuple

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.events.consensus import ANNOUNCED_RISE
from slipwatch.model.events.memory import WORD_SLOTS
from slipwatch.model.events.roles import FOLLOW_UP
from slipwatch.model.events.spots import SURE, WIDE_KM, km_between, meets
from slipwatch.model.places.routes import route_bit

WELL_KNOWN = 30  # independent texts, after which an event's words may outweigh a post's place
LONGEST_SILENCE = 14  # times the quiet that ends an event, in which follow-ups may still belong to it

_NEVER = -100.0
# How the places stand to each other.
_NEAR, _HELD, _NAMESAKE, _NEXT_PLACE, _UNPLACED, _ELSEWHERE = 0.7, 1.2, -0.8, -1.6, -2.3, -5.5
_SURELY_ELSEWHERE, _BEYOND_REACH, _ON_THE_PIN, _IN_A_DISASTER = -7.5, -3.5, 5.0, 3.0
_PER_DISTANCE, _PER_WIDTH = -0.45, -0.45  # for each step of a logarithm, as are the next
_PER_GAP, _PER_GAP_IF_FRESH, _PER_GAP_IF_FOLLOW_UP = -1.3, -1.8, -0.9
_AFTER_A_LULL = -3.0
_COOLING = 1.5  # of the logarithm of an event's heat, in the quiet that ends a small one
_WARM, _BUSY, _PER_HEAT = 1.5, 15, 1.3
_FIRST_WORD, _PER_WORD, _MOST_WORDS, _PER_SIZE = 2.9, 0.8, 5, -0.65
_SAME_ROUTE, _OTHER_ROUTE, _SAME_TOLL, _OTHER_TOLL, _OTHER_CATEGORY = 1.4, -1.3, 2.5, -0.9, -1.9
_OTHER_ORIGIN = -4.0
_FEW_TEXTS = 3
_PIN_KM, _VAGUE_KM = 3, 3 * WIDE_KM
_TIED = 1.0  # the least weight of words and facts that ties two reports
_AT_FIRST = 1 / 6  # of the quiet that ends an event
_BEYOND_REACH_KM = 120  # that shared words can bridge


class Scale(NamedTuple):
    """Of a small event: how far it reaches, and the milliseconds without news that end it."""

    reach_km: float
    quiet: float


@inlined
def growth(event: Array) -> float:
    """1 up to ten independent texts, and one more for each tenfold."""
    return 1.0 if event["texts"] <= 10 else float(np.log10(np.float32(event["texts"])))


@inlined
def silence(event: Array, time: int, scale: Scale) -> float:
    """How far a time is from the event's reports, where 1 is the quiet that ends it."""
    gap = max(time - event["last"], event["first"] - time, 0)
    return float(gap / (scale.quiet * growth(event))) if gap else 0.0


@inlined
def heat(event: Array, time: int, scale: Scale) -> float:
    """How many independent reports it has had of late. Each fades, so that old fame draws in no new incident."""
    gap = max(time - event["last"], event["first"] - time, 0)
    return float(event["heat"] * (np.exp(-_COOLING * gap / scale.quiet) if gap else 1.0))


@inlined
def _word_bits(word: int) -> tuple[int, int]:
    return word >> 2 & WORD_SLOTS - 1, 1 << (word >> 10 & 63) | 1 << (word >> 16 & 63) | 1 << (word >> 22 & 63)


@inlined
def note_report(event: Array, link: Array, words: Array, scale: Scale) -> None:
    """Keeps what later posts are compared with."""
    event["deaths"] = link["deaths"] or event["deaths"]
    event["categories"] |= (link["category"] > 0) << link["category"]
    if link["explicit"] and link["time"] - event["last"] > _AT_FIRST * scale.quiet:
        event["told"] = link["time"]
    event["origins"] |= link["origin"]
    event["routes"] |= (link["route"] > 0) * route_bit(wide(link["route"]))
    for word in words:
        if word:
            slot, bits = _word_bits(wide(word))
            event["words"][slot] |= bits


@inlined
def has_word(event: Array, word: int) -> bool:
    slot, bits = _word_bits(word)
    return bool(word and event["words"][slot] & bits == bits)


@inlined
def shared_words(event: Array, wording: Array) -> float:
    """Counts each by its rarity."""
    count = 0.0
    for at in range(len(wording["words"])):
        count += wording["rarity"][at] * has_word(event, wide(wording["words"][at]))
    return count


@inlined
def are_namesakes(spot: Array, other: Array) -> bool:
    """Whether two places have one name, which one of the two may have misread."""
    return bool(spot["name"] == other["name"] and min(spot["chance"], other["chance"]) < SURE)


@inlined
def _weigh_time(event: Array, link: Array, scale: Scale) -> float:
    """Fresh news after a lull is a new incident, however large the last one was, unless it is dated to that one."""
    gap = min(silence(event, wide(link["time"]), scale), silence(event, wide(link["occurred"]), scale))
    if link["role"] == FOLLOW_UP:
        return _PER_GAP_IF_FOLLOW_UP * float(np.log1p(12 * gap))
    lull = _AFTER_A_LULL * (gap > (1 / growth(event) if link["fresh"] else 3))
    return lull + (_PER_GAP_IF_FRESH if link["fresh"] else _PER_GAP) * float(np.log1p(12 * gap))


@inlined
def _weigh_content(event: Array, link: Array, shared: float, scale: Scale) -> float:
    """A busy event has many words, roads and tolls, so that each says less."""
    weight, is_small = _PER_WORD * min(shared, _MOST_WORDS), heat(event, wide(link["time"]), scale) < WELL_KNOWN
    weight += (_FIRST_WORD + _PER_SIZE * np.log(min(wide(event["texts"]), 10) or 1)) * min(shared, 1)
    if link["route"] and event["routes"] and is_small:
        weight += _SAME_ROUTE if event["routes"] & route_bit(wide(link["route"])) else _OTHER_ROUTE
    if link["deaths"] and event["texts"] and is_small:
        lowest = event["deaths"] // 2 if event["deaths"] >= 10 else event["deaths"]  # old headlines go on
        highest = event["deaths"] * (ANNOUNCED_RISE if link["rising"] else 2)
        alike = lowest <= link["victims"] and link["deaths"] <= highest
        weight += _SAME_TOLL if alike else _OTHER_TOLL
    if link["category"] and event["categories"] and not event["categories"] >> link["category"] & 1:
        weight += _OTHER_CATEGORY
    if link["origin"] and event["origins"] and not event["origins"] & link["origin"]:
        weight += _OTHER_ORIGIN
    return float(weight)


@inlined
def _is_on_other_road(event: Array, link: Array, scale: Scale) -> bool:
    """Whether fresh news names another road than a small event's only one. A flood or a fire may shut several."""
    routes = event["routes"]
    is_other = link["route"] and routes and not routes & (routes - 1) and routes != route_bit(wide(link["route"]))
    return bool(is_other and link["fresh"] and event["texts"] <= _FEW_TEXTS and scale.reach_km <= WIDE_KM / 2)


@inlined
def _weigh_place(event: Array, link: Array, spots: Array, scale: Scale) -> float:
    own, spot = event["spot"], spots[0]
    reach, wider = scale.reach_km * growth(event), float(max(own["km"], spot["km"]))
    if wider <= WIDE_KM:
        beyond = km_between(own, spot) - wider
        if beyond <= reach + _BEYOND_REACH_KM * (not event["pinned"]):
            if beyond + wider > reach / 6 and (link["another"] or _is_on_other_road(event, link, scale)):
                return _NEVER
            weight = _NEAR + _PER_DISTANCE * float(np.log1p(3 * max(beyond, 0) / reach))
            weight += _BEYOND_REACH * float(min(own["chance"], spot["chance"])) * (beyond > reach)
            return weight + _ON_THE_PIN * bool(event["pinned"] and beyond + wider < _PIN_KM)
    elif meets(own, spot, reach):
        return _HELD + _PER_WIDTH * float(np.log(wider / WIDE_KM))
    if event["pinned"] or link["another"]:
        return _NEVER
    if are_namesakes(spot, own):
        return _NAMESAKE
    # "Boise crews fight the Colorado fires": while an event is busy, even its country says what is meant.
    for at in range(1, len(spots)):
        if spots[at]["key"] and meets(own, spots[at], reach):
            is_telling = at == 1 and spots[at]["km"] <= 5 * WIDE_KM
            return _NEXT_PLACE if is_telling or heat(event, wide(link["time"]), scale) > _BUSY else _NEVER
    return _NEVER


@inlined
def _is_coincidence(event: Array, link: Array, spot: Array, content: float, scale: Scale) -> bool:
    """Whether a town's lying in a state or country is too little to tie their reports, as it has many incidents.

    A vague event takes a precise report on that alone only in the first hours of its news, and with words or facts in
    common only while it is young. A small precise event needs those too, before it takes a vague report's toll.
    """
    own, is_tied = event["spot"], content >= _TIED
    if own["km"] > _VAGUE_KM >= spot["km"]:
        is_news = abs(link["time"] - max(event["told"], event["first"])) <= _AT_FIRST * scale.quiet
        return bool(event["pinned"] or abs(link["time"] - event["first"]) > scale.quiet or not (is_tied or is_news))
    is_small = event["texts"] < WELL_KNOWN
    return bool(spot["km"] > _VAGUE_KM >= own["km"] and link["deaths"] and is_small and not is_tied)


@inlined
def fit_by_place(event: Array, link: Array, spots: Array, wording: Array, scale: Scale) -> float:
    """For a post with a place. The same spot, or the analyst's word for it, is worth a shared word."""
    weight = _weigh_place(event, link, spots, scale)
    if weight == _NEVER:
        return weight
    lately = heat(event, wide(link["time"]), scale)
    is_there = meets(event["spot"], spots[0], scale.reach_km * growth(event))
    if lately > _WARM and is_there:
        weight += min(_PER_HEAT * float(np.log(lately / _WARM)), _IN_A_DISASTER)
    same_spot = km_between(event["spot"], spots[0]) <= scale.reach_km / 2 or event["pinned"]
    shared = max(shared_words(event, wording), same_spot * min(_VAGUE_KM / spots[0]["km"], 1))
    content = _weigh_content(event, link, shared, scale)
    if is_there and _is_coincidence(event, link, spots[0], content, scale):
        return _NEVER
    return weight + _weigh_time(event, link, scale) + content


@inlined
def fit_by_words(event: Array, link: Array, spot: Array, wording: Array, scale: Scale) -> float:
    """For a post with no place, or one far from the event's."""
    is_sure = min(spot["chance"], event["spot"]["chance"]) >= SURE
    weight = _UNPLACED if not spot["key"] else _SURELY_ELSEWHERE if is_sure else _ELSEWHERE
    content = _weigh_content(event, link, shared_words(event, wording), scale)
    return weight + _weigh_time(event, link, scale) + content
