"""One workspace, followed in the background. A request takes the latest view, and never waits for a long read."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from slipwatch.dashboard.reading.answers import AnswerIndex
from slipwatch.dashboard.reading.events import CachingReader
from slipwatch.dashboard.reading.queue import QuestionQueue
from slipwatch.dashboard.reading.segments import SegmentCache, no_posts
from slipwatch.dashboard.reading.totals import Totals
from slipwatch.files.threads import side_by_side
from slipwatch.model.errors import SlipwatchError
from slipwatch.workspace.events import Event
from slipwatch.workspace.inbox import unexpired_questions
from slipwatch.workspace.live.journal import provisional
from slipwatch.workspace.manifest import Job, Segment
from slipwatch.workspace.store import Workspace

_REST_SECONDS, _IDLE_SECONDS = 0.5, 60  # between readings, with and without requests: each costs money on gs://
_STALE_SECONDS, _PATIENCE_SECONDS = 3, 0.1
_PROVISIONAL = 2000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class View:
    """The workspace as of one reading."""

    job: Job | None
    segments: list[Segment]  # those with posts, the latest first
    newest: dict[str, int]  # the time of each key's newest post
    totals: Totals
    events: list[Event]
    provisional: pa.Table  # the relevant posts whose window is still open
    queue: QuestionQueue
    read_at: float
    revision: int  # changes when posts are erased
    trouble: str | None = None  # why the last reading failed

    def holding(self, key: str | None, start: float = -float("inf"), end: float = float("inf")) -> list[Segment]:
        """The segments of a key, or of all keys, that may have posts from this time."""
        return [s for s in self.segments if key in (None, s.key) and s.last >= start and s.first <= end]


class Follower:
    """Keeps a view of a workspace current. The workspace need not exist yet."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.cache, self.answers = workspace, SegmentCache(workspace), AnswerIndex(workspace)
        self.reader = CachingReader(workspace, self.cache)
        self._totals: dict[Segment, Totals] = {}
        self._reading, self._arrived = threading.Lock(), threading.Condition()
        self._wanted, self._urgent = threading.Event(), threading.Event()
        self._view = self._read(None)

    def view(self) -> View:
        """The latest view. Asking keeps the workspace under frequent reading."""
        self._wanted.set()
        if time.time() - self._view.read_at > _STALE_SECONDS and not self._view.trouble:
            self.catch_up()
        return self._view

    def catch_up(self) -> None:
        """Gives a reading that starts now a moment to finish."""
        now = time.time()
        self._wanted.set()
        self._urgent.set()
        with self._arrived:
            self._arrived.wait_for(lambda: self._view.read_at >= now, _PATIENCE_SECONDS)

    def refresh(self) -> None:
        """Reads the workspace. One that cannot be read leaves the last view in place, with the reason."""
        with self._reading:
            try:
                self._view = self._read(self._view)
            except Exception as error:
                if not isinstance(error, SlipwatchError | OSError) and str(error) != self._view.trouble:
                    _log.exception("cannot read the workspace")
                self._view = replace(self._view, trouble=str(error))
        with self._arrived:
            self._arrived.notify_all()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Reads the workspace in the background while the block runs."""
        done = threading.Event()
        threading.Thread(target=self._follow, args=(done,), daemon=True).start()
        try:
            yield
        finally:
            done.set()
            self._wanted.set()

    def _follow(self, done: threading.Event) -> None:
        while not done.is_set():
            self._wanted.wait(_IDLE_SECONDS)
            self._wanted.clear()
            self._urgent.clear()
            self.refresh()
            self._urgent.wait(_REST_SECONDS)

    def _read(self, last: View | None) -> View:
        began, manifest = time.time(), (self.workspace.existing() if last and last.job else self.workspace).manifest()
        by_age = sorted(manifest.segments, key=lambda segment: segment.last)
        segments = [segment for segment in reversed(by_age) if "decisions" in segment.parts]
        newest = {segment.key: segment.last for segment in reversed(segments)}
        same = last is not None and last.segments == segments
        totals = last.totals if last and same else self._joined_totals(by_age)
        self.answers.refresh(manifest)
        waiting = provisional(self.workspace, _PROVISIONAL, only_relevant=True)
        events = self.reader.events(waiting)
        if last and same and [e for e in events if not e.provisional] == [e for e in last.events if not e.provisional]:
            queue = last.queue
        else:
            queue = QuestionQueue.of(
                self._questions(segments), events, manifest.job.topic.area if manifest.job else None
            )
        return View(manifest.job, segments, newest, totals, events, waiting, queue, began, manifest.revision)

    def _joined_totals(self, segments: list[Segment]) -> Totals:
        self.cache.keep_only(set(segments))
        new = [segment for segment in segments if segment not in self._totals]
        self._totals |= zip(new, side_by_side(partial(Totals.of, self.workspace, self.cache), new), strict=True)
        self._totals = {segment: self._totals[segment] for segment in segments}
        return Totals.joined(list(self._totals.values()))

    def _questions(self, segments: list[Segment]) -> pa.Table:
        tables = [
            self.cache.posts(segment).filter(is_question)
            for segment, is_question in unexpired_questions(segments)
            if self._totals[segment].asked["answer"].null_count
        ]
        return pa.concat_tables(tables).combine_chunks() if tables else no_posts()
