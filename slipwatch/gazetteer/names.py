"""The ways in which a listed name gets written."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import Array, flat, whole

#: Matches the word for a division's kind, at either end of its name.
DIVISION_WORD = (
    r"^(?:Provinc(?:e|ia)|Província|Provinsi|Departamento|Département|Department|Distrito|District|Estado|State"
    r"|Región|Região|Région|Regione?|Munic[ií]pio|Municipiul|Municipality|Partido|Cantón|Canton|Comuna|Commune|Borough"
    r"|(?:Metropolitan )?City|Città metropolitana|County|Kabupaten|Kota|Amphoe|Changwat|Huyện|Tỉnh|Thành [Pp]hố|Powiat"
    r"|Gemeente|Obshtina|Okres|(?:Politischer )?Bezirk|Landkreis|Kreis|Nomós|Ora[şș]|Grad|Općina|Bashkia|Republic"
    r"|Respublika|Muḩāfaz̧at|Wilaya|Daerah|محافظة|منطقة|ولاية|مديرية|إقليم|قضاء|مدينة)"
    r" (?:(?:of|de|del|di|do|da|du) )?"
    r"|(?i:[ -](?:County|District|Province|Region|State|Department|Division|Parish|Municipality|Governorate|Township"
    r"|(?:Autonomous )?Prefecture|Regency|Oblast'?|Kra[ijy]|Ra[iy]on|Sheng|Shi|Xian|Diqu|Zizhizhou|Zizhiqu|İlçesi"
    r"|Kommune?|Gun|Machi|Mura|Ch[oō]|Ku|Si|Borough|Shire|Tehsil|Taluk|Upazila|ज़?िला|जिल्ला|जिल्हा))$"
)
#: Run together, the names of smaller places would mostly be met by chance.
_LEAST_PEOPLE_FOR_TAG = 20_000
#: A hashtag is parted at its capitals, which leaves such a word on the one before it: "#RiodeJaneiro".
_PARTICLE = r"[ -](d[aeiou]s?|del|of|am|im|sur|on|upon)(?: (l[aeo]s?))?[ -]"
_SHORT = {"Saint ": "St ", "St. ": "Saint ", "St ": "Saint ", "Mount ": "Mt ", "Fort ": "Ft ", "Santa ": "Sta "}
_SHORT |= {"Santo ": "Sto ", "Puerto ": "Pto ", "Ciudad ": "Cd ", "Point ": "Pt "}
_SHORT_LATER = {"Mountain": "Mtn", "Canyon": "Cyn", "Highway": "Hwy", "Parkway": "Pkwy", "Township": "Twp"}
_SHORT_LATER |= {"Heights": "Hts", "Springs": "Spgs", "Junction": "Jct"}
#: Patterns, and what else may stand for what they match.
_REWRITES = (
    (" County$", " Co"),
    (r"^(.+\P{Hiragana}|...+)[市町村县縣県省府都区區镇鎮乡鄉郡]$", r"\1"),
    ("^ال", "لل"),  # "to the" is written as one with the name
    ("owk$", "ok"),
    ("['’]s ", "s "),
    (r"(?i)^(?:(n)orth|(s)outh|(e)ast|(w)est)(?:ern)? ", r"\1\2\3\4 "),
    ("^Central ", "C "),
    *((f" {long}( |$)", rf" {short}\1") for long, short in _SHORT_LATER.items()),
)


def with_spellings(names: pa.Table) -> pa.Table:
    """A table of names, with more rows for their shortened and run-together forms.

    >>> with_spellings(pa.table({"text": ["Fort Myers"], "people": [80_000]}))["text"].to_pylist()
    ['Fort Myers', 'Ft Myers', 'FortMyers', 'FtMyers']
    """
    names = names.filter(pc.match_substring_regex(names["text"], r"\pL"))  # a ward's number would match every count
    text = whole(names["text"])
    forms = [_rewritten(names, flat(pc.starts_with(text, long)), f"^{long}", short) for long, short in _SHORT.items()]
    some = names.filter(pc.match_substring_regex(text, "|".join(pattern for pattern, _ in _REWRITES)))
    forms += [_rewritten(some, flat(pc.match_substring_regex(some["text"], old)), old, new) for old, new in _REWRITES]
    names = pa.concat_tables([names, *forms])
    large = names.filter(flat(names["people"]) >= _LEAST_PEOPLE_FOR_TAG)
    joined = _rewritten(large, np.isin(flat(pc.count_substring(large["text"], " ")), (1, 2)), "[ .'’-]", "")
    by_capitals = _rewritten(large, flat(pc.match_substring_regex(large["text"], _PARTICLE)), _PARTICLE, r"\1\2 ")
    return pa.concat_tables([names, joined, by_capitals]).combine_chunks()


def _rewritten(names: pa.Table, rows: Array, pattern: str, replacement: str) -> pa.Table:
    chosen = names.filter(rows)
    return chosen.set_column(0, "text", pc.replace_substring_regex(chosen["text"], pattern, replacement))
