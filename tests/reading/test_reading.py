"""A post's three questions: which hazard, in which sense, and with which stance."""

import random
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slipwatch.formats.starters import first_judge, starter_for
from slipwatch.formats.topics import load_topic
from slipwatch.model.keywords import is_collected
from slipwatch.model.reading.languages import built_in_languages, hazard_keywords
from slipwatch.model.reading.stance import STANCES
from slipwatch.model.text import prepare
from tests.jobs import posts_saying

LINES = Path(__file__).with_name("landslides.txt").read_text("utf8").splitlines()
POSTS = [line.split(" ", 2) for line in LINES if not line.startswith("#")]
NOW = 1_725_000_000_000  # in 2024
HAZARDS = {
    "landslide": ["Mudslide buries a farm near Bergen", "Frana a Lecco, strada chiusa", "山崩れで道路が通れない"],
    "flood": ["The river is rising into our street", "Banjir rendam Demak", "Hochwasser in Passau"],
    "wildfire": ["Fire has burned 300 acres of forest near Bend", "Arde el monte en Ourense", "丽江突发山火"],
    "earthquake": ["The whole house is shaking in Napier!", "Malatya'da deprem oldu", "زلزال يضرب أغادير"],
}
AVALANCHE = """
name = "avalanche"
keywords = ["avalanche", "valanga"]
[examples]
relevant = [
    "Avalanche buries two skiers, rescuers on the way", "Pass closed after an avalanche crossed the road",
    "One dead in an avalanche above the village", "We saw an avalanche come down the mountain",
]
irrelevant = [
    "The Avalanche win 4-2 at home", "An avalanche of emails after the holidays",
    "An avalanche of votes for the new party", "Avalanche is my favourite song",
]
"""


@cache
def judge_of(name):
    topic = load_topic(name)
    return first_judge(topic, starter_for(topic))


def read(texts, topic="landslide"):
    posts = pa.table({"text": pa.array(texts, pa.string()), "time": pa.array([NOW] * len(texts), pa.int64())})
    return judge_of(str(topic)).read(prepare(posts))


def kinds(texts, topic="landslide"):
    reading, names = read(texts, topic), {"follow-up": "report", "look back": "past"}
    return [
        "other" if hazard < 0.5 else "figurative" if margin < 0 else names.get(STANCES[stance], STANCES[stance])
        for hazard, margin, stance in zip(reading.hazard, reading.margin, reading.stance, strict=True)
    ]


def test_a_lorry_crash_is_no_landslide_and_opens_no_event(jobs):
    crash, slide = "Two dead and motorway closed after lorry crash near Bristol", "Landslide closes road near Swansea"
    jobs.detect("w", posts_saying([crash, slide]), options=["--budget", 0])
    first, second = jobs.rows("decisions", "w")
    assert (first["relevant"], first["hazard"] < 0.1, first["score"] < 0.1) == (False, True, True)
    assert (second["relevant"], second["hazard"] > 0.9, second["literal"] > 0.9) == (True, True, True)
    assert second["stance"] == "report"
    assert [event["posts"] for event in jobs.rows("events", "w")] == [["p1"]]


@pytest.mark.parametrize(
    ("topic", "vague", "clear"),
    [
        ("landslide", "#landslide Floods kill 4 in {}", "#landslide Hillside collapses in floods in {}, 4 dead"),
        ("wildfire", "Fire kills 4 in {}", "Forest fire kills 4 in {}"),
    ],
)
def test_a_vague_name_opens_no_event(jobs, topic, vague, clear):
    posts = posts_saying([vague.format("Bergen, Norway"), clear.format("Pokhara, Nepal")])
    jobs.detect("w", posts, options=["--topic", topic, "--budget", 0])
    assert [row["relevant"] for row in jobs.rows("decisions", "w")] == [True, True]
    assert [event["posts"] for event in jobs.rows("events", "w")] == [["p1"]]


@pytest.mark.parametrize("topic", HAZARDS)
def test_a_topic_takes_its_own_hazard_and_no_other_deadly_news(topic):
    draw = random.Random(0).choice
    incidents = "bomb blast", "train crash", "shooting", "factory fire", "gas explosion", "stampede", "roof collapse"
    harms = "kills 12, dozens missing", "leaves 3 dead and 40 injured", "closes the highway, residents evacuated"
    others = [f"BREAKING: {draw(incidents)} {draw(harms)} in {draw(['Lyon', 'Pune', 'Ohio'])}" for _ in range(60)]
    others += [text for hazard, texts in HAZARDS.items() if hazard != topic for text in texts]
    assert set(kinds(others, topic)) == {"other"}
    assert set(kinds(HAZARDS[topic], topic)) == {"report"}


@pytest.mark.parametrize("language", dict.fromkeys(language for language, _, _ in POSTS))
def test_reports_are_collected_and_told_from_all_else(language):
    own = {text: kind for code, kind, text in POSTS if code == language}
    found = dict(zip(own, kinds(list(own)), strict=True))
    # A figure of speech that is not even taken for the hazard is as well off.
    assert {
        text: "figurative" if own[text] == "figurative" and kind == "other" else kind for text, kind in found.items()
    } == own
    collected = dict(zip(own, is_collected(pa.array(own), load_topic("landslide")), strict=True))
    assert all(collected[text] for text, kind in own.items() if kind == "report")
    assert not any(collected[text] for text, kind in own.items() if kind == "other")


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("Landslide kills 3 in Pokhara", "report"),
        ("Death toll from the landslide rises to 9", "follow-up"),
        ("Road reopens after the deadly mudslide", "follow-up"),
        ("Rain triggers landslide warning", "forecast"),
        ("Mock drill in Shimla: landslide buries car", "forecast"),
        ("Rescuers drill through rock as landslide buries tunnel", "report"),
        ("Mudslide closes the parkway, near the site of the 2014 mudslide", "report"),
        ("Landslide kills 20, the worst since 1998", "report"),
        ("In 1998 a landslide kills 20", "look back"),
        ("Landslide of 2024 kills 20", "report"),
        ("Oh no, landslide on our road", "report"),
        ("No injuries as landslide blocks road", "report"),
        ("Landslide kills 3; police ask people not to spread rumours", "report"),
        ("We get earthquakes, landslides, droughts and hurricanes here", "look back"),
        ("What causes landslides?", "look back"),
    ],
)
def test_a_cue_counts_only_where_it_is_about_the_hazard(text, stance):
    assert STANCES[read([text]).stance[0]] == stance


@pytest.mark.parametrize("hazard", sorted({name for language in built_in_languages() for name in language.hazards}))
def test_keywords_cover_thirty_languages_and_each_collects_a_post(hazard):
    assert sum(bool(language.hazards[hazard].keywords) for language in built_in_languages()) >= 30
    keywords = hazard_keywords(hazard)
    assert load_topic(hazard).keywords == keywords
    collected = is_collected(pa.array([f"#{keyword.upper()}!" for keyword in keywords]), load_topic(hazard))
    assert [keyword for keyword, found in zip(keywords, collected, strict=True) if not found] == []


def test_a_topics_own_keywords_are_all_that_it_collects(tmp_path):
    (tmp_path / "t.toml").write_text('extends = "landslide"\nkeywords = ["rock slide", "alud", "NH 44", "🪨", ""]')
    texts = pa.array(["#RockSlide!", "Aludes en Perú", "#NH44", "🪨!", "salud", "Landslide", "NH 45"])
    assert is_collected(texts, load_topic(str(tmp_path / "t.toml"))).tolist() == [True] * 4 + [False] * 3


def test_a_topic_of_a_few_english_examples_reads_other_languages(tmp_path):
    (topic := tmp_path / "t.toml").write_text(AVALANCHE)
    expected = {
        "Avalanches sweep away climbers near Chamonix": "report",
        "Valanga travolge due sciatori a Livigno": "report",
        "Una valanga di voti per il sindaco": "figurative",
        "Rischio valanga sulle Dolomiti": "forecast",
        "There was no avalanche in Tignes": "denial",
        "Two skiers dead in a cable car crash": "other",
    }
    assert dict(zip(expected, kinds(list(expected), topic), strict=True)) == expected


def test_keywords_that_most_examples_lack_do_not_stand_for_the_hazard(tmp_path):
    (topic := tmp_path / "t.toml").write_text(AVALANCHE.replace('["avalanche", "valanga"]', '["snow"]'))
    assert kinds(["Avalanche buries the road"], topic) == ["report"]


def test_a_users_language_file_adds_words_and_stays_with_the_workspace(jobs):
    (jobs.folder / "cy.toml").write_text('hazards.landslide.keywords = "tirlithriad"\ncues.denial = ["dim {}"]')
    (topic := jobs.folder / "t.toml").write_text('extends = "landslide"\nlanguages = ["cy.toml"]')
    assert "tirlithriad" in load_topic(str(topic)).keywords
    jobs.detect("w", posts_saying(["Tirlithriad ger Bangor"]), options=["--topic", topic])
    (jobs.folder / "cy.toml").unlink()
    topic.unlink()
    jobs.detect("w", posts_saying(["Dim tirlithriad ger Bangor"], "2024-09-02T00:00:00Z", "q"))
    assert [(row["hazard"] > 0.9, row["stance"]) for row in jobs.rows("decisions", "w")] == [
        (True, "report"),
        (True, "denial"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "t.toml: `languages` names 'cy.toml'"), ("cues.denials = 'a'", "cy.toml: cues: .*did you mean denial")],
)
def test_a_fault_in_a_language_file_is_named(jobs, content, message):
    if content:
        (jobs.folder / "cy.toml").write_text(content)
    (topic := jobs.folder / "t.toml").write_text('extends = "landslide"\nlanguages = ["cy.toml"]')
    with pytest.raises(SystemExit, match=message):
        jobs.detect("w", posts_saying(["a"]), options=["--topic", topic])


@pytest.mark.parametrize(
    ("topic", "copies", "follows"), [("flood", 0, True), ("flood", 1, False), ("landslide", 0, False)]
)
def test_a_floods_hashtag_comes_to_stand_for_it(jobs, topic, copies, follows):
    named = [f"Flood and landslide close road {1 if copies else n} in the valley #SoggyWeek" for n in range(12)]
    later = ["Families stranded, rescue needed #soggyweek", "Families stranded by an explosion #soggyweek"]
    jobs.detect("w", posts_saying(named), options=["--topic", topic, "--budget", 0])
    jobs.detect("w", posts_saying(later, "2024-09-01T02:00:00Z", "q"), options=["--budget", 0])
    jobs.detect("w", posts_saying(later[:1], "2024-10-01T00:00:00Z", "r"), options=["--budget", 0])
    assert [row["relevant"] for row in jobs.rows("decisions", "w")[-3:]] == [follows, False, False]


PIECES = st.sampled_from(["landslide", " ", "no ", "1999", "山崩", "地", "#", "@a", ".", "huge ", "पहिरो", "ดิน", "~"])


@given(st.lists(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join), max_size=6))
def test_a_reading_depends_on_no_other_post(texts):
    together = read(texts)
    assert np.isfinite(together.margin).all()
    for row, text in enumerate(texts):
        assert [answer[0] for answer in read([text])] == [answer[row] for answer in together]


@pytest.mark.parametrize("piece", ["1a", "a地", "landslide ", "山崩", "é.", "a"])
def test_a_long_post_is_read_by_its_opening(piece):
    assert len(set(kinds([piece * 5000, piece * 50_000]))) == 1
