"""Runs the model's steps over each key's batches in the order of their numbers, whatever order they arrive in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile

import apache_beam as beam
from apache_beam.coders import FastPrimitivesCoder, VarIntCoder
from apache_beam.pvalue import PCollection

from slipwatch.files.arrays import pack
from slipwatch.files.threads import relay
from slipwatch.model.batch import Batch, Step
from slipwatch.model.detector import STEPS, References, Settings
from slipwatch.transforms.coders import BatchCoder
from slipwatch.transforms.resume import ResumePoint
from slipwatch.transforms.seal import KeyedBatch
from slipwatch.transforms.state import Bag, Variable, bag, variable

#: Batches are held until so many can run together, or until the last that was sealed with them has come.
_RUN_BATCHES = 8

_next, _memory = variable("next", VarIntCoder()), variable("memory", FastPrimitivesCoder())
_held, _snapshots = bag("held", BatchCoder()), variable("snapshots", FastPrimitivesCoder())


class _Stage:
    """One step, for a run of batches up to the number `last`. `states` gets its packed state after that one."""

    def __init__(self, name: str, step: Step, last: int, states: dict[str, bytes]) -> None:
        self._name, self._step, self._last, self._states = name, step, last, states

    def __call__(self, batch: Batch) -> Batch:
        batch = self._step.advance(batch)
        if batch.snapshot is not None or batch.number == self._last:
            self._states[self._name] = pack(self._step.save())
        if batch.snapshot is not None:
            batch = replace(batch, snapshot={**batch.snapshot, self._name: self._states[self._name]})
        return batch


class _InOrder(beam.DoFn):
    """Holds a batch until those before it have come. Each of the steps that it `names` runs in a thread of its own."""

    def __init__(self, names: Sequence[str], settings: Settings, references: References, resume: ResumePoint) -> None:
        self._names, self._settings, self._references, self._resume = names, settings, references, resume

    def _restored(self, name: str, key: str, states: dict[str, bytes]) -> Step:
        step = STEPS[name].new(self._settings, self._references)
        self._resume.restore(step, name, key, states.get(name))
        return step

    def process(
        self,
        element: KeyedBatch,
        next_number: Variable[int] = _next,
        held: Bag[Batch] = _held,
        snapshots: Variable[dict[int, bool]] = _snapshots,
        memory: Variable[dict[str, bytes]] = _memory,
    ) -> Iterator[KeyedBatch]:
        """`snapshots` tells for each number in `held` whether its batch gathers one, and so ends a sealing."""
        batch, key = element[1], element[1].key
        has_snapshot = {**(snapshots.read() or {}), batch.number: batch.snapshot is not None}
        run = list(takewhile(has_snapshot.__contains__, count(next_number.read() or self._resume.first_number(key))))
        if len(run) < _RUN_BATCHES and not any(has_snapshot[number] for number in run):
            held.add(batch)
            snapshots.write(has_snapshot)
            return
        waiting, states = {other.number: other for other in (*held.read(), batch)}, dict(memory.read() or {})
        held.clear()
        stages = [_Stage(name, self._restored(name, key, states), run[-1], states) for name in self._names]
        for done in relay(stages, map(waiting.pop, run)):
            # Under one routing key, all of a key's transforms would queue for the same worker.
            yield f"{self._names[-1]}/{key}", done
        memory.write(states)
        next_number.write(run[-1] + 1)
        snapshots.write({number: has_snapshot[number] for number in waiting})
        for later in waiting.values():
            held.add(later)


class RunSteps(beam.PTransform[PCollection[KeyedBatch], PCollection[KeyedBatch]]):
    """Takes each key's batches through the stateful steps: WeighTerms, Classify, Locate and GroupEvents.

    Each is a DoFn of its own, unless they are `fused`. A runner never fuses stateful DoFns, and in a bounded job it
    shuffles all the posts for each, and ends one before it starts the next. Fused, they work side by side.
    """

    def __init__(self, settings: Settings, references: References, resume: ResumePoint, fused: bool) -> None:
        super().__init__()
        self._arguments = settings, references, resume
        self._groups = [list(STEPS)] if fused else [[name] for name in STEPS]

    def expand(self, batches: PCollection[KeyedBatch]) -> PCollection[KeyedBatch]:
        for names in self._groups:
            label = "+".join(STEPS[name].label for name in names)
            batches |= label >> beam.ParDo(_InOrder(names, *self._arguments))
        return batches
