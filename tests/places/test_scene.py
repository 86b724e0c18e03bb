"""Which place an invented report is put at, and how sure that is."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slipwatch.model import geo
from slipwatch.model.places import locate, locate_texts
from slipwatch.model.places.bearings import read_bearings
from slipwatch.model.records import HOUR


def places(gazetteer, text):
    return locate_texts(gazetteer, [text])[0].as_py()


def km_from(place, lat, lon):
    return geo.distance_km(place["lat"], place["lon"], lat, lon)


@pytest.mark.parametrize(
    ("text", "name", "region"),
    [
        ("Rockfall in Rome, Ga.", "Rome", "Georgia"),
        ("Slide in Berlin, NH overnight", "Berlin", "New Hampshire"),
        ("Road shut in Calais, Me.", "Calais", "Maine"),
        ("Road shut at Hamilton, MT due to a rockslide", "Hamilton", "Montana"),
        ("Mud over the road in Paris #tnwx", "Paris", "Tennessee"),
        ("Rocks on the road in Burlington, says @VermontRoads", "Burlington", "Vermont"),
        ("Slide near Franklin in Pendleton County", "Franklin", "West Virginia"),
        ("Debris flow at Oxford [Pocahontas Co, WV]", "Pocahontas County", "West Virginia"),
        ("Slip at Qwelmfoot, Washington", "Washington", "Washington"),
        ("Mudslide in Jayuya, PR", "Jayuya", "Jayuya"),
        ("Landslide on Dublin Road in Asheville", "Asheville", "North Carolina"),
        ("Landslide on the Shimla-Chandigarh highway at Solan", "Solan", "Himachal Pradesh"),
        ("Landslide hits Taplejung - Boston Globe", "Taplejung", "Koshi"),
        ("Trabzon'un Maçka ilçesinde heyelan", "Maçka", "Trabzon"),
        ("Hillside gives way in Oaxaca #chicago", "Oaxaca", "Oaxaca"),
        ("Landslides in Bhutan After Storms, two hurt #Denver #CO", "Bhutan", ""),
        ("Houston Crews Join the Bhutan Landslide Search", "Bhutan", ""),
        ("#Lima #Cusco #Peru Bhutan village buried", "Bhutan", ""),
        ("Slips across Jammu &amp; Kashmir", "Jammu and Kashmir", "Jammu and Kashmir"),
        ("J&K: highway shut by falling rocks", "Jammu and Kashmir", "Jammu and Kashmir"),
        ("Rain loosens slopes in Trinidad & Tobago", "Trinidad and Tobago", ""),
        ("Four buried in N Sumatra", "North Sumatra", "North Sumatra"),
        ("Homes lost in W. Java", "West Java", "West Java"),
        ("Slopes fail on the country's Java island", "Java", ""),
        ("Rockfall shuts a tunnel in Hordaland", "Hordaland", "Vestland"),
        ("Road shut in North Wales", "North Wales", "Wales"),
        ("Road shut in Sussex", "Sussex", "England"),
        ("Landslip shuts a lane in Durham", "Durham", "England"),
        ("Rocks on the A171 at Whitby", "Whitby", "England"),
        ("Road shut in Durham", "Durham", "North Carolina"),
        ("Rocks block the Coonoor-Mettupalayam road", "Coonoor", "Tamil Nadu"),
        ("ASTORIA, Ore. (AP) -- Rocks have closed a road", "Astoria", "Oregon"),
        ("Red Mtn Pass is shut", "Red Mountain Pass", "Colorado"),
        ("Mudslide blocks Coonoor road", "Coonoor", "Tamil Nadu"),
        ("Rocks on OR 22 at Detroit", "Detroit", "Oregon"),
        ("Rocks on the road in Lebanon #nhtraffic", "Lebanon", "New Hampshire"),
        ("Rocks on the parkway at Asheville #scwx #gawx", "Asheville", "North Carolina"),
        ("Landslide blocks NH 10 near Rangpo", "Rangpo", "Sikkim"),
        ("Rocks on #BCHwy1 at Golden", "Golden", "British Columbia"),
        ("At 4 PM, 3 N Bend [Deschutes Co, OR] reports rocks", "5 km N of Bend", "Oregon"),
        ("At 4 PM, 3 S Portland [Multnomah Co, OR] reports rocks", "5 km S of Portland", "Oregon"),
        ("Rocks close a road in Quezon province", "Quezon", "Calabarzon"),
        ("Chicago volunteers help after Montana floods", "Montana", "Montana"),
        ("Hanoi, Oct. 3 (VNA) A tourist has died in Nepal", "Nepal", ""),
        ("#Sydney Landslides kill 4 in Bhutan", "Bhutan", ""),
        ("Deslizamento num bairro do município de Nova Lima", "Nova Lima", "Minas Gerais"),
        ("Mudslide in Oklahoma", "Oklahoma", "Oklahoma"),
        ("Flood in New York", "New York City", "New York"),
        ("Un deslave deja daños en Panamá", "Panama", ""),
        ("Join us IN 1 HOUR to raise money for #Nepal", "Nepal", ""),
        ("Dua orang tewas akibat longsor di Yogyakarta", "Yogyakarta", "Yogyakarta"),
        ("Mudslide Shuts Letcher County Road", "Letcher County", "Kentucky"),
        ("Hill collapses in Chittagong", "Chattogram", "Chittagong"),
        ("Landslide in Hilo shuts the highway", "Hilo", "Hawaii"),
        ("Toll Rises in Bhutan - Voice of America", "Bhutan", ""),
        ("Taipei, Taiwan on alert as the storm sets off landslides in the Philippines", "Philippines", ""),
    ],
)
def test_the_names_of_a_post_settle_each_other(gazetteer, text, name, region):
    first = places(gazetteer, text)[0]
    assert (first["name"], first["region"]) == (name, region)


@pytest.mark.parametrize("text", ["Skamania County Campground Emptied", "Rain Floods Ulhasnagar Slums"])
def test_a_headlines_capitals_cast_no_doubt_on_a_name(gazetteer, text):
    assert places(gazetteer, text)[0]["chance"] > 0.75


@pytest.mark.parametrize(
    ("with_hazard", "without"),
    [("Frana nel comune di Bobbio", "Festa nel comune di Bobbio"), ("Glarus: Murgang im Tal", "Glarus: Markt im Tal")],
)
def test_a_name_that_is_tied_to_the_hazard_is_surer(gazetteer, with_hazard, without):
    doubted = max((place["chance"] for place in places(gazetteer, without)), default=0)
    assert places(gazetteer, with_hazard)[0]["chance"] > doubted


@pytest.mark.parametrize(
    "text",
    [
        "So much rain #MEWeather",
        "An update from DPWH-CAR on the slide",
        "Hillside collapses onto a school bus - Washington ...",
        "Read more in the Times of India",
        "Mudslide shuts Lisbon Street",
    ],
)
def test_abbreviations_outlets_and_streets_are_no_sure_place(gazetteer, text):
    assert [place for place in places(gazetteer, text) if place["chance"] > 0.5] == []


@pytest.mark.parametrize(
    ("text", "lat", "lon"),
    [
        ("Landslide in Sindhupalchok", 27.9, 85.75),
        ("Bus buried in Dhading", 27.9, 84.9),
        ("Gorkha landslide blocks a river", 28.3, 84.8),
        ("Un deslave sepultó tres casas en Alausí", -2.2, -78.85),
        ("Encosta cede no Guarujá e soterra duas casas", -24.0, -46.26),
        ("longsor di ponorogo pagi ini, 2 orang hilang", -7.87, 111.46),
        ("Frana a Genova", 44.4, 8.94),
        ("Éboulement à Modane : la route est coupée", 45.2, 6.67),
        ("Chute de pierres près de Bourg-Saint-Maurice, route fermée au PR 12", 45.62, 6.77),
        ("Hangrutsch bei Berchtesgaden, die Straße ist gesperrt", 47.63, 13.0),
        ("Hopa'da heyelan nedeniyle yol kapandı", 41.4, 41.43),
        ("芦北町で土砂崩れ", 32.3, 130.5),
        ("彝良县发生滑坡", 27.63, 104.05),
        ("कुल्लू में लैंडस्लाइड से सड़क बंद", 31.96, 77.1),
        ("गुल्मीमा पहिरोले घर पुरियो", 28.08, 83.3),
        ("Pagguho ng lupa sa bayan ng Natonin", 17.11, 121.28),
        ("انزلاق التربة بشفشاون يقطع الطريق", 35.17, -5.27),
    ],
)
def test_a_lone_report_is_placed_in_each_language(gazetteer, text, lat, lon):
    first = places(gazetteer, text)[0]
    assert km_from(first, lat, lon) < 30
    assert first["chance"] > 0.5


def test_a_name_is_not_matched_across_a_space(gazetteer):
    assert [place["name"] for place in places(gazetteer, "대구에서 산불 발생")] == ["Daegu"]


def test_a_town_has_its_district_and_region(gazetteer):
    town = places(gazetteer, "Landslide in Pokhara")[0]
    assert (town["district"], town["country"]) == ("Kaski", "NP")
    assert town["region"] == places(gazetteer, "Landslide in Gorkha district")[0]["region"] != ""


def test_an_ambiguous_name_has_a_lower_chance_until_something_settles_it(gazetteer):
    alone, settled = (places(gazetteer, f"Slide in {text}")[0] for text in ("Salem", "Salem, Oregon"))
    assert alone["chance"] < 0.5 < 0.9 < settled["chance"]


def test_a_dateline_is_less_sure_and_wider(gazetteer):
    dateline, scene = (places(gazetteer, text)[0] for text in ("LIMA (AP) - A slide killed 3", "A slide in Lima"))
    assert dateline["chance"] < 0.6 < scene["chance"]
    assert dateline["radius_km"] > scene["radius_km"]


def test_landslides_favour_the_namesake_in_the_hills(gazetteer):
    posts = pa.table({"time": [0], "text": ["Road closed in Charleston"]})
    usual, hilly = (locate(gazetteer, posts, hazard=hazard)[0].as_py()[0] for hazard in ("", "landslide"))
    assert usual["region"] == "South Carolina"
    assert hilly["region"] == "West Virginia"


def test_memory_learns_that_a_name_is_of_a_village_that_it_lacks(gazetteer):
    def last(*texts):
        return locate(gazetteer, pa.table({"time": [HOUR * n for n in range(len(texts))], "text": texts}))[-1].as_py()

    assert last("Rescuers reach Timaru")[0]["country"] == "NZ"
    assert last(*["Landslide in Timaru, Bhutan"] * 4, "Rescuers reach Timaru") == []


@pytest.mark.parametrize(
    ("phrase", "km", "degrees"),
    [
        ("40 km north of", 40, 0),
        ("25 miles (40 km) to the south-west of the city of", 40, 225),
        ("a 40 km al este de", 40, 90),
        ("40km nördlich von", 40, 0),
        ("40 km barat daya", 40, 225),
        ("at 6 PM, 25 SSE", 40, 157),
    ],
)
def test_a_distance_and_a_direction_move_the_place(gazetteer, phrase, km, degrees):
    town, moved = (places(gazetteer, f"Landslide {words} Pokhara")[0] for words in ("in", phrase))
    assert km_from(moved, *geo.destination(town["lat"], town["lon"], degrees, km)) < 6
    assert moved["name"].startswith("40 km ")
    assert (moved["cell"], moved["district"]) == (geo.cell(moved["lat"], moved["lon"]), "")


def test_a_distance_alone_widens_the_place(gazetteer):
    town, wide = (places(gazetteer, f"Landslide {words} Pokhara")[0] for words in ("in", "60 km from"))
    assert (wide["name"], wide["lat"]) == (town["name"], town["lat"])
    assert wide["radius_km"] > 60


@given(st.lists(st.sampled_from(["12", "3.5", "999", "km", "miles", "north", "SW", "of", "é", "(", "🙂"])))
def test_any_words_before_a_name_give_a_distance_on_the_globe(words):
    (km,) = read_bearings(pa.array([" ".join(words) + " "])).km
    assert 0 <= km < 2000


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("US 550 shut through Ouray County by a mudslide. Detour via Telluride and Dolores", "Ouray County"),
        ("Pokhara-bound bus from Butwal swept off the road in Syangja district", "Syangja"),
        ("Speaking in Bandung, the minister said that Cianjur Regency had lost ten homes", "Kabupaten Cianjur"),
        ("Tremors felt in Quetta and Multan after a strong jolt in Afghanistan", "Afghanistan"),
        ("Traffic diverted at Manali after a landslide, say police of Kullu district", "Manāli"),
        ("Landslide in Genoa sends mud across Liguria", "Genoa"),
    ],
)
def test_a_detour_an_origin_or_a_speakers_town_is_not_the_scene(gazetteer, text, name):
    assert places(gazetteer, text)[0]["name"] == name


def test_a_town_that_only_sends_help_is_doubted(gazetteer):
    sender, scene = (places(gazetteer, f"Pokhara {verb} dogs after the landslide")[0] for verb in ("sends", "needs"))
    assert sender["chance"] < 0.65 < scene["chance"]


@pytest.mark.parametrize("opening", ["", "RT @roads: SHUT - "])
def test_a_states_highway_rules_out_a_small_town_of_another_state(gazetteer, opening):
    assert places(gazetteer, f"{opening}#IDHwy55 at Cripple Creek due to a slide")[0]["name"] == "Idaho"


def test_the_hazard_is_in_the_place_where_it_did_harm(gazetteer):
    assert places(gazetteer, "Officials in Kathmandu say a landslide killed 3 in Gorkha")[0]["name"] == "Gorkha"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Landslide at Sherwood, Chattanooga, Tennessee", "Chattanooga"),
        ("Landslide at Sherwood, near Signal Mountain and Red Bank, Tennessee", "Signal Mountain"),
        ("Landslide at Sewickley, Pittsburgh", "Sewickley"),
    ],
)
def test_a_small_place_leads_its_address_only_if_it_lies_by_the_town(gazetteer, text, name):
    assert places(gazetteer, text)[0]["name"] == name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("OR 22 is shut by a slide in the United States", "Oregon"),
        ("Landslides kill 20 in India #KeralaFloods", "Kerala"),
        ("Landslides kill 20 in Nepal #KeralaFloods", "Nepal"),
        ("@IdahoRoads: a slide has shut a highway in Peru", "Peru"),
    ],
)
def test_a_division_in_a_tag_leads_where_nothing_finer_is_named(gazetteer, text, name):
    assert places(gazetteer, text)[0]["name"] == name


def test_a_name_in_a_handle_is_no_place_by_itself(gazetteer):
    assert places(gazetteer, "@Jane_Kent says the cake was lovely") == []


def test_a_road_is_as_wide_as_it_is_long(gazetteer):
    short, long = (places(gazetteer, f"Rocks block the {ends} road") for ends in ("Almora-Ranikhet", "Pune-Nashik"))
    assert max(place["radius_km"] for place in short) < 60 < min(place["radius_km"] for place in long)


@pytest.mark.parametrize("road", ["Shimla Chandigarh Highway", "Kalka-Solan-Shimla road"])
def test_a_town_on_a_road_goes_before_its_ends(gazetteer, road):
    assert places(gazetteer, f"Landslide shuts the {road} at Kandaghat")[0]["name"] == "Kandaghat"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Slides in Knott, Floyd and Martin counties", {"Knott County", "Floyd County", "Martin County"}),
        ("Mudslides close roads in Wayne and Cabell counties", {"Wayne County", "Cabell County"}),
        ("Mudslides close roads in Seattle and King County", {"Seattle", "King County"}),
    ],
)
def test_a_plural_speaks_for_its_whole_list(gazetteer, text, names):
    assert {place["name"] for place in places(gazetteer, text)} == names


def test_a_lone_name_is_less_sure_the_more_namesakes_it_has(gazetteer):
    unique, shared = (places(gazetteer, f"Landslide in {name}")[0]["chance"] for name in ("Asheville", "Portland"))
    assert shared < 0.8 < 0.9 < unique
