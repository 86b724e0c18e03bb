"""The graph of `detect`, for bounded input and for streams alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsSingleton, PCollection

from slipwatch.formats.encoders import load_encoder
from slipwatch.formats.starters import first_judge, starter_for
from slipwatch.gazetteer import load_gazetteer
from slipwatch.model.compiled import Array
from slipwatch.model.detector import References, Settings
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.judge import Judge
from slipwatch.model.records import Answer, Reject, Report
from slipwatch.transforms.answers import AwaitPosts, LookUpAnswers
from slipwatch.transforms.describe import Describe
from slipwatch.transforms.latest import Latest
from slipwatch.transforms.resume import ResumePoint
from slipwatch.transforms.seal import SealWindows
from slipwatch.transforms.spread import Spreading
from slipwatch.transforms.steps import RunSteps
from slipwatch.transforms.windows import CollectWindows, IntoFixedWindows
from slipwatch.transforms.write import CommitEach, CommitOnce, Write
from slipwatch.workspace.manifest import Job
from slipwatch.workspace.registry import Registry, live_ensemble, read_ensemble, stored_topic
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.truth import add_truth, vouching


@dataclass(frozen=True)
class Plan:
    """All that a run is told, apart from its posts."""

    workspace: Workspace
    settings: Settings
    key_field: str | None = None
    starter: str | None = None
    use_starter: bool = True
    gazetteers: tuple[str, ...] = ()
    #: The built-in name or the file that the topic was read from.
    topic_source: str | None = None

    @property
    def job(self) -> Job:
        """What the workspace records of this run, and a later run must share."""
        return Job(self.settings.topic, self.settings.learner, self.key_field)

    @property
    def files(self) -> tuple[str, ...]:
        """The files outside the workspace that workers read."""
        return (*self.gazetteers, self.starter) if self.starter else self.gazetteers

    @property
    def references(self) -> References:
        """The gazetteer and the ground truth, for the steps."""
        topic = self.settings.topic
        return References(partial(load_gazetteer, self.gazetteers), partial(vouching, self.workspace, topic))

    def keep_reports(self, reports: list[Report], origin: str, rejects: list[Reject]) -> int:
        """Stores the ground truth that a source has brought, and returns how many reports were new."""
        return add_truth(self.workspace, reports, self.settings.topic, None, self.gazetteers, origin, rejects).new

    def check(self) -> None:
        """Raises SlipwatchError if the workspace was built otherwise, or its starter or encoder cannot be read."""
        stored, wanted = self.workspace.manifest().job, self.job
        pairs: list[tuple[str, object, object]] = []
        if topic := stored_topic(self.workspace):
            pairs.append(("--topic", topic.name, wanted.topic.name))
        if stored:
            pairs += [("--learner", stored.learner, wanted.learner), ("--key", stored.key_field, wanted.key_field)]
            pairs.append(("the topic's windows", stored.topic.windows, wanted.topic.windows))
        for option, old, new in pairs:
            if old != new:
                raise SlipwatchError(
                    f"{self.workspace.root} was built with {option} {old or 'unset'}, not {new or 'unset'}; "
                    "keep to that, or name another workspace"
                )
        self._starter()
        if self.settings.topic.encoder:
            load_encoder(self.settings.topic.encoder)

    def judge_name(self) -> str:
        """Names the judge. It is cheap to ask, and changes when `judge` does."""
        return Registry.of(self.workspace).live or "first"

    def judge(self) -> Judge:
        """Loads the judge, with the live ensemble, if there is one."""
        first, live = first_judge(self.settings.topic, self._starter()), live_ensemble(self.workspace)
        return first.using(live[0].name, live[1]) if live else first

    def judge_named(self, name: str) -> Judge:
        """Loads a judge by the name that stands in a decision's `model`, after the learner."""
        first, registry = first_judge(self.settings.topic, self._starter()), Registry.of(self.workspace)
        if name in ("starter", "examples"):
            return first
        return first.using(name, read_ensemble(self.workspace, registry.version(name)))

    def _starter(self) -> Array | None:
        return starter_for(self.settings.topic, self.starter) if self.use_starter else None


def detect(
    plan: Plan,
    posts: PCollection[pa.Table],
    rejects: PCollection[list[Reject]],
    answers: PCollection[list[Answer]],
    applied: Sequence[str] = (),
    grace: int | None = None,
    over: Spreading = "threads",
) -> PCollection[None]:
    """Decides the posts, and gives the output of the commit.

    A stream has a `grace`: the milliseconds that a window stays open after its end. A bounded run names the inbox
    files that its answers came from as `applied`.
    """
    settings, resume = plan.settings, ResumePoint.of(plan.workspace, streaming=grace is not None)
    window = settings.topic.window
    judge: AsSingleton | Latest[Judge]
    if grace is None:
        load = beam.Map(lambda _: plan.judge()).with_output_types(Judge)
        judge = AsSingleton(posts.pipeline | beam.Impulse() | "LoadJudge" >> load)
        lessons, unknown = answers | LookUpAnswers(resume)
    else:
        judge = Latest(plan.judge_name, plan.judge)
        lessons, unknown = answers | AwaitPosts(resume, patience=window + 2 * grace)
    batches = (
        (posts, lessons)
        | "AllPosts" >> beam.Flatten()
        | Describe(settings, judge, plan.gazetteers, over)
        | IntoFixedWindows(window)
        | CollectWindows()
        | SealWindows(resume, window, grace)
        | RunSteps(settings, plan.references, resume, fused=grace is None)
    )
    receipts = (batches, (rejects, unknown) | "AllRejects" >> beam.Flatten()) | Write(resume)
    commit = CommitOnce(resume, plan.job, applied) if grace is None else CommitEach(resume, plan.job)
    committed: PCollection[None] = receipts | commit
    return committed
