"""Finds which of the disasters that a post names did some harm."""

from slipwatch.model.compiled import Array, inlined
from slipwatch.model.facts.tokens import all_cues, cues_at, ends_sentence
from slipwatch.model.facts.vocabulary import (
    CAUSES,
    COMMA,
    FURTHER,
    HAPPENED,
    HAZARD,
    JOINS,
    NEAR,
    RAIN,
    RIVAL,
    SEMICOLON,
    SOME,
    STOP,
    SUBCLAUSE,
    UNIT,
)

#: Whose harm it is: the topic's hazard's alone, another disaster's alone, or not known to be either's.
OWN, OTHER, UNCLEAR = range(3)
_DISASTER = HAZARD | RIVAL
_APART = 4  # tokens, at most, between two disasters that are spoken of together


@inlined
def _next_with(tokens: Array, at: int, step: int, cues: int) -> tuple[int, int]:
    """The next token of this sentence with one of these cues, or -1; and the cues of those on the way."""
    passed = 0
    at += step
    while 0 <= at < len(tokens) and not ends_sentence(tokens, at):
        if cues_at(tokens, at) & cues:
            return at, passed
        passed, at = passed | cues_at(tokens, at), at + step
    return -1, passed


@inlined
def _is_listed(tokens: Array, at: int, step: int) -> bool:
    """As in "floods and landslides", but not in "the quake triggered landslides" or "after the quake, a slide"."""
    other, between = _next_with(tokens, at, step, _DISASTER & ~cues_at(tokens, at))
    is_list = abs(other - at) <= 2 or between & (COMMA | JOINS)
    is_apart = between & (CAUSES | NEAR | HAPPENED | SUBCLAUSE) or (between & COMMA and between & SOME)
    reach = _APART + 2 * (between & (COMMA | JOINS) == COMMA | JOINS)  # with a third item between them
    return bool(other >= 0 and abs(other - at) < reach and is_list and not is_apart)


@inlined
def _slide_it_caused(tokens: Array, rival: int, step: int) -> int:
    """The hazard in "quake-triggered landslide" or, backwards, in "a slide in the quake zone". Else the rival."""
    hazard, between = _next_with(tokens, rival, step, _DISASTER)
    is_linked = (
        between & (CAUSES | NEAR * (step < 0)) and not between & (STOP | JOINS) and abs(hazard - rival) <= _APART
    )
    return hazard if cues_at(tokens, hazard) & HAZARD and is_linked else rival


@inlined
def _led_in_by(tokens: Array, at: int) -> int:
    """The cues of the word that opens this token's phrase: those of "in" for "in a north China landslide"."""
    for near in range(at - 1, at - 1 - _APART, -1):
        if cues_at(tokens, near) & ~(SOME | UNIT | FURTHER):
            return cues_at(tokens, near)
    return 0


@inlined
def _cause_elsewhere(tokens: Array, harm: int) -> int:
    """For a sentence that names no disaster: the last one named before it, or else the only one after it; or -1.

    A semicolon starts other news: "5 dead in the city; slides reported".
    """
    for at in range(harm, -1, -1):
        if cues_at(tokens, at) & _DISASTER:
            return at
    hazard = -1
    for at in range(harm, len(tokens)):
        if cues_at(tokens, at) & RIVAL or (hazard < 0 and cues_at(tokens, at) & SEMICOLON):
            return -1
        hazard = at if hazard < 0 and cues_at(tokens, at) & HAZARD else hazard
    return hazard


@inlined
def blame(tokens: Array, harm: int) -> int:
    """Whose harm this token tells of. It is `OWN` if the post names no disaster.

    The cause is the subject of its clause, or else what follows "in" or "by", or else the nearest of its sentence.
    """
    named = all_cues(tokens)
    hazards, rivals = named & HAZARD, named & RIVAL
    if not hazards or cues_at(tokens, harm) & RIVAL:  # "the monsoon toll"
        return OTHER if rivals else OWN
    before, since = _next_with(tokens, harm, -1, _DISASTER)
    after, until = _next_with(tokens, harm, 1, _DISASTER)
    is_subject = cues_at(tokens, before) & HAZARD and not since & COMMA
    is_placed = after >= 0 and _led_in_by(tokens, after) & NEAR and (before < 0 or not until & COMMA)
    if is_placed and not is_subject:  # "the storm killed two in a slide"
        cause = _slide_it_caused(tokens, after, 1) if cues_at(tokens, after) & RIVAL else after
    elif before >= 0:
        may_be_setting = cues_at(tokens, before) & RIVAL and not since & SUBCLAUSE  # not "the quake that killed 90"
        cause = _slide_it_caused(tokens, before, -1) if may_be_setting else before
        # In "the quake set off slides and killed 90", the subject is still the quake.
        if rivals and cues_at(tokens, cause - 1) & CAUSES and cues_at(tokens, cause + 1) & JOINS:
            return UNCLEAR
    elif since & RAIN and not since & COMMA:  # "rains kill 12 and trigger slides"
        return OTHER
    elif after >= 0 and _led_in_by(tokens, after) & JOINS:  # "the toll reaches 40 and new slides cut roads"
        return UNCLEAR
    elif after >= 0 and not (until & COMMA and all_cues(tokens[:harm]) & RIVAL):  # "Quake: 9 dead, slides cut roads"
        cause = _slide_it_caused(tokens, after, 1) if cues_at(tokens, after) & RIVAL else after
    else:
        cause = _cause_elsewhere(tokens, harm)
    is_item = cause > harm and cues_at(tokens, cause - 1) & COMMA and cues_at(tokens, cause + 1) & (COMMA | JOINS)
    if cause < 0 or is_item or _is_listed(tokens, cause, -1) or _is_listed(tokens, cause, 1):
        return UNCLEAR
    return OWN if cues_at(tokens, cause) & HAZARD else OTHER
