"""Looks a post's words up in the gazetteer, and finds the longest name that starts at a word."""

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import context, cues
from slipwatch.model.places.context import Style, touches
from slipwatch.model.places.gazetteer import BUCKET_SHIFT, SEQUEL_SHIFT
from slipwatch.model.places.odds import AMERICAN, BRITISH, ENGLISH, LANGUAGES, TENTHS
from slipwatch.model.places.routes import is_british_road
from slipwatch.model.places.words import (
    AFFIX,
    CAPITALISED,
    CASELESS,
    CODE,
    COMMA,
    DOTTED,
    GIVEN,
    HANDLE,
    INSIDE_TAG,
    LETTER_STEP,
    LOWER,
    PLAIN,
    SILENT,
    SPACE,
    STOP,
    UNSPACED,
    UPPER,
    WORD_STEP,
    read_character,
)

_LANGUAGE_COUNT = len(LANGUAGES)
#: The Zipf frequency from which two letters are a word.
_COMMON_PAIR = 5.0
LETTER_STEP_BACK = np.uint64(pow(int(LETTER_STEP), -1, 1 << 64))


@inlined
def look_up(key: np.uint64, terms: Array, buckets: Array) -> int:
    row = np.uint64(buckets[key >> BUCKET_SHIFT])
    # Steps that need no branch let the processor wait for several words' terms at once.
    for _ in range(2):
        row += np.uint64(terms[row]["key"] < key)
    while terms[row]["key"] < key:
        row += np.uint64(1)
    return wide(row) if terms[row]["key"] == key else len(terms) - 1


@inlined
def _fits_affix(name: Array, word: Array, whole_word: Array) -> bool:
    """An inflected form is rarer than its name. Latin endings are met by chance, so there the name must be sure."""
    rarer = max(whole_word["english"], whole_word["foreign"]) <= max(name["english"], name["foreign"], 3.5 * TENTHS)
    return bool(
        rarer and name["readings"] and name["foreign_odds"] > (-2 if word["shape"] == CASELESS else 4.2) * TENTHS
    )


@inlined
def _narrow_to_name(text: Array, word: Array, letters: Array, terms: Array, buckets: Array) -> None:
    """Shrinks a word that joins a name to a cue ("#prayfornepal", "#wvwx") or to an affix ("पोखरामा") to the name."""
    at, end, size, shift = wide(word["start"]), wide(word["end"]), 0, np.uint64(1)
    while at < end:
        entry, step = read_character(text, at, letters)
        if entry >> 16 > SILENT:
            size, shift = size + 1, shift * LETTER_STEP
        at += step
    at, cut, head, tagged = wide(word["start"]), 0, np.uint64(0), word["tag"] != PLAIN
    while at < end:
        entry, step = read_character(text, at, letters)
        if entry >> 16 > SILENT:
            tail = word["key"] - head * shift
            if tagged and 2 <= cut <= size - 2:
                left = look_up(head, terms, buckets)
                name = look_up(head ^ CODE, terms, buckets) if cut == 2 else left
                role = terms[look_up(tail, terms, buckets)]["role"] if terms[name]["readings"] else cues.NO_ROLE
                if cues.AFTER[role] >= 1 and role not in (cues.PARTICLE, cues.IN_AFTER):
                    word["term"], word["end"], word["tag"], word["affix"] = name, at, INSIDE_TAG, role
                    return
                if terms[left]["role"] and cut > 3:
                    name = look_up(tail, terms, buckets)
                    if terms[name]["readings"] and cues.BEFORE[terms[left]["role"]] > 0:
                        word["term"], word["start"], word["tag"] = name, at, INSIDE_TAG
                        return
            if cut >= 3 and size - cut <= 4:
                role = terms[look_up(tail ^ AFFIX, terms, buckets)]["role"]
                if (
                    role
                    and role != cues.PREFIX
                    and _fits_affix(terms[look_up(head, terms, buckets)], word, terms[word["term"]])
                ):
                    word["term"], word["key"], word["end"], word["affix"] = (
                        look_up(head, terms, buckets),
                        head,
                        at,
                        role,
                    )
                    return
            if (
                1 <= cut <= 2
                and word["shape"] == CASELESS
                and terms[look_up(head ^ AFFIX, terms, buckets)]["role"] == cues.PREFIX
            ):
                name = look_up(tail, terms, buckets)
                if _fits_affix(terms[name], word, terms[word["term"]]) or (
                    terms[name]["sequels"] and not terms[name]["readings"]
                ):
                    word["term"], word["key"], word["start"] = name, tail, at
                    return
            head, shift, cut = (head + np.uint64(entry & 0xFFFF)) * LETTER_STEP, shift * LETTER_STEP_BACK, cut + 1
        at += step


@inlined
def _language(words: Array, count: int, terms: Array) -> int:
    """The bit of the language that most of the words are frequent in, or the bits of several that tie."""
    bits = most = 0
    for language in range(1, _LANGUAGE_COUNT):
        votes = 0
        for at in range(count):
            votes += terms[words[at]["term"]]["languages"] >> language & 1
        if votes >= max(most, 2):
            bits, most = (bits if votes == most else 0) | 1 << language, votes
    return bits


@inlined
def look_up_words(text: Array, words: Array, count: int, letters: Array, terms: Array, buckets: Array) -> Style:
    """Gives each word its term."""
    small = capitalised = upper = english = capitals = dialects = 0
    for at in range(count):
        words[at]["term"], words[at]["affix"] = look_up(words[at]["key"], terms, buckets), cues.NO_ROLE
    for at in range(count):
        word = words[at]
        term = terms[word["term"]]
        dialects |= term["languages"] & (AMERICAN | BRITISH) | BRITISH * is_british_road(text, word)
        if word["tag"] == PLAIN:
            lead = wide(term["english"]) - wide(term["foreign"])
            english += wide(lead > 0) - wide(lead < -TENTHS)
            telling = (term["ordinary"] > TENTHS) & (word["end"] - word["start"] > 3)
            small += telling & (word["shape"] == LOWER)
            capitalised += telling & (word["shape"] == CAPITALISED)
            upper += telling & (word["shape"] == UPPER)
            capitals += (word["shape"] == CAPITALISED) & (at > 0)
        joins = word["tag"] != HANDLE if word["tag"] else (word["shape"] == CAPITALISED) | (word["shape"] == CASELESS)
        unknown = (term["english"] < 3 * TENTHS) & (term["readings"] == 0) & (term["role"] == cues.NO_ROLE)
        if joins & unknown and 4 <= word["end"] - word["start"] <= 60:
            _narrow_to_name(text, word, letters, terms, buckets)
    for at in range(count, count + 2):  # what follows the last word reads as the end of a sentence
        words[at]["gap"], words[at]["term"], words[at]["shape"], words[at]["tag"] = STOP, len(terms) - 1, LOWER, PLAIN
    language = ENGLISH | dialects if english >= 0 else _language(words, count, terms)
    return Style(small >= capitalised + upper, upper > small + capitalised, english >= 0, capitals > 0, language)


@inlined
def _may_continue(term: Array, after: Array) -> bool:
    """Saves looking up most pairs of words, which would each miss the processor's cache."""
    return bool(np.uint64(term["sequels"]) >> (after["key"] >> SEQUEL_SHIFT) & np.uint64(1))


@inlined
def _is_rare_pair(word: Array, term: Array) -> bool:
    """Whether it is two small letters that are no common word."""
    is_rare = (term["english"] < _COMMON_PAIR * TENTHS) & (term["foreign"] < (_COMMON_PAIR + 1) * TENTHS)
    return bool(
        (word["shape"] == LOWER) & (word["end"] - word["start"] == 2) & is_rare & (term["role"] == cues.NO_ROLE)
    )


@inlined
def cannot_start_name(word: Array, after: Array, terms: Array) -> bool:
    """Spares most words any further work, and does so without a branch."""
    term, next_term = terms[word["term"]], terms[after["term"]]
    prose = (word["shape"] == LOWER) & (term["ordinary"] > 2.5 * TENTHS) & (word["gap"] != GIVEN)
    ends = (not _may_continue(term, after)) | (prose & (next_term["ordinary"] > 2.5 * TENTHS))
    ends |= (word["shape"] == LOWER) & (word["end"] - word["start"] == 1)  # "Asia's China" has no "S China"
    ends |= (word["shape"] == LOWER) & (
        (term["role"] == cues.OF) | (term["role"] == cues.IN)
    )  # nor "de Nova Friburgo" a "De Nova"
    maybe_code = (word["shape"] == UPPER) | (word["shape"] == DOTTED) | (word["gap"] == COMMA)
    maybe_code |= _is_rare_pair(word, term)
    return bool(ends & ((term["readings"] == 0) | (prose & (term["odds"] < -TENTHS))) & (not maybe_code))


@inlined
def _code(word: Array, terms: Array, buckets: Array) -> int:
    """The term of the abbreviation that a word spells, or 0."""
    code = look_up(word["key"] ^ CODE, terms, buckets)
    return code if terms[code]["readings"] else 0


@inlined
def is_state_code(word: Array, terms: Array, buckets: Array) -> bool:
    """Whether it is the code of a state or the like, with no comma before it: "Helena MT"."""
    is_pair = word["shape"] == UPPER and word["end"] - word["start"] == 2
    return bool(is_pair and touches(word) and _code(word, terms, buckets))


@inlined
def is_small_code(words: Array, at: int, terms: Array) -> bool:
    """Whether it may be a state's code in small letters, after a name: "boone nc"."""
    word = words[at]
    follows = at > 0 and word["gap"] in (SPACE, COMMA) and word["tag"] == PLAIN
    return bool(follows and _is_rare_pair(word, terms[word["term"]]) and terms[words[at - 1]["term"]]["readings"])


@inlined
def longest_name(words: Array, first: int, count: int, terms: Array, buckets: Array) -> tuple[int, int]:
    """The term and the last word of the longest name that starts at a word."""
    word = words[first]
    key, row, last, size = word["key"], wide(word["term"]), first, word["end"] - word["start"]
    found, found_last = row, first
    # After a town and a comma, a state's code is often written as a word: "Augusta, Me."
    as_word = size == 2 and word["gap"] == COMMA and word["shape"] == CAPITALISED and not touches(words[first + 1])
    if as_word or is_small_code(words, first, terms) or (word["shape"] in (UPPER, DOTTED) and size <= 5):
        found = _code(word, terms, buckets) or found
    while last + 1 < count and _may_continue(terms[row], words[last + 1]):
        last += 1
        if not touches(words[last]) and not context.follows_abbreviation(words[last - 1], words[last]):
            break
        if words[last]["shape"] == UNSPACED and words[last]["start"] != words[last - 1]["end"]:
            break
        if word["shape"] != UPPER and is_state_code(words[last], terms, buckets):
            break  # "Boulder CO" is in Colorado, and is no county
        key = key * WORD_STEP + words[last]["key"]
        row = look_up(key, terms, buckets)
        if terms[row]["readings"]:
            found, found_last = row, last
    return found, found_last
