"""What the linker remembers: five tables of fixed size.

The three that are hashed name an event by its `serial`, which is its row plus a multiple of the table's size, so that
an entry goes stale by itself when the row is used again.
"""

from typing import NamedTuple

import numpy as np

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.events.spots import SPOT

WORD_SLOTS = 32
#: `first` and `last` are the times of independent reports, `told` that of the latest news to come after a lull, or
#: 0, and `heat` is `fit.heat` at the last. `lead` is how far its spot is ahead of others in a running vote. `into` is
#: the serial of the event that absorbed it. One that is `pinned` has the analyst's place, and one that is `apart` was
#: reported as another incident than its neighbour. `categories`, `origins` and `routes` have a bit for each that its
#: reports give, and `words` is a Bloom filter of their uncommon words.
EVENT = np.dtype(
    [
        *((name, "i8") for name in ("serial", "id", "first", "last", "told", "used", "into", "texts", "deaths")),
        *((name, "i8") for name in ("categories", "origins", "routes")),
        ("words", "i8", WORD_SLOTS),
        ("lead", "f8"),
        ("heat", "f8"),
        ("spot", SPOT),
        ("pinned", "?"),
        ("apart", "?"),
    ],
    align=True,
)
#: A wording that has been seen, and the post that had it first.
TEXT = np.dtype([("key", "i8"), ("time", "i8"), ("serial", "i8"), ("original", "i8")])
#: The event that has used a word most, by a running majority vote (Boyer and Moore); and how many events have used
#: it, up to which day.
WORD = np.dtype([("key", "i4"), ("lead", "i2"), ("uses", "i2"), ("serial", "i8"), ("events", "i4"), ("day", "i4")])
#: Where the last search for a place ended, and when.
SEARCH = np.dtype([("key", "i8"), ("time", "i8"), ("serial", "i8")])
#: A place where posts have looked back on an old incident, how many, and when the last did.
RECALL = np.dtype([("time", "i8"), ("count", "i8"), ("spot", SPOT)], align=True)

MOST_EVENTS = 4096
_HASHED = ("texts", "words", "searches")


class Memory(NamedTuple):
    events: Array
    texts: Array
    words: Array
    searches: Array
    recalls: Array
    #: The rows of `events` in use, the posts so far, and the rows of `recalls` in use.
    counts: Array

    @classmethod
    def empty(cls) -> "Memory":
        hashed = np.zeros(1 << 17, TEXT), np.zeros(1 << 15, WORD), np.zeros(1 << 12, SEARCH)
        return cls(np.zeros(MOST_EVENTS, EVENT), *hashed, np.zeros(256, RECALL), np.zeros(3, np.int64))

    def save(self) -> Arrays:
        saved = {"counts": self.counts.copy(), "events": self.events[: self.counts[0]].copy()}
        saved["recalls"] = self.recalls[: self.counts[2]].copy()
        for name in _HASHED:
            table = getattr(self, name)
            rows = np.flatnonzero(table["key"] != 0)
            saved |= {f"{name}.rows": rows.astype(np.int32), name: table.take(rows)}
        return saved

    @classmethod
    def restore(cls, saved: Arrays) -> "Memory":
        memory = cls.empty()
        for name in ("counts", "events", "recalls"):
            getattr(memory, name)[: len(saved[name])] = saved[name]
        for name in _HASHED:
            getattr(memory, name).put(saved[f"{name}.rows"], saved[name])
        return memory


@inlined
def event_row(events: Array, serial: int) -> int:
    """The row of the event, or of the one that it has joined; -1 if that is forgotten."""
    while serial and events[serial % MOST_EVENTS]["serial"] == serial:
        if not events[serial % MOST_EVENTS]["into"]:
            return serial % MOST_EVENTS
        serial = events[serial % MOST_EVENTS]["into"]
    return -1


@inlined
def open_event(memory: Memory, number: int, time: int, spot: Array) -> int:
    """Takes a new row, or else that of the event that has gone longest without a post."""
    events, row = memory.events, memory.counts[0]
    if row < MOST_EVENTS:
        memory.counts[0] += 1
    else:
        row = 0
        for other in range(MOST_EVENTS):
            row = other if events[other]["used"] < events[row]["used"] else row
    event = events[row]
    event["serial"], event["id"], event["used"] = max(event["serial"], row) + MOST_EVENTS, number, memory.counts[1]
    event["first"] = event["last"] = time
    event["into"] = event["texts"] = event["lead"] = event["deaths"] = event["categories"] = event["routes"] = 0
    event["origins"] = event["told"] = 0
    for slot in range(WORD_SLOTS):
        event["words"][slot] = 0
    event["spot"], event["heat"], event["pinned"], event["apart"] = spot, 0, False, False
    return wide(row)


@inlined
def text_row(texts: Array, key: int) -> int:
    """The row that holds a wording, or -1. Each may be in one of two."""
    row = key >> 8 & (len(texts) - 2)
    return -1 if not key else row if texts[row]["key"] == key else row + 1 if texts[row + 1]["key"] == key else -1


@inlined
def remember_text(texts: Array, key: int, time: int, serial: int, original: int, lasting: bool) -> None:
    """Wordings that came twice or opened an event have the first of the two rows, so a flood of others spares them."""
    first = key >> 8 & (len(texts) - 2)
    if key:
        text = texts[first + (not lasting and texts[first]["key"] != 0 and texts[first]["key"] != key)]
        text["key"], text["time"], text["serial"], text["original"] = key, time, serial, original
