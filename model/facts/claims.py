"""Reads what a post, or one of its clauses, says of an incident."""

import numpy as np

from slipwatch.model.compiled import Array, called, inlined, wide
from slipwatch.model.facts import vocabulary as cue
from slipwatch.model.facts.dates import read_date
from slipwatch.model.facts.routes import read_route
from slipwatch.model.facts.tokens import MOST_PEOPLE, all_cues, cues_at
from slipwatch.model.facts.tolls import TOLLS, read_tolls
from slipwatch.model.facts.triggers import trigger_at

#: What a post says of one incident. `place` is a position in the post's list of places, and a toll that is not quoted
#: is 0. `other_deaths` are those that it lays to another disaster alone, `found` the missing who have been found, and
#: `rising` says that the deaths have risen to this figure.
#: `explicit` says that something has happened ("buried", "12 dead"); `fresh`, that it has only just ("buries");
#: `another`, that it is not the incident that was last spoken of. `route` is the number of its road.
#: `recalls` says that the post goes on to an old incident, which is left unread.
CLAIM = np.dtype(
    [
        *((name, "i4") for name in ("post", "place", *TOLLS, "other_deaths", "found")),
        *((name, "i4") for name in ("age", "spread", "route", "category", "trigger")),
        *((name, "?") for name in ("named", "explicit", "fresh", "another", "closure", "reopened", "road")),
        *((name, "?") for name in ("revised", "rising", "recalls")),
    ],
    align=True,
)
_NOT_YET = cue.WITHOUT | cue.UNTIL | cue.NEAR | cue.LASTS  # "not", "will", "to", "for"


@inlined
def _is_so(tokens: Array, state: int, doubts: int) -> bool:
    """Whether a word tells of this state with no doubt before it, as there is in "no roads shut" or "will reopen"."""
    for at in range(len(tokens)):
        before = cues_at(tokens, at - 1)
        if not before & (cue.STOP | cue.HARM | cue.HAZARD):
            before |= cues_at(tokens, at - 2) & cue.WITHOUT
        if cues_at(tokens, at) & state and not before & doubts:
            return True
    return False


@called
def read_claim(tokens: Array, today: Array, claim: Array) -> None:
    found = all_cues(tokens)
    claim["deaths"] = claim["missing"] = claim["injured"] = claim["other_deaths"] = 0
    claim["route"], claim["category"], claim["trigger"] = read_route(tokens), 0, 0
    claim["found"], claim["rising"] = MOST_PEOPLE * (found & cue.ALL_FOUND != 0), False
    claim["named"], claim["another"] = found & cue.HAZARD != 0, found & cue.APART != 0
    claim["revised"], claim["reopened"] = found & cue.REVISED != 0, found & cue.REOPENED != 0
    is_shut = found & cue.CLOSED != 0 and _is_so(tokens, cue.CLOSED, cue.WITHOUT)
    claim["closure"] = is_shut and not _is_so(tokens, cue.REOPENED, _NOT_YET)
    claim["explicit"] = found & cue.HAPPENED != 0
    claim["fresh"] = found & cue.FRESH != 0 or (is_shut and not claim["reopened"])
    claim["reopened"] &= not claim["closure"]
    claim["road"] = found & cue.ROAD != 0 or claim["route"] != 0
    for at in range(len(tokens)):
        cues, value = cues_at(tokens, at), wide(tokens[at]["value"])
        if cues & cue.CATEGORY:
            claim["category"] = max(claim["category"], value)
        elif cues & cue.TRIGGER and not cues & cue.HAZARD:
            claim["trigger"] = max(claim["trigger"], trigger_at(tokens, at))
        elif cues & cue.ACTS and (tokens[at]["follows_name"] or cues_at(tokens, at - 1) & cue.HAZARD):
            claim["explicit"] = claim["fresh"] = True
        elif cues & cue.ANOTHER:  # "another landslide", and not "another body"
            claim["another"] |= (cues_at(tokens, at + 1) | cues_at(tokens, at + 2)) & cue.HAZARD != 0
    if found & (cue.HARM | cue.TAKES | cue.ALIVE):
        read_tolls(tokens, claim)
        claim["explicit"] |= claim["deaths"] > 0
    read_date(tokens, today, claim)
