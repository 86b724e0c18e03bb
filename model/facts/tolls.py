"""Reads how many people an incident killed, injured or left missing, and sets the tolls of other disasters apart."""

from slipwatch.model.compiled import Array, called, inlined, wide
from slipwatch.model.facts.blame import OTHER, OWN, blame
from slipwatch.model.facts.tokens import MOST_PEOPLE, all_cues, cues_at, ends_sentence, number_at
from slipwatch.model.facts.vocabulary import (
    ALIVE,
    ALONE,
    ANOTHER,
    BURIES,
    CAUSES,
    COLON,
    COMMA,
    DEAD,
    FOLLOWS,
    FOUND,
    FURTHER,
    HAPPENED,
    HARM,
    HAZARD,
    INCLUDING,
    INJURED,
    JOINS,
    LABEL,
    LASTS,
    LEADS,
    MISSING,
    MONTH,
    NEAR,
    PEOPLE,
    PERSON,
    REACHES,
    RECOVERED,
    REPLACED,
    RIVAL,
    SEMICOLON,
    SOME,
    SPARED,
    STOP,
    SUBCLAUSE,
    TAKES,
    UNIT,
)

TOLLS = ("deaths", "missing", "injured")
_FATAL = DEAD | TAKES | BURIES
#: In tokens: how far a figure may lie from its word of harm. "The toll from Sunday's slide ... has risen to 30"
_REACH, _PERSON_REACH, _RISING_REACH = 5, 3, 18
_INCLUDED = 8  # tokens: "five, including a woman and her two sons, died"
_OLDEST = 110  # years


@inlined
def _counts_people(tokens: Array, at: int) -> bool:
    number = number_at(tokens, at)
    is_year = 1800 < number < 2100 and number % 100 != 0 and not cues_at(tokens, at + 1) & (HARM | PEOPLE)
    labelled = cues_at(tokens, at - 1) & LABEL or cues_at(tokens, at + 1) & (UNIT | MONTH)
    return bool(0 < number <= MOST_PEOPLE and not is_year and not labelled)


@called
def _victims(tokens: Array, at: int) -> tuple[int, int]:
    """The count and the last token of "12", "two small boys" or "woman, 64,", if one starts here."""
    if _counts_people(tokens, at):
        for noun in range(at + 1, at + 4):
            if cues_at(tokens, noun) & (PERSON | PEOPLE) and not cues_at(tokens, noun) & UNIT:
                return number_at(tokens, at), noun
            if cues_at(tokens, noun) or number_at(tokens, noun):
                break
        return number_at(tokens, at), at
    last = at + (number_at(tokens, at) > 0 and cues_at(tokens, at + 1) & UNIT != 0)  # "6-year-old"
    if not cues_at(tokens, last) & PERSON or cues_at(tokens, at - 1) & LABEL:
        return 0, at
    while cues_at(tokens, last + 1) & PERSON:
        last += 1
    if 0 < number_at(tokens, last + 1) < _OLDEST and not cues_at(tokens, last + 2) & (PEOPLE | MISSING | INJURED):
        return 1, last + 1  # "boy (9)"
    has_age = (
        cues_at(tokens, last + 1) & cues_at(tokens, last + 3) & COMMA and 0 < number_at(tokens, last + 2) < _OLDEST
    )
    return 1, last + 3 * bool(has_age)


@inlined
def _group(tokens: Array, first: int, is_object: bool) -> tuple[int, int]:
    """Adds up the victims of one list: three in "a mother and her two sons". Returns its last token too."""
    total, last = _victims(tokens, first)
    while cues_at(tokens, last) & (PERSON | PEOPLE) and cues_at(tokens, last + 1) & (COMMA | JOINS):
        count, end = _victims(tokens, last + 2)
        if not count and not cues_at(tokens, last + 2) & (HARM | HAPPENED | INCLUDING | NEAR | HAZARD):
            count, end = _victims(tokens, last + 3)
        # In "kills a boy and a man is missing", the second has a fate of his own.
        has_own_fate = is_object and (cues_at(tokens, end + 1) | cues_at(tokens, end + 2)) & (FOLLOWS | SPARED)
        if not count or not cues_at(tokens, end) & (PERSON | PEOPLE) or has_own_fate:
            break
        total, last = total + count, end
    return total, last


@inlined
def _harm_before(tokens: Array, first: int, reach: int) -> int:
    """The word that has these victims for its object, as in "kills at least 12"; or -1."""
    for near in range(first - 1, max(first - 1 - reach, -1), -1):
        cues = cues_at(tokens, near)
        if cues & TAKES and (tokens[near]["follows_name"] or cues_at(tokens, near - 1) & (HAZARD | RIVAL)):
            return near
        if cues & BURIES and (cues_at(tokens, first + 1) | cues_at(tokens, first + 2)) & ALIVE:
            return near
        if cues & HARM:
            had_its_figure = cues & FOLLOWS and (
                _counts_people(tokens, near - 1) or cues_at(tokens, near - 1) & (PERSON | PEOPLE)
            )
            return near if (cues & LEADS or reach == _RISING_REACH) and not had_its_figure else -1
        if reach == _RISING_REACH and not ends_sentence(tokens, near):
            continue
        if cues & STOP and (cues_at(tokens, near - 1) & (LEADS | FOLLOWS)) != LEADS:  # but "death toll: 12"
            break
        if cues & (HAPPENED | SPARED) and not cues & (REACHES | NEAR):
            break
        if _counts_people(tokens, near) and not cues_at(tokens, near - 1) & REPLACED:
            break
    return -1


@inlined
def _past_those_included(tokens: Array, at: int) -> int:
    """The token after ", including two boys," if that starts here."""
    opening = at + (cues_at(tokens, at) & COMMA != 0)
    if cues_at(tokens, opening) & INCLUDING:
        for near in range(opening + 1, opening + _INCLUDED):
            if cues_at(tokens, near) & (HARM | STOP):
                return near + (cues_at(tokens, near) & COMMA != 0)
    return at


@inlined
def _verb_at_end(tokens: Array, hazard: int) -> int:
    """The word of harm that closes the hazard's clause, as in "zwei Menschen bei Erdrutsch getötet"; or -1."""
    for near in range(hazard + 1, hazard + 2 * _REACH):
        cues = cues_at(tokens, near)
        if cues & HARM:
            is_last = near + 1 >= len(tokens) or cues_at(tokens, near + 1) & STOP or not cues & LEADS
            return near if cues & FOLLOWS and is_last else -1
        if number_at(tokens, near) or cues & (HAPPENED | STOP | SUBCLAUSE | JOINS | PERSON | PEOPLE):
            break
    return -1


@inlined
def _harm_done(tokens: Array, last: int, before: int, is_rising: bool) -> int:
    """The word after these victims that tells their fate, as in "12 people feared dead"; or else the one `before`."""
    start = last + 1 if before >= 0 else _past_those_included(tokens, last + 1)
    for near in range(start, start + (1 if before >= 0 else _REACH)):
        cues = cues_at(tokens, near)
        if cues & HARM:
            leads_on = cues & LEADS and _counts_people(tokens, near + 1) and (before >= 0 or near > start)
            return near if (cues & FOLLOWS or is_rising) and not leads_on else before
        if cues & SPARED:
            return -1
        if _counts_people(tokens, near) or (cues & (UNIT | HAPPENED | STOP | LASTS) and not cues & PERSON):
            break
        if cues & HAZARD:
            are_people = (cues_at(tokens, last) | cues_at(tokens, last - 1)) & (PERSON | PEOPLE)  # not "3 landslides"
            return _verb_at_end(tokens, near) if before < 0 and are_people else before
    return before


@inlined
def _is_hazards_share(tokens: Array, at: int) -> bool:
    """Whether this figure brings in the hazard, as in "rains leave 12 dead, five of them in a mudslide"."""
    for before in range(at):
        if cues_at(tokens, before) & HAZARD:
            return False
    link = at + 1 + (cues_at(tokens, at + 1) & INCLUDING != 0)
    for near in range(
        link + 1, link + _REACH if number_at(tokens, at) and cues_at(tokens, link) & (NEAR | CAUSES) else 0
    ):
        if cues_at(tokens, near) & ~SOME:
            return bool(cues_at(tokens, near) & HAZARD)
    return False


@inlined
def _is_increase(tokens: Array, at: int, harm: int, facts: Array) -> bool:
    """Whether a figure adds to an untold one: "five more bodies", but not "20 dead, ten more missing"."""
    is_further = cues_at(tokens, at - 1) & ANOTHER or cues_at(tokens, at + 1) & FURTHER
    if facts["other_deaths"] and not facts["deaths"]:  # "Floods killed 11. Two more died in a slide"
        return False
    return bool(is_further and (cues_at(tokens, harm) & _FATAL or not (facts["deaths"] or facts["missing"])))


@inlined
def _starts_rise(tokens: Array, at: int) -> bool:
    """Whether this is the earlier figure of "from 2 to 13"."""
    leads_on = cues_at(tokens, at - 1) & REPLACED and cues_at(tokens, at + 1) & NEAR
    return bool(leads_on and 0 < number_at(tokens, at) < number_at(tokens, at + 2))


@called
def _end_of_search(tokens: Array, last: int, are_bodies: bool) -> int:
    """The word that says that these victims have been found, as in "two lost in the slide found alive"; or -1."""
    for near in range(last + 1, last + 2 * _REACH):
        cues = cues_at(tokens, near)
        if cues & (FOUND | RECOVERED * are_bodies):
            return near
        are_others = cues & (PERSON | PEOPLE) and not cues_at(tokens, near - 1) & MISSING
        if are_others or number_at(tokens, near) or cues & (STOP | JOINS | SUBCLAUSE | DEAD | INJURED):
            break
    return -1


@inlined
def _word_before(tokens: Array, at: int, cues: int) -> int:
    """One with these cues that leads straight to a token, or -1."""
    for near in range(at - 1, at - 3, -1):
        if cues_at(tokens, near) & (cues | STOP | JOINS):
            return near if cues_at(tokens, near) & cues else -1
    return -1


@inlined
def _fate(tokens: Array, at: int, is_rising: bool, facts: Array) -> tuple[int, int, int]:
    """Of the victims that start here: their count, their last token, and the word of their harm or -1.

    The missing who have been found are noted as such, and are dead or unharmed.
    """
    reach = _RISING_REACH if is_rising else _REACH if _counts_people(tokens, at) else _PERSON_REACH
    before = _harm_before(tokens, at, wide(reach))
    is_object = before >= 0 or (cues_at(tokens, at - 1) | cues_at(tokens, at - 2)) & HAPPENED != 0
    count, last = _group(tokens, at, is_object)
    harm, are_bodies = _harm_done(tokens, last, before, is_rising), cues_at(tokens, before) & DEAD != 0
    were_missing = (cues_at(tokens, harm) | cues_at(tokens, at - 1)) & MISSING
    end = _end_of_search(tokens, last, are_bodies) if were_missing or harm < 0 else -1
    if end < 0 and were_missing:  # "crews recover the bodies of two missing"
        end = _word_before(tokens, before, RECOVERED) if are_bodies else _word_before(tokens, at, FOUND)
    if end < 0:
        return count, last, harm
    if were_missing or all_cues(tokens[last:end]) & MISSING:
        whole = at - 1 - (cues_at(tokens, at - 2) & NEAR != 0)  # "two of the five missing"
        part = number_at(tokens, whole - 1) * (cues_at(tokens, whole) & NEAR != 0)
        facts["found"] = count = part if 0 < part < count else count
    return count, last, end if cues_at(tokens, end) & DEAD else before if are_bodies else -1


@called
def _note(tokens: Array, harm: int, count: int, is_rising: bool, facts: Array) -> None:
    cues, whose = cues_at(tokens, harm), blame(tokens, harm)
    if whose != OWN:
        facts["other_deaths"] = facts["other_deaths"] or count * (whose == OTHER and cues & _FATAL != 0)
    elif cues & _FATAL:
        if facts["deaths"] <= (count if is_rising else 1):
            facts["deaths"], facts["rising"] = count, is_rising
    elif cues & MISSING:
        facts["missing"] = facts["missing"] if facts["missing"] > 1 else count
    elif cues & INJURED:
        facts["injured"] = facts["injured"] if facts["injured"] > 1 else count


@inlined
def _turn_headings(tokens: Array) -> None:
    """Makes each word of harm lead its figure where they stand as in a table: "Dead: 4 Missing: 7"."""
    may_head = 0
    for at in range(len(tokens)):
        cues, has_colon = cues_at(tokens, at), cues_at(tokens, at + 1) & COLON != 0
        is_first = at == may_head or (has_colon and cues_at(tokens, at - 1) & HAZARD)
        if cues & HARM and is_first and _counts_people(tokens, at + 1 + has_colon):
            tokens[at]["cues"], may_head = cues & ~FOLLOWS | LEADS, at + 2 + has_colon
        elif cues & STOP and (at == may_head or not cues & COMMA):
            may_head = max(may_head, at + 1)


@inlined
def read_tolls(tokens: Array, facts: Array) -> None:
    """Sets the first figure of each kind, `other_deaths`, `found` and `rising`.

    One victim, as in "a boy died", yields to any figure. So does any figure to a higher one that the toll "rises to",
    unless a new clause tells of that, or that some bodies "bring the toll to".
    """
    _turn_headings(tokens)
    at = since = since_find = 0
    while at < len(tokens):
        cues, last = cues_at(tokens, at), at
        since |= cues if facts["deaths"] > 1 else 0
        since_find |= cues if since_find or cues & (FOUND | RECOVERED | ALONE) else 0
        is_replaced = _starts_rise(tokens, at) or (facts["revised"] and cues_at(tokens, at - 1) & REPLACED != 0)
        if cues & ALONE and not facts["deaths"] and not cues_at(tokens, at - 1) & (LABEL | ANOTHER | UNIT | FURTHER):
            _note(tokens, at, 1, False, facts)
        elif _victims(tokens, at)[0] and not is_replaced:
            has_risen = cues_at(tokens, at - 1) & REACHES != 0 or _starts_rise(tokens, at - 2)
            has_risen |= bool(since_find & LEADS and cues_at(tokens, at - 1) & NEAR and facts["deaths"])
            is_rising = has_risen and _counts_people(tokens, at)
            count, last, harm = _fate(tokens, at, is_rising, facts)
            if harm >= 0:
                if not _is_increase(tokens, at, harm, facts):
                    _note(tokens, harm, count, is_rising and not since & (SEMICOLON | SUBCLAUSE), facts)
            elif count < max(facts["deaths"], facts["other_deaths"]) and _is_hazards_share(tokens, at):
                facts["deaths"], facts["other_deaths"] = count, max(facts["deaths"], facts["other_deaths"])
        elif cues & MISSING and not facts["found"] and _end_of_search(tokens, at, False) >= 0:
            facts["found"] = MOST_PEOPLE
        at = last + 1
