"""Reads a workspace's events, again and again, while a job writes to it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.files.threads import side_by_side
from slipwatch.model.compiled import flat, whole
from slipwatch.model.events import Edit, Event, Ledger
from slipwatch.model.events.amending import GroundTruth
from slipwatch.model.events.blocks import RowBlock, blocks_before, ledger_rows
from slipwatch.model.events.edits import EditHistory
from slipwatch.model.events.ledger import POSTS
from slipwatch.model.events.sightings import post_hashes
from slipwatch.model.geo import Area
from slipwatch.model.identity import hash_authors, hash_ids
from slipwatch.model.records import Answer
from slipwatch.workspace import inbox
from slipwatch.workspace.events.log import EditLog
from slipwatch.workspace.events.pending import Pending
from slipwatch.workspace.manifest import Manifest, Segment
from slipwatch.workspace.segments import holders, read_part
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.truth import stored_truth


class EventReader:
    """Keep one for as long as you can: each refresh reads only what is new.

    Any thread may call it. What it gives is as of the last finished refresh or edit, and never waits for the next.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.ledger = workspace, Ledger()
        #: Every answer and withdrawal that came after its post's decision.
        self.answers: list[Answer] = []
        #: The topic's.
        self.area: Area | None = None
        self._log, self._pending = EditLog(workspace), Pending(workspace)
        #: A refresh may take a second, so it holds the second only to read the log and to hand over its result.
        self._refreshing, self._editing = threading.Lock(), threading.RLock()
        #: What `as_of` last gave, from which the next is found sooner, and the workspace's revision.
        self._past: Ledger | None = None
        self._revision = 0
        self._blocks: dict[Segment, tuple[RowBlock, set[Segment]]] = {}
        self._answer_sources: dict[Segment | str, list[Answer]] = {}
        self._labels: dict[int, bool] = {}
        self._truth: tuple[object, GroundTruth | None] = None, None

    def events(self, provisional: pa.Table | None = None) -> list[Event]:
        """Refreshes, and gives `current`. `provisional` are decisions on posts whose window is still open."""
        self.refresh(provisional)
        return self.current()

    def current(self) -> list[Event]:
        """By start, with those that were dismissed."""
        return list(self.ledger.events)

    def leads(self) -> list[Event]:
        """Those that are too doubtful to list. Any edit lists one."""
        return list(self.ledger.leads)

    def refresh(self, provisional: pa.Table | None = None) -> None:
        with self._refreshing:
            manifest = self.workspace.manifest()
            with self._editing:
                ledger, edits = self.ledger, self._log.read()
            self.area = manifest.job.topic.area if manifest.job else None
            self._read_blocks(manifest)
            self._read_answers(manifest)
            self._read_truth(manifest)
            waiting = {name for name in self._answer_sources if isinstance(name, str)}.difference(manifest.applied)
            answers = (answer for name in sorted(waiting) for answer in self._answer_sources[name])
            self._pending.update(manifest, answers, provisional, edits.log)
            blocks: dict[Hashable, RowBlock] = {segment: block for segment, (block, _) in self._blocks.items()}
            ledger = ledger.updated(blocks | self._pending.blocks, self._labels, edits, self._truth[1])
            with self._editing:
                self.ledger = ledger.with_edits(self._log.read())
            if manifest.revision != self._revision:  # it may hold the names of authors who have been erased
                self._past, self._revision = None, manifest.revision

    def add_edit(self, make: Callable[[Ledger, str], Edit]) -> Edit:
        """Stores what `make` gives for the ledger and the next id, unless that is an earlier edit.

        It is called again if someone else took that id first, so each edit is made knowing all those before it.
        """
        with self._editing:
            while True:
                self.ledger = self.ledger.with_edits(self._log.read())
                edit = make(self.ledger, self._log.next_id)
                if edit.id != self._log.next_id or self._log.append(edit):
                    self.ledger = self.ledger.with_edits(self._log.read())
                    return edit

    def as_of(self, time: int) -> Ledger:
        """The events as they stood then, had each post come at its own time."""
        ledger, job = self.ledger, self.workspace.manifest().job
        edits = EditHistory().extended([edit for edit in ledger.edits.log if edit.time < time])
        truth = GroundTruth(stored_truth(self.workspace, time), job.topic) if job and ledger.truth else None
        labels = _labels([one for one in self.answers if one.time < time])
        self._past = past = (self._past or ledger).updated(blocks_before(ledger.blocks, time), labels, edits, truth)
        return past

    def stored(self, segment: Segment, part: str) -> pa.Table:
        """A segment's "archive" or "decisions"."""
        return read_part(self.workspace, segment, part)

    @property
    def edits(self) -> Sequence[Edit]:
        """The whole log, oldest first, with what was undone."""
        return self.ledger.edits.log

    def event(self, event_id: str) -> Event | None:
        """The one that the id leads to now. None once no report of it counts any more."""
        return self.ledger.event(event_id)

    def posts(self, event_id: str) -> pa.Table:
        return next(iter(self.posts_of([event_id]).values()), POSTS.empty_table())

    def posts_of(self, event_ids: Sequence[str]) -> dict[str, pa.Table]:
        return self.ledger.posts(event_ids)

    def unplaced(self, limit: int = 200) -> pa.Table:
        return self.ledger.unplaced(limit)

    def reasons(self, key: str, post_ids: Sequence[str]) -> list[tuple[str | None, str | None]]:
        """For each post, its event, and why it is in none that is listed. Both are None if it was not relevant."""
        hashes = hashes_of_posts(key, post_ids)
        rows = self.ledger.whereabouts(np.array(hashes, np.int64)).to_pylist()
        found = {row["hash"]: (row["event"], row["why_no_event"]) for row in reversed(rows)}
        return [found.get(post, (None, None)) for post in hashes]

    def standing(self, author: str) -> Edit | None:
        """The mute or trust that is in force on an account."""
        return self.ledger.edits.standing.get(account_hash(author))

    def _read_blocks(self, manifest: Manifest) -> None:
        current = set(manifest.segments)
        known = {segment: read for segment, read in self._blocks.items() if read[1] <= current}
        unread = [segment for segment in manifest.holding("events") if segment not in known]
        known |= zip(unread, side_by_side(partial(_block, self.workspace, manifest), unread), strict=True)
        self._blocks = {segment: known[segment] for segment in manifest.holding("events")}

    def _read_answers(self, manifest: Manifest) -> None:
        workspace, known = self.workspace, self._answer_sources
        sources: list[Segment | str] = [*manifest.holding("answers"), *inbox.answer_files(workspace)]
        if sources == list(known):
            return

        def read(source: Segment | str) -> list[Answer]:
            if isinstance(source, str):
                return inbox.read_answers(workspace, [source])
            return inbox.answers_in(read_part(workspace, source, "answers"))

        self._answer_sources = {source: known[source] if source in known else read(source) for source in sources}
        every = (answer for answers in self._answer_sources.values() for answer in answers)
        # The inbox comes last, and its copy of an answer says who gave it.
        self.answers = list({(one.key, one.id, one.relevant, one.time): one for one in every}.values())
        self._labels = _labels(self.answers)

    def _read_truth(self, manifest: Manifest) -> None:
        version = self.workspace.names("truth"), manifest.job
        if version != self._truth[0] and version[0] and manifest.job:
            self._truth = version, GroundTruth(stored_truth(self.workspace), manifest.job.topic)


def _labels(answers: Sequence[Answer]) -> dict[int, bool]:
    """The answers that stand, by their posts' hashes."""
    by_key: dict[str, dict[str, bool]] = defaultdict(dict)
    for (key, post), answer in inbox.latest(answers).items():
        by_key[key][post] = bool(answer.relevant)
    return {
        hashed: relevant
        for key, own in by_key.items()
        for hashed, relevant in zip(hashes_of_posts(key, list(own)), own.values(), strict=True)
    }


def account_hash(author: str) -> int:
    return int(hash_authors(pa.array([author.strip()]))[0])


def hashes_of_posts(key: str, ids: Sequence[str]) -> list[int]:
    return list(post_hashes(key, hash_ids(pa.array(ids, pa.string()))).tolist())


def _block(workspace: Workspace, manifest: Manifest, segment: Segment) -> tuple[RowBlock, set[Segment]]:
    """A segment's block, and the segments whose archive it was read from: answered posts stand in earlier ones."""
    sources = {segment}
    if "answers" in segment.parts:
        answered = hash_ids(read_part(workspace, segment, "answers")["id"])
        sources |= {holder for holder, _ in holders(workspace, manifest.holding("ids", segment.key), answered)}
    return RowBlock(partial(_rows, workspace, segment, sources)), sources


def _rows(workspace: Workspace, segment: Segment, sources: set[Segment]) -> pa.Table:
    """Authors stand only in the archive. A post that was deleted leaves its event, but any merge that it made stays."""
    rows = read_part(workspace, segment, "events")
    archives = (read_part(workspace, source, "archive") for source in sources)
    posts = pa.concat_tables(archive.select(["id", "author", "source"]) for archive in archives)
    posts = posts.take(pc.index_in(rows["id"], whole(posts["id"])))
    deleted = pc.fill_null(pc.equal(posts["source"], "deleted"), False)
    return ledger_rows(segment.key, rows, posts["author"], deleted=flat(deleted))
