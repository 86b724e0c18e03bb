"""How one place lies to another, and how likely that makes a post to name both."""

import numpy as np

from slipwatch.model.compiled import Array, inlined
from slipwatch.model.geo import EARTH_RADIUS_KM
from slipwatch.model.places.gazetteer import AREA, COUNTRY, DISTRICT, REGION, TOWN
from slipwatch.model.places.weights import Weights

#: Only so many mentions on either side are heard, so that a long list of places costs no more for each.
EARSHOT = 6
_NEAR_KM = 40
#: How one place lies to another, from the closest.
WITHIN, AROUND, NEAR, SAME_REGION, SAME_NATION, APART = range(6)


@inlined
def km_between(site: Array, other: Array) -> float:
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
def is_finer(site: Array, other: Array) -> bool:
    """Whether `other` is the kind of place that could hold `site`."""
    if AREA in (site["kind"], other["kind"]):
        return bool(DISTRICT <= other["kind"] <= AREA and 2 * site["radius_km"] < other["radius_km"])
    return bool(site["kind"] < other["kind"] <= COUNTRY)


@inlined
def relation_of(site: Array, other: Array) -> int:
    km = km_between(site, other)
    if site["nation"] != other["nation"] and km > 5000:
        return APART
    if _holds(other, site, km):
        return WITHIN
    if _holds(site, other, km):
        return AROUND
    if km < _NEAR_KM + min(site["radius_km"] + other["radius_km"], 60):
        return NEAR
    if site["nation"] != other["nation"]:
        overlap = AREA in (site["kind"], other["kind"]) and km < max(site["radius_km"], other["radius_km"])
        return SAME_NATION if overlap else APART
    return SAME_REGION if site["region"] == other["region"] != site["nation"] else SAME_NATION


@inlined
def borders(site: Array, other: Array, bond: int) -> bool:
    """Whether a region that is only mentioned lies next to a place. Weather and its tags cross a state's line."""
    is_next = other["kind"] == REGION and not bond and site["region"] != other["region"]
    return bool(is_next and km_between(site, other) < other["radius_km"] + _NEAR_KM)


@inlined
def ratio_of(site: Array, other: Array, bond: int, weights: Weights) -> float:
    """How much likelier `other` is to be named in a post that names `site` than in any post.

    `bond` is 1 if `other` follows at once and 2 if it follows as in "Paris, Texas"; negative the other way round; and 3
    if it stands later in an address.
    """
    relation = relation_of(site, other)
    national = weights.same_nation * site["nation_rarity"]
    regional = national + weights.same_region * min(site["region_rarity"], other["region_rarity"])
    if relation <= AROUND:
        outer = other if relation == WITHIN else site
        tied = bond if relation == WITHIN else -bond
        # The smaller the place that holds the other, the less likely the two are to meet by chance.
        ratio = national if outer["kind"] == COUNTRY else regional if outer["kind"] == REGION else 0.0
        ratio = ratio or min(weights.nearby * regional * (100 / max(float(outer["radius_km"]), 100.0)) ** 2 + 2, 5000)
        ratio *= weights.in_state if tied == 2 and outer["kind"] == REGION else 1.0
        return float(ratio * (weights.qualified if tied == 2 else 3 if tied == 1 else 1))
    excluded = is_finer(site, other)
    if relation == NEAR:
        if excluded and other["kind"] >= REGION:
            return float(0.03 * regional)
        apart = km_between(site, other) / max(site["radius_km"], other["radius_km"])
        return float(regional * (weights.nearby / 2 + weights.next_door / (1 + apart**2)))
    ratio = regional if relation == SAME_REGION else national if relation == SAME_NATION else weights.unrelated
    if borders(site, other, bond):
        return float(ratio)
    in_city = bond == 2 and site["kind"] == other["kind"] == TOWN and site["radius_km"] + 3 < other["radius_km"]
    before_state = bond == 2 and site["kind"] == COUNTRY and other["kind"] == REGION  # "Peru, Vermont"
    if excluded or in_city or before_state or (bond == -2 and other["kind"] < site["kind"]):
        return float(ratio * (weights.contradicted if bond >= 2 and excluded else weights.outside))
    if (
        relation == APART
        and site["kind"] >= REGION
        and km_between(site, other) < site["radius_km"] + other["radius_km"]
    ):
        return 3.0  # neighbours
    return float(ratio)
