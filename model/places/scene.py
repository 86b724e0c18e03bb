"""Chooses which of a post's resolved places to list, and reads the signs that each is the scene of its incident."""

from typing import NamedTuple

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import context
from slipwatch.model.places.context import BESIDE_TEXT, HINT, INDIRECT, LABEL, OFFSTAGE, ROAD_END, SCENE, STRUCK
from slipwatch.model.places.gazetteer import COUNTRY, DISTRICT, REGION, TOWN
from slipwatch.model.places.relations import (
    APART,
    AROUND,
    EARSHOT,
    NEAR,
    SAME_NATION,
    WITHIN,
    is_finer,
    km_between,
    relation_of,
)
from slipwatch.model.places.signs import Signs
from slipwatch.model.places.weights import Weights

_FINE_KM, _NEXT_DOOR_KM = 60, 25
#: A town outweighs one that has this many times fewer people.
_LARGER = 3


class _Company(NamedTuple):
    """Those of a place's `Signs` that come from the post's other places."""

    agreed: float
    next_door: float
    disputed: float
    outweighed: float
    holds: float


@inlined
def _setting(mentions: Array, kept: Array, start: int, stop: int) -> int:
    """A story is set at the first sure place that something is "in", or else at its first sure one. A place
    that the post's others bear out, or that the hazard is in, goes before both."""
    setting, best = start, -1.0
    for at in range(start, stop):
        marks = mentions[kept[at]["mention"]]["marks"]
        merit = 1.0 if marks & (LABEL | context.LONGER | context.STREET) else 3.0 if marks & SCENE else 2.0
        borne_out = (kept[at]["support"] > 2) * (0.5 if marks & LABEL else 2.0)  # a row of tags bears itself out
        merit = (merit + borne_out + (1.5 if marks & LABEL else 2.0) * (marks & STRUCK > 0)) * (
            not marks & (OFFSTAGE | BESIDE_TEXT)
        )
        if merit * (kept[at]["chance"] > 0.6) > best:
            setting, best = at, merit * (kept[at]["chance"] > 0.6)
    return setting if best > 0 else -1


@inlined
def _is_aside(marks: int, site: Array, setting_marks: int, setting: Array) -> bool:
    """Whether a place has nothing to do with the setting."""
    relation = relation_of(site, setting)
    # "Dayton crews head to the Kentucky floods"
    is_passing = setting_marks & STRUCK > 0 and not marks & (SCENE | STRUCK) and is_finer(site, setting)
    return relation == APART or (relation == SAME_NATION and (marks & (LABEL | BESIDE_TEXT) > 0 or is_passing))


@inlined
def _radius_km(mentions: Array, kept: Array, at: int, span: tuple[int, int], sites: Array, weights: Weights) -> float:
    """How far from the centre the incident may be, given how the post uses the name."""
    site, marks = sites[kept[at]["place"]], mentions[kept[at]["mention"]]["marks"]
    least = weights.district_km if marks & (context.DIVISION | context.LONGER) and site["kind"] == TOWN else 0.0
    least = weights.road_km if marks & context.STREET else weights.offstage_km if marks & OFFSTAGE else least
    length = 0.0
    for row in range(max(span[0], at - 2), min(span[1], at + 3) if marks & ROAD_END == ROAD_END else 0):
        if mentions[kept[row]["mention"]]["marks"] & ROAD_END == ROAD_END:  # a short road stays near both its ends
            length = max(length, km_between(site, sites[kept[row]["place"]]))
    return max(float(site["radius_km"]), min(least, np.ceil(length)) if length else least)


@inlined
def _company(mentions: Array, kept: Array, at: int, span: tuple[int, int], sites: Array) -> _Company:
    """What the post's other places say of one."""
    own, site, in_address = kept[at], sites[kept[at]["place"]], True
    agreed = next_door = disputed = outweighed = holds = 0.0
    for row in range(max(span[0], at - EARSHOT), min(span[1], at + EARSHOT + 1)):
        marks = mentions[kept[row]["mention"]]["marks"]
        in_address &= row <= at or marks & (context.QUALIFIES | context.CLOSES) > 0
        if kept[row]["place"] == own["place"] or marks & OFFSTAGE:
            continue
        other, chance = sites[kept[row]["place"]], np.float64(kept[row]["chance"])
        relation = relation_of(site, other)
        in_region = own["is_seat"] and other["region"] == site["region"] and other["kind"] < REGION
        holds = max(holds, chance**2 * (relation == AROUND or in_region))
        if relation == NEAR and other["kind"] == REGION:
            relation = SAME_NATION
        if relation <= NEAR and other["kind"] != COUNTRY:
            agreed = max(agreed, chance)
        elif relation > NEAR and is_finer(site, other):
            disputed = max(disputed, chance)
        if max(own["radius_km"], kept[row]["radius_km"]) <= _FINE_KM:
            km, is_larger = km_between(site, other), kept[row]["people"] > _LARGER * own["people"]
            next_door = max(next_door, chance * (km <= _NEXT_DOOR_KM))
            if row > at and in_address and is_larger and relation != WITHIN and km > other["radius_km"]:
                outweighed = max(outweighed, chance)
    return _Company(agreed, next_door, disputed * (1 - agreed), outweighed * (1 - next_door), holds)


@inlined
def read_signs(
    mentions: Array, kept: Array, span: tuple[int, int], sites: Array, weights: Weights, rows: Array
) -> None:
    """Gives one post's places their radii, and fills their `rows` with their `Signs`."""
    start, stop = span
    for at in range(start, stop):
        kept[at]["radius_km"] = _radius_km(mentions, kept, at, span, sites, weights)
    setting, cued = _setting(mentions, kept, start, stop), 0
    for at in range(start, stop):
        own, mention, company = kept[at], mentions[kept[at]["mention"]], _company(mentions, kept, at, span, sites)
        marks, is_fine = wide(mention["marks"]), own["radius_km"] <= _FINE_KM
        is_aside = setting >= 0 and _is_aside(
            marks, sites[own["place"]], mentions[kept[setting]["mention"]]["marks"], sites[kept[setting]["place"]]
        )
        # What is in the first part of an address is in the others too.
        cued = marks & (SCENE | STRUCK) | (cued if marks & context.QUALIFIES else 0)
        signs = Signs(
            start=1.0,
            sure=np.log(np.float64(own["chance"])),
            wide=np.log(np.float64(own["radius_km"])),
            populous=np.log(np.float64(own["people"])),
            lone=is_fine * np.log(np.float64(mention["readings"])) * (1 - company.agreed) * (1 - own["recalled"]),
            agreed=company.agreed,
            next_door=company.next_door,
            disputed=company.disputed,
            outweighed=company.outweighed,
            holds=company.holds,
            later=1.0 * min(at - start, 9),
            scene=1.0 * (cued & SCENE > 0),
            struck=1.0 * (cued & STRUCK > 0),
            label=1.0 * (marks & LABEL > 0),
            longer=1.0 * (marks & context.LONGER > 0),
            street=1.0 * (marks & context.STREET > 0),
            measured=1.0 * (marks & context.MEASURED > 0),
            offstage=1.0 * (marks & OFFSTAGE > 0),
            aside=1.0 * is_aside,
        )
        for column, sign in enumerate(signs):
            rows[at, column] = sign


@inlined
def _is_needed(mention: Array, site: Array, placed: int, labelled: int) -> bool:
    """Whether a name that only hints at the scene adds to the post's own: its country `placed` or its labels'."""
    marks, nation = mention["marks"], wide(site["nation"])
    if site["kind"] == COUNTRY and (mention["routes"] != 0 or placed >= 0):  # "US 50" is no place
        return False
    if placed >= 0:
        return bool(nation == placed and site["kind"] in (DISTRICT, REGION))
    return labelled < 0 or not (marks & LABEL or nation == labelled)


@inlined
def keep_likely(mentions: Array, choices: Array, sites: Array, kept: Array, start: int, weights: Weights) -> int:
    """Puts a post's likely choices in `kept` from `start` on, and returns where they end.

    A name inside a hashtag or a road's number places only a post that names nowhere itself, or only its country. An
    adjective also places one whose only places are labels, in another country.
    """
    stop, is_settled, placed, labelled = start, False, -1, -1
    for wanted in (0, INDIRECT):
        for at in range(0 if is_settled else len(choices)):
            choice, marks, site = choices[at], mentions[at]["marks"], sites[choices[at]["place"]]
            likely = choice["meant"] > weights.least_meant and choice["chance"] > weights.least_chance
            if not likely or marks & (INDIRECT | HINT) != wanted:
                continue
            if wanted and not _is_needed(mentions[at], site, placed, labelled):
                continue
            kept[stop], stop = choice, stop + 1
            if choice["chance"] > 0.5 and not marks & (OFFSTAGE | INDIRECT):
                labelled = wide(site["nation"])
                if not marks & LABEL:
                    is_settled, placed = is_settled or site["kind"] != COUNTRY, labelled
    return stop
