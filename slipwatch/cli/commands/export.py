"""Write a workspace's records to standard output.

formats:
  jsonl, csv   every field, of any records
  geojson      points, of decisions, events or truth
and of events only:
  flat         CSV with one plain value in each cell, and links to the sources
  areas        the same rows as GeoJSON, with each event's circle as a polygon
  gpkg         the same as a GeoPackage, with a layer of points and one of circles
  nasa         CSV in the columns of NASA's Global Landslide Catalog
  cap          an Atom feed of draft CAP alerts

examples:
  slipwatch export decisions --workspace w > decisions.jsonl
  slipwatch export events --workspace w --format gpkg > events.gpkg
  slipwatch export events --workspace w --format flat --since 7d --catalogue out > new.csv
  slipwatch export questions --workspace w --format csv > questions.csv
"""

import argparse
import sys

from slipwatch.cli import arguments, filters
from slipwatch.model.errors import SlipwatchError

_PLACED = ("decisions", "events", "truth")
_OF_EVENTS = ("flat", "areas", "gpkg", "nasa", "cap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", choices=(*_PLACED, "training", "questions", "terms", "rejects"))
    arguments.add_workspace(parser)
    parser.add_argument("--format", choices=("jsonl", "csv", "geojson", *_OF_EVENTS), default="jsonl", type=str.lower)
    filters.add_filters(parser)


def run(args: argparse.Namespace) -> None:
    from slipwatch.alerts.cap import export_cap
    from slipwatch.formats.writers.tables import FORMATS
    from slipwatch.workspace.events import EventFilter, EventReader, select
    from slipwatch.workspace.events.export import EVENT_FORMATS
    from slipwatch.workspace.exports import EXPORTS
    from slipwatch.workspace.store import Workspace

    chosen = filters.filter_from(args)
    if args.format == "geojson" and args.records not in _PLACED:
        raise SlipwatchError(f"{args.records} have no place; GeoJSON is for {', '.join(_PLACED)}")
    if args.records != "events" and args.format in _OF_EVENTS:
        raise SlipwatchError(f"the format {args.format} is for events, not {args.records}")
    if args.records != "events" and chosen != EventFilter():
        raise SlipwatchError(f"filters are for events, not {args.records}")
    if args.format == "gpkg" and sys.stdout.isatty():
        raise SlipwatchError("a GeoPackage is no text; add `> events.gpkg`")
    workspace = Workspace.at(args.workspace).existing()
    if args.records == "events":
        reader = EventReader(workspace)
        reader.refresh()
        events = sorted(select(reader.current(), chosen, reader.area), key=lambda event: (event.start, event.id))
        output = (
            export_cap(workspace, events) if args.format == "cap" else EVENT_FORMATS[args.format].write(reader, events)
        )
    else:
        output = FORMATS[args.format](EXPORTS[args.records](workspace))
    sys.stdout.buffer.writelines(output)
