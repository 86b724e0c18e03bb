"""Reads how many people an incident killed, injured or left missing, and leaves out the tolls of other disasters."""

from slipwatch.model.compiled import Array, inlined
from slipwatch.model.facts.tokens import MOST_PEOPLE, cues_at, nearest_with, number_at
from slipwatch.model.facts.vocabulary import (
    CAUSES,
    DEAD,
    FOLLOWS,
    HAPPENED,
    HAZARD,
    INJURED,
    JOINS,
    LABEL,
    LEADS,
    MISSING,
    MONTH,
    NEAR,
    PERSON,
    REPLACED,
    RIVAL,
    SOME,
    STOP,
    UNIT,
)

TOLLS = ("deaths", "missing", "injured")
_HARM = DEAD | MISSING | INJURED
_LOOK_BACK, _LOOK_AHEAD = 9, 5  # tokens: "death toll from last week's landslide has risen to 30"


@inlined
def _counts_people(tokens: Array, at: int) -> bool:
    number = number_at(tokens, at)
    is_year = 1800 < number < 2100 and number % 100 != 0 and not cues_at(tokens, at + 1) & _HARM
    labelled = cues_at(tokens, at - 1) & LABEL or cues_at(tokens, at + 1) & (UNIT | MONTH)
    return bool(0 < number <= MOST_PEOPLE and not is_year and not labelled)


@inlined
def _led_by(tokens: Array, at: int, reach: int) -> int:
    """The cues of a word that has this figure for its object: "kills at least 12"."""
    for near in range(at - 1, max(at - 1 - reach, -1), -1):
        cues = cues_at(tokens, near)
        if cues & _HARM:
            had_its_figure = cues & FOLLOWS and (number_at(tokens, near - 1) or cues_at(tokens, near - 1) & PERSON)
            return cues if cues & LEADS and not had_its_figure else 0
        if cues & STOP and (cues_at(tokens, near - 1) & (LEADS | FOLLOWS)) != LEADS:  # but "death toll: 12"
            break
        if _counts_people(tokens, near) and not cues_at(tokens, near - 1) & REPLACED:
            break
    return 0


@inlined
def _harm_counted(tokens: Array, at: int, reach: int) -> int:
    """What the figure at `at` counts: "12 people feared dead", or else what leads it."""
    led = _led_by(tokens, at, reach)
    for near in range(at + 1, min(at + (2 if led else _LOOK_AHEAD + 1), len(tokens))):
        cues = cues_at(tokens, near)
        if cues & _HARM:
            leads_on = cues & LEADS and number_at(tokens, near + 1) and (led or near > at + 1)
            return cues if cues & FOLLOWS and not leads_on else led
        if _counts_people(tokens, near) or cues & (UNIT | HAPPENED | STOP | HAZARD):
            break
    return led


@inlined
def _is_listed_with_rival(tokens: Array, at: int, step: int) -> bool:
    """As in "floods and landslides", but not in "the quake triggered landslides"."""
    for near in (at + step, at + 2 * step):
        if cues_at(tokens, near) & (CAUSES | RIVAL | _HARM):
            return cues_at(tokens, near) & RIVAL != 0
    return False


@inlined
def _is_own(tokens: Array, at: int) -> bool:
    """Whether the topic's hazard, and not another disaster that the post names, did the harm counted at `at`."""
    if nearest_with(tokens, at, RIVAL) < 0:
        return True
    harm = nearest_with(tokens, at, _HARM)
    nearest = nearest_with(tokens, harm, HAZARD | RIVAL)
    for near in range(max(at, harm) + 2, min(max(at, harm) + 6, len(tokens))):  # "the storm killed two in a slide"
        preposition = near - (2 if cues_at(tokens, near - 1) & SOME else 1)
        if cues_at(tokens, near) & HAZARD and cues_at(tokens, preposition) & NEAR:
            nearest = near
    shared = _is_listed_with_rival(tokens, nearest, -1) or _is_listed_with_rival(tokens, nearest, 1)
    for near in range(harm, nearest):  # "5 dead in the quake zone; landslides reported"
        shared |= cues_at(tokens, near) & STOP != 0 and not cues_at(tokens, nearest - 1) & (NEAR | CAUSES | SOME)
    return bool(cues_at(tokens, nearest) & HAZARD and not shared)


@inlined
def _persons(tokens: Array, at: int) -> int:
    """How many are named from the person at `at` on: two in "a mother and her son"."""
    other = cues_at(tokens, at + 2) | cues_at(tokens, at + 3)
    # In "kills a boy and a man is missing", the second has a fate of his own.
    has_own_fate = _led_by(tokens, at, 3) and (other | cues_at(tokens, at + 4) | cues_at(tokens, at + 5)) & _HARM
    return 1 + bool(cues_at(tokens, at + 1) & JOINS and other & PERSON and not has_own_fate)


@inlined
def _note(harm: int, count: int, facts: Array) -> None:
    if harm & DEAD and not facts["deaths"]:
        facts["deaths"] = count
    elif harm & MISSING and not facts["missing"]:
        facts["missing"] = count
    elif harm & INJURED and not facts["injured"]:
        facts["injured"] = count


@inlined
def read_tolls(tokens: Array, facts: Array) -> None:
    """Sets the first figure of each kind. Where none is given, "a boy died" counts one."""
    for persons in (False, True):
        for at in range(len(tokens)):
            if persons:
                counts = cues_at(tokens, at) & PERSON != 0 and number_at(tokens, at - 1) == 0
            else:
                replaced = facts["revised"] and cues_at(tokens, at - 1) & REPLACED
                counts = _counts_people(tokens, at) and not replaced
            harm = _harm_counted(tokens, at, 3 if persons else _LOOK_BACK) if counts else 0
            if harm and _is_own(tokens, at):
                _note(harm, _persons(tokens, at) if persons else number_at(tokens, at), facts)
