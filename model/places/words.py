"""Cuts text into words, each with a key that ignores case and accents. Names and posts are cut alike."""

import unicodedata
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from slipwatch.model.compiled import Array, frozen, inlined, lean_kernel, utf8, wide

# Kinds of character. The first few also say what parts a word from the one before it: the highest one there counts.
SPACE, HYPHEN, DOT, COMMA, BRACKET, ASIDE, DASH, STOP, GIVEN = range(9)
SILENT, DIGIT, UNSPACED, CASELESS, LOWER, UPPER = range(9, 15)
#: A word's shape is the kind of its characters, or one of these.
CAPITALISED, DOTTED = 15, 16
#: The shape of a number that ends in one capital, as a highway's may: "19E". No word has the kind that it borrows.
LETTERED = SILENT
#: Stands before a name that a post carries beside its text.
GIVEN_MARK = "\x1f"

WORD = np.dtype(
    [
        ("key", "u8"),
        *[(field, "i4") for field in ("start", "end", "term")],
        *[(field, "u1") for field in ("gap", "shape", "tag")],
        ("affix", "u1"),  # the role of what was cut from it to leave a name
    ],
    align=True,
)
#: Values of `tag`.
PLAIN, OPENS_TAG, INSIDE_TAG, HANDLE = range(4)

LETTER_STEP = np.uint64(0x9E3779B97F4A7C15)
WORD_STEP = np.uint64(0xC2B2AE3D27D4EB4F)
#: Abbreviations have keys of their own, so that "WA" is not "Wa" and "US" is not "us".
CODE = np.uint64(0xA5A5A5A5A5A5A5A5)
#: And so have the endings and beginnings that are joined to a name.
AFFIX = np.uint64(0x5A5A5A5A5A5A5A5A)
AND = np.uint64(reduce(lambda key, letter: (key + letter) * int(LETTER_STEP) % (1 << 64), b"and", 0))

_PUNCTUATION = {
    HYPHEN: "-‐'’ʼʻ‘`´_",
    DOT: ".",
    COMMA: ",،，、",
    BRACKET: "([（",
    DASH: "|–—",
    STOP: ":!?\n…。！？：।",
    GIVEN: GIVEN_MARK,
}
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "IDEOGRAPHIC ITER")
_OPTIONAL_MARKS = ("COMBINING", "ARABIC", "HEBREW", "VARIATION")
# Letters whose stroke Unicode does not count as an accent, and letters that keyboards swap.
_SAME_LETTER = dict(zip("ıłøđðħəیکىة", "iloddhaيكيه", strict=True))
# In Devanagari, the differences that Latin spellings do not show, and that writers often disagree on.
_SAME_LETTER |= dict(zip("ीूईऊआटठडढणङञंशषबछ", "िुइउअतथदधननननससवच", strict=True))
_UNWRITTEN = "ा़्ँـ"


def _read_as(character: str) -> tuple[int, str]:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    for kind, members in _PUNCTUATION.items():
        if character in members:
            return kind, character
    if category == "Cf" or character in _UNWRITTEN or (category == "Mn" and name.startswith(_OPTIONAL_MARKS)):
        return SILENT, character
    if category == "Nd":
        return DIGIT, character
    if category[0] not in "LM":
        return (SPACE if character.isspace() or character in "#\\" else ASIDE), character
    if name.startswith(_UNSPACED_SCRIPTS):
        return UNSPACED, character
    bare = unicodedata.normalize("NFKD", character.casefold())[0]
    return {"Lu": UPPER, "Ll": LOWER}.get(category, CASELESS), _SAME_LETTER.get(bare, bare)


def alphabet() -> Array:
    """For each character of Unicode's basic plane, its kind above the 16 bits of the letter that it folds to."""
    read = map(_read_as, map(chr, range(0x10000)))
    return np.array([kind << 16 | ord(letter) & 0xFFFF for kind, letter in read], np.int32)


@inlined
def read_character(text: Array, at: int, letters: Array) -> tuple[int, int]:
    """The alphabet's entry for the character at `at`, and its length in bytes."""
    lead = wide(text[np.uint64(at)])
    code, size = lead, 1
    if lead >= 0xF0:
        code, size = 0xFFFD, 4  # beyond the basic plane are mostly emoji
    elif lead >= 0xE0:
        code, size = (lead & 15) << 12 | (text[at + 1] & 63) << 6 | text[at + 2] & 63, 3
    elif lead >= 0x80:
        code, size = (lead & 31) << 6 | text[at + 1] & 63, 2
    return letters[np.uint64(code)], size


@inlined
def _is_capital(byte: int) -> bool:
    return ord("A") <= byte <= ord("Z")


@inlined
def _is_small(byte: int) -> bool:
    return ord("a") <= byte <= ord("z")


@inlined
def _byte(text: Array, at: int, end: int) -> int:
    """Past the end there are only spaces."""
    return int(text[np.uint64(at)]) if at < end else 32


@inlined
def _is_initial(text: Array, at: int, end: int) -> bool:
    """Whether a dot and a lone capital come next."""
    return text[at] == ord(".") and _is_capital(_byte(text, at + 1, end)) and not 65 <= _byte(text, at + 2, end) <= 122


@inlined
def _is_escaped_ampersand(text: Array, at: int, end: int) -> bool:
    """Whether "&amp;" starts here, as in the text that several platforms give out."""
    return at + 4 < end and text[at + 1] == ord("a") and text[at + 2] == ord("m") and text[at + 4] == ord(";")


@inlined
def _is_garbled_mark(text: Array, at: int, end: int) -> bool:
    """Whether an apostrophe or the like starts here, whose UTF-8 was once read as Windows-1252 or Latin-1: "â€™"."""
    then = _byte(text, at + 2, end) << 8 | _byte(text, at + 3, end)
    return bool(text[at] == 0xC3 and text[at + 1] == 0xA2 and then in (0xE282, 0xC280))


@inlined
def _read_word(text: Array, at: int, end: int, letters: Array, in_tag: bool, word: Array) -> int:
    """Sets the key and shape of the word that starts at `at`, and returns its end."""
    key, length, capitals, previous, dotted = np.uint64(0), 0, 0, SPACE, False
    while at < end and previous != UNSPACED:
        entry, size = read_character(text, at, letters)
        kind = entry >> 16
        if kind <= SILENT:
            initial = previous == UPPER and (length == 1 or dotted) and _is_initial(text, at, end)
            if kind < SILENT and not initial:
                at += dotted and kind == DOT
                break
            at, dotted = at + size, dotted or initial
            continue
        if size > 1 and length and _is_garbled_mark(text, at, end):
            break
        if length and (in_tag or kind == UNSPACED):
            hump = kind == UPPER and (previous == LOWER or (length > 1 and _is_small(_byte(text, at + size, end))))
            if hump or kind == UNSPACED or (kind == DIGIT) != (previous == DIGIT):
                break
        key = (key + np.uint64(entry & 0xFFFF)) * LETTER_STEP
        at, length, capitals, previous = at + size, length + 1, capitals + (kind == UPPER), kind
        while kind >= LOWER and _is_small(_byte(text, at, end)):  # most bytes
            key = (key + np.uint64(text[np.uint64(at)])) * LETTER_STEP
            at, length, previous = at + 1, length + 1, LOWER
    if capitals == 1 and previous == UPPER and length > 1 and ord("0") <= text[at - 2] <= ord("9"):
        capitals, previous = 0, LETTERED
    cased = DOTTED if dotted else UPPER if capitals == length > 1 else CAPITALISED
    word["key"], word["shape"] = key, cased if capitals and previous != DIGIT else previous
    return at


@lean_kernel
def split_words(text: Array, at: int, end: int, letters: Array, words: Array) -> int:
    """Fills `words` from `text[at:end]` and returns their number.

    Links are left out, "U.S." is one word, "&" is "and", hashtags and handles are cut at their capitals, and in a
    script without spaces each character is a word.
    """
    count, gap, tag, word_end = 0, STOP, PLAIN, -1
    while at < end:
        entry, size = read_character(text, at, letters)
        byte, kind = text[np.uint64(at)], entry >> 16
        if kind > SILENT:
            word = words[np.uint64(count)]
            word_end = _read_word(text, at, end, letters, tag != PLAIN, word)
            word["start"], word["end"], word["gap"], word["tag"] = at, word_end, gap, tag
            spaced = word_end < end and text[np.uint64(word_end)] == 32
            count, at, gap = count + 1, word_end + spaced, ASIDE if spaced and tag == HANDLE else SPACE
            tag = max(tag, INSIDE_TAG) if tag and not spaced else PLAIN
        elif byte == ord("&"):
            word, word_end = words[np.uint64(count)], at + 1 + 4 * _is_escaped_ampersand(text, at, end)
            word["start"], word["end"], word["gap"], word["tag"] = at, word_end, gap, PLAIN
            word["key"], word["shape"] = AND, LOWER
            count, at, gap, tag = count + 1, word_end, SPACE, PLAIN
        elif byte == ord(":") and at == word_end and _byte(text, at + 1, end) == _byte(text, at + 2, end) == ord("/"):
            count, gap = count - 1, STOP
            while _byte(text, at, end) > 32:
                at += 1
        else:
            dash = byte == ord("-") and (at != word_end or _byte(text, at + 1, end) == 32)
            gap = max(gap, DASH if dash else SPACE if kind == SILENT else kind)
            tag = OPENS_TAG if byte == ord("#") else HANDLE if byte == ord("@") else tag if byte == ord("_") else PLAIN
            at += size
    return count


class Spelling(NamedTuple):
    """The words of many names. Name i has the words from `offsets[i]` up to `offsets[i + 1]`."""

    words: Array
    offsets: Array

    def beginnings(self) -> Array:
        """For each word, the key of its name as far as that word."""
        keys: Array = self.words["key"].copy()
        at, ends = self.offsets[:-1], self.offsets[1:]
        while len(at):
            goes_on = at + 1 < ends
            at, ends = at[goes_on] + 1, ends[goes_on]
            keys[at] += keys[at - 1] * WORD_STEP
        return keys

    def keys(self) -> Array:
        """For each name its key, which is 0 if it has no word."""
        return np.where(np.diff(self.offsets) > 0, np.append(np.uint64(0), self.beginnings())[self.offsets[1:]], 0)


def spell(names: pa.Array, letters: Array) -> Spelling:
    """Cuts all the names in one pass, as lines of one text."""
    text, offsets = utf8(names)
    lines = frozen(np.insert(text[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], ord("\n")))
    words = np.empty(len(lines), WORD)
    words = words[: split_words(lines, 0, len(lines), frozen(letters), words)]
    return Spelling(words, np.searchsorted(words["start"], offsets - offsets[0] + np.arange(len(offsets))))
