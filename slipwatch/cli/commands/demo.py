"""Run the whole job on invented posts. It needs no network and no data.

The posts come from `slipwatch exercise landslides` and `hard-cases`. It says
which events it got right, and which not. A second run on the same
workspace adds nothing, and shows the same summary.

examples:
  slipwatch demo
  slipwatch demo --workspace /tmp/try
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workspace", default="slipwatch-demo", metavar="DIR", help="default: ./%(default)s")


def run(args: argparse.Namespace) -> None:
    print("Slipwatch demo. Every post here is invented, and so is every landslide.\n", flush=True)

    from slipwatch.cli.warm_up import compiling_ahead
    from slipwatch.files.memory import reuse_freed_memory

    reuse_freed_memory()
    with compiling_ahead():
        from slipwatch.cli.demo import run_demo

        print(run_demo(args.workspace))
