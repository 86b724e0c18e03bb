import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slipwatch.files.arrays import pack, unpack
from slipwatch.model.events import Grouping
from slipwatch.model.events.ledger import ledger_of
from slipwatch.model.events.memory import MOST_EVENTS
from slipwatch.model.records import DAY, HOUR
from tests.events.streams import START, Stream, events, lesson, post, sizes

BURIED = "Landslide buries homes in Pokhara, Nepal"


def test_one_well_placed_report_is_an_unverified_event():
    (event,) = events(post(1, "Landslide kills 4 in Pokhara, Nepal; road closed", author="ann"))
    assert (event.name, event.country, event.status, event.authors) == ("Pokhara", "NP", "unverified", 1)
    assert (event.start, event.cell, event.deaths) == (START + HOUR, "2838_6335", 4)
    assert [quote.what for quote in event.quotes] == ["deaths", "closure"]
    assert sum(reason.weight for reason in event.reasons) == pytest.approx(
        np.log(event.confidence / (1 - event.confidence)), abs=0.01
    )


def test_incidents_apart_in_place_or_time_are_two_events():
    found = events(
        post(0, BURIED),
        post(1, "Mudslide closes the highway near Shimla"),
        post(20, "Rescuers dig through the Pokhara landslide"),
        post(24 * 20, "New landslide hits a school in Pokhara"),
    )
    assert sizes(found) == [("Pokhara", 2), ("Shimla", 1), ("Pokhara", 1)]


def test_a_country_only_event_keeps_its_id_when_a_finer_place_comes():
    stream = Stream().run(post(0, "Landslide kills 6 in Nepal"), post(1, "Deadly landslide strikes Nepal"))
    (vague,) = stream.events
    (fine,) = stream.run(post(3, BURIED), post(4, "Nepal landslide toll rises to 9")).events
    assert (vague.kind, fine.name, fine.post_count, fine.deaths) == ("country", "Pokhara", 4, 9)
    assert (fine.id, fine.start) == (vague.id, vague.start) and fine.radius_km <= 30 < vague.radius_km


def test_a_vague_event_that_has_run_for_a_week_does_not_claim_a_new_precise_report():
    week = [post(12 * n, f"Nepal landslide toll rises to {n + 5}, officials say") for n in range(14)]
    assert sizes(events(post(-1, "Landslide kills 4 in Nepal"), *week[:13], post(170, BURIED))) == [
        ("Nepal", 14),
        ("Pokhara", 1),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Heavy rain may trigger landslides in Pokhara, Nepal",
        "Five years ago a landslide killed 30 in Pokhara, Nepal",
        "Concert for landslide victims in Pokhara, Nepal",
        "Landslide buries a village",
        "Landslides hit Asia",
        "January's mudslide in Pokhara, Nepal killed 20",
        "Pokhara highway reopens 14 months after the landslide that killed 20",
        "No landslide in Pokhara, the video is fake",
    ],
)
def test_what_opens_nothing(text):
    assert events(*(post(hour, f"{text} {'!?'[hour % 2]} {'abcdef'[hour] * 3}") for hour in range(6))) == []


def test_where_people_look_back_only_a_fresh_report_opens_an_event():
    recalled = ["A year after the mudslide in Freetown", "Sierra Leone marks the anniversary of its landslide"]
    talk = post(30, "The mudslide in Freetown destroyed so many lives")
    assert sizes(events(talk)) == [("Freetown", 1)]
    stream = Stream().run(*(post(n, text) for n, text in enumerate(recalled)), talk)
    assert stream.events == []
    assert sizes(stream.run(post(40, "Landslide buries homes in Freetown")).events) == [("Freetown", 1)]


def test_an_old_headline_opens_nothing_when_it_comes_round_again():
    again = [post(24 * day, f"RT @bot: {BURIED} https://example.org/{day}") for day in (10, 11, 40, 400)]
    assert sizes(events(post(0, BURIED), *again)) == [("Pokhara", 1)]


def test_a_warning_does_not_start_the_event_that_follows_it():
    (event,) = events(post(0, "Landslide warning for Pokhara, Nepal"), post(5, BURIED))
    assert (event.start, event.post_count) == (START + 5 * HOUR, 1)


def test_confidence_counts_witnesses_and_not_copies():
    texts = [BURIED, "Hillside collapsed in Pokhara just now", "Mud has swept through our street in Pokhara"]
    (one,) = events(post(0, BURIED, author="a"))
    (copied,) = events(*(post(n / 100, BURIED, author=f"a{n}") for n in range(50)))
    (one_account,) = events(*(post(n, text, author="a") for n, text in enumerate(texts)))
    (three,) = events(*(post(n, text, author=f"a{n}") for n, text in enumerate(texts)))
    assert one.confidence == copied.confidence == one_account.confidence < three.confidence
    assert (copied.post_count, copied.texts, copied.authors, three.texts) == (50, 1, 50, 3)


def test_a_doubtful_post_is_a_lead_until_others_bear_it_out():
    stream = Stream().run(post(0, "Landslide in Pokhara", score=0.52))
    ledger = ledger_of(stream.batches)
    assert (ledger.events, sizes(ledger.leads)) == ([], [("Pokhara", 1)])
    (event,) = stream.run(post(1, "So a landslide near Pokhara", score=0.6), post(2, BURIED)).events
    assert (event.id, event.post_count) == (ledger.leads[0].id, 3)


@pytest.mark.parametrize(
    "text",
    [
        "Just drove past a huge landslide outside Pokhara, rocks all over the road",
        "Highway 12 is closed at Morton, Washington due to a rockslide. Use the detour.",
    ],
)
def test_one_clear_report_from_a_witness_or_a_road_authority_is_an_event(text):
    assert len(events(post(0, text))) == 1


def test_copies_that_differ_by_a_hashtag_are_one_report():
    tags = [*(f"#tag{n}" for n in range(497)), "#Paris", "#Kenya #news", "#London"]
    (one,) = events(post(0, "Mudslide buries homes in Pokhara"))
    (many,) = events(*(post(n / 100, f"Mudslide buries homes in Pokhara {tag}") for n, tag in enumerate(tags)))
    assert (many.post_count, many.texts, many.confidence) == (500, 1, one.confidence)


def test_a_hashtag_that_is_the_place_makes_another_text():
    found = events(*(post(0, f"A landslide has blocked the main road near #{town}") for town in ("Pokhara", "Shimla")))
    assert sorted(sizes(found)) == [("Pokhara", 1), ("Shimla", 1)]


def test_another_landslide_in_the_next_town_is_another_event():
    found = events(
        post(0, "Landslide in Bello, Colombia kills 3"),
        post(2, "Another landslide, this time in Envigado, kills 8"),
        post(4, "Envigado landslide: 9 dead"),
        post(5, "Rescuers still digging at the Bello landslide, Antioquia"),
    )
    assert [(event.name, event.deaths, event.post_count) for event in found] == [("Bello", 3, 2), ("Envigado", 9, 2)]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Landslides kill 3 in Pokhara and 8 in Shimla", [("Pokhara", 3), ("Shimla", 8)]),
        ("Landslide kills 2 in Shimla; mudslide closes the road at Gangtok", [("Gangtok", None), ("Shimla", 2)]),
        (
            "Landslides hit Bergen, Trondheim and Stavanger",
            [("Bergen", None), ("Stavanger", None), ("Trondheim", None)],
        ),
        ("Landslides today\nPokhara: 3 dead\nShimla: 3 dead", [("Pokhara", 3), ("Shimla", 3)]),
        ("Landslide deaths reach 9. Pokhara - 4, Shimla - 5", [("Pokhara", 4), ("Shimla", 5)]),
        (
            "Landslide kills 3 in Pokhara; ferry sinks off Cebu, 12 dead; landslide kills 5 in Shimla",
            [("Pokhara", 3), ("Shimla", 5)],
        ),
        (
            "Landslides kill 3 in Pokhara and 5 in Shimla, say officials in Kathmandu",
            [("Pokhara", 3), ("Shimla", 5)],
        ),
        ("Landslide kills 3 in Pokhara, 20 missing; aid leaves Kathmandu, 2 planes", [("Pokhara", 3)]),
        ("Landslide kills 3 in Pokhara: a mudslide has buried homes, killing 3... #Denver", [("Pokhara", 3)]),
        ("Landslide kills 3 in Pokhara, officials in Kathmandu say", [("Pokhara", 3)]),
    ],
)
def test_a_round_up_gives_each_of_its_incidents(text, wanted):
    found = events(post(0, text))
    assert sorted((event.name, event.deaths) for event in found) == wanted
    assert len({event.id for event in found}) == len(wanted)


def test_a_road_report_gives_each_road_its_place():
    found = events(post(0, "Rockslides have shut Hwy 6 near Tillamook and OR 58 near Oakridge, Oregon"))
    assert sorted((event.name, event.road) for event in found) == [("Oakridge", "OR 58"), ("Tillamook", "Hwy 6")]
    mixed = "Shut: Hwy 6 near Tillamook (mudslide), Hwy 58 near Oakridge (rockslide), Hwy 20 near Burns, Oregon (snow)"
    assert sorted(event.road for event in events(post(0, mixed))) == ["Hwy 58", "Hwy 6"]
    assert len(events(post(0, "Rockslide shuts the road between Hwy 6 at Tillamook and OR 58 at Oakridge"))) == 1


@pytest.mark.parametrize(
    "other",
    [
        "Rockslide shuts Highway 7 at Golden, Colorado",
        "Mudslide kills 6 somewhere in the United States",
    ],
)
def test_a_report_that_shares_only_the_neighbourhood_or_the_country_does_not_join(other):
    first, second = Stream().run(post(0, "Mudslide closes Highway 36 in Boulder"), post(30, other)).rows
    assert first["event"] != second["event"]


def test_a_post_without_a_place_joins_by_its_road_and_words():
    texts = "Mudslide closes Highway 36 at the reservoir in Boulder, Colorado", "Highway 36 mudslide: reservoir detour"
    assert sizes(events(*(post(n, text) for n, text in enumerate(texts)))) == [("Boulder", 2)]


def test_a_stray_mention_neither_moves_nor_sharpens_what_many_posts_say():
    many = [post(n / 10, f"Colombia landslide: rescuers reach house {n} of the buried") for n in range(89)]
    strays = [post(1, "Landslide hits Colombia, Bogotá says"), post(2, "Bogotá sends help after the landslide struck")]
    assert sizes(events(*many, *strays)) == [("Colombia", 91)]


@pytest.mark.parametrize(
    ("figures", "deaths"),
    [
        (["kills 19", "leaves 19 dead", ": 19 killed", "kills 5,000"], 19),
        (["kills 19", "leaves 19 dead", ": 19 killed", "toll rises to 5,000"], 19),
        (["kills 19", "leaves 19 dead", ": 19 killed", "kills 120"], 19),
        (["kills 19", "leaves 19 dead", ": 19 killed", "toll rises to 120"], 120),
        (["kills 19", "toll rises to 120", "leaves 19 dead", ": 19 killed"], 19),
        (["kills 3", "toll rises to 7", "toll now 12", "kills 3 people, say police"], 12),
        (["kills 60", "leaves 60 dead", "toll revised down to 41, not 60", ": 60 killed"], 41),
        (["kills 30", "toll at 31", ": 33 dead", *(f"killed a {who}" for who in ("boy", "girl", "man", "farmer"))], 33),
        (["kills 4", "follows the earthquake that killed 800"], 4),
        (["kills 4", "follows the earthquake that killed 70", "has killed 75"], 4),
        (
            [
                "kills 4",
                "kills 71",
                *(f"follows the {x} that killed 70" for x in ("quake", "tremor")),
                "leaves 75 dead",
            ],
            4,
        ),
        (["kills 30", "follows the typhoon that killed 32", "leaves 30 dead"], 30),
        (["kills 6", "follows the typhoon that killed five"], 6),
        (["kills 12", *(f"yields {some} more bodies" for some in ("two", "three", "four"))], 12),
    ],
)
def test_the_toll_is_the_latest_that_is_credible(figures, deaths):
    posts = [post(n, f"Pokhara landslide {figure}") for n, figure in enumerate(figures)]
    (event,) = events(*posts)
    (source,) = (source.posts for source in event.sources if source.fact == "deaths")
    assert event.deaths == deaths
    assert set(source) == {one["id"] for one in posts if str(deaths) in one["text"]}


@pytest.mark.parametrize(
    ("update", "missing"),
    [
        (": all nine missing found alive", None),
        (": bodies of the nine missing recovered", None),
        (": everyone is accounted for", None),
        (": the nine reported missing have been found alive", None),
        (": missing found alive", None),
        (": two missing farmers found alive", 9),
        (": four still missing", 4),
        (": 14 missing", 14),
        (": 900 missing", 9),
    ],
)
def test_the_missing_follow_the_search(update, missing):
    (event,) = events(post(0, "Pokhara landslide leaves nine missing"), post(12, f"Pokhara landslide{update}"))
    assert event.missing == missing


def test_each_fact_names_the_posts_that_gave_it():
    first = post(8, "Mudslide blocks Highway 4 at km 31 near Pokhara, Nepal")
    second = post(9, "Heavy rain set off the slide in Pokhara yesterday")
    (event,) = events(first, second)
    assert (event.category, event.trigger, event.road, event.marker) == ("mudslide", "downpour", "Highway 4", "km 31")
    assert (event.occurred // DAY, event.occurred_precision) == (START // DAY - 1, "day")
    assert event.region
    given = {source.fact: source.posts for source in event.sources}
    assert given == {"place": (first["id"], second["id"])} | {
        fact: (one["id"],)
        for one, facts in ((first, "category road"), (second, "trigger occurred"))
        for fact in facts.split()
    }


def test_a_pinned_event_keeps_its_place_and_a_vague_one_takes_no_finer_report():
    stream = Stream()
    stream.grouping.pin(7, 28.2, 84.0, 1, "NP", START, START)
    stream.grouping.pin(8, 23.0, -102.0, 900, "MX", START, START)
    near, finer = stream.run(post(1, BURIED), post(2, "Landslide buries a school in Tijuana, 30 dead")).rows
    assert (near["event"], finer["event"] in (7, 8, None)) == (7, False)


def test_later_posts_join_events_that_were_resumed_from_their_rows():
    before, after = Stream().run(post(0, BURIED), post(1, "Mudslide closes the highway near Shimla")), Stream()
    after.grouping.resume(before.batches[0].records["events"])
    (row,) = after.run(post(5, "Rescuers dig through the Pokhara landslide")).rows
    assert row["event"] == before.rows[0]["event"]


def test_a_large_flood_is_one_event_beside_a_small_one_elsewhere():
    pick = random.Random(0)
    towns = ["Calgary", "Canmore, Alberta", "Okotoks", "High River, Alberta", "Medicine Hat, Alberta", "Alberta"]
    words = ["water", "rising", "bridge", "river", "street", "sandbags", "basement", "zoo", "stampede", "downtown"]
    flood = [post(0, "Flood hits Calgary #abflood")]
    for n in range(1, 5000):
        where = f"in {pick.choice(towns[: 1 + n // 100])}" if n % 3 else "from Toronto" if n > 500 and n % 2 else ""
        flood.append(post(n / 50, f"{' '.join(pick.choices(words, k=7))} {where} #abflood"))
    small = [post(50 + n, f"Sylhet, Bangladesh: {' '.join(pick.choices(words, k=7))}") for n in range(10)]
    large, other = events(*flood, *small, topic="flood")
    assert (large.country, other.country, other.post_count) == ("CA", "BD", 10)
    assert large.post_count > 4990 and large.radius_km > 50


def test_two_events_merge_when_a_report_between_them_tells_of_both():
    def at(hours, east):
        where = {0: "tannery footbridge", 0.5: "sawmill culvert", 0.25: "tannery footbridge and sawmill culvert"}[east]
        return post(hours, f"{hours}: landslide blocks the road at the {where}", lat=28.0, lon=84 + east)

    stream = Stream().run(at(0, 0), *(at(n, 0) for n in range(1, 4)), at(4, 0.5))
    first, second = stream.events
    stream.run(*(at(5 + n / 100, 0) for n in range(200)), at(9, 0.25))
    (merged,) = stream.events
    assert (merged.id, merged.merged, merged.post_count) == (first.id, (second.id,), 206)
    assert ledger_of(stream.batches).event(second.id) == merged


def test_news_that_names_the_capital_joins_the_incident_that_has_its_toll():
    found = events(
        post(0, "Landslide buries a wedding party in Pokhara, 23 dead"),
        post(1, "Pokhara landslide: 23 killed as guests danced"),
        post(2, "Kathmandu in shock after a mudslide kills 23"),
        post(3, "Nepal in shock: landslide kills 23 wedding guests"),
    )
    assert sizes(found) == [("Pokhara", 4)]


def test_events_follow_later_answers():
    missed, wrong = post(0, BURIED, score=0.1), post(1, "Landslide hits the polls in Shimla")
    stream = Stream().run(missed, wrong)
    assert sizes(stream.events) == [("Shimla", 1)]
    assert sizes(stream.run(lesson(missed, True), lesson(wrong, False)).events) == [("Pokhara", 1)]
    assert sizes(stream.run(lesson(missed, False), lesson(wrong, True)).events) == [("Shimla", 1)]


def test_late_posts_join_their_event_and_a_backfill_opens_its_own():
    stream = Stream().run(post(10, BURIED), post(500, "Mudslide closes the highway near Shimla"))
    first = stream.events[0]
    old, joined, _ = stream.run(post(8, "A hill collapsed in Pokhara"), post(-5000, BURIED)).events
    assert (joined.id, joined.start, joined.post_count) == (first.id, START + 8 * HOUR, 2)
    assert (old.name, old.start) == ("Pokhara", START - 5000 * HOUR)


def test_the_state_stops_growing_and_holds_no_words():
    def far_apart(first):
        numbers = range(first, first + MOST_EVENTS)
        return [
            post(n * 100, f"Zanzibarian hill {n + 3000} buried", lat=n % 60, lon=n % 170, author="quentin")
            for n in numbers
        ]

    stream = Stream().run(*far_apart(0), *far_apart(MOST_EVENTS))
    state = stream.grouping.save()
    assert len(state["events"]) == MOST_EVENTS and len({row["event"] for row in stream.rows}) == 2 * MOST_EVENTS
    assert not any(
        word in pack(state).lower() + repr(stream.rows).lower().encode() for word in (b"zanzibarian", b"quentin")
    )


_TEXTS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["Landslide kills 3", "Road closed", "Landslide warning", "Aid for victims", "A year ago, mud"]),
    st.sampled_from(["in Pokhara", "in Nepal", "in Kathmandu", "near Shimla", "in India", ""]),
    st.sampled_from(["#seti", "#seti gorge", "teesta bridge", ""]),
)
_POSTS = st.lists(st.tuples(st.integers(0, 300), _TEXTS, st.sampled_from([0.1, 0.55, 0.9])), min_size=1, max_size=30)


@settings(max_examples=20)
@given(_POSTS, st.sets(st.integers(0, 300), max_size=4))
def test_cutting_saving_and_restoring_change_nothing(drawn, cuts):
    posts = [post(*one) for one in drawn]
    whole, cut = Stream().run(*posts), Stream()
    edges = [START + hours * HOUR for hours in (0, *sorted(cuts), 301)]
    for part in filter(None, ([p for p in posts if low <= p["time"] < high] for low, high in pairwise(edges))):
        saved, cut.grouping = pack(cut.grouping.save()), Grouping(cut.settings.topic)
        cut.grouping.restore(unpack(saved))
        cut.run(*part)
    assert (cut.rows, cut.events) == (whole.rows, whole.events)


@settings(max_examples=20)
@given(_POSTS)
def test_each_counted_post_is_in_one_event_at_most_which_starts_with_its_first(drawn):
    posts = [post(*one) for one in drawn]
    stream = Stream().run(*posts)
    ledger, seen = ledger_of(stream.batches), []
    assert sorted(row["id"] for row in stream.rows) == sorted(p["id"] for p in posts if p["score"] >= 0.5)
    for event in ledger.events:
        own = ledger.posts([event.id])[event.id].to_pylist()
        assert (event.start, event.end, event.post_count) == (own[0]["time"], own[-1]["time"], len(own))
        assert own[0]["role"] in ("report", "follow-up") and event.name in {row["place"] for row in own}
        seen += [row["id"] for row in own]
    assert len(seen) == len(set(seen))


def test_witnesses_do_not_make_up_for_a_guessed_place():
    wordings = ("closes the road in", "buries two cars in", "hits a school in", "damages the water works in")
    [sure], [guess] = (
        events(*(post(n, f"Mudslide {words} {town}") for n, words in enumerate(wordings)))
        for town in ("Pokhara", "Charleston")
    )
    assert guess.texts == sure.texts == 4
    assert guess.confidence < 0.8 < sure.confidence


def test_a_high_toll_that_nobody_repeats_is_doubted():
    [few], [many] = (events(post(0, f"Landslide kills {toll} in Pokhara, Nepal")) for toll in (3, 30))
    assert many.confidence < few.confidence
    assert any("toll would bring more posts" in reason.text for reason in many.reasons)
    assert events(post(0, "Landslide kills 400 in Nepal")) == []


def test_a_tag_of_a_large_event_does_not_take_a_clear_report_from_abroad():
    large = [post(n / 10, f"Landslide buries house {n} of ward {n + 40} in Pokhara #roundup") for n in range(40)]
    abroad = post(5, "Landslide blocks the highway at Salerno, Campania #roundup")
    assert [name for name, _ in sizes(events(*large, abroad))] == ["Pokhara", "Salerno"]


def test_a_post_about_two_disasters_is_placed_by_the_topics_own():
    text = "An explosion in Denver this morning, and now a landslide buries a village in Pokhara"
    assert sizes(events(post(0, text))) == [("Pokhara", 1)]
    text = "First the typhoon in Manila, then landslides: 4 killed by a landslide at Pokhara"
    assert sizes(events(post(0, text))) == [("Pokhara", 1)]


def test_a_report_with_a_toll_is_clear_even_if_the_classifier_is_unsure():
    assert sizes(events(post(0, "Landslide killed 3 in Pokhara", score=0.55))) == [("Pokhara", 1)]
    assert events(post(0, "Landslide struck in Pokhara", score=0.55)) == []


def test_a_follow_up_opens_an_event_if_it_dates_the_incident_to_the_last_days():
    assert events(post(20, "Highway 99 reopens after rockslide near Squamish", score=0.97)) == []
    (event,) = events(post(20, "Highway 99 reopens after yesterday's rockslide near Squamish", score=0.97))
    assert (event.name, event.occurred // DAY) == ("Squamish", START // DAY - 1)


@pytest.mark.parametrize(
    ("later", "tolls"),
    [("toll rises to 7", (7, None)), ("toll rises to 6", (6, 2)), ("leaves 7 dead and 2 missing", (7, 2))],
)
def test_the_missing_are_not_counted_again_once_as_many_more_are_dead(later, tolls):
    (event,) = events(post(0, "Five dead, two missing in Pokhara landslide"), post(9, f"Pokhara landslide {later}"))
    assert (event.deaths, event.missing) == tolls


def test_a_town_is_the_place_though_more_reports_name_only_its_province():
    words = "rescuers soldiers neighbours volunteers doctors engineers police dogs".split()
    wide = [post(n, f"Landslide buries homes in Benguet: {word} at work") for n, word in enumerate(words)]
    (event,) = events(*wide, post(9, "Homes buried by landslide in Buguias, Benguet"))
    assert event.name == "Buguias"


@pytest.mark.parametrize(("hour", "deaths"), [(0, None), (9, 200)])
def test_a_high_toll_that_no_later_report_repeats_is_dropped(hour, deaths):
    words = "rescuers soldiers neighbours volunteers doctors engineers".split()
    others = [post(n + 1, f"Landslide blocks a road in Pokhara: {word} at work") for n, word in enumerate(words)]
    (event,) = events(*sorted([*others, post(hour, "Landslide kills 200 in Pokhara")], key=lambda one: one["time"]))
    assert event.deaths == deaths


def test_a_stray_report_does_not_carry_an_event_off_to_the_next_incident():
    towns = "Baguio", "La Trinidad", "Itogon", "Tuba"
    first = [
        post(n, f"Landslide buries {n + 2} huts of the Acme gold mine in {town}, Benguet")
        for n, town in enumerate(towns)
    ]
    stray = post(5, "Rescuers from Dagupan, Pangasinan dig at the Acme gold mine landslide")
    found = events(*first, stray, post(6, "Mudslide closes a street in Alaminos, Pangasinan"))
    assert [event.post_count for event in found] == [5, 1]


def test_a_toll_from_afar_joins_the_event_whose_missing_it_counts():
    first, later = "10 missing after mudslide in Longnan, Gansu", "Death toll from China mudslide rises to 13"
    (event,) = events(post(0, first), post(20, later))
    assert (event.post_count, event.deaths) == (2, 13)


@pytest.mark.parametrize(
    "text", ["Mudslide on Hwy 33 near Ojai, use caution", "Mudslide on Hwy 199 outside Grants Pass"]
)
def test_advice_to_drivers_and_words_in_names_leave_a_report_a_report(text):
    assert len(events(post(0, text, score=0.97))) == 1


def test_a_disaster_that_has_gone_quiet_does_not_draw_in_the_countrys_next_incident():
    words = "rescuers soldiers neighbours volunteers doctors engineers police dogs".split()
    first = [post(n / 4, f"{words[n % 8]} {words[n // 8]} at {n} Pokhara landslide, 13 dead") for n in range(40)]
    later = [post(96, "A landslide killed 3 in Nepal"), post(98, "Landslide kills 3 in Ilam, Nepal")]
    assert sizes(events(post(-1, BURIED), *first, *later)) == [("Pokhara", 41), ("Ilām", 2)]


def test_a_busy_event_takes_a_report_that_names_only_its_country():
    texts = ["Diggers reach the {}", "Army joins search after {}", "{} cuts off two wards", "Shelter opens after {}"]
    busy = [post(n, f"{text.format('landslide')} in Pokhara") for n, text in enumerate(texts * 2, 1)]
    (event,) = events(post(0, BURIED), *busy, post(16, "Dozens feared dead as mudslide strikes Nepal"))
    assert event.post_count == 10


def test_loose_talk_of_a_country_days_before_does_not_date_its_incident():
    talk = post(0, "Earthquakes, landslides, floods: everything has hit Nepal", score=0.55)
    (event,) = events(talk, post(40, "Landslide hit a village in Nepal"), post(42, BURIED))
    assert (event.name, event.start) == ("Pokhara", START + 40 * HOUR)


@pytest.mark.parametrize(
    ("topic", "hazard", "posts"), [("earthquake", "Earthquake", [2]), ("landslide", "Landslide", [1, 1])]
)
def test_a_border_parts_two_reports_only_beyond_the_hazards_reach(topic, hazard, posts):
    first, second = post(0, f"{hazard} hits Rijeka, Croatia"), post(0.1, f"{hazard} hits Slovenia, homes damaged")
    assert [event.post_count for event in events(first, second, topic=topic)] == posts


def test_a_growing_earthquake_absorbs_the_event_of_the_country_next_door():
    words = "rescuers soldiers neighbours volunteers doctors engineers police dogs".split()
    first = [post(0, "Earthquake cracks walls in Durrës, Albania"), post(0.01, "Earthquake topples chimneys in Kosovo")]
    more = [post(0.1, f"{words[n % 8]} {words[n // 8]} at {n} Durrës homes hit by the earthquake") for n in range(40)]
    stream = Stream("earthquake").run(*first, *more)
    assert len(stream.events) == 2
    assert sizes(stream.run(post(1, "Kosovo counts chimneys that the earthquake hit")).events) == [("Durrës", 43)]


@pytest.mark.parametrize(
    ("second", "count"),
    [
        ("Mudslide closes Highway 4 in Murphys, California", 2),
        ("In a separate incident, police said a mudslide hit homes in Murphys, California", 2),
        ("Mudslide closes Highway 49 in Murphys, California", 1),
    ],
)
def test_another_road_or_a_separate_incident_in_the_next_town_is_another_event(second, count):
    assert len(events(post(0, "Mudslide closes Highway 49 in Angels Camp, California"), post(1, second))) == count


def test_a_flood_that_closes_two_roads_is_one_event():
    texts = "Flooding closes Highway 49 in Sonora, California", "Flooding closes Highway 4 in Murphys, California"
    assert len(events(*(post(n, text) for n, text in enumerate(texts)), topic="flood")) == 1


@pytest.mark.parametrize(
    ("text", "tolls"),
    [
        ("Two killed in Pokhara landslide yesterday. In 2011, a landslide there killed 40", [2]),
        ("Landslide in Pokhara kills one. The city lost 40 people to landslides ten years ago", [1]),
        ("Landslide hits Pokhara school this morning, on the slope where a man died in 2011", [None]),
        ("Landslide kills 40 in Pokhara: 40 people died in the landslide ten years ago", []),
        ("Pokhara mourns today the 40 killed by its landslide, ten years ago", []),
        ("Pokhara highway is open again after a landslide blocked it for five months", []),
        ("Coroner says a leak caused the Pokhara landslide that killed four", []),
    ],
)
def test_news_that_recalls_an_old_incident_opens_an_event_but_the_old_one_does_not(text, tolls):
    assert [event.deaths for event in events(post(0, text))] == tolls


def test_neighbouring_districts_of_a_round_up_are_two_events():
    found = events(post(0, "Landslides kill 4 in Kaski and 2 in Syangja, Nepal"))
    assert sorted((event.name, event.deaths) for event in found) == [("Kaski", 4), ("Syangja", 2)]


@pytest.mark.parametrize(("update", "deaths"), [("death toll rises to 21", 21), ("kills 21", 5)])
def test_a_toll_that_has_risen_joins_its_event_though_it_names_only_the_country(update, deaths):
    first = post(0, "Five killed in Mbale landslide")
    (event,) = (event for event in events(first, post(20, f"Uganda landslide {update}")) if event.name == "Mbale")
    assert event.deaths == deaths


def test_a_road_that_stays_shut_opens_no_second_event():
    later = post(100, "Ojai shops struggle as mudslide keeps Highway 33 closed")
    assert sizes(events(post(0, "Mudslide closes Highway 33 near Ojai"), later)) == [("Ojai", 2)]


@pytest.mark.parametrize(("days_before", "deaths"), [(0, 9), (60, 6)])
def test_a_toll_given_weeks_later_counts_if_its_date_is_the_events(days_before, deaths):
    first = post(8, "Landslide kills 6 in Pokhara")
    day = datetime.fromtimestamp(first["time"] / 1000, UTC) - timedelta(days=days_before)
    talk = [post(8 + 24 * n, f"Pokhara landslide: {word}") for n, word in enumerate(("aid comes", "crews dig") * 8, 1)]
    late = post(8 + 24 * 17, f"Toll of the {day:%B} {day.day} landslide in Pokhara rises to 9")
    assert events(first, *talk, late)[0].deaths == deaths


def test_a_post_whose_id_is_also_its_key_opens_an_event():
    assert sizes(events(post(0, BURIED, id="k"))) == [("Pokhara", 1)]


def test_a_lone_high_toll_that_later_reports_pass_over_yields_to_a_low_one():
    things = "homes", "a school", "a market", "a clinic", "farms"
    later = [post(2 + n, f"Pokhara landslide damaged {thing}") for n, thing in enumerate(things)]
    (event,) = events(post(0, "Landslide kills 4 in Pokhara"), post(1, "Pokhara landslide killed 70"), *later)
    assert event.deaths == 4


@pytest.mark.parametrize(
    "text",
    [
        "Morning news. Landslide kills 5 in Pokhara. 12 killed at a rally in Nairobi",
        "Morning news: 12 killed at a rally in Nairobi. Landslide kills 5 in Pokhara",
    ],
)
def test_another_countrys_headline_in_a_digest_is_no_landslide(text):
    assert [(event.name, event.deaths) for event in events(post(0, text))] == [("Pokhara", 5)]


def test_an_undated_aftermath_is_known_only_to_the_week():
    aftermath = post(0, "Aid reaches the victims of the landslide that destroyed homes in Pokhara", score=0.98)
    assert [event.occurred_precision for event in events(aftermath)] == ["week"]
    assert [event.occurred_precision for event in events(aftermath, post(1, BURIED))] == ["day"]
