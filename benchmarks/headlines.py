"""Texts whose places are known, from the rows of NASA's catalogue that may teach.

The addresses of the news stories behind it spell real headlines, and its descriptions of places make sentences.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import unquote

from benchmarks.harness import Bench, Record, records
from slipwatch.model import geo

_LEFT_OUT = ("2013", "2018")  # the years of the scored posts
_SMALL_WORDS = "a an the in on at of to by for and as near after from with".split()
_SERIAL = re.compile(r"\d{4}|\d[a-z]\w*\d")
_LEADS_IN = re.compile(r"(?i)(?:at|in|on|near|between|along|outside) ")
_LEAST_WORDS, _UNSTATED_KM = 4, 50
_APART = timedelta(days=8)  # longer than places are remembered


class Slide(NamedTuple):
    """Where a landslide was, to within `km`."""

    id: int
    lat: float
    lon: float
    km: int

    def km_beyond(self, place: Record) -> float:
        """How far a place's centre lies outside this circle."""
        return float(geo.distance_km(place["lat"], place["lon"], self.lat, self.lon)) - self.km


def _headline(link: str) -> str:
    """The part of an address that has the most words, without ids and dates, and with a headline's capitals."""
    parts = (re.split(r"[-_+ ]+", re.sub(r"\.\w{3,4}$", "", part)) for part in re.split(r"[/=&?:]", unquote(link)))
    words = max(([word for word in part if word and not _SERIAL.search(word)] for part in parts), key=len)
    text = " ".join(word.lower() if word.lower() in _SMALL_WORDS else word.capitalize() for word in words)
    return text if len(words) >= _LEAST_WORDS and re.search(r"(?i)slid|slip|rock ?fall|debris", text) else ""


def _teaching_rows(bench: Bench) -> Iterator[tuple[dict[str, str], Slide]]:
    """Only rows with an even id may teach, and none that is scored or of a year whose posts are."""
    scored = {post["id"] for post in bench.posts("spots")}
    with bench.catalogue.open(encoding="utf8", newline="") as file:
        for row in csv.DictReader(file):
            may_teach = int(row["event_id"]) % 2 == 0 and row["event_id"] not in scored
            if may_teach and not row["event_date"].split()[0].endswith(_LEFT_OUT):
                stated = re.match(r"\d+", row["location_accuracy"].replace("exact", "0"))
                km = int(stated[0]) if stated else _UNSTATED_KM
                yield row, Slide(int(row["event_id"]), float(row["latitude"]), float(row["longitude"]), km)


def headlines(bench: Bench) -> dict[str, list[Slide]]:
    """Each headline, with the slides of its story."""
    stories = defaultdict(list)
    for row, slide in _teaching_rows(bench):
        stories[_headline(row["source_link"])].append(slide)
    return {text: slides for text, slides in stories.items() if text}


def descriptions(bench: Bench, *, with_country: bool) -> dict[str, list[Slide]]:
    """A sentence of each description, with the slides that it describes."""
    sentences = defaultdict(list)
    for row, slide in _teaching_rows(bench):
        where, country = row["location_description"].strip(), row["country_name"] * with_country
        if where:
            ending = f", {country}" if country not in where else ""
            sentences[f"Landslide {'' if _LEADS_IN.match(where) else 'at '}{where}{ending}"].append(slide)
    return sentences


def placed_headlines(bench: Bench) -> Iterator[tuple[Record, float]]:
    """The first place of each headline, and its distance from the slide."""
    stories = headlines(bench)
    texts, start = list(stories), datetime(1980, 1, 1, tzinfo=UTC)
    posts = [{"id": str(n), "time": (start + n * _APART).isoformat(), "text": text} for n, text in enumerate(texts)]
    for post in records(bench.slipwatch("locate", bench.write("headlines", posts))):
        for place in post["places"][:1]:
            yield place, min(slide.km_beyond(place) for slide in stories[texts[int(post["id"])]])
