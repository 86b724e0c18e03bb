"""Chooses which of a post's resolved places to list, and ranks them as the scene of its incident."""

import numpy as np

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import context
from slipwatch.model.places.context import BESIDE_TEXT, HINT, INDIRECT, LABEL, OFFSTAGE, SCENE, STRUCK
from slipwatch.model.places.gazetteer import COUNTRY, REGION
from slipwatch.model.places.relations import APART, AROUND, EARSHOT, NEAR, SAME_NATION, is_finer, relation_of
from slipwatch.model.places.weights import Weights


@inlined
def _setting(mentions: Array, kept: Array, start: int, stop: int) -> int:
    """A story is set at the first sure place that something is "in", or else at its first sure one. A place
    that the post's others bear out, or that the hazard is in, goes before both."""
    setting, best = start, -1.0
    for at in range(start, stop):
        marks = mentions[kept[at]["mention"]]["marks"]
        merit = 1.0 if marks & (LABEL | context.LONGER | context.STREET) else 3.0 if marks & SCENE else 2.0
        borne_out = (kept[at]["support"] > 2) * (0.5 if marks & LABEL else 2.0)  # a row of tags bears itself out
        merit = (merit + borne_out + (1.5 if marks & LABEL else 2.0) * (marks & STRUCK > 0)) * (
            not marks & (OFFSTAGE | BESIDE_TEXT)
        )
        if merit * (kept[at]["chance"] > 0.6) > best:
            setting, best = at, merit * (kept[at]["chance"] > 0.6)
    return setting if best > 0 else -1


@inlined
def rank_scenes(mentions: Array, kept: Array, start: int, stop: int, sites: Array, weights: Weights) -> None:
    """The finer a place the better, as long as it is believed and agrees with the rest of the post."""
    setting = _setting(mentions, kept, start, stop)
    for at in range(start, stop):
        site, marks = sites[kept[at]["place"]], mentions[kept[at]["mention"]]["marks"]
        agreed = disputed = holds = 0.0
        for row in range(max(start, at - EARSHOT), min(stop, at + EARSHOT + 1)):
            other = sites[kept[row]["place"]]
            relation = relation_of(site, other)
            if kept[row]["place"] == kept[at]["place"] or mentions[kept[row]["mention"]]["marks"] & OFFSTAGE:
                continue
            in_region = kept[at]["is_seat"] and other["region"] == site["region"] and other["kind"] < REGION
            holds = max(holds, kept[row]["chance"] ** 2 * (relation == AROUND or in_region))
            if relation == NEAR and other["kind"] == REGION:
                relation = SAME_NATION
            if relation <= NEAR and other["kind"] != COUNTRY:
                agreed = max(agreed, kept[row]["chance"])
            elif relation > NEAR and is_finer(site, other):
                disputed = max(disputed, kept[row]["chance"])
        rank = (
            weights.sure * np.log(kept[at]["chance"]) - np.log(site["radius_km"]) - weights.later * min(at - start, 9)
        )
        rank += (
            weights.agreed * agreed - weights.disputed * disputed * (1 - agreed) + weights.scene * (marks & SCENE > 0)
        )
        rank += weights.struck * (marks & STRUCK > 0)
        rank -= weights.label * (marks & LABEL > 0) + weights.measured * (marks & context.MEASURED > 0)
        rank -= weights.populous * np.log(kept[at]["people"]) + weights.holds * holds
        rank -= weights.longer * (marks & context.LONGER > 0) + weights.street * (marks & context.STREET > 0)
        relation = relation_of(site, sites[kept[setting]["place"]]) if setting >= 0 else NEAR
        # "Dayton crews head to the Kentucky floods"
        is_passing = (
            setting >= 0 and mentions[kept[setting]["mention"]]["marks"] & STRUCK and not marks & (SCENE | STRUCK)
        )
        is_passing = is_passing and is_finer(site, sites[kept[setting]["place"]])
        aside = relation == APART or (relation == SAME_NATION and (marks & (LABEL | BESIDE_TEXT) > 0 or is_passing))
        kept[at]["rank"] = rank - 8 * aside - 8 * (marks & OFFSTAGE > 0)
        kept[at]["is_aside"] = aside


@inlined
def keep_likely(mentions: Array, choices: Array, sites: Array, kept: Array, start: int, weights: Weights) -> int:
    """Puts a post's likely choices in `kept` from `start` on, and returns where they end.

    A name inside a hashtag places only a post that names nowhere itself. An adjective also places one whose only
    places are labels, in another country.
    """
    stop, placed, labelled = start, False, -1
    for wanted in (0, INDIRECT):
        for at in range(0 if placed else len(choices)):
            choice, marks = choices[at], mentions[at]["marks"]
            likely = choice["meant"] > weights.least_meant and choice["chance"] > weights.least_chance
            nation = wide(sites[choice["place"]]["nation"])
            needless = wanted and labelled >= 0 and (marks & LABEL > 0 or nation == labelled)
            needless |= wanted and mentions[at]["routes"] != 0 and nation == choice["place"]  # "US 50" is no place
            if likely and marks & (INDIRECT | HINT) == wanted and not needless:
                kept[stop], stop = choice, stop + 1
                if choice["chance"] > 0.5 and not marks & (OFFSTAGE | INDIRECT):
                    placed, labelled = placed or not marks & LABEL, nation
    return stop
