"""Finds what may be a place name in each post, and weighs it by its spelling and its neighbours."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import Array, binary_column, frozen, inlined, lean_kernel, utf8, whole, wide
from slipwatch.model.places import context, cues
from slipwatch.model.places.context import Style, touches
from slipwatch.model.places.gazetteer import BUCKET_SHIFT, SEQUEL_SHIFT, Gazetteer
from slipwatch.model.places.odds import AMERICAN, ENGLISH, LANGUAGES, TENTHS
from slipwatch.model.places.routes import routes_named
from slipwatch.model.places.words import (
    AFFIX,
    BRACKET,
    CAPITALISED,
    CASELESS,
    CODE,
    COMMA,
    DASH,
    DOTTED,
    GIVEN,
    GIVEN_MARK,
    HANDLE,
    HYPHEN,
    INSIDE_TAG,
    LETTER_STEP,
    LOWER,
    OPENS_TAG,
    PLAIN,
    SILENT,
    STOP,
    UNSPACED,
    UPPER,
    WORD,
    WORD_STEP,
    read_character,
    split_words,
)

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

#: Below these odds, support from other places or from memory could hardly make a mention count.
_HOPELESS = -4.5
_LANGUAGE_COUNT = len(LANGUAGES)
_LETTER_STEP_BACK = np.uint64(pow(int(LETTER_STEP), -1, 1 << 64))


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
def _look_up(key: np.uint64, terms: Array, buckets: Array) -> int:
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
                left = _look_up(head, terms, buckets)
                name = _look_up(head ^ CODE, terms, buckets) if cut == 2 else left
                role = terms[_look_up(tail, terms, buckets)]["role"] if terms[name]["readings"] else cues.NO_ROLE
                if cues.AFTER[role] >= 1 and role not in (cues.PARTICLE, cues.IN_AFTER):
                    word["term"], word["end"], word["tag"], word["affix"] = name, at, INSIDE_TAG, role
                    return
                if terms[left]["role"] and cut > 3:
                    name = _look_up(tail, terms, buckets)
                    if terms[name]["readings"] and cues.BEFORE[terms[left]["role"]] > 0:
                        word["term"], word["start"], word["tag"] = name, at, INSIDE_TAG
                        return
            if cut >= 3 and size - cut <= 4:
                role = terms[_look_up(tail ^ AFFIX, terms, buckets)]["role"]
                if (
                    role
                    and role != cues.PREFIX
                    and _fits_affix(terms[_look_up(head, terms, buckets)], word, terms[word["term"]])
                ):
                    word["term"], word["key"], word["end"], word["affix"] = (
                        _look_up(head, terms, buckets),
                        head,
                        at,
                        role,
                    )
                    return
            if (
                1 <= cut <= 2
                and word["shape"] == CASELESS
                and terms[_look_up(head ^ AFFIX, terms, buckets)]["role"] == cues.PREFIX
            ):
                name = _look_up(tail, terms, buckets)
                if _fits_affix(terms[name], word, terms[word["term"]]) or (
                    terms[name]["sequels"] and not terms[name]["readings"]
                ):
                    word["term"], word["key"], word["start"] = name, tail, at
                    return
            head, shift, cut = (head + np.uint64(entry & 0xFFFF)) * LETTER_STEP, shift * _LETTER_STEP_BACK, cut + 1
        at += step


@inlined
def _spelling_odds(word: Array, term: Array, style: Style) -> float:
    """A small first letter counts against a name, and more so if it is an ordinary word."""
    ordinary = float(term["ordinary"] / TENTHS)
    if word["shape"] == LOWER:
        return -1.8 * ordinary - (0.5 if word["tag"] != PLAIN else 2.3 if style.has_capitals or style.english else 1.3)
    if word["shape"] == DOTTED:
        return 2.0
    if (
        word["shape"] == CAPITALISED
        and style.sentence_case
        and not context.opens_sentence(word)
        and word["tag"] == PLAIN
    ):
        return -0.5 * ordinary
    return -0.9 * ordinary + (0.4 if word["tag"] == OPENS_TAG else -0.3)


@inlined
def _phrase_odds(words: Array, first: int, last: int, terms: Array, style: Style) -> float:
    """Ordinary words seldom have capitals twice in a row ("Long Beach"), and a name seldom ends in a small word."""
    word, end = words[first], words[last]
    if word["shape"] != CAPITALISED or word["tag"] != PLAIN or first == last:
        return 0.0
    if end["shape"] == LOWER:
        term = terms[end["term"]]
        return -2.0 if term["ordinary"] > 2 * TENTHS and term["role"] != cues.DIVISION else 0.0
    return 2.0 * style.sentence_case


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
def _look_up_words(text: Array, words: Array, count: int, letters: Array, terms: Array, buckets: Array) -> Style:
    """Gives each word its term."""
    small = capitalised = upper = english = capitals = american = 0
    for at in range(count):
        words[at]["term"], words[at]["affix"] = _look_up(words[at]["key"], terms, buckets), cues.NO_ROLE
    for at in range(count):
        word = words[at]
        term = terms[word["term"]]
        american |= term["languages"] & AMERICAN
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
    language = ENGLISH | american if english >= 0 else _language(words, count, terms)
    return Style(small >= capitalised + upper, upper > small + capitalised, english >= 0, capitals > 0, language)


@inlined
def _may_continue(term: Array, after: Array) -> bool:
    """Saves looking up most pairs of words, which would each miss the processor's cache."""
    return bool(np.uint64(term["sequels"]) >> (after["key"] >> SEQUEL_SHIFT) & np.uint64(1))


@inlined
def _cannot_start_name(word: Array, after: Array, terms: Array) -> bool:
    """Spares most words any further work, and does so without a branch."""
    term, next_term = terms[word["term"]], terms[after["term"]]
    prose = (word["shape"] == LOWER) & (term["ordinary"] > 2.5 * TENTHS) & (word["gap"] != GIVEN)
    ends = (not _may_continue(term, after)) | (prose & (next_term["ordinary"] > 2.5 * TENTHS))
    maybe_code = (word["shape"] == UPPER) | (word["shape"] == DOTTED) | (word["gap"] == COMMA)
    return bool(ends & ((term["readings"] == 0) | (prose & (term["odds"] < -TENTHS))) & (not maybe_code))


@inlined
def _code(word: Array, terms: Array, buckets: Array) -> int:
    """The term of the abbreviation that a word spells, or 0."""
    code = _look_up(word["key"] ^ CODE, terms, buckets)
    return code if terms[code]["readings"] else 0


@inlined
def _is_state(word: Array, terms: Array, buckets: Array) -> bool:
    """Whether it is the code of a state or the like, with no comma before it: "Helena MT"."""
    is_pair = word["shape"] == UPPER and word["end"] - word["start"] == 2
    return bool(is_pair and touches(word) and _code(word, terms, buckets))


@inlined
def _longest_name(words: Array, first: int, count: int, terms: Array, buckets: Array) -> tuple[int, int]:
    """The term and the last word of the longest name that starts at a word."""
    word = words[first]
    key, row, last, size = word["key"], wide(word["term"]), first, word["end"] - word["start"]
    found, found_last = row, first
    # After a town and a comma, a state's code is often written as a word: "Augusta, Me."
    as_word = size == 2 and word["gap"] == COMMA and word["shape"] == CAPITALISED and not touches(words[first + 1])
    if as_word or (word["shape"] in (UPPER, DOTTED) and size <= 5):
        found = _code(word, terms, buckets) or found
    while last + 1 < count and _may_continue(terms[row], words[last + 1]):
        last += 1
        if not touches(words[last]) and not context.follows_abbreviation(words[last - 1], words[last]):
            break
        if words[last]["shape"] == UNSPACED and words[last]["start"] != words[last - 1]["end"]:
            break
        if word["shape"] != UPPER and _is_state(words[last], terms, buckets):
            break  # "Boulder CO" is in Colorado, and is no county
        key = key * WORD_STEP + words[last]["key"]
        row = _look_up(key, terms, buckets)
        if terms[row]["readings"]:
            found, found_last = row, last
    return found, found_last


@inlined
def _is_cut_short(text: Array, at: int, end: int) -> bool:
    """Whether an ellipsis and then a link or nothing come next, as where a long post was cut: "La Pinta... http"."""
    at += at < end and text[at] == ord(" ")
    dots = at + 2 < end and text[at] == text[at + 1] == text[at + 2] == ord(".")
    ellipsis = at + 2 < end and text[at] == 0xE2 and text[at + 1] == 0x80 and text[at + 2] == 0xA6
    link = at + 8 < end and text[at + 4] == ord("h") and text[at + 5] == text[at + 6] == ord("t")
    return bool((dots or ellipsis) and (link or at + 3 == end))


@inlined
def _ending(words: Array, last: int, terms: Array, buckets: Array) -> int:
    """The role of what is joined to the end of a name, with an apostrophe ("Rize'de") or without."""
    after = words[last + 1]
    if (
        after["gap"] == HYPHEN
        and after["shape"] == LOWER
        and words[last]["shape"] >= UPPER
        and words[last + 2]["gap"] != HYPHEN
    ):
        return wide(terms[_look_up(after["key"] ^ AFFIX, terms, buckets)]["role"])
    return wide(words[last]["affix"])


@inlined
def _indirection(words: Array, first: int, last: int, row: int, terms: Array, style: Style) -> int:
    """Marks a name that stands in a handle, a hashtag or a road's number, or is an adjective."""
    word, after = words[first], words[last + 1]
    role = max(terms[after["term"]]["role"] * touches(after), word["affix"])
    brief = word["end"] - word["start"] <= 2 or word["shape"] == DOTTED  # two letters stand for many things
    if word["tag"] == HANDLE:
        return context.HINT
    if brief and word["gap"] != COMMA and context.names_road(words, last, terms):
        return context.INDIRECT if style.english else context.HINT
    if terms[row]["role"] == cues.ADJECTIVE and not (after["gap"] == COMMA and after["shape"] == UPPER):
        return context.INDIRECT if cues.DIVISION <= role <= cues.HAZARD else context.HINT
    if role == cues.WEATHER_TAG and word["tag"] != PLAIN:
        return context.INDIRECT
    if word["tag"] == INSIDE_TAG or (word["tag"] == OPENS_TAG and context.goes_on_tag(words[last], after)):
        return context.HINT if brief and role != cues.HAZARD else context.INDIRECT | context.LABEL
    return context.LABEL if word["tag"] == OPENS_TAG else 0


@inlined
def _weigh(
    words: Array, span: tuple[int, int], count: int, row: int, terms: Array, buckets: Array, style: Style
) -> tuple[float, int]:
    """The odds and marks of the term `row`, spelt by the words from the first of `span` to the last."""
    (first, last), term = span, terms[row]
    word = words[first]
    odds = (term["odds"] if style.english else term["foreign_odds"]) / TENTHS + _spelling_odds(word, term, style)
    odds += _phrase_odds(words, first, last, terms, style)
    # Whatever else a word means, what follows it after a comma may bear it out as a town: "at Hope, Idaho".
    after = words[last + 1]
    goes_on = after["shape"] >= UPPER if after["gap"] in (COMMA, BRACKET) else _is_state(after, terms, buckets)
    opens_address = word["shape"] == CAPITALISED and goes_on
    odds = max(odds, -3.0) if opens_address and term["role"] == cues.NO_ROLE else odds
    if odds < _HOPELESS - 3 and word["gap"] != GIVEN:
        return odds, 0
    from_before, marks = context.read_before(words, first, terms, style)
    from_after, after_marks = context.read_after(words, last, row, terms, style)
    ending = _ending(words, last, terms, buckets)
    if ending:
        from_after, after_marks = cues.AFTER[ending], (ending == cues.IN_AFTER) * context.SCENE
    odds, marks = (
        odds + from_before + from_after,
        marks | after_marks | _indirection(words, first, last, row, terms, style),
    )
    if word["tag"] == HANDLE:  # the account of a place's office or newspaper
        marks &= ~(context.LONGER | context.STREET)
    if marks & context.SCENE:
        marks &= ~context.LABEL
    if word["gap"] == GIVEN:
        odds = max(odds, 2.5)
    is_code = term["key"] == word["key"] ^ CODE
    closes = first > 0 and word["gap"] in (COMMA, BRACKET) and context.ends_phrase(words, last)
    marks |= closes * context.CLOSES
    if is_code and terms[word["term"]]["role"] == cues.AGENCY:
        odds -= 6
    elif is_code and closes and words[first - 1]["shape"] >= UPPER:
        odds = max(odds, 1.0 if word["shape"] != CAPITALISED else -0.5)
    elif is_code and touches(after) and terms[after["term"]]["role"] == cues.HIGHWAY:  # "#ORHwy6"
        odds = max(odds, 3.0)
    elif is_code and first > 0 and words[first - 1]["shape"] == CAPITALISED and _is_state(word, terms, buckets):
        odds = max(odds, -1.5)
    elif is_code and style.shouts:
        odds -= 2
    if context.is_dateline(words, first, last, count, terms, style):
        odds, marks = odds + 1, marks | context.DATELINE | context.SETTLEMENT
    return odds, marks | context.read_credit(words, first, last, terms)


@inlined
def _bond(words: Array, previous: int, first: int, terms: Array, buckets: Array) -> int:
    """Marks a name's tie to the one that ends at the word `previous`: "Kern Co, CA", "Oso town in Washington"."""
    at = previous + 1
    while at < first and touches(words[at]) and cues.DIVISION <= terms[words[at]["term"]]["role"] <= cues.SETTLEMENT:
        at += 1
    if at == first:
        is_state = words[previous]["shape"] == CAPITALISED and _is_state(words[at], terms, buckets)
        return (
            context.QUALIFIES
            if is_state or words[at]["gap"] in (COMMA, BRACKET)
            else context.ADJOINS * touches(words[at])
        )
    role = terms[words[at]["term"]]["role"]
    named = at == first - 1 and role in (cues.IN, cues.NEAR, cues.OF, cues.DIVISION) and words[at]["gap"] <= COMMA
    return context.QUALIFIES if named and words[first]["gap"] < COMMA else 0


@lean_kernel
def _find(
    text: Array, offsets: Array, letters: Array, terms: Array, buckets: Array, words: Array, found: Array, ends: Array
) -> None:
    total = wide(0)
    for post in range(len(offsets) - 1):
        start, end = wide(offsets[post]), wide(offsets[post + 1])
        count = split_words(text, start, end, letters, words)
        style = _look_up_words(text, words, count, letters, terms, buckets)
        mentioned_up_to, beside_text, routes = wide(-1), False, routes_named(text, words, count, terms)
        for first in range(count):
            word = words[first]
            beside_text |= word["gap"] == GIVEN
            if (first <= mentioned_up_to) | _cannot_start_name(word, words[first + 1], terms):
                continue
            row, last = _longest_name(words, first, count, terms, buckets)
            if not terms[row]["readings"]:
                continue
            odds, marks = _weigh(words, (first, last), count, row, terms, buckets, style)
            if _is_cut_short(text, wide(words[last]["end"]), end):
                odds, marks = odds - 2.5, marks | (word["gap"] == DASH) * context.HINT
            if odds < _HOPELESS and not (marks & context.NAMESAKE and terms[row]["odds"] > -3 * TENTHS):
                continue
            if (
                last < 3
                and words[last]["end"] < end
                and text[words[last]["end"]] == ord(":")
                and not marks & context.SCENE
            ):
                marks |= context.LABEL
            if mentioned_up_to >= 0:
                marks |= _bond(words, mentioned_up_to, first, terms, buckets)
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
