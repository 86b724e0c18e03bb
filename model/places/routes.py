"""Highways' numbers, which tell North America's many namesakes apart: "US 50 near Athens" is in Ohio."""

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import cues
from slipwatch.model.places.words import DIGIT, DOT, DOTTED, UPPER

#: A prime, so that round numbers spread over a site's 64 bits.
_BITS = 61


@inlined
def route_bit(number: int) -> int:
    """Stands for a highway among the few that pass a place."""
    return 1 << number % _BITS


@inlined
def _number(text: Array, word: Array) -> int:
    """The up to three digits that end a word, or that come before its last letter: "I70", "9W"."""
    end = wide(word["end"]) - (word["shape"] != DIGIT)
    at, number, unit = end, 0, 1
    while at > word["start"] and ord("0") <= text[at - 1] <= ord("9"):
        at, number, unit = at - 1, number + unit * (wide(text[at - 1]) - ord("0")), unit * 10
    return number if end - at <= 3 and at - word["start"] <= 3 else 0


@inlined
def is_british_road(text: Array, word: Array) -> bool:
    """Whether it is a number of the kind that Britain and its former colonies give their roads: "A66", "B3212"."""
    if word["shape"] != DIGIT or not 3 <= word["end"] - word["start"] <= 5:
        return False
    return bool(ord("A") <= text[word["start"]] <= ord("B") and text[word["start"] + 1] <= ord("9"))


@inlined
def routes_named(text: Array, words: Array, count: int, terms: Array) -> tuple[int, bool]:
    """The bits of the numbers that follow a word for a highway, or a code such as "I", "US" or a state's.

    And whether one is named as in North America: "Highway 52" or "Route 9", but not "NH 44" or "National Highway 44".
    """
    routes, is_american = 0, False
    for at in range(1, count):
        word, before = words[at], words[at - 1]
        if text[np.uint64(word["end"] - 1)] > ord("Z") or word["gap"] > DOT:  # most words
            continue
        size = before["end"] - before["start"]
        is_code = before["shape"] == DOTTED or (before["shape"] == UPPER and size == 2)
        is_code |= size == 1 and text[before["start"]] == ord("I")
        number, is_word = _number(text, word), terms[before["term"]]["role"] in (cues.ROUTE, cues.HIGHWAY)
        if number and (is_code or is_word):
            routes |= route_bit(number)
            is_american |= is_word and size > 2 and (at == 1 or terms[words[at - 2]["term"]]["role"] != cues.FEATURE)
    return routes, is_american
