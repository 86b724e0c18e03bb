"""The word lists of the languages other than English, on invented posts."""

import pytest

from slipwatch.model.facts.dates import UNDATED
from slipwatch.model.reading.stance import STANCES
from tests.events.streams import events, post
from tests.events.test_facts import read
from tests.reading.test_reading import read as read_stance


def stance(text):
    return STANCES[read_stance([text]).stance[0]]


@pytest.mark.parametrize(
    "text",
    [
        "El deslave mató a cinco vacas",
        "Deslizamento mata 14 ovelhas na serra",
        "Un éboulement tue douze chèvres",
        "La frana uccide 9 capre",
        "Steinschlag auf der Alm: sieben Rinder tot",
        "Longsor tewaskan 8 ekor kambing",
        "Anim na baboy, patay sa pagguho ng lupa",
        "Heyelanda 40 koyun telef oldu",
        "पहिरोमा परी १२ भेडा मरे",
        "भूस्खलन में 15 मवेशियों की मौत",
        "انهيار صخري يقتل 30 رأسا من الماشية",
        "泥石流造成20只羊死亡",
        "土砂崩れで豚30頭が死亡",
    ],
)
def test_animals_are_no_toll(text):
    assert read(text)["deaths"] == 0


@pytest.mark.parametrize(
    ("text", "deaths"),
    [
        ("Campesina perdió la vida en un deslave", 1),
        ("Deslave cobra la vida de dieciséis personas", 16),
        ("Una abuela y sus dos nietos fallecieron en el deslave", 3),
        ("Menina de 4 anos é achada morta após deslizamento", 1),
        ("Deslizamento tira a vida de casal", 2),
        ("Une randonneuse perd la vie dans un éboulement", 1),
        ("La coulée de boue a coûté la vie à quatorze personnes", 14),
        ("Frana sul sentiero, 61enne trovato senza vita", 1),
        ("Madre e figlia uccise dalla frana", 2),
        ("Felssturz fordert dreizehn Menschenleben", 13),
        ("Mutter und Sohn sterben bei Erdrutsch", 2),
        ("Kakek 70 tahun meninggal akibat longsor", 1),
        ("Ayah dan dua anaknya tewas tertimbun longsor", 3),
        ("Longsor di desa, 6 korban tewas", 6),
        ("Binatilyo, patay sa pagguho ng lupa", 1),
        ("Mag-ama ang nasawi sa pagguho ng lupa", 2),
        ("Heyelanda 30 yaşındaki sürücü can verdi", 1),
        ("Heyelanda altı kişi öldü", 6),
        ("पहिरोमा पुरिएर बालकको मृत्यु", 1),
        ("पहिरोमा परी सातजनाको मृत्यु", 7),
        ("भूस्खलन में चालक ने दम तोड़ दिया", 1),
        ("भूस्खलन में पिता-पुत्र की मौत", 2),
        ("وفاة سائق في انهيار صخري", 1),
        ("خمسة أشخاص لقوا مصرعهم في انزلاق أرضي", 5),
        ("泥石流致十四人遇难", 14),
        ("泥石流致二十三人遇难", 23),
        ("落石砸中货车，司机身亡", 1),
        ("がけ崩れで女性（74）が死亡", 1),
        ("土石流で50代の男性と40代の女性が死亡", 2),
    ],
)
def test_victims_are_counted_in_words_and_one_by_one(text, deaths):
    assert read(text)["deaths"] == deaths


@pytest.mark.parametrize(
    "text",
    [
        "Ciclista casi muere en un deslave",
        "El deslave complica la vida de 200 personas",
        "Motorista quase morre em deslizamento",
        "Un cycliste frôle la mort sous un éboulement",
        "Frana sulla strada, nessuna vittima",
        "Wanderer fast erschlagen bei Felssturz",
        "Pengendara nyaris tewas akibat longsor",
        "Longsor tewaskan puluhan penambang",
        "Heyelan sonrası 4 noktada çökme oldu",
        "पहिरोबाट चालकको ज्यान जोगियो",
        "山体滑坡，司机死里逃生",
    ],
)
def test_a_near_miss_or_a_vague_number_gives_no_toll(text):
    assert read(text)["deaths"] == 0


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Deslave en la sierra antes de ayer", 2),
        ("Deslave en la vía a Santo Domingo", UNDATED),
        ("Deslizamento na serra nesta segunda", 2),
        ("Éboulement hier sur la route du col", 1),
        ("Éboulement dans la montagne", UNDATED),
        ("Hier ist ein Erdrutsch", UNDATED),
        ("Felssturz am Sonntagabend", 3),
        ("Frana ieri l'altro sulla statale", 2),
        ("Longsor terjadi kemarin lusa", 2),
        ("Gumuho ang lupa noong isang araw", 2),
        ("Köyde dün heyelan oldu", 1),
        ("सोमबारको पहिरोले सडक बन्द", 2),
        ("कल हुए भूस्खलन से रास्ता बंद", 1),
        ("भूस्खलन से रास्ता कल तक बंद", UNDATED),
        ("انهيار صخري قبل يومين", 2),
        ("週一發生土石流", 2),
        ("おとといの土砂崩れ", 2),
    ],
)
def test_days_since_it_happened(text, days):
    assert read(text)["age"] == days


@pytest.mark.parametrize(
    "text",
    [
        "Vía intransitable por un deslave",
        "Deslizamento deixa a serra em meia pista",
        "Route impraticable après un éboulement",
        "Frana, senso unico alternato sulla statale",
        "Pass nach Felssturz unpassierbar",
        "Jalan tidak bisa dilewati karena longsor",
        "Naharangan ang daan ng pagguho ng lupa",
        "Heyelan yüzünden ulaşım durdu",
        "पहिरोले सडक एकतर्फी",
        "भूस्खलन से गांवों का संपर्क कटा",
        "انهيار صخري يسد الطريق",
        "落石导致车辆无法通行",
        "落石で片側交互通行",
    ],
)
def test_a_closure_is_fresh_news(text):
    assert read(text)[["closure", "fresh"]].tolist() == [(True, True)]


@pytest.mark.parametrize(
    "text",
    [
        "Landslide on Cerro Verde",
        "A montage of landslide evacuees",
        "The landslide is on an inaccessible slope",
        "Longsor di Mataram",
    ],
)
def test_no_word_is_taken_for_one_of_another_language(text):
    assert read(text)[["explicit", "closure", "age"]].tolist() == [(False, False, UNDATED)]


@pytest.mark.parametrize(
    "text",
    [
        "Simulan un deslave con diez heridos en la escuela",
        "Bombeiros simulam deslizamento com feridos",
        "Les secours simulent un éboulement avec six blessés",
        "Volontari simulano una frana con tre feriti",
        "Großübung nach Erdrutsch mit zwölf Verletzten",
        "Gladi evakuasi longsor, empat warga terluka",
        "Pagsasanay para sa pagguho ng lupa, kunwari may sugatan",
        "Heyelan senaryosunda 5 yaralı kurtarıldı",
        "पहिरोको कृत्रिम अभ्यासमा चार घाइते",
        "भूस्खलन की मॉक एक्सरसाइज में छह घायल",
        "فرضية انزلاق أرضي وإخلاء مصابين",
        "模拟发生泥石流，2人受伤",
        "土石流が発生したとの想定で住民が避難",
    ],
)
def test_a_drill_with_victims_is_no_report(text):
    assert stance(text) == "forecast"


def test_an_indonesian_link_road_is_no_german_drill():
    assert stance("Jalan penghubung dua desa putus akibat longsor") == "report"


@pytest.mark.parametrize(
    ("text", "place", "deaths"),
    [
        ("Deslave en Popayán mató a un campesino y a seis reses", "Popayán", 1),
        ("Pasutri meninggal tertimpa longsor di Banjarnegara", "Banjarnegara", 2),
        ("Anziana perde la vita in una frana a Sondrio", "Sondrio", 1),
    ],
)
def test_a_lone_report_is_an_event_with_its_toll(text, place, deaths):
    assert [(event.name, event.deaths) for event in events(post(0, text))] == [(place, deaths)]


@pytest.mark.parametrize("text", ["Deslizamiento de tierra afecta la vía", "Debris flow affects the valley road"])
def test_a_verb_is_fresh_after_a_name_of_several_words(text):
    assert read(text)["fresh"]
