"""Who changed what, from what to what: edits and answers in one log."""

import heapq
from collections.abc import Iterable
from itertools import compress, islice

import numpy as np
from msgspec import Struct

from slipwatch.model.compiled import Array
from slipwatch.model.events import Edit, Ledger
from slipwatch.model.events.blocks import is_in
from slipwatch.model.events.records import Change, id_number
from slipwatch.model.records import Answer
from slipwatch.workspace.events.reader import EventReader, hashes_of_posts
from slipwatch.workspace.inbox import LoggedAnswer, answer_log

_ANSWERS = {True: "yes", False: "no", None: "unanswered"}


class LogEntry(Struct, frozen=True, kw_only=True):
    """An undo has no entry of its own: it is shown on what it undid."""

    id: str
    time: int
    by: str
    action: str
    event: str | None = None
    subject: str = ""
    account: int | None = None
    key: str | None = None
    post: str | None = None
    #: All the posts that an answer covered: `post` and its near-duplicates.
    ids: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    note: str = ""
    undone_by: str | None = None
    undone_at: int | None = None


def history(reader: EventReader, event: str | None = None, offset: int = 0, limit: int | None = 30) -> list[LogEntry]:
    """Newest first. Of one event, it has the edits to it and to those that joined it, and answers on their posts."""
    ledger, answers = reader.ledger, reader.answers
    edits: Iterable[Edit] = reversed(ledger.edits.log)
    if event is not None:
        found = ledger.event(event)
        ids = (found.id, *found.merged) if found else (event,)
        named = {edit.id: edit for id in ids for edit in ledger.edits.by_event.get(id_number(id), ())}
        edits = sorted(named.values(), key=lambda edit: (edit.time, len(edit.id), edit.id), reverse=True)
        answers = _about(answers, ledger.linked_posts(event))
    made = (_entry(ledger, edit) for edit in edits if not edit.undoes)
    entries = heapq.merge(made, map(_answer_entry, answer_log(answers)), key=lambda entry: -entry.time)
    return list(islice(entries, offset, None if limit is None else offset + limit))


def _about(answers: list[Answer], posts: Array) -> list[Answer]:
    """The answers on the posts with these hashes."""
    about: list[Answer] = []
    for key in sorted({answer.key for answer in answers}):
        own = [answer for answer in answers if answer.key == key]
        hashes = np.array(hashes_of_posts(key, [answer.id for answer in own]), np.int64)
        about += compress(own, is_in(hashes, posts[is_in(posts, hashes)]))
    return about


def _entry(ledger: Ledger, edit: Edit) -> LogEntry:
    undo = ledger.edits.undone.get(edit.id)
    event = ledger.event(edit.event) if edit.event and not edit.subject else None
    return LogEntry(
        **{name: getattr(edit, name) for name in ("id", "time", "action", "event", "account", "changes", "note")},
        by=edit.who,
        subject=event.name if event else edit.subject,
        undone_by=undo.who if undo else None,
        undone_at=undo.time if undo else None,
    )


def _answer_entry(logged: LoggedAnswer) -> LogEntry:
    answer, ids, replaced, undo = logged
    return LogEntry(
        id=f"answer-{answer.time}",
        time=answer.time,
        by=answer.by,
        action="answer",
        key=answer.key,
        post=answer.id,
        ids=tuple(ids),
        changes=(Change("relevant", _ANSWERS[replaced.relevant if replaced else None], _ANSWERS[answer.relevant]),),
        undone_by=undo.by if undo else None,
        undone_at=undo.time if undo else None,
    )
