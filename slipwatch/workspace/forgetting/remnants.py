"""Finds where a person's name stands that erasing their posts does not reach: analysts' notes, and keys."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from slipwatch.model.events import Edit
from slipwatch.workspace.events.log import read_edits
from slipwatch.workspace.store import Workspace


class Remnants(NamedTuple):
    """The edits whose notes have a name, and the keys that are one."""

    notes: list[Edit]
    keys: list[str]


def remnants_of(workspace: Workspace, authors: Iterable[str]) -> Remnants:
    """Looks for these authors' names, in any case, and with or without their "@"."""
    names = {author.lstrip("@").casefold() for author in authors} - {""}
    if not names:
        return Remnants([], [])
    # Only Latin letters continue a word here, since other scripts join a name to its ending or its neighbour.
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.ASCII)
    notes = [edit for edit in read_edits(workspace) if mention.search(edit.note.casefold())]
    keys = {segment.key for segment in workspace.manifest().segments}
    return Remnants(notes, sorted(key for key in keys if key.lstrip("@").casefold() in names))
