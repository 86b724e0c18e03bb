"""How likely a term is to mean a place at all, before its neighbours are read.

A place is written about roughly in proportion to its population. A term that is far more frequent than its best-known
place can explain is mostly something else: "Reading", "Obama", "Oasis".
"""

import numpy as np

from slipwatch.model.compiled import Array
from slipwatch.model.places.cues import ADJECTIVE, HAZARD, NO_ROLE, OF, TOWARDS
from slipwatch.model.places.words import UNSPACED, Spelling

#: Frequencies and log-odds are kept in tenths, to fit a byte.
TENTHS = 10
#: The languages in Latin letters that a post's words are counted for, since each favours the places where it is spoken.
LANGUAGES = ("en", "es", "pt", "it", "fr", "de", "tr", "id")
#: Bits for English, for the English of North America, and for that of everywhere else.
ENGLISH, AMERICAN, BRITISH = 1, 1 << len(LANGUAGES), 2 << len(LANGUAGES)
#: And for the language that gives every noun a capital.
GERMAN = 1 << LANGUAGES.index("de")
#: The `name_odds` of a word that no sentence shows to be a name.
NO_NAME = -12
TERM = np.dtype(
    [
        ("key", "u8"),
        ("first", "i4"),  # its first reading
        ("sequels", "u4"),  # a bit for each word that continues it in a longer name, chosen by that word's key
        ("languages", "u2"),  # a bit for each of LANGUAGES in which it is about as frequent as in any
        ("home", "u2"),  # and for each that is spoken at its best reading
        ("readings", "u1"),
        ("kind", "u1"),  # of its best reading
        ("role", "u1"),  # as a cue
        ("english", "u1"),  # its Zipf frequency, the log10 of uses in a billion words
        ("foreign", "u1"),  # the same, in whichever other language uses it most
        ("ordinary", "u1"),  # how much more often it is written in small letters than a name is, as a natural log
        ("word_class", "u1"),  # the kind of word that it is used like
        ("odds", "i1"),  # that it is a place, in English text
        ("foreign_odds", "i1"),
        ("name_odds", "i1"),  # the least, where the sentence shows that it is a name
    ],
    align=True,
)
#: Values of `word_class`.
UNKNOWN, OTHER, SURNAME, FORENAME, PLACE_LIKE = range(5)
_ARTICLE_ZIPF = 6.8
_CLASS_ODDS = np.array([0, -0.5, -1.0, -2.0, 1.0])


def describe_phrases(terms: Array, rows: Array, spelling: Spelling, parts: Array) -> None:
    """Word lists lack phrases, so a name of several words is judged by its rarest. `parts` are the words' terms."""
    lengths = np.diff(spelling.offsets)
    starts, rows, lengths = spelling.offsets[:-1][lengths > 0], rows[lengths > 0], lengths[lengths > 0]
    unspaced = spelling.words["shape"][starts] == UNSPACED
    phrase = (lengths > 1) & ~unspaced
    for field, less in (("english", 2.0), ("foreign", 2.0), ("ordinary", 1.0)):
        rarest = np.minimum.reduceat(parts[field], starts).astype(int) - less * TENTHS * (lengths - 1)
        terms[field][rows[phrase]] = np.maximum(rarest, 0)[phrase]
    terms["word_class"][rows[phrase & (parts["word_class"][starts] == FORENAME)]] = SURNAME
    after_article = phrase & (lengths == 2) & (parts["foreign"][starts] >= _ARTICLE_ZIPF * TENTHS)
    terms["role"][rows[after_article & (parts["role"][starts + lengths - 1] == HAZARD)]] = HAZARD  # "El Alud"
    # Two characters meet by chance where nothing marks the ends of words, so such a pair counts as frequent.
    brief = rows[unspaced & (lengths <= 2)]
    terms["foreign"][brief] = np.maximum(terms["foreign"][brief], 4.2 * TENTHS)


def set_odds(terms: Array, rows: Array, people: Array, home: Array, size: Array, is_code: Array, plain: Array) -> None:
    """Each argument after `rows` has a value for each of them.

    `home` has the languages that are spoken at the best reading, `size` is the name's length as in Latin letters,
    and `plain` is the term for its letters whatever their case.
    """
    term = terms.take(rows)
    people = np.log10(people)
    odds = np.clip(1.1 * (people - 3.7), -1, 3.5) + _CLASS_ODDS[term["word_class"]]
    odds += np.interp(size, [2, 3, 4, 5, 8], [-3, -2, -0.8, 0, 0.6])
    # A long word that no language uses much can hardly be anything but a name.
    odds += (np.maximum(term["english"], term["foreign"]) < 2.5 * TENTHS) * (size > 5) * (odds < 2)
    odds -= 6 * ((term["role"] != NO_ROLE) & (term["role"] != ADJECTIVE))
    english = np.maximum(term["english"] / TENTHS - np.maximum(people - np.where(home & ENGLISH, 1.5, 2.3), 1.5), 0)
    foreign = np.maximum(term["foreign"] / TENTHS - np.maximum(people - 1.2, 2.5), 0)
    may_be_name = np.isin(term["role"], (NO_ROLE, OF, TOWARDS)) & ~is_code
    terms["name_odds"][rows] = np.where(may_be_name, np.clip(2 * people - 10.9, NO_NAME, 1), NO_NAME) * TENTHS
    terms["home"][rows] = home
    # Capitals already set a code apart, unless its letters also spell a very common word.
    for field, language, excess in (
        ("odds", "english", np.maximum(english, foreign / 2)),
        ("foreign_odds", "foreign", np.maximum(english, foreign * 1.3)),
    ):
        as_code = 2.2 * (people - 6.7) + 2 * (size - 2) - 2.5 * np.maximum(plain[language] / TENTHS - 5, 0)
        terms[field][rows] = np.clip(np.where(is_code, as_code, odds - 1.6 * excess), -12, 12) * TENTHS
