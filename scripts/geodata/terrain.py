"""How steep the land is round a position."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from scripts.geodata.atlas import Place
from scripts.geodata.sources import Sources

_CELLS_ACROSS = 5  # about 45 km


class Terrain:
    def __init__(self, sources: Sources) -> None:
        heights = np.maximum(sources.heights(), 0)
        self._relief = maximum_filter(heights, _CELLS_ACROSS) - minimum_filter(heights, _CELLS_ACROSS)

    def relief(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Metres from the lowest ground to the highest, round each position."""
        rows, columns = self._relief.shape
        row = np.minimum((90 - lat) * rows / 180, rows - 1)
        return self._relief[row.astype(int), ((lon + 180) * columns / 360).astype(int) % columns]


def positions(places: Sequence[Place]) -> np.ndarray:
    """The latitudes and the longitudes."""
    return np.array([(place.lat, place.lon) for place in places]).T
