"""An index of a segment's posts by their words."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from slipwatch.model.compiled import flat
from slipwatch.model.terms import words_of


class WordIndex:
    """Which posts have each whole word, as the job's terms are spelt."""

    def __init__(self, clean: pa.ChunkedArray) -> None:
        rows, words, self._spellings = words_of(clean)
        cells = np.ones(len(rows), np.bool_), (words.astype(np.int32), rows.astype(np.int32))
        self._posts = csr_array(cells, shape=(len(self._spellings), len(clean)))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self._spellings, self._posts.data, self._posts.indices, self._posts.indptr))

    def having(self, terms: Sequence[str]) -> csr_array:
        """A row for each term and a column for each post, true where the post has the term."""
        found = flat(pc.fill_null(pc.index_in(self._spellings, pa.array(terms, pa.string())), -1))
        words = np.flatnonzero(found >= 0).astype(np.int32)  # long words may be cut to one spelling
        cells = np.ones(len(words), np.bool_), (found[words], words)
        return csr_array(cells, shape=(len(terms), len(self._spellings))) @ self._posts
