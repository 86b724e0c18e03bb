"""The stateful steps, given a key's batches in any order."""

import random
from dataclasses import replace

import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to

from slipwatch.files.threads import relay
from slipwatch.formats.readers import Fields, posts_from
from slipwatch.formats.topics import load_topic
from slipwatch.gazetteer import load_gazetteer
from slipwatch.model import sealer
from slipwatch.model.detector import STEPS, Settings, describe
from slipwatch.pipelines.detection import Plan
from slipwatch.pipelines.runner import Runner
from slipwatch.transforms.resume import ResumePoint
from slipwatch.transforms.seal import KeyedBatch
from slipwatch.transforms.steps import RunSteps
from slipwatch.workspace.store import Workspace


def outcome(batch):
    decided = batch.posts.select(["id", "score", "asked", "places", "sub_event"])
    return batch.number, decided.to_pylist(), batch.records["events"].to_pylist()


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("shuffled", [False, True])
def test_batches_give_what_a_plain_loop_over_the_steps_does(tmp_path, storm, monkeypatch, fused, shuffled):
    monkeypatch.setattr(sealer, "BATCH_POSTS", 20)
    plan = Plan(Workspace.at(str(tmp_path)), Settings(load_topic("crisis")))
    posts = posts_from(storm[:600], "posts", Fields("crisis", label="label")).posts
    described = describe(posts, plan.settings, plan.judge(), load_gazetteer())
    sealed = list(sealer.Sealer("crisis", plan.settings.topic.window).seal(described))
    assert len(sealed) > 16
    for last in (2, len(sealed) - 1):
        sealed[last] = replace(sealed[last], snapshot={})
    expected = sealed
    for kind in STEPS.values():
        expected = list(map(kind.new(plan.settings, plan.references).advance, expected))
    arriving = random.Random(0).sample(sealed, len(sealed)) if shuffled else sealed

    def build(pipeline):
        keyed = beam.FlatMap(lambda _: [("crisis", batch) for batch in arriving]).with_output_types(KeyedBatch)
        steps = RunSteps(plan.settings, plan.references, ResumePoint.of(plan.workspace), fused)
        done = pipeline | beam.Impulse() | keyed | steps | beam.Values()
        assert_that(done | beam.Map(outcome), equal_to(list(map(outcome, expected))), "Outcomes")
        saved = done | beam.FlatMap(lambda batch: [(batch.number, name) for name in batch.snapshot or ()])
        assert_that(saved, equal_to([(last, name) for last in (2, len(sealed) - 1) for name in STEPS]), "Snapshots")

    Runner().run(build)


def test_a_stages_error_ends_a_relay_after_the_items_before_it():
    results = relay([int, lambda number: 6 // number], "3201")
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)
