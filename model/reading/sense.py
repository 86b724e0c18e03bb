"""Whether a post is about the topic's hazard, and whether its words for it are meant literally."""

from statistics import NormalDist

import numpy as np

from slipwatch.model.compiled import Array
from slipwatch.model.reading.languages import language_codes, languages_of
from slipwatch.model.topic import Topic

#: The chance that a post is about the hazard, by the best evidence that it has.
NAMED, LOOSE_WITH_SIGN, DESCRIBED, LOOSE, VAGUE, HINTED, UNNAMED, OTHER_INCIDENT = map(
    np.float32, (0.99, 0.9, 0.8, 0.7, 0.55, 0.2, 0.02, 0.01)
)
_SCENE, _ELSEWHERE, _FIGURE, _ONLY_LOOSE = 0.7, -0.8, -1.8, -0.4  # probits
#: That a name alone is meant literally, where no language file says: as a rule, and where it has other senses.
_LITERAL, _LITERAL_IF_AMBIGUOUS = 0.65, 0.35


def hazard_chances(cues: Array) -> Array:
    """The chance that each post speaks of the hazard, in any sense, from its `CUES`."""
    loose = cues["loose"] > 0
    rules = (
        ((cues["keywords"] > 0) | (cues["names"] > 0), NAMED),
        (loose & (cues["signs"] > cues["rivals"]), LOOSE_WITH_SIGN),
        (cues["rivals"] > 0, OTHER_INCIDENT),
        (cues["described"] > 0, DESCRIBED),
        (loose, LOOSE),
        (cues["vague"] > 0, VAGUE),
        (cues["subjects"] > 0, HINTED),
    )
    return np.select([holds for holds, _ in rules], [chance for _, chance in rules], UNNAMED)


def cue_margins(cues: Array) -> Array:
    """What the `CUES` say for the literal sense, in probits. Each further word of a kind adds less."""
    count = {name: cues[name].astype(np.float32) for name in ("scene", "happened", "fresh", "elsewhere")}
    physical = count["scene"] + count["happened"] + cues["described"] + count["fresh"]
    # Few warn of a figure of speech, deny one or look back on one.
    physical += 3 * ((cues["framed"] > 0) | (cues["denial"] > 0)) + 2 * (cues["retold"] > 0)
    only_loose = (cues["loose"] >= cues["mentions"]) & (cues["loose"] > 0) & (cues["signs"] == 0)
    margins = _SCENE * np.sqrt(physical) + _ELSEWHERE * np.sqrt(count["elsewhere"])
    return np.asarray(margins + _FIGURE * (cues["figurative"] > 0) + _ONLY_LOOSE * only_loose, np.float32)


def language_margins(topic: Topic, ambiguous: Array) -> Array:
    """For each of the `language_codes`, the probits that the topic's hazard is meant literally where no cue tells.

    `ambiguous` has the languages of the irrelevant examples, as indices.
    """
    codes = language_codes(topic)
    lists = [(one.code, one.hazards[topic.hazard]) for one in languages_of(topic) if topic.hazard in one.hazards]
    chances = dict.fromkeys(codes, _LITERAL) | {codes[at]: _LITERAL_IF_AMBIGUOUS for at in ambiguous if not lists}
    chances |= {code: words.literal for code, words in lists if words.literal}
    return np.array([NormalDist().inv_cdf(chance) for chance in chances.values()], np.float32)
