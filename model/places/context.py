"""What the words round a name say of it: log-odds that it means a place, and marks of the part that it plays."""

from typing import NamedTuple

from slipwatch.model.compiled import Array, inlined, wide
from slipwatch.model.places import cues
from slipwatch.model.places.gazetteer import DISTRICT, TOWN
from slipwatch.model.places.odds import FORENAME, TENTHS, UNKNOWN
from slipwatch.model.places.words import (
    AND,
    BRACKET,
    CAPITALISED,
    COMMA,
    DASH,
    DIGIT,
    DOT,
    DOTTED,
    GIVEN,
    HYPHEN,
    INSIDE_TAG,
    LETTERED,
    LOWER,
    PLAIN,
    UPPER,
)

#: Bits of a mention's `marks`.
QUALIFIES = 1 << 0  # it may hold the mention before it, as in "Paris, Texas" or "Oso in Washington"
ADJOINS = 1 << 1  # it follows that mention with nothing between
INDIRECT = 1 << 2  # as in "#NepalQuake" or "Nepali village"
DIVISION = 1 << 3  # it is called a district, a province or the like
SETTLEMENT = 1 << 4  # it is called a village, a town or the like
SCENE = 1 << 5  # something is said to be in or near it
OFFSTAGE = 1 << 6  # where the reporter sat, or help or a bus came from, or a detour goes
BESIDE_TEXT = 1 << 7  # from the post's `locations`
NAMESAKE = 1 << 8  # here it is the name of a storm, a person or the like
HINT = 1 << 9  # it may support another place, but is not itself where anything happened
LONGER = 1 << 10  # it is part of a longer name, as in "Columbia River"
STREET = 1 << 11  # a street is named after it
MEASURED = 1 << 12  # a distance may come before it
LABEL = 1 << 13  # it stands apart from the sentence, as a hashtag, before a first colon or after a last dash
CLOSES = 1 << 14  # it stands alone after a comma, as the last parts of an address do
STRUCK = 1 << 15  # the hazard is said to be in it, to hit it or to be its own, as in "Nepal landslide"
RESPELT = 1 << 16  # the post spells it a little otherwise
#: The state of "#ORHwy6", which holds the post's other places as if it closed their address.
LOCALE = INDIRECT | CLOSES
#: An end of the "Jammu-Srinagar highway", which is the town itself.
ROAD_END = STREET | SETTLEMENT
_DETOUR_WORDS = 10
#: The log-odds from which a word is a place's name even with no cue.
_PLAIN_TOWN = 1
#: The most words of a list of names, and of one name in it.
_LIST_WORDS, _LONGEST_LISTED = 14, 2


class Style(NamedTuple):
    """How a post is written."""

    sentence_case: bool
    shouts: bool
    english: bool
    #: Whether any word but the first has a capital.
    has_capitals: bool
    #: The bit of its language among `odds.LANGUAGES`, or 0.
    language: int


@inlined
def touches(word: Array) -> bool:
    """Whether it is in one phrase with the word before it."""
    return bool(word["gap"] <= HYPHEN)


@inlined
def follows_abbreviation(before: Array, word: Array) -> bool:
    return bool(word["gap"] == DOT and before["end"] - before["start"] <= 4 and before["shape"] >= UPPER)


@inlined
def goes_on_tag(word: Array, after: Array) -> bool:
    """Whether two words are parts of one hashtag or handle."""
    return bool(after["tag"] >= INSIDE_TAG and after["start"] <= word["end"] + 1)


@inlined
def opens_sentence(word: Array) -> bool:
    return bool(word["gap"] == DOT or word["gap"] >= DASH)


@inlined
def _extends_name(word: Array, term: Array, style: Style) -> bool:
    """A headline gives capitals to ordinary words too: "Road Shut in Peru Until May"."""
    unusual = style.sentence_case or (term["english"] < 3.5 * TENTHS and term["ordinary"] < 1.5 * TENTHS)
    is_word = term["role"] == cues.NO_ROLE and term["odds"] <= 0 and term["english"] < 5.8 * TENTHS
    return bool(word["shape"] == CAPITALISED and is_word and unusual)


@inlined
def _is_proper(word: Array) -> bool:
    return bool(word["shape"] == CAPITALISED and not opens_sentence(word))


@inlined
def _is_way(word: Array, terms: Array) -> bool:
    return bool(touches(word) and terms[word["term"]]["role"] in (cues.FEATURE, cues.HIGHWAY, cues.STREET))


@inlined
def _leads_to_way(words: Array, last: int, terms: Array) -> bool:
    """Whether a name is one of those that are strung together before a road: "Kalka-Solan-Shimla road"."""
    at = last + 1
    while words[at]["gap"] == HYPHEN and words[at]["shape"] >= UPPER and not _is_way(words[at], terms):
        at += 1
    if at > last + 1 or words[last]["gap"] == HYPHEN:
        return _is_way(words[at], terms)
    # With no hyphen, only a highway is surely named after two towns: "Shimla Chandigarh Highway".
    after, beyond = words[at], words[at + 1]
    is_town = after["shape"] == CAPITALISED and touches(after) and terms[after["term"]]["odds"] > _PLAIN_TOWN * TENTHS
    is_town &= max(terms[after["term"]]["kind"], terms[words[last]["term"]]["kind"]) <= DISTRICT
    return bool(is_town and touches(beyond) and terms[beyond["term"]]["role"] == cues.HIGHWAY)


@inlined
def _marks_of(role: int) -> int:
    """The marks that a cue gives from either side."""
    return (role == cues.DIVISION) * DIVISION | (role == cues.SETTLEMENT) * SETTLEMENT


@inlined
def _follows_hazard(words: Array, first: int, terms: Array) -> bool:
    """Whether only words that lead to a place, or tell of harm, part a name from the hazard: "slide in the town of"."""
    is_in = first > 0 and terms[words[first - 1]["term"]]["role"] in (cues.IN, cues.NEAR)
    for at in range(first - 1, max(first - 6, -1), -1):
        role = terms[words[at]["term"]]["role"]
        if role == cues.HAZARD:
            return at < first - 1
        leads = cues.IN <= role <= cues.SETTLEMENT or role in (cues.NEAR, cues.ARTICLE)
        is_its_stuff = 1 < at < first - 1 and terms[words[at - 1]["term"]]["role"] == cues.OF  # "glissement de terrain"
        is_its_harm = is_in and role == cues.NO_ROLE and terms[words[at]["term"]]["odds"] <= 0  # "kills three in"
        if not touches(words[at]) or not (leads or is_its_harm or (is_its_stuff and words[at]["shape"] == LOWER)):
            break
    return False


@inlined
def read_before(words: Array, first: int, terms: Array, style: Style) -> tuple[float, int]:
    """The odds and marks that a name gets from the words before it."""
    word = words[first]
    if word["gap"] == GIVEN:
        return 5.0, 0
    if first == 0:
        return 0.0, 0
    before = words[first - 1]
    term = terms[before["term"]]
    role = wide(term["role"])
    if word["gap"] in (COMMA, BRACKET) and word["shape"] >= UPPER and before["shape"] >= UPPER:
        return (0.5 if word["shape"] == CAPITALISED else 1.5), 0  # as after a town that the gazetteer lacks
    if not touches(word) and not (role and follows_abbreviation(before, word)):
        return 0.0, 0
    if (
        word["gap"] == HYPHEN
        and word["shape"] == before["shape"] == UPPER
        and not style.shouts
        and not term["readings"]
    ):
        return -4.0, 0  # one of a string of abbreviations
    if role == cues.IN_ABROAD and (style.english or word["shape"] == LOWER):
        return 0.0, 0
    head = terms[words[first - 2]["term"]]["role"] if first > 1 else cues.NO_ROLE
    marks = SCENE if role in cues.SCENES or (role in (cues.COMPASS, cues.OF) and head in cues.SCENES) else 0
    if role == cues.ARTICLE and head in cues.SCENES:  # "in the Philippines", but also "in the Valley"
        return 0.0, SCENE | STRUCK * _follows_hazard(words, first, terms)
    marks |= STRUCK * _follows_hazard(words, first, terms)
    if role == cues.OF and head == cues.INSTITUTION:  # the "Times of India"
        return cues.AFTER[head], 0
    if role == cues.OF and cues.HEADS_OF[head]:
        role = head
    elif _marks_of(role) and style.english and first > 1 and _is_proper(words[first - 2]) and head not in cues.SCENES:
        return 1.0, 0  # the word belongs to the name before it: "Kern County California"
    marks |= _marks_of(role) | (role in (cues.TITLE, cues.STORM)) * NAMESAKE
    marks |= (role == cues.FEATURE_BEFORE) * LONGER | (role == cues.STREET_BEFORE) * STREET
    if role or word["tag"] not in (PLAIN, INSIDE_TAG):
        return cues.BEFORE[role], marks
    if term["word_class"] == FORENAME and before["shape"] >= UPPER and term["ordinary"] < 2 * TENTHS:
        return -3.5, NAMESAKE
    if _extends_name(before, term, style) and not opens_sentence(before):
        return -1.0, LONGER
    return 0.0, 0


@inlined
def read_after(words: Array, last: int, own: int, terms: Array, style: Style) -> tuple[float, int]:
    """The odds and marks that the term `own` gets from the word after it."""
    after = words[last + 1]
    term = terms[after["term"]]
    role = wide(term["role"])
    if not touches(after) or (after["tag"] != PLAIN and not role and not goes_on_tag(words[last], after)):
        return 0.0, 0
    if _leads_to_way(words, last, terms):
        return 0.0, ROAD_END
    if role == cues.INSTITUTION and after["shape"] == LOWER:
        return 0.0, 0
    if role == cues.MASTHEAD and after["shape"] != LOWER:  # a newspaper's town is where the reporter sat, too
        return 0.0, OFFSTAGE
    if _is_way(after, terms) and after["shape"] == LOWER and style.has_capitals:
        return 0.5, 0  # "Dorset road closed"
    if _is_way(after, terms) and terms[words[last]["term"]]["role"] == cues.DIVISION:
        return 0.0, 0  # a "Perry County Road" is in that county
    if role == cues.BLAZE:
        return cues.AFTER[role], (after["shape"] == CAPITALISED) * LONGER
    if role == cues.PARTICLE and style.english and after["shape"] == LOWER:
        return 0.0, 0
    if role:
        marks = (
            (role == cues.STREET) * STREET
            | (role in (cues.FEATURE, cues.HIGHWAY)) * LONGER
            | (role == cues.IN_AFTER) * SCENE
            | (role == cues.HAZARD) * STRUCK
        )
        return cues.AFTER[role], marks | _marks_of(role)
    # A well-known proper noun that is no place, as in "Fleetwood Mac", makes one name of the two.
    proper = term["word_class"] != UNKNOWN and term["ordinary"] < 1.5 * TENTHS and term["odds"] <= 0
    surname = terms[own]["word_class"] == FORENAME and term["ordinary"] < 1.5 * TENTHS and term["odds"] < 2 * TENTHS
    if (proper or surname) and after["shape"] == words[last]["shape"] and terms[own]["odds"] < 3.5 * TENTHS:
        return -3.0, NAMESAKE
    if _extends_name(after, term, style) and not _marks_of(wide(terms[words[last]["term"]]["role"])):
        return -1.0, LONGER
    beyond = words[last + 2]
    if after["shape"] == CAPITALISED and touches(beyond) and terms[beyond["term"]]["role"] == cues.STREET:
        return 0.0, LONGER
    return 0.0, 0


@inlined
def is_dateline(words: Array, first: int, last: int, count: int, terms: Array, style: Style) -> bool:
    """A name that opens a sentence, perhaps with its country or the date, before a dash or a news agency."""
    word = words[first]
    if (word["gap"] < DOT and word["shape"] != UPPER) or word["end"] - word["start"] < 4:
        return False
    at = last + 1
    if words[at]["gap"] == COMMA:
        at += 1
        while at < min(count, last + 5) and words[at]["gap"] < BRACKET:
            at += 1
    if (at >= count and at == last + 1) or words[at]["gap"] < BRACKET:
        return False
    in_capitals = word["shape"] == UPPER and not style.shouts and opens_sentence(word) and words[at]["tag"] == PLAIN
    in_capitals &= word["tag"] == PLAIN and (at < count or first > 0)
    return bool(in_capitals or terms[words[at]["term"]]["role"] == cues.AGENCY)


@inlined
def is_passed_by(words: Array, first: int, last: int, marks: int, terms: Array) -> bool:
    """As in "detour via Oban", "a Butwal-bound bus from Birgunj", "Juneau sends dogs" or "felt in Delhi and Agra"."""
    before = terms[words[first - 1]["term"]]["role"] if first > 0 and touches(words[first]) else cues.NO_ROLE
    head = terms[words[first - 2]["term"]]["role"] if first > 1 and touches(words[first - 1]) else cues.NO_ROLE
    after = terms[words[last + 1]["term"]]["role"] if touches(words[last + 1]) else cues.NO_ROLE
    if marks & STRUCK:
        return False
    if (head == cues.TRAVELLER and before == cues.FROM) or (head == cues.DETOUR and before == cues.NO_ROLE):
        return True
    if after in (cues.BOUND, cues.SPEAKS) or (after == cues.SENDS and not marks & SCENE):
        return True
    has_via, is_list = False, True
    for at in range(first - 1, max(first - _DETOUR_WORDS, -1), -1):
        role = terms[words[at]["term"]]["role"]
        if role == cues.IN and is_list and at and terms[words[at - 1]["term"]]["role"] == cues.SPEAKS:
            return True
        if role in (cues.DETOUR, cues.HAZARD, cues.IN, cues.NEAR) or words[at + 1]["gap"] == DOT:
            return bool(has_via and role == cues.DETOUR)
        has_via |= role == cues.VIA
        is_list &= words[at]["shape"] >= UPPER or words[at]["end"] - words[at]["start"] <= 3  # "and"
    return False


@inlined
def read_credit(words: Array, first: int, last: int, terms: Array) -> int:
    """Marks a name among the few capitalised words that end a headline after a dash: "... - Las Vegas Sun"."""
    start, end, masthead = first, last + 1, False
    while start > max(first - 3, 0) and touches(words[start]) and words[start - 1]["shape"] >= UPPER:
        start -= 1
    if start < 3 or words[start]["gap"] != DASH:
        return 0
    while end < last + 4 and touches(words[end]) and words[end]["shape"] >= UPPER and words[end]["tag"] == PLAIN:
        end += 1
    for at in range(start, end):
        masthead |= cues.AGENCY <= terms[words[at]["term"]]["role"] <= cues.MASTHEAD
    if masthead:
        return HINT
    return LABEL if words[end]["gap"] >= DASH or words[end]["tag"] != PLAIN else 0


@inlined
def is_bearing(text: Array, words: Array, at: int) -> bool:
    """Whether a word is the compass letter of "3 N Bend", and so no short form of "North Bend"."""
    word = words[at]
    if at == 0 or word["end"] - word["start"] != 1 or words[at - 1]["shape"] != DIGIT or not touches(word):
        return False
    return bool(text[word["start"]] != ord("C"))


@inlined
def is_side_of_town(words: Array, first: int, last: int, row: int, terms: Array) -> bool:
    """Whether a town's name is only spelt by "east Chicago", which is a side of another town."""
    word, after = words[first], words[first + 1]
    is_side = word["shape"] == LOWER and terms[word["term"]]["role"] == cues.COMPASS and after["shape"] == CAPITALISED
    return bool(is_side and last > first and terms[row]["kind"] == TOWN)


@inlined
def is_in_list_of_divisions(text: Array, words: Array, last: int, terms: Array) -> bool:
    """Whether more names and then a plural follow, as in "Knott, Floyd and Martin counties"."""
    has_and, run = False, _LONGEST_LISTED
    for at in range(last + 1, last + _LIST_WORDS):
        word = words[at]
        if word["gap"] == DOT or word["gap"] > COMMA:
            break
        if terms[word["term"]]["role"] == cues.DIVISION:
            return bool(has_and and run and text[word["end"] - 1] == ord("s"))
        run = 0 if word["key"] == AND else 1 if word["gap"] == COMMA else run + 1
        if run > _LONGEST_LISTED or (run and word["shape"] < UPPER):
            break
        has_and |= not run
    return False


@inlined
def is_measured(text: Array, words: Array, first: int, terms: Array) -> bool:
    """Whether a distance may come shortly before the name: "12 km north of", "12km from" or "5 SSW"."""
    if first > 1 and words[first - 2]["shape"] == DIGIT and words[first - 1]["shape"] >= UPPER:
        return True
    for at in range(max(first - 10, 0), first):
        word = words[at]
        joined = word["shape"] != DIGIT and ord("0") <= text[word["start"]] <= ord("9")
        if (
            joined
            or terms[word["term"]]["role"] == cues.UNIT
            or (at and words[at - 1]["shape"] == DIGIT and text[word["start"]] == ord("m"))
        ):
            return True
    return False


@inlined
def names_road(words: Array, last: int, terms: Array) -> bool:
    """Whether a road's number follows, as in "US 550" or "KY Route 80"."""
    after = words[last + 1]
    role = terms[after["term"]]["role"]
    if role in (cues.ROUTE, cues.HIGHWAY) and touches(after):
        after = words[last + 2]
    return bool(
        after["shape"] in (DIGIT, LETTERED)
        and after["gap"] <= DOT
        and after["end"] - after["start"] <= 3 + (after["shape"] == LETTERED)
    )


@inlined
def ends_phrase(words: Array, last: int) -> bool:
    """Whether punctuation, a number, a hashtag or nothing follows."""
    after = words[last + 1]
    return bool(
        not touches(after) or after["shape"] == DIGIT or after["tag"] != PLAIN or words[last]["shape"] == DOTTED
    )
