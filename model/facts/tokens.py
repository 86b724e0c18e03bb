"""Splits a post into tokens: a phrase of the vocabulary, a number, a mark that ends a clause, or any other word."""

from typing import NamedTuple

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.facts.vocabulary import COLON, COMMA, HAZARD, RIVAL, SEMICOLON, SHORTENED, STOP, Vocabulary
from slipwatch.model.reading import phrases
from slipwatch.model.text import SPACE, decode

#: `start` is a byte of the spelt text. `date` holds the numbers of "17/6/2024" in their order; "17/6" has no third.
#: `follows_name` marks the token after the hazard's name, which may have several words.
#: `code` is a number that the word before it may label, as in "Hwy 4"; it `is_joined` to that in "A83" and "D-100".
TOKEN = np.dtype(
    [
        ("cues", "i8"),
        *((name, "i4") for name in ("start", "size", "number", "value", "spread", "code")),
        ("date", "i4", 3),
        ("follows_name", "?"),
        ("is_joined", "?"),
    ],
    align=True,
)
MOST_TOKENS = 600
MOST_PEOPLE = 500_000
NO_YEAR = -1
_SHORT = 6  # bytes, with the spaces: so short a phrase counts only in the post's own language
_DOT, _COMMA, _COLON, _SEMICOLON, _SLASH, _DASH, _HASH = b".,:;/-#"
_MULTIPLIERS = (12, 100)  # "two dozen"


class Room(NamedTuple):
    """For one post at a time."""

    spelt: Array
    origins: Array
    matches: Array
    tokens: Array

    @classmethod
    def empty(cls) -> "Room":
        size = phrases.ROOM
        tokens = np.zeros(MOST_TOKENS, TOKEN)
        return cls(np.zeros(size, np.uint8), np.zeros(size, np.int32), np.zeros(size, phrases.MATCH), tokens)


@inlined
def cues_at(tokens: Array, at: int) -> int:
    """Of a token that may lie beyond either end."""
    return wide(tokens[at]["cues"]) if 0 <= at < len(tokens) else 0


@inlined
def all_cues(tokens: Array) -> int:
    found = 0
    for token in tokens:
        found |= token["cues"]
    return wide(found)


@inlined
def number_at(tokens: Array, at: int) -> int:
    return wide(tokens[at]["number"]) if 0 <= at < len(tokens) else 0


@inlined
def ends_sentence(tokens: Array, at: int) -> bool:
    return cues_at(tokens, at) & (STOP | COMMA) == STOP


@inlined
def _digits(text: Array, at: int) -> tuple[int, int]:
    value = 0
    while at < len(text) and 48 <= text[at] <= 57:
        value, at = min(10 * value + text[at] - 48, 10 * MOST_PEOPLE), at + 1
    return value, at


@inlined
def _is_latin(text: Array, at: int) -> bool:
    return bool(0 <= at < len(text) and 97 <= text[at] <= 122)


@inlined
def _read_code(text: Array, start: int, token: Array) -> None:
    """A code has up to four digits, perhaps a letter after them, and no bracket or other mark before them."""
    (number, end), before = _digits(text, start), start - 1
    while before > 0 and text[before] in (SPACE, _DASH, _DOT, _HASH):
        before -= 1
    is_short = end - start <= 4 and text[start] != 48 and not (_is_latin(text, end) and _is_latin(text, end + 1))
    token["code"] = number * (is_short and before >= 0 and text[before] >= 97)
    token["is_joined"] = before == start - 1 or (before == start - 2 and text[start - 1] == _DASH)


@inlined
def _read_number(text: Array, start: int, token: Array) -> int:
    """Returns where it ends. "1,200" is a count, as is the 10 of "10-15"; "17/6/24" is a date; "7.2" is neither."""
    number, at = _digits(text, start)
    token["date"][0], token["date"][2], groups, first_end = number, NO_YEAR, 1, at
    while at + 1 < len(text) and 48 <= text[at + 1] <= 57 and text[at] in (_DOT, _COMMA, _COLON, _SLASH, _DASH):
        value, after = _digits(text, at + 1)
        thousands = after - at == 4 and (text[at] == _DOT or text[at] == _COMMA)
        number = min(1000 * number + value, 10 * MOST_PEOPLE) * thousands
        groups = groups + 1 if not thousands and text[at] != _COLON and text[at] != _COMMA else 9
        token["date"][min(groups, 3) - 1], at = value, after
    if groups == 2 and text[first_end] == _DASH and token["date"][0] < token["date"][1] <= 2 * token["date"][0] < 3600:
        number = wide(token["date"][0])
    token["date"][0] *= groups == 3 or (groups == 2 and text[first_end] == _SLASH)
    if first_end - start == 8:  # "20240617"
        token["date"][0] = _digits(text[: start + 4], start)[0]
        token["date"][0] *= 1900 < token["date"][0] < 2100
        token["date"][1], token["date"][2] = divmod(_digits(text, start + 4)[0], 100)
    token["number"] = number * (not _is_latin(text, start - 1))  # "MH17" counts nothing
    if at == first_end:
        _read_code(text, start, token)
    return at


@inlined
def _take_meaning(vocabulary: Vocabulary, match: Array, token: Array, longest: int) -> int:
    """Adds a match to a token, of which the longest phrase so far has the size `longest`. Returns the new size."""
    entries, entry, size = vocabulary.lexicon.entries, wide(match["entry"]), wide(match["end"] - match["start"])
    while entry:
        meaning = vocabulary.meanings[entry]
        if meaning["cues"] == HAZARD:
            token["cues"] |= HAZARD * (size > _SHORT or vocabulary.votes[entries[entry]["language"]] > 0)
        elif size >= longest and (size > _SHORT or vocabulary.votes[entries[entry]["language"]]):
            if size > longest:
                token["cues"] &= HAZARD
                token["number"] = token["value"] = token["spread"] = 0
            token["cues"] |= meaning["cues"]
            token["number"] = max(token["number"], meaning["number"])
            token["value"] = max(token["value"], meaning["value"])
            token["spread"], longest = max(token["spread"], meaning["spread"]), size
        entry = entries[entry]["next"]
    return longest


@inlined
def _word_end(spelt: Array, at: int) -> int:
    """In a script without spaces, each character is a word."""
    point, end = decode(spelt, at)
    while not phrases.is_unspaced(point) and spelt[end] != SPACE:
        end += 1
    return end


@inlined
def _joins_numeral(earlier: Array, later: Array) -> bool:
    """Takes the later token into the earlier, if they spell one number: "twenty-five", "two hundred"."""
    one, other = wide(earlier["number"]), wide(later["number"])
    if one >= 20 and one % 10 == 0 and 0 < other < 10:
        earlier["number"] = one + other
    elif 0 < one < 10 and other in _MULTIPLIERS:
        earlier["number"] = one * other
    return bool(earlier["number"] != one)


@inlined
def split(text: Array, vocabulary: Vocabulary, room: Room) -> int:
    """Fills the room's tokens from a folded text, and returns their number."""
    spelt, matches = room.spelt, room.matches
    size = phrases.spell(text, 0, spelt, room.origins)
    found = phrases.find(spelt, size, vocabulary.lexicon, matches)
    phrases.vote(matches, found, vocabulary.lexicon, vocabulary.votes)
    count = taken = read_to = named_to = 0
    at = 1
    while at < size and count < MOST_TOKENS:
        token, end, longest = room.tokens[count], _word_end(spelt, at), 0
        mark = text[room.origins[at]] if spelt[at] == _DOT else 0
        token["cues"] = STOP * (mark != 0) | COMMA * (mark == _COMMA) | SEMICOLON * (mark == _SEMICOLON)
        token["cues"] |= COLON * (mark == _COLON)
        token["number"] = token["value"] = token["spread"] = token["date"][0] = token["code"] = 0
        token["follows_name"] = count > 0 and room.tokens[count - 1]["start"] < named_to - 1 <= at
        is_number = spelt[at] == 48
        is_read = is_number and room.origins[at] < read_to
        if is_number and not is_read:
            read_to = _read_number(text, wide(room.origins[at]), token)
        reach = end
        while taken < found and matches[taken]["start"] < end:
            if matches[taken]["start"] >= at - 1:
                named, token["cues"] = token["cues"] & HAZARD, token["cues"] & ~HAZARD
                before, longest = longest, _take_meaning(vocabulary, matches[taken], token, longest)
                named_to = max(named_to, matches[taken]["end"] * (token["cues"] & HAZARD != 0))
                token["cues"] |= named
                reach = max(reach, matches[taken]["end"]) if longest > before else reach
            taken += 1
        while end < reach - 1:
            end = _word_end(spelt, end + (spelt[end] == SPACE))
        token["cues"] &= ~RIVAL if token["cues"] & HAZARD else -1
        token["start"], token["size"] = at, end - at
        if count and token["number"] and not is_number and spelt[room.tokens[count - 1]["start"]] != 48:
            is_read = _joins_numeral(room.tokens[count - 1], token)
        if mark == _DOT and end + 1 < size and spelt[end + 1] == 48:
            is_read = cues_at(room.tokens, count - 1) & SHORTENED != 0
        count, at = count + (not is_read), end + (spelt[end] == SPACE)
    return count


@inlined
def nearest_with(tokens: Array, at: int, cues: int) -> int:
    """The token with one of these cues that is nearest to `at`, the earlier of two; or -1."""
    nearest = -1
    for near in range(len(tokens)):
        if tokens[near]["cues"] & cues and (nearest < 0 or abs(near - at) < abs(nearest - at)):
            nearest = near
    return nearest
