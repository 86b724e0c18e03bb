"""Which sections a report gets, and from which posts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import pyarrow as pa

from slipwatch.evaluation import sweep
from slipwatch.evaluation.adaptation import static_against_adaptive
from slipwatch.evaluation.drift import drift
from slipwatch.evaluation.history import History
from slipwatch.evaluation.incidents import against_inventory
from slipwatch.evaluation.inventory import Incident
from slipwatch.evaluation.judges import Judges
from slipwatch.evaluation.learners import compare_learners
from slipwatch.evaluation.paper import paper_streams, reproduce, with_fair_starters
from slipwatch.evaluation.progress import progress
from slipwatch.evaluation.published import CRISES
from slipwatch.evaluation.report import ReportSection
from slipwatch.evaluation.streams import Stream, by_key
from slipwatch.model.detector import Settings
from slipwatch.workspace.truth_files import TruthFile


@dataclass(frozen=True)
class Study:
    """All that `evaluate` is given."""

    #: With or without a label. `judges` holds those that have one.
    posts: pa.Table
    truth: Sequence[TruthFile]
    incidents: Sequence[Incident]
    #: From and until when posts count in the section on events.
    period: tuple[int | None, int | None]
    settings: Settings
    judges: Judges
    learners: Sequence[str]
    gazetteers: tuple[str, ...]
    invented: bool


def evaluate(study: Study, wanted: Collection[str]) -> Iterator[ReportSection]:
    """Gives each wanted section as soon as it is ready."""
    if "events" in wanted or "adaptive" in wanted:
        yield from _whole_job(study, wanted)
    settings, judges, keys = study.settings, study.judges, by_key(study.judges.posts)
    if "learners" in wanted:
        streams = [Stream.of_posts(k, keys[k], settings, judges.for_key(k)) for k in progress(keys, "Preparing")]
        yield compare_learners(streams, settings, study.learners, judges.description)
    if "paper" in wanted or "sweep" in wanted:
        streams = paper_streams(keys)
        if "paper" in wanted:
            yield reproduce(streams, with_fair_starters(keys, judges))
        if "sweep" in wanted:
            if not study.invented and not any(stream.name in CRISES for stream in streams):
                key = max(keys, key=lambda key: len(keys[key]))
                posts = keys[key][: sweep.MOST_POSTS]
                streams.append(
                    Stream.of_posts(f"Your first {len(posts):,} posts", posts, settings, judges.for_key(key))
                )
            yield sweep.sweep(streams, settings.aompc.threshold)
    if "drift" in wanted:
        yield drift(judges.posts)


def _whole_job(study: Study, wanted: Collection[str]) -> Iterator[ReportSection]:
    judges = study.judges
    use_starter = judges.use_starter and not (judges.withheld or judges.leave_one_out)
    with TemporaryDirectory(prefix="slipwatch-") as folder:
        history = History(
            folder, study.posts, study.truth, study.settings, judges.starter, use_starter, study.gazetteers
        )
        if "events" in wanted:
            about = f"The whole job, {'with' if study.truth else 'without'} ground truth, and with no answers."
            yield against_inventory(history.adaptive.scored(study.incidents, *study.period), about)
        if "adaptive" in wanted:
            yield static_against_adaptive(history, study.incidents, judges.posts.select(["key", "id", "label"]))
