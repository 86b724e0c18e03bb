"""Reads the number of the road that an incident is on."""

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.facts import vocabulary as cue
from slipwatch.model.facts.tokens import all_cues, cues_at

_ROAD_TALK = cue.ROAD | cue.CLOSED | cue.REOPENED


@inlined
def _is_code(tokens: Array, at: int) -> bool:
    """Whether the letters of "A83" or "KY 15" name a road, as only what stands round them can show."""
    cues, before, after = cues_at(tokens, at), cues_at(tokens, at - 1), cues_at(tokens, at + 2)
    if at and not before and tokens[at - 1]["size"] <= 3:  # an article
        before = cues_at(tokens, at - 2)
    told = all_cues(tokens)
    if tokens[at + 1]["is_joined"]:
        is_measure = cues & cue.LABEL and (tokens[at]["size"] == 2 or after & cue.TRIGGER)  # "km42", "an M6 quake"
        about = after if tokens[at + 1]["code"] < 10 else told  # so short a code is mostly a tag or a shorthand
        return bool((before & (cue.NEAR | cue.ROAD) or about & _ROAD_TALK or after & cue.HAZARD) and not is_measure)
    if cues or after & (cue.HAZARD | cue.ROAD | cue.MONTH):
        return False
    is_likely = (before | after) & cue.NEAR or told & _ROAD_TALK
    return bool(cues_at(tokens, at - 1) & cue.NEAR or (is_likely and not told & cue.HARM))


@inlined
def _is_route(tokens: Array, at: int) -> bool:
    """Whether the word names a road by the number after it."""
    is_route, after = cues_at(tokens, at) & cue.ROUTE != 0, cues_at(tokens, at + 2)
    if tokens[at]["size"] > 2:
        return is_route
    is_count = after & (cue.UNIT | cue.PEOPLE) or after & (cue.DEAD | cue.LEADS) == cue.DEAD  # "in the US 3 dead"
    return bool((tokens[at + 1]["is_joined"] or not is_count) and (is_route or _is_code(tokens, at)))


@inlined
def _is_detour(tokens: Array, road: int) -> bool:
    for at in range(road - 1, road - 4, -1):
        if cues_at(tokens, at) & (cue.DETOUR | cue.HAZARD | cue.NEAR | cue.STOP):
            return bool(cues_at(tokens, at) & cue.DETOUR)
    return False


@inlined
def read_route(tokens: Array) -> int:
    """The number of the first road that is no detour: "Hwy 12", "the A83" or "KY 15"; or 0."""
    for at in range(len(tokens) - 1):
        if tokens[at + 1]["code"] and _is_route(tokens, at) and not _is_detour(tokens, at):
            return wide(tokens[at + 1]["code"])
    return 0
