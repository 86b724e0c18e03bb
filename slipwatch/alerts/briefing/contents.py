"""Finds what a briefing tells, by comparing the events as they are with the events as they were."""

from collections.abc import Collection
from typing import NamedTuple

import pyarrow.compute as pc
from msgspec.structs import replace

from slipwatch.model.alerting import NEWS_SPAN
from slipwatch.model.events import Edit, Event, Ledger
from slipwatch.model.events.blocks import blocks_before
from slipwatch.model.events.records import Change
from slipwatch.workspace import inbox
from slipwatch.workspace.events import EventFilter, EventReader, select
from slipwatch.workspace.events.editing import changes_between

_OPEN = ("unverified", "reported")
_EVERY_STATUS = "unverified,reported,confirmed,dismissed"


class Entry(NamedTuple):
    event: Event
    changes: tuple[Change, ...] = ()
    #: Those of the period that are in force.
    edits: tuple[Edit, ...] = ()


class BriefingContents(NamedTuple):
    """Each list has the gravest first."""

    new: list[Entry]
    changed: list[Entry]
    #: Dismissed in the period, or left with no report.
    closed: list[Entry]
    #: With no verdict, and recent or in someone's hands.
    waiting: list[Event]
    questions: int


def contents_of(
    reader: EventReader, chosen: EventFilter, since: int, until: int, late: Collection[str]
) -> BriefingContents:
    """`late` are events that count as new whatever their posts' times."""
    now, before = reader.ledger, reader.as_of(since)
    if chosen.until:
        now = now.updated(blocks_before(now.blocks, until), now.answers, now.edits, now.truth)
    wanted = replace(chosen, since=None, until=None, area=chosen.area or "in")

    def within(events: list[Event], by: EventFilter = wanted) -> list[Event]:
        inside = (event for event in select(events, by, reader.area) if event.start <= until)
        return sorted(inside, key=lambda event: (-(event.deaths or 0) * (event.confidence > 0.5), -event.confidence))

    was = _predecessors(before, now)
    new, changed, closed = list[Entry](), list[Entry](), list[Entry]()
    for event in within(now.events):
        old, edits = was.get(event.id), tuple(edit for edit in event.edits if edit.time >= since)
        if old is None or event.id in late:
            new.append(Entry(event, (), edits))
        elif event.status != "dismissed" and ((changes := _news(old, event)) or edits):
            changed.append(Entry(event, changes, edits))
    for event in within(now.events, replace(wanted, status=_EVERY_STATUS)):
        edits = tuple(edit for edit in event.edits if edit.time >= since)
        if event.status == "dismissed" and any(edit.action == "dismiss" for edit in edits):
            closed.append(Entry(event, (), edits))
    closed += [Entry(event, changes_between(event, None)) for event in within(before.events) if not now.event(event.id)]
    recent = since - NEWS_SPAN
    waiting = [
        event
        for event in within(now.events)
        if event.checking or (event.status in _OPEN and (event.end >= recent or event.assignee))
    ]
    new = [entry for entry in new if entry.event.status != "dismissed"]
    return BriefingContents(new, changed, closed, waiting, _open_questions(reader, chosen.key, until))


def _predecessors(before: Ledger, now: Ledger) -> dict[str, Event]:
    """For each event, what it was: the one of its own id, or else one that has joined it."""
    pairs = [(now.event(old.id), old) for old in before.events]
    return {
        event.id: old
        for event, old in sorted(pairs, key=lambda pair: bool(pair[0] and pair[0].id == pair[1].id))
        if event
    }


def _news(old: Event, event: Event) -> tuple[Change, ...]:
    """A few more posts are no news by themselves."""
    changes = () if old == event else changes_between(old, event)
    return (
        changes
        if event.texts >= max(2 * old.texts, old.texts + 3) or any(one.fact != "posts" for one in changes)
        else ()
    )


def _open_questions(reader: EventReader, key: str | None, until: int) -> int:
    """Those that have no answer, and have not expired."""
    answered, segments = inbox.latest(reader.answers), reader.workspace.manifest().holding("decisions", key)
    count = 0
    for segment, is_question in inbox.unexpired_questions(segments):
        decisions = reader.stored(segment, "decisions").select(["id", "time", "asked", "answer"])
        posts = decisions.append_column("text", reader.stored(segment, "archive")["text"])
        asked = posts.filter(is_question & (pc.field("time") <= until))
        count += sum((segment.key, id) not in answered for id in asked["id"].to_pylist())
    return count
