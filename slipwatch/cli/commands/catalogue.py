"""Add, list, withdraw or restore the rows of your catalogues.

A row keeps its own id. Add the file again, and a corrected row replaces the old one.
A withdrawn row confirms no event and labels no post. Before the first job on a
workspace, --topic says which hazard and area the rows are read for.

examples:
  slipwatch catalogue add inventory.csv --workspace w
  slipwatch catalogue list --workspace w
  slipwatch catalogue list --file inventory.csv --workspace w > rows.csv
  slipwatch catalogue withdraw LS-2024-017 --workspace w
  slipwatch catalogue withdraw --file inventory.csv --workspace w
  slipwatch catalogue restore LS-2024-017 --workspace w
"""

import argparse
import sys
from typing import TYPE_CHECKING

from slipwatch.cli import arguments
from slipwatch.files.clock import now_ms
from slipwatch.formats.readers import options
from slipwatch.model.errors import SlipwatchError

if TYPE_CHECKING:
    from slipwatch.workspace.store import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("add", "list", "withdraw", "restore"))
    parser.add_argument("names", nargs="*", metavar="FILE|ID", help="files to add, or else rows by their ids")
    arguments.add_workspace(parser)
    parser.add_argument("--file", metavar="NAME", help="the catalogue to look in; without ids, all its rows")
    arguments.add_topic(parser)
    arguments.add_by(parser)
    arguments.add_gazetteer(parser)
    options.add_options(parser)


def run(args: argparse.Namespace) -> None:
    from tabulate import tabulate

    from slipwatch.formats.writers.tables import as_csv
    from slipwatch.workspace import catalogue
    from slipwatch.workspace.store import Workspace

    workspace = Workspace.at(args.workspace)
    if args.action == "add":
        _add(workspace, args)
        return
    workspace.existing()
    if args.action == "withdraw":
        print(f"Rows withdrawn: {catalogue.withdraw(workspace, arguments.by_from(args), args.names, args.file):,}")
    elif args.action == "restore":
        print(f"Rows restored: {catalogue.restore(workspace, args.names, args.file):,}")
    elif args.names or args.file is not None:
        rows = catalogue.catalogue_rows(workspace, args.file, " ".join(args.names), withdrawn=True)
        sys.stdout.buffer.writelines(as_csv([rows]))
    else:
        known = catalogue.catalogues(workspace)
        print(
            tabulate(known, ("file", "rows", "withdrawn")) if known else "No catalogue yet; `catalogue add` takes one."
        )


def _add(workspace: "Workspace", args: argparse.Namespace) -> None:
    """Stores the files' rows, and makes the workspace if there is none."""
    from slipwatch.workspace.catalogue import catalogues
    from slipwatch.workspace.gazetteers import kept_gazetteers
    from slipwatch.workspace.registry import stored_topic
    from slipwatch.workspace.truth_files import read_truth_files, store_truth_files

    if not args.names:
        raise SlipwatchError("name a file to add")
    topic = arguments.topic_from(args, workspace)
    files = read_truth_files(args.names, topic, options.fields_from(args, topic.name, None, None))
    if stored_topic(workspace) is None:
        workspace.refuse_strays()
        workspace.commit(lambda manifest: None)
        print(f"No job has run on {workspace.root}; the rows are read for the topic {topic.name}.", file=sys.stderr)
    store_truth_files(workspace, files, topic, now_ms(), kept_gazetteers(workspace, args.gazetteer))
    for name, _, withdrawn in catalogues(workspace):
        if withdrawn and any(file.path.endswith(f"/{name}") for file in files):
            print(f"{name}: {withdrawn:,} stay withdrawn; `catalogue restore` brings rows back", file=sys.stderr)
