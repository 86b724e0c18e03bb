"""A pool of Python workers, for Flink's task managers to call on.

Beam's own pool listens on every address, and runs any code that it is sent. This one listens on loopback, and forks
its workers from a process that has done the imports already.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import grpc
from apache_beam.portability.api import beam_fn_api_pb2, beam_fn_api_pb2_grpc
from apache_beam.runners.worker.sdk_worker import SdkHarness

from slipwatch.files.memory import reuse_freed_memory
from slipwatch.model.errors import SlipwatchError

_PRELOADED = [__name__, "slipwatch.pipelines.retraining", "slipwatch.pipelines.streaming"]


def _work(control: str, name: str, log: Path | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the pool stops its workers
    if log:
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), sys.stderr.fileno())
    reuse_freed_memory()
    SdkHarness(control, worker_id=name).run()


class _Pool(beam_fn_api_pb2_grpc.BeamFnExternalWorkerPoolServicer):
    def __init__(self, log: Path | None) -> None:
        self._log = log
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_PRELOADED)
        self.workers: list[BaseProcess] = []

    def StartWorker(self, request: Any, context: Any) -> Any:
        worker = self._context.Process(target=_work, args=(request.control_endpoint.url, request.worker_id, self._log))
        worker.start()
        self.workers = [*filter(BaseProcess.is_alive, self.workers), worker]
        return beam_fn_api_pb2.StartWorkerResponse()

    def StopWorker(self, request: Any, context: Any) -> Any:
        """A worker ends by itself when its task manager hangs up."""
        return beam_fn_api_pb2.StopWorkerResponse()


@contextmanager
def worker_pool(port: int = 0, log: Path | None = None) -> Iterator[str]:
    """Runs a pool, and gives its address. Without a `log`, workers write to standard error."""
    pool, server = _Pool(log), grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 0)])
    beam_fn_api_pb2_grpc.add_BeamFnExternalWorkerPoolServicer_to_server(pool, server)
    try:
        port = server.add_insecure_port(f"127.0.0.1:{port}")
    except RuntimeError:
        raise SlipwatchError(f"port {port} is in use; Python workers may be running already") from None
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(0).wait()
        for worker in pool.workers:
            worker.kill()
