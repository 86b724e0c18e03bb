"""Finds the name that an unknown word is one slip away from, as misspelt and transliterated names often are.

A word's key is a polynomial in its letters, so the key after each slip follows from it by arithmetic, and the
gazetteer needs no second index.
"""

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import cues
from slipwatch.model.places.context import touches
from slipwatch.model.places.gazetteer import REGION
from slipwatch.model.places.lookup import LETTER_STEP_BACK, look_up
from slipwatch.model.places.odds import PLACE_LIKE, TENTHS, UNKNOWN
from slipwatch.model.places.words import CAPITALISED, COMMA, LETTER_STEP, PLAIN

#: Shorter words are one slip away from some name by chance.
_LEAST_LETTERS, _MOST_LETTERS = 6, 20
_VOWELS = np.frombuffer(b"aeiouy", np.uint8)
#: The slips at one letter. The first few put each vowel in its place.
_DROP, _DOUBLE, _ADD_H, _SWAP = range(len(_VOWELS), len(_VOWELS) + 4)
_H, _S, _SMALL = ord("h"), ord("s"), 32


@inlined
def may_be_misspelt(words: Array, at: int, terms: Array) -> bool:
    """Whether it is a capitalised word that no language knows, and stands where a place's name would."""
    word, after = words[at], words[at + 1]
    if word["shape"] != CAPITALISED or not _LEAST_LETTERS <= word["end"] - word["start"] <= _MOST_LETTERS:
        return False
    term = terms[word["term"]]
    if term["readings"] or term["role"] or term["word_class"] not in (UNKNOWN, PLACE_LIKE) or word["tag"] != PLAIN:
        return False
    before = terms[words[at - 1]["term"]]["role"] if at and touches(word) else cues.NO_ROLE
    behind = terms[after["term"]]["role"] if touches(after) else cues.NO_ROLE
    is_framed = (
        cues.BEFORE[before] > 0
        or before == cues.ARTICLE
        or cues.AFTER[behind] >= 1
        or COMMA in (word["gap"], after["gap"])
    )
    return bool(is_framed and max(term["english"], term["foreign"]) < 3 * TENTHS)


@inlined
def _is_vowel(letter: int) -> bool:
    found = False
    for vowel in _VOWELS:
        found |= letter == vowel
    return found


@inlined
def _slipped(slip: int, letter: int, following: int, head: np.uint64, key: np.uint64, shift: np.uint64) -> np.uint64:
    """The key after a slip at one letter, or 0 if it cannot happen there.

    `head` is the key of the letters before it, `shift` is what it is multiplied by, and `following` is 0 at the end.
    """
    own, next_shift = np.uint64(letter), shift * LETTER_STEP_BACK
    tail = key - (head + own) * shift
    if slip < _DROP and _is_vowel(letter):
        return key + (np.uint64(_VOWELS[slip]) - own) * shift
    if slip == _DROP and (letter in (_H, following) or (letter == _S and not following)):
        return head * next_shift + tail
    if slip == _DOUBLE or (slip == _ADD_H and not _is_vowel(letter)):
        return ((head + own) * LETTER_STEP + np.uint64(letter if slip == _DOUBLE else _H)) * shift + tail
    if slip == _SWAP and following:
        return key + (np.uint64(following) - own) * (shift - next_shift)
    return np.uint64(0)


@inlined
def respelt(text: Array, word: Array, terms: Array, buckets: Array) -> int:
    """The term of the best known name that is one slip away from a word of plain Latin letters, or else the blank.

    A slip changes a vowel, swaps two letters, doubles or undoubles one, adds or drops an h, or drops the plural s
    of a region or an area.
    """
    start, end, best, best_odds = wide(word["start"]), wide(word["end"]), len(terms) - 1, -TENTHS
    head, shift = np.uint64(0), np.uint64(1)
    for at in range(start, end):
        if not ord("a") <= text[at] | _SMALL <= ord("z"):
            return best
        shift *= LETTER_STEP
    for at in range(start, end):
        letter, following = wide(text[at] | _SMALL), wide(text[min(at + 1, end - 1)] | _SMALL) * (at + 1 < end)
        for slip in range(_SWAP + 1):
            key = _slipped(slip, letter, following, head, np.uint64(word["key"]), shift)
            if not key:
                continue
            row, is_plural = look_up(key, terms, buckets), slip == _DROP and letter == _S and not following
            term = terms[row]
            if term["readings"] and term["odds"] > best_odds and (term["kind"] >= REGION or not is_plural):
                best, best_odds = row, wide(term["odds"])
        head, shift = (head + np.uint64(letter)) * LETTER_STEP, shift * LETTER_STEP_BACK
    return best
