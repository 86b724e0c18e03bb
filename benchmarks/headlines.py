"""Real headlines whose places are known: the addresses of the news stories behind NASA's catalogue spell them."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from benchmarks.harness import Bench, Record, records
from slipwatch.model import geo

_LEFT_OUT = ("2013", "2018")  # the years of the scored posts
_SMALL_WORDS = "a an the in on at of to by for and as near after from with".split()
_SERIAL = re.compile(r"\d{4}|\d[a-z]\w*\d")
_LEAST_WORDS, _UNSTATED_KM = 4, 50
_APART = timedelta(days=8)  # longer than places are remembered


def _headline(link: str) -> str:
    """The part of an address that has the most words, without ids and dates, and with a headline's capitals."""
    parts = (re.split(r"[-_+ ]+", re.sub(r"\.\w{3,4}$", "", part)) for part in re.split(r"[/=&?:]", unquote(link)))
    words = max(([word for word in part if word and not _SERIAL.search(word)] for part in parts), key=len)
    text = " ".join(word.lower() if word.lower() in _SMALL_WORDS else word.capitalize() for word in words)
    return text if len(words) >= _LEAST_WORDS and re.search(r"(?i)slid|slip|rock ?fall|debris", text) else ""


def _km_beyond(place: Record, row: dict[str, str]) -> float:
    """How far a place lies outside the circle of a row's accuracy."""
    stated = re.match(r"\d+", row["location_accuracy"].replace("exact", "0"))
    km = geo.distance_km(place["lat"], place["lon"], float(row["latitude"]), float(row["longitude"]))
    return float(km) - (int(stated[0]) if stated else _UNSTATED_KM)


def placed_headlines(bench: Bench) -> Iterator[tuple[Record, float]]:
    """The first place of each headline, and its distance from the slide. Only rows with an even id may teach."""
    scored, stories = {post["id"] for post in bench.posts("spots")}, defaultdict(list)
    with bench.catalogue.open(encoding="utf8", newline="") as file:
        for row in csv.DictReader(file):
            may_teach = int(row["event_id"]) % 2 == 0 and row["event_id"] not in scored
            if may_teach and not row["event_date"].split()[0].endswith(_LEFT_OUT):
                stories[_headline(row["source_link"])].append(row)
    texts, start = list(filter(None, stories)), datetime(1980, 1, 1, tzinfo=UTC)
    posts = [{"id": str(n), "time": (start + n * _APART).isoformat(), "text": text} for n, text in enumerate(texts)]
    for post in records(bench.slipwatch("locate", bench.write("headlines", posts))):
        for place in post["places"][:1]:
            yield place, min(_km_beyond(place, row) for row in stories[texts[int(post["id"])]])
