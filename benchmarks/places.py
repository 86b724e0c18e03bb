"""Fits the ranking of a post's places and their chances on NASA's catalogue, and checks both on a third of it.

    python -m benchmarks.places DATA

Its output goes into model/places/signs.py. Run it again after a change to the reading of places, and then
benchmarks.confidence.
"""

import argparse
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.harness import Bench
from benchmarks.headlines import Slide, descriptions, headlines
from slipwatch.gazetteer import load_gazetteer
from slipwatch.model.compiled import Array
from slipwatch.model.places import PlaceMemory, find_mentions
from slipwatch.model.places.signs import Signs
from slipwatch.model.places.traces import MEMORY_SPAN

#: The catalogue's texts have few tags, datelines or second subjects, and its descriptions are addresses. So the signs
#: that tell of a post's prose keep these weights, and the others only start from them.
_GUESS = Signs(
    sure=6, wide=-1, populous=-0.15, agreed=1, disputed=-2.5, holds=-2.5, later=-0.1, scene=1.2, struck=1.5, label=-1,
    longer=-0.4, street=-1.5, measured=-0.5, offstage=-8, aside=-8,
)  # fmt: skip
_OF_RANK = "sure wide lone agreed next_door disputed outweighed holds".split()
_OF_CHANCE = "start lone next_door outweighed".split()
_PULL = 1.0
#: A headline is more like a post than a description is, and each description comes twice.
_HEADLINE_SHARE, _DESCRIPTION_SHARE = 1.0, 0.4
#: About this share of the catalogue's positions lie far from the town that their own description gives.
_MISPLACED = 0.01
_CLOSE_KM, _RIGHT_KM, _SPARE_KM, _WELL_PLACED_KM = 25, 50, 5, 10


class Lessons(NamedTuple):
    """An entry for each place of each text. `km` is from its centre to the slide."""

    text: Array
    share: Array
    signs: Array
    radius_km: Array
    km: Array

    def right(self) -> Array:
        return self.km <= np.maximum(self.radius_km + _SPARE_KM, _RIGHT_KM)

    def worth(self) -> Array:
        """Of leading: 1 next to the slide, less the wider the circle that holds it, and little if wrong."""
        held = 0.4 - 0.03 * np.log(np.maximum(self.radius_km, _RIGHT_KM) / _RIGHT_KM)
        return np.where(self.km <= _CLOSE_KM, 1, np.where(self.right(), held, 0.08))

    def chances(self, weights: Array) -> Array:
        return np.asarray(np.exp(Signs(*self.signs.T).sure) * expit(self.signs @ weights))

    def firsts(self, weights: Array) -> "Lessons":
        """The place that leads in each text."""
        order = np.lexsort((-self.signs @ weights, self.text))
        return Lessons(*(column[order[np.unique(self.text, return_index=True)[1]]] for column in self))


def lessons(bench: Bench, *, checking: bool) -> Lessons:
    """Neighbouring ids are often of one storm, so the parts are cut in hundreds.

    The texts are read for no hazard: how often landslides are reported round a place was learnt from these rows.
    """
    texts: list[tuple[str, list[Slide], float]] = [(*story, _HEADLINE_SHARE) for story in headlines(bench).items()]
    for with_country in (True, False):
        described = descriptions(bench, with_country=with_country).items()
        texts += [(text, slides, _DESCRIPTION_SHARE) for text, slides in described if slides[0].km <= _WELL_PLACED_KM]
    texts = [one for one in texts if (one[1][0].id // 100 % 3 == 0) == checking]
    gazetteer = load_gazetteer()
    mentions = find_mentions(gazetteer, pa.table({"text": [text for text, _, _ in texts]}))
    _, choices, signs, ends = PlaceMemory(gazetteer).choose(mentions, np.arange(len(texts)) * MEMORY_SPAN)
    text, places = np.repeat(range(len(texts)), np.diff(ends)), gazetteer.places.take(choices["place"]).to_pylist()
    km = [
        min(slide.km_beyond(place) + min(slide.km, _SPARE_KM) for slide in texts[at][1])
        for at, place in zip(text, places, strict=True)
    ]
    return Lessons(text, np.array([texts[at][2] for at in text]), signs, choices["radius_km"], np.array(km))


def _fit(loss: Callable[[Array], float], guess: Signs, free: list[str]) -> Array:
    """The weights of the least loss, where only the `free` ones may leave their guess, against a pull."""
    directions = np.eye(len(guess))[np.isin(Signs._fields, free)]
    moves = minimize(lambda moves: loss(guess + moves @ directions) + _PULL * moves @ moves / 2, np.zeros(len(free))).x
    return np.asarray(guess + moves @ directions)


def fit_rank(taught: Lessons) -> Array:
    """A conditional logit: it maximises the logarithm of each text's worth, if its places lead by their softmax."""
    worth, (_, firsts, text) = taught.worth(), np.unique(taught.text, return_index=True, return_inverse=True)

    def loss(weights: Array) -> float:
        odds = np.exp(taught.signs @ weights)
        return taught.share[firsts] @ np.log(np.bincount(text, odds) / np.bincount(text, odds * worth))

    return _fit(loss, _GUESS, _OF_RANK)


def fit_chance(firsts: Lessons) -> Array:
    """By the likelihood of which first places were right."""

    def loss(weights: Array) -> float:
        chances = (1 - _MISPLACED) * firsts.chances(weights)
        return -firsts.share @ np.log(np.where(firsts.right(), chances, 1 - chances))

    return _fit(loss, Signs(start=3), _OF_CHANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    bench = Bench(parser.parse_args().data.resolve(), Path())
    taught = lessons(bench, checking=False)
    rank = fit_rank(taught)
    chance = fit_chance(taught.firsts(rank))
    for name, weights in (("RANK", rank), ("CHANCE", chance)):
        fields = (f"{sign}={weight}" for sign, weight in zip(Signs._fields, weights.round(2), strict=True) if weight)
        print(f"{name} = Signs({', '.join(fields)})")
    firsts = lessons(bench, checking=True).firsts(rank)
    close, held = np.mean(firsts.km <= _CLOSE_KM), np.mean(firsts.km <= firsts.radius_km + _SPARE_KM)
    print(f"\nOf {len(firsts.km)} first places held out, {close:.1%} are within 25 km and {held:.1%} hold the slide.")
    chances = firsts.chances(chance)
    for low, high in pairwise((0, 0.4, 0.6, 0.8, 0.9, 1)):
        band = (low <= chances) & (chances < high)
        print(f"  chance {low:.1f} to {high:.1f}: {band.sum():4} places, {firsts.right()[band].mean():.0%} right")


if __name__ == "__main__":
    main()
