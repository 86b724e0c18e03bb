"""What speaks for one of a post's places being the scene of its incident, and the weights of that.

The weights are the output of `python -m benchmarks.places`, which fits some and has the others set by hand.
"""

from typing import NamedTuple


class Signs(NamedTuple):
    """Each is from 0 to 1, unless it is a logarithm. A place is fine if it is a town or about as small as one."""

    start: float = 0.0
    #: The logarithms of the chance that resolving gives the reading, of its radius, and of its people.
    sure: float = 0.0
    wide: float = 0.0
    populous: float = 0.0
    #: For a fine place that neither the post nor memory bears out, the logarithm of its name's number of readings.
    lone: float = 0.0
    #: How surely another place, short of a country, lies in it, round it or near it; and a fine one next door.
    agreed: float = 0.0
    next_door: float = 0.0
    #: How surely the post names a division that does not hold it, and nothing that agrees with it.
    disputed: float = 0.0
    #: For a fine place with none next door, how surely its address goes on with a larger town that lies elsewhere.
    outweighed: float = 0.0
    #: How surely it holds another of the post's places.
    holds: float = 0.0
    #: How many places come before it, up to nine.
    later: float = 0.0
    #: The marks of its mention.
    scene: float = 0.0
    struck: float = 0.0
    label: float = 0.0
    longer: float = 0.0
    street: float = 0.0
    measured: float = 0.0
    offstage: float = 0.0
    #: It has nothing to do with the place where the story is set.
    aside: float = 0.0


#: A conditional logit, for which of a post's places leads.
RANK = Signs(
    sure=5.78,
    wide=-0.51,
    populous=-0.15,
    lone=-0.79,
    agreed=1.09,
    next_door=1.65,
    disputed=-2.53,
    outweighed=-2.59,
    holds=-3.89,
    later=-0.1,
    scene=1.2,
    struck=1.5,
    label=-1.0,
    longer=-0.4,
    street=-1.5,
    measured=-0.5,
    offstage=-8.0,
    aside=-8.0,
)
#: A logistic regression, for how much of a reading's chance is that of the incident lying in the place's circle or
#: within 50 km of its centre.
CHANCE = Signs(start=3.43, lone=-0.51, next_door=1.12, outweighed=-1.25)
