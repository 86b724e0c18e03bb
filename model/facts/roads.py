"""Reads the road that a post names, and the marker on it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from slipwatch.model.reading.languages import facts_of, languages_of
from slipwatch.model.reading.phrases import LONGEST_POST
from slipwatch.model.reading.words import listed
from slipwatch.model.topic import Topic

_NAME = r"(?:(?:St|Mt)\. )?[A-ZÀ-ÖØ-ÞİŞĞ][^\W\d_]+(?:['’]s)?"
_LONGEST_NAME = 3  # words
#: Lists of the words that a headline's capitals would run into a name.
_GRAMMAR = ("near", "joins", "between", "causes", "leads_to", "fresh", "closed", "happened", "reopened")


class _Patterns(NamedTuple):
    numbered: re.Pattern[str]
    #: Capitalised words before one such as "Road"; and the other forms of name, the surest first.
    suffixed: re.Pattern[str]
    named: list[re.Pattern[str]]
    marker: re.Pattern[str]
    #: Words that are no part of a name, and those of them that lead up to a place.
    grammar: frozenset[str]
    prepositions: frozenset[str]
    #: Of road, as in "county road".
    kinds: tuple[str, ...]


def _any_of(phrases: tuple[str, ...]) -> str:
    longest_first = sorted({phrase.strip("*") for phrase in phrases}, key=lambda phrase: (-len(phrase), phrase))
    return "|".join(map(re.escape, longest_first))


@lru_cache(maxsize=16)
def _patterns(topic: Topic) -> _Patterns:
    facts = facts_of(topic)
    words = {name: _any_of(phrases) for name, phrases in facts.items()}
    start = r"(?:^|[^A-Za-z0-9@/])"
    route = rf"(?i:{words['route']})[ .#-]{{0,3}}|[A-Z]{{1,2}}[ -]?"
    names = rf"{_NAME}(?:[-–]{_NAME}| {_NAME}){{0,{_LONGEST_NAME - 1}}}"
    suffix = f"{words['road_suffix']}|{words['road_suffix'].upper()}"
    named = (
        rf"\b(?P<found>{_NAME}[-–]{_NAME} (?i:{words['road_suffix']}))\b",
        rf"{start}(?P<found>(?i:{words['road_prefix']})\.? {names})",
    )
    # A state's code may come first, as in "#ORHwy6".
    numbered = rf"{start}(?:[A-Z]{{2}})??(?P<found>(?:{route})(?P<number>\d{{1,4}})[A-Z]?)(?![A-Za-z\d]|[:.]\d)"
    word = rf"{_NAME}(?:[-–][^\W\d_]+)*|\d+(?:st|nd|rd|th)"
    suffixed = rf"\b(?P<name>(?:(?:{word}) ){{1,{2 * _LONGEST_NAME}}}?)(?:{suffix})(?: (?:{suffix}))?\b"
    marker = rf"{start}(?P<found>(?i:{words['marker']})\.? ?\d{{1,4}}(?:[.,+]\d{{1,3}})?)"
    hazards = [listed(hazard.keywords) for language in languages_of(topic) for hazard in language.hazards.values()]
    return _Patterns(
        re.compile(numbered),
        re.compile(suffixed),
        list(map(re.compile, named)),
        re.compile(marker),
        grammar=frozenset(word.strip("*") for some in (*hazards, *map(facts.__getitem__, _GRAMMAR)) for word in some),
        prepositions=frozenset({*facts["near"], *facts["between"]} - {*facts["fresh"], *facts["happened"]}),
        kinds=tuple(phrase for phrase in facts["route"] if " " in phrase),
    )


def _suffixed(text: str, patterns: _Patterns) -> Iterator[tuple[int, str]]:
    """In a headline a name must follow a preposition: "Slide On Mill Road", and not "Slide Shuts Busy Road"."""
    for found in patterns.suffixed.finditer(text):
        words = found["name"].lower().split()
        first = max((at + 1 for at, word in enumerate(words) if word in patterns.grammar), default=0)
        road = found[0].split(" ", first)[-1]
        is_led = not first or words[first - 1] in patterns.prepositions
        if is_led and 0 < len(words) - first <= _LONGEST_NAME + 1 and not road.lower().endswith(patterns.kinds):
            yield found.end() - len(road), road


def _roads(text: str, route: int, patterns: _Patterns) -> Iterator[tuple[int, str]]:
    """Where each starts, and its words; the surest first."""
    numbered = (found for found in patterns.numbered.finditer(text) if int(found["number"]) == route)
    yield from ((found.start("found"), found["found"]) for found in numbered)
    yield from _suffixed(text, patterns)
    for pattern in patterns.named:
        yield from ((found.start("found"), found["found"]) for found in pattern.finditer(text))


def read_road(text: str, route: int, topic: Topic) -> tuple[str | None, str | None]:
    """The road with a claim's number, or else the first with a name, and the marker, as the text writes them."""
    patterns, text = _patterns(topic), text[:LONGEST_POST]
    start, road = next(_roads(text, route, patterns), (0, None))
    markers = list(patterns.marker.finditer(text))
    # Of several roads' markers, its own is the next.
    at = next((one for one in markers if len(markers) == 1 or one.start("found") >= start), None)
    return road, at["found"] if at else None
