"""Tells what has gone before at a place: old incidents that people look back on, and earlier events."""

from slipwatch.model.compiled import Array, inlined
from slipwatch.model.events.fit import LONGEST_SILENCE, Scale
from slipwatch.model.events.memory import Memory
from slipwatch.model.events.spots import WIDE_KM, meets
from slipwatch.model.records import DAY

_RECALLED_FOR, _SMALL_LAND_KM, _RECALLED_KM = 120 * DAY, 200, 440


@inlined
def recall_place(memory: Memory, time: int, spot: Array) -> None:
    """Notes a look back, in the row of its place, or a new one, or else the stalest."""
    recalls, row = memory.recalls, 0
    for other in range(memory.counts[2]):
        if recalls[other]["spot"]["key"] == spot["key"]:
            is_recent = time - recalls[other]["time"] < _RECALLED_FOR
            recalls[other]["count"] = recalls[other]["count"] * is_recent + 1
            recalls[other]["time"] = max(time, recalls[other]["time"])
            return
        row = other if recalls[other]["time"] < recalls[row]["time"] else row
    if memory.counts[2] < len(recalls):
        row, memory.counts[2] = memory.counts[2], memory.counts[2] + 1
    recalls[row]["time"], recalls[row]["count"], recalls[row]["spot"] = time, 1, spot


@inlined
def times_recalled(memory: Memory, time: int, spot: Array, scale: Scale) -> int:
    """How often people have lately looked back on an old incident here. Most of its posts do not say that it is old.

    Talk of a whole region says nothing of one town in it, nor talk of one town of a large country.
    """
    count = 0
    for recall in memory.recalls[: memory.counts[2]]:
        known = recall["spot"]
        alike = known["km"] <= max(_SMALL_LAND_KM, spot["km"]) and spot["km"] <= max(_RECALLED_KM, known["km"])
        if alike and abs(time - recall["time"]) < _RECALLED_FOR and meets(known, spot, scale.reach_km):
            count += recall["count"]
    return count


@inlined
def is_overshadowed(memory: Memory, time: int, spot: Array, is_deadly: bool, scale: Scale) -> bool:
    """Whether an event lay near this place lately, or in it. The more it was reported, the longer its shadow.

    News of deaths is no late talk of an event that had none.
    """
    for event in memory.events[: memory.counts[0]]:
        if abs(time - event["last"]) < min(event["texts"], LONGEST_SILENCE) * scale.quiet and not event["into"]:
            is_inside = event["spot"]["km"] <= max(WIDE_KM, spot["km"])
            if is_inside and (event["deaths"] or not is_deadly) and meets(event["spot"], spot, 2 * scale.reach_km):
                return True
    return False
