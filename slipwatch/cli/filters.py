"""The options that choose events, as the dashboard's filters do."""

import argparse
import re
from typing import TYPE_CHECKING

from slipwatch.cli import arguments
from slipwatch.files.clock import now_ms
from slipwatch.model.errors import SlipwatchError

if TYPE_CHECKING:
    from slipwatch.workspace.events import EventFilter

_UNITS = {"m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing events").add_argument
    add("--since", metavar="TIME", help="a date, a time (in UTC unless it says), or so long ago: 12h, 7d")
    add("--until", metavar="TIME", help="a date counts to its end")
    add("--place", metavar="NAME", help="a country by any name or code, or words of the event's place")
    add("--bbox", metavar="W,S,E,N", help="in degrees; write --bbox=-125,32,-114,42 if it starts with a minus")
    add("--area", choices=("in", "out", "any"), help="of the topic's area (default: in for a briefing, or else any)")
    add("--status", metavar="LIST", help="of unverified, reported, confirmed and dismissed (default: the first three)")
    add("--confidence", type=arguments.share, metavar="SHARE", help="at least this")
    add("--key", help="only this key")
    add("--search", dest="q", metavar="WORDS", help="in the place, road or notes; or an id")
    add("--category", metavar="KIND", help="such as rock_fall")
    add("--trigger", help="such as downpour")
    add("--assignee", metavar="NAME")
    add("--checking", action=argparse.BooleanOptionalAction, help="whether it is being checked")
    add("--catalogue", choices=("in", "out"), help="whether a row of your catalogue is linked to it")


def filter_from(args: argparse.Namespace) -> "EventFilter":
    import msgspec

    from slipwatch.formats.writers.times import as_datetime
    from slipwatch.workspace.events import EventFilter

    given = {name: value for name in EventFilter.__struct_fields__ if (value := getattr(args, name, None)) is not None}
    given |= {name: as_datetime(_time(given[name], name == "until")) for name in ("since", "until") if name in given}
    given |= {name: re.sub(r"\s", "", given[name].lower()) for name in ("status", "bbox") if name in given}
    for name, value in given.items():
        try:
            msgspec.convert({name: value}, EventFilter)
        except msgspec.ValidationError:
            raise SlipwatchError(f"--{'search' if name == 'q' else name} cannot be {value!r}; see --help") from None
    return EventFilter(**given)


def _time(text: str, to_its_end: bool) -> int:
    from slipwatch.model.periods import period_start
    from slipwatch.workspace.events.requests import read_moment

    if ago := re.fullmatch(r"(\d{1,4}) ?([mhdw])", text.strip().lower()):
        return now_ms() - int(ago[1]) * _UNITS[ago[2]]
    time, precision = read_moment(text.strip())
    return int(period_start(time, precision, ahead=1)) - 1 if to_its_end and precision != "hour" else time
