"""The chance that an event is right, from what its posts show.

One logistic regression says whether it is a real, new incident, and another whether that lies at its place. The chances
are multiplied, so that no number of witnesses makes up for a place that is a guess.
"""

import math
from typing import NamedTuple


class Signs(NamedTuple):
    """What an event's posts show. Each is 0 where it does not apply."""

    witnesses: float = 0  # the logarithm of the independent reports in its first day
    relevance: float = 0  # log-odds of the clearest report
    place: float = 0  # log-odds that the place's name was read rightly
    agreement: float = 0  # the logarithm of the reports that name the place, if it is precise and sure
    disagreement: float = 0  # the share of reports that name somewhere else
    vague: float = 0  # the logarithm of how much too wide the place is
    far_news: float = 0  # as much again, for news of casualties that no local notice or earlier event narrows down
    unnamed: float = 0
    explicit: float = 0  # counts the more, the less sure the classifier is
    fresh: float = 0
    road: float = 0
    toll: float = 0
    unheard: float = 0  # the logarithm of how many more posts so high a toll would bring in a day
    trickle: float = 0  # the logarithm of the half days that half of its posts took to come
    aftermath: float = 0
    looking_back: float = 0  # a share of its posts, as is the next
    denied: float = 0
    recalled: float = 0
    borrowed: float = 0
    overshadowed: float = 0
    answered: float = 0
    trusted: float = 0


#: The signs that tell of the place; the others tell of the incident.
OF_PLACE = ("place", "agreement", "disagreement", "vague", "far_news", "borrowed")
#: In log-odds. `python -m benchmarks.confidence` fits them, apart from the last four.
INCIDENT_START, PLACE_START = -3.41, -0.08
WEIGHTS = Signs(
    witnesses=1.03,
    relevance=1.29,
    place=0.70,
    agreement=0.80,
    disagreement=-1.12,
    vague=-1.19,
    far_news=0.36,
    explicit=1.56,
    fresh=1.09,
    road=0.74,
    toll=0.79,
    unheard=-2.24,
    trickle=-0.82,
    aftermath=-0.84,
    looking_back=-2.10,
    recalled=-0.83,
    borrowed=-2.55,
    overshadowed=-0.52,
    unnamed=-1.5,
    denied=-4.0,
    answered=1.5,
    trusted=2.0,
)
LISTED_FROM, _CLEAR_FROM = 0.4, 0.1
CLEAR_RELEVANCE, _CLEAR_PLACE = 0.7, 0.65
#: These hide no clear report: each is also true of the first word of a real disaster, or of a second slide in a storm.
_NO_BAR = ("unheard", "overshadowed", "aftermath")
_TRIFLE = -0.2  # log-odds, as of one look back among many reports
_MANY = 4  # independent reports
_SUREST = 0.97


def log_odds(chance: float) -> float:
    """The log-odds, within bounds: no single estimate is taken for certain."""
    chance = min(max(chance, 1 - _SUREST), _SUREST)
    return math.log(chance / (1 - chance))


def from_log_odds(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def weighed(signs: Signs) -> dict[str, float]:
    """The log-odds that each sign adds."""
    return {name: sign * weight for name, sign, weight in zip(signs._fields, signs, WEIGHTS, strict=True)}


def chances_of(signs: Signs, evidence: float = 0) -> tuple[float, float]:
    """That it is a real, new incident, given more log-odds for that; and, if so, that it lies at its place."""
    odds = weighed(signs)
    of_place = sum(odds.pop(name) for name in OF_PLACE)
    return from_log_odds(INCIDENT_START + sum(odds.values()) + evidence), from_log_odds(PLACE_START + of_place)


def is_likely(signs: Signs) -> bool:
    """Whether it is more than a lead: by its chance, or by a clear report that nothing speaks against.

    News of casualties, and what many report, is not hidden for having only a state or a country as its place.
    """
    tells = signs.explicit or signs.fresh or signs.road
    is_sure = (signs.toll or signs.relevance >= log_odds(CLEAR_RELEVANCE)) and signs.place >= log_odds(_CLEAR_PLACE)
    is_big_news = (signs.far_news and signs.unheard < 1) or signs.witnesses >= math.log(_MANY)
    no_bar = (*_NO_BAR, "vague") if is_big_news else _NO_BAR
    against = any(odds < _TRIFLE for name, odds in weighed(signs).items() if name not in no_bar)
    return math.prod(chances_of(signs)) >= (_CLEAR_FROM if tells and is_sure and not against else LISTED_FROM)
