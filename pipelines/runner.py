"""Beam's options, and running a pipeline with them."""

import argparse
import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    GoogleCloudOptions,
    PipelineOptions,
    StandardOptions,
    TestOptions,
    _BeamArgumentParser,
)
from apache_beam.runners.dataflow.dataflow_runner import DataflowPipelineResult
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.runners.runner import PipelineResult
from apache_beam.runners.worker.statesampler import StateSampler
from apache_beam.transforms import userstate
from cachetools import cached

from slipwatch.files.lease import Lease
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.records import MINUTE
from slipwatch.pipelines import dataflow
from slipwatch.pipelines.flink.jobs import Flink, FlinkJob, FlinkJobOptions
from slipwatch.transforms.coders import register_coders
from slipwatch.transforms.counters import NAMESPACE
from slipwatch.transforms.spread import Spreading

# DirectRunner would first try to download Prism.
_LOCAL = "FnApiRunner"
_UNATTENDED_SECONDS = 30 * 60.0  # for a job's workers to start, when no command waits for them


def beam_arguments() -> dict[str, argparse.Action]:
    """Each option that Beam knows, by its flag."""
    actions = {}
    for group in PipelineOptions.__subclasses__():
        parser = _BeamArgumentParser(add_help=False)
        group._add_argparse_args(parser)
        actions.update(parser._option_string_actions)
    return actions


class _ParsedOnce(PipelineOptions):
    """Beam asks for a view of its options several times for each transform, and would build a parser for each."""

    @lru_cache(maxsize=32)  # noqa: B019
    def view_as(self, cls: type[PipelineOptions]) -> Any:  # type: ignore[override]
        return super().view_as(cls)


class Runner:
    """Runs pipelines where Beam's options say. It fails when it is made, if it can tell that no job would run."""

    def __init__(
        self, arguments: Sequence[str] = (), workspace: str = "", inputs: Sequence[str] = (), streaming: bool = False
    ) -> None:
        """`inputs` are the paths, outside the workspace, that workers will read."""
        self._arguments, self._streaming = [*arguments, *["--streaming"] * streaming], streaming
        options = PipelineOptions(self._arguments)
        name = options.view_as(StandardOptions).runner or "direct"
        self.kind = name.lower().removesuffix("runner")
        self.is_local = self.kind in ("direct", "fnapi")
        self.is_dry = not self.is_local and bool(options.view_as(TestOptions).dry_run)
        #: Whether `run` only hands the job over. A command that is detached can run one pipeline, and no second.
        self.is_detached = not self.is_local and bool(
            options.view_as(StandardOptions).no_wait_until_finish
            or options.view_as(GoogleCloudOptions).template_location
            or self.is_dry
            or (streaming and self.kind == "dataflow")  # no closed terminal should end a managed stream
        )
        #: Beam's bundle-based runner, which can try a job on the Pub/Sub emulator, runs no splittable DoFn without end.
        self.follows_sources = self.kind != "bundlebaseddirect"
        self.reads_pubsub = self.kind in ("dataflow", "bundlebaseddirect")
        self.spreading: Spreading = "threads" if self.is_local or not self.follows_sources else "workers"
        if self.kind == "dataflow":
            self._arguments += dataflow.checked_defaults(options, workspace, inputs)
        self._flink = Flink(options) if self.kind == "flink" else None
        #: The most that a stream does again after a crash, in milliseconds.
        self.rollback = max(10 * MINUTE, 3 * options.view_as(FlinkJobOptions).checkpointing_interval)
        self._name = _LOCAL if self.is_local else name
        try:
            self._flink or beam.runners.create_runner(self._name)
        except (ValueError, ImportError) as error:
            advice = "use DirectRunner, FlinkRunner or DataflowRunner"
            raise SlipwatchError(f"--runner {name}: no such runner can be started; {advice}") from error

    @property
    def handed_over(self) -> str:
        """What to tell the user when a detached job has been submitted."""
        return "The job is built. A dry run submits nothing." if self.is_dry else "The job has been handed over."

    def run(self, build: Callable[[beam.Pipeline], object], lease: Lease | None = None) -> Counter[str]:
        """Builds a pipeline, waits for it, and returns its counters.

        A job that can outlive this process gets the `lease`, and keeps it unless it is known to have ended.
        """
        try:
            options = (_ParsedOnce if self.is_local else PipelineOptions)(self._arguments, save_main_session=False)
            pipeline = beam.Pipeline(self._flink or self._name, options)
        except ValueError as error:
            raise SlipwatchError(" ".join(str(error).split())) from error
        register_coders()
        result = None
        with ExitStack() as ending:
            if self.is_local:
                ending.enter_context(_quick_in_process())
            elif lease and not self.is_dry:
                seconds = _UNATTENDED_SECONDS if self.is_detached else lease.seconds
                held = replace(lease, seconds=seconds, streams=self._streaming)
                held.take()
                ending.callback(lambda: None if result is not None and self._may_go_on(result) else held.release())
            build(pipeline)
            try:
                result = pipeline.run()
                self._tell_where(result)
                return Counter() if self.is_detached else self._wait(result)
            except (SlipwatchError, RuntimeError) as error:
                raise _plain(error) from error

    def _may_go_on(self, result: PipelineResult) -> bool:
        if self.is_detached:
            return True
        return isinstance(result, FlinkJob | DataflowPipelineResult) and not result.is_in_terminal_state()

    def _tell_where(self, result: PipelineResult) -> None:
        if isinstance(result, FlinkJob) and (self.is_detached or self._streaming):
            print(f"The job runs at {result.url}", file=sys.stderr)
        elif isinstance(result, DataflowPipelineResult) and result.has_job:
            print(f"The job is {result.job_id()}; `gcloud dataflow jobs cancel` stops it.", file=sys.stderr)

    def _wait(self, result: PipelineResult) -> Counter[str]:
        """Returns the job's counters. Ctrl-C and SIGTERM stop the job, and not just the wait for it."""
        with ExitStack() as stack:
            if not self.is_local and threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
            try:
                dataflow.wait(result) if isinstance(result, DataflowPipelineResult) else result.wait_until_finish()
            except KeyboardInterrupt:
                result.cancel()
                raise
        counters: Counter[str] = Counter()
        for counter in result.metrics().query(beam.metrics.MetricsFilter().with_namespace(NAMESPACE))["counters"]:
            counters[counter.key.metric.name] += counter.result
        return counters


_specs_of = cached({}, key=type)(userstate.get_dofn_specs)


@contextmanager
def _quick_in_process() -> Iterator[None]:
    """Changes three things about the in-process runner that have no option, for the length of one pipeline.

    Its state is in memory already, and the cache would weigh each value by walking every module. Each bundle ends
    by waiting out the sampler's sleep of 200 ms. And every method of a DoFn is searched for state eight times over.
    """
    before = worker_handlers.STATE_CACHE_SIZE_MB, StateSampler.__init__.__defaults__, userstate.get_dofn_specs
    worker_handlers.STATE_CACHE_SIZE_MB, StateSampler.__init__.__defaults__ = 0, (3,)
    userstate.get_dofn_specs = _specs_of
    try:
        yield
    finally:
        worker_handlers.STATE_CACHE_SIZE_MB, StateSampler.__init__.__defaults__, userstate.get_dofn_specs = before


def _plain(error: Exception) -> Exception:
    """A worker's SlipwatchError comes back inside the runner's own, with the name of its step."""
    messages = re.findall(r"SlipwatchError: (.*)", str(error)) or [str(error)] * isinstance(error, SlipwatchError)
    return SlipwatchError(messages[-1].split(" [while running")[0]) if messages else error
