"""Reads a post's names together: what each stands for, and how likely that is.

Each reading of a name starts with a weight, from its people and from memory. Every other name in the post multiplies
that weight by a likelihood ratio, averaged over that name's own readings, so that two ambiguous names settle each
other. Beside each reading stands a namesake that the gazetteer lacks, which takes over when the post's other places
rule the reading out.
"""

import numpy as np

from slipwatch.model.compiled import Array, inlined, lean_kernel, wide
from slipwatch.model.places import context
from slipwatch.model.places.context import BESIDE_TEXT, HINT, INDIRECT, LABEL, LOCALE, OFFSTAGE, QUALIFIES, SCENE
from slipwatch.model.places.gazetteer import COUNTRY, DISTRICT, POINT, REGION, SITE, TOWN
from slipwatch.model.places.odds import AMERICAN, BRITISH, ENGLISH, TENTHS
from slipwatch.model.places.relations import EARSHOT, NEAR, borders, is_finer, ratio_of, relation_of
from slipwatch.model.places.scene import keep_likely, read_signs
from slipwatch.model.places.traces import heat, warm
from slipwatch.model.places.weights import Weights

#: A reading of one of the post's names. `prior` is its share of the name's weight, `ratio` is what the post's other
#: names multiply that by, and `loose_ratio` is the same for its unlisted namesake. `own_share` is `prior` without
#: memory, and `recall` is the log-odds that memory gives for its being a place.
CANDIDATE = np.dtype(
    [
        ("site", SITE),
        ("place", "i4"),
        *[(name, "f8") for name in ("people", "prior", "own_share", "recall", "ratio", "loose_ratio")],
    ],
    align=True,
)
#: What became of a mention. Its candidates are those from `start` up to `stop`, `unlisted` is the weight of its
#: unlisted namesakes beside theirs, and `belief` is how far other names should trust it. `meant` is the chance that
#: it is a place, and `chance` that it is `place`. It is `settled` if the post alone says so, and `recalled`, from 0
#: to 1, as far as memory, the area or a highway does. `radius_km` is set once it is kept.
CHOICE = np.dtype(
    [
        *[(name, "i4") for name in ("mention", "place", "start", "stop", "best")],
        *[(name, "f4") for name in ("people", "unlisted", "belief", "support", "meant", "chance")],
        *[(name, "f4") for name in ("recalled", "radius_km")],
        ("settled", "?"),
        ("is_seat", "?"),  # a town whose name is also its region's
        ("is_unlisted", "?"),
        ("in_address", "?"),
    ],
    align=True,
)

#: The gazetteer's readings and sites, and the traces, which change.
World = tuple[Array, Array, Array]


@inlined
def _state_named(mentions: Array, world: World) -> int:
    """The row of the one region that a post gives in an address, a tag or a road's number, or else -1."""
    (readings, sites, _), state = world, -1
    for mention in mentions:
        place, marks = wide(readings[mention["first"]]["place"]), mention["marks"]
        if sites[place]["kind"] == REGION and mention["odds"] > 0 and place != state and not marks & (HINT | OFFSTAGE):
            if state >= 0:
                return -1
            state = place if marks & (QUALIFIES | INDIRECT) else state
    return state


@inlined
def _unlisted(mention: Array, weights: Weights) -> float:
    """How common the namesakes are that the gazetteer lacks."""
    marks, brevity = mention["marks"], 9 / (mention["end"] - mention["start"])
    if marks & (context.LONGER | context.STREET):  # a name that many towns bear is given to many streets and creeks too
        is_street = marks & context.ROAD_END == context.STREET
        each = weights.unlisted_street if is_street else weights.unlisted_longer
        unlisted = each * np.sqrt(np.float64(mention["readings"]))
    else:  # a long name has few namesakes
        unlisted = weights.unlisted * min(1.0, brevity) ** 2
    return float(unlisted * (weights.respelt * brevity**4 if marks & context.RESPELT else 1.0))


@inlined
def _list_candidates(
    mention: Array, choice: Array, candidates: Array, start: int, state: int, world: World, now: int, weights: Weights
) -> None:
    """Fills `candidates` from `start` with the mention's readings and their priors.

    Memory does not speak for a place that lies away from the post's `state`.
    """
    readings, sites, traces = world
    marks, first, stop = mention["marks"], wide(mention["first"]), start
    total = own_total = recalled = 0.0
    for row in range(first, first + mention["readings"]):
        place, people = readings[row]["place"], float(readings[row]["people"])
        if people < readings[first]["people"] / 2e4 and not choice["in_address"]:
            break
        site, candidate = sites[place], candidates[stop]
        candidate["people"] = people
        if site["languages"] & mention["language"]:
            people *= weights.anglophone if mention["language"] & ENGLISH else weights.at_home
            people *= weights.american if site["languages"] & mention["language"] & AMERICAN else 1.0
        elif mention["routes"] and mention["language"] & AMERICAN:
            people /= weights.overseas
        if site["languages"] & AMERICAN and mention["language"] & BRITISH:
            people /= weights.british
        if marks & context.CLOSES and site["kind"] in (REGION, COUNTRY):
            people *= weights.closing
        if marks & context.DIVISION and site["kind"] in (DISTRICT, REGION):
            people *= weights.called_so
        elif (marks & context.SETTLEMENT and site["kind"] != TOWN) or (
            marks & context.DIVISION and site["kind"] == COUNTRY
        ):
            people /= 10
        own, region = heat(traces[place], now), max(heat(traces[site["region"]], now), 0.0)
        if state >= 0 and site["kind"] < REGION and site["region"] != state and not borders(site, sites[state], 0):
            own, region = min(own, 0.0), 0.0
        nation, local = max(heat(traces[site["nation"]], now), 0.0), traces[place]["local"]
        # A region or a country is also warmed by its towns, which says less.
        named = (2.5 if site["kind"] < REGION else 1.5) * own
        around = weights.warm_region * region + weights.warm_nation * nation + weights.local * local
        around += weights.prone * site["proneness"] / TENTHS
        on_route = mention["routes"] & site["routes"] != 0 and mention["language"] & ENGLISH != 0
        people *= weights.on_route if on_route else 1.0
        candidate["site"], candidate["place"], candidate["own_share"] = site, place, people
        candidate["prior"] = (people + weights.remembered * max(own, 0.0) ** 3) * (np.exp(around) if around else 1.0)
        candidate["recall"] = max(named, 1.2 * region, 0.8 * nation, weights.routed * on_route) + 1.5 * local
        candidate["ratio"] = candidate["loose_ratio"] = 1.0
        total, own_total, stop = total + candidate["prior"], own_total + people, stop + 1
    for at in range(start, stop):
        candidates[at]["prior"] /= total
        candidates[at]["own_share"] /= own_total
        recalled += candidates[at]["prior"] * candidates[at]["recall"]
    unlisted = _unlisted(mention, weights)
    doubt = 5 * min(0.0, heat(traces[readings[first]["place"]], now))
    ends_address = marks & context.CLOSES > 0 and REGION <= candidates[start]["site"]["kind"] <= COUNTRY
    odds = mention["odds"] / TENTHS + recalled + doubt + 2 * ends_address
    choice["start"], choice["stop"], choice["unlisted"], choice["support"] = (
        start,
        stop,
        unlisted * np.sqrt(own_total) / total,
        doubt,
    )
    choice["belief"] = 1 / (1 + np.exp(-odds * (2.5 if odds < 0 else 1))) / (1 + choice["unlisted"])


@inlined
def _bond(mentions: Array, at: int, other: int) -> int:
    """See `ratio_of`."""
    marks = mentions[max(at, other)]["marks"]
    strength = 2 if marks & QUALIFIES else 1 if marks & context.ADJOINS else 0
    if abs(other - at) == 1 and strength:
        return (other - at) * strength
    return 3 if (other > at and marks & context.CLOSES) or mentions[other]["marks"] & LOCALE == LOCALE else 0


@inlined
def _hear(choice: Array, witness: Array, bond: int, hint: bool, candidates: Array, weights: Weights) -> None:
    """Multiplies the ratios of one mention's candidates by what another says of each."""
    # Even an ordinary word is heard where it stands as the other half of an address.
    trust = 0.5 if hint else 0.995 if bond >= 2 else 0.97
    belief = max(float(witness["belief"]), 0.1 if abs(bond) == 2 else 0.0) * trust
    for at in range(choice["start"], choice["stop"] if belief > 1e-3 else 0):
        site, ratio, loose = candidates[at]["site"], 0.0, 0.0
        for row in range(witness["start"], witness["stop"]):
            other, prior = candidates[row]["site"], candidates[row]["prior"]
            ratio += prior * ratio_of(site, other, bond, weights)
            national = max(weights.same_nation * site["nation_rarity"] * (site["nation"] == other["nation"]), 1)
            holds = is_finer(site, other) and (other["kind"] != COUNTRY or site["nation"] != other["nation"])
            loose += (
                prior
                * national
                * (weights.unlisted_within if holds and not hint and not borders(site, other, bond) else 1)
            )
        candidates[at]["ratio"] *= 1 - belief + belief * (max(ratio, 1.0) if hint else ratio)
        candidates[at]["loose_ratio"] *= 1 - belief + belief * loose


@inlined
def _is_repeat(mentions: Array, at: int, since: int) -> bool:
    """Whether the name has stood in the post before, at `since` or later."""
    repeat = False
    for other in range(since, at):
        repeat |= mentions[other]["first"] == mentions[at]["first"]
    return repeat


@inlined
def _decide(mention: Array, choice: Array, candidates: Array, weights: Weights) -> None:
    """Takes the likeliest reading. Its chance includes that of readings which are much the same place."""
    best, listed, unlisted, agreeing, own, own_total = wide(choice["start"]), 0.0, 0.0, 0.0, 0.0, 0.0
    for at in range(choice["start"], choice["stop"]):
        candidate = candidates[at]
        listed += candidate["prior"] * candidate["ratio"]
        unlisted += candidate["prior"] * candidate["loose_ratio"] * choice["unlisted"]
        if candidate["prior"] * candidate["ratio"] > candidates[best]["prior"] * candidates[best]["ratio"]:
            best = at
    region, bar = candidates[best]["place"], weights.seat * candidates[best]["own_share"] * candidates[best]["ratio"]
    for at in range(choice["start"], choice["stop"]):
        site, weight = candidates[at]["site"], candidates[at]["own_share"] * candidates[at]["ratio"]
        if site["kind"] == TOWN and site["region"] == region and weight > bar:
            best, bar = at, weight
    for at in range(choice["start"], choice["stop"]):
        candidate = candidates[at]
        own_total += candidate["own_share"] * candidate["ratio"]
        choice["is_seat"] |= at != best and candidate["place"] == candidates[best]["site"]["region"]
        if at == best or relation_of(candidate["site"], candidates[best]["site"]) <= NEAR:
            agreeing += candidate["prior"] * candidate["ratio"]
            own += candidate["own_share"] * candidate["ratio"]
    doubt, support = choice["support"], max(-1.0, min(weights.support * float(np.log(listed)), 6.0))
    support += weights.borne_out * (choice["in_address"] and candidates[best]["ratio"] > 10 * weights.qualified)
    odds = mention["odds"] / TENTHS + support + candidates[best]["recall"] + doubt
    choice["best"], choice["place"], choice["support"] = best, candidates[best]["place"], support
    choice["people"], choice["recalled"] = candidates[best]["people"], min(candidates[best]["recall"] / 1.5, 1.0)
    choice["meant"], choice["settled"] = 1 / (1 + np.exp(-odds)), own > 0.7 * own_total
    choice["is_unlisted"] = unlisted > listed and not mention["marks"] & (
        context.LONGER | context.STREET | context.RESPELT | HINT
    )
    choice["chance"] = choice["meant"] * agreeing / (listed + unlisted)


@inlined
def _vote(mention: Array, choice: Array, world: World, now: int) -> None:
    """Only a post's own evidence votes: memory that fed on itself would never let go of a mistake."""
    readings, sites, traces = world
    namesake, site = traces[readings[mention["first"]]["place"]], sites[choice["place"]]
    sure = choice["support"] >= 1.5 or mention["marks"] & SCENE > 0
    odds = mention["odds"] / TENTHS + choice["support"]
    believed = odds > 0.5 and choice["settled"] and choice["chance"] > 0.5 and not mention["marks"] & (HINT | OFFSTAGE)
    if (mention["marks"] & context.NAMESAKE and odds < 0) or (choice["is_unlisted"] and mention["odds"] > -TENTHS):
        warm(namesake, -1.0, 0.4, now)
    elif believed and (sure or heat(namesake, now) >= 0):
        warm(traces[choice["place"]], 1.0 if sure else 0.6, 0.8 if choice["support"] >= 2.5 else 0.6, now)
        warm(traces[site["region"]], 0.8, 0.15, now)
        warm(traces[site["nation"]], 0.6, 0.05, now)


@lean_kernel
def resolve(
    mentions: Array,
    offsets: Array,
    clock: Array,
    points: Array,
    world: World,
    reported: Array,
    weights: Weights,
    scratch: tuple[Array, Array],
    kept: Array,
    signs: Array,
    ends: Array,
) -> None:
    """Reads the posts in turn, filling `kept` and their `signs` up to `ends` for each.

    `points` has each post's own position, or one blank for all. `reported` has what becomes known during these posts,
    in that order. `scratch` has a choice for every mention, and candidates enough for any one post.
    """
    (_, sites, traces), (choices, candidates), known = world, scratch, 0
    for post in range(len(clock)):
        now, point = clock[post], points[post % len(points)]
        start, stop, listed = wide(offsets[post]), wide(offsets[post + 1]), wide(0)
        while known < len(reported) and reported[known]["known"] <= now:
            trace = traces[reported[known]["place"]]
            trace["reported"] = max(trace["reported"], reported[known]["until"])
            known += 1
        has_locale, state = False, _state_named(mentions[start:stop], world)
        for at in range(start, stop):
            marks = mentions[at]["marks"]
            has_locale |= marks & INDIRECT > 0 and (marks & context.CLOSES > 0 or mentions[at]["routes"] != 0)
        for at in range(start, stop):
            qualified = (mentions[at]["marks"] | mentions[min(at + 1, stop - 1)]["marks"]) & QUALIFIES > 0
            choices[at]["in_address"] = qualified or has_locale
            _list_candidates(mentions[at], choices[at], candidates, listed, state, world, now, weights)
            choices[at]["mention"], listed = at, wide(choices[at]["stop"])
        for at in range(listed if point["kind"] == POINT else 0):
            candidates[at]["ratio"] = 0.5 + 0.5 * ratio_of(candidates[at]["site"], point, wide(0), weights)
        for at in range(start, stop):
            since = max(start, at - EARSHOT)
            for other in range(since, min(stop, at + EARSHOT + 1)):
                bond = _bond(mentions, at, other)
                # A repeated name is no second witness.
                if mentions[other]["first"] != mentions[at]["first"] and (
                    0 < abs(bond) < 3 or not _is_repeat(mentions, other, since)
                ):
                    hint = mentions[other]["marks"] & (HINT | OFFSTAGE | LABEL | BESIDE_TEXT) > 0 and bond != 2
                    _hear(choices[at], choices[other], bond, hint, candidates, weights)
            _decide(mentions[at], choices[at], candidates, weights)
        ends[post + 1] = keep_likely(mentions[start:stop], choices[start:stop], sites, kept, wide(ends[post]), weights)
        read_signs(mentions, kept, (wide(ends[post]), wide(ends[post + 1])), sites, weights, signs)
        for at in range(start, stop):
            _vote(mentions[at], choices[at], world, now)
