"""Links each post to an event, in turn: as a copy of an earlier post, by its place and time, or by its words."""

import numpy as np

from slipwatch.model.compiled import Array, inlined, lean_kernel, wide
from slipwatch.model.events.catchwords import lend_words, named_event, rate_words
from slipwatch.model.events.fit import (
    LONGEST_SILENCE,
    WELL_KNOWN,
    Scale,
    are_namesakes,
    fit_by_place,
    fit_by_words,
    growth,
    heat,
    note_report,
    shared_words,
    silence,
)
from slipwatch.model.events.memory import Memory, event_row, open_event, remember_text, text_row
from slipwatch.model.events.recalls import is_overshadowed, recall_place, times_recalled
from slipwatch.model.events.roles import FOLLOW_UP, FORECAST, MENTION, OLD_COPY, REPORT, RETROSPECTIVE
from slipwatch.model.events.spots import SURE, WIDE_KM, km_between, meets
from slipwatch.model.records import HOUR

#: What the kernel reads and writes for each post. An id of 0 is none. `borrowed` counts the votes of its words for
#: a far larger event than its own. Where it opens an event, `recalled` counts the recent posts that looked back on its
#: place, and `overshadowed` says that it may be late talk of another event. `early` marks the first wordings of
#: an event, which alone are read for its road.
LINK = np.dtype(
    [
        *((name, "i8") for name in ("time", "occurred", "hash", "event", "absorbs", "original")),
        *((name, "i4") for name in ("route", "deaths", "victims", "category", "origin", "recalled", "borrowed")),
        ("role", "u1"),
        *((name, "?") for name in ("explicit", "fresh", "rising", "another", "overshadowed", "early")),
    ],
    align=True,
)

_SEARCH_LASTS = HOUR
_TELLING_TOLL = 5  # two incidents of one day and country seldom share a toll as high as this
#: In log-odds. A post that wrongly opens an event costs more than one that wrongly joins one.
_JOINS, _BRIDGES = -1.0, 1.0


@inlined
def _merge(events: Array, row: int, other: int, link: Array, scale: Scale) -> int:
    """A pinned event keeps its id, or else the larger, or else the older. Returns its row."""
    one, two = events[row], events[other]
    if (two["pinned"], two["texts"], -two["first"]) > (one["pinned"], one["texts"], -one["first"]):
        row, other = other, row
    kept, gone = events[row], events[other]
    kept["heat"] = heat(kept, wide(link["time"]), scale) + heat(gone, wide(link["time"]), scale)
    kept["first"], kept["last"] = min(kept["first"], gone["first"]), max(kept["last"], gone["last"])
    is_outvoted = gone["lead"] > kept["lead"] and gone["spot"]["km"] <= WIDE_KM and not kept["pinned"]
    if is_outvoted or kept["spot"]["km"] > max(WIDE_KM, gone["spot"]["km"]):
        kept["spot"], kept["lead"] = gone["spot"], gone["lead"]
    kept["texts"] += gone["texts"]
    gone["into"], link["absorbs"] = kept["serial"], gone["id"]
    return row


@inlined
def _are_one(one: Array, other: Array, spot: Array, scale: Scale) -> bool:
    """Of two events that both fit a report well. News of a deadly incident names the capital too, and has its toll."""
    if one["apart"] or other["apart"] or (one["pinned"] and other["pinned"]):
        return False
    if max(silence(one, wide(other["last"]), scale), silence(other, wide(one["last"]), scale)) > 1:
        return False
    here, there = one["spot"], other["spot"]
    if (one["pinned"] and here["km"] > WIDE_KM) or (other["pinned"] and there["km"] > WIDE_KM):
        return False
    fewer, more = min(one["deaths"], other["deaths"]), max(one["deaths"], other["deaths"])
    reach = scale.reach_km * max(growth(one), growth(other))
    if spot["km"] > WIDE_KM:
        return bool((fewer >= _TELLING_TOLL and 4 * more <= 5 * fewer) or km_between(here, there) <= reach)
    return are_namesakes(here, there) or meets(here, there, reach)


@inlined
def _search(memory: Memory, link: Array, spots: Array, wording: Array, scale: Scale) -> int:
    """The event at a post's place that fits it best. A report that also fits the runner-up shows them to be one."""
    events, best, second, best_fit, second_fit = memory.events, -1, -1, _JOINS, _JOINS
    for row in range(memory.counts[0]):
        if link["time"] - events[row]["last"] > LONGEST_SILENCE * scale.quiet or events[row]["into"]:
            continue
        fit = fit_by_place(events[row], link, spots, wording, scale)
        if fit > best_fit:
            best, best_fit, second, second_fit = row, fit, best, best_fit
        elif fit > second_fit:
            second, second_fit = row, fit
    if second_fit > _BRIDGES and link["role"] <= FOLLOW_UP and _are_one(events[best], events[second], spots[0], scale):
        return _merge(events, best, second, link, scale)
    return best


@inlined
def _event_at_place(memory: Memory, link: Array, spots: Array, wording: Array, named: int, scale: Scale) -> int:
    """The place of a large event is searched for once in a while, and its other posts go the same way."""
    key, events = spots[0]["key"], memory.events
    last = memory.searches[key >> 1 & (len(memory.searches) - 1)]
    if last["key"] == key and abs(link["time"] - last["time"]) < _SEARCH_LASTS and not link["another"]:
        if named >= 0 and spots[0]["km"] > WIDE_KM and fit_by_place(events[named], link, spots, wording, scale) > 0:
            return named
        row = event_row(events, last["serial"])
        if row >= 0:
            return row
    row = _search(memory, link, spots, wording, scale)
    if row >= 0 and events[row]["texts"] >= WELL_KNOWN and silence(events[row], wide(link["time"]), scale) <= 1:
        last["key"], last["time"], last["serial"] = key, link["time"], events[row]["serial"]
    return row


@inlined
def _witness(event: Array, link: Array, spot: Array, wording: Array, scale: Scale) -> None:
    """Counts an independent report. One that names only a large country does not keep an event in it alive."""
    event["texts"] += 1
    is_telling = spot["km"] <= max(5 * WIDE_KM, event["spot"]["km"]) or shared_words(event, wording) >= 2
    note_report(event, link, wording["words"], scale)
    if is_telling:
        event["heat"] = heat(event, wide(link["time"]), scale) + 1
        event["first"], event["last"] = min(event["first"], link["time"]), max(event["last"], link["time"])


@inlined
def _vote(event: Array, spot: Array, scale: Scale) -> None:
    """Counts a report for its place, which the event takes if that is finer or has overtaken its own."""
    own = event["spot"]
    if spot["key"] == own["key"]:
        event["lead"], own["chance"] = event["lead"] + spot["chance"], max(own["chance"], spot["chance"])
    elif spot["key"] and max(spot["km"], own["km"]) <= WIDE_KM and km_between(spot, own) <= scale.reach_km:
        event["lead"] += spot["chance"]  # if neighbours voted against each other, any stray report would move the event
    elif spot["key"] and spot["km"] <= max(WIDE_KM, own["km"]) and not event["pinned"]:
        event["lead"] -= spot["chance"]
        finer = own["km"] > max(WIDE_KM, 2 * spot["km"]) and (own["is_country"] or spot["km"] <= WIDE_KM)
        if finer or event["lead"] < 0:
            event["spot"], event["lead"] = spot, spot["chance"]


@inlined
def _is_better(spot: Array, own: Array) -> bool:
    """Whether a copy's place says more than the event's, as a story's fuller copies may."""
    return bool(own["km"] > max(WIDE_KM, 2 * spot["km"]) or (own["chance"] < SURE <= spot["chance"]))


@inlined
def _is_borne_out(spots: Array, scale: Scale) -> bool:
    """Whether a post's second place bears out its first: "Pokhara, Nepal"."""
    return bool(spots[1]["key"] and meets(spots[0], spots[1], 3 * scale.reach_km))


@inlined
def _is_talk(event: Array, link: Array, spots: Array, wording: Array, votes: int, tagged: bool, scale: Scale) -> bool:
    """Whether a post with an event's words, and with no place or a far one, is about that event."""
    first, second = spots[0], spots[1]
    if link["another"]:
        return False
    if event["texts"] < WELL_KNOWN:
        return fit_by_words(event, link, first, wording, scale) > 0
    if not first["key"]:
        return votes >= 2
    if _is_borne_out(spots, scale):
        abroad = link["explicit"] and first["country"] != event["spot"]["country"]
        return tagged and votes >= 2 + second["is_country"] and not abroad
    return votes >= 2 and bool(tagged or not link["explicit"] or 0 < link["deaths"] == event["deaths"])


@inlined
def _event_of(memory: Memory, link: Array, spots: Array, wording: Array, scale: Scale) -> int:
    """The event of a post that has no copy to follow, which may be one that it opens."""
    spot, time = spots[0], wide(link["time"])
    rate_words(memory, wording, time)
    named, votes, tagged = named_event(memory, wording["words"], time, scale)
    row = _event_at_place(memory, link, spots, wording, named, scale) if spot["key"] else -1
    if named >= 0 and not _is_borne_out(spots, scale):
        own_texts = memory.events[row]["texts"] if row >= 0 else 0
        link["borrowed"] = votes * (memory.events[named]["texts"] >= max(WELL_KNOWN, 5 * own_texts))
    if row >= 0:
        return row
    if named >= 0 and _is_talk(memory.events[named], link, spots, wording, votes, tagged, scale):
        link["role"], link["borrowed"] = max(link["role"], MENTION), 0
        return event_row(memory.events, memory.events[named]["serial"])
    has_happened = link["explicit"] or link["occurred"] < link["time"]  # "reopens after last night's slide"
    if not spot["key"] or not (link["role"] == REPORT or (link["role"] == FOLLOW_UP and has_happened)):
        return -1
    link["recalled"] = times_recalled(memory, time, spot, scale)
    if link["recalled"] >= 2 and not link["fresh"]:
        link["role"] = RETROSPECTIVE
        return -1
    link["overshadowed"] = is_overshadowed(memory, time, spot, bool(link["deaths"]), scale)
    row = open_event(memory, wide(link["hash"]), time, spot)
    memory.events[row]["apart"] = link["another"]
    return row


@inlined
def _follow_copy(memory: Memory, link: Array, spot: Array, text: Array, scale: Scale) -> int:
    """The event of the first post with this wording, unless that is old news by now."""
    row = event_row(memory.events, wide(text["serial"]))
    link["original"] = text["original"]
    if link["time"] - text["time"] > scale.quiet:
        link["role"] = OLD_COPY
        return row if row >= 0 and silence(memory.events[row], wide(link["time"]), scale) <= 1 else -1
    if row >= 0:
        own = memory.events[row]["spot"]
        if not (spot["key"] and (meets(own, spot, 3 * scale.reach_km) or are_namesakes(own, spot))):
            link["role"] = max(link["role"], MENTION)
    return row


@lean_kernel
def link_posts(memory: Memory, links: Array, spots: Array, wordings: Array, scale: Scale) -> None:
    """Fills in `links`, and updates the memory. `spots` has each post's first few places."""
    events, texts = memory.events, memory.texts
    for post in range(len(links)):
        link, spot, wording = links[post], spots[post, 0], wordings[post]
        # A shared run of words about another place is another text.
        keys = wording["whole"], (wording["opening"] + spot["key"]) | 1, (wording["echo"] - spot["key"]) | 1
        second_key = (wording["opening"] + spots[post, 1]["key"]) | 1 if spots[post, 1]["key"] else 0
        seen, since, row, said = -1, link["time"], -1, link["role"]
        for key in (*keys, second_key):  # a tag may have come before its place
            seen = seen if seen >= 0 else text_row(texts, key)
        link["original"] = link["hash"]
        is_copy = seen >= 0 and texts[seen]["time"] - since <= scale.quiet  # a backfill is no copy of what came later
        if is_copy:
            since, row = min(since, texts[seen]["time"]), _follow_copy(memory, link, spot, texts[seen], scale)
        if row < 0 and link["role"] != OLD_COPY and link["role"] != FORECAST:
            row = _event_of(memory, link, spots[post], wording, scale)
        memory.counts[1] += 1
        serial, opened = 0, False
        if row >= 0:
            event = events[row]
            serial, opened = event["serial"], event["texts"] == 0
            link["event"], event["used"] = event["id"], memory.counts[1]
            is_original = opened or not is_copy
            link["early"] = event["texts"] < WELL_KNOWN and is_original
            if opened or (link["role"] <= FOLLOW_UP and silence(event, wide(link["time"]), scale) <= 1):
                if is_original:
                    lend_words(memory, wording["words"], row, wide(link["time"]), scale)
                    _witness(event, link, spot, wording, scale)
                if is_original or _is_better(spot, event["spot"]):
                    _vote(event, spot, scale)
        looks_back = (said == RETROSPECTIVE and (row < 0 or events[row]["texts"] < WELL_KNOWN)) or (
            said == FOLLOW_UP and row < 0
        )
        if looks_back and spot["key"] and not is_copy:
            recall_place(memory, wide(link["time"]), spot)
        for key in keys:
            remember_text(texts, key, since, serial, link["original"], is_copy or opened)


@lean_kernel
def enter_events(memory: Memory, events: Array) -> None:
    """Puts in events that do not come from a post at hand, or updates those that are known by the same id."""
    for entered in events:
        row = -1
        for other in range(memory.counts[0]):
            row = other if memory.events[other]["id"] == entered["id"] else row
        row = row if row >= 0 else open_event(memory, wide(entered["id"]), wide(entered["first"]), entered["spot"])
        event = memory.events[row]
        event["first"], event["last"] = min(event["first"], entered["first"]), max(event["last"], entered["last"])
        is_same = (
            km_between(entered["spot"], event["spot"]) < 1 and abs(entered["spot"]["km"] - event["spot"]["km"]) < 1
        )
        if (entered["pinned"] and not is_same) or entered["spot"]["km"] < event["spot"]["km"] - 1:
            event["spot"] = entered["spot"]
        event["texts"] += entered["texts"]
        event["heat"] += entered["texts"]
        event["into"], event["lead"], event["pinned"] = 0, max(event["lead"], 1), entered["pinned"]
        memory.counts[1] += 1
        event["used"] = memory.counts[1]
    for search in memory.searches:
        search["key"] = 0
