"""Reads what set an incident off, which is not every cause that its post names."""

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.facts import vocabulary as cue
from slipwatch.model.facts.tokens import cues_at

_FLOODING, _RAIN = map(cue.TRIGGERS.index, ("flooding", "rain"))


@inlined
def _is_ruled_out(tokens: Array, at: int) -> bool:
    """As in "no rain", "ahead of the monsoon" or "not caused by a quake"."""
    at -= 1
    while cues_at(tokens, at) & (cue.NEAR | cue.SOME | cue.CAUSES) and not cues_at(tokens, at) & cue.WITHOUT:
        at -= 1
    return cues_at(tokens, at) & cue.WITHOUT != 0


@inlined
def _is_effect(tokens: Array, at: int) -> bool:
    """As in "the slide caused a flood"."""
    verb = at - 1 - (not cues_at(tokens, at - 1) & (cue.CAUSES | cue.NEAR | cue.STOP))
    return bool(
        cues_at(tokens, verb) & cue.BRINGS and (tokens[verb]["follows_name"] or cues_at(tokens, verb - 1) & cue.HAZARD)
    )


@inlined
def _is_roads_name(tokens: Array, at: int) -> bool:
    """As in "Quarry Road" or "Hurricane Creek Road"."""
    return bool(
        not cues_at(tokens, at) & cue.RAIN and cues_at(tokens, at + 1 + (not cues_at(tokens, at + 1))) & cue.ROAD
    )


@inlined
def trigger_at(tokens: Array, at: int) -> int:
    """The trigger that this token shows, or 0. A flood shows that it has rained, unless it is said to be the cause."""
    if _is_ruled_out(tokens, at) or _is_effect(tokens, at) or _is_roads_name(tokens, at):
        return 0
    is_agent = cues_at(tokens, at - 2) & cue.BRINGS and cues_at(tokens, at - 1) & cue.NEAR
    is_cause = is_agent or cues_at(tokens, at + 1) & cue.BRINGS
    return _RAIN if tokens[at]["value"] == _FLOODING and not is_cause else wide(tokens[at]["value"])
