"""The log of the analyst's edits. Each is a file, numbered so that the next is found unlisted.

A file never changes, except that its note may be erased.
"""

import secrets
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec
import pyarrow as pa

from slipwatch.files import avro
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.events.edits import EditHistory
from slipwatch.model.events.records import Edit
from slipwatch.workspace.store import Workspace

_FOLDER = "inbox/edits"
_READERS = 8
#: Changes when notes have been erased, which tells whoever holds the log to read it again.
_ERASURES = "forgotten/notes.json"
_ERASED = "(erased)"


def _name(id: str) -> str:
    return f"{_FOLDER}/{id:0>8}.json"


def _parse(path: str, data: bytes) -> Edit:
    try:
        return msgspec.json.decode(data, type=Edit)
    except ValueError as error:
        raise SlipwatchError(f"{path}: this edit is damaged ({error}); restore or delete it") from None


class EditLog:
    """Lists the folder once, and then only looks for the next number, and for erased notes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._history: EditHistory | None = None
        self._erasures: bytes | None = None
        self._last = 0

    @property
    def next_id(self) -> str:
        return str(self._last + 1)

    def read(self) -> EditHistory:
        history, self._history = self._history, None  # after a failure, the folder is listed again
        if (erasures := self._workspace.read(_ERASURES)) != self._erasures:
            history, self._erasures = None, erasures
        history, newer = history or self._read_all(), []
        while edit := self._edit(_name(self.next_id)):
            newer.append(edit)
            self._last += 1
        self._history = history.extended(newer)
        return self._history

    def append(self, edit: Edit) -> bool:
        """False if its id has been taken."""
        return self._workspace.storage.swap(self._workspace.path(_name(edit.id)), None, msgspec.json.encode(edit))

    def _read_all(self) -> EditHistory:
        """The edits of format 1 are named by their time, and come first."""
        names = [name for name in self._workspace.names(_FOLDER) if name.endswith(".json")]
        with ThreadPoolExecutor(_READERS) as pool:
            edits = sorted(filter(None, pool.map(self._edit, names)), key=lambda edit: edit.id.isdecimal())
        self._last = max((int(edit.id) for edit in edits if edit.id.isdecimal()), default=0)
        return EditHistory().extended(edits)

    def _edit(self, name: str) -> Edit | None:
        data = self._workspace.read(name)
        return None if data is None else _parse(self._workspace.path(name), data)


def read_edits(workspace: Workspace) -> list[Edit]:
    """The whole log, oldest first, with what was undone."""
    return list(EditLog(workspace).read().log)


def erase_notes(workspace: Workspace, ids: Collection[str]) -> None:
    """Erases the notes of these edits, which stay in force. Raises SlipwatchError, and erases none, if one has none."""
    noted = {edit.id: edit for edit in read_edits(workspace) if edit.note}
    if unknown := set(ids) - noted.keys():
        raise SlipwatchError(f"{workspace.root} has no edit {min(unknown)} with a note; nothing was forgotten")
    for id in ids:
        workspace.write(_name(id), msgspec.json.encode(msgspec.structs.replace(noted[id], note=_ERASED)))
    workspace.write(_ERASURES, msgspec.json.encode(secrets.token_hex(8)))


def pins_of(edits: Iterable[Edit], key: str, seen: int) -> pa.Table:
    """The key's pins, from the edits that follow number `seen`."""
    later = (edit for edit in edits if edit.pins and int(edit.id) > seen)
    return avro.table_of("pins", [msgspec.structs.asdict(pin) for edit in later for pin in edit.pins if pin.key == key])


def pins_after(workspace: Workspace, key: str, seen: int) -> tuple[pa.Table, int]:
    """For the job: `pins_of`, and the number of the last edit. A damaged one stops only readers of events."""
    ids = (name.removeprefix(f"{_FOLDER}/").removesuffix(".json") for name in workspace.names(_FOLDER))
    numbers, edits = sorted(int(id) for id in ids if id.isdecimal() and int(id) > seen), []
    for name in (_name(str(number)) for number in numbers):
        with suppress(SlipwatchError):
            edits.append(_parse(name, workspace.read(name) or b""))
    return pins_of(edits, key, seen), max(numbers, default=seen)
