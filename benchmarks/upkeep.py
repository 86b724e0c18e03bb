"""Times upkeep by CPU time: a year of small batches, and deletions in a copy of a workspace.

python -m benchmarks.upkeep [--days 365] [--workspace DIR]
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Sequence

from slipwatch.formats.readers import Deletion
from slipwatch.model.records import DAY, HOUR
from slipwatch.workspace.deletions import leave_deletions
from slipwatch.workspace.layout import MANIFEST
from slipwatch.workspace.segments import read_part
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.upkeep import set_retention, tidy
from tests.workspace.stored import START, commit_batch

_POSTS = 10  # to a batch
_NETWORK = 10_000  # about what Bluesky deletes in half an hour


def _live(workspace: Workspace, days: int) -> None:
    files = manifest = 0
    spent = []
    for number in range(days * 48):
        start = time.process_time()
        commit_batch(workspace, number, _POSTS, answers=number % 4 == 0)
        tidy(workspace, START + number * HOUR // 2)
        spent.append(time.process_time() - start)
        files, manifest = max(files, len(workspace.names(""))), max(manifest, len(workspace.read(MANIFEST) or b""))
    first, last = (1000 * sum(month) / len(month) for month in (spent[48:1488], spent[-1440:]))
    print(f"{len(spent):,} batches: at most {files} files and a manifest of {manifest / 1000:.1f} kB")
    print(f"commit and upkeep: {first:.1f} ms a batch in the first month, {last:.1f} ms in the last")
    print(f"the slowest after the first day: {1000 * max(spent[48:]):.0f} ms")


def _time(what: str, workspace: Workspace, deletions: Sequence[Deletion], now: int = START) -> None:
    start = time.process_time()
    leave_deletions(workspace, deletions)
    forgotten = tidy(workspace, now).forgotten
    print(f"{what}: {1000 * (time.process_time() - start):,.1f} ms, {forgotten:,} posts erased")


def _deletions(workspace: Workspace) -> None:
    segments = workspace.manifest().holding("archive")
    ids = read_part(workspace, segments[len(segments) // 2], "archive")["id"].to_pylist()
    strangers = [Deletion(f"at://did:plc:{number}/app.bsky.feed.post/r{number}") for number in range(_NETWORK)]
    print(f"{sum(segment.posts for segment in segments):,} posts in {len(segments)} segments")
    _time("warming up", workspace, [Deletion(ids[0])])
    _time("nothing to do", workspace, [])
    _time(f"{_NETWORK:,} deletions of other posts", workspace, strangers)
    _time("one stored post", workspace, [Deletion(ids[-1])])
    set_retention(workspace, 1)
    _time("retention of all", workspace, [], max(segment.last for segment in segments) + 3 * DAY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--workspace", help="time deletions in a copy of this one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.workspace:
            _deletions(Workspace.at(shutil.copytree(args.workspace, f"{folder}/copy")))
        else:
            _live(Workspace.at(folder), args.days)


if __name__ == "__main__":
    main()
