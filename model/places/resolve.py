"""Reads a post's names together: what each stands for, how likely that is, and which is the scene.

Each reading of a name starts with a weight, from its people and from memory. Every other name in the post multiplies
that weight by a likelihood ratio, averaged over that name's own readings, so that two ambiguous names settle each
other. Beside each reading stands a namesake that the gazetteer lacks, which takes over when the post's other places
rule the reading out.
"""

import numpy as np

from slipwatch.model.compiled import Array, inlined, lean_kernel, wide
from slipwatch.model.geo import EARTH_RADIUS_KM
from slipwatch.model.places import context
from slipwatch.model.places.context import (
    BESIDE_TEXT,
    HINT,
    INDIRECT,
    LABEL,
    LOCALE,
    OFFSTAGE,
    QUALIFIES,
    SCENE,
    STRUCK,
)
from slipwatch.model.places.gazetteer import AREA, COUNTRY, DISTRICT, POINT, REGION, SITE, TOWN
from slipwatch.model.places.odds import AMERICAN, BRITISH, ENGLISH, TENTHS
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
#: it is a place, and `chance` that it is `place`. It is `settled` if the post alone says so.
CHOICE = np.dtype(
    [
        *[(name, "i4") for name in ("mention", "place", "start", "stop", "best")],
        *[(name, "f4") for name in ("people", "unlisted", "belief", "support", "meant", "chance", "rank")],
        ("settled", "?"),
        ("is_aside", "?"),
        ("is_seat", "?"),  # a town whose name is also its region's
        ("is_unlisted", "?"),
        ("in_address", "?"),
    ],
    align=True,
)

#: The gazetteer's readings and sites, and the traces, which change.
World = tuple[Array, Array, Array]

#: Only so many mentions on either side are heard, so that a long list of places costs no more for each.
_EARSHOT = 6
_NEAR_KM = 40
#: How one place lies to another, from the closest.
_WITHIN, _AROUND, _NEAR, _SAME_REGION, _SAME_NATION, _APART = range(6)


@inlined
def _km(site: Array, other: Array) -> float:
    """Through the globe, which over short distances is as good as across it."""
    squared = (site["x"] - other["x"]) ** 2 + (site["y"] - other["y"]) ** 2 + (site["z"] - other["z"]) ** 2
    return float(EARTH_RADIUS_KM * np.sqrt(squared))


@inlined
def _holds(outer: Array, inner: Array, km: float) -> bool:
    if outer["kind"] == COUNTRY:
        return bool(inner["nation"] == outer["nation"] and inner["kind"] != COUNTRY)
    if outer["kind"] == REGION:
        return bool(inner["region"] == outer["region"] and inner["kind"] != REGION)
    if outer["kind"] == DISTRICT and inner["district"] == outer["district"]:
        return bool(inner["kind"] != DISTRICT)
    return bool(
        outer["kind"] in (DISTRICT, AREA) and inner["radius_km"] < outer["radius_km"] and km < outer["radius_km"]
    )


@inlined
def _is_finer(site: Array, other: Array) -> bool:
    """Whether `other` is the kind of place that could hold `site`."""
    if AREA in (site["kind"], other["kind"]):
        return bool(DISTRICT <= other["kind"] <= AREA and 2 * site["radius_km"] < other["radius_km"])
    return bool(site["kind"] < other["kind"] <= COUNTRY)


@inlined
def _relation(site: Array, other: Array) -> int:
    km = _km(site, other)
    if site["nation"] != other["nation"] and km > 5000:
        return _APART
    if _holds(other, site, km):
        return _WITHIN
    if _holds(site, other, km):
        return _AROUND
    if km < _NEAR_KM + min(site["radius_km"] + other["radius_km"], 60):
        return _NEAR
    if site["nation"] != other["nation"]:
        overlap = AREA in (site["kind"], other["kind"]) and km < max(site["radius_km"], other["radius_km"])
        return _SAME_NATION if overlap else _APART
    return _SAME_REGION if site["region"] == other["region"] != site["nation"] else _SAME_NATION


@inlined
def _borders(site: Array, other: Array, bond: int) -> bool:
    """Whether a region that is only mentioned lies next to a place. Weather and its tags cross a state's line."""
    is_next = other["kind"] == REGION and not bond and site["region"] != other["region"]
    return bool(is_next and _km(site, other) < other["radius_km"] + _NEAR_KM)


@inlined
def _ratio(site: Array, other: Array, bond: int, weights: Weights) -> float:
    """How much likelier `other` is to be named in a post that names `site` than in any post.

    `bond` is 1 if `other` follows at once and 2 if it follows as in "Paris, Texas"; negative the other way round; and 3
    if it stands later in an address.
    """
    relation = _relation(site, other)
    national = weights.same_nation * site["nation_rarity"]
    regional = national + weights.same_region * min(site["region_rarity"], other["region_rarity"])
    if relation <= _AROUND:
        outer = other if relation == _WITHIN else site
        tied = bond if relation == _WITHIN else -bond
        # The smaller the place that holds the other, the less likely the two are to meet by chance.
        ratio = national if outer["kind"] == COUNTRY else regional if outer["kind"] == REGION else 0.0
        ratio = ratio or min(weights.nearby * regional * (100 / max(float(outer["radius_km"]), 100.0)) ** 2 + 2, 5000)
        return float(ratio * (weights.qualified if tied == 2 else 3 if tied == 1 else 1))
    excluded = _is_finer(site, other)
    if relation == _NEAR:
        if excluded and other["kind"] >= REGION:
            return float(0.03 * regional)
        apart = _km(site, other) / max(site["radius_km"], other["radius_km"])
        return float(regional * (weights.nearby / 2 + weights.next_door / (1 + apart**2)))
    ratio = regional if relation == _SAME_REGION else national if relation == _SAME_NATION else weights.unrelated
    if _borders(site, other, bond):
        return float(ratio)
    in_city = bond == 2 and site["kind"] == other["kind"] == TOWN and site["radius_km"] + 3 < other["radius_km"]
    before_state = bond == 2 and site["kind"] == COUNTRY and other["kind"] == REGION  # "Peru, Vermont"
    if excluded or in_city or before_state or (bond == -2 and other["kind"] < site["kind"]):
        return float(ratio * (weights.contradicted if bond >= 2 and excluded else weights.outside))
    if relation == _APART and site["kind"] >= REGION and _km(site, other) < site["radius_km"] + other["radius_km"]:
        return 3.0  # neighbours
    return float(ratio)


@inlined
def _list_candidates(
    mention: Array, choice: Array, candidates: Array, start: int, world: World, now: int, weights: Weights
) -> None:
    """Fills `candidates` from `start` with the mention's readings and their priors."""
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
    unlisted = weights.unlisted_longer if marks & context.LONGER else weights.unlisted
    unlisted = weights.unlisted_street if marks & context.STREET and not marks & context.SETTLEMENT else unlisted
    if not marks & (context.LONGER | context.STREET):  # a long name has few namesakes
        unlisted *= min(1.0, 9 / (mention["end"] - mention["start"])) ** 2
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
    """See `_ratio`."""
    marks = mentions[max(at, other)]["marks"]
    strength = 2 if marks & QUALIFIES else 1 if marks & context.ADJOINS else 0
    if abs(other - at) == 1 and strength:
        return (other - at) * strength
    return 3 if (other > at and marks & context.CLOSES) or mentions[other]["marks"] & LOCALE == LOCALE else 0


@inlined
def _hear(choice: Array, witness: Array, bond: int, hint: bool, candidates: Array, weights: Weights) -> None:
    """Multiplies the ratios of one mention's candidates by what another says of each."""
    # Even an ordinary word is heard where it stands as the other half of an address.
    belief = max(float(witness["belief"]), 0.1 if abs(bond) == 2 else 0.0) * (0.5 if hint else 0.97)
    for at in range(choice["start"], choice["stop"] if belief > 1e-3 else 0):
        site, ratio, loose = candidates[at]["site"], 0.0, 0.0
        for row in range(witness["start"], witness["stop"]):
            other, prior = candidates[row]["site"], candidates[row]["prior"]
            ratio += prior * _ratio(site, other, bond, weights)
            national = max(weights.same_nation * site["nation_rarity"] * (site["nation"] == other["nation"]), 1)
            holds = _is_finer(site, other) and (other["kind"] != COUNTRY or site["nation"] != other["nation"])
            loose += (
                prior
                * national
                * (weights.unlisted_within if holds and not hint and not _borders(site, other, bond) else 1)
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
        if at == best or _relation(candidate["site"], candidates[best]["site"]) <= _NEAR:
            agreeing += candidate["prior"] * candidate["ratio"]
            own += candidate["own_share"] * candidate["ratio"]
    doubt, support = choice["support"], max(-1.0, min(weights.support * float(np.log(listed)), 6.0))
    support += weights.borne_out * (choice["in_address"] and candidates[best]["ratio"] > 10 * weights.qualified)
    odds = mention["odds"] / TENTHS + support + candidates[best]["recall"] + doubt
    choice["best"], choice["place"], choice["support"] = best, candidates[best]["place"], support
    choice["people"] = candidates[best]["people"]
    choice["meant"], choice["settled"] = 1 / (1 + np.exp(-odds)), own > 0.7 * own_total
    choice["is_unlisted"] = unlisted > listed and not mention["marks"] & (context.LONGER | context.STREET | HINT)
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
def _rank(mentions: Array, kept: Array, start: int, stop: int, sites: Array, weights: Weights) -> None:
    """The finer a place the better, as long as it is believed and agrees with the rest of the post."""
    setting = _setting(mentions, kept, start, stop)
    for at in range(start, stop):
        site, marks = sites[kept[at]["place"]], mentions[kept[at]["mention"]]["marks"]
        agreed = disputed = holds = 0.0
        for row in range(max(start, at - _EARSHOT), min(stop, at + _EARSHOT + 1)):
            other = sites[kept[row]["place"]]
            relation = _relation(site, other)
            if kept[row]["place"] == kept[at]["place"] or mentions[kept[row]["mention"]]["marks"] & OFFSTAGE:
                continue
            in_region = kept[at]["is_seat"] and other["region"] == site["region"] and other["kind"] < REGION
            holds = max(holds, kept[row]["chance"] ** 2 * (relation == _AROUND or in_region))
            if relation == _NEAR and other["kind"] == REGION:
                relation = _SAME_NATION
            if relation <= _NEAR and other["kind"] != COUNTRY:
                agreed = max(agreed, kept[row]["chance"])
            elif relation > _NEAR and _is_finer(site, other):
                disputed = max(disputed, kept[row]["chance"])
        rank = (
            weights.sure * np.log(kept[at]["chance"]) - np.log(site["radius_km"]) - weights.later * min(at - start, 9)
        )
        rank += (
            weights.agreed * agreed - weights.disputed * disputed * (1 - agreed) + weights.scene * (marks & SCENE > 0)
        )
        rank += weights.struck * (marks & STRUCK > 0)
        rank -= weights.label * (marks & LABEL > 0) + weights.measured * (marks & context.MEASURED > 0)
        rank -= weights.populous * np.log(kept[at]["people"]) + weights.holds * holds
        rank -= weights.longer * (marks & context.LONGER > 0) + weights.street * (marks & context.STREET > 0)
        relation = _relation(site, sites[kept[setting]["place"]]) if setting >= 0 else _NEAR
        # "Dayton crews head to the Kentucky floods"
        is_passing = (
            setting >= 0 and mentions[kept[setting]["mention"]]["marks"] & STRUCK and not marks & (SCENE | STRUCK)
        )
        is_passing = is_passing and _is_finer(site, sites[kept[setting]["place"]])
        aside = relation == _APART or (relation == _SAME_NATION and (marks & (LABEL | BESIDE_TEXT) > 0 or is_passing))
        kept[at]["rank"] = rank - 8 * aside - 8 * (marks & OFFSTAGE > 0)
        kept[at]["is_aside"] = aside


@inlined
def _keep(mentions: Array, choices: Array, sites: Array, kept: Array, start: int, weights: Weights) -> int:
    """Puts a post's likely choices in `kept` from `start` on, and returns where they end.

    A name inside a hashtag places only a post that names nowhere itself. An adjective also places one whose only
    places are labels, in another country.
    """
    stop, placed, labelled = start, False, -1
    for wanted in (0, INDIRECT):
        for at in range(0 if placed else len(choices)):
            choice, marks = choices[at], mentions[at]["marks"]
            likely = choice["meant"] > weights.least_meant and choice["chance"] > weights.least_chance
            nation = wide(sites[choice["place"]]["nation"])
            needless = wanted and labelled >= 0 and (marks & LABEL > 0 or nation == labelled)
            needless |= wanted and mentions[at]["routes"] != 0 and nation == choice["place"]  # "US 50" is no place
            if likely and marks & (INDIRECT | HINT) == wanted and not needless:
                kept[stop], stop = choice, stop + 1
                if choice["chance"] > 0.5 and not marks & (OFFSTAGE | INDIRECT):
                    placed, labelled = placed or not marks & LABEL, nation
    return stop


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
    ends: Array,
) -> None:
    """Reads the posts in turn, filling `kept` up to `ends` for each.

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
        has_locale = False
        for at in range(start, stop):
            marks = mentions[at]["marks"]
            has_locale |= marks & INDIRECT > 0 and (marks & context.CLOSES > 0 or mentions[at]["routes"] != 0)
        for at in range(start, stop):
            qualified = (mentions[at]["marks"] | mentions[min(at + 1, stop - 1)]["marks"]) & QUALIFIES > 0
            choices[at]["in_address"] = qualified or has_locale
            _list_candidates(mentions[at], choices[at], candidates, listed, world, now, weights)
            choices[at]["mention"], listed = at, wide(choices[at]["stop"])
        for at in range(listed if point["kind"] == POINT else 0):
            candidates[at]["ratio"] = 0.5 + 0.5 * _ratio(candidates[at]["site"], point, wide(0), weights)
        for at in range(start, stop):
            since = max(start, at - _EARSHOT)
            for other in range(since, min(stop, at + _EARSHOT + 1)):
                bond = _bond(mentions, at, other)
                # A repeated name is no second witness.
                if mentions[other]["first"] != mentions[at]["first"] and (
                    0 < abs(bond) < 3 or not _is_repeat(mentions, other, since)
                ):
                    hint = mentions[other]["marks"] & (HINT | OFFSTAGE | LABEL | BESIDE_TEXT) > 0 and bond != 2
                    _hear(choices[at], choices[other], bond, hint, candidates, weights)
            _decide(mentions[at], choices[at], candidates, weights)
        ends[post + 1] = _keep(mentions[start:stop], choices[start:stop], sites, kept, wide(ends[post]), weights)
        if ends[post + 1] > ends[post] + 1:
            _rank(mentions, kept, wide(ends[post]), wide(ends[post + 1]), sites, weights)
        for at in range(start, stop):
            _vote(mentions[at], choices[at], world, now)
