"""Puts text of any script into one spelling, and notes what that hides: its shape, and what it is a copy of."""

import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa

from slipwatch.model.compiled import Array, binary_column, frozen, inlined, lean_kernel, utf8

SPACE, AT = ord(" "), ord("@")
_DROP = 0
_FOLDED = 0x3100  # later characters have no case or accents
#: Letters that writers use for one another, in Turkish, Arabic and Devanagari; and two marks that they leave out.
_VARIANTS = dict(zip("ıأإآةىёँ\u0958\u0959\u095a\u095b\u095c\u095d\u095e", map(ord, "iاااهيеंकखगजडढफ"), strict=True))
_VARIANTS |= {"\u0640": _DROP, "\u093c": _DROP}
_COPY_LETTERS = 64  # a repost is often cut short, so only its opening is compared

(
    _ALWAYS,
    _LINK,
    _DIGITS,
    _MANY_DIGITS,
    _REPOST,
    _QUOTE,
    _REPLY,
    _MENTION,
    _HASHTAG,
    _MANY_HASHTAGS,
    _EXCLAIMS,
    _ASKS,
    _COLON,
    _PICTURE,
    _CAPITALS,
    _LENGTH,
) = (*range(15), 18)
SHAPES = _LENGTH + 5


def prepare(posts: pa.Table) -> pa.Table:
    """Adds `clean` (folded text without links), `shape` (a bit for each trait) and `copy` (the same for reposts).

    >>> posts = prepare(pa.table({"text": ["Déslave  en VÍA http://t.co/x", "RT @a: deslave en via!"]}))
    >>> posts["clean"].to_pylist()
    ['deslave en via', 'rt @a: deslave en via!']
    >>> len(set(posts["copy"].to_pylist()))
    1
    """
    (text, offsets), count = utf8(posts["text"]), len(posts)
    values, ends = np.empty(offsets[-1] - offsets[0], np.uint8), np.zeros(count + 1, np.int32)
    shapes, copies = np.empty(count, np.int32), np.empty(count, np.int64)
    _prepare(text, offsets, _folding(), np.zeros(129, np.int32), (values, ends, shapes, copies))
    return (
        posts.append_column("clean", binary_column(values[: ends[-1]], ends).view(pa.string()))
        .append_column("shape", pa.array(shapes))
        .append_column("copy", pa.array(copies))
    )


def prepare_texts(texts: list[str]) -> pa.Table:
    return prepare(pa.table({"text": pa.array(texts, pa.string())}))


@cache
def _folding() -> Array:
    return frozen(np.array([_fold(chr(point)) for point in range(_FOLDED)], np.uint16))


def _fold(char: str) -> int:
    """Never to more bytes than it had, so that the output fits in the input's size."""
    kind = unicodedata.category(char)
    if char in _VARIANTS:
        return _VARIANTS[char]
    if kind == "Cf" or "\u0300" <= char <= "\u036f" or "\u064b" <= char <= "\u0652":  # invisible; accents; vowels
        return _DROP
    if kind[0] in "CZ":
        return SPACE
    if char.isascii():
        return ord(char.lower())
    if kind[0] == "P":
        return ord("'" if char in "‘’" else '"' if kind in ("Pi", "Pf") else "-" if kind == "Pd" else ".")
    if kind == "Nd":
        return ord(str(unicodedata.digit(char)))
    base = (unicodedata.normalize("NFD", char) if char < "\u0400" or "\u1e00" <= char < "\u2000" else char)[0].lower()
    return ord(base) if len(base) == 1 and len(base.encode()) <= len(char.encode()) else ord(char)


@inlined
def decode(text: Array, at: int) -> tuple[int, int]:
    """The character that starts at a byte of valid UTF-8, and where the next one starts."""
    point = int(text[at])
    if point < 0x80:
        return point, at + 1
    size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0xFF >> (size + 1)
    for later in range(at + 1, at + size):
        point = point << 6 | text[later] & 0x3F
    return point, at + size


@inlined
def _encode(point: int, out: Array, at: int) -> int:
    if point < 0x80:
        out[at] = point
        return at + 1
    size = 2 if point < 0x800 else 3 if point < 0x10000 else 4
    out[at] = (0xFF00 >> size) & 0xFF | point >> 6 * (size - 1)
    for later in range(1, size):
        out[at + later] = 0x80 | point >> 6 * (size - 1 - later) & 0x3F
    return at + size


@inlined
def is_picture(point: int) -> bool:
    return 0x2190 <= point < 0x2E80 or 0x1F000 <= point < 0x20000 or 0xFE00 <= point < 0xFE10


@inlined
def is_letter(point: int) -> bool:
    """Of folded text. Digits count."""
    if point < 0x80:
        return (97 <= point <= 122) | (48 <= point <= 57)
    return point >= 0xC0 and not is_picture(point)


@inlined
def is_ideograph(point: int) -> bool:
    """Chinese, Japanese or Korean, where one or two characters make a word."""
    return ((point >= 0x3040) & (point < 0xD800)) | ((point >= 0x20000) & (point < 0x40000))


@inlined
def mix(digest: int, point: int) -> int:
    """One step of FNV-1a, in wrapping 64-bit arithmetic."""
    return (digest ^ point) * 0x100000001B3


@inlined
def _skip(text: Array, at: int, end: int) -> int:
    """Past the link, or the name of the HTML entity, that starts here."""
    stop = at + 1
    if text[at] == 38:  # "&amp;"
        while stop < min(end, at + 6) and 97 <= text[stop] <= 122:
            stop += 1
        return stop + 1 if at + 2 < stop < end and text[stop] == 59 else at
    if at + 5 < end and text[at + 1] == 116 and text[at + 2] == 116 and text[at + 3] == 112:  # "http"
        if text[at + 4] != 58 and text[at + 5] != 58:
            return at
        while stop < end and SPACE < text[stop] < 0x80:
            stop += 1
        return stop
    return at


@lean_kernel
def _prepare(text: Array, offsets: Array, folding: Array, seen: Array, columns: tuple[Array, ...]) -> None:
    """`seen` is room to count a post's ASCII characters, and then its pictures."""
    (out, ends, shapes, copies), size = columns, 0
    for row in range(len(shapes)):
        at, end, last, capitals, link = int(offsets[row]), int(offsets[row + 1]), SPACE, 0, False
        for point in range(len(seen)):
            seen[point] = 0
        while at < end:
            if (text[at] == 38) | ((text[at] == 104) & (text[min(at + 1, end - 1)] == 116)):
                past = _skip(text, at, end)
                if past > at:
                    link, at = link or text[at] == 104, past
                    continue
            point, at = decode(text, at)
            capitals += 65 <= point <= 90
            if point < _FOLDED:
                point = int(folding[point])
            elif 0xFF01 <= point <= 0xFF5E:  # full-width ASCII
                point = int(folding[point - 0xFEE0])
            if (point == _DROP) | ((point == SPACE) & (last == SPACE)):
                continue
            if point < 0x80:
                seen[point] += 1
            elif is_picture(point):
                seen[128] += 1
            size, last = _encode(point, out, size), point
        if size > ends[row] and last == SPACE:
            size -= 1
        ends[row + 1] = size
        copies[row], repost_at = _fingerprint(out, int(ends[row]), size)
        reply = size > ends[row] and out[ends[row]] == AT
        shapes[row] = _shape(seen, size - ends[row], capitals, link, reply, repost_at)


@inlined
def _shape(seen: Array, length: int, capitals: int, link: bool, reply: bool, repost_at: int) -> int:
    digits, capital_share = 0, capitals / (length + 1)
    for digit in range(48, 58):
        digits += seen[digit]
    return int(
        1 << _ALWAYS
        | link << _LINK
        | (digits > 0) << _DIGITS
        | (digits > 3) << _MANY_DIGITS
        | (repost_at == 0) << _REPOST
        | (repost_at > 0) << _QUOTE
        | reply << _REPLY
        | (seen[AT] > (repost_at >= 0)) << _MENTION
        | (seen[35] > 0) << _HASHTAG
        | (seen[35] > 2) << _MANY_HASHTAGS
        | (seen[33] > 0) << _EXCLAIMS
        | (seen[63] > 0) << _ASKS
        | (seen[58] > (repost_at >= 0)) << _COLON
        | (seen[128] > 0) << _PICTURE
        | 1 << (_CAPITALS + (capital_share > 0.04) + (capital_share > 0.1) + (capital_share > 0.35))
        | 1 << (_LENGTH + min(max(length - 15, 0) // 25, 4))
    )


@inlined
def _fingerprint(clean: Array, start: int, end: int) -> tuple[int, int]:
    """Hashes the opening letters of what was reposted, without account names. Also gives where "rt @" is, or -1."""
    digest, letters, in_name, repost_at = 0, 0, False, -1
    for at in range(start, end):
        byte = int(clean[at])
        if byte == AT:
            in_name = True
            marked = at - start >= 3 and clean[at - 3] == 114 and clean[at - 2] == 116 and clean[at - 1] == SPACE
            if marked and (at - start == 3 or not is_letter(clean[at - 4])):
                digest, letters, repost_at = 0, 0, at - 3 - start if repost_at < 0 else repost_at
            continue
        letter = (byte >= 0x80) | (97 <= byte <= 122) | (48 <= byte <= 57)
        in_name &= (letter & (byte < 0x80)) | (byte == 95)
        counts = letter & (not in_name) & (letters < _COPY_LETTERS)
        digest = mix(digest + 1, byte) if counts else digest
        letters += counts
    return digest, repost_at
