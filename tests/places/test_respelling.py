"""Names that are spelt a little otherwise than in the gazetteer."""

import pytest

from slipwatch.model.places import locate_texts


def places(gazetteer, text):
    return locate_texts(gazetteer, [text])[0].as_py()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Landslide in Darjeelling kills 3", "Dārjiling"),
        ("Landslide near Mussorie", "Mussoorie"),
        ("Landslide near Guwahathi", "Guwahati"),
        ("Landslide near Pitoragarh", "Pithorāgarh"),
        ("Landslide near Nainetal, Uttarakhand", "Naini Tāl"),
        ("Landslide near Kalimpnog", "Kālimpong"),
        ("Landslides in the Uttarakhands", "Uttarakhand"),
    ],
)
def test_a_name_is_found_after_one_slip(gazetteer, text, name):
    first = places(gazetteer, text)[0]
    assert first["name"] == name
    assert first["text"] in text


@pytest.mark.parametrize(
    "text",
    [
        "A song by Mariela, Fernandes and Okonkwa",
        "Guwahathi sang last night",
        "landslide near guwahathi",
        "Landslide near Guwehathi",
        "Landslide near Limaa",
    ],
)
def test_no_name_is_made_of_a_word_that_nothing_frames_or_that_is_too_far_off(gazetteer, text):
    assert [place for place in places(gazetteer, text) if place["chance"] > 0.5] == []


def test_the_posts_other_places_bear_a_respelling_out_or_rule_it_out(gazetteer):
    alone, borne_out = (places(gazetteer, f"Slide near Mussorie{more}")[0] for more in ("", ", Uttarakhand"))
    assert alone["chance"] < 0.8 < borne_out["chance"]
    assert [place["name"] for place in places(gazetteer, "Slide near Mussorie, Peru")] == ["Peru"]
