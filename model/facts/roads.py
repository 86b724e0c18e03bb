"""Reads the road that a post names, and the marker on it."""

import re
from functools import lru_cache
from itertools import chain

from slipwatch.model.reading.languages import facts_of
from slipwatch.model.reading.phrases import LONGEST_POST
from slipwatch.model.topic import Topic

_NAME = r"[A-ZÀ-ÖØ-ÞİŞĞ][^\W\d_]+(?:'s)?"
_LONGEST_NAME = 3  # words


def _any_of(phrases: tuple[str, ...]) -> str:
    return "|".join(map(re.escape, sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))))


@lru_cache(maxsize=16)
def _patterns(topic: Topic) -> tuple[re.Pattern[str], list[re.Pattern[str]], re.Pattern[str]]:
    """For a numbered road; for a named one, the surest first; and for a marker."""
    words = {name: _any_of(phrases) for name, phrases in facts_of(topic).items()}
    names = rf"{_NAME}(?:[-–]{_NAME}| {_NAME}){{0,{_LONGEST_NAME - 1}}}"
    start = r"(?:^|[^A-Za-z0-9@/])"
    route = rf"(?i:{words['route']})[ .-]{{0,2}}|[A-Z]{{2}}[ -]|[A-EN]|M(?=\d\d?\b)"
    # A state's code may come first, as in "#ORHwy6".
    numbered = rf"{start}(?:[A-Z]{{2}})??(?P<found>(?:{route})(?P<number>\d{{1,4}})[A-Z]?)(?!\w|[:.]\d)"
    roads = (
        rf"(?:^|\b[a-z]+ |[:,.] )(?:The )?(?P<found>{names} (?:{words['road_suffix']}))\b",
        rf"\b(?P<found>{_NAME}[-–]{_NAME} (?i:{words['road_suffix']}))\b",
        rf"{start}(?P<found>(?i:{words['road_prefix']})\.? {names})",
    )
    marker = rf"{start}(?P<found>(?i:{words['marker']})\.? ?\d{{1,4}}(?:[.,+]\d{{1,3}})?)"
    return re.compile(numbered), list(map(re.compile, roads)), re.compile(marker)


def read_road(text: str, route: int, topic: Topic) -> tuple[str | None, str | None]:
    """The road with a claim's number, or else the first with a name, and the marker, as the text writes them."""
    numbered, named, marker = _patterns(topic)
    text = text[:LONGEST_POST]
    own = [found for found in numbered.finditer(text) if int(found["number"]) == route]
    road = next(chain(own, filter(None, (pattern.search(text) for pattern in named))), None)
    markers = list(marker.finditer(text))
    # Of several roads' markers, its own is the next.
    at = next((one for one in markers if not road or len(markers) == 1 or one.start() >= road.start()), None)
    return road["found"] if road else None, at["found"] if at else None
