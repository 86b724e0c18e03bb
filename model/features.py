"""A post as a sparse vector: hashed character 3- to 5-grams, words and pairs of words at unit length, and its shape."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy import uint32 as u32

from slipwatch.model.compiled import Array, flat, frozen, inlined, lean_kernel, utf8
from slipwatch.model.text import SHAPES, SPACE, decode, is_ideograph

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BITS = 18
GRAMS = 1 << _BITS
FEATURES = GRAMS + SHAPES
SHAPE_VALUE = 0.15
DIMENSIONS = 256
_LONGEST = 2000  # characters of a post that count
_MOST_GRAMS = 5 * (_LONGEST + 2)
_LEAD = 4  # characters that come before an n-gram's last
_MIX = u32(0x9E3779B1)  # 2**32 / phi, for multiplicative hashing
_PRIMES = u32(2654435789), u32(2246822537), u32(3266489939), u32(668265289), u32(374761411)


class Texts(NamedTuple):
    clean: Array
    offsets: Array
    shapes: Array


def texts_of(posts: pa.Table) -> Texts:
    """The columns that the kernels read, of posts that `text.prepare` has seen."""
    return Texts(*utf8(posts["clean"]), flat(posts["shape"]))


class GramBuffers(NamedTuple):
    """Room for one post: its features' `slots`, its characters after four blanks, and its words."""

    slots: Array
    points: Array
    words: Array


def new_gram_buffers() -> GramBuffers:
    """Makes room for one call of a kernel."""
    return GramBuffers(np.empty(_MOST_GRAMS, u32), np.zeros(_LONGEST + _LEAD + 1, u32), np.zeros(_LONGEST, u32))


@inlined
def _read_points(text: Array, points: Array) -> int:
    """Writes the characters between two spaces, all digits alike. Returns their number, less the first space."""
    size, high = min(len(text), _LONGEST), 0
    for at in range(size):
        points[_LEAD + at] = text[at]
        high |= text[at]
    if high >= 0x80:
        size = at = 0
        while at < len(text) and size < _LONGEST:
            points[_LEAD + size], at = decode(text, at)
            size += 1
    for at in range(_LEAD, _LEAD + size):
        points[at] = u32(48) if u32(points[at] - u32(48)) < u32(10) else points[at]
    points[_LEAD - 1] = points[_LEAD + size] = SPACE
    return size + 1


@inlined
def _slot(digest: u32) -> int:
    return int(u32(u32(digest ^ u32(digest >> u32(15))) * _MIX) >> u32(32 - _BITS))


@inlined
def _hash_characters(points: Array, threes: Array, fours: Array, fives: Array) -> None:
    """Hashes the 3- to 5-grams, or for an ideograph the 1- to 3-grams. No step waits for another."""
    for at in range(len(threes)):
        last = points[at + _LEAD]
        one = u32(last * _PRIMES[0])
        two = u32(one + points[at + 3] * _PRIMES[1])
        three = u32(two + points[at + 2] * _PRIMES[2])
        four = u32(three + points[at + 1] * _PRIMES[3] + u32(1))
        five = u32(four + points[at] * _PRIMES[4] + u32(1))
        short = is_ideograph(last)
        threes[at], fours[at], fives[at] = _slot(three), _slot(one if short else four), _slot(two if short else five)


@inlined
def _hash_words(points: Array, words: Array, slots: Array) -> int:
    """Hashes each word twice, and with the one before it. It has no branches, as a word's end cannot be predicted."""
    count, word = 1, u32(0)
    for point in points:
        letter = (
            (u32(point - u32(97)) < u32(26)) | (point == 48) | ((point >= 0xC0) & (u32(point - u32(0x2190)) > 0xCF0))
        )
        words[np.uint64(count)] = word
        count += (word != 0) & (not letter)
        word = u32(u32(word * u32(129) + point) * u32(letter))
    for at in range(count - 1):
        own = u32(words[at + 1] * _PRIMES[3])
        slots[3 * at] = slots[3 * at + 1] = _slot(own)
        slots[3 * at + 2] = _slot(u32(own + words[at] * _PRIMES[4] + u32(1)))
    return 3 * (count - 1)


@inlined
def hash_grams(clean: Array, start: int, end: int, buffers: GramBuffers) -> int:
    """Fills the buffers' slots with one post's features, and returns their number, a multiple of three."""
    slots, points, words = buffers
    size = _read_points(clean[start:end], points)
    _hash_characters(points, slots[:size], slots[size : 2 * size], slots[2 * size : 3 * size])
    return 3 * size + _hash_words(points[_LEAD : _LEAD + size], words, slots[3 * size :])


@lean_kernel
def _margins(texts: Texts, weights: Array, buffers: GramBuffers, out: Array) -> None:
    (clean, offsets, shapes), slots = texts, buffers.slots
    for row in range(len(shapes)):
        count = hash_grams(clean, int(offsets[row]), int(offsets[row + 1]), buffers)
        grams = shape = np.float32(0)
        for at in range(count // 3):
            grams += weights[slots[3 * at]] + weights[slots[3 * at + 1]] + weights[slots[3 * at + 2]]
        for bit in range(SHAPES):
            shape += weights[GRAMS + bit] * np.float32(shapes[row] >> bit & 1)
        out[row] = grams / np.sqrt(count) + SHAPE_VALUE * shape


def margins(posts: pa.Table, weights: Array) -> Array:
    """Each post's dot product with one `float32` weight per feature."""
    out = np.empty(len(posts), np.float32)
    _margins(texts_of(posts), frozen(weights), new_gram_buffers(), out)
    return out


@lean_kernel
def _sparse_rows(texts: Texts, buffers: GramBuffers, values: Array, columns: Array, ends: Array) -> None:
    clean, offsets, shapes = texts
    for row in range(len(shapes)):
        count = hash_grams(clean, int(offsets[row]), int(offsets[row + 1]), buffers)
        size = ends[row] + count
        for at in range(count):
            values[ends[row] + at], columns[ends[row] + at] = 1 / np.sqrt(count), buffers.slots[at]
        for bit in range(SHAPES):
            if shapes[row] >> bit & 1:
                values[size], columns[size] = SHAPE_VALUE, GRAMS + bit
                size += 1
        ends[row + 1] = size


def _rows(posts: pa.Table) -> tuple[Array, Array, Array]:
    """The value and the column of each feature as it occurs, and where each post's begin."""
    texts = texts_of(posts)
    room = 5 * int(texts.offsets[-1] - texts.offsets[0]) + (6 + SHAPES) * len(posts)
    values, columns, ends = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(posts) + 1, np.int64)
    _sparse_rows(texts, new_gram_buffers(), values, columns, ends)
    return values[: ends[-1]], columns[: ends[-1]], ends.astype(np.int32)


def listed(posts: pa.Table) -> "csr_array":
    """The same vectors as a matrix, in which an n-gram has an entry each time it occurs. That does for products."""
    from scipy.sparse import csr_array

    return csr_array(_rows(posts), shape=(len(posts), FEATURES))


def matrix(posts: pa.Table) -> "csr_array":
    """The posts' vectors as a sparse matrix, with one entry for each feature."""
    rows = listed(posts)
    rows.sum_duplicates()
    return rows


@lean_kernel
def _fold(texts: Texts, buffers: GramBuffers, out: Array) -> None:
    clean, offsets, shapes = texts
    for row in range(len(shapes)):
        for slot in buffers.slots[: hash_grams(clean, int(offsets[row]), int(offsets[row + 1]), buffers)]:
            out[row, slot % DIMENSIONS] += 1 if slot // DIMENSIONS % 2 else -1


def dense(posts: pa.Table) -> Array:
    """A random projection of the n-grams, at unit length. It stands in for LITMUS's word2vec, and needs no download."""
    out = np.zeros((len(posts), DIMENSIONS), np.float32)
    _fold(texts_of(posts), new_gram_buffers(), out)
    out /= np.maximum(np.sqrt(np.einsum("pd,pd->p", out, out)), 1)[:, None]
    return out
