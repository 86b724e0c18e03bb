import itertools
import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slipwatch.model.batch import Batch
from slipwatch.model.places import PlaceMemory, find_mentions, locate
from slipwatch.model.records import DAY, HOUR, Report

START = 15_000 * DAY
MAINE = Report("1", "catalog", "occurrence", "landslide", START, START + DAY, 43.66, -70.26, 5, place="Portland")


def table(*posts):
    times, texts = [START + time for time, _ in posts], [text for _, text in posts]
    return pa.table({"time": pa.array(times, pa.int64()), "text": pa.array(texts, pa.string())})


def advance(gazetteer, memory, posts):
    batch = Batch("key", 0, posts).with_columns(
        clock=posts["time"].to_numpy(), mentions=find_mentions(gazetteer, posts)
    )
    return memory.advance(batch).posts["places"].to_pylist()


def last(gazetteer, *posts, **options):
    return advance(gazetteer, PlaceMemory(gazetteer, **options), table(*posts))[-1]


def in_maine(found):
    return found[0]["lon"] > -80


def test_a_name_is_found_again_in_small_letters_for_some_days(gazetteer):
    news, chat = "Landslide in Itogon, Benguet", "my aunt says itogon is cut off"
    assert last(gazetteer, (0, chat)) == []
    assert last(gazetteer, (0, news), (HOUR, news), (DAY, chat))[0]["name"] == "Itogon"
    assert last(gazetteer, (0, news), (HOUR, news), (9 * DAY, chat)) == []


def test_recent_posts_vote_on_an_ambiguous_name(gazetteer):
    assert not in_maine(last(gazetteer, (0, "Flood in Portland")))
    assert in_maine(last(gazetteer, (0, "Flood in Portland, Maine"), (HOUR, "Flood in Portland")))
    assert not in_maine(last(gazetteer, (0, "Flood in Portland, Maine"), (HOUR, "Flood in Portland, Oregon")))


def test_a_storm_keeps_its_name_from_the_town(gazetteer):
    later = (DAY, "Florence is getting stronger")
    assert last(gazetteer, later)[0]["country"] == "IT"
    assert last(gazetteer, *[(hour * HOUR, "Hurricane Florence is coming") for hour in range(5)], later) == []


def test_ground_truth_counts_from_when_it_is_known_until_it_is_old(gazetteer):
    posts = table(*[(day * DAY, "Portland") for day in (1, 2, 30)])
    memory = PlaceMemory(gazetteer, reports=[MAINE], known=lambda report: report.time + 2 * DAY)
    assert [in_maine(found) for found in advance(gazetteer, memory, posts)] == [False, True, False]


def test_hindsight_reaches_three_days_back_and_keeps_the_rows_order(gazetteer):
    posts = table((-2 * DAY, "Portland"), (-20 * DAY, "Portland"), (-19 * DAY, "nowhere"))
    near, far, nowhere = locate(gazetteer, posts, reports=[MAINE]).to_pylist()
    assert (in_maine(near), in_maine(far), nowhere) == (True, False, [])


TEXTS = [
    "in Portland, Maine",
    "in Portland, Oregon",
    "Portland",
    "itogon",
    "in Itogon",
    "Storm Florence",
    "Florence",
    "",
]
steps = st.tuples(st.sampled_from([0, HOUR, 2 * DAY, 3000 * DAY]), st.sampled_from(TEXTS))


@given(st.lists(steps, max_size=25), st.lists(st.integers(0, 25), max_size=5))
def test_cutting_saving_and_restoring_change_nothing(gazetteer, stream, cuts):
    times = itertools.accumulate(gap for gap, _ in stream)
    posts = table(*zip(times, (text for _, text in stream), strict=True))
    options = {"reports": [MAINE], "known": lambda report: report.time + HOUR}
    whole = PlaceMemory(gazetteer, **options)
    expected, found, saved = advance(gazetteer, whole, posts), [], PlaceMemory(gazetteer).save()
    for start, end in itertools.pairwise([0, *sorted(cuts), 25]):
        memory = PlaceMemory(gazetteer, **options)
        memory.restore(saved)
        found += advance(gazetteer, memory, posts.slice(start, end - start))
        saved = memory.save()
    assert found == expected
    assert all(np.array_equal(saved[name], values) for name, values in whole.save().items())


def test_state_holds_only_the_last_days(gazetteer):
    memory = PlaceMemory(gazetteer)
    towns = gazetteer.places["name"].to_pylist()[::200]
    advance(gazetteer, memory, table(*[(0, f"Flood in {town}") for town in towns]))
    assert len(memory.save()["place"]) > 500
    advance(gazetteer, memory, table((3000 * DAY, "Flood in Pokhara")))
    assert len(memory.save()["place"]) == 3  # the town, its province and its country


def test_real_posts_can_be_cut_anywhere(gazetteer, shared_data):
    with (shared_data / "posts" / "places-disasters.jsonl").open(encoding="utf8") as lines:
        posts = table(*[(number * HOUR, json.loads(line)["text"]) for number, line in enumerate(lines)])
    mentions, memory = find_mentions(gazetteer, posts), PlaceMemory(gazetteer)
    found = []
    for start in range(0, len(posts), 97):
        part = posts.slice(start, 97)
        found += memory.read(part, mentions.slice(start, 97), part["time"].to_numpy()).to_pylist()
    assert found == locate(gazetteer, posts).to_pylist()
    assert sum(map(bool, found)) > 0.8 * len(posts)


@pytest.mark.parametrize(
    ("earlier", "text", "region"),
    [
        ("Slide in Salem, Oregon", "Rocks down in Salem #wvwx", "West Virginia"),
        ("Slide in Telluride, Colorado", "Slide at Telluride, ID", "Idaho"),
        ("Slide in Cripple Creek, Colorado", "#IDHwy55 is shut at Cripple Creek", "Idaho"),
    ],
)
def test_the_posts_own_state_beats_memory(gazetteer, earlier, text, region):
    posts = table((0, earlier), (HOUR, earlier), (2 * HOUR, text))
    assert locate(gazetteer, posts, hazard="landslide")[-1].as_py()[0]["region"] == region
