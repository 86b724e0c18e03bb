"""Runs Slipwatch beside its peers, and prints each figure with its target.

    python -m benchmarks DATA [--only GROUP]... [--set-aside] [--released COMMAND]

DATA holds the public data sets, laid out as docs/benchmarks.md says. It needs the extras `peers` and `test`. The group
`quality` stands for all those on events, posts and places, and `features` for the briefing, editing, the gazetteer,
news and migration.
"""

import argparse
import sys
import tempfile
from itertools import chain
from pathlib import Path

from tabulate import tabulate

from benchmarks import events, features, pages, quality, retraining, speed
from benchmarks.harness import Bench

_QUALITY = (
    *(events.incidents, quality.hazards, quality.languages, quality.landslides, quality.drift, quality.slip),
    *(quality.crises, quality.paper, quality.places),
)
_FEATURES = (features.briefing, features.editing, features.gazetteer, features.news, features.migration)
_SETS = {"quality": _QUALITY, "features": _FEATURES}
_GROUPS = {
    group.__name__: group
    for group in (
        *(*_QUALITY, quality.encoder, retraining.history, retraining.ensemble),
        *(speed.job, speed.learner, speed.start, speed.first, speed.scale, speed.shapes, speed.retrain),
        *(pages.live, pages.window, pages.pages, pages.edits, *_FEATURES),
    )
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path)
parser.add_argument("--only", action="append", choices=[*_SETS, *_GROUPS])
parser.add_argument("--set-aside", action="store_true", help="also score the parts that are kept out of view")
parser.add_argument("--released", type=Path, metavar="COMMAND", help="an install of 0.1.0, for `migration`")
args = parser.parse_args()
if not (args.data / "posts").is_dir():
    parser.error(f"{args.data} has no folder 'posts'")
rows = []
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(args.data.resolve(), Path(scratch), args.set_aside, args.released)
    for name in args.only or _GROUPS:
        for row in chain.from_iterable(group(bench) for group in _SETS.get(name) or [_GROUPS[name]]):
            rows.append(row.cells())
            print(*rows[-1], sep="  ", file=sys.stderr)
print(tabulate(rows, ["work", "figure", "set aside", "whole", "target", "beside"], "github", disable_numparse=True))
