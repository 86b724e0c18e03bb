"""Runs `detect` over files: as one job, or in slices of time, for a long local run and for replaying history."""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import apache_beam as beam

from slipwatch.files.clock import now_ms
from slipwatch.files.storage import storage_for
from slipwatch.formats.readers import Fields, read_posts
from slipwatch.formats.readers.faults import commonest_cause
from slipwatch.gazetteer import load_gazetteer
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.periods import Period, period_start
from slipwatch.model.records import Reject
from slipwatch.pipelines.detection import Plan, detect
from slipwatch.pipelines.migration import running
from slipwatch.pipelines.retraining import check_period, retrain
from slipwatch.pipelines.runner import Runner
from slipwatch.transforms.keys import LimitKeys
from slipwatch.transforms.read import PostsAndRejects, ReadPosts, ReadSpooled
from slipwatch.transforms.spool import SpoolPosts, spooled_files
from slipwatch.workspace import inbox
from slipwatch.workspace.admission import has_entered
from slipwatch.workspace.segments import check_keys
from slipwatch.workspace.spool import Slice, Spooled, slices
from slipwatch.workspace.truth_files import TruthFile, store_truth_files
from slipwatch.workspace.upkeep import tidy

_LOCAL_SLICE = 300_000  # posts; the local runner keeps a pipeline's data in memory
_BYTES_PER_POST = 40  # of compressed input, at the least


def detect_files(
    plan: Plan, files: Sequence[str], fields: Fields, runner: Runner, truth: Sequence[TruthFile] = ()
) -> Counter[str]:
    """Decides the files' posts, and returns the job's counters.

    What can be checked is checked before the workspace is touched. With `truth`, it replays history: each
    report becomes known when its period ends, and retraining follows.
    """
    plan.check()
    if truth and runner.is_detached:
        raise SlipwatchError("--truth runs one job after another, so the command must wait for each")
    topic, is_one_job = plan.settings.topic, not truth
    if runner.is_local:  # on a cluster the workers find these faults, so that only they read the input
        _require_a_post(files, fields)
        if fields.key:
            _count_keys(files, fields, set(plan.workspace.manifest().snapshots))
        is_one_job &= sum(storage_for(file).size(file) for file in files) <= _LOCAL_SLICE * _BYTES_PER_POST
    load_gazetteer(plan.gazetteers)
    with running(plan, runner.is_dry):
        try:
            known = partial(period_start, period=topic.schedule.every, ahead=1)
            store_truth_files(plan.workspace, truth, topic, known, plan.gazetteers)
            if is_one_job:
                counters = run_bounded(plan, runner, partial(_read_files, plan, files, fields, runner))
            else:
                counters = _run_sliced(plan, files, fields, runner, bool(truth))
            if not runner.is_detached:
                counters["forgotten"] = tidy(plan.workspace, now_ms()).forgotten
            return counters
        finally:
            if not plan.workspace.job_lease("detect").current():  # or a job may be writing still
                plan.workspace.sweep()


def run_bounded(plan: Plan, runner: Runner, read: Callable[[beam.Pipeline], PostsAndRejects]) -> Counter[str]:
    """Runs one pipeline, over the posts and rejects that `read` gives and the answers in the inbox."""
    waiting = inbox.waiting(plan.workspace, plan.workspace.manifest())
    answers = [inbox.read_answers(plan.workspace, waiting)] if waiting else []
    return runner.run(
        lambda pipeline: detect(
            plan, *read(pipeline), pipeline | "Inbox" >> beam.Create(answers), waiting, over=runner.spreading
        ),
        plan.workspace.job_lease("detect"),
    )


def _read_files(
    plan: Plan, files: Sequence[str], fields: Fields, runner: Runner, pipeline: beam.Pipeline
) -> PostsAndRejects:
    posts, rejects = pipeline | ReadPosts(files, fields, plan.workspace)
    if fields.key and not runner.is_local:
        posts |= LimitKeys(plan.workspace.manifest().snapshots)
    return PostsAndRejects(posts, rejects)


def _count_keys(files: Sequence[str], fields: Fields, keys: set[str]) -> None:
    """Refuses too many keys. That is worth reading the files through, since each key will cost a model and a folder."""
    for chunk in (chunk for file in files for chunk in read_posts(file, fields)):
        keys.update(chunk.posts["key"].unique().to_pylist())
        check_keys(len(keys))


def _require_a_post(files: Sequence[str], fields: Fields) -> None:
    """Reads the start of every file, where most of what stops a run shows."""
    rejects: list[Reject] = []
    found = False
    for file in files:
        for chunk in read_posts(file, fields):
            if found := found or bool(len(chunk.posts) or chunk.deletions):
                break
            rejects += chunk.rejects[: 100_000 - len(rejects)]
    if found:
        return
    where = files[0] if len(files) == 1 else f"any of the {len(files):,} files"
    raise SlipwatchError(f"no readable post in {where}" + (f"; {commonest_cause(rejects)}" if rejects else ""))


def _retrain_before(plan: Plan, runner: Runner, now: int) -> None:
    """Only on entering a period, so that a run that is repeated, or goes on from another, retrains no more often."""
    if not has_entered(plan.workspace, now, int(period_start(now, check_period(plan.settings.topic), ahead=1))):
        with plan.workspace.writing("retrain"):
            for note in retrain(plan, runner, now):
                if note.kind != "steady":
                    print(note.text, file=sys.stderr)


def _read_slice(part: Slice, pipeline: beam.Pipeline) -> PostsAndRejects:
    return PostsAndRejects(pipeline | ReadSpooled(part.groups), pipeline | "NoRejects" >> beam.Create([]))


def _spool_files(
    plan: Plan, files: Sequence[str], fields: Fields, runner: Runner, period: Period | None
) -> tuple[list[Spooled], Counter[str]]:
    """Runs a job that sets all the posts aside in scratch/, and commits the rejects. Gives its files and counters."""
    print(f"Reading {files[0]}" + f" and {len(files) - 1:,} more" * (len(files) > 1), file=sys.stderr)
    spool = SpoolPosts(plan.workspace, plan.job, period, runner.spreading)
    counters = runner.run(lambda pipeline: _read_files(plan, files, fields, runner, pipeline) | spool)
    return spooled_files(plan.workspace), counters


def _run_sliced(plan: Plan, files: Sequence[str], fields: Fields, runner: Runner, retrains: bool) -> Counter[str]:
    """Runs and commits one slice after another. Slices end where windows do, so the result is that of one job."""
    spooled, counters = _spool_files(
        plan, files, fields, runner, check_period(plan.settings.topic) if retrains else None
    )
    done, total = 0, counters["read"] - counters["rejected"]
    for part in slices(spooled, _LOCAL_SLICE if runner.is_local else total):
        if retrains:
            _retrain_before(plan, runner, part.period)
        counters.update(run_bounded(plan, runner, partial(_read_slice, part)))
        gc.collect(1)  # the local runner leaves a pipeline's data in cycles
        done += part.posts
        print(f"{done:,} of {total:,} posts ({done / total:.0%})", file=sys.stderr)
    return counters
