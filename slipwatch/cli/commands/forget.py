"""Remove posts' text and authors from everything stored, for good.

A forgotten post keeps its decision, and is not taken in again. While a job runs on
the workspace, that job carries the deletion out. With nothing named, this finishes
any deletions that are waiting. If analysts' notes still name the author, it lists
them and ends non-zero; --note erases one.

examples:
  slipwatch forget 1042334482995412993 --workspace w
  slipwatch forget --author @someone --workspace w
  slipwatch forget --note 12 --workspace w
  slipwatch forget --ids-from requests.txt --workspace w
  slipwatch forget --retention 180 --workspace w
"""

import argparse
import shlex
import sys
from typing import TYPE_CHECKING

from slipwatch.cli import arguments
from slipwatch.files.clock import now_ms
from slipwatch.model.errors import Busy, SlipwatchError

if TYPE_CHECKING:
    from slipwatch.workspace.forgetting.remnants import Remnants


def _days_or_off(text: str) -> int:
    return 0 if text.lower() == "off" else arguments.at_least(1)(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="the ids of posts")
    arguments.add_workspace(parser)
    add("--author", action="append", default=[], metavar="NAME", help="all of an account's posts; may be repeated")
    add("--key", help="the posts' key, where different posts have one id")
    add("--note", action="append", default=[], metavar="EDIT", help="the note of this edit; may be repeated")
    add("--ids-from", metavar="FILE", help="a text file of ids, one to a line")
    add(
        "--retention", type=_days_or_off, metavar="DAYS|off", help="erase posts of this age, now and in every later run"
    )


def run(args: argparse.Namespace) -> None:
    from slipwatch.workspace.events.log import erase_notes
    from slipwatch.workspace.forgetting.remnants import remnants_of
    from slipwatch.workspace.forgetting.requests import posts_named, request_deletion
    from slipwatch.workspace.store import Workspace
    from slipwatch.workspace.upkeep import set_retention, tidy_now

    workspace = Workspace.at(args.workspace).existing()
    ids = [word.strip() for word in args.ids] + (_read_ids(args.ids_from) if args.ids_from else [])
    authors = [name.strip() for name in args.author]
    if not all(ids) or not all(name.lstrip("@") for name in authors):
        raise SlipwatchError("an id or an author is empty; nothing was forgotten")
    if args.key and authors:
        raise SlipwatchError("--key goes with ids; an author is forgotten under every key")
    posts = posts_named(workspace, ids, args.key)
    if notes := set(args.note):
        erase_notes(workspace, notes)
        print(f"Erased {len(notes):,} note{'s' * (len(notes) != 1)}.")
    request_deletion(workspace, posts, [] if args.key else ids, authors)
    if args.retention is not None:
        set_retention(workspace, args.retention or None)
        print(f"Posts are erased after {args.retention} days." if args.retention else "Posts are kept at any age.")
    if workspace.root.startswith("gs://"):
        from slipwatch.files.bucket import copies_kept

        if kept := copies_kept(workspace.root):
            print(f"Copies outlive this deletion: the bucket {kept}.", file=sys.stderr)
    try:
        count = tidy_now(workspace, now_ms()).forgotten
    except Busy:
        print("Recorded. A job is writing to this workspace, and carries it out after its current batch or run.")
    else:
        if count or ids or authors or not notes:
            print(f"Forgot {count:,} post{'s' * (count != 1)}.")
        if not count and (ids or authors):
            print(
                "No stored post matched, or it was forgotten before. Any that comes later is kept out.", file=sys.stderr
            )
    left = remnants_of(workspace, [*authors, *posts["author"].drop_null().to_pylist()])
    if left.notes or left.keys:
        raise SlipwatchError(_still_named(left, args.workspace))


def _still_named(left: "Remnants", workspace: str) -> str:
    lines = ["the author's name still stands in"]
    lines += [f"  the note of edit {edit.id}, by {edit.who}: {edit.note!r}" for edit in left.notes]
    lines += [f"  the key {key}" for key in left.keys]
    if left.notes:
        options = " ".join(f"--note {edit.id}" for edit in left.notes)
        lines.append(
            f"Erase those that mean the person: slipwatch forget {options} --workspace {shlex.quote(workspace)}"
        )
    if left.keys:
        lines.append("A key cannot be erased. If it means the person, replace the workspace by one with another --key.")
    return "\n".join(lines)


def _read_ids(path: str) -> list[str]:
    """Notepad and PowerShell begin a file with a byte-order mark, and the latter writes UTF-16."""
    from slipwatch.files.storage import storage_for

    data = storage_for(path).read(path)
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", errors="replace")
    return [word for line in text.splitlines() if (word := line.strip().strip("\"'"))]
