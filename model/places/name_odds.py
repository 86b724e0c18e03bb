"""Weighs a name by its spelling and its neighbours: the odds that a place is meant, and how it is meant."""

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import context, cues
from slipwatch.model.places.context import Style, touches
from slipwatch.model.places.lookup import is_small_code, is_state_code, look_up
from slipwatch.model.places.odds import GERMAN, TENTHS
from slipwatch.model.places.words import (
    AFFIX,
    BRACKET,
    CAPITALISED,
    CODE,
    COMMA,
    DOTTED,
    GIVEN,
    HANDLE,
    HYPHEN,
    INSIDE_TAG,
    LOWER,
    OPENS_TAG,
    PLAIN,
    UPPER,
)

#: Below these odds, support from other places or from memory could hardly make a mention count.
HOPELESS = -4.5
#: More odds for a name that the hazard is in or has: few such names are anything but a place.
_STRUCK = 1.5
_SMALL_CODE = -3.0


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
def is_cut_short(text: Array, at: int, end: int) -> bool:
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
        return wide(terms[look_up(after["key"] ^ AFFIX, terms, buckets)]["role"])
    return wide(words[last]["affix"])


@inlined
def _is_plainly_a_name(
    words: Array, span: tuple[int, int], row: int, terms: Array, buckets: Array, style: Style
) -> bool:
    """As in "a road in Nice" or "Van'da", where what else the word may mean matters little."""
    first, last = span
    word, after = words[first], words[last + 1]
    if word["shape"] != CAPITALISED or word["tag"] != PLAIN or (touches(after) and after["shape"] >= UPPER):
        return False
    if not (style.english or style.language & terms[row]["home"] & ~GERMAN):
        return False
    if not style.english and _ending(words, last, terms, buckets) == cues.IN_AFTER:
        return True
    is_prose = style.sentence_case or (not style.english and after["gap"] <= COMMA and after["shape"] == LOWER)
    return bool(is_prose and first > 0 and touches(word) and terms[words[first - 1]["term"]]["role"] in cues.SCENES)


@inlined
def _indirection(words: Array, first: int, last: int, row: int, terms: Array, style: Style) -> int:
    """Marks a name that stands in a handle, a hashtag or a road's number, or is an adjective."""
    word, after = words[first], words[last + 1]
    role = max(terms[after["term"]]["role"] * touches(after), word["affix"])
    brief = word["end"] - word["start"] <= 2 or word["shape"] == DOTTED  # two letters stand for many things
    if word["tag"] == HANDLE:
        return context.HINT
    is_state = style.english and terms[word["term"]]["role"] != cues.ROUTE  # "NH 44" is mostly a national highway
    if brief and role == cues.HIGHWAY and is_state:
        return context.LOCALE
    if (
        brief
        and (word["gap"] != COMMA or terms[word["term"]]["role"] == cues.ROUTE)
        and context.names_road(words, last, terms)
    ):
        return context.INDIRECT if is_state else context.HINT
    if role == cues.WEATHER_TAG and word["tag"] != PLAIN:
        return context.INDIRECT
    if terms[row]["role"] == cues.ADJECTIVE and not (after["gap"] == COMMA and after["shape"] == UPPER):
        return context.INDIRECT if cues.DIVISION <= role <= cues.HAZARD else context.HINT
    if word["tag"] == INSIDE_TAG or (word["tag"] == OPENS_TAG and context.goes_on_tag(words[last], after)):
        return context.HINT if brief and role != cues.HAZARD else context.INDIRECT | context.LABEL
    return context.LABEL if word["tag"] == OPENS_TAG else 0


@inlined
def _is_states_road(words: Array, last: int, terms: Array) -> bool:
    """As in "OR 22", and not in "IN 2 DAYS" or a hashtag."""
    shouts_on = words[last + 2]["shape"] == UPPER and touches(words[last + 2])
    return bool(words[last]["tag"] == PLAIN and context.names_road(words, last, terms) and not shouts_on)


@inlined
def weigh(
    words: Array, span: tuple[int, int], count: int, row: int, terms: Array, buckets: Array, style: Style
) -> tuple[float, int]:
    """The odds and marks of the term `row`, spelt by the words from the first of `span` to the last."""
    (first, last), term = span, terms[row]
    word = words[first]
    odds = (term["odds"] if style.english else term["foreign_odds"]) / TENTHS + _spelling_odds(word, term, style)
    odds += _phrase_odds(words, first, last, terms, style)
    # Whatever else a word means, what follows it after a comma may bear it out as a town: "at Hope, Idaho".
    after = words[last + 1]
    goes_on = after["shape"] >= UPPER if after["gap"] in (COMMA, BRACKET) else is_state_code(after, terms, buckets)
    opens_address = goes_on and (
        word["shape"] == CAPITALISED
        or (word["shape"] == LOWER and after["shape"] == UPPER and term["ordinary"] < TENTHS)
    )
    odds = max(odds, -3.0) if opens_address and term["role"] == cues.NO_ROLE else odds
    is_code = term["key"] == word["key"] ^ CODE
    if is_code and word["shape"] == LOWER:  # it counts only if it holds the town before it
        return _SMALL_CODE, context.HINT if not style.english else 0
    if _is_plainly_a_name(words, span, row, terms, buckets, style):
        odds = max(odds, term["name_odds"] / TENTHS)
    if odds < HOPELESS - 3 and word["gap"] != GIVEN:
        return odds, 0
    from_before, marks = context.read_before(words, first, terms, style)
    from_after, after_marks = context.read_after(words, last, row, terms, style)
    ending = _ending(words, last, terms, buckets)
    if ending:
        from_after, after_marks = cues.AFTER[ending], (ending == cues.IN_AFTER) * context.SCENE
    if after_marks & context.SCENE:  # "Rize'de heyelan"
        beyond = words[last + 1 + (words[last]["affix"] != cues.IN_AFTER)]
        after_marks |= context.STRUCK * (touches(beyond) and terms[beyond["term"]]["role"] == cues.HAZARD)
    indirection = _indirection(words, first, last, row, terms, style)
    odds, marks = odds + from_before + from_after, marks | after_marks | indirection
    if word["tag"] == HANDLE:  # the account of a place's office or newspaper
        marks &= ~(context.LONGER | context.STREET)
    heads_report = first == 0 and not touches(after) and terms[after["term"]]["role"] == cues.HAZARD  # "Genoa: slide"
    odds += _STRUCK * (marks & context.STRUCK > 0 or heads_report)
    if marks & context.SCENE:
        marks &= ~context.LABEL
    if word["gap"] == GIVEN:
        odds = max(odds, 2.5)
    tags_code = word["affix"] == cues.LOCAL and word["end"] - word["start"] == 2
    closes = first > 0 and word["gap"] in (COMMA, BRACKET) and context.ends_phrase(words, last)
    marks |= closes * context.CLOSES
    if is_code and terms[word["term"]]["role"] == cues.AGENCY:
        odds -= 6
    elif is_code and closes and words[first - 1]["shape"] >= UPPER:
        odds = max(odds, 1.0 if word["shape"] != CAPITALISED else -0.5)
    elif is_code and touches(after) and terms[after["term"]]["role"] == cues.HIGHWAY:  # "#ORHwy6"
        odds = max(odds, 5.0)
    elif tags_code or (is_code and not style.shouts and _is_states_road(words, last, terms)):
        odds = max(odds, 1.0)  # "#hitraffic", "OR 22"
    elif is_code and first > 0 and words[first - 1]["shape"] == CAPITALISED and is_state_code(word, terms, buckets):
        odds = max(odds, -1.5)
    elif is_code and style.shouts:
        odds -= 2
    if context.is_dateline(words, first, last, count, terms, style):
        odds, marks = odds + 1, marks | context.OFFSTAGE | context.SETTLEMENT
    marks |= context.OFFSTAGE * context.is_passed_by(words, first, last, marks, terms)
    if indirection == context.LOCALE:  # the road is the state's own, wherever its tag stands
        return odds, marks & ~context.LONGER
    return odds, marks | context.read_credit(words, first, last, terms)


@inlined
def bond(words: Array, previous: int, first: int, terms: Array, buckets: Array) -> int:
    """Marks a name's tie to the one that ends at the word `previous`: "Kern Co, CA", "Oso town in Washington"."""
    at = previous + 1
    while at < first and touches(words[at]) and cues.DIVISION <= terms[words[at]["term"]]["role"] <= cues.SETTLEMENT:
        at += 1
    if at == first:
        is_state = words[previous]["shape"] == CAPITALISED and is_state_code(words[at], terms, buckets)
        is_state |= is_small_code(words, at, terms)
        return (
            context.QUALIFIES
            if is_state or words[at]["gap"] in (COMMA, BRACKET)
            else context.ADJOINS * touches(words[at])
        )
    role = terms[words[at]["term"]]["role"]
    named = at == first - 1 and role in (cues.IN, cues.NEAR, cues.OF, cues.DIVISION) and words[at]["gap"] <= COMMA
    return context.QUALIFIES if named and words[first]["gap"] < COMMA else 0
