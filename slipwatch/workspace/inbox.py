"""The analyst's answers. Anyone may add a file here; the manifest says which ones the learners have seen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.files import avro
from slipwatch.files.clock import now_ms
from slipwatch.model.compiled import whole
from slipwatch.model.records import DAY, LESSON, Answer
from slipwatch.workspace.manifest import Manifest, Segment
from slipwatch.workspace.segments import find_posts, read_part
from slipwatch.workspace.store import Workspace, new_name

FOLDER = "inbox/answers"
#: A question expires once its key has a post that is this much newer.
QUESTION_LIFETIME = 2 * DAY


def unexpired_questions(segments: Sequence[Segment]) -> Iterator[tuple[Segment, pc.Expression]]:
    """The segments that may hold a question that has not expired, each with a filter of its decisions for those.

    The filter needs the posts' `text`, since an erased post is no question. It knows of no answer that came later.
    """
    newest = {segment.key: segment.last for segment in sorted(segments, key=lambda segment: segment.last)}
    unanswered = pc.field("asked") & pc.field("answer").is_null() & (pc.field("text") != "")
    for segment in segments:
        if segment.last >= (since := newest[segment.key] - QUESTION_LIFETIME):
            yield segment, unanswered & (pc.field("time") >= since)


def leave_answers(workspace: Workspace, answers: Sequence[Answer], name: str | None = None) -> None:
    table = avro.table_of("answers", list(map(asdict, answers)))
    workspace.write(name or new_name(FOLDER, "avro"), avro.to_avro("answers", table))


def answer_files(workspace: Workspace) -> list[str]:
    return [name for name in workspace.names(FOLDER) if name.endswith(".avro")]


def waiting(workspace: Workspace, manifest: Manifest) -> list[str]:
    """The files that no learner has seen yet."""
    return sorted(set(answer_files(workspace)) - set(manifest.applied))


def answers_in(table: pa.Table) -> list[Answer]:
    rows = table.to_pylist()
    return [Answer(r["key"], r["id"], r["relevant"], r["time"], r["by"] or "", r["undoes"]) for r in rows]


def read_answers(workspace: Workspace, names: Iterable[str]) -> list[Answer]:
    """The answers in these files. If one has been merged away meanwhile, all that the inbox holds now."""
    while True:
        try:
            return [answer for name in names for answer in answers_in(avro.read_records(workspace.path(name)))]
        except FileNotFoundError:
            names = answer_files(workspace)


def _last_records(answers: Iterable[Answer]) -> dict[tuple[str, str], Answer]:
    return {(answer.key, answer.id): answer for answer in sorted(answers, key=lambda answer: answer.time)}


def latest(answers: Iterable[Answer]) -> dict[tuple[str, str], Answer]:
    """The record that decides each answered post, by key and id. A later one corrects or withdraws an earlier one."""
    return {post: answer for post, answer in _last_records(answers).items() if answer.relevant is not None}


def histories(answers: Iterable[Answer]) -> dict[tuple[str, str], list[Answer]]:
    """Each post's answers by time. A learner's copy of an answer, which lacks who gave it, yields to the inbox's."""
    found: dict[tuple[str, str], dict[int, Answer]] = defaultdict(dict)
    for answer in sorted(answers, key=lambda answer: (answer.time, answer.by)):
        found[answer.key, answer.id][answer.time] = answer
    return {post: list(by_time.values()) for post, by_time in found.items()}


def _undos(history: Sequence[Answer]) -> dict[int, Answer]:
    """The undo in force against each answer, by that answer's time. An undo may be undone too."""
    undos: dict[int, Answer] = {}
    for answer in reversed(history):
        if answer.undoes is not None and answer.time not in undos:
            undos[answer.undoes] = answer
    return undos


def standing(history: Sequence[Answer]) -> Answer | None:
    """Of one post's answers, the last that was not undone, unless that is a withdrawal."""
    undos = _undos(history)
    last = next((one for one in reversed(history) if one.undoes is None and one.time not in undos), None)
    return None if last is None or last.relevant is None else last


def time_after(earlier: Iterable[Answer]) -> int:
    """The time for a new answer, which comes after these even if another machine's clock is ahead."""
    return max([now_ms(), *(answer.time + 1 for answer in earlier)])


def undo_of(history: Sequence[Answer], undone: int, time: int, by: str) -> Answer:
    """The record that takes back one post's answer of the time `undone`. It holds the verdict that stands after it."""
    undo = Answer(history[0].key, history[0].id, None, time, by, undone)
    after = standing([*history, undo])
    return replace(undo, relevant=after.relevant if after else None)


class LoggedAnswer(NamedTuple):
    """One act of answering, which may cover near-duplicates. `replaced` is the answer that stood before it."""

    answer: Answer
    ids: list[str]
    replaced: Answer | None
    undone: Answer | None


def answer_log(answers: Iterable[Answer]) -> list[LoggedAnswer]:
    """Every answer and withdrawal, the newest first. An undo stands with what it undid."""
    log: dict[tuple[int, str, str, bool | None], LoggedAnswer] = {}
    for history in histories(answers).values():
        undos = _undos(history)
        for at, answer in enumerate(history):
            if answer.undoes is None:
                entry = LoggedAnswer(answer, [], standing(history[:at]), undos.get(answer.time))
                log.setdefault((answer.time, answer.key, answer.by, answer.relevant), entry).ids.append(answer.id)
    return sorted(log.values(), key=lambda entry: -entry.answer.time)


def all_answers(workspace: Workspace, manifest: Manifest | None = None) -> list[Answer]:
    """Every answer and withdrawal that came after its post's decision. Those of a stream are only in its segments."""
    segments = (manifest or workspace.manifest()).holding("answers")
    learnt = [answer for segment in segments for answer in answers_in(read_part(workspace, segment, "answers"))]
    every = learnt + read_answers(workspace, answer_files(workspace))
    return list({(answer.key, answer.id, answer.relevant, answer.time): answer for answer in every}.values())


def later_answers(workspace: Workspace, manifest: Manifest) -> dict[tuple[str, str], Answer]:
    """The answers that stand, whether or not a learner has seen them."""
    return latest(all_answers(workspace, manifest))


def with_answers(decisions: pa.Table, answers: Sequence[Answer]) -> pa.Table:
    """One key's decisions, with the answers that came later."""
    if not answers:
        return decisions
    which = whole(pc.index_in(decisions["id"], pa.array([answer.id for answer in answers])))
    column = pc.coalesce(pa.array([answer.relevant for answer in answers]).take(which), decisions["answer"])
    return decisions.set_column(decisions.column_names.index("answer"), "answer", column)


def lessons_for(workspace: Workspace, answers: Iterable[Answer]) -> tuple[pa.Table, list[Answer]]:
    """The answered posts, from the archive, and the answers whose post is not there. A withdrawal has no label."""
    manifest, rows = workspace.manifest(), []
    by_key: dict[str, dict[str, Answer]] = defaultdict(dict)
    for answer in _last_records(answers).values():
        by_key[answer.key][answer.id] = answer
    for key, unmatched in by_key.items():
        for post in find_posts(workspace, manifest, key, list(unmatched)).to_pylist():
            answer = unmatched.pop(post["id"])
            if post["text"]:  # a forgotten post teaches nothing
                rows.append({**post, "label": answer.relevant, "answered": answer.time})
    return pa.Table.from_pylist(rows, LESSON), [answer for left in by_key.values() for answer in left.values()]
