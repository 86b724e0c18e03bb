"""`slipwatch watch`: the threads of a live run, and what each of them does.

    each source ─► feed ─► storing ─► journal ─► closing windows ─► workspace ─► alerts, retraining
                                       ▲  │
                                       └──┴─ provisional decisions

No thread waits for another's slow work: a post is stored and judged while a window closes or a model trains.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from slipwatch.alerts.alerter import Alerter
from slipwatch.files.threads import take_short_turns
from slipwatch.formats.readers import Fields
from slipwatch.gazetteer import load_gazetteer
from slipwatch.live.alerting import Alerting
from slipwatch.live.chores import Chores, log
from slipwatch.live.closing import Closing
from slipwatch.live.config import Config
from slipwatch.live.endpoint import serving
from slipwatch.live.intake import Intake
from slipwatch.live.monitor import Monitor
from slipwatch.live.provisional import Provisional
from slipwatch.live.schedule import retrain_if_due
from slipwatch.model.errors import SlipwatchError
from slipwatch.model.learners.questions import Budget
from slipwatch.pipelines.choices import plan_on
from slipwatch.pipelines.detection import Plan
from slipwatch.pipelines.migration import running
from slipwatch.sources.feed import Feed
from slipwatch.sources.following import start_following
from slipwatch.workspace.live.journal import Journal
from slipwatch.workspace.live.status import clock
from slipwatch.workspace.segments import commit
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.upkeep import set_retention

_STORE_SECONDS, _JUDGE_SECONDS, _REPORT_SECONDS = 0.25, 0.125, 2
_ALERT_SECONDS, _SCHEDULE_SECONDS = 1, 60
_DELETION_TICKS = 6


def plan_for(config: Config) -> Plan:
    """The configuration's plan, with the workspace's choices where it makes none."""
    workspace, learning = Workspace.at(config.workspace), config.learning
    plan = plan_on(workspace, config.topic, learning.learner, None, learning.starter, config.gazetteers)
    budget = Budget(learning.budget, learning.head_start, learning.questions_per_hour)
    return replace(plan, settings=replace(plan.settings, budget=budget), key_field=None)


def prepare(plan: Plan, config: Config) -> Alerter:
    """Checks all that can be checked without a network, and without touching the workspace."""
    if "://" in plan.workspace.root:
        raise SlipwatchError(f"{plan.workspace.root}: a live run on one machine needs a workspace on its own disk")
    config.prepare(plan.settings.topic)
    plan.check()
    load_gazetteer(plan.gazetteers)
    return Alerter(plan.workspace, config.alerts, plan.settings.topic)


def watch(plan: Plan, config: Config, fields: Fields | None = None, stop: threading.Event | None = None) -> None:
    """Runs until `stop` is set or, where there is none, until SIGTERM or Ctrl-C."""
    with ExitStack() as stack:
        stop = stop or stack.enter_context(_until_signalled())
        stack.enter_context(opened(plan, config, fields, stop)).run()


@contextmanager
def opened(plan: Plan, config: Config, fields: Fields | None, stop: threading.Event) -> Iterator["Watch"]:
    """Holds the workspace for a live run, and gives the run, not yet started."""
    alerter = prepare(plan, config)
    with running(plan):
        commit(plan.workspace, plan.job, [])
        if config.retention.days:
            set_retention(plan.workspace, config.retention.days)
        yield Watch(plan, config, fields or Fields(plan.settings.topic.name), alerter, stop)


@contextmanager
def _until_signalled() -> Iterator[threading.Event]:
    """A second signal ends the process at once, which is safe too."""
    stop, signals = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # this thread may hold the event's lock

    before = [signal.signal(number, handle) for number in signals]
    try:
        yield stop
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


class Watch:
    """A live run. Each step takes the time, so that a test can go through a year without the threads."""

    def __init__(self, plan: Plan, config: Config, fields: Fields, alerter: Alerter, stop: threading.Event) -> None:
        self._plan, self._config, self._stop, self._chores = plan, config, stop, Chores(stop)
        workspace, topic, started = plan.workspace, plan.settings.topic, clock()
        self._journal = Journal.of(workspace).create()
        self.feeds = [
            Feed(s, topic, fields, self._journal.cursors(s.label), stop, plan.keep_reports) for s in config.everything
        ]
        posts, truth = self.feeds[: len(config.sources)], self.feeds[len(config.sources) :]
        self._intake = Intake(workspace, self.feeds, started)
        self._provisional, self._closing = (
            Provisional(plan),
            Closing(plan, int(_DELETION_TICKS * config.tick_seconds * 1000)),
        )
        self._monitor = Monitor(workspace, config.health, posts, truth, started)
        self._alerter, self._alerting = alerter, Alerting(alerter, int(config.tick_seconds * 1000))

    def run(self) -> None:
        """Starts the threads, and closes windows in this one until the stop."""
        config, chores = self._config, self._chores
        take_short_turns()
        with ExitStack() as stack:
            if config.health.listen:
                stack.enter_context(serving(config.health.listen, lambda: self._monitor.status))
            log.info("watching %s for %s", ", ".join(s.label for s in config.sources), self._plan.settings.topic.name)
            stack.callback(self._finish)
            for feed in self.feeds:
                start_following(feed)
            chores.start("storing posts", _timed(self.store), min(_STORE_SECONDS, config.tick_seconds))
            chores.start("judging new posts", _timed(self.judge), _JUDGE_SECONDS)
            chores.start("writing the status", _timed(self.report), min(_REPORT_SECONDS, config.tick_seconds))
            chores.start("raising alarms", _timed(self._tell), _ALERT_SECONDS)
            chores.start("reviewing events", _timed(self._alerting.review), _ALERT_SECONDS)
            chores.start("sending alerts", _timed(self._alerting.deliver), _ALERT_SECONDS)
            chores.start("retraining", _timed(self._retrain), _SCHEDULE_SECONDS)
            chores.repeat("the tick", _timed(self.tick), config.tick_seconds)

    def store(self, now: int) -> None:
        """Moves what the sources have delivered into the journal."""
        self._intake.step(now)

    def judge(self, now: int) -> None:
        """Gives waiting posts their provisional decisions."""
        if self._provisional.step(now):
            self._alerting.news.set()

    def tick(self, now: int) -> None:
        """Closes the windows that are due, and tidies. Either goes on while the other fails."""
        self._chores.attempt("closing windows", partial(self._close, now))
        self._chores.attempt("tidying the workspace", partial(self._closing.tidy, now))

    def _close(self, now: int) -> None:
        complete_until = self._intake.complete_until(now, int(self._config.grace_seconds * 1000))
        if self._closing.step(complete_until, now):
            self._alerting.news.set()

    def _tell(self, now: int) -> None:
        self._monitor.tell(partial(self._alerter.notify, now=now))

    def _retrain(self, now: int) -> None:
        retrain_if_due(self._plan, self._closing.closed_until, now, self._stop)

    def report(self, now: int, running: bool = True) -> None:
        """Writes the status."""
        facts = {"running": running, "closed_until": self._closing.closed_until, "model": self._provisional.model}
        self._monitor.update(now, self._chores.faults(now) | self._alerting.faults(now), **facts)

    def _finish(self) -> None:
        """Open windows stay open: their posts wait in the journal for the next run."""
        self._stop.set()
        self._chores.join()
        self._chores.attempt("storing posts", _timed(self.store))
        self._chores.attempt("writing the status", partial(self.report, clock(), running=False))
        log.info("stopped, with %s waiting for the next run", f"{self._monitor.status.waiting:,}")


def _timed(step: Callable[[int], None]) -> Callable[[], None]:
    return lambda: step(clock())
