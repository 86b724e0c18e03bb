from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slipwatch.formats.topics import load_topic
from slipwatch.model.events.wording import read_wordings
from slipwatch.model.facts.dates import UNDATED, calendar_of
from slipwatch.model.facts.roads import read_road
from slipwatch.model.facts.round_ups import Candidates, read_claims
from slipwatch.model.facts.vocabulary import CATEGORIES, FACT_LISTS, TRIGGERS, vocabulary_of
from slipwatch.model.reading.languages import built_in_languages
from slipwatch.model.text import prepare_texts

TOPIC = load_topic("landslide")
WEDNESDAY = datetime.fromisoformat("2024-07-10T12:00Z")
ALONE = Candidates(*np.zeros((4, 0), int), pa.array([], pa.string()))


def clean(texts):
    return prepare_texts(list(texts))["clean"].combine_chunks()


def read(*texts, time=WEDNESDAY, lon=0, topic=TOPIC):
    calendar = calendar_of(np.full(len(texts), int(time.timestamp() * 1000)), np.full(len(texts), lon))
    return read_claims(prepare_texts(list(texts)), calendar, vocabulary_of(topic), ALONE)


@pytest.mark.parametrize(
    ("text", "tolls"),
    [
        ("Mudslides kill 17 in the south; 50 missing", (17, 50, 0)),
        ("At least 1,200 people feared dead", (1200, 0, 0)),
        ("Death toll rises to 29", (29, 0, 0)),
        ("RT @wire: 12 killed in landslide", (12, 0, 0)),
        ("So sad RT @wire Six missing after landslide", (0, 6, 0)),
        ("Landslide blocks hwy, 3 dead", (3, 0, 0)),
        ("Pray for us. 3 dead in landslide", (3, 0, 0)),
        ("Slide on Hwy. 4 kills two", (2, 0, 0)),
        ("Landslide killed two and injured five", (2, 0, 5)),
        ("Two injured three missing in landslide", (0, 3, 2)),
        ("3 taken to hospital after rockfall", (0, 0, 3)),
        ("Un éboulement a blessé deux randonneurs", (0, 0, 2)),
        ("Felssturz verletzt zwei Wanderer", (0, 0, 2)),
        ("Dead: 4 Missing: 7 Injured: 12 #landslide", (4, 7, 12)),
        ("Landslide update. Deaths 4, missing 7, injured 12", (4, 7, 12)),
        ("Landslide fatalities: 7", (7, 0, 0)),
        ("Landslide: 3 dead 2 missing 10 hurt", (3, 2, 10)),
        ("Landslide kills half a dozen", (6, 0, 0)),
        ("Landslide kills 10-15 people", (10, 0, 0)),
        ("Three of the five missing in landslide found dead", (3, 0, 0)),
        ("Storms bring floods, power cuts and landslides: 14 dead", (0, 0, 0)),
        ("Rockslide closes highway\n5 injured", (0, 0, 5)),
        ("The rockslide has injured\nfive", (0, 0, 5)),
        ("Driver killed in rockslide, many feared missing | 9 News", (1, 0, 0)),
        ("Toll in the hillside landslide goes from 4 to 15, with 9 still missing", (15, 9, 0)),
        ("Bodies of two missing in landslide recovered", (2, 0, 0)),
        ("Bodies of two missing in landslide recovered, bringing the toll to six", (6, 0, 0)),
        ("Crews recover the bodies of two missing in landslide", (2, 0, 0)),
        ("Crews search for the bodies of two missing in landslide", (0, 2, 0)),
        ("Recuperan los cuerpos de tres desaparecidos por el deslave", (3, 0, 0)),
        ("Frana in valle, i due dispersi ritrovati vivi", (0, 0, 0)),
        ("Landslide: Rs 3 lakh to kin of dead, $2,000 for injured", (0, 0, 0)),
        ("Last three bodies recovered from the landslide, bringing the death toll to 8", (8, 0, 0)),
        ("Body found at 15 Mill Street after landslide", (1, 0, 0)),
        ("Landslide kills three, monsoon death toll reaches 40", (3, 0, 0)),
        ("Earthquake: 20 dead, 90 injured, landslides cut roads", (0, 0, 0)),
        ("14 people buried in landslide", (0, 14, 0)),
        ("14 people buried alive in landslide", (14, 0, 0)),
        ("Both men trapped by the rockfall found dead", (2, 0, 0)),
        ("Two missing hikers found alive after mudslide", (0, 0, 0)),
        ("Two missing after mudslide, boy found alive", (0, 2, 0)),
        ("Five people not accounted for after mudslide", (0, 5, 0)),
        ("Road shut in both directions after man killed by rockfall", (1, 0, 0)),
        ("The typhoon killed 30. Three more died in a mudslide", (3, 0, 0)),
        ("Landslide death toll: 6", (6, 0, 0)),
        ("Slide kills five, injures three", (5, 0, 3)),
        ("13 killed, 20 rescued", (13, 0, 0)),
        ("Farmer dies under a rockfall", (1, 0, 0)),
        ("Landslide kills 3 year old", (1, 0, 0)),
        ("Magnitude 7.2 quake killed many", (0, 0, 0)),
        ("Flight XY17 deaths", (0, 0, 0)),
        ("Driver on Highway 9 killed", (1, 0, 0)),
        ("40 homes destroyed, people missing", (0, 0, 0)),
        ("Landslide toll revised down to 41, not 60", (41, 0, 0)),
        ("Toll lowered from 60 to 41", (41, 0, 0)),
        ("Earthquake kills 800 and sets off landslides", (0, 0, 0)),
        ("Floods and landslides kill 90", (0, 0, 0)),
        ("Typhoon toll at 144 as landslides block aid", (0, 0, 0)),
        ("Quake triggers landslide, killing 7", (7, 0, 0)),
        ("Mudslide kills 4 as the cyclone moves inland", (4, 0, 0)),
        ("Deslave deja 4 muertos y dos heridos", (4, 0, 2)),
        ("Deslizamento mata três pessoas", (3, 0, 0)),
        ("Frana sulla strada: un morto e 2 dispersi", (1, 2, 0)),
        ("Glissement de terrain : deux morts", (2, 0, 0)),
        ("Erdrutsch im Tal: drei Tote", (3, 0, 0)),
        ("Longsor tewaskan 6 orang", (6, 0, 0)),
        ("Heyelanda 2 kişi hayatını kaybetti", (2, 0, 0)),
        ("Tatlo ang patay sa pagguho ng lupa", (3, 0, 0)),
        ("山体滑坡致12人死亡，3人失联", (12, 3, 0)),
        ("土砂崩れで2人が死亡", (2, 0, 0)),
        ("भूस्खलन में 5 लोगों की मौत", (5, 0, 0)),
        ("पहिरोमा परी ४ जनाको मृत्यु", (4, 0, 0)),
        ("Mother and her son killed as a slope gives way", (2, 0, 0)),
        ("Landslide kills farmer and daughter", (2, 0, 0)),
        ("Six dead in landslide, four more missing", (6, 4, 0)),
        ("Landslide leaves two missing and another nine injured", (0, 2, 9)),
        ("Landslide kills a boy and a man is missing", (1, 1, 0)),
        ("The cyclone killed two in a landslide and sank a ferry", (2, 0, 0)),
        ("Twelve dead in the capital; landslides are also reported #earthquake", (0, 0, 0)),
        ("مصرع 7 أشخاص في انهيار أرضي", (7, 0, 0)),
    ],
)
def test_tolls(text, tolls):
    assert read(text)[["deaths", "missing", "injured"]].tolist() == [tolls]


@pytest.mark.parametrize("line", Path(__file__).with_name("deaths.txt").read_text("utf8").splitlines())
def test_deaths_in_each_style_of_headline(line):
    deaths, text = line.split(" ", 1)
    assert read(text)["deaths"] == int(deaths)


@pytest.mark.parametrize(
    ("text", "deaths"),
    [
        ("Earthquake kills 800 and sets off landslides", (0, 800)),
        ("Floods kill 20, landslide kills 3", (3, 20)),
        ("Floods and landslides kill 90", (0, 0)),
    ],
)
def test_the_toll_of_another_disaster_alone_is_kept_apart(text, deaths):
    assert read(text)[["deaths", "other_deaths"]].tolist() == [deaths]


@pytest.mark.parametrize(("topic", "deaths"), [("landslide", 0), ("earthquake", 800), ("crisis", 800)])
def test_a_toll_belongs_to_the_hazard_that_took_it(topic, deaths):
    assert read("Earthquake kills 800 and sets off landslides", topic=load_topic(topic))["deaths"] == deaths


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Landslide on the hill", UNDATED),
        ("Landslide overnight", 0),
        ("Slide came down yesterday", 1),
        ("Landslide last Saturday", 4),
        ("Landslide last Wednesday", 7),
        ("Still shut today after Monday's slide", 2),
        ("Closed by a slide until Friday", UNDATED),
        ("Body found three days after the landslide", 3),
        ("Slide after three days of rain", UNDATED),
        ("A landslide on July 3rd", 7),
        ("Landslide, 3 July 2022", 738),
        ("Landslide (7/8/24)", 2),
        ("Landslide 2024-07-01", 9),
        ("Road reopens 14 months after a slide", 420),
        ("January's mudslide", 172),
        ("Rain may trigger landslides", UNDATED),
        ("Slide hits tonight, where one killed two last year", 0),
        ("Deslave hace dos días en la sierra", 2),
        ("Frana ieri sera sulla strada", 1),
        ("7月8日、土砂崩れ", 2),
        ("Landslide report SL-20240706-12", 4),
        ("Landslide, call 55512345", UNDATED),
        ("Slide on the pass (7/8)", 2),
        ("Crews work 24/7 at the slide", UNDATED),
        ("Landslide Tues night", 1),
        ("Still digging out from Thursday's landslide", 6),
        ("Slide came down earlier this week", 2),
        ("Road will stay shut for three weeks after landslide", UNDATED),
        ("Landslide hits the valley two months after the wildfire", UNDATED),
        ("Two months after the flood and landslide", 60),
        ("Mudslide closes road below last year's fire", UNDATED),
        ("Rain since Monday set off a landslide this morning", 0),
        ("Road shut by a landslide since Monday", 2),
        ("Landslide on Jul. 8", 2),
        ("Landslide Jan. 9, 2024", 183),
        ("Landslide on the 8th of July", 2),
        ("Landslide on Mon blocked the road", 2),
        ("Landslide 2 days back", 2),
        ("Landslide 3 wks ago", 21),
        ("Landslide closes road for the weekend", UNDATED),
        ("Landslide shuts road. Repairs begin Monday", UNDATED),
        ("Landslide kills 3 - The Sunday Times", UNDATED),
        ("May landslide sa daan papunta ng bayan", UNDATED),
    ],
)
def test_days_since_it_happened(text, days):
    assert read(text)["age"] == days


def test_a_weekday_is_read_in_local_time():
    late = WEDNESDAY + timedelta(hours=10)
    assert [read("Slide on Wednesday", time=late, lon=lon)["age"][0] for lon in (-120, 120)] == [0, 1]


@given(st.dates(datetime(1990, 1, 1).date(), WEDNESDAY.date()))
def test_any_date_is_read_to_the_day(day):
    ages = read(f"Slide on {day:%B} {day.day}, {day.year}", f"Slide {day}")["age"]
    assert ages.tolist() == [(WEDNESDAY.date() - day).days] * 2


@pytest.mark.parametrize(
    ("text", "category", "trigger"),
    [
        ("Heavy rain and flooding cause a mudslide", "mudslide", "downpour"),
        ("Rockfall after the quake", "rock_fall", "earthquake"),
        ("Huaico tras las lluvias", "debris_flow", "rain"),
        ("A slide on the hill", "unknown", "unknown"),
    ],
)
def test_kind_and_trigger(text, category, trigger):
    (claim,) = read(text)
    assert (CATEGORIES[claim["category"]], TRIGGERS[claim["trigger"]]) == (category, trigger)


@pytest.mark.parametrize(
    ("text", "road", "marker"),
    [
        ("Hwy 12 closed at milepost 48.5 by a slide", "Hwy 12", "milepost 48.5"),
        ("Landslip shuts the A83 again", "A83", None),
        ("KY 15 is shut by a slide", "KY 15", None),
        ("#IDHwy55 is shut by a slide", "Hwy55", None),
        ("Use Route 9 as a detour. A slide has shut Route 4 at MP 12", "Route 4", "MP 12"),
        ("Slide shuts Mill Road; detour via Hwy 6", "Mill Road", None),
        ("Mudslide in Ojai, CA 3 dead", None, None),
        ("Slide on Hwy. 4 near town", "Hwy. 4", None),
        ("U.S. 12 is shut by a mudslide", "U.S. 12", None),
        ("Highway #4 is shut by a mudslide", "Highway #4", None),
        ("Mudslide along KY 15 kills two", "KY 15", None),
        ("Mudslide on State Road 9", "State Road 9", None),
        ("Derrumbe en la CA-9 km 45", "CA-9", "km 45"),
        ("Erdrutsch auf der B 500", "B 500", None),
        ("Heyelan nedeniyle D-100 kapandı", "D-100", None),
        ("国道41号で土砂崩れ", "国道41", None),
        ("KXY7: a slide has shut US 50", "US 50", None),
        ("[Lee Co, VA] 911 reports a slide on Route 8", "Route 8", None),
        ("RT @wire: 12 homes hit by a landslide", None, None),
        ("RT 12 dead as landslide shuts road", None, None),
        ("Landslide footage, clip TUE0042, road shut", None, None),
        ("Aid for the landslides (DR-1234)", None, None),
        ("Road shut by an M6 quake and its landslides", None, None),
        ("Rain Triggers Mudslide On Mill Creek Road", "Mill Creek Road", None),
        ("MUDSLIDE ON MILL CREEK ROAD", "MILL CREEK ROAD", None),
        ("Mudslide Shuts Down Highway", None, None),
        ("Mudslide Covers Road Near School", None, None),
        ("A boulder sits on the National Highway", None, None),
        ("Landslide on St. Mary's Road", "St. Mary's Road", None),
        ("Mudslide on 5th Avenue Between Oak Lane And Elm Drive", "5th Avenue", None),
        ("Slide shuts the road #news #p2", None, None),
        ("Landslip on the A9", "A9", None),
        ("A9 shut by a landslip", "A9", None),
        ("Mud across Quarry Hill Road", "Quarry Hill Road", None),
        ("Queda de barreira na BR-116, km 302", "BR-116", "km 302"),
        ("Longsor tutup jalan Lembah Hijau", "jalan Lembah Hijau", None),
        ("M6.1 quake, and I think 3 slides", None, None),
    ],
)
def test_road_and_marker(text, road, marker):
    assert read_road(text, read(text)[0]["route"], TOPIC) == (road, marker)


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("Floods and landslides hit the valley", "rain"),
        ("Flood triggers landslide", "flooding"),
        ("Landslide caused by flooding", "flooding"),
        ("Landslide triggered due to typhoon", "tropical_cyclone"),
        ("Frana causata dalle piogge", "rain"),
        ("Landslide at a gold mine kills 5", "mining"),
        ("Landslide causes flooding in village", "unknown"),
        ("Landslide sets off a tremor", "unknown"),
        ("Deslave provoca inundación en el barrio", "unknown"),
        ("No rain for weeks, yet a landslide", "unknown"),
        ("Landslide not caused by earthquake, officials say", "unknown"),
        ("No injuries in the quake or its landslide", "earthquake"),
        ("Landslide cleared ahead of monsoon", "unknown"),
        ("Slide on Hurricane Creek Road", "unknown"),
        ("Mudslide by the Quaker meeting house", "unknown"),
        ("A friend of mine saw a landslide", "unknown"),
    ],
)
def test_the_trigger_is_what_came_before_and_set_it_off(text, trigger):
    assert TRIGGERS[read(text)[0]["trigger"]] == trigger


@pytest.mark.parametrize("sign", ["&", "&amp;"])
@pytest.mark.parametrize(
    ("text", "deaths"),
    [("The typhoon set off landslides and killed 30", 0), ("Landslide kills a mother and her son", 2)],
)
def test_an_ampersand_reads_as_and(text, deaths, sign):
    assert read(text, text.replace(" and ", f" {sign} "))["deaths"].tolist() == [deaths, deaths]


@pytest.mark.parametrize(
    ("topic", "text", "trigger"),
    [
        ("earthquake", "Earthquake and rockfall hit the coast after a hurricane", "unknown"),
        ("wildfire", "Crews at the wildfire hope for rain", "unknown"),
        ("flood", "Floods in the shadow of the volcano", "unknown"),
        ("flood", "Typhoon brings floods and rockfall", "tropical_cyclone"),
    ],
)
def test_another_hazard_has_no_kind_of_slide_and_only_a_trigger_that_can_cause_it(topic, text, trigger):
    (claim,) = read(text, topic=load_topic(topic))
    assert (CATEGORIES[claim["category"]], TRIGGERS[claim["trigger"]]) == ("unknown", trigger)


def test_a_verb_straight_after_the_hazard_is_fresh():
    assert read("Landslides isolate six villages", "We live close to a landslide")["fresh"].tolist() == [True, False]


def test_a_road_that_reopens_is_no_closure():
    assert read("Road closed by a slide", "Road reopens after being closed")["closure"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "is_shut"),
    [
        ("Road closed by a slide will reopen Friday", True),
        ("Road shut by a slide, not yet reopened", True),
        ("Slide closes road; crews work to reopen it", True),
        ("No injuries, road closed by a slide", True),
        ("Road closed by landslide reopens", False),
        ("Road not closed despite a slide", False),
        ("No roads blocked by the slide", False),
    ],
)
def test_a_closure_or_a_reopening_counts_only_once_it_is_so(text, is_shut):
    assert read(text)["closure"] == is_shut


def test_a_repost_has_the_fingerprints_of_its_original():
    text = "Landslide buries a school near the old bridge, police say"
    texts = (
        text,
        f"RT @some_one9: #wow {text.upper()} https://example.org via @other #a #b",
        "Not the same at all, this",
    )
    prints = read_wordings(clean(texts), np.arange(3), TOPIC)[["opening", "echo", "whole"]].tolist()
    assert prints[0] == prints[1] and not set(prints[0]) & set(prints[2])


def test_every_list_of_every_language_is_one_that_is_read():
    assert {name for language in built_in_languages() for name in language.facts} == set(FACT_LISTS)


_PIECES = st.sampled_from(["19", ",", ".", ":", "/", "@", "#", " ", "a", "死亡", "é", "😀", " killed ", " May ", "月"])


@given(st.lists(st.lists(_PIECES, max_size=30).map("".join) | st.text(max_size=900), min_size=1, max_size=5))
def test_a_post_reads_the_same_beside_any_others(texts):
    fields = list(read("").dtype.names[1:])
    assert read(*texts)[fields].tolist() == [read(text)[fields].tolist()[0] for text in texts]
