"""The briefing's map, as a picture, which prints and goes by mail."""

import io
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from slipwatch.formats.writers.shapes import circle
from slipwatch.gazetteer.outlines import borders, lands, map_labels
from slipwatch.model.compiled import Array
from slipwatch.model.events import Event

COLOURS = {"unverified": "#96620a", "reported": "#1d5fc4", "confirmed": "#c0233c", "dismissed": "#667071"}
_WIDTH, _HEIGHT, _DPI = 7.4, 3.6, 180  # inches
_LEAST_DEGREES, _MARGIN = 3.0, 1.3
_MARK = 0.17  # inches between the middles of two numbers
_MOST_NAMES, _FEW_COUNTRIES = 25, 4


class _Spot(NamedTuple):
    lat: float
    lon: float
    radius_km: float
    colour: str


def draw_map(events: Sequence[Event]) -> bytes:
    """A PNG of the least part of the world that holds the events, which are numbered from 1."""
    return _draw(tuple(_Spot(event.lat, event.lon, event.radius_km, COLOURS[event.status]) for event in events))


def prepare_map() -> None:
    """Does the slow work ahead of the first map, by drawing one of the world."""
    _draw(tuple(_Spot(0, lon, 1, "black") for lon in (-150, 0, 150)))


@lru_cache(8)
def _draw(spots: tuple[_Spot, ...]) -> bytes:
    from matplotlib.collections import LineCollection, PolyCollection  # slow to import
    from matplotlib.colors import to_rgba_array
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    lat, lon = np.array([spot.lat for spot in spots]), _side_by_side(np.array([spot.lon for spot in spots]))
    west, south, east, north = frame = _frame(lat, lon)
    figure = Figure((_WIDTH, _HEIGHT), _DPI, facecolor="#d7e4e8")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(west, east), ylim=(south, north))
    axes.set_axis_off()
    inches = np.array([_WIDTH / (east - west), _HEIGHT / (north - south)])
    land, lines = _outlines()
    for shapes, fill in (_rings(land, frame), "#f8f7f2"), (_clipped(lines, frame), "none"):
        corners, line = shapely.get_coordinates(shapes, return_index=True)
        path = Path(corners, np.where(np.diff(line, prepend=-1), Path.MOVETO, Path.LINETO))
        axes.add_artist(PathPatch(path, facecolor=fill, edgecolor="#a9aea6", linewidth=0.4, joinstyle="round"))
    points, colours = np.column_stack([lon, lat]), [spot.colour for spot in spots]
    marks = _apart(points * inches) / inches
    for name, at in _names(frame, marks * inches, inches):
        axes.text(at[0], at[1], name, color="#7d8784", size=6.5, ha="center", va="center", clip_on=True)
    circles = [(ring, spot.colour) for spot in spots for ring in _rings(circle(*spot[:3]), frame)]
    faces, edges = (to_rgba_array([colour for _, colour in circles], alpha) for alpha in (0.08, 0.5))
    rings = [shapely.get_coordinates(ring) for ring, _ in circles]
    axes.add_collection(PolyCollection(rings, facecolors=faces, edgecolors=edges, linewidths=0.5))
    axes.add_collection(LineCollection(list(np.stack([points, marks], axis=1)), colors=colours, linewidths=0.6))
    axes.scatter(lon, lat, 2.25, colours, zorder=3)
    axes.scatter(marks[:, 0], marks[:, 1], 121, colours, edgecolors="white", linewidths=0.6, zorder=4)
    for number, (x, y) in enumerate(marks, 1):
        axes.text(x, y, str(number), color="white", size=6, weight="bold", ha="center", va="center_baseline", zorder=5)
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


@cache
def _outlines() -> tuple[BaseGeometry, BaseGeometry]:
    """All land, and all borders."""
    return shapely.MultiPolygon(list(lands())), shapely.MultiLineString(list(borders()))


def _side_by_side(lon: Array) -> Array:
    """Longitudes, past 180 where that brings them together, unless they go round most of the world anyway."""
    ordered = np.sort(lon)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    first = ordered[(gaps.argmax() + 1) % len(lon)]
    return np.where(lon < first, lon + 360, lon) if gaps.max() > 180 else lon


def _frame(lat: Array, lon: Array) -> tuple[float, float, float, float]:
    """West, south, east and north, with shapes true at the middle latitude."""
    x, y = (lon.min() + lon.max()) / 2, (lat.min() + lat.max()) / 2
    shape = _WIDTH / _HEIGHT / max(np.cos(np.radians(y)), 0.3)
    height = max(_MARGIN * max(np.ptp(lat), np.ptp(lon) / shape), _LEAST_DEGREES)
    if height * shape > 330:
        return -180, -80, 180, 95
    return x - height * shape / 2, y - height / 2, x + height * shape / 2, y + height / 2


def _rings(shape: BaseGeometry, frame: tuple[float, float, float, float]) -> Array:
    """The outlines of the polygons within the frame."""
    rings = shapely.get_exterior_ring(_clipped(shape, frame))
    return np.asarray(rings[shapely.get_num_points(rings) > 0])


def _clipped(shape: BaseGeometry, frame: tuple[float, float, float, float]) -> Array:
    """The parts within the frame, which may reach across the antimeridian."""
    west, south, east, north = frame
    pad = (east - west) / 50
    left, _, right, _ = shape.bounds
    pieces = [
        translate(shapely.clip_by_rect(shape, west - turn - pad, south - pad, east - turn + pad, north + pad), turn)
        for turn in (-360, 0, 360)
        if left + turn < east and right + turn > west
    ]
    return np.asarray(shapely.get_parts(pieces))


def _apart(points: Array) -> Array:
    """Moves each point, along a spiral, to the first spot that no earlier one covers."""
    steps = np.arange(400)
    spiral = _MARK * np.sqrt(steps)[:, np.newaxis] * np.column_stack([np.cos(2.4 * steps), np.sin(2.4 * steps)]) / 2
    placed = points.copy()
    for at in range(1, len(points)):
        distances = np.linalg.norm((points[at] + spiral)[:, np.newaxis] - placed[:at], axis=2)
        placed[at] += spiral[(distances.min(axis=1) >= _MARK).argmax()]
    return placed


def _names(frame: tuple[float, float, float, float], taken: Array, inches: Array) -> list[tuple[str, Array]]:
    """The names of the chief countries in the frame, or else of its towns, where they cover no number or name."""
    inner, names = shapely.box(*frame).buffer(-(frame[3] - frame[1]) / 15), list[tuple[str, Array]]()
    labels = map_labels()
    points = np.column_stack([frame[0] + (labels.points[:, 0] - frame[0]) % 360, labels.points[:, 1]])
    inside = shapely.contains_xy(inner, *points.T)
    wanted = labels.is_country | (np.count_nonzero(inside & labels.is_country) < _FEW_COUNTRIES)
    for row in np.flatnonzero(inside & wanted)[: 3 * _MOST_NAMES]:
        at = points[row]
        if len(names) < _MOST_NAMES and (np.abs(taken - at * inches) > (0.5, 0.16)).any(axis=1).all():
            names.append((labels.names[row], at))
            taken = np.vstack([taken, at * inches])
    return names
