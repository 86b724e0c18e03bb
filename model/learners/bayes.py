"""Online Bayesian probit regression, which asks about the posts it is least sure of.

The update is the one-pass message of Graepel, Candela, Borchert and Herbrich (2010), "Web-Scale Bayesian Click-Through
Rate Prediction", and an answer is taken back by dividing its message out again. The weights hold only what the analyst
taught: they are added to each post's `prior`, the judge's margin, so they outlive a change of starter or ensemble.
"""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from slipwatch.model.batch import Arrays
from slipwatch.model.compiled import Array, flat, inlined, lean_kernel
from slipwatch.model.features import GRAMS, GramBuffers, Texts, hash_grams, new_gram_buffers, texts_of
from slipwatch.model.learners.answers import StandingAnswers, repeats_in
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
from slipwatch.model.text import SHAPES

_MEAN, _SETTLED, _USUAL = range(3)  # a weight's variance is the prior's, less what has been settled
_VOTES, _VOTERS = range(2)
_BAR, _MISTAKES, _OVERLOOKED = range(3)
#: The traits are a constant, the other shape bits, the prior itself, and that the post does not speak of the hazard.
_BIAS, _TRUST, _UNNAMED, _TRAITS = 0, SHAPES, SHAPES + 1, SHAPES + 2
_ECHOES = 1024  # recent texts whose copies are counted
_ANSWERED = 1.3  # the least margin of a copy of an answered text; such copies agree with the answer 9 times in 10
#: What is kept of an answer, to take it back: its `_Message`, and its post's traits.
_UPDATE = np.dtype([("shift", "f8"), ("shrink", "f8"), ("mistake", "f8"), ("traits", "f8", _TRAITS)])


class Tuning(NamedTuple):
    """The learner's constants. Variances are those before any answer, where the label's noise has variance 1."""

    gram_variance: float = 3.5
    bias_variance: float = 0.1
    shape_variance: float = 0.03
    trust_variance: float = 0.1
    unnamed_variance: float = 0.5
    #: What a post's margin loses at first if it does not speak of the hazard.
    unnamed: float = 0.7
    #: N-grams come in correlated crowds, which a diagonal covariance cannot see; they settle this much faster.
    settling: float = 100.0
    #: The share of its certainty that a weight gives up at each update.
    forgetting: float = 0.002
    #: After the first, the number of the judge's mistakes at which the answers have half the say in a score.
    quorum: float = 2.5
    #: Without a say, an answer only sways near-duplicates of its post: by the share `closeness` of what their
    #: n-grams' margin exceeds `likeness`.
    likeness: float = 1.2
    closeness: float = 0.3
    #: While a key is young, a post leans on the verdicts on earlier posts that share its n-grams.
    neighbours: float = 3.0
    youth: float = 7500.0  # the posts over which that fades
    sharpness: float = 1.5  # calibrates the score: the variances are set for quick learning, and overstate doubt
    popularity: float = 1.0  # an answer about a text that keeps coming back settles all its later copies
    reserve: float = 3.0  # unspent questions at which it asks at twice the budget's rate
    pace: float = 0.2  # how fast the bar for a question moves


class _Beliefs(NamedTuple):
    grams: Array
    traits: Array
    neighbour_votes: Array
    #: The certainty below which a post is asked about; how many mistakes of the judge the answers have shown; and
    #: how many posts they have called relevant that do not speak of the hazard.
    levels: Array
    echoes: Array


_SMALL = ("traits", "levels", "echoes")  # saved whole


class _Posts(NamedTuple):
    texts: Texts
    priors: Array
    trusts: Array
    hazards: Array
    copies: Array
    clocks: Array
    labels: Array

    @classmethod
    def of(cls, posts: pa.Table) -> "_Posts":
        columns = (flat(posts[name]) for name in ("prior", "trust", "hazard", "copy", "clock"))
        priors, trusts, hazards, copies, clocks = columns
        return cls(texts_of(posts), priors, trusts, hazards, copies, clocks, labels_of(posts))


class _Estimate(NamedTuple):
    """One post's margin."""

    mean: float
    variance: float
    #: The parts of the mean that come from its n-grams' weights, and from its neighbours' votes.
    grams: float
    neighbours: float


class _Message(NamedTuple):
    """What one answer tells."""

    #: How far it shifts the margin, and adds to its precision: v(t) and w(t), per unit of variance.
    shift: float
    shrink: float
    #: The chance that the judge gave to the other answer.
    mistake: float


class _Room(NamedTuple):
    """For one post's n-grams and traits."""

    buffers: GramBuffers
    traits: Array


class Bayes:
    """The default learner."""

    def __init__(self, budget: Budget, tuning: Tuning = Tuning()) -> None:  # noqa: B008
        self._tuning, self._account, self._answers = tuning, Account.open(budget), StandingAnswers(_UPDATE)
        grams, votes = np.zeros((GRAMS, 2), np.float32), np.zeros((GRAMS, 2), np.float32)
        self._beliefs = _Beliefs(
            grams, np.zeros((_TRAITS, 3)), votes, np.array([0.5, 0, 0]), np.zeros(_ECHOES, np.int64)
        )

    def decide(self, posts: pa.Table, vocabulary: pa.Table) -> Verdicts:
        verdicts, columns = no_verdicts(len(posts)), _Posts.of(posts)
        answers = self._answers.about(columns.copies, columns.clocks)
        room = _Room(new_gram_buffers(), np.empty(_TRAITS))
        _decide(self._beliefs, self._tuning, self._account, columns, answers, room, verdicts)
        return verdicts

    def learn(self, lessons: pa.Table, vocabulary: pa.Table) -> None:
        """Each takes the place of any earlier answer about its post, and one without a label only withdraws that."""
        posts, ids, repeats = _Posts.of(lessons), flat(lessons["id_hash"]), repeats_in(lessons)
        state = self._beliefs, self._tuning, self._account.counts[SEEN], posts, new_gram_buffers()
        for row in np.argsort(flat(lessons["answered"]), kind="stable").tolist():
            if len(made := self._answers.withdraw(ids[row])):
                _revise(*state, row, made, True)
            if (label := posts.labels[row]) == UNKNOWN:
                continue
            if len(room := self._answers.add(ids[row], posts.copies[row], label, posts.clocks[row], repeats[row])):
                _revise(*state, row, room, False)

    def save(self) -> Arrays:
        saved = {name: getattr(self._beliefs, name).copy() for name in _SMALL}
        is_young = self._account.counts[SEEN] < self._tuning.youth
        for name in ("grams", "neighbour_votes") if is_young else ("grams",):
            pairs = getattr(self._beliefs, name).view(np.int64).ravel()
            saved[f"{name}_at"] = np.flatnonzero(pairs).astype(np.int32)
            saved[name] = pairs[saved[f"{name}_at"]].view(np.float32)
        return saved | self._account.save() | self._answers.save()

    def restore(self, saved: Arrays) -> None:
        for name in {"grams", "neighbour_votes"} & set(saved):
            getattr(self._beliefs, name).view(np.int64).ravel()[saved[f"{name}_at"]] = saved[name].view(np.int64)
        for name in _SMALL:
            getattr(self._beliefs, name)[:] = saved[name]
        self._account.restore(saved)
        self._answers.restore(saved)


@inlined
def _normal_cdf(value: float) -> float:
    return 0.5 * math.erfc(-value / math.sqrt(2))


@inlined
def _sum_pairs(pairs: Array, slots: Array) -> tuple[float, float]:
    left = right = np.float32(0)
    for at in range(len(slots) // 3):
        first, second, third = slots[3 * at], slots[3 * at + 1], slots[3 * at + 2]
        left += pairs[first, 0] + pairs[second, 0] + pairs[third, 0]
        right += pairs[first, 1] + pairs[second, 1] + pairs[third, 1]
    return float(left), float(right)


@inlined
def _first_variance(tuning: Tuning, trait: int) -> float:
    if trait >= SHAPES:
        return tuning.trust_variance if trait == _TRUST else tuning.unnamed_variance
    return tuning.bias_variance if trait == _BIAS else tuning.shape_variance


@inlined
def _read_traits(traits: Array, posts: _Posts, row: int, pull: float, values: Array) -> None:
    """Shape bits are taken from their usual value, so that they do not all move with the bias."""
    values[_BIAS], values[_TRUST] = 1.0, posts.priors[row] * posts.trusts[row]
    values[_UNNAMED] = posts.hazards[row] < 0.5
    for bit in range(1, SHAPES):
        values[bit] = (posts.texts.shapes[row] >> bit & 1) - traits[bit, _USUAL]
        traits[bit, _USUAL] += pull * values[bit]


@inlined
def _mean_vote(votes: Array, slots: Array) -> float:
    total = 0.0
    for slot in slots:
        total += votes[slot, _VOTES] / (votes[slot, _VOTERS] + 2)
    return total / len(slots)


@inlined
def _cast_vote(votes: Array, slots: Array, vote: float) -> None:
    for slot in slots:
        votes[slot, _VOTES] += vote
        votes[slot, _VOTERS] += 1


@inlined
def _estimate(beliefs: _Beliefs, tuning: Tuning, seen: float, slots: Array, values: Array) -> _Estimate:
    total, settled = _sum_pairs(beliefs.grams, slots)
    grams, neighbours = total / math.sqrt(len(slots)), 0.0
    if seen < tuning.youth:
        neighbours = tuning.neighbours * (1 - seen / tuning.youth) * _mean_vote(beliefs.neighbour_votes, slots)
    mean = values[_TRUST] - tuning.unnamed * values[_UNNAMED] + grams + neighbours
    variance = 1 + tuning.gram_variance - settled / len(slots)
    for trait in range(_TRAITS):
        mean += values[trait] * beliefs.traits[trait, _MEAN]
        variance += values[trait] ** 2 * (_first_variance(tuning, trait) - beliefs.traits[trait, _SETTLED])
    return _Estimate(mean, variance, grams, neighbours)


@inlined
def _say(mistakes: float, tuning: Tuning) -> float:
    """The share of a verdict that answers have, once they have shown so many mistakes. The first may be a slip."""
    proof = max(mistakes - 1, 0.0) ** 2
    return proof / (proof + tuning.quorum**2)


@inlined
def _margins(estimate: _Estimate, prior: float, say: float, tuning: Tuning) -> tuple[float, float]:
    """The post's margin in general, and what answers about posts very like it add to that."""
    judged = prior + estimate.neighbours
    nearby = math.copysign(max(abs(estimate.grams) - tuning.likeness, 0.0), estimate.grams)
    return judged + say * (estimate.mean - judged), (1 - say) * tuning.closeness * nearby


@inlined
def _message(label: int, estimate: _Estimate, prior: float) -> _Message:
    sign, deviation = 2 * label - 1, math.sqrt(estimate.variance)
    agreement = max(sign * estimate.mean / deviation, -5.0)
    surprise = math.exp(-agreement * agreement / 2) / math.sqrt(2 * math.pi) / _normal_cdf(agreement)
    shrink = surprise * (surprise + agreement) / estimate.variance
    return _Message(sign * surprise / deviation, shrink, _normal_cdf(-sign * prior))


@inlined
def _move(weights: Array, slot: int, start: float, shift: float, shrink: float, forgetting: float, undo: bool) -> None:
    """Multiplies a message into one weight, whose variance was `start` before any answer, or divides it out."""
    if undo:
        variance = 1 / max(1 / (start - weights[slot, _SETTLED]) - shrink, 1 / start)
        weights[slot, _MEAN] -= shift * variance
        weights[slot, _SETTLED] = (start - variance) / (1 - forgetting)
    else:
        variance = start - weights[slot, _SETTLED] * (1 - forgetting)
        weights[slot, _MEAN] += shift * variance
        weights[slot, _SETTLED] = start - variance / (1 + shrink * variance)


@inlined
def _update(beliefs: _Beliefs, tuning: Tuning, slots: Array, values: Array, message: _Message, undo: bool) -> None:
    shift, shrink = message.shift / math.sqrt(len(slots)), tuning.settling * message.shrink / len(slots)
    for slot in slots:
        _move(beliefs.grams, slot, tuning.gram_variance, shift, shrink, tuning.forgetting, undo)
    for trait, value in enumerate(values):
        shift, shrink = message.shift * value, message.shrink * value**2
        _move(beliefs.traits, trait, _first_variance(tuning, trait), shift, shrink, tuning.forgetting, undo)
    sign = -1 if undo else 1
    beliefs.levels[_MISTAKES] += sign * message.mistake
    beliefs.levels[_OVERLOOKED] += sign * values[_UNNAMED] * (message.shift > 0)


@inlined
def _count_echo(echoes: Array, copy: int) -> int:
    """How often this text has come lately. An entry holds the text's hash, with the count in its low byte."""
    at = (copy >> 32 ^ copy) % _ECHOES
    count = min((echoes[at] & 255) + 1, 255) if echoes[at] >> 8 == copy >> 8 else 0
    echoes[at] = copy >> 8 << 8 | count
    return int(count)


@inlined
def _is_doubtful(levels: Array, certainty: float, credit: float, share: float, tuning: Tuning) -> bool:
    """The bar follows a quantile of certainty: the budget's share, and more while questions go unspent."""
    doubtful = certainty < levels[_BAR]
    wanted = min(share * (1 + credit / tuning.reserve), 1.0)
    levels[_BAR] = min(max(levels[_BAR] * (1 + tuning.pace * (wanted - doubtful)), 1e-4), 10.0)
    return bool(doubtful) or share >= 1


@inlined
def _score(margin: float, ceiling: float, answer: int) -> float:
    """The chance that a post is relevant. An `answer` about a copy of it decides."""
    if answer < 0:
        return min(_normal_cdf(margin), ceiling)
    return _normal_cdf(max(margin, _ANSWERED) if answer else min(margin, -_ANSWERED))


@lean_kernel
def _decide(
    beliefs: _Beliefs, tuning: Tuning, account: Account, posts: _Posts, answers: Array, room: _Room, verdicts: Verdicts
) -> None:
    """Scores each post, asks about it or not, and learns its label if it was asked. `answers` are the later ones."""
    (buffers, values), (clean, offsets, _) = room, posts.texts
    for row, copy in enumerate(posts.copies):
        seen = account.counts[SEEN]
        slots = buffers.slots[: hash_grams(clean, int(offsets[row]), int(offsets[row + 1]), buffers)]
        _read_traits(beliefs.traits, posts, row, max(1 / (seen + 2), 1e-4), values)
        estimate = _estimate(beliefs, tuning, seen, slots, values)
        general, nearby = _margins(estimate, posts.priors[row], _say(beliefs.levels[_MISTAKES], tuning), tuning)
        margin = (general + nearby) / math.sqrt(estimate.variance)
        answer = recall(account.texts, copy) if answers[row] == UNKNOWN else answers[row]
        # News of another disaster reads like ours, so only answers about such posts can lift the hazard's ceiling.
        ceiling = posts.hazards[row] + (1 - posts.hazards[row]) * _say(beliefs.levels[_OVERLOOKED], tuning)
        verdicts.scores[row] = _score(tuning.sharpness * margin, ceiling, answer)

        credit = count_post(account, posts.clocks[row])
        certainty = abs(margin) / (1 + tuning.popularity * _count_echo(beliefs.echoes, copy))
        may_ask = account.share > 0 and answer == NEVER_ASKED
        if may_ask and _is_doubtful(beliefs.levels, certainty, credit, account.share, tuning) and credit >= 1:
            verdicts.asked[row] = True
            count_question(account)
            remember(account.texts, copy, posts.labels[row])
            if posts.labels[row] != UNKNOWN:
                _update(beliefs, tuning, slots, values, _message(posts.labels[row], estimate, posts.priors[row]), False)
        if seen < tuning.youth:  # without the neighbours' own votes, since an echo would feed on itself
            _cast_vote(beliefs.neighbour_votes, slots, math.tanh(general - estimate.neighbours))


@lean_kernel
def _revise(
    beliefs: _Beliefs,
    tuning: Tuning,
    seen: float,
    posts: _Posts,
    buffers: GramBuffers,
    row: int,
    updates: Array,
    undo: bool,
) -> None:
    """Learns one post's label and records the update, or undoes the recorded one."""
    update, (clean, offsets, _) = updates[0], posts.texts
    slots = buffers.slots[: hash_grams(clean, int(offsets[row]), int(offsets[row + 1]), buffers)]
    values = update.traits[:]
    if not undo:
        _read_traits(beliefs.traits, posts, row, 0.0, values)
        estimate = _estimate(beliefs, tuning, seen, slots, values)
        update.shift, update.shrink, update.mistake = _message(posts.labels[row], estimate, posts.priors[row])
    _update(beliefs, tuning, slots, values, _Message(update.shift, update.shrink, update.mistake), undo)
