"""The state of the whole workspace in brief, and the health of its sources."""

import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.dashboard.pages.questions import open_questions
from slipwatch.dashboard.pages.values import Json, Paging, moment, with_moments
from slipwatch.dashboard.reading.follower import Follower, View
from slipwatch.model.events.edits import CATEGORIES, TRIGGERS
from slipwatch.workspace.exports import EXPORTS
from slipwatch.workspace.live.status import Health, Status, read_status
from slipwatch.workspace.truth import stored_truth

_EXCERPT = 300
_HEALTH = (
    "name",
    "kind",
    "folder",
    "state",
    "last_heard",
    "last_post",
    "seen",
    "kept",
    "rejected",
    "failures",
    "error",
)


def _feed(status: Status | None) -> str:
    if not status or not status.running:
        return "stopped" if status else "none"
    return "receiving" if status.receiving else "silent"


def _brief(view: View, status: Status | None) -> Json:
    posts = sum(segment.posts for segment in view.segments)
    return {"feed": _feed(status), "posts": posts, "newest_post": moment(max(view.newest.values(), default=None))}


def summary(follower: Follower) -> Json:
    """What the frame around every page shows."""
    view, status = follower.view(), read_status(follower.workspace)
    return _brief(view, status) | {
        "topic": view.job and view.job.topic.name,
        "has_area": follower.reader.area is not None,
        "invented": any(
            follower.cache.posts(segment)["source"][-1].as_py() == "exercise" for segment in view.segments[:1]
        ),
        "keys": sorted(view.newest),
        "categories": CATEGORIES,
        "triggers": TRIGGERS,
        "assignees": sorted({event.assignee for event in view.events} - {""}),
        "questions": int(open_questions(follower, view).sum()),
        "alarms": status.alarms if status else [],
        "read": moment(int(view.read_at * 1000)),
        "trouble": view.trouble,
        "revision": view.revision,
        "workspace": follower.workspace.root,
    }


def _health(source: Health) -> Json:
    return with_moments({name: getattr(source, name) for name in _HEALTH}, "last_heard", "last_post")


def sources(follower: Follower) -> Json:
    """The health of `watch` and of each of its sources."""
    status, truth = read_status(follower.workspace), stored_truth(follower.workspace)
    watch = status and {
        **{name: getattr(status, name) for name in ("running", "receiving", "alarms", "waiting")},
        "started": moment(status.started),
        "sources": [_health(source) for source in status.sources],
        "truth": [_health(source) for source in status.truth],
        "gaps": [with_moments(gap, "start", "end") for gap in status.gaps],
    }
    newest_truth = moment(pc.max(truth["time"]).as_py())
    return _brief(follower.view(), status) | {"reports": len(truth), "newest_truth": newest_truth, "watch": watch}


def rejects(follower: Follower, page: Paging) -> Json:
    """The input that could not be read, by file and line, each with its reason and the start of its text."""
    every = pa.concat_tables(EXPORTS["rejects"](follower.workspace))
    rows = every.slice(page.offset, page.limit).to_pylist()
    return {"rejects": [row | {"raw": row["raw"][:_EXCERPT]} for row in rows], "total": len(every)}
