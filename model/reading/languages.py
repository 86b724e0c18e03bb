"""The word lists of all languages: those that ship, and then a topic's own."""

from collections.abc import Iterable
from functools import cache

import msgspec

from slipwatch.builtin.words import language_tables
from slipwatch.model.reading.words import Language, listed
from slipwatch.model.topic import Topic


@cache
def built_in_languages() -> tuple[Language, ...]:
    return msgspec.convert(language_tables(), tuple[Language, ...])


def languages_of(topic: Topic) -> tuple[Language, ...]:
    """Those that ship, and the topic's own. A code may come twice, where the topic adds words to a language."""
    return (*built_in_languages(), *topic.languages)


def language_codes(topic: Topic) -> list[str]:
    """Each language's code once, English first."""
    return list(dict.fromkeys(language.code for language in languages_of(topic)))


def keywords_in(languages: Iterable[Language], hazard: str) -> tuple[str, ...]:
    lists = (language.hazards[hazard].keywords for language in languages if hazard in language.hazards)
    return tuple(dict.fromkeys(keyword for keywords in lists for keyword in listed(keywords)))


def hazard_keywords(hazard: str) -> tuple[str, ...]:
    """A hazard's keywords in every language that ships, English first. An unknown hazard has none."""
    return keywords_in(built_in_languages(), hazard)


def facts_of(topic: Topic) -> dict[str, tuple[str, ...]]:
    """The `[facts]` tables, merged over languages."""
    merged: dict[str, tuple[str, ...]] = {}
    for language in languages_of(topic):
        for name, phrases in language.facts.items():
            merged[name] = (*merged.get(name, ()), *listed(phrases))
    return merged
