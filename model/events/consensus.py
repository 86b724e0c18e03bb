"""Settles an event's toll, date and other facts, where its reports differ. Each function takes them in time order."""

import numpy as np

from slipwatch.model.compiled import Array
from slipwatch.model.facts.dates import NEWS_DAYS
from slipwatch.model.records import DAY, HOUR

_LATEST_QUOTES = 25
_FIGURES_OVER_VICTIMS = 3  # so many higher figures show that "a boy died" tells of one victim among others
_HIGH_TOLL = 20  # one slide often takes all of a storm's lower toll
_SILENT_REPORTS = 5
_STRAY = 50
_STEADY_RISE, ANNOUNCED_RISE, _STEEPEST_RISE = 2, 10, 20  # as multiples of the figure before
_SEARCH_SHIFT = 6 * HOUR


def credible_toll(counts: Array, revised: Array, rising: Array) -> Array:
    """The reports that give the latest credible figure.

    Old headlines go on being posted, and tolls rise, so it is the highest of the latest figures that can be reached
    from their median by steady rises. A leap needs as many reports as the figure that it leaves, unless the last word
    is that the toll has risen to it. A report that revises the toll sets aside those before it, and later ones that
    repeat a higher figure of theirs.
    """
    rows = np.arange(len(counts))
    if revised.any():
        last = int(np.flatnonzero(revised)[-1])
        stale = np.isin(counts, counts[:last]) & (counts > counts[last])
        rows = rows[(rows >= last) & ~stale]
    if np.count_nonzero(counts[rows] > 1) >= _FIGURES_OVER_VICTIMS:
        rows = rows[counts[rows] > 1]
    rows = rows[-_LATEST_QUOTES:]
    figures, support = np.unique(counts[rows], return_counts=True)
    best = int(np.searchsorted(figures, np.sort(counts[rows])[(len(rows) - 1) // 2]))
    for higher in range(best + 1, len(figures)):
        is_steady = figures[higher] <= _STEADY_RISE * figures[best] + 5
        is_backed = support[higher] >= support[best] + (figures[higher] > _STEEPEST_RISE * figures[best])
        since = rows[rows > rows[counts[rows] == figures[best]][-1]]
        is_announced = (
            figures[higher] <= ANNOUNCED_RISE * figures[best] and figures[higher] in counts[since][rising[since]]
        )
        best = higher if is_steady or is_backed or is_announced else best
    return np.asarray(rows[counts[rows] == figures[best]])


def still_missing(missing: Array, revised: Array, times: Array) -> Array:
    """As `credible_toll`, for a figure that falls as the search goes on: only the last hours' reports count."""
    rising = np.zeros_like(revised)
    rows = np.flatnonzero(missing <= missing[credible_toll(missing, revised, rising)[0]])
    rows = rows[missing[rows] > 1] if np.count_nonzero(missing[rows] > 1) >= _FIGURES_OVER_VICTIMS else rows
    rows = rows[times[rows] >= times[rows[-1]] - _SEARCH_SHIFT]
    return np.asarray(rows[credible_toll(missing[rows], revised[rows], rising[rows])])


def is_another_toll(deaths: Array, other_deaths: Array) -> Array:
    """Which reports give the hazard a high figure that others lay to the earthquake, storm or flood. 0 is no figure.

    Headlines lend a disaster's toll to its slide more often than the reverse, so a tie counts against the slide.
    Figures within a quarter of each other are one toll at different times.
    """

    def reports_near(counts: Array) -> Array:
        counts = np.sort(counts[counts > 0])
        return np.asarray(counts.searchsorted(deaths * 5 / 4, "right") - counts.searchsorted(deaths * 4 / 5))

    return np.asarray((deaths >= _HIGH_TOLL) & (reports_near(other_deaths) >= reports_near(deaths)))


def is_unrepeated(deaths: Array) -> Array:
    """Which report gives a high toll that no other comes near, though several came after it."""
    near = ANNOUNCED_RISE * deaths >= deaths.max(initial=0)
    is_alone = np.count_nonzero(near) == 1 and deaths.argmax() < len(deaths) - _SILENT_REPORTS
    return np.asarray((deaths >= _HIGH_TOLL) & near & is_alone)


def credible_date(occurred: Array, vagueness: Array, start: int) -> Array:
    """The reports that give the day most often named, the median's among equals; none if no report gives one.

    A date after the first post is that of later news, and a vague one counts only if there is no other.
    """
    rows = np.flatnonzero((occurred <= start + 12 * HOUR) & (occurred >= start - (NEWS_DAYS + 1) * DAY))
    if not len(rows):
        return rows
    rows = rows[vagueness[rows] <= max(vagueness[rows].min(), 1)]
    median = np.sort(occurred[rows])[len(rows) // 2]
    rows = rows[np.abs(occurred[rows] - median) <= 12 * HOUR]
    return np.asarray(rows[np.argsort(vagueness[rows], kind="stable")])


def commonest(codes: Array) -> Array:
    """The reports that have the code that most have, the first to come among equals. A code below 0 is none."""
    rows = np.flatnonzero(codes >= 0)
    if len(rows) < 2:
        return rows
    values, firsts, counts = np.unique(codes[rows], return_index=True, return_counts=True)
    return np.asarray(rows[codes[rows] == values[np.lexsort((firsts, -counts))[0]]])


def most_telling(ranks: Array) -> Array:
    """The reports that have the highest rank, of those that a fifth as many have as the commonest. 0 is none.

    In a large event, a rank that under one report in fifty has is a stray word.
    """
    counts = np.bincount(ranks, minlength=2)[1:]
    if _STRAY * counts.max() < len(ranks):
        return np.zeros(0, np.int64)
    return np.flatnonzero(
        ranks == 1 + np.flatnonzero((5 * counts >= counts.max()) & (_STRAY * counts >= len(ranks)))[-1]
    )
