"""Shortens a first run: a second process compiles the steps' kernels, while the first gets on with the places'."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import pyarrow as pa

from slipwatch.compiler import Kernel
from slipwatch.files.memory import reuse_freed_memory
from slipwatch.formats.topics import load_topic
from slipwatch.model.detector import Detector, Settings
from slipwatch.model.events.linking import link_posts
from slipwatch.model.events.step import Grouping
from slipwatch.model.features import dense
from slipwatch.model.judge import Judge
from slipwatch.model.records import LABELLED_POST, PLACE


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Nothing depends on the second process: whichever first needs a kernel compiles it."""
    if cast(Kernel, link_posts).is_on_disk() or os.cpu_count() == 1:
        yield
        return
    command, same_code = [sys.executable, "-P", "-m", __name__], {"PYTHONPATH": os.pathsep.join(sys.path)}
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | same_code, stdin=nowhere, stdout=nowhere, stderr=nowhere) as second:
        try:
            yield
        finally:
            second.kill()


def rehearse() -> None:
    """Takes one post through every step that needs no gazetteer, and into the vector that retraining compares."""
    topic = load_topic("landslide")
    post = {"id": "1", "key": topic.name, "time": 0, "text": "A landslide has buried homes"}
    (batch,) = Detector(topic.name, Settings(topic), Judge.first(topic)).run(
        pa.Table.from_pylist([post], LABELLED_POST)
    )
    Grouping(topic).advance(batch.with_columns(places=pa.array([[]], pa.list_(PLACE))))
    dense(batch.posts)


if __name__ == "__main__":
    gc.set_threshold(100_000, 20, 20)  # as in the first process
    reuse_freed_memory()
    rehearse()
