"""Batches and rejects into files, and those into the manifest."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.coders import FastPrimitivesCoder
from apache_beam.pvalue import AsList, PCollection

from slipwatch.files.clock import now_ms
from slipwatch.files.lease import SECONDS
from slipwatch.model.compiled import flat
from slipwatch.model.records import Reject
from slipwatch.transforms.coders import ReceiptCoder
from slipwatch.transforms.counters import count
from slipwatch.transforms.gather import Gather, InShards
from slipwatch.transforms.resume import ResumePoint
from slipwatch.transforms.seal import KeyedBatch
from slipwatch.transforms.spread import Spread
from slipwatch.transforms.state import Bag, Junction, Variable, bag, variable
from slipwatch.workspace.manifest import Job
from slipwatch.workspace.segments import Receipt, commit, write_batch, write_rejects
from slipwatch.workspace.upkeep import tidy

_next, _early = variable("next", FastPrimitivesCoder()), bag("early", ReceiptCoder())
_Results = tuple[PCollection[KeyedBatch], PCollection[list[Reject]]]


def _count(element: KeyedBatch) -> None:
    posts = element[1].posts
    count(decided=len(posts), **{name: flat(posts[name]).sum() for name in ("late", "relevant", "asked")})


def _write(element: KeyedBatch, resume: ResumePoint) -> list[Receipt]:
    resume.hold()
    return [write_batch(resume.workspace, element[1])]


def _write_rejects(rejects: list[Reject], resume: ResumePoint) -> Receipt:
    return write_rejects(resume.workspace, rejects)


class Write(Junction[_Results, PCollection[Receipt]]):
    """Writes batches and rejects. Gives receipts for files that no reader sees yet.

    A batch is written by the worker that made it: sending it to another would cost more than writing it.
    """

    def __init__(self, resume: ResumePoint) -> None:
        super().__init__()
        self._resume = resume

    def expand(self, results: _Results) -> PCollection[Receipt]:
        batches, rejects = results
        _ = batches | "Count" >> beam.Map(_count)
        receipts: PCollection[Receipt] = (
            batches | "Batches" >> Spread(_write, self._resume, gives=Receipt, over="threads"),
            rejects | "Rejects" >> beam.Map(_write_rejects, self._resume),
        ) | beam.Flatten()
        return receipts


def _commit_all(_: bytes, receipts: list[Receipt], resume: ResumePoint, job: Job, applied: Sequence[str]) -> None:
    resume.hold()
    commit(resume.workspace, job, receipts, applied)
    if resume.lease:
        if resume.lease.seconds > SECONDS:  # the long term of a job that no command waits for, to tidy after it
            tidy(resume.workspace, now_ms())
            resume.workspace.sweep()
        resume.lease.release()


class CommitOnce(beam.PTransform[PCollection[Receipt], PCollection[None]]):
    """Commits a bounded run at one point: all its receipts, and the inbox files that it has `applied`."""

    def __init__(self, resume: ResumePoint, job: Job, applied: Sequence[str]) -> None:
        super().__init__()
        self._arguments = resume, job, applied

    def expand(self, receipts: PCollection[Receipt]) -> PCollection[None]:
        once = receipts.pipeline | beam.Impulse()
        done: PCollection[None] = once | "Commit" >> beam.Map(_commit_all, AsList(receipts), *self._arguments)
        return done


def _in_turn(waiting: dict[int, Receipt], start: int) -> list[Receipt]:
    """Gives the receipts that follow on from `start`, up to the last that has a snapshot.

    A manifest must name a snapshot of its last batch, or a later run would go on from the wrong state.
    """
    ready: list[Receipt] = []
    while start + len(ready) in waiting:
        ready.append(waiting[start + len(ready)])
    while ready and not ready[-1].snapshot:
        ready.pop()
    return ready


class _CommitInOrder(beam.DoFn):
    def __init__(self, resume: ResumePoint, job: Job) -> None:
        self._resume, self._job = resume, job

    def process(
        self, element: tuple[int, list[Receipt]], turns: Variable[dict[str, int]] = _next, early: Bag[Receipt] = _early
    ) -> Iterator[None]:
        resume, workspace, next_numbers = self._resume, self._resume.workspace, dict(turns.read() or {})
        due = [receipt for receipt in element[1] if not receipt.segment]
        by_key: dict[str, dict[int, Receipt]] = {}
        for receipt in (*early.read(), *element[1]):
            if receipt.segment:
                by_key.setdefault(receipt.segment.key, {})[receipt.segment.number] = receipt
        early.clear()
        for key, waiting in by_key.items():
            start = next_numbers.get(key, resume.first_number(key))
            ready = _in_turn(waiting, start)
            stop = next_numbers[key] = start + len(ready)
            due += ready
            for number in waiting:
                if number >= stop:
                    early.add(waiting[number])
        if due:
            resume.hold()
            # The snapshots that the job started from stay: a runner may yet roll back to them.
            commit(workspace, self._job, due, keep=set(resume.snapshot_files.values()))
        turns.write(next_numbers)
        yield from ()


class CommitEach(beam.PTransform[PCollection[Receipt], PCollection[None]]):
    """Commits a stream, each key's batches in order. Its output is empty, and has the watermark of what is committed.

    All keys that are due together share one commit, since Cloud Storage replaces a file about once a second at most.
    """

    def __init__(self, resume: ResumePoint, job: Job) -> None:
        super().__init__()
        self._in_order = _CommitInOrder(resume, job)

    def expand(self, receipts: PCollection[Receipt]) -> PCollection[None]:
        done: PCollection[None] = receipts | Gather() | InShards() | beam.ParDo(self._in_order).with_output_types(Any)
        return done
