"""Judge posts, ask about the doubtful ones, and group the relevant ones into events.

A later run on the same workspace goes on from where this one ends. Options that
Slipwatch does not own, such as --runner, go to Beam.

examples:
  slipwatch detect posts.jsonl --workspace w
  slipwatch detect 'exports/*.csv' --workspace w --topic flood --budget 0.05
  slipwatch detect history.jsonl --workspace w --truth nasa-catalog.csv --budget 0
  slipwatch detect crises.jsonl --workspace w --topic crisis --key event --answers-from label
  slipwatch detect kafka://broker:9092/posts --streaming --workspace /shared/w --runner FlinkRunner
"""

import argparse
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from slipwatch.cli import arguments
from slipwatch.formats.readers import limits, options
from slipwatch.model.errors import SlipwatchError

if TYPE_CHECKING:
    from slipwatch.pipelines.detection import Plan
    from slipwatch.workspace.store import Workspace

_GRACE = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "posts", nargs="+", metavar="POSTS", help="files, folders, globs, or the addresses of news feeds"
    )
    arguments.add_workspace(parser)
    arguments.add_topic(parser)
    parser.add_argument("--key", metavar="FIELD", help="give each value of this field its own state; not the author")
    parser.add_argument("--answers-from", metavar="FIELD", help="play the analyst, with this field as the answers")
    parser.add_argument(
        "--max-rejects",
        type=arguments.share,
        default=limits.REJECTED_SHARE,
        metavar="SHARE",
        help=f"fail if more than this share, and more than {limits.FEW_REJECTS} posts, are rejected (default: 0.5)",
    )
    arguments.add_truth(parser, "replay history with this ground truth, retraining on the topic's schedule")
    streams = parser.add_argument_group(
        "streaming", "POSTS are then folders, gs:// folders, kafka://HOST:PORT/TOPIC or pubsub://PROJECT/SUBSCRIPTION."
    )
    streams.add_argument("--streaming", action="store_true", help="follow the sources until stopped")
    streams.add_argument("--answers", action="append", default=[], metavar="URL", help="a second stream, of answers")
    streams.add_argument(
        "--grace", type=arguments.at_least(0), metavar="SECONDS", help=f"how long a window waits (default: {_GRACE})"
    )
    arguments.add_gazetteer(parser)
    arguments.add_learning(parser)
    options.add_options(parser)
    parser.set_defaults(beam=[])


def run(args: argparse.Namespace) -> None:
    if args.streaming:
        _stream(args)
        return
    if args.answers or args.grace is not None or any(url.startswith(("kafka://", "pubsub://")) for url in args.posts):
        raise SlipwatchError("Kafka, Pub/Sub, --answers and --grace need --streaming")
    from slipwatch.cli.warm_up import compiling_ahead
    from slipwatch.files.memory import reuse_freed_memory
    from slipwatch.sources.news import downloaded

    reuse_freed_memory()
    with compiling_ahead(), downloaded(args.posts) as posts:
        _detect(args, posts)


def _fields(args: argparse.Namespace, plan: "Plan") -> options.Fields:
    """How to read the posts. A new workspace takes no authors as its keys, since a key is never erased."""
    from slipwatch.formats.readers.gathering import key_is_author

    fields = options.fields_from(args, plan.settings.topic.name, plan.key_field, args.answers_from)
    if key_is_author(fields) and plan.workspace.manifest().job is None:
        raise SlipwatchError(
            f"--key {fields.key} names the posts' authors, and `forget` cannot erase a key; choose another field. "
            "If this one names no person, say which does with --column author=NAME, or that none does with "
            "--column author="
        )
    return fields


def _detect(args: argparse.Namespace, posts: Sequence[str]) -> None:
    from slipwatch.files.storage import absolute
    from slipwatch.formats.readers import find_files
    from slipwatch.formats.readers.faults import check_share
    from slipwatch.workspace.store import Workspace

    workspace = Workspace.at(args.workspace)
    files = [absolute(file) for file in find_files(posts) if not workspace.owns(file)]
    if not files:
        raise SlipwatchError(f"{posts[0]}: it holds only the workspace's own files")

    from slipwatch.pipelines.bounded import detect_files
    from slipwatch.pipelines.runner import Runner
    from slipwatch.workspace.truth_files import read_truth_files

    plan = arguments.plan_from(args)
    fields = _fields(args, plan)
    truth = read_truth_files(args.truth, plan.settings.topic, fields)
    runner = Runner(args.beam, plan.workspace.root, [*files, *plan.files])
    counters = detect_files(plan, files, fields, runner, truth)
    if runner.is_detached:
        print(runner.handed_over)
        return
    print(summary(counters))
    if counters["rejected"]:
        cause = _cause(plan.workspace, files)
        check_share(counters["rejected"], counters["read"], cause, args.max_rejects)
        print(f"Rejected: {cause}\n`slipwatch export rejects` lists every one.")
    print(_closing_words(workspace, shlex.quote(args.workspace)))


def _stream(args: argparse.Namespace) -> None:
    from slipwatch.pipelines.runner import Runner
    from slipwatch.pipelines.streaming import StreamPlan, check_stream, detect_stream

    if args.truth:
        raise SlipwatchError("--truth replays history; beside a stream, give ground truth to `slipwatch retrain`")
    plan = arguments.plan_from(args)
    fields = _fields(args, plan)
    stream = StreamPlan.of(
        plan, args.posts, args.answers, fields, 1000 * (_GRACE if args.grace is None else args.grace)
    )
    runner = Runner(args.beam, plan.workspace.root, stream.paths, streaming=True)
    check_stream(stream, runner)
    if runner.is_local:
        from slipwatch.live.streaming import follow_here

        follow_here(stream)
    else:
        detect_stream(stream, runner)
    if runner.is_detached:
        print(runner.handed_over)


def summary(counters: Counter[str]) -> str:
    names = ["read", "duplicates", "rejected", "decided", "relevant", "asked"]
    names += [name for name in ("late", "answers", "forgotten") if counters[name]]
    return "\n".join(f"{name:<11}{counters[name]:>11,}" for name in names)


def _closing_words(workspace: "Workspace", folder: str) -> str:
    """How many events the workspace lists now, and how to see them."""
    from slipwatch.workspace.events.reader import EventReader

    reader = EventReader(workspace)
    statuses = Counter(event.status for event in reader.events() if event.status != "dismissed")
    found = f"Found {statuses.total():,} event{'s' * (statuses.total() != 1)} so far"
    found += "".join(f", {count:,} {status}" for status, count in statuses.items() if status != "unverified")
    if leads := len(reader.leads()):
        found += f", and {leads:,} doubtful lead{'s' * (leads > 1)}"
    return (
        f"\n{found}.\n"
        f"  On a map:  slipwatch serve --workspace {folder}\n"
        f"  As a file: slipwatch export events --workspace {folder} --format csv"
    )


def _cause(workspace: "Workspace", files: Sequence[str]) -> str:
    from slipwatch.formats.readers.faults import commonest_cause
    from slipwatch.model.records import Reject
    from slipwatch.workspace.exports import rejects

    (table,) = rejects(workspace)
    own = set(files)
    return commonest_cause([Reject(**row) for row in table.to_pylist() if row["file"] in own])
