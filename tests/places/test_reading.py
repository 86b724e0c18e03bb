"""What one post, with no memory, is taken to say."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slipwatch.model import geo
from slipwatch.model.places import locate, locate_names, locate_texts, words
from slipwatch.model.places.cues import ROLE_OF
from slipwatch.model.records import PLACE


def places(gazetteer, text, area=None):
    return locate_texts(gazetteer, [text], area)[0].as_py()


def names(found):
    return [f"{place['name']}/{place['country']}" for place in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Landslide near Pokhara", ["Pokhara/NP"]),
        ("Tornado in Paris, Texas", ["Paris/US", "Texas/US"]),
        ("Rockfall near Peru, Vermont", ["Peru/US", "Vermont/US"]),
        ("Floods in Mexico, Texas and Louisiana", ["Mexico/MX", "Texas/US", "Louisiana/US"]),
        ("Flooding near Salem, OR", ["Salem/US", "Oregon/US"]),
        ("Mudslides in Calif. today", ["California/US"]),
        ("Storms cross the U.S. tonight", ["United States/US"]),
        ("Landslide in Georgia near Tbilisi", ["Tbilisi/GE", "Georgia/GE"]),
        ("Derrumbe en MEDELLIN", ["Medellín/CO"]),
        ("Derrumbe en Medelli\u0301n", ["Medellín/CO"]),
        ("mudslide in boone nc", ["Boone/US", "North Carolina/US"]),
        ("slide near nelson bc this morning", ["Nelson/CA", "British Columbia/CA"]),
        ("went to Paris bc it was cheap", ["Paris/FR"]),
        ("Slide at revelstoke, BC", ["Revelstoke/CA", "British Columbia/CA"]),
        ("Flooding in east Chicago", ["Chicago/US"]),
        ("Flooding in East Chicago", ["East Chicago/US"]),
        ("Landslide kills four in Chinaâ€™s southwest", ["China/CN"]),
        ("Peruâ\x80\x99s landslide toll rises", ["Peru/PE"]),
        ("Un derrumbe en Toledo, Ohio deja dos muertos", ["Toledo/US", "Ohio/US"]),
        ("Landslide at the bend, NH 10 near Rangpo shut", ["Rangpo/IN"]),
        ("Rain in Bombay", ["Mumbai/IN"]),
        ("Roads shut in Ft. Myers", ["Fort Myers/US"]),
        ("longsor di garut menimbun rumah", ["Garut/ID"]),
        ("Оползень в Сочи", ["Sochi/RU"]),
        ("四川发生山体滑坡", ["Sichuan/CN"]),
        ("उत्तराखंड में भूस्खलन", ["Uttarakhand/IN"]),
        ("انهيار أرضي في اليمن", ["Yemen/YE"]),
        ("Flooding in Delhi, Iowa", ["Delhi/US", "Iowa/US"]),
        ("Rockfall near Chamonix", ["Chamonix-Mont-Blanc/FR"]),
        ("Landslip in N Yorks", ["North Yorkshire/GB"]),
        ("Landslip in Hants", ["Hampshire/GB"]),
        ("Mudslide in L.A. County", ["Los Angeles County/US"]),
        ("Deslave en el Estado de México", ["México/MX"]),
        ("Deslave en Cd. Juárez", ["Ciudad Juárez/MX"]),
        ("Mudslide in Glenwood Spgs", ["Glenwood Springs/US"]),
        ("Landslide in Coxs Bazar", ["Cox’s Bāzār/BD"]),
        ("#NewZealand", ["New Zealand/NZ"]),
        ("#MogidasCruzes", ["Mogi das Cruzes/BR"]),
        ("#IsleofWight", ["Isle of Wight/GB"]),
        ("#srilanka", ["Sri Lanka/LK"]),
        ("so sad #PrayForNepal", ["Nepal/NP"]),
        ("so sad #prayfornepal", ["Nepal/NP"]),
        ("so sad #peruflood", ["Peru/PE"]),
        ("Nine dead in Indonesian landslide", ["Indonesia/ID"]),
        ("Hurricane Florence nears Virginia", ["Virginia/US"]),
        ("A rockfall has closed the coast road in Nice", ["Nice/FR"]),
        ("Frana a Como, strada chiusa", ["Como/IT"]),
        ("Glissement de terrain à Gap, route coupée", ["Gap/FR"]),
        ("Deslizamento no Pará deixa dois mortos", ["Pará/BR"]),
        ("Longsor di Pati, dua warga tewas", ["Pati/ID"]),
        ("Van'da heyelan nedeniyle yol kapandı", ["Van/TR"]),
        ("Pendik'te heyelan oldu, yol kapandı", ["Pendik/TR"]),
    ],
)
def test_names_are_found(gazetteer, text, expected):
    assert names(places(gazetteer, text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I am reading a nice book about turkey and mobile phones, so let us go",
        "Landslide by Fleetwood Mac is the best song",
        "Obama wins by a landslide, says Michael Jackson",
        "Magnitude 6 in the North East",
        "I love Indonesian food",
        "The road was closed by a landslide in March and again in August",
        "Hubo un derrumbe en Julio que cerró la vía",
        "Korban longsor dirawat di Rumah Sakit sejak pagi",
        "Sentí El Temblor en casa",
        "Ein Erdrutsch im Wald hat den Weg zerstört",
        "read it in The Washington Post",
        "@london_calling https://example.org/Nepal/Kathmandu",
        "Que Dios los bendiga, voy para la casa de mi mamá",
        "今日は天気がいいので公園に行きました",
    ],
)
def test_other_words_are_not(gazetteer, text):
    assert places(gazetteer, text) == []


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Nepal, Nepal, Nepal: landslide near Pokhara", "Pokhara"),
        ("KATHMANDU, Nepal (AP) — A landslide buried homes in Pokhara", "Pokhara"),
        ("Kathmandu, Aug 3 (PTI) A landslide killed eight in western Nepal", "Western Nepal"),
        ("Geneva sends aid after the landslide in Nepal", "Nepal"),
    ],
)
def test_the_scene_comes_first(gazetteer, text, first):
    assert places(gazetteer, text)[0]["name"] == first


def test_a_place_says_how_precise_it_is(gazetteer):
    town, state = places(gazetteer, "Mudslide in Montecito, CALIFORNIA")
    assert (state["text"], state["kind"], town["kind"]) == ("CALIFORNIA", "region", "town")
    assert town["radius_km"] < 25
    assert town["cell"] == geo.cell(town["lat"], town["lon"])
    san_diego = geo.distance_km(state["lat"], state["lon"], 32.72, -117.16)
    assert san_diego < state["radius_km"] < 700


def test_the_area_favours_local_readings_without_hiding_others(gazetteer):
    assert names(places(gazetteer, "Flood in Hyderabad")) == ["Hyderabad/IN"]
    assert names(places(gazetteer, "Flood in Hyderabad", geo.Area(("PK",)))) == ["Hyderabad/PK"]
    assert names(places(gazetteer, "Flood in Paris", geo.Area(("PK",)))) == ["Paris/FR"]


def with_fields(gazetteer, text, **fields):
    """Located among posts without those fields."""
    rows = [{"time": 0, "text": "", **dict.fromkeys(fields)}, {"time": 1, "text": text, **fields}]
    before, found, after = locate(gazetteer, pa.Table.from_pylist([*rows, rows[0]])).to_pylist()
    assert before == after == []
    return found


def test_own_coordinates_lead_and_choose_the_reading(gazetteer):
    point, town = with_fields(gazetteer, "Flood in Portland", lat=43.66, lon=-70.26)
    assert (point["kind"], point["name"], point["lat"], point["cell"]) == ("point", "Portland", 43.66, "3208_2634")
    assert town["lon"] == pytest.approx(-70.26, abs=0.1)


def test_own_coordinates_come_last_in_a_post_about_elsewhere(gazetteer):
    found = with_fields(gazetteer, "Landslide in Nepal", lat=51.5, lon=-0.12)
    assert [(place["kind"], place["country"]) for place in found] == [("country", "NP"), ("point", "GB")]


def test_the_open_sea_is_in_no_country(gazetteer):
    (point,) = with_fields(gazetteer, "rough", lat=-45.0, lon=-130.0)
    assert (point["name"], point["country"]) == ("45.0°S 130.0°W", "")


def test_a_place_tag_leads_only_where_the_text_agrees(gazetteer):
    assert names(with_fields(gazetteer, "road blocked", locations=["Nice"])) == ["Nice/FR"]
    assert names(with_fields(gazetteer, "Landslide in Nepal", locations=["Pokhara"])) == ["Pokhara/NP", "Nepal/NP"]
    assert names(with_fields(gazetteer, "Landslide in Nepal", locations=["Leeds, England"]))[0] == "Nepal/NP"


def test_listed_names_explain_each_other(gazetteer):
    (found,) = locate_names(gazetteer, [["Snohomish", "King", "Pierce"]]).to_pylist()
    assert {place["text"] for place in found} == {"Snohomish", "King", "Pierce"}
    assert all(geo.distance_km(place["lat"], place["lon"], 47.6, -122.3) < 100 for place in found)


pieces = st.sampled_from(
    ["Nepal", "New York", "U.S.", "WA", "四川", "#", "@", "://", " in ", ", ", ".", "_", "\x1f", "😀"]
)


@given(st.lists(st.lists(pieces | st.text(max_size=4)).map("".join), max_size=5))
def test_any_text_gives_valid_places_that_it_spells(gazetteer, texts):
    column = locate_texts(gazetteer, texts)
    column.validate(full=True)
    assert column.type == pa.list_(PLACE)
    for text, found in zip(texts, column.to_pylist(), strict=True):
        assert found == places(gazetteer, text)
        assert all(place["text"] and place["text"] in text and place["radius_km"] > 0 for place in found)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Mudslide closes a road - Las Vegas Sun", []),
        ("Las Vegas Sun reports landslides in northern Philippines", ["Northern Philippines", "Las Vegas"]),
        ("Landslides kill 20 in Nepal #Hawaii", ["Nepal", "Hawaii"]),
        ("Landslide near Pokhara, Nepal, hits La Pinta... https://example.org", ["Pokhara", "Nepal"]),
    ],
)
def test_credits_asides_and_names_cut_short_do_not_place_a_story(gazetteer, text, names):
    assert [place["name"] for place in locate_texts(gazetteer, [text])[0].as_py()] == names


def test_no_two_cues_of_different_roles_are_spelt_alike(gazetteer):
    keys = words.spell(pa.array(ROLE_OF), gazetteer.letters).keys()
    roles = gazetteer.terms[gazetteer.find(keys)]["role"]
    assert [word for (word, role), found in zip(ROLE_OF.items(), roles, strict=True) if role != found] == []
