"""Sums an event up from its posts alone: when, where, how many witnesses, and what they tell."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model import geo
from slipwatch.model.compiled import Array, flat, whole
from slipwatch.model.events.consensus import (
    commonest,
    credible_date,
    credible_toll,
    is_another_toll,
    is_unrepeated,
    most_telling,
    still_missing,
)
from slipwatch.model.events.records import Event, FactSource, Quote, spell_id
from slipwatch.model.events.roles import DENIAL, FOLLOW_UP, MENTION, OLD_COPY, REPORT, RETROSPECTIVE, ROLES
from slipwatch.model.events.sightings import PRECISIONS
from slipwatch.model.events.signs import CLEAR_RELEVANCE, Signs, is_likely, log_odds
from slipwatch.model.events.siting import Site, site_of
from slipwatch.model.events.spots import SURE, WIDE_KM, place_numbers
from slipwatch.model.facts.dates import NEWS_DAYS
from slipwatch.model.facts.tolls import TOLLS
from slipwatch.model.facts.vocabulary import CATEGORIES, DEADLY_TRIGGERS, TRIGGERS
from slipwatch.model.identity import hash_ids
from slipwatch.model.places.gazetteer import KINDS
from slipwatch.model.records import DAY

_NUMBERS = ("time", "occurred", "score", "lat", "lon", "radius_km", "account", "story", "recalled", "borrowed")
_COUNTS = (*TOLLS, "other_deaths", "found")
_FLAGS = (
    *("closure", "revised", "rising", "named", "explicit", "fresh"),
    *("overshadowed", "firm", "provisional", "trusted"),
)
_NAMES = ("key", "name", "kind", "country", "region", "district")
_RANKED = {"role": ROLES, "kind": KINDS, "precision": PRECISIONS, "category": CATEGORIES, "trigger": TRIGGERS}
_SAME_DAYS = 2 * DAY
_MOST_WITNESSES = 2  # as a logarithm: more add nothing
_MOST_SOURCES = 5  # posts named for one fact
_LEAD_TIME, _NEWS_CYCLE = DAY, DAY / 2
#: A deadly incident that is really new brings at least one post for so many deaths.
_DEATHS_TO_A_POST = 10
#: Rows stored before places had a chance, and wordings had `explicit`, counted alone if firm and else in threes.
_UNRATED_WITNESSES, _UNRATED_CHANCE = 3, 0.8

Columns = dict[str, Array]


class Summary(NamedTuple):
    """An event before ground truth and edits, and what its confidence rests on."""

    event: Event
    signs: Signs = Signs()
    #: Whether it is likely enough to be shown as an event, and not only as a lead.
    listed: bool = True
    #: The news stories among its posts, and the times of its first news item and of its first other post.
    stories: frozenset[int] = frozenset()
    first_news: int | None = None
    first_post: int | None = None


def counted_rows(rows: pa.Table, roots: Array) -> Iterator[tuple[int, Array, Array]]:
    """For each event in `roots`, its rows by time, and which of those are witnesses: reports that name a place.

    An event starts with its first witness, except that a vague one long before the first clear one was about something
    else. Without a witness there is no event.
    """
    role = flat(pc.index_in(rows["role"], pa.array(ROLES)))
    witness = (role <= FOLLOW_UP) & flat(rows["lat"].is_valid())
    plain = (role == REPORT) & flat(rows["explicit"]) & flat(rows["named"]) & (flat(rows["score"]) >= CLEAR_RELEVANCE)
    clear = witness & (flat(rows["firm"]) | flat(rows["trusted"]) | plain)
    times = flat(rows["time"])
    order = np.lexsort((~witness, times, roots))
    for own in np.split(order, np.flatnonzero(np.diff(roots[order])) + 1) if len(order) else ():
        if witness[own].any():
            earliest = times[own[clear[own].argmax()]] - _LEAD_TIME
            own = own[(witness[own] & (times[own] >= earliest)).argmax() :]
            yield int(roots[own[0]]), own, witness[own]


def summarise(rows: pa.Table, roots: Array) -> Iterator[tuple[int, Summary]]:
    """Takes a ledger's rows, and for each the event that it belongs to after merges."""
    columns = _columns(rows)
    for root, own, witness in counted_rows(rows, roots):
        yield root, _summary(root, rows, columns, own, own[witness])


def _columns(rows: pa.Table) -> Columns:
    numeric = _NUMBERS + _COUNTS + _FLAGS
    columns = {name: flat(pc.fill_null(rows[name], pa.scalar(0).cast(rows[name].type))) for name in numeric}
    for name, values in _RANKED.items():
        columns[name] = flat(pc.fill_null(pc.index_in(rows[name], pa.array(values)), 0))
    for name in ("road", "marker"):
        spelling = whole(pc.utf8_lower(rows[name])).dictionary_encode()
        columns[name] = flat(pc.fill_null(spelling.indices, -1))
    return columns | {
        "text": flat(pc.coalesce(rows["copy_of"], rows["hash"])),
        "rated": flat(rows["chance"].is_valid()),
        "chance": flat(pc.fill_null(rows["chance"], _UNRATED_CHANCE)),
        "country": hash_ids(pc.fill_null(rows["country"], "")),
    }


def _distinct(values: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(values)))) + 1 if len(values) else 0


def _firsts(rows: Array, keys: Array) -> Array:
    """The first of the rows that share a key."""
    return np.asarray(rows[np.sort(np.unique(keys, return_index=True)[1])])


def _originals(columns: Columns, rows: Array) -> Array:
    """The first of each wording."""
    return _firsts(rows, columns["text"][rows])


def _placings(columns: Columns, rows: Array) -> Array:
    """For each place that a wording's copies give, the first. A fuller copy may name the village."""
    places = place_numbers(*(columns[name][rows] for name in ("lat", "lon", "radius_km")))
    return _firsts(rows, columns["text"][rows] + places)


def _summary(root: int, rows: pa.Table, columns: Columns, own: Array, witnesses: Array) -> Summary:
    texts, times = _originals(columns, witnesses), columns["time"][own]
    placed = _placings(columns, witnesses)
    site = site_of(*(columns[name][placed] for name in ("lat", "lon", "radius_km", "chance", "country", "kind")))
    place, accounts = int(placed[site.report]), columns["account"][own]
    lat, lon = float(columns["lat"][place]), float(columns["lon"][place])
    given = {"place": placed[site.supporters], **_given(columns, own, int(times[0]))}
    ids = {fact: tuple(rows["id"][row].as_py() for row in by[:_MOST_SOURCES]) for fact, by in given.items() if len(by)}
    named: dict[str, Any] = {name: rows[name][place].as_py() or "" for name in _NAMES}
    event = Event(
        id=spell_id(root),
        start=int(times[0]),
        end=int(times[-1]),
        **named,
        lat=lat,
        lon=lon,
        radius_km=site.radius_km,
        cell=geo.cell(lat, lon),
        post_count=len(own),
        texts=len(texts),
        authors=_distinct(accounts[accounts != 0]),
        **_facts(rows, given, int(times[0]), bool(np.any(columns["role"][texts] == REPORT))),
        sources=tuple(FactSource(fact, posts) for fact, posts in ids.items() if fact not in ("closure", "marker")),
        quotes=tuple(
            Quote(what, int(columns[what][given[what][0]]) if what in TOLLS else None, ids[what][0])
            for what in (*TOLLS, "closure")
            if what in ids
        ),
        provisional=bool(columns["provisional"][witnesses].all()),
    )
    signs, stories = _signs(columns, own, texts, site, event), columns["story"][own]
    vouched = signs.trusted or np.count_nonzero(~columns["rated"][texts]) >= _UNRATED_WITNESSES
    listed = vouched or columns["firm"][witnesses].any() or is_likely(signs)
    firsts = (next(iter(times[side].tolist()), None) for side in (stories != 0, stories == 0))
    return Summary(event, signs, bool(listed), frozenset(stories[stories != 0].tolist()), *firsts)


def _given(columns: Columns, own: Array, start: int) -> dict[str, Array]:
    """For each fact, the rows that give the value that stands."""
    roles, occurred = columns["role"][own], columns["occurred"][own]
    # Weeks later, a post that gives the event's own day still tells of it, and has its last toll.
    is_late_word = (np.abs(occurred - start) <= _SAME_DAYS) & (columns["time"][own] - occurred > NEWS_DAYS * DAY)
    told = _originals(columns, own[(roles <= MENTION) | ((roles == RETROSPECTIVE) & is_late_word)])
    given = {name: told[most_telling(columns[name][told])] for name in ("category", "trigger")}
    given |= {name: told[commonest(columns[name][told])] for name in ("road", "marker")}
    given["occurred"] = told[credible_date(columns["occurred"][told], columns["precision"][told], start)]
    given["closure"] = told[columns["closure"][told]][-1:]
    deaths = columns["deaths"][told]
    told = told[~is_another_toll(deaths, columns["other_deaths"][told]) & ~is_unrepeated(deaths)]
    if len(given["trigger"]) and TRIGGERS[columns["trigger"][given["trigger"][0]]] in DEADLY_TRIGGERS:
        told = told[columns["named"][told]]
    return given | _tolls(columns, told)


def _tolls(columns: Columns, told: Array) -> dict[str, Array]:
    """The rows that give each toll. Nobody is missing once as many have been found, or as many more are dead."""
    given = {}
    for toll in TOLLS:
        if len(quoting := told[columns[toll][told] > 0]):
            counts, revised = columns[toll][quoting], columns["revised"][quoting]
            if toll == "missing":
                given[toll] = quoting[still_missing(counts, revised, columns["time"][quoting])]
            else:
                given[toll] = quoting[credible_toll(counts, revised, columns["rising"][quoting] & (toll == "deaths"))]
    if "missing" in given:
        last = given["missing"][-1]
        is_later = columns["time"][told] > columns["time"][last]
        deaths = columns["deaths"][given["deaths"][0]] if "deaths" in given else 0
        more_dead = deaths - columns["deaths"][told[~is_later]].max()
        if max(more_dead, columns["found"][told[is_later]].max(initial=0)) >= columns["missing"][last]:
            del given["missing"]
    return given


def _facts(rows: pa.Table, given: dict[str, Array], start: int, is_reported: bool) -> dict[str, Any]:
    """Where no post gives a date, it is the day of the first; or its week, if all tell only of an aftermath."""
    names = ("occurred", "category", "trigger", "road", "marker")
    facts = {name: rows[name][int(given[name][0])].as_py() for name in names if len(given[name])}
    if "occurred" in facts:
        facts["occurred_precision"] = rows["precision"][int(given["occurred"][0])].as_py()
    elif not is_reported:
        facts["occurred_precision"] = "week"
    return facts | {"occurred": min(facts.get("occurred", start), start)}


def _signs(columns: Columns, own: Array, texts: Array, site: Site, event: Event) -> Signs:
    def has(flag: str) -> float:
        return float(columns[flag][texts].any())

    early = texts[columns["time"][texts] - event.start <= DAY]  # talk that trickles in for weeks proves nothing
    delays = columns["time"][own] - event.start
    first_day = own[delays <= DAY]
    deaths = next((quote.count or 0 for quote in event.quotes if quote.what == "deaths"), 0)
    writers, roles = columns["account"][early], columns["role"][_originals(columns, own)]
    # One account is one witness however much it writes. Where the author is not known, each text is one.
    witnesses = min(float(np.log(_distinct(writers[writers != 0]) + np.count_nonzero(writers == 0))), _MOST_WITNESSES)
    relevance = log_odds(float(columns["score"][texts].max()))
    vague, is_overshadowed = float(np.log(max(site.named_km / WIDE_KM, 1))), columns["overshadowed"][texts[0]]
    has_toll = any(quote.count for quote in event.quotes)
    return Signs(
        witnesses=witnesses,
        relevance=relevance,
        place=log_odds(site.chance),
        agreement=min(witnesses, float(np.log(len(site.supporters)))) * (site.chance >= SURE and not vague),
        disagreement=1 - site.agreement,
        vague=vague,
        far_news=vague * (has_toll and not event.road and not is_overshadowed),
        unnamed=1 - has("named"),
        explicit=max(has("explicit"), bool(event.road)) * (1 - relevance / log_odds(1)),
        fresh=float(columns["fresh"][texts[0]]),
        road=float(bool(event.road) or has("closure")),
        toll=float(has_toll),
        unheard=float(
            np.log(max(min(columns["deaths"][first_day].max(), deaths) / _DEATHS_TO_A_POST / len(first_day), 1))
        ),
        trickle=float(np.log(max(delays[(len(own) - 1) // 2] / _NEWS_CYCLE, 1))),
        aftermath=float(not np.any(columns["role"][texts] == REPORT)),
        looking_back=float(np.mean((roles == RETROSPECTIVE) | (roles == OLD_COPY))),
        denied=float(np.mean(roles == DENIAL)),
        recalled=float(np.log1p(min(columns["recalled"][own].max(), 20))),
        borrowed=float(np.mean(columns["borrowed"][texts] >= 2)),
        overshadowed=float(is_overshadowed),
        answered=float(np.any(columns["firm"][texts] & (columns["score"][texts] == 1))),
        trusted=float(columns["trusted"][own].any()),
    )
