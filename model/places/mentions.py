"""Finds what may be a place name in each post, and keeps it as a record with its odds and marks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import Array, binary_column, frozen, inlined, lean_kernel, utf8, whole, wide
from slipwatch.model.places import context
from slipwatch.model.places.context import ROAD_END
from slipwatch.model.places.gazetteer import Gazetteer
from slipwatch.model.places.lookup import cannot_start_name, longest_name, look_up_words
from slipwatch.model.places.name_odds import HOPELESS, bond, is_cut_short, weigh
from slipwatch.model.places.odds import AMERICAN, BRITISH, TENTHS
from slipwatch.model.places.respelling import may_be_misspelt, respelt
from slipwatch.model.places.routes import routes_named
from slipwatch.model.places.words import CAPITALISED, DASH, GIVEN, GIVEN_MARK, WORD, split_words

#: `start` and `end` count bytes from the post's start, `first` and `readings` are its term's, `odds` are the log-odds
#: that a place is meant, `marks` has the bits of `context`, and `routes` those of the highways that the post names.
MENTION = np.dtype(
    [
        ("routes", "i8"),
        *[(field, "i4") for field in ("start", "end", "first")],
        ("marks", "u4"),
        ("odds", "i1"),
        ("readings", "u1"),
        ("language", "u2"),
    ]
)
#: The least odds of a name in a list of counties or the like.
_LISTED = 1.0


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


@inlined
def _tied(marks: int, previous: int) -> int:
    """With the marks that a name takes over from the one before it."""
    if marks & context.QUALIFIES:  # its state is offstage with it
        return marks | previous & context.OFFSTAGE
    is_other_end = marks & context.ADJOINS and marks & context.LONGER and previous & ROAD_END == ROAD_END
    return marks & ~context.LONGER | ROAD_END if is_other_end else marks


@lean_kernel
def _find(
    text: Array, offsets: Array, letters: Array, terms: Array, buckets: Array, words: Array, found: Array, ends: Array
) -> None:
    total = wide(0)
    for post in range(len(offsets) - 1):
        start, end = wide(offsets[post]), wide(offsets[post + 1])
        count = split_words(text, start, end, letters, words)
        style = look_up_words(text, words, count, letters, terms, buckets)
        routes, is_american = routes_named(text, words, count, terms)
        language = style.language | AMERICAN * (is_american and style.english and not style.language & BRITISH)
        mentioned_up_to, beside_text, is_listed = wide(-1), False, False
        for first in range(count):
            word = words[first]
            beside_text |= word["gap"] == GIVEN
            is_doubtful = may_be_misspelt(words, first, terms)
            if (first <= mentioned_up_to) | (cannot_start_name(word, words[first + 1], terms) & (not is_doubtful)):
                continue
            if context.is_bearing(text, words, first):
                continue
            row, last = longest_name(words, first, count, terms, buckets)
            is_respelt = not terms[row]["readings"] and is_doubtful
            row = respelt(text, word, terms, buckets) if is_respelt else row
            if not terms[row]["readings"] or context.is_side_of_town(words, first, last, row, terms):
                continue
            odds, marks = weigh(words, (first, last), count, row, terms, buckets, style)
            follows_listed = is_listed and first <= mentioned_up_to + 2
            is_listed = context.is_in_list_of_divisions(text, words, last, terms)
            if (is_listed or follows_listed) and word["shape"] == CAPITALISED and not terms[row]["role"]:
                odds, marks = max(odds, _LISTED), marks | context.DIVISION
            marks |= is_respelt * context.RESPELT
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
            if follows_listed:  # its comma parts no address
                marks &= ~context.CLOSES
            elif mentioned_up_to >= 0:
                marks = _tied(marks | bond(words, mentioned_up_to, first, terms, buckets), found[total - 1]["marks"])
            marks |= context.is_measured(text, words, first, terms) * context.MEASURED
            mention = found[total]
            mention["start"], mention["end"] = word["start"] - start, words[last]["end"] - start
            mention["first"], mention["readings"] = terms[row]["first"], terms[row]["readings"]
            mention["odds"], mention["marks"] = (
                max(-12, min(odds, 12)) * TENTHS,
                marks | beside_text * context.BESIDE_TEXT,
            )
            mention["language"], mention["routes"] = language, routes
            total, mentioned_up_to = total + 1, last
        ends[post + 1] = total
