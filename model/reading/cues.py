"""Goes through each post once: which of the word lists' phrases it has, its language, and its words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import Array, Ragged, flat, inlined, lean_kernel, utf8
from slipwatch.model.reading import phrases
from slipwatch.model.reading.languages import keywords_in, language_codes, languages_of
from slipwatch.model.reading.phrases import MARK, MATCH, NUMBER, ROOM, Lexicon, Phrase, is_unspaced, lexicon_of
from slipwatch.model.reading.vectors import find_words, word_vectors
from slipwatch.model.reading.words import CueWords, HazardWords, listed
from slipwatch.model.records import DAY
from slipwatch.model.text import SPACE, decode, prepare_texts
from slipwatch.model.topic import ANY_HAZARD, Topic

#: A count for each of the word lists, and three more. `described` is 1 if a subject and a sign stand near each other;
#: `mentions` counts the hazard's names; and `framed` those inside a forecast, a drill, the past or a denial.
CUES = np.dtype(
    [
        (name, "u1")
        for name in dict.fromkeys(
            (*HazardWords.list_names(), *CueWords.list_names(), "described", "mentions", "framed")
        )
    ]
)
_AT = {name: at for at, name in enumerate(CUES.names or ())}
_BIT = {name: 1 << at for name, at in _AT.items()}
_NAMED, _FILLER, _NUMBER = _BIT["keywords"] | _BIT["names"] | _BIT["loose"], _BIT["filler"], _BIT["numbers"]
_SUBJECT, _SIGN, _DESCRIBED, _MENTIONS = _BIT["subjects"], _BIT["signs"], _AT["described"], _AT["mentions"]
_FRAMES = ("forecast", "drill", "past", "denial")
_NEAR = 70  # bytes
_NEW_YEAR = 14 * DAY  # for this long, last year is not the past
_WHOLE_WORD = 4  # letters: a keyword so short is inside too many other words


class Findings(NamedTuple):
    cues: Array  # `CUES`
    language: Array  # an index into `language_codes`: of those with the most listed words in the post, the first
    words: Ragged  # rows of the word vectors, without the hazard's names


class _Lexicons(NamedTuple):
    naming: Lexicon  # the hazard's words, fillers, numbers, and each language's common words
    cues: Lexicon
    words: Array


class _Room(NamedTuple):
    """For one post at a time."""

    spelt: Array
    origins: Array
    marked: Array
    matches: Array
    votes: Array


def keyword_phrases(keyword: str) -> list[str]:
    """What a keyword matches, where no language file says. A hashtag runs its words together.

    >>> keyword_phrases("rock slide"), keyword_phrases("alud")
    (['*rock slide*', '*rockslide*'], ['alud', 'aluds', 'aludes'])
    """
    if keyword.isascii() and len(keyword) <= _WHOLE_WORD:
        return [keyword + ending for ending in ("", "s", "es") if keyword]
    return [f"*{spelling}*" for spelling in dict.fromkeys((keyword, keyword.replace(" ", "")))]


def _phrases(lists: HazardWords | CueWords, language: int) -> Iterator[Phrase]:
    texts = {name: listed(getattr(lists, name)) for name in lists.list_names()}
    loose = {text.strip("*") for text in texts.get("loose", ())}  # worth collecting by, but no surer for that
    for name, own in texts.items():
        bit, framed = _BIT[name], _BIT[name] | _BIT["framed"] * (name in _FRAMES)
        kept = [text for text in own if text not in loose] if name == "keywords" else own
        yield from (Phrase(text, framed if "{}" in text else bit, language) for text in kept)


@lru_cache(maxsize=16)
def _own_keywords(topic: Topic) -> tuple[list[str], str]:
    """The keywords that no language file has, folded: those of words, and a pattern for the others.

    Spelling makes all numbers alike and drops symbols, so "covid19" or an emoji cannot be found as a phrase.
    """
    own = sorted(set(topic.keywords) - set(keywords_in(languages_of(topic), topic.hazard)))
    folded = [keyword for keyword in prepare_texts(own)["clean"].to_pylist() if keyword]
    exact = [keyword for keyword in folded if any(unicodedata.category(char)[0] in "NS" for char in keyword)]
    pattern = "|".join("[ _-]?".join(map(re.escape, keyword.split())) for keyword in exact)
    return [keyword for keyword in folded if keyword not in exact], pattern


@lru_cache(maxsize=16)
def _lexicons(topic: Topic) -> _Lexicons:
    """Compiles the topic's word lists. Its own keywords are of any language, which has the number after the last."""
    languages = languages_of(topic)
    numbers = {code: at for at, code in enumerate(language_codes(topic))}
    own = _own_keywords(topic)[0]
    naming = [Phrase(text, _BIT["keywords"], len(numbers)) for word in own for text in keyword_phrases(word)]
    cues: list[Phrase] = []
    for language in languages:
        number = numbers[language.code]
        naming += [Phrase(word, 0, number) for word in listed(language.common)]
        for hazard, words in language.hazards.items():
            naming += _phrases(words, number) if topic.hazard in (hazard, ANY_HAZARD) else ()
        for phrase in _phrases(language.cues, number):
            (naming if phrase.bits in (_FILLER, _NUMBER) else cues).append(phrase)
    return _Lexicons(lexicon_of(naming), lexicon_of(cues), word_vectors().slots)


@inlined
def _tally(matches: Array, count: int, counts: Array) -> None:
    subject = sign = -_NEAR
    for at in range(count):
        start, bits = matches[at]["start"], matches[at]["bits"]
        for bit in range(len(counts)):
            counts[bit] += (bits >> bit & 1) & (counts[bit] < 255)
        if (bits & _SUBJECT and start - sign < _NEAR) or (bits & _SIGN and start - subject < _NEAR):
            counts[_DESCRIBED] = 1
        subject = matches[at]["end"] if bits & _SUBJECT else subject
        sign = matches[at]["end"] if bits & _SIGN else sign


@inlined
def _copy(text: Array, start: int, end: int, out: Array, size: int) -> int:
    """Appends to the first `size` bytes of `out`, but no second space."""
    start += start < end and text[start] == SPACE and out[size - 1] == SPACE
    for at in range(start, end):
        out[np.uint64(size)], size = text[np.uint64(at)], size + 1
    return size


@inlined
def _mark_names(spelt: Array, size: int, matches: Array, count: int, marked: Array, counts: Array) -> int:
    """Copies a spelt text with marks for the hazard's names and for numbers, and no fillers. Returns its new size."""
    marked[0], done, written = SPACE, 0, 1
    for at in range(count):
        start, end, bits = matches[at]["start"], matches[at]["end"], matches[at]["bits"]
        if not bits & (_NAMED | _FILLER | _NUMBER):
            continue
        if not is_unspaced(decode(spelt, start + (spelt[start] == SPACE))[0]):
            while spelt[start] != SPACE:
                start -= 1
            while spelt[end - 1] != SPACE:
                end += 1
            start += 1
        written, done = _copy(spelt, done, start, marked, written), max(done, end)
        if bits & _NAMED and marked[max(written - 2, 0)] != MARK:
            written = phrases.put_word(MARK, marked, written)
            counts[_MENTIONS] += counts[_MENTIONS] < 255
        elif bits & _NUMBER and marked[max(written - 2, 0)] != NUMBER:
            written = phrases.put_word(NUMBER, marked, written)
    return _copy(spelt, done, size, marked, written)


@lean_kernel
def _find(texts: Ragged, years: Array, lexicons: _Lexicons, room: _Room, out: Findings) -> None:
    spelt, origins, marked, matches, votes = room
    naming, cues, slots = lexicons
    for row in range(len(years)):
        size = phrases.spell(texts.values[texts.offsets[row] : texts.offsets[row + 1]], years[row], spelt, origins)
        found, counts = phrases.find(spelt, size, naming, matches), out.cues[row]
        phrases.vote(matches, found, naming, votes)
        while not votes[out.language[row]]:
            out.language[row] += 1
        found = phrases.keep_longest(matches, found, naming, votes)
        _tally(matches, found, counts)
        size = _mark_names(spelt, size, matches, found, marked, counts)
        _tally(matches, phrases.keep_longest(matches, phrases.find(marked, size, cues, matches), cues, votes), counts)
        out.words.offsets[row + 1] = find_words(marked, size, slots, out.words.values, out.words.offsets[row])


def find_cues(posts: pa.Table, topic: Topic) -> Findings:
    """Searches prepared posts. Without a `time`, no year is an earlier one."""
    texts, count = utf8(posts["clean"]), len(posts)
    years = np.zeros(count, np.int64)
    if "time" in posts.column_names:
        days = (flat(posts["time"].cast(pa.int64())) - _NEW_YEAR).astype("datetime64[ms]")
        years = days.astype("datetime64[Y]").astype(np.int64) + 1970
    spelt, marked = np.zeros((2, 2 * ROOM), np.uint8)
    votes = np.zeros(len(language_codes(topic)) + 1, np.int32)
    room = _Room(spelt, np.zeros(ROOM, np.int32), marked, np.zeros(ROOM, MATCH), votes)
    words = Ragged(np.empty(texts.offsets[-1] - texts.offsets[0] + 1, np.int32), np.zeros(count + 1, np.int64))
    out = Findings(np.zeros((count, CUES.itemsize), np.uint8), np.zeros(count, np.int32), words)
    _find(texts, years, _lexicons(topic), room, out)
    words = words._replace(values=words.values[: words.offsets[-1]])
    cues = out.cues.view(CUES)[:, 0]
    if pattern := _own_keywords(topic)[1]:
        cues["keywords"] |= flat(pc.match_substring_regex(posts["clean"], pattern))
    return Findings(cues, out.language, words)
