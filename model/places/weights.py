"""The constants of resolving: set by hand, then adjusted on the benchmarks' parts in view and on NASA's catalogue."""

from typing import NamedTuple


class Weights(NamedTuple):
    # A reading's prior weight is a number of people.
    #: For a place where the post's language is at home: English, and any other.
    anglophone: float = 5.0
    at_home: float = 30.0
    #: For North America, in a post with words of its own; and against it, in one with British words.
    american: float = 20.0
    british: float = 90.0
    #: Against a place where English is not at home, beside a highway that is numbered as in North America.
    overseas: float = 30.0
    #: The power of the ratio of landslides reported round the place to those expected, where the topic is landslides.
    prone: float = 0.5
    #: For a place on a highway that the post names; and the log-odds more that it is meant at all.
    on_route: float = 25.0
    routed: float = 1.5
    #: For the kind of place that the post calls it.
    called_so: float = 500.0
    #: For a region or a country, where the name stands alone after a comma.
    closing: float = 10.0
    #: People added to a place that recent posts were sure of, or that ground truth names.
    remembered: float = 3e7
    #: Natural logarithms of the factors for a recently named region and country, and for the topic's area.
    warm_region: float = 2.2
    warm_nation: float = 1.0
    local: float = 2.7
    #: People for the namesakes that the gazetteer lacks, as multiples of the square root of the listed ones' people: of
    #: any name; and, times the square root of its number of readings, of part of a longer one and of a street.
    unlisted: float = 8.0
    unlisted_longer: float = 120.0
    unlisted_street: float = 1500.0
    #: The factor more for a name of nine letters that was respelt, which is mostly that of a place that is lacking.
    respelt: float = 30.0

    # How often another name in the post is of the same country, of the same region, of somewhere that
    # holds it, and of its very next neighbour.
    same_nation: float = 0.5
    same_region: float = 0.3
    nearby: float = 4.0
    next_door: float = 2.5
    #: The likelihood ratio of an unrelated place; of a division that does not hold this one; and of such a one that
    #: follows it, as in "Paris, Texas".
    unrelated: float = 0.6
    outside: float = 0.08
    contradicted: float = 0.01
    #: The factor for a division that follows the name and holds it; and the further one for a state or province, in
    #: which a city's namesake seldom lies by chance.
    qualified: float = 50.0
    in_state: float = 10.0
    #: The ratio for an unlisted namesake, where a division is named.
    unlisted_within: float = 3.0
    #: The share of the log-ratio of all this evidence that speaks for a place being meant at all.
    support: float = 0.5
    #: A town is taken before the region of its name if it has this share of its weight, memory aside.
    seat: float = 0.5
    #: Log-odds more for both names of an address that fits.
    borne_out: float = 1.5

    #: The least radius of a town in "Chamoli district" or "Seward Highway"; of a place that a road is named after, and
    #: leads to; and of one that is offstage, since a reporter covers the country round about.
    district_km: float = 40.0
    road_km: float = 100.0
    offstage_km: float = 60.0

    #: What is left of the chance of a place that is offstage, and of one that has nothing to do with the setting.
    offstage: float = 0.6
    aside: float = 0.5
    #: The least chances of a place that is listed: that any place is meant, and that this one is.
    least_meant: float = 0.5
    least_chance: float = 0.2


WEIGHTS = Weights()
