"""Pub/Sub on Google's emulator: Dataflow's graph, on the one local runner that reads it, and the live mode."""

import time

import apache_beam as beam
import pytest
from apache_beam.testing.test_stream import TestStream as Script

from slipwatch.pipelines.runner import Runner
from slipwatch.sources.pubsub import PUBLISHED, PubSub
from slipwatch.transforms.cursors import KeepSeekTime
from slipwatch.transforms.resume import ResumePoint
from slipwatch.workspace.store import Workspace
from tests.engines.streams import messages, streaming
from tests.jobs import tomorrow

pytestmark = pytest.mark.deployment

RUNNER = ("--runner", "BundleBasedDirectRunner")


def test_posts_answers_and_broken_messages_and_a_cancel_that_loses_none(subscribe, jobs, storm):
    (posts, publish), (answers, answer) = subscribe(), subscribe()
    waiting = {**storm[40], "time": tomorrow(0.1)}
    publish([b"{broken", *messages([*storm[:30], waiting])])
    options = ("--answers", answers, "--topic", "crisis", "--grace", "1", *RUNNER)
    with streaming(jobs.folder / "log", jobs.folder / "w", posts, *options) as stream:

        def has_all():
            # This runner stands still while a subscription is empty, so both keep bringing repeats.
            publish(messages(storm[:1]))
            answer(messages([{"id": storm[0]["id"], "relevant": True}]))
            manifest = stream.workspace.manifest()
            return stream.decided() == 30 and manifest.rejects and manifest.holding("answers")

        stream.until(has_all, "decisions, a lesson and a reject")
        stream.process.kill()
    decisions = jobs.rows("decisions", "w")
    assert sorted(row["id"] for row in decisions) == [post["id"] for post in storm[:30]]
    assert [row["id"] for row in decisions if row["answer"]] == [storm[0]["id"]]
    assert [(row["file"], row["raw"]) for row in jobs.rows("rejects", "w")] == [(posts, "{broken")]

    # The post of the open window had been acknowledged, and the next job gets it back.
    assert messages([waiting])[0] not in pulled(posts)
    PubSub(url=posts).rewind(stream.workspace)
    assert messages([waiting])[0] in pulled(posts)


def pulled(url):
    source = PubSub(url=url)
    with source._client() as client:
        request = {"subscription": source.subscription, "max_messages": 1000, "return_immediately": True}
        return [one.message.data for one in client.pull(request).received_messages]


def test_a_rewind_leaves_out_what_has_been_committed(subscribe, tmp_path):
    (url, publish), workspace = subscribe(), Workspace.at(str(tmp_path))
    publish([b"committed"])
    time.sleep(1.1)  # the emulator's times are in whole seconds
    PubSub(url=url).keep_cursors(workspace, {PUBLISHED: int(time.time()) * 1000 - 1})
    publish([b"open"])
    PubSub(url=url).rewind(workspace)
    assert pulled(url) == [b"open"]


def test_the_seek_time_stays_before_every_message_that_may_be_uncommitted(tmp_path):
    workspace, source = Workspace.at(str(tmp_path)), PubSub(url="pubsub://project/posts")

    def look(name):
        (tmp_path / name).write_text(str(source.kept_cursors(workspace).get(PUBLISHED)))

    def build(pipeline):
        # The second lot holds a post that is dated ahead, and is not safe until 900 s.
        script = Script().advance_watermark_to(10).add_elements([(110_000, 9_000), (900_000, 10_000), (115_000, 9_500)])
        for watermark, name in ((800, "-"), (801, "held"), (1000, "-"), (1001, "-"), (1002, "moved")):
            script.advance_watermark_to(watermark).add_elements([name])
        names, lots = (
            pipeline | script.advance_watermark_to_infinity() | beam.Partition(lambda x, _: int(type(x) is tuple), 2)
        )
        _ = (lots, names | beam.FlatMap(look)) | KeepSeekTime(source, ResumePoint.of(workspace), 100_000)

    Runner(["--runner=BundleBasedDirectRunner"], streaming=True).run(build)
    assert int((tmp_path / "held").read_text()) <= 10_000
    assert 800_000 <= source.kept_cursors(workspace)[PUBLISHED] <= 900_000


def test_one_machine_follows_a_subscription_that_retains_nothing(subscribe, jobs, storm):
    url, publish = subscribe(retains=False)
    publish(messages(storm[:20]))
    with streaming(jobs.folder / "log", jobs.folder / "w", url, "--topic", "crisis", "--grace", "0") as stream:
        stream.await_decisions(20)
    assert (stream.process.returncode, len(jobs.rows("decisions", "w"))) == (0, 20)


@pytest.mark.parametrize(
    ("exists", "message"),
    [
        (False, "no such subscription; .*subscriptions create absent"),
        (True, "would lose them; .*update .* --retain-acked"),
    ],
)
def test_a_subscription_that_will_not_do_is_named_before_anything_starts(
    subscribe, slipwatch, tmp_path, exists, message
):
    url = subscribe(retains=False)[0] if exists else "pubsub://tests-project/absent"
    with pytest.raises(SystemExit, match=message):
        slipwatch("detect", url, "--streaming", "--workspace", tmp_path / "w", *RUNNER)
    assert not (tmp_path / "w").exists()
