"""Reports that name only a state or a country, and what ties them to others."""

import pytest

from tests.events.streams import Stream, events, post, sizes

RUNNING = [
    post(0, "Landslide kills 7 quarrymen in Turkey"),
    post(7, "Seven quarrymen dead after a landslide in Turkey, governor says"),
    post(15, "Turkey landslide: all 7 quarrymen were killed at once, rescuers say"),
    post(22, "Rescuers finish at the Turkey landslide that killed seven quarrymen"),
]


def test_a_days_old_vague_event_lends_its_toll_to_no_unrelated_precise_report():
    found = events(*RUNNING, post(26, "Landslide blocks the tram line in Trabzon"))
    assert [(event.name, event.deaths) for event in found] == [("Turkey", 7), ("Trabzon", None)]


@pytest.mark.parametrize("text", ["Landslide in Trabzon kills 7", "Landslide hit quarrymen in Trabzon"])
def test_a_toll_or_a_word_in_common_still_sharpens_it(text):
    assert sizes(events(*RUNNING, post(26, text))) == [("Trabzon", 5)]


def test_a_countrys_dead_are_not_laid_to_a_harmless_slide_in_it():
    texts = "Landslide blocks the road in Pokhara", "Pokhara landslide hit a shed", "Shops shut by a Pokhara landslide"
    found = events(*(post(n / 2, text) for n, text in enumerate(texts)), post(2, "Landslide kills 11 in Nepal"))
    assert [(event.name, event.deaths) for event in found] == [("Pokhara", None), ("Nepal", 11)]


def test_a_report_with_both_the_place_and_the_toll_shows_them_to_be_one():
    first = post(0, "Landslide buries homes in Pokhara"), post(2, "Landslide kills 11 in Nepal")
    (event,) = events(*first, post(3, "Eleven killed by the landslide in Pokhara, Nepal"))
    assert (event.name, event.deaths, event.post_count) == ("Pokhara", 11, 3)


def test_two_stories_of_one_large_country_are_two_incidents():
    stream = Stream().run(post(0, "Landslide kills 3 in Brazil"), post(30, "Landslide derails a train in Brazil"))
    assert len({row["event"] for row in stream.rows}) == 2


@pytest.mark.parametrize(("cause", "count"), [("Earthquake", 2), ("Heavy rain", 1)])
def test_a_quakes_slides_are_not_a_storms(cause, count):
    stream = Stream().run(
        post(0, "Cyclone triggers landslides in Taiwan"), post(5, f"{cause} sets off landslides in Taiwan")
    )
    assert len({row["event"] for row in stream.rows}) == count


def test_news_of_deaths_is_listed_though_it_names_only_a_large_country():
    texts = "Landslide kills 8 in Peru", "Eight dead as a mudslide hits a village in Peru"
    assert sizes(events(*(post(hour, text, score=0.98) for hour, text in enumerate(texts)))) == [("Peru", 2)]


def test_what_many_report_is_listed_however_wide_its_place():
    things = "homes", "a school", "a market", "a clinic", "farms", "a church"
    many = [post(n, f"Landslide buries {thing} in Indonesia") for n, thing in enumerate(things)]
    (event,) = events(*many)
    assert (event.name, event.post_count) == ("Indonesia", 6) and event.confidence < 0.4


STORY = "Landslide sweeps away a ferry landing and two sheds in"


def test_a_fuller_copy_of_a_story_gives_the_event_its_place():
    (event,) = events(post(0, f"{STORY} Nepal"), post(1, f"{STORY} Nepal: officials in Pokhara said"))
    assert (event.name, event.texts) == ("Pokhara", 1)


def test_a_copy_that_names_the_state_corrects_a_namesake():
    story = "Rockslide closes a busy commuter road in Greene County this morning"
    (event,) = events(post(0, story, score=0.98), post(1, f"{story} #Tennessee", score=0.98))
    assert (event.name, event.region, event.post_count) == ("Greene County", "Tennessee", 2)


def test_a_vague_aftermath_does_not_wipe_out_the_precise_reports_before_it():
    stream = Stream().run(
        post(0, "Landslide in Trabzon, by the stadium", score=0.98),
        post(30, "Aid reaches victims of the stadium landslide that hit Turkey", score=0.98),
    )
    assert sizes(stream.events) == [("Trabzon", 2)]


def test_a_busy_event_takes_a_post_that_names_it_after_a_far_address():
    busy = [post(n / 9, f"Flood hits wharf {n} of Brisbane, Queensland") for n in range(25)]
    tagged = post(3, "Crews in Denver, Colorado watch as floods hit a wharf of Queensland")
    assert sizes(events(*busy, tagged, topic="flood")) == [("Brisbane", 26)]


def test_a_count_of_separate_slides_is_no_further_event():
    later = post(2, "Three separate landslides hit Envigado, Colombia")
    found = events(post(0, "Landslide buries homes in Medellín"), later)
    assert [event.post_count for event in found] == [2]
