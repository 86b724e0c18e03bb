"""Turns a request into an edit: finds what it names, says what it changes, and stores it unless that is nothing."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from slipwatch.files.clock import now_ms
from slipwatch.formats.writers.times import occurred_words
from slipwatch.gazetteer import load_gazetteer
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.events import Edit, Event, Ledger
from slipwatch.model.events.amending import DESCRIPTIONS, amend, sketch_of, sketched
from slipwatch.model.events.records import Change, Pin, Sketch, id_number
from slipwatch.model.facts.tolls import TOLLS
from slipwatch.model.places import locate, locate_names
from slipwatch.model.records import DAY
from slipwatch.workspace.events.reader import EventReader, account_hash, hashes_of_posts
from slipwatch.workspace.events.requests import FACTS, EditRequest, checked, read_moment
from slipwatch.workspace.gazetteers import kept_gazetteers

_Draft = Callable[["_Drafting"], Edit]


class NoSuchEvent(SlipwatchError):
    def __init__(self, id: str) -> None:
        super().__init__(f"there is no event {id!r}")


def make_edit(reader: EventReader, request: EditRequest) -> Edit:
    """Acts on the events as the reader has them. A request that repeats an edit in force returns that edit."""
    try:
        request = checked(request)
        edit = reader.add_edit(partial(_draft, reader, request))
        # Format 1 stored a second click as a second edit.
        for twin in _twins(reader.ledger, edit):
            reader.add_edit(partial(_draft, reader, replace(request, undoes=twin.id)))
    except NoSuchEvent:
        raise
    except SlipwatchError as error:
        raise SlipwatchError(f"cannot {request.action}: {error}") from None
    return edit


def facts_in_words(event: Event) -> dict[str, str]:
    """What the log and the briefing compare, to say what has changed."""
    return {
        "status": event.status,
        "place": f"{event.name} ({event.lat:.4f}, {event.lon:.4f}, within {event.radius_km:g} km)",
        "occurred": occurred_words(event),
        **{toll: "unknown" if event.toll(toll) is None else f"{event.toll(toll):,}" for toll in TOLLS},
        **{name: getattr(event, name).replace("_", " ") or "unknown" for name in DESCRIPTIONS},
        "posts": f"{event.post_count:,}",
        "assignee": event.assignee or "nobody",
        "being checked": "yes" if event.checking else "no",
        "catalogue row": event.catalogue_id or event.catalogue_row or "none",
    }


def changes_between(before: Event | None, after: Event | None) -> tuple[Change, ...]:
    if after is None:
        return (Change("status", before.status, "no event"),) if before else ()
    old = facts_in_words(before) if before else {}
    return tuple(
        Change(fact, old.get(fact, ""), words)
        for fact, words in facts_in_words(after).items()
        if words != old.get(fact) and (before or words not in ("unknown", "nobody", "no", "none", "0"))
    )


def _draft(reader: EventReader, request: EditRequest, ledger: Ledger, id: str) -> Edit:
    drafting = _Drafting(reader, request, ledger, Edit(id, now_ms(), request.by, request.action, note=request.note))
    edit = _DRAFTS[request.action](drafting)
    if edit.id != id or not edit.event:
        return edit
    before = ledger.event(edit.event)
    after = None if edit.changes else drafting.tried(edit).event(edit.event)  # trying one may regroup a whole flood
    changes = edit.changes or changes_between(before, after)
    earlier = before.edits if before else ()
    if not changes and (same := [one for one in earlier if _gist(one) == _gist(edit) and edit.note in ("", one.note)]):
        # A second person's note is no repeat of the first's, and neither is a verdict that overrules another.
        last = [one for one in earlier if _kind(one) == _kind(edit)][-1]
        if last is same[-1] and (edit.action != "note" or last.who == edit.who):
            return last
    return replace(edit, subject=(before or after or drafting.event()).name, changes=changes)


def _kind(edit: Edit) -> str:
    return "confirm" if edit.action == "dismiss" else edit.action


def _gist(edit: Edit) -> Edit:
    """What an edit does, without who made it, when, and what it found."""
    into = edit.into if edit.action == "merge" else None
    return replace(edit, id="", time=0, who="", note="", subject="", changes=(), sketch=None, pins=(), into=into)


def _twins(ledger: Ledger, undo: Edit) -> list[Edit]:
    undone = ledger.edits.by_id.get(undo.undoes or "")
    if undone is None or undone.id.isdecimal() or undone.undoes:
        return []
    edits = ledger.edits
    others = edits.of_account(undone.account) if undone.account else edits.of_events([id_number(undone.event)])
    return [other for other in others if _gist(other) == _gist(undone) and not other.id.isdecimal()]


class _Drafting:
    """One method for each action gives its edit, or the earlier one that it would repeat."""

    def __init__(self, reader: EventReader, request: EditRequest, ledger: Ledger, blank: Edit) -> None:
        self._workspace, self._request, self._ledger, self._blank = reader.workspace, request, ledger, blank

    def event(self, id: str | None = None) -> Event:
        id = (id or self._request.event or "").lower()
        if (event := self._ledger.event(id)) is None:
            raise NoSuchEvent(id)
        return event

    def tried(self, edit: Edit) -> Ledger:
        return self._ledger.with_edits(self._ledger.edits.extended([edit]))

    def verdict(self) -> Edit:
        event = self.event()
        return self._holding(event, sketch=sketch_of(event) if self._request.action == "confirm" else None)

    def correct(self) -> Edit:
        return self._holding(self.event(), **self._facts())

    def move(self) -> Edit:
        """Posts that name the old place as the first ones did still join, and so do those about the new one."""
        event, into = self.event(), _new_id()
        edit = self._holding(event, into=into, **self._place())
        moved = amend(replace(event, id=into), [edit], None)
        return replace(edit, pins=(*edit.pins, _pin(moved, id_number(into))))

    def merge(self) -> Edit:
        gone, kept, named = self.event(), self.event(self._request.into), self._request.event
        if gone is kept:
            pair = {named, self._request.into}
            done = [edit for edit in kept.edits if edit.action == "merge" and {edit.event, edit.into} == pair]
            if not done:
                raise SlipwatchError("an event cannot join itself")
            return done[-1]
        if gone.key != kept.key:
            raise SlipwatchError("events of different keys cannot be merged")
        change = Change("event", f"{gone.name} ({gone.id})", f"{kept.name} ({kept.id})")
        pins = self._pins(gone) + self._pins(kept)
        return replace(self._blank, event=gone.id, into=kept.id, pins=pins, changes=(change,))

    def remove(self) -> Edit:
        event, ids = self.event(), sorted(set(self._request.posts or ()))
        edit = replace(self._blank, event=event.id, posts=tuple(hashes_of_posts(event.key, ids)))
        own = self._ledger.posts([event.id]).get(event.id)
        if strangers := sorted(set(ids) - set(own["id"].to_pylist() if own else ())):
            if done := [one for one in event.edits if _gist(one) == _gist(edit)]:
                return done[-1]
            raise SlipwatchError(f"post {strangers[0]!r} is not in this event")
        return edit

    def split(self) -> Edit:
        event, edit, into = self.event(), self.remove(), _new_id()
        if edit.id != self._blank.id:
            return edit
        edit = replace(edit, into=into, sketch=sketch_of(event))
        tried = self.tried(edit)
        rest, part = tried.event(event.id), tried.event(into)
        if rest is None or not rest.post_count or part is None:
            raise SlipwatchError("the posts that stay would make no event; move or correct it instead")
        if not part.texts:  # it has no report with a place, so it starts where the whole was
            times = tried.posts([into])[into]["time"].to_pylist()
            part = replace(part, start=times[0], end=times[-1])
        changes = (*changes_between(event, rest), Change("new event", "", f"{part.name} ({into})"))
        pins = (*self._pins(rest), _pin(part, id_number(into)))
        return replace(edit, sketch=sketch_of(part), pins=pins, changes=changes)

    def enter(self) -> Edit:
        edit = replace(self._blank, **self._place(), **self._facts())
        key, time = self._key(), edit.occurred or 0
        for earlier in (one for event in self._ledger.events if event.key == key for one in event.edits):
            if _gist(replace(earlier, event=None)) == _gist(edit):
                return earlier
        blank = Sketch(key, time, time, "", "", "", 0, 0, 0, time, "day", "", "")
        event = amend(sketched(_new_id(), blank), [edit], None)
        pin = replace(_pin(event, id_number(event.id)), last=time + DAY)
        return replace(edit, event=event.id, sketch=sketch_of(event), pins=(pin,))

    def annotate(self) -> Edit:
        checking = self._request.checking is not False if self._request.action == "check" else None
        return replace(self._blank, event=self.event().id, assignee=self._request.assignee, checking=checking)

    def link(self) -> Edit:
        named, truth = self._request.row, self._ledger.truth
        rows = truth.rows_named(named) if named and truth else []
        if named and not rows:
            raise SlipwatchError(f"no row of a catalogue has the id {named!r}")
        if len(rows) > 1:
            raise SlipwatchError(f"{len(rows)} rows have the id {named!r}; name one of {', '.join(rows[:10])}")
        return self._holding(self.event(), row=rows[0] if rows else "")

    def standing(self) -> Edit:
        account, words = account_hash(self._request.account or ""), {"mute": "muted", "trust": "trusted"}
        last = self._ledger.edits.standing.get(account)
        if last and last.action == self._request.action:
            return last
        change = Change("account", words[last.action] if last else "ordinary", words[self._request.action])
        return replace(self._blank, account=account, changes=(change,))

    def undo(self) -> Edit:
        edits, id = self._ledger.edits, self._request.undoes or ""
        if id not in edits.by_id:
            raise SlipwatchError(f"there is no edit {id!r}")
        if id in edits.undone:
            return edits.undone[id]
        undone, edit = edits.by_id[id], replace(self._blank, undoes=id)
        after = edits.extended([edit])
        pins = tuple(after.pin(pin.event) or replace(pin, held=False) for pin in edits.original(undone).pins)
        changes = tuple(Change(change.fact, change.after, change.before) for change in undone.changes)
        return replace(edit, pins=pins, subject=undone.subject, changes=changes)

    def _holding(self, event: Event, **fields: Any) -> Edit:
        """An edit that is about the incident as it is now, and must not pass to another."""
        return replace(self._blank, event=event.id, pins=self._pins(event), **fields)

    def _pins(self, event: Event) -> tuple[Pin, ...]:
        return tuple(self._ledger.edits.pin(id) or _pin(event, id) for id in self._ledger.linker_ids(event))

    def _facts(self) -> dict[str, Any]:
        facts = {name: value for name, value in self._request.given().items() if name in FACTS}
        if self._request.occurred is not None:
            time, precision = read_moment(self._request.occurred)
            if time > self._blank.time + DAY:
                raise SlipwatchError(f"{self._request.occurred} has not come yet")
            facts |= {"occurred": time, "precision": self._request.precision or precision}
        return facts

    def _place(self) -> dict[str, Any]:
        """Coordinates are named as a post's own would be, and a name alone is looked up."""
        request, job = self._request, self._workspace.manifest().job
        gazetteer = load_gazetteer(kept_gazetteers(self._workspace))
        if request.lat is None:
            found = locate_names(gazetteer, [[request.name or ""]], job.topic.area if job else None)[0].as_py()
            if not found:
                raise SlipwatchError(f"no place is known as {request.name!r}; give lat and lon")
            given = {"radius_km": request.radius_km or found[0]["radius_km"]}
        else:
            point = pa.table({"time": [0], "text": [""], "lat": [request.lat], "lon": [request.lon]})
            found = locate(gazetteer, point)[0].as_py()
            given = {name: getattr(request, name) for name in ("lat", "lon", "radius_km")}
            given["name"] = request.name or found[0]["name"]
        return {name: found[0][name] for name in ("name", "lat", "lon", "country", "region", "district")} | given

    def _key(self) -> str:
        manifest = self._workspace.manifest()
        keys = sorted({segment.key for segment in manifest.segments} | {event.key for event in self._ledger.events})
        if self._request.key in keys or (self._request.key and not keys):
            return str(self._request.key)
        if self._request.key or len(keys) > 1:
            raise SlipwatchError(f"it needs one of the keys {', '.join(keys[:10])}")
        if not keys and manifest.job is None:
            raise SlipwatchError("the workspace has no topic yet; run `slipwatch detect` or `watch` first")
        return keys[0] if keys or manifest.job is None else manifest.job.topic.name


def _new_id() -> str:
    return secrets.token_hex(8)


def _pin(event: Event, id: int) -> Pin:
    return Pin(event.key, id, event.lat, event.lon, event.radius_km, event.country, event.start, event.end)


_DRAFTS: dict[str, _Draft] = {
    **dict.fromkeys(("confirm", "dismiss"), _Drafting.verdict),
    **dict.fromkeys(("note", "assign", "check"), _Drafting.annotate),
    **dict.fromkeys(("mute", "trust"), _Drafting.standing),
    **{
        name: getattr(_Drafting, name)
        for name in ("correct", "move", "merge", "split", "remove", "enter", "link", "undo")
    },
}
