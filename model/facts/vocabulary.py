"""Turns the `[facts]` lists of every language into one lexicon, and says what each of its phrases means."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from slipwatch.model.compiled import Array, frozen
from slipwatch.model.reading.cues import keyword_phrases
from slipwatch.model.reading.languages import language_codes, languages_of
from slipwatch.model.reading.phrases import Lexicon, Phrase, lexicon_of
from slipwatch.model.reading.words import Language, listed
from slipwatch.model.topic import ANY_HAZARD, Topic

(
    HAZARD,  # names the topic's own
    RIVAL,  # names something else that kills people
    CAUSES,
    BRINGS,  # and what follows it is the effect
    WITHOUT,  # what follows it has not come
    HAPPENED,
    FRESH,  # and has only just
    ACTS,  # is fresh straight after the hazard's name: "landslides close"
    ANOTHER,
    APART,  # "in a separate incident"
    FURTHER,  # "five more"
    CLOSED,
    REOPENED,
    DEAD,
    MISSING,
    INJURED,
    LEADS,  # its figure may follow: "kills 12"
    FOLLOWS,  # or come before it: "12 killed"
    TAKES,  # leads deaths if a disaster is its subject: "claims 12"
    ALONE,  # tells of one victim with no figure: "dies"
    BURIES,
    ALIVE,  # tells of deaths after `BURIES`
    REACHES,  # a running toll follows: "rises to"
    FOUND,  # "found alive": ends the search for those before it
    RECOVERED,  # and so does this, after "bodies of"
    ALL_FOUND,
    SPARED,  # the figure before it counts no victims
    PERSON,
    PEOPLE,
    INCLUDING,
    UNIT,  # the number before it counts no people
    LABEL,  # nor does the number after it
    REVISED,
    REPLACED,  # the figure after it no longer holds
    STOP,  # any mark that ends a clause
    COMMA,
    COLON,
    SEMICOLON,
    SUBCLAUSE,
    JOINS,
    BETWEEN,
    ROUTE,
    ROAD,
    SHORTENED,  # a dot between it and a figure ends no sentence
    DETOUR,  # the road after it is the way round
    NOW,
    DAYS_BACK,  # "yesterday"
    DURATION,  # "weeks"
    AGO,
    AFTER,  # "days after": counts from whatever follows
    LASTS,  # "for two weeks": counts no time back
    AGO_FIRST,  # "hace tres días"
    LAST,
    DATES,  # a month after it is a date
    UNTIL,  # and after this it is none
    WEEKDAY,
    MONTH,
    MONTH_NUMBER,  # "8月"
    CATEGORY,
    TRIGGER,
    RAIN,
    NEAR,  # a place may follow
    SOME,  # "a", "a few": counts days, but no people
) = (1 << bit for bit in range(63))
HARM = DEAD | MISSING | INJURED

#: NASA's `landslide_category` and `landslide_trigger`. Of several in one post, the later in the list says more.
CATEGORIES = (
    *("unknown", "landslide", "mudslide", "rock_fall", "earth_flow", "debris_flow", "riverbank_collapse"),
    *("snow_avalanche", "lahar"),
)
TRIGGERS = (
    *("unknown", "flooding", "rain", "downpour", "continuous_rain", "monsoon", "mining", "construction"),
    *("freeze_thaw", "snowfall_snowmelt", "leaking_pipe", "volcano", "dam_embankment_collapse", "tropical_cyclone"),
    "earthquake",
)
#: Those that kill by themselves, so that a toll may be theirs.
DEADLY_TRIGGERS = ("flooding", "volcano", "tropical_cyclone", "earthquake")
_RAINS = ("rain", "downpour", "continuous_rain", "monsoon")
WEATHER = (*_RAINS, "tropical_cyclone", "snowfall_snowmelt")
#: What can set off the built-in hazards that are no slide.
_OWN_TRIGGERS = {
    "flood": (*WEATHER, "dam_embankment_collapse", "leaking_pipe"),
    "earthquake": (),
    "wildfire": (),
}

#: `value` is a count, days, or a place in its list, as the cue asks. For a time, `spread` is its vagueness in days.
MEANING = np.dtype([("cues", "i8"), ("number", "i2"), ("value", "i2"), ("spread", "i4")])
_Meaning = tuple[int, int, int, int]


def _meaning(cues: int, value: int = 0, spread: int = 0, number: int = 0) -> _Meaning:
    return cues, number, value, spread


_LISTS = {
    "dead": _meaning(DEAD | FOLLOWS | HAPPENED),
    "kills": _meaning(DEAD | LEADS | HAPPENED),
    "killed": _meaning(DEAD | LEADS | FOLLOWS | HAPPENED),
    "dies": _meaning(DEAD | FOLLOWS | ALONE | HAPPENED),
    "takes": _meaning(TAKES),
    "buries": _meaning(BURIES | HAPPENED),
    "alive": _meaning(ALIVE),
    "reaches": _meaning(REACHES),
    "found_alive": _meaning(FOUND | SPARED),
    "found_dead": _meaning(FOUND | DEAD | FOLLOWS | HAPPENED),
    "recovered": _meaning(RECOVERED),
    "all_found": _meaning(ALL_FOUND),
    "spared": _meaning(SPARED),
    "missing": _meaning(MISSING | FOLLOWS | HAPPENED),
    "injured": _meaning(INJURED | FOLLOWS | HAPPENED),
    "hurt": _meaning(INJURED | LEADS | FOLLOWS | HAPPENED),
    "injures": _meaning(INJURED | LEADS | HAPPENED),
    "person": _meaning(PERSON),
    "aged": _meaning(PERSON | UNIT),
    "people": _meaning(PEOPLE),
    "including": _meaning(INCLUDING),
    "neutral": _meaning(0),
    "unit": _meaning(UNIT),
    "label": _meaning(LABEL),
    "marker": _meaning(LABEL | ROAD),
    "revised": _meaning(REVISED),
    "replaced": _meaning(REPLACED),
    "closed": _meaning(CLOSED | HAPPENED),
    "reopened": _meaning(REOPENED),
    "happened": _meaning(HAPPENED),
    "fresh": _meaning(FRESH | HAPPENED),
    "acts": _meaning(ACTS),
    "another": _meaning(ANOTHER),
    "apart": _meaning(APART),
    "further": _meaning(FURTHER),
    "causes": _meaning(CAUSES),
    "leads_to": _meaning(CAUSES | BRINGS),
    "without": _meaning(WITHOUT),
    "other_harm": _meaning(RIVAL),
    "near": _meaning(NEAR),
    "joins": _meaning(JOINS),
    "subclause": _meaning(SUBCLAUSE),
    "between": _meaning(BETWEEN),
    "route": _meaning(ROUTE | LABEL),
    "shortened": _meaning(SHORTENED),
    "detour": _meaning(DETOUR),
    "road_prefix": _meaning(ROAD),
    "road_suffix": _meaning(ROAD),
    "now": _meaning(NOW | DAYS_BACK | FRESH),
    "today": _meaning(DAYS_BACK),
    "overnight": _meaning(DAYS_BACK | FRESH),
    "yesterday": _meaning(DAYS_BACK, 1),
    "day_before_yesterday": _meaning(DAYS_BACK, 2),
    "last_weekend": _meaning(WEEKDAY, 5, 1),
    "few_days_ago": _meaning(DAYS_BACK, 2, 7),
    "last_week": _meaning(DAYS_BACK, 6, 7),
    "last_month": _meaning(DAYS_BACK, 28, 30),
    "last_year": _meaning(DAYS_BACK, 300, 365),
    "days": _meaning(DURATION | UNIT, 1),
    "weeks": _meaning(DURATION | UNIT, 7, 7),
    "months": _meaning(DURATION | UNIT, 30, 30),
    "years": _meaning(DURATION | UNIT, 365, 365),
    "ago": _meaning(AGO),
    "after": _meaning(AGO | AFTER),
    "lasts": _meaning(LASTS),
    "ago_first": _meaning(AGO_FIRST),
    "one": _meaning(SOME, 1),
    "few": _meaning(SOME, 3),
    "last": _meaning(LAST | DATES),
    "dates": _meaning(DATES),
    "until": _meaning(UNTIL),
    "month_number": _meaning(MONTH_NUMBER | UNIT),
    **{name: _meaning(CATEGORY, at) for at, name in enumerate(CATEGORIES) if at > 1},
    **{
        name: _meaning(TRIGGER | RIVAL * (name in DEADLY_TRIGGERS) | RAIN * (name in _RAINS), at)
        for at, name in enumerate(TRIGGERS)
        if at
    },
}
#: Lists in which the order counts, with `|` between the spellings of one item and `-` for one that is left out.
_ORDERED = {
    "weekday_names": lambda at: _meaning(WEEKDAY, at),
    "month_names": lambda at: _meaning(MONTH | LABEL, at + 1),
    "numerals": lambda at: _meaning(0, number=at + 1),
    "tens": lambda at: _meaning(0, number=10 * (at + 2)),
}
FACT_LISTS = (*_LISTS, *_ORDERED, "chatter")


class Vocabulary(NamedTuple):
    lexicon: Lexicon
    #: For each entry of the lexicon.
    meanings: Array
    #: Room to count each language's words in one post.
    votes: Array


def _phrases(language: Language, hazard: str) -> Iterator[tuple[str, _Meaning]]:
    yield from ((word, _meaning(0)) for word in listed(language.common))
    for name, words in language.hazards.items():
        if hazard in (name, ANY_HAZARD):
            naming = (*listed(words.keywords), *listed(words.names), *listed(words.loose))
            yield from ((phrase, _meaning(HAZARD)) for phrase in naming)
    for name, phrases in language.facts.items():
        if name in _ORDERED:
            items = enumerate(listed(phrases))
            yield from ((word, _ORDERED[name](at)) for at, item in items for word in item.split("|") if word != "-")
        elif name in _LISTS:
            yield from ((phrase, _LISTS[name]) for phrase in listed(phrases))


@lru_cache(maxsize=16)
def _vocabulary(topic: Topic) -> tuple[Lexicon, Array, int]:
    languages = languages_of(topic)
    numbers = {code: at for at, code in enumerate(language_codes(topic))}
    found = [(*one, numbers[language.code]) for language in languages for one in _phrases(language, topic.hazard)]
    known = {text for text, _, _ in found}
    own = (phrase for keyword in topic.keywords if keyword not in known for phrase in keyword_phrases(keyword))
    found += [(phrase, _meaning(HAZARD), len(numbers)) for phrase in own]
    meanings = np.array([_meaning(0), *(meaning for _, meaning, _ in found)], MEANING)
    if topic.hazard in _OWN_TRIGGERS:
        possible = np.isin(meanings["value"], [TRIGGERS.index(name) for name in _OWN_TRIGGERS[topic.hazard]])
        meanings["value"][(meanings["cues"] & CATEGORY != 0) | ((meanings["cues"] & TRIGGER != 0) & ~possible)] = 0
    if topic.hazard == ANY_HAZARD:
        meanings["cues"] &= ~(RIVAL | RAIN)
    return lexicon_of([Phrase(text, 1, language) for text, _, language in found]), frozen(meanings), len(numbers)


def vocabulary_of(topic: Topic) -> Vocabulary:
    """The words of every language, and those that name this topic's hazard."""
    lexicon, meanings, languages = _vocabulary(topic)
    return Vocabulary(lexicon, meanings, np.zeros(languages + 1, np.int32))
