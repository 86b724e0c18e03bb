"""A post's stance: whether it tells of something new, or of what is past, to come, or untrue."""

import numpy as np

from slipwatch.model.compiled import Array

STANCES = ("report", "follow-up", "forecast", "look back", "denial")
REPORT, FOLLOW_UP, FORECAST, LOOK_BACK, DENIAL = range(len(STANCES))


def stances(cues: Array) -> Array:
    """Each post's index into `STANCES`, from its `CUES`. The first rule that holds decides."""
    has = {name: cues[name] > 0 for name in cues.dtype.names or ()}
    fresh = has["fresh"]
    told = has["happened"] | fresh
    # "Slide closes road; more slides possible" has one mention in a frame, and one that reports.
    all_framed = has["framed"] & (cues["framed"] >= cues["mentions"])
    also_reports = has["framed"] & ~all_framed
    rules = (
        (has["denial"] & ~(also_reports & fresh), DENIAL),
        (cues["doubt"] > told, DENIAL),
        (has["drill"], FORECAST),  # its scenario is told as if it were real
        (has["past"] & ~(fresh & (cues["mentions"] > 1)), LOOK_BACK),
        (has["retold"] & ~fresh, LOOK_BACK),
        (has["forecast"] & (all_framed | ~(fresh | (also_reports & told))), FORECAST),
        ((cues["general"] > cues["scene"] // 3) & ~told, LOOK_BACK),
        ((cues["disasters"] > 2) & ~told & ~has["ahead"], LOOK_BACK),  # a list of what can happen
        (has["ahead"] & ~told & ~has["aftermath"], FORECAST),
        (has["aftermath"] & ~fresh, FOLLOW_UP),
    )
    return np.select([holds for holds, _ in rules], [stance for _, stance in rules], REPORT).astype(np.int8)
