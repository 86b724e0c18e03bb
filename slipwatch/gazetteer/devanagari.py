"""Spells the names of Nepal and northern India in Devanagari, which GeoNames mostly lists in Latin letters only.

Latin letters do not show long vowels, retroflex consonants or conjuncts. The alphabet of `model.places.words` ignores
just those differences, so what is left can be worked out.
"""

import re
import unicodedata
from itertools import islice, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import flat, whole

#: What each group of letters may stand for. Those that end in $ apply only at the end of a word.
_LETTERS = dict(
    pair.split("=")
    for pair in """garh$=गढ ng$=ङ|ंग ng=ंग|ङ a= chh=छ ch=च kh=ख gh=घ jh=झ th=थ dh=ध ph=फ bh=भ sh=श ksh=कष mb=मब|ंब mp=मप|ंप
    ai=ै|ई|य au=ौ|उ ou=ौ ow=ो|ौ ee=ि oo=ु ia=िय i=ि u=ु e=े o=ो k=क c=क q=क g=ग j=ज z=ज t=त d=द n=न p=प f=फ b=ब v=व w=व
    m=म y=य r=र l=ल s=स h=ह x=कस""".split()
)
_OPENING = {"a": "अ", "i": "इ", "ee": "इ", "u": "उ", "oo": "उ", "e": "ए", "o": "ओ", "ai": "ऐ", "au": "औ"}
_CHOICES = {group: letters.split("|") for group, letters in _LETTERS.items()}
_GROUP = re.compile("|".join(sorted(_LETTERS, key=len, reverse=True)))
_MOST_FORMS = 4
_AT_A_TIME = 10_000  # names, as Python objects
#: Shorter spellings are mostly ordinary words, unless the place is large.
_LEAST_LETTERS, _LARGE = 4, 5000


def in_devanagari(name: str) -> list[str]:
    """The likely spellings of a name of one word, without the signs that matching ignores.

    >>> in_devanagari("Myāgdi"), in_devanagari("Ilam")
    (['मयगदि'], ['इलम'])
    """
    plain = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    if not plain.isalpha():
        return []
    groups = _GROUP.findall(plain)
    choices = [_CHOICES[group] for group in groups[:-1]]
    choices.append(_CHOICES.get(groups[-1] + "$") or _CHOICES[groups[-1]])
    if groups[0] in _OPENING:
        choices[0] = [_OPENING[groups[0]]]
    return list(map("".join, islice(product(*choices), _MOST_FORMS)))


def devanagari_names(places: pa.Table, names: pa.Table, first_row: int) -> pa.Table:
    """More rows for `names`, whose places are numbered from `first_row`."""
    hindi = flat(pc.equal(places["country"], "IN")) & (flat(places["lat"]) > 21) & (flat(places["lon"]) < 88)
    names = names.filter((hindi | flat(pc.equal(places["country"], "NP")))[flat(names["place"]) - first_row])
    texts = whole(names["text"]).dictionary_encode()
    lots = (texts.dictionary[at : at + _AT_A_TIME].to_pylist() for at in range(0, len(texts.dictionary), _AT_A_TIME))
    spelt = pa.chunked_array([list(map(in_devanagari, lot)) for lot in lots], pa.list_(pa.string()))
    forms = whole(spelt).take(texts.indices)
    names = names.take(pc.list_parent_indices(forms)).set_column(0, "text", forms.flatten())
    return names.filter(flat(pc.utf8_length(names["text"])) >= _LEAST_LETTERS - np.greater(names["people"], _LARGE))
