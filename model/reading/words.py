"""One language's word lists. The fields are those of its TOML file."""

import re
from typing import Annotated

from msgspec import Meta, Struct

#: Parted by commas or line ends in one string, or given as a list.
Phrases = str | tuple[str, ...]


def listed(phrases: Phrases) -> list[str]:
    """The phrases one by one.

    >>> listed("rock fall, slip*\\n 山崩、滑坡")
    ['rock fall', 'slip*', '山崩', '滑坡']
    """
    parts = re.split("[,\n，、،]", phrases) if isinstance(phrases, str) else phrases
    return [phrase for part in parts if (phrase := part.strip())]


class _Lists(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    @classmethod
    def list_names(cls) -> list[str]:
        return [name for name, kind in cls.__annotations__.items() if kind is Phrases]


class HazardWords(_Lists, frozen=True):
    keywords: Phrases = ()  # whole words, as a search service takes them
    names: Phrases = ()  # other ways to name or describe it
    loose: Phrases = ()  # names that other incidents have too
    vague: Phrases = ()  # names that as often mean another incident: "fire"
    subjects: Phrases = ()  # what it is made of, which tells of it when a sign is near
    signs: Phrases = ()
    rivals: Phrases = ()  # other incidents that the loose names and subjects may be of
    unlike: Phrases = ()  # longer words and phrases that only look like one of the above
    filler: Phrases = ()  # what may stand between a cue and its name: "risk of floods and landslides"
    #: The chance that a name of it is meant literally, in a post of this language that has no other cue.
    literal: Annotated[float, Meta(gt=0, lt=1)] | None = None


class CueWords(_Lists, frozen=True):
    """Words that tell the sense and the stance. `{}` stands for any name of the hazard."""

    figurative: Phrases = ()
    elsewhere: Phrases = ()
    scene: Phrases = ()
    happened: Phrases = ()
    fresh: Phrases = ()
    aftermath: Phrases = ()
    ahead: Phrases = ()
    forecast: Phrases = ()
    drill: Phrases = ()
    past: Phrases = ()
    retold: Phrases = ()
    general: Phrases = ()
    disasters: Phrases = ()
    doubt: Phrases = ()
    denial: Phrases = ()
    neutral: Phrases = ()
    filler: Phrases = ()
    numbers: Phrases = ()


class Language(_Lists, frozen=True):
    code: str
    common: Phrases = ()  # by which a post is known to be in this language
    hazards: dict[str, HazardWords] = {}
    cues: CueWords = CueWords()
    facts: dict[str, Phrases] = {}

    def __hash__(self) -> int:
        return hash(self.code)
