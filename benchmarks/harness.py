"""Runs commands as users do, and holds each figure beside its target."""

import json
import math
import operator
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import BytesIO, StringIO, TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

SLIPWATCH = (sys.executable, "-m", "slipwatch")
ANALYST = ("--answers-from", "label", "--budget", "0.1")
Record = dict[str, Any]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Row(NamedTuple):
    """A figure beside its target. One on quality is of the posts that were in view, and may have two more."""

    work: str
    figure: float
    target: str = ""  # such as "<= 0.19"
    beside: str = ""
    set_aside: float | None = None
    whole: float | None = None

    def cells(self) -> list[str]:
        """Each figure that misses the target is marked."""
        figures = [self._marked(figure) for figure in (self.figure, self.set_aside, self.whole)]
        return [self.work, *figures, self.target, self.beside]

    def _marked(self, figure: float | None) -> str:
        if figure is None or math.isnan(figure):  # a share of nothing
            return ""
        sign, bound = (self.target or ">= -inf").split()
        return f"{figure:.4g}" + " MISSED" * (not {"<=": operator.le, ">=": operator.ge}[sign](figure, float(bound)))


# A process starts with its parent's peak memory as its own, so a small one stands between.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


def run(*command: object) -> tuple[str, Cost]:
    """What a process printed, with its wall time and its peak memory."""
    words = list(map(str, command))
    done = subprocess.run([sys.executable, "-c", _METER, *words], capture_output=True, encoding="utf8")
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    return done.stdout, Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def records(text: str) -> list[Record]:
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    #: Whether to score the parts of the data that are kept out of view while Slipwatch is being worked on.
    set_aside: bool = False
    #: The command of version 0.1.0, which writes format 1.
    released: Path | None = None

    @property
    def catalogue(self) -> Path:
        return self.data / "truth" / "nasa-landslide-catalog.csv"

    def file(self, name: str) -> Path:
        return self.data / "posts" / f"{name}.jsonl"

    def posts(self, name: str) -> list[Record]:
        return records(self.file(name).read_text("utf8"))

    def write(self, name: str, posts: list[Record]) -> Path:
        (self.scratch / name).write_text("".join(f"{json.dumps(post)}\n" for post in posts))
        return self.scratch / name

    def workspace(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def slipwatch(self, *words: object) -> str:
        """Runs the command in this process, and gives what it printed."""
        from slipwatch.cli.main import main

        with TextIOWrapper(BytesIO(), "utf8") as printed, redirect_stdout(printed), redirect_stderr(StringIO()):
            main(list(map(str, words)))
            printed.seek(0)
            return printed.read()

    def detect(self, *words: object, workspace: Path | None = None) -> Path:
        """Runs `detect`, and gives its workspace."""
        workspace = workspace or self.workspace()
        self.slipwatch("detect", *words, "--workspace", workspace)
        return workspace

    def evaluate(self, *words: object) -> dict[str, list[Record]]:
        """The tables of `evaluate`."""
        report = self.scratch / "report.html"
        return dict(json.loads(self.slipwatch("evaluate", *words, "--report", report, "--format", "json")))

    def copy(self, workspace: Path) -> Path:
        return Path(shutil.copytree(workspace, self.workspace(), dirs_exist_ok=True))

    def export(self, what: str, workspace: Path) -> list[Record]:
        return records(self.slipwatch("export", what, "--workspace", workspace))
