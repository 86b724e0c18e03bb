"""Fits the weights of an event's signs on the landslide posts in view, and shows how well the chances hold.

    python -m benchmarks.confidence DATA

Its output goes into model/events/signs.py. Run it again after a change to the reading, the places or the linker.
"""

import argparse
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.events import SINCE, history_of_2013
from benchmarks.harness import Bench
from benchmarks.headlines import placed_headlines
from benchmarks.scoring import parts
from slipwatch.evaluation.incidents import Reported, Scorecard
from slipwatch.evaluation.inventory import read_inventory
from slipwatch.formats.readers import Fields
from slipwatch.formats.topics import load_topic
from slipwatch.model.compiled import Array
from slipwatch.model.events.signs import OF_PLACE, Signs, log_odds
from slipwatch.model.events.spots import WIDE_KM
from slipwatch.workspace.events import EventReader
from slipwatch.workspace.store import Workspace

#: A few hundred events cannot settle the rarer signs, so each weight is drawn towards a guess.
_GUESSES = {
    "witnesses": 0.7,
    "relevance": 0.5,
    "place": 0.7,
    "agreement": 0.3,
    "disagreement": -1.0,
    "vague": -0.8,
    "far_news": 0.4,
    "explicit": 1.3,
    "fresh": 0.4,
    "road": 0.5,
    "toll": 0.5,
    "unheard": -2.0,
    "trickle": -0.5,
    "aftermath": -0.5,
    "looking_back": -2.0,
    "recalled": -0.5,
    "borrowed": -2.5,
    "overshadowed": -0.7,
}
_PULL, _FOLDS = 4.0, 6
_HEADLINE_SHARE, _RIGHT_KM = 0.25, 50


def _examples(bench: Bench, year: str, workspace: Path) -> Iterator[tuple[list[float], str]]:
    """The signs of each event and lead, by time, and the verdict on it."""
    posts = parts(bench, [post for post in bench.posts(f"landslides-{year}") if post["time"] >= SINCE])[0]
    scored = {post["id"]: int(1000 * datetime.fromisoformat(post["time"]).timestamp()) for post in posts}
    inventory = [str(bench.data / "incidents" / f"{year}.jsonl")]
    incidents, _ = read_inventory(inventory, load_topic("landslide"), Fields(), ())
    reader = EventReader(Workspace.at(str(workspace)))
    events = [*reader.events(), *reader.leads()]
    own = reader.ledger.posts([event.id for event in events])
    card = Scorecard.of([Reported(one, frozenset(own[one.id]["id"].to_pylist())) for one in events], incidents, scored)
    for verdict, (event, _), _ in sorted(card.judged, key=lambda judgement: judgement.reported.event.start):
        yield _row(reader.ledger.signs(event.id)), verdict


def _headlines(bench: Bench) -> tuple[Array, Array]:
    """The signs of headlines with a precise place, and whether that is right.

    The reading of places was developed on the posts in view, so there too few of its doubtful readings are right.
    """
    placed = [(place, km) for place, km in placed_headlines(bench) if place["radius_km"] <= WIDE_KM]
    signs = [Signs(place=log_odds(place["chance"])) for place, _ in placed]
    return np.array(list(map(_row, signs))), np.array([km <= _RIGHT_KM for _, km in placed])


def _row(signs: Signs) -> list[float]:
    return [1, *(getattr(signs, name) for name in _GUESSES)]


def _regress(signs: Array, truths: Array, shares: Array, used: Array) -> Array:
    """The weights of the start and of the signs that are `used`; the others' are 0."""
    guesses, pull = np.array([0, *_GUESSES.values()])[used], np.array([0, *[_PULL] * len(_GUESSES)])[used]

    def loss(weights: Array) -> float:
        odds = signs[:, used] @ weights
        return shares @ (np.logaddexp(0, odds) - truths * odds) + pull @ (weights - guesses) ** 2 / 2

    weights = np.zeros(len(used))
    weights[used] = minimize(loss, guesses).x
    return weights


def fit(signs: Array, verdicts: Array, headlines: tuple[Array, Array]) -> Array:
    """Two columns of weights: for being a real, new incident's only event, and for lying at its place."""
    real, of_place = np.isin(verdicts, ("right", "too coarse", "misplaced")), np.isin(list(_GUESSES), OF_PLACE)
    incident = _regress(signs, real, np.ones(len(real)), np.append(True, ~of_place))
    placed, right = map(np.concatenate, zip((signs[real], verdicts[real] == "right"), headlines, strict=True))
    shares = np.where(np.arange(len(right)) < real.sum(), 1, _HEADLINE_SHARE)
    return np.column_stack([incident, _regress(placed, right, shares, np.append(True, of_place))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(parser.parse_args().data.resolve(), Path(scratch))
        runs = {"2013": history_of_2013(bench), "2018": bench.detect(bench.file("landslides-2018"), "--budget", 0)}
        examples = [example for year, workspace in runs.items() for example in _examples(bench, year, workspace)]
        headlines = _headlines(bench)
    signs, verdicts = map(np.array, zip(*examples, strict=True))
    (starts, *weights), right = fit(signs, verdicts, headlines), verdicts == "right"
    print("INCIDENT_START, PLACE_START = {:.2f}, {:.2f}".format(*starts))
    print(", ".join(f"{name}={weight.sum():.2f}" for name, weight in zip(_GUESSES, weights, strict=True)))
    chances, folds = np.zeros(len(right)), np.arange(len(right)) * _FOLDS // len(right)
    for held in (folds == fold for fold in range(_FOLDS)):
        chances[held] = expit(signs[held] @ fit(signs[~held], verdicts[~held], headlines)).prod(axis=1)
    print(f"\nEach of {_FOLDS} stretches of time, by weights fitted on the others:")
    for low, high in pairwise((0, 0.2, 0.4, 0.6, 0.8, 1)):
        band = (low <= chances) & (chances < high)
        print(f"  chance {low:.1f} to {high:.1f}: {band.sum():3} events, {right[band].mean():.0%} right")


if __name__ == "__main__":
    main()
