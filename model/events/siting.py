"""Resolves an event's place from those of its reports."""

from typing import NamedTuple

import numpy as np

from slipwatch.model import geo
from slipwatch.model.compiled import Array
from slipwatch.model.events.spots import WIDE_KM, place_numbers
from slipwatch.model.places.gazetteer import COUNTRY, TOWN

_MOST_PLACES = 60  # of those that the reports name, the most repeated
_FINE_KM = 25  # all places finer than this are as good as each other
_NEAR_KM = 50  # two places this close tell of the same spot
_LEAST_SHARE = 0.04  # of all reports, for a place to sharpen the one that most of them name
_BETTER_KNOWN = 3  # times the votes
_LEAST_RADIUS_KM = 20.0  # reports name the nearest town that readers know, and not the spot


class Site(NamedTuple):
    """`report` is the one that names it, and `supporters` are all that name a place there."""

    report: int
    radius_km: float
    #: Of that place itself, however far the other reports spread.
    named_km: float
    supporters: Array
    #: Of the best reading of a name that agrees with it.
    chance: float
    #: The share of the reports that name it, or a place near it or round it.
    agreement: float


def site_of(lat: Array, lon: Array, radius: Array, chance: Array, country: Array, kind: Array) -> Site:
    """The finest place that the reports support well. One stray mention neither outvotes many nor sharpens them."""
    if len(lat) == 1:
        return Site(0, _circle(radius[0]), float(radius[0]), np.zeros(1, np.int64), float(chance[0]), 1.0)
    _, firsts, which = np.unique(place_numbers(lat, lon, radius), return_index=True, return_inverse=True)
    # One sure reading outweighs several guesses, which tend to repeat the same mistake.
    surest = np.zeros(len(firsts))
    np.maximum.at(surest, which, chance)
    votes = np.bincount(which, chance) * surest
    top = np.argsort(-votes, kind="stable")[:_MOST_PLACES]
    rows, votes, surest = firsts[top], votes[top], surest[top]
    km, size = geo.distance_km(lat[rows, None], lon[rows, None], lat[rows], lon[rows]), radius[rows]
    # [a, b]: b is as fine as a and near it; b holds a.
    near = (km <= np.maximum(size[:, None], _NEAR_KM)) & (size <= np.maximum(2 * size[:, None], WIDE_KM))
    is_country = kind[rows] == COUNTRY
    holds = np.where(is_country, country[rows, None] == country[rows], km <= size + _FINE_KM)
    holds &= size >= size[:, None]
    support, agreeing = near @ votes, (near | holds) @ votes
    merit = np.log(np.maximum(support, 1e-9)) + np.log(np.maximum(agreeing, 1e-9)) + 0.1 * np.log(votes + 1e-9)
    merit -= 1.5 * np.log(np.maximum(size, _FINE_KM)) + np.log(np.maximum(size, WIDE_KM))
    merit[support < _LEAST_SHARE * votes.sum()] -= 100
    best = int(np.lexsort((rows, size, -merit))[0])
    known = int(np.argmax(votes * (near[best] & ((size <= size[best]) | (kind[rows] == TOWN)))))
    best = known if votes[known] >= _BETTER_KNOWN * votes[best] else best  # a city, and not one of its suburbs
    supporters = np.flatnonzero(np.isin(which, top[near[best]]))
    agrees = near[best] | (holds[best] & ~is_country)
    return Site(
        int(rows[best]),
        _circle(max(size[best], _spread(km[best], np.where(size <= WIDE_KM, votes, 0)))),
        float(size[best]),
        supporters,
        float(surest[agrees].max()),
        float(agreeing[best] / max(votes.sum(), 1e-9)),
    )


def _spread(km: Array, votes: Array) -> float:
    """The distance that holds three quarters of the precise reports, once there are a few."""
    order = np.argsort(km)
    return float(km[order][np.searchsorted(votes[order].cumsum(), 0.75 * votes.sum())]) if votes.sum() >= 3 else 0.0


def _circle(radius_km: float) -> float:
    return round(max(float(radius_km), _LEAST_RADIUS_KM), 1)
