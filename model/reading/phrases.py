"""Finds thousands of phrases in a post at once.

Posts and phrases get one spelling: words between single spaces, "." for any mark that ends a clause, "0" for any
number and "1" for an earlier year. Every opening of every phrase is a key of one hash table, so that a search from
some byte of the post stops as soon as no phrase goes on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from slipwatch.model.compiled import Array, Ragged, frozen, inlined, lean_kernel, utf8, wide
from slipwatch.model.text import AT, SPACE, decode, is_ideograph, is_letter, mix, prepare_texts

#: Stands for a name of the hazard.
MARK = ord("~")
LONGEST_POST = 2000  # the bytes of a post that are read
ROOM = 4 * LONGEST_POST + 16  # spelling can put spaces round every character
_STOP, NUMBER, _EARLIER_YEAR = ord("."), ord("0"), ord("1")
_MARK_AS_LETTER = "\u02ad"  # which spelling keeps, and no language uses
_SHORT = 7  # bytes, with the spaces: so short a phrase may mean something else in another language
_OPENING_BITS = 18
_STARTS = 63  # looked at together: the bits of a positive integer
_GOLDEN = -0x61C8864680B583EB
SLOT = np.dtype([("check", "i4"), ("entry", "i4")])
_ENTRY = np.dtype([("bits", "i4"), ("next", "i4"), ("language", "i4")])
MATCH = np.dtype([("start", "i4"), ("end", "i4"), ("entry", "i4"), ("bits", "i4")])


class Phrase(NamedTuple):
    """`*` at either end lets the word go on there, and `{}` stands for a name of the hazard."""

    text: str
    bits: int  # the lists that it is in
    language: int


class Lexicon(NamedTuple):
    openings: Array  # a bit for each hash of three bytes, set if a phrase may start so
    slots: Array
    entries: Array  # those with one spelling are chained by `next`; the first is a blank


@inlined
def is_unspaced(point: int) -> bool:
    """Of a script that puts no spaces between words, or joins its endings to them: Thai to Burmese, and CJK."""
    return bool((0xE00 <= point < 0x10A0) | (0x1780 <= point < 0x1800) | is_ideograph(point))


@inlined
def put_word(byte: int, out: Array, size: int) -> int:
    size += wide(out[size - 1] != SPACE)
    out[size - 1], out[size], out[size + 1] = SPACE, byte, SPACE
    return size + 2


@inlined
def _is_digit(text: Array, at: int) -> bool:
    return bool(at < len(text) and 48 <= text[at] <= 57)


@inlined
def _put_number(text: Array, at: int, year: int, out: Array, size: int) -> tuple[int, int]:
    """Reads a number, such as "1,200" or "10:30", and writes its placeholder. Returns where both texts go on."""
    start, value, group = at, 0, 0
    while _is_digit(text, at) or (_is_digit(text, at + 1) and (text[at] == 44 or text[at] == 46 or text[at] == 58)):
        value, group = (min(10 * value + text[at] - 48, 9999), group + 1) if _is_digit(text, at) else (0, 0)
        at += 1
    # A year may be stuck to the end of a post, as in "kills 40.1975"; a longitude there follows no word.
    ends_post = at == len(text) and size > 1 and out[size - 2] >= 97
    earlier = group == 4 and (at - start == 4 or ends_post) and 1800 < value < year and value % 100 != 0
    return at, put_word(_EARLIER_YEAR if earlier else NUMBER, out, size)


@inlined
def spell(text: Array, year: int, out: Array, origins: Array) -> int:
    """Writes a folded text in the one spelling, without account names, and returns its size.

    Where `out` has the placeholder of a number or a mark, `origins` gets the byte of `text` at which that starts.
    """
    out[0], size, at, unspaced = SPACE, 1, 0, False
    while at < min(len(text), LONGEST_POST):
        point, after = decode(text, at)
        if 48 <= point <= 57:
            after, size = _put_number(text, at, year, out, size)
            origins[size - 2] = at
        elif is_letter(point):
            if is_unspaced(point) != unspaced and out[size - 1] != SPACE:
                out[size], size = SPACE, size + 1
            unspaced = is_unspaced(point)
            while point < 0x80 and after < min(len(text), LONGEST_POST) and 97 <= text[np.uint64(after)] <= 122:
                after += 1
            for byte in range(at, after):
                out[np.uint64(size)], size = text[np.uint64(byte)], size + 1
        elif point == 33 or point == 44 or point == 46 or point == 58 or point == 59 or point == 63:
            size = put_word(_STOP, out, size)
            origins[size - 2] = at
        else:
            while point == AT and after < len(text) and (97 <= text[after] <= 122 or 48 <= text[after] <= 95):
                after += 1
            size += out[size - 1] != SPACE
            out[size - 1] = SPACE
        at = after
    size += wide(out[size - 1] != SPACE)
    out[size - 1] = SPACE
    return size


@inlined
def _opening(text: Array, at: int) -> int:
    three = wide(text[np.uint64(at)]) << 16 | wide(text[np.uint64(at + 1)]) << 8 | wide(text[np.uint64(at + 2)])
    return three * _GOLDEN >> 64 - _OPENING_BITS & (1 << _OPENING_BITS) - 1


@inlined
def slot_of(slots: Array, key: int) -> tuple[int, int]:
    """Where the key is, or else a blank; and what marks it there."""
    key *= _GOLDEN
    slot, check = key >> 40 & len(slots) - 1, key >> 9 & 0x7FFFFFFF | 1
    while slots[np.uint64(slot)]["check"] != check and slots[np.uint64(slot)]["check"] != 0:
        slot = slot + 1 & len(slots) - 1
    return slot, check


@inlined
def _possible_starts(text: Array, first: int, stop: int, openings: Array) -> int:
    """A bit for each byte from `first` on at which a phrase may start. It has no branch to mispredict."""
    starts = 0
    for start in range(first, stop):
        opening = _opening(text, start)
        starts |= (openings[np.uint64(opening >> 3)] >> (opening & 7) & 1) << start - first
    return starts


@inlined
def _find_from(text: Array, start: int, size: int, slots: Array, matches: Array, count: int) -> int:
    """Appends the phrases that start here to the first `count` of `matches`, and returns their new number."""
    key = mix(mix(1, wide(text[np.uint64(start)])), wide(text[np.uint64(start + 1)]))
    for at in range(start + 2, size):
        key = mix(key, wide(text[np.uint64(at)]))
        slot = slots[np.uint64(slot_of(slots, key)[0])]
        if not slot["check"] or count == len(matches):
            break
        match = matches[np.uint64(count)]
        match["start"], match["end"], match["entry"] = start, at + 1, slot["entry"]
        count += slot["entry"] != 0
    return count


@inlined
def find(text: Array, size: int, lexicon: Lexicon, matches: Array) -> int:
    """Fills `matches` with the phrases in a spelt text, by start and then by end, and returns their number."""
    count = 0
    for first in range(0, size - 2, _STARTS):
        starts = _possible_starts(text, first, min(first + _STARTS, size - 2), lexicon.openings)
        while starts:
            count = _find_from(text, first + trailing_zeros(starts), size, lexicon.slots, matches, count)
            starts &= starts - 1
    return count


@inlined
def vote(matches: Array, count: int, lexicon: Lexicon, votes: Array) -> None:
    """Leaves 1 for the languages that most of the matches are in, and 0 for the others. The last is every language."""
    most = 0
    for language in range(len(votes)):
        votes[language] = 0
    for at in range(count):
        entry = matches[at]["entry"]
        while entry:
            language = lexicon.entries[entry]["language"]
            votes[language] += language < len(votes) - 1
            most, entry = max(most, votes[language]), lexicon.entries[entry]["next"]
    for language in range(len(votes)):
        votes[language] = votes[language] == most or language == len(votes) - 1


@inlined
def keep_longest(matches: Array, count: int, lexicon: Lexicon, votes: Array) -> int:
    """Gives each match its `bits`. Drops those inside another, and short ones of a language that the post is not in."""
    kept = 0
    for at in range(count):
        start, end, entry, bits = matches[at]["start"], matches[at]["end"], matches[at]["entry"], 0
        while entry:
            if end - start > _SHORT or votes[lexicon.entries[entry]["language"]]:
                bits |= lexicon.entries[entry]["bits"]
            entry = lexicon.entries[entry]["next"]
        if bits and (not kept or end > matches[kept - 1]["end"]):
            kept += not kept or start > matches[kept - 1]["start"]
            matches[kept - 1]["start"], matches[kept - 1]["end"], matches[kept - 1]["bits"] = start, end, bits
    return kept


@lean_kernel
def _enter(texts: Ragged, open_ends: Array, spelt: Array, origins: Array, lexicon: Lexicon) -> None:
    for entry in range(1, len(lexicon.entries)):
        end, size = spell(texts.values[texts.offsets[entry - 1] : texts.offsets[entry]], 2100, spelt, origins), 0
        for at in range(end):
            if spelt[at] != 0xAD or spelt[max(size - 1, 0)] != 0xCA:
                spelt[size], size = spelt[at], size + 1
            else:
                spelt[size - 1] = MARK
        last = max(size - 2, 0)
        while spelt[last] & 0xC0 == 0x80:
            last -= 1
        start = wide(open_ends[entry - 1, 0] or (size > 1 and is_unspaced(decode(spelt, 1)[0])))
        end, key, slot = size - (open_ends[entry - 1, 1] or is_unspaced(decode(spelt, last)[0])), 1, 0
        if end - start < 3:
            continue
        for at in range(start, end):
            key = mix(key, wide(spelt[at]))
            if at >= start + 2:
                slot, check = slot_of(lexicon.slots, key)
                lexicon.slots[slot]["check"] = check
        lexicon.entries[entry]["next"], lexicon.slots[slot]["entry"] = lexicon.slots[slot]["entry"], entry
        opening = _opening(spelt, start)
        lexicon.openings[opening >> 3] |= 1 << (opening & 7)


def lexicon_of(phrases: Sequence[Phrase]) -> Lexicon:
    """Compiles phrases for `find`. One of fewer than three bytes is left out."""
    texts = utf8(prepare_texts([phrase.text.replace("{}", f" {_MARK_AS_LETTER} ") for phrase in phrases])["clean"])
    open_ends = np.array([(phrase.text[0] == "*", phrase.text[-1] == "*") for phrase in phrases], np.bool_)
    entries = np.array([(0, 0, 0), *((phrase.bits, 0, phrase.language) for phrase in phrases)], _ENTRY)
    # Spelling at most doubles a phrase and its two spaces, so blanks remain.
    slots = np.zeros(2 << (len(texts.values) + 2 * len(phrases)).bit_length(), SLOT)
    lexicon = Lexicon(np.zeros(1 << _OPENING_BITS - 3, np.uint8), slots, entries)
    _enter(texts, open_ends.reshape(-1, 2), np.zeros(ROOM, np.uint8), np.zeros(ROOM, np.int32), lexicon)
    return Lexicon(*map(frozen, lexicon))
