"""Finds what may be a place name in each post, and keeps it as a record with its odds and marks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import Array, binary_column, frozen, lean_kernel, utf8, whole, wide
from slipwatch.model.places import context
from slipwatch.model.places.gazetteer import Gazetteer
from slipwatch.model.places.lookup import cannot_start_name, longest_name, look_up_words
from slipwatch.model.places.name_odds import HOPELESS, bond, is_cut_short, weigh
from slipwatch.model.places.odds import TENTHS
from slipwatch.model.places.routes import routes_named
from slipwatch.model.places.words import DASH, GIVEN, GIVEN_MARK, WORD, split_words

#: `start` and `end` count bytes from the post's start, `first` and `readings` are its term's, `odds` are the log-odds
#: that a place is meant, `marks` has the bits of `context`, and `routes` those of the highways that the post names.
MENTION = np.dtype(
    [
        ("routes", "i8"),
        *[(field, "i4") for field in ("start", "end", "first")],
        ("marks", "u2"),
        ("odds", "i1"),
        ("readings", "u1"),
        ("language", "u2"),
    ]
)


def searched_text(posts: pa.Table) -> pa.Array:
    """Each post's text, and then the names in its `locations`."""
    text = whole(posts["text"])
    if "locations" not in posts.column_names or not len(pc.list_flatten(posts["locations"])):
        return text
    given = pc.binary_join(whole(posts["locations"]), GIVEN_MARK)
    return pc.binary_join_element_wise(text, given, GIVEN_MARK, null_handling="skip")


def find_mentions(gazetteer: Gazetteer, posts: pa.Table) -> pa.Array:
    """For each post, its MENTION records as bytes. They mean something only with the same gazetteer."""
    text, offsets = utf8(searched_text(posts))
    words = np.zeros(np.diff(offsets).max(initial=0) + 3, WORD)
    mentions = np.empty(offsets[-1] - offsets[0], MENTION)  # room for one a byte, of which little is ever touched
    ends = np.zeros(len(offsets), np.int32)
    _find(text, offsets, gazetteer.letters, gazetteer.terms, gazetteer.buckets, words, mentions, ends)
    return binary_column(mentions[: ends[-1]].copy().view(np.uint8), ends * np.int32(MENTION.itemsize))


def unpack(column: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """All the records of a `find_mentions` column, and where each post's begin."""
    data, offsets = utf8(column)
    return data[offsets[0] : offsets[-1]].view(MENTION), frozen((offsets - offsets[0]) // MENTION.itemsize)


@lean_kernel
def _find(
    text: Array, offsets: Array, letters: Array, terms: Array, buckets: Array, words: Array, found: Array, ends: Array
) -> None:
    total = wide(0)
    for post in range(len(offsets) - 1):
        start, end = wide(offsets[post]), wide(offsets[post + 1])
        count = split_words(text, start, end, letters, words)
        style = look_up_words(text, words, count, letters, terms, buckets)
        mentioned_up_to, beside_text, routes = wide(-1), False, routes_named(text, words, count, terms)
        for first in range(count):
            word = words[first]
            beside_text |= word["gap"] == GIVEN
            if (first <= mentioned_up_to) | cannot_start_name(word, words[first + 1], terms):
                continue
            if context.is_bearing(text, words, first):
                continue
            row, last = longest_name(words, first, count, terms, buckets)
            if not terms[row]["readings"]:
                continue
            odds, marks = weigh(words, (first, last), count, row, terms, buckets, style)
            if is_cut_short(text, wide(words[last]["end"]), end):
                odds, marks = odds - 2.5, marks | (word["gap"] == DASH) * context.HINT
            if odds < HOPELESS and not (marks & context.NAMESAKE and terms[row]["odds"] > -3 * TENTHS):
                continue
            if (
                last < 3
                and words[last]["end"] < end
                and text[words[last]["end"]] == ord(":")
                and not marks & context.SCENE
            ):
                marks |= context.LABEL
            if mentioned_up_to >= 0:
                marks |= bond(words, mentioned_up_to, first, terms, buckets)
                if marks & context.QUALIFIES:  # its state is offstage with it
                    marks |= found[total - 1]["marks"] & context.OFFSTAGE
            marks |= context.is_measured(text, words, first, terms) * context.MEASURED
            mention = found[total]
            mention["start"], mention["end"] = word["start"] - start, words[last]["end"] - start
            mention["first"], mention["readings"] = terms[row]["first"], terms[row]["readings"]
            mention["odds"], mention["marks"] = (
                max(-12, min(odds, 12)) * TENTHS,
                marks | beside_text * context.BESIDE_TEXT,
            )
            mention["language"], mention["routes"] = style.language, routes
            total, mentioned_up_to = total + 1, last
        ends[post + 1] = total
