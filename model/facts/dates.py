"""Reads when an incident happened: "overnight", "last Saturday", "three days ago", "Aug 3", "January's slide"."""

import numpy as np

from slipwatch.model.compiled import Array, called, inlined, wide
from slipwatch.model.facts.tokens import NO_YEAR, all_cues, cues_at, ends_sentence, number_at
from slipwatch.model.facts.vocabulary import (
    AFTER,
    AGO,
    AGO_FIRST,
    CAUSES,
    DATES,
    DAYS_BACK,
    DURATION,
    FRESH,
    HAPPENED,
    HARM,
    HAZARD,
    JOINS,
    LABEL,
    LAST,
    LASTS,
    MONTH,
    MONTH_NUMBER,
    NOW,
    PEOPLE,
    RAIN,
    REOPENED,
    RIVAL,
    SOME,
    STOP,
    TRIGGER,
    UNIT,
    UNTIL,
    WEEKDAY,
)
from slipwatch.model.records import DAY, HOUR

#: The day on which a post was written, by the sun at its place. `day` counts from 1970, and `into` is the time of day.
CALENDAR = np.dtype([(name, "i8") for name in ("day", "into", "year", "month")])
#: An incident is news for this many days.
NEWS_DAYS = 14
UNDATED = -1
_PLANNED_DAYS = 60  # a date this far ahead is a plan; one further ahead is last year's
_RECENT_DAYS = 2
_YEARLESS_DAYS = 7  # "3/4" is a date only if it is as recent as this


def calendar_of(times: Array, longitudes: Array) -> Array:
    """The `CALENDAR` of each post."""
    calendar = np.zeros(len(times), CALENDAR)
    calendar["day"], calendar["into"] = np.divmod(times + (longitudes * HOUR / 15).astype(np.int64), DAY)
    years, months = np.divmod(calendar["day"].astype("datetime64[D]").astype("datetime64[M]").astype(np.int64), 12)
    calendar["year"], calendar["month"] = years + 1970, months + 1
    return calendar


@inlined
def _day_number(year: int, month: int, day: int) -> int:
    """Days since 1970. The year is taken to begin in March, so that a leap day comes last."""
    year, month = year - (month <= 2), (month + 9) % 12
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719_469


@called
def _age_of_date(year: int, month: int, day: int, today: Array) -> int:
    """Without a year, it is the latest such date."""
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return UNDATED
    age = wide(today["day"]) - _day_number(year or wide(today["year"]), month, day)
    if not year and age < -_PLANNED_DAYS:
        age += 365
    return max(age, 0) if age >= -1 else UNDATED


@inlined
def _age_of_digits(parts: Array, today: Array) -> int:
    """Day and month may stand in either order, so the nearer reading is taken."""
    first, second, third = wide(parts[0]), wide(parts[1]), wide(parts[2])
    if first > 1800:
        return _age_of_date(first, second, third, today)
    if 100 <= third <= 1800:
        return UNDATED
    year = 0 if third == NO_YEAR else third + 2000 * (third < 100)
    one, other = _age_of_date(year, first, second, today), _age_of_date(year, second, first, today)
    age = max(one, other) if min(one, other) == UNDATED else min(one, other)
    return age if year or age <= _YEARLESS_DAYS else UNDATED


@inlined
def _age_of_month(tokens: Array, at: int, today: Array) -> tuple[int, int]:
    """Of a date round a month's name, and its vagueness."""
    numbered = cues_at(tokens, at) & MONTH_NUMBER != 0
    month = number_at(tokens, at - 1) if numbered else wide(tokens[at]["value"])
    day = number_at(tokens, at + 1)
    if not 1 <= day <= 31 and not numbered:  # "3 May", "3rd May", "3 de mayo", "3rd of May"
        near = at - 1
        while near > max(at - 3, 0) and not number_at(tokens, near) and tokens[near]["size"] <= 2:
            near -= 1
        day = number_at(tokens, near) * (near > at - 3 or cues_at(tokens, near + 1) & UNIT != 0)
    year = 0
    for near in range(at + 4, at, -1):
        year = number_at(tokens, near) if 1800 < number_at(tokens, near) <= today["year"] else year
    if 1 <= day <= 31:
        return _age_of_date(year, month, day, today), 0
    owns = at + 1 < len(tokens) and (cues_at(tokens, at + 1) & HAZARD or tokens[at + 1]["size"] == 1)
    is_date = year or cues_at(tokens, at - 1) & DATES or (owns and not cues_at(tokens, at + 1) & STOP)
    if not is_date or (month == today["month"] and year in (0, today["year"])):
        return UNDATED, 0
    return _age_of_date(year, month, 20, today), 30


@inlined
def _is_of_something_else(tokens: Array, at: int) -> bool:
    """Whether the next words name a storm or a fire and not the hazard, as after "two days after" or "last year's"."""
    named = 0
    for near in range(at + 1, at + 5):
        if cues_at(tokens, near) & (STOP | CAUSES) or (named and not cues_at(tokens, near) & (JOINS | HAZARD)):
            break
        named |= cues_at(tokens, near) & (HAZARD | RIVAL | TRIGGER)
    return bool(named and not named & HAZARD)


@called
def _age_at(tokens: Array, at: int, today: Array) -> tuple[int, int]:
    """How many days back the token points, and how vaguely."""
    token, cues = tokens[at], cues_at(tokens, at)
    if cues & DAYS_BACK:
        return wide(token["value"]), wide(token["spread"])
    if cues & WEEKDAY:
        age, is_past = wide(today["day"] + 3 - token["value"]) % 7, cues_at(tokens, at - 1) & LAST != 0
        # Tomorrow's name is a plan, except in "Friday's slide".
        is_told = age < 6 or (cues_at(tokens, at + 1) | cues_at(tokens, at + 2)) & HAZARD
        return (age or 7) if is_past else age if is_told else UNDATED, wide(token["spread"])
    if cues & (MONTH | MONTH_NUMBER) and not cues & HAPPENED:  # the Tagalog "may" is "there is"
        return _age_of_month(tokens, at, today)
    is_span = cues & DURATION and (cues_at(tokens, at - 1) | cues_at(tokens, at - 2)) & LASTS
    is_over = is_span and all_cues(tokens[:at]) & REOPENED  # "open again after the slide shut it for a month"
    if cues & DURATION and (is_over or cues_at(tokens, at + 1) & AGO or cues_at(tokens, at - 2) & AGO_FIRST):
        if cues_at(tokens, at + 1) & AFTER and (is_span or _is_of_something_else(tokens, at + 1)):
            return UNDATED, 0
        some = wide(tokens[at - 1]["value"]) if cues_at(tokens, at - 1) & SOME else 0
        count = number_at(tokens, at - 1) or some or 2 * (token["value"] > 1)
        return count * wide(token["value"]) if 0 < count < 1000 else UNDATED, wide(token["spread"])
    return _age_of_digits(token["date"], today) if token["date"][0] else UNDATED, 0


@inlined
def _is_another_time(tokens: Array, at: int) -> bool:
    """Whether a time is that of a plan, or the start of the rain in "rain since Sunday has set off a slide"."""
    if (cues_at(tokens, at - 1) | cues_at(tokens, at - 2) | cues_at(tokens, at - 3)) & UNTIL:
        return True
    if cues_at(tokens, at - 1) & LASTS and cues_at(tokens, at) & WEEKDAY:  # "shut for the weekend"
        return True
    return bool(cues_at(tokens, at - 1) & AFTER and all_cues(tokens[:at]) & (RAIN | HAZARD) == RAIN)


@inlined
def _is_figure(tokens: Array, at: int) -> bool:
    return number_at(tokens, at) > 0 and not (cues_at(tokens, at - 1) & LABEL or cues_at(tokens, at + 1) & UNIT)


@inlined
def _has_two_tolls(tokens: Array, cut: int) -> bool:
    first = second = 0
    for at in range(len(tokens)):
        number = number_at(tokens, at) * (_is_figure(tokens, at) and not 1800 < number_at(tokens, at) < 2100)
        first, second = first or number * (at < cut), second or number * (at >= cut)
    return bool(first and second and first != second and all_cues(tokens[:cut]) & HARM)


@inlined
def end_of_news(tokens: Array, today: Array) -> int:
    """Where a post turns from a new incident to an old one, or 0: "Slide hits tonight, where one killed 9 in 1999".

    The new one must be fresh and dated, or one of these and have another toll than the old one.
    """
    cut, is_fresh, is_recent = 0, False, False
    for at in range(len(tokens)):
        cues, age = cues_at(tokens, at), _age_at(tokens, at, today)[0]
        is_year = 1800 < number_at(tokens, at) < today["year"] and not cues_at(tokens, at + 1) & (HARM | PEOPLE)
        if (age > NEWS_DAYS or (is_year and _is_figure(tokens, at))) and not _is_another_time(tokens, at):
            is_apart = (is_fresh or is_recent) and all_cues(tokens[cut:]) & HAZARD and _has_two_tolls(tokens, cut)
            return cut if (is_fresh and is_recent) or is_apart else 0
        if cues & STOP and all_cues(tokens[:at]) & HAZARD and (ends_sentence(tokens, at) or not cut):
            cut = at + 1
        is_fresh |= not cut and cues & FRESH != 0 and (cues & HARM or cues_at(tokens, at - 1) & HAZARD) != 0
        is_recent |= not cut and 0 <= age <= _RECENT_DAYS
    return 0


@inlined
def read_date(tokens: Array, today: Array, facts: Array) -> None:
    """Sets `age` in days and its `spread`, which is -1 for "just now".

    The oldest time that a post names is the incident's: "still shut today after Saturday's slide". But fresh news of
    the last days may recall an old one: "Slide hits tonight, where one killed two last year".
    """
    oldest, oldest_spread, recent, recent_spread = UNDATED, 0, UNDATED, 0
    for at in range(len(tokens)):
        age, spread = _age_at(tokens, at, today)
        if age == UNDATED or _is_another_time(tokens, at):
            continue
        if age > NEWS_DAYS and facts["fresh"] and cues_at(tokens, at) & DAYS_BACK and _is_of_something_else(tokens, at):
            continue
        spread = -1 if cues_at(tokens, at) & NOW else spread
        if age > oldest:
            oldest, oldest_spread = age, spread
        if recent < age <= _RECENT_DAYS:
            recent, recent_spread = age, spread
    recalls = oldest > NEWS_DAYS and recent != UNDATED and facts["fresh"]
    facts["age"], facts["spread"] = (recent, recent_spread) if recalls else (oldest, oldest_spread)
