"""The Active Online Multiple Prototype Classifier of Pohl, Bouchachia and Hellwagner: Algorithms 1 and 2, eq. 3–8.

docs/aompc.md lists what the paper leaves open, and the reading taken here.
"""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, flat, inlined, kernel
from slipwatch.model.learners.aompc_settings import DISTANCES, AompcSettings
from slipwatch.model.learners.base import Verdicts, labels_of, no_verdicts
from slipwatch.model.learners.questions import (
    NEVER_ASKED,
    SEEN,
    UNKNOWN,
    Account,
    Budget,
    count_post,
    count_question,
    recall,
    remember,
)
from slipwatch.model.prototypes import Prototypes, cells_of, clear, jaccard, move, overlap
from slipwatch.model.terms import Vectors, vectors_of
from slipwatch.model.text import mix

_MOST, _WIDTH = 512, 512  # prototypes, and terms to each
_TEXT, _TEXT_AND_PLACE, _EUCLIDEAN = range(len(DISTANCES))
_FIXED, _SCALED, _RANDOM, _COIN = range(4)  # the threshold of eq. 4, 5, 7 and 8
_RULES = {"scn": _FIXED, "cvcn": _SCALED, "rcn": _RANDOM, "r": _COIN}
_MEMORY = 100  # w in eq. 3
_STEP = 0.01  # of eq. 6

#: `updated` is LTU; `won` becomes LTU when the batch ends. `mass` is Σv, or Σv² for the Euclidean distance.
_FACTS = np.dtype(
    [("born", "i8"), ("label", "i8"), ("updated", "i8"), ("won", "i8"), ("mass", "f8"), ("lat", "f8"), ("lon", "f8")]
)
#: CT, UT, and u of eq. 3.
_STATE = np.dtype([("now", "i8"), ("threshold", "f8"), ("spent", "f8"), ("count", "i8"), ("births", "i8")])


class _Rules(NamedTuple):
    rule: int
    dynamic: bool
    alpha: float
    distance: int
    window: int
    as_published: bool
    seed: int


class _Posts(NamedTuple):
    lats: Array
    lons: Array
    copies: Array
    clocks: Array
    labels: Array


class Aompc:
    """Judges a post by its nearest prototype. A withdrawn answer does not move a prototype back."""

    def __init__(self, budget: Budget, window: int, settings: AompcSettings = AompcSettings()) -> None:  # noqa: B008
        rule, _, dynamic = settings.strategy.partition("+")
        distance, published = DISTANCES.index(settings.distance), settings.as_published
        self._rules = _Rules(_RULES[rule], bool(dynamic), settings.alpha, distance, window, published, settings.seed)
        self._account, self._prototypes = Account.open(budget), Prototypes.empty(_MOST, _WIDTH)
        self._facts, self._state = np.zeros(_MOST, _FACTS), np.zeros(1, _STATE)
        self._state["threshold"], self._state["spent"] = settings.threshold, -budget.head_start

    @property
    def labels(self) -> Array:
        """Each prototype's class."""
        return self._facts["label"][: self._state["count"][0]].astype(np.bool_)

    def decide(self, posts: pa.Table, vocabulary: pa.Table) -> Verdicts:
        return self._run(posts, vocabulary, all_answered=False)

    def learn(self, lessons: pa.Table, vocabulary: pa.Table) -> None:
        self._run(lessons, vocabulary, all_answered=True)

    def _run(self, posts: pa.Table, vocabulary: pa.Table, all_answered: bool) -> Verdicts:
        verdicts = no_verdicts(len(posts))
        lats, lons = (flat(pc.fill_null(posts[name], math.nan)) for name in ("lat", "lon"))
        columns = _Posts(lats, lons, flat(posts["copy"]), flat(posts["clock"]), labels_of(posts))
        memory = self._prototypes, self._facts, self._state, self._account
        _run(*memory, self._rules, vectors_of(posts, vocabulary), columns, all_answered, verdicts)
        return verdicts

    def save(self) -> Arrays:
        own = {"facts": self._facts.copy(), "state": self._state.copy()}
        return {**own, **self._prototypes.save(), **self._account.save()}

    def restore(self, saved: Arrays) -> None:
        self._facts[:], self._state[:] = saved["facts"], saved["state"]
        self._prototypes.restore(saved)
        self._account.restore(saved)


@inlined
def _arc(lat: float, lon: float, other_lat: float, other_lon: float) -> float:
    """H/π: the haversine distance, as a share of half the globe."""
    across = math.cos(math.radians(lat)) * math.cos(math.radians(other_lat))
    half = math.sin(math.radians(other_lat - lat) / 2) ** 2 + across * math.sin(math.radians(other_lon - lon) / 2) ** 2
    return 2 * math.asin(math.sqrt(min(half, 1.0))) / math.pi


@inlined
def _mass(weights: Array, distance: int) -> float:
    mass = 0.0
    for weight in weights:
        mass += float(weight) ** 2 if distance == _EUCLIDEAN else weight
    return mass


@kernel
def _distances(facts: Array, shared: Array, mass: float, lat: float, lon: float, now: int, rules: _Rules) -> None:
    """Turns overlaps into φ: Algorithm 2's distance, scaled by eq. 1's inaction."""
    for number in range(len(facts)):
        fact = facts[number]
        if rules.distance == _EUCLIDEAN:
            distance = math.sqrt(max(fact.mass + mass - 2 * shared[number], 0.0))
        else:
            distance = 1 - jaccard(shared[number], fact.mass, mass)
            if rules.distance == _TEXT_AND_PLACE and not math.isnan(lat + lon):
                # Halved for every prototype, or those that happen to have coordinates would win whatever they say.
                arc = 0.0 if math.isnan(fact.lat + fact.lon) else _arc(lat, lon, fact.lat, fact.lon)
                distance = (distance + arc) / 2
        inaction = 1 - rules.alpha ** (now - fact.updated)
        shared[number] = inaction * distance if inaction > 0 else distance


@kernel
def _nearest(facts: Array, distances: Array) -> tuple[int, int, float]:
    """The two nearest prototypes (-1 for none), and a score that compares the nearest of each class."""
    first = second = -1
    relevant = irrelevant = math.inf
    for number in range(len(facts)):
        distance = distances[number]
        if first < 0 or distance < distances[first]:
            first, second = number, first
        elif second < 0 or distance < distances[second]:
            second = number
        if facts[number].label:
            relevant = min(relevant, distance)
        else:
            irrelevant = min(irrelevant, distance)
    if first < 0:
        return first, second, 0.5
    relevant, irrelevant = min(relevant, 2 * irrelevant + 1), min(irrelevant, 2 * relevant + 1)
    score = (irrelevant + 1e-9) / (relevant + irrelevant + 2e-9)
    return first, second, max(score, 0.5) if facts[first].label else min(score, 0.499)


@inlined
def _draw(seed: int, turn: int) -> float:
    """Uniform in [0, 1), and a function of the post's turn, so that no generator has to be saved."""
    bits = mix(seed + 1, turn) * -0x61C8864680B583EB
    bits = (bits ^ (bits >> 30 & 0x3FFFFFFFF)) * -0x40A7B892E31B1A47
    bits = (bits ^ (bits >> 27 & 0x1FFFFFFFFF)) * -0x6B2FB644ECCEEE15
    return (bits >> 11 & (1 << 53) - 1) / (1 << 53)


@inlined
def _is_uncertain(gap: float, conflicting: bool, threshold: float, rule: int, draw: float) -> bool:
    if rule == _COIN:
        return draw < threshold
    return conflicting and gap < (threshold if rule == _FIXED else threshold * draw if rule == _SCALED else draw)


@kernel
def _room_for_prototype(prototypes: Prototypes, facts: Array, state: Array) -> int:
    """A free place, or else that of the prototype that has gone longest without winning."""
    if state[0].count < len(facts):
        state[0].count += 1
        return int(state[0].count - 1)
    stalest = 0
    for number in range(len(facts)):
        if (facts[number].won, facts[number].born) < (facts[stalest].won, facts[stalest].born):
            stalest = number
    clear(prototypes, stalest)
    return stalest


@kernel
def _run(
    prototypes: Prototypes,
    facts: Array,
    states: Array,
    account: Account,
    rules: _Rules,
    vectors: Vectors,
    posts: _Posts,
    all_answered: bool,
    verdicts: Verdicts,
) -> None:
    state, distances = states[0], np.empty(len(facts))
    terms, weights, added = np.empty(_WIDTH, np.int64), np.empty(_WIDTH, np.float32), np.empty(_WIDTH, np.int32)
    for row in range(len(posts.clocks)):
        if posts.clocks[row] // rules.window != state.now:
            state.now = posts.clocks[row] // rules.window
            for fact in facts[: state.count]:
                fact.updated = fact.won
        count, lat, lon = 0, posts.lats[row], posts.lons[row]
        for token in range(vectors.offsets[row], vectors.offsets[row + 1]):
            if count < _WIDTH and (vectors.weights[token] > 0 or rules.distance == _EUCLIDEAN):
                terms[count], weights[count] = vectors.terms[vectors.entries[token]], vectors.weights[token]
                count += 1
        overlap(prototypes, terms, weights, count, rules.distance == _EUCLIDEAN, distances)
        _distances(facts[: state.count], distances, _mass(weights[:count], rules.distance), lat, lon, state.now, rules)
        winner, second, verdicts.scores[row] = _nearest(facts[: state.count], distances)

        if not all_answered:
            credit, uncertain = count_post(account, posts.clocks[row]), True
            if second >= 0:
                gap, conflicting = distances[second] - distances[winner], facts[second].label != facts[winner].label
                draw = _draw(rules.seed, int(account.counts[SEEN]))
                uncertain = _is_uncertain(gap, conflicting, state.threshold, rules.rule, draw)
            if rules.dynamic:
                state.threshold = min(max(state.threshold + (-_STEP if uncertain else _STEP), _STEP), 1.0)
            allowed = rules.as_published or (credit >= 1 and recall(account.texts, posts.copies[row]) == NEVER_ASKED)
            verdicts.asked[row] = uncertain and allowed and state.spent / _MEMORY < account.share
            state.spent = state.spent * (_MEMORY - 1) / _MEMORY + verdicts.asked[row]
            if verdicts.asked[row]:
                count_question(account)

        if winner >= 0:
            facts[winner].won = state.now
        label = UNKNOWN
        if all_answered or verdicts.asked[row]:
            is_repeat = all_answered and recall(account.texts, posts.copies[row]) == posts.labels[row]
            label = UNKNOWN if is_repeat else posts.labels[row]
            remember(account.texts, posts.copies[row], posts.labels[row])
        if label != UNKNOWN:
            if winner < 0 or facts[winner].label != label:
                winner = _room_for_prototype(prototypes, facts, states)
                fact, state.births = facts[winner], state.births + 1
                fact.born, fact.label, fact.lat, fact.lon = state.births, label, lat, lon
                fact.updated = fact.won = state.now
            fact = facts[winner]
            rate = rules.alpha ** (state.now - fact.updated)
            move(prototypes, winner, terms, weights, count, rate, 1.0, added)
            fact.mass = _mass(prototypes.weights[cells_of(prototypes, winner)], rules.distance)
            if not math.isnan(lat + lon + fact.lat + fact.lon):
                fact.lat += rate * (lat - fact.lat)
                fact.lon += rate * ((lon - fact.lon + 180) % 360 - 180)
