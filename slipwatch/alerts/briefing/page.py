"""A briefing as a page that needs no other file, and as plain text."""

from base64 import b64encode
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from slipwatch.alerts.briefing.contents import contents_of
from slipwatch.alerts.briefing.map import COLOURS, draw_map
from slipwatch.alerts.wording import STATUSES, counted, event_link, one_line, quotation
from slipwatch.formats.links import web_link
from slipwatch.formats.readers.times import to_millis
from slipwatch.formats.writers.times import in_words, occurred_words
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.events import Event
from slipwatch.model.events.amending import DESCRIPTIONS
from slipwatch.model.facts.tolls import TOLLS
from slipwatch.model.records import DAY
from slipwatch.workspace.events import EventFilter, EventReader
from slipwatch.workspace.events.citations import Citation, Cited, cite
from slipwatch.workspace.events.editing import facts_in_words
from slipwatch.workspace.events.filters import country_name, place_in_full

#: Of each list, so that a flood of events still gives a page that someone can read. The rest are counted.
_MOST_IN_FULL, _MOST_LISTED = 25, 60
_DEEDS = {
    **{action: f"{action}ed it" for action in ("confirm", "dismiss", "correct", "enter", "assign", "link")},
    "move": "moved it",
    "merge": "merged two events",
    "split": "split it",
    "remove": "took posts out",
    "note": "noted",
    "check": "marked the checking",
}
_LABELS = {"category": "kind", "deaths": "dead"}
_TEMPLATES = Environment(
    loader=PackageLoader("slipwatch.alerts.briefing", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "when": in_words,
    "occurred": occurred_words,
    "line": one_line,
    "quotation": quotation,
    "web_link": web_link,
    "counted": counted,
    "place": place_in_full,
}


class _Fact(NamedTuple):
    label: str
    words: str
    #: The numbers of the posts that gave it, or else who set it.
    posts: list[int]
    by: str


class Briefing:
    """Of the events as the reader has them: by default, those of the last day in the topic's area."""

    def __init__(
        self,
        reader: EventReader,
        chosen: EventFilter,
        now: int,
        dashboard_url: str | None = None,
        late: Collection[str] = (),
    ) -> None:
        self.until = to_millis(chosen.until) if chosen.until else now
        self.since = to_millis(chosen.since) if chosen.since else self.until - DAY
        if self.since >= self.until:
            raise SlipwatchError(f"the briefing would begin at {in_words(self.since)}, which is not before its end")
        job = reader.workspace.manifest().job
        self._hazard, self._area = job.topic.hazard if job else "event", None if chosen.area == "any" else reader.area
        self._chosen, self._dashboard_url = chosen, dashboard_url
        self._contents = contents = contents_of(reader, chosen, self.since, self.until, late)
        self._newest = max((segment.last for segment in reader.workspace.manifest().segments), default=None)
        told = [entry.event for entries in (contents.new, contents.changed) for entry in entries[:_MOST_LISTED]]
        self._mapped = list({event.id: event for event in (*told, *contents.waiting[:_MOST_LISTED])}.values())
        in_full = (entry.event for entries in (contents.new, contents.changed) for entry in entries[:_MOST_IN_FULL])
        self._cited = cite(reader, list(in_full))

    @property
    def subject(self) -> str:
        new, changed, _, waiting, _ = self._contents
        counts = f"{len(new):,} new, {len(changed):,} changed, {len(waiting):,} waiting"
        return one_line(f"{self._hazard.capitalize()} briefing: {counts}")

    @cached_property
    def map(self) -> bytes:
        """Empty if there is no event to show."""
        return draw_map(self._mapped) if self._mapped else b""

    def page(self, map_address: str | None = None) -> str:
        """HTML with no script. It holds its map, unless that is given an address."""
        return _TEMPLATES.get_template("briefing.html").render(
            **self._contents._asdict(),
            briefing=self,
            title=f"{self._hazard.capitalize()} briefing",
            scope=self._scope(),
            newest=self._newest,
            map=self.map and (map_address or f"data:image/png;base64,{b64encode(self.map).decode()}"),
            numbers={event.id: number for number, event in enumerate(self._mapped, 1)},
            sourced=lambda event: _sourced(event, self._cited[event.id]),
            link=lambda event: event_link(self._dashboard_url, event.id),
            deeds=_DEEDS,
            colours=COLOURS,
            statuses=STATUSES,
            most_in_full=_MOST_IN_FULL,
            most_listed=_MOST_LISTED,
        )

    def text(self) -> str:
        lines = [self.subject, f"{in_words(self.since)} to {in_words(self.until)}, {self._scope()}"]
        for name in ("new", "changed", "closed"):
            if entries := getattr(self._contents, name)[:_MOST_LISTED]:
                lines += ["", f"{name.capitalize()}:", *(self._line(entry.event) for entry in entries)]
        return "\n".join([*lines, "", "The attached page has the map, the sources and what waits for a decision."])

    def _line(self, event: Event) -> str:
        facts = (
            occurred_words(event),
            STATUSES[event.status],
            event.deaths and f"{event.deaths:,} dead",
            event_link(self._dashboard_url, event.id),
        )
        return one_line(f"- {place_in_full(event)}: {'; '.join(fact for fact in facts if fact)}")

    def _scope(self) -> str:
        area, plain = self._area, EventFilter()
        places = [country_name(code) for code in area.countries] if area else ["the whole world"]
        places += ["the topic's area"] if area and area.polygon else []
        places[0] = f"outside {places[0]}" if self._chosen.area == "out" else places[0]
        names = (name for name in EventFilter.__struct_fields__ if name not in ("since", "until", "sort", "area"))
        filters = [
            f"{name} {value}" for name in names if (value := getattr(self._chosen, name)) != getattr(plain, name)
        ]
        return "; ".join(
            [", ".join(places), *filters] if area or not (self._chosen.place or self._chosen.bbox) else filters
        )


def _sourced(event: Event, cited: Cited) -> tuple[list[_Fact], list[Citation]]:
    """The facts that are known, and the posts to quote: the first report, and the first behind each fact."""
    by_fact = {fact: posts[:1] for fact, posts in cited.by_fact.items()}
    quoted = sorted(
        {*cited.opening[:1], *(post for posts in by_fact.values() for post in posts)},
        key=lambda post: (post.time, post.id),
    )
    return list(_facts(event, cited, quoted)), quoted


def _facts(event: Event, cited: Cited, quoted: list[Citation]) -> Iterator[_Fact]:
    words, setters = facts_in_words(event), {source.fact: source.by for source in event.sources}
    words["place"] = (
        f"within {event.radius_km:,.0f} km of {event.lat:.3f}, {event.lon:.3f}"
        if event.radius_km >= 1
        else f"{event.lat:.4f}, {event.lon:.4f}"
    )
    for fact in ("occurred", "place", *TOLLS, *DESCRIPTIONS):
        if words[fact] != "unknown":
            posts = [number for number, post in enumerate(quoted, 1) if post in cited.by_fact.get(fact, ())]
            yield _Fact(_LABELS.get(fact, fact), words[fact], posts, setters.get(fact, ""))


def briefing_page(reader: EventReader, chosen: EventFilter, now: int, dashboard_url: str | None = None) -> str:
    return Briefing(reader, chosen, now, dashboard_url).page()
