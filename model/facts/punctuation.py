"""Gives folded text the marks that decide which clause a fact belongs to."""

import pyarrow as pa
import pyarrow.compute as pc

from slipwatch.model.compiled import whole
from slipwatch.model.text import prepare

_DROPPED = r"[&|\n\\]"
#: A line that is only wrapped goes on with a small letter.
_BREAK = r"([\pL\pN)]) *(?:\r?\n|\\n|\|)(?:\s|\\n)*([^\s\p{Ll}])"
_AMPERSAND = r"(?i) &(?:amp;)? "


def punctuated(posts: pa.Table) -> pa.Array:
    """The `clean` text of prepared posts, with a full stop for a line's end or a bar, and "and" for "&".

    A repost loses its "RT", which would otherwise be the route of the figure after the account's name.
    """
    is_marked = pc.match_substring_regex(whole(posts["text"]), _DROPPED)
    texts = pc.replace_substring_regex(posts["text"].filter(is_marked), _BREAK, r"\1 . \2")
    texts = pc.replace_substring_regex(texts, _AMPERSAND, " and ")
    clean = pc.replace_with_mask(whole(posts["clean"]), is_marked, whole(prepare(pa.table({"text": texts}))["clean"]))
    return pc.replace_substring_regex(clean, r"\brt \W?@", "@")
