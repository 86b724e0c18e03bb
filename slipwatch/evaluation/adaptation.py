"""Static against adaptive, month by month: LITMUS's figures 5, 7 and 9."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import shapely
from matplotlib.collections import PolyCollection

from slipwatch.evaluation.history import History, Results
from slipwatch.evaluation.incidents import Scorecard
from slipwatch.evaluation.inventory import Incident
from slipwatch.evaluation.plots import BLUE, GREEN, GREY, ORANGE, RED, finish, panels
from slipwatch.evaluation.report import Plot, ReportSection, Row, Table
from slipwatch.gazetteer.outlines import lands
from slipwatch.model import measures
from slipwatch.model.compiled import Array, flat
from slipwatch.model.periods import month_name, period_start

_POST = ["key", "id"]
_MAPPED = {"both": BLUE, "adaptive only": GREEN, "static only": RED}


def static_against_adaptive(history: History, incidents: Sequence[Incident], labels: pa.Table) -> ReportSection:
    """The report's section on retraining. `labels` holds the `key`, `id` and `label` of the posts that have one."""
    labels = labels.group_by(_POST).aggregate([("label", "max")]).rename_columns([*_POST, "label"])
    runs = {"untrained": history.untrained, "static": history.static, "adaptive": history.adaptive}
    months = np.unique(period_start(flat(history.adaptive.decisions["time"]), "month"))
    cards = {name: runs[name].scored(incidents) for name in ("static", "adaptive")}
    static, adaptive = (card.found.keys() for card in cards.values())
    found = {"both": static & adaptive, "adaptive only": adaptive - static, "static only": static - adaptive}
    scores, events = _scores(runs, labels, months), _events(cards, found, months)

    about = (
        "The whole job, with no answers. Adaptive retrains on the topic's schedule, static keeps its first ensemble, "
        "and untrained has none. A report counts as known when its period ends, which is sooner than in life."
    )
    if not history.registry.lives:
        notes = history.registry.log
        about += f" No ensemble went live. {notes[-1].text if notes else 'The posts end before the first retraining.'}"
    caption = "Found: incidents that have a right event. Only: those that the other job missed."
    parts: list[str | Table | Plot] = [about, Table("months", "F1, and the model in force at the month's end.", scores)]
    parts += [_by_month(scores, events), Table("events", caption, events), _map(found, cards["adaptive"].wanted)]
    return ReportSection("Static and adaptive", parts)


def _events(cards: dict[str, Scorecard], found: dict[str, set[Incident]], months: Array) -> list[Row]:
    """Incidents by the month in which they happened, and events by that of their start."""
    times = {"catalogued": [incident.time for incident in cards["adaptive"].wanted]}
    times |= {f"{name} found": [incident.time for incident in card.found] for name, card in cards.items()}
    times |= {f"{name} events": [one.reported.event.start for one in card.judged] for name, card in cards.items()}
    times |= {name: [incident.time for incident in found[name]] for name in ("static only", "adaptive only")}
    starts = {name: period_start(np.array(own, np.int64), "month") for name, own in times.items()}
    return [
        {"month": month_name(month), **{name: int((own == month).sum()) for name, own in starts.items()}}
        for month in months
    ]


def _scores(runs: dict[str, Results], labels: pa.Table, months: Array) -> list[Row]:
    rows: list[Row] = [{"month": month_name(month)} for month in months]
    for name, run in runs.items():
        judged = run.decisions.join(labels, _POST).sort_by("time")
        periods = period_start(flat(judged["time"]), "month")
        for row, month in zip(rows, months, strict=True):
            own = judged.filter(periods == month)
            model, own = own["model"][-1].as_py().partition("+")[2], own.filter(own["label"].is_valid())
            truth, said = flat(own["label"]), flat(own["relevant"])
            row["labelled posts"] = len(own)
            row[f"{name} F1"] = measures.scores(truth, said, said).f1 if truth.any() else None
            if name == "adaptive":
                row["model"] = model
    return rows


def _by_month(scores: Sequence[Row], counts: Sequence[Row]) -> Plot:
    (f1, events), places = panels(2), np.arange(len(scores))
    for name, colour, line in (("untrained", GREY, ":"), ("static", ORANGE, "--"), ("adaptive", BLUE, "-")):
        f1.plot(np.array([row[f"{name} F1"] for row in scores], float), marker=".", ls=line, color=colour, label=name)
    for name, colour, shift in (("static", ORANGE, -0.2), ("adaptive", BLUE, 0.2)):
        events.bar_label(
            events.bar(places + shift, np.array([row[f"{name} found"] for row in counts]), 0.4, color=colour)
        )
    events.margins(y=0.12)  # room for the counts below the title
    ticks = places[:: len(places) // 7 + 1]
    for axes, title in ((f1, "F1"), (events, "Incidents found")):
        axes.set(title=title, xticks=ticks, xticklabels=[scores[at]["month"] for at in ticks])
    return finish(f1, "Month by month.")


def _map(found: dict[str, set[Incident]], wanted: Sequence[Incident]) -> Plot:
    """Of the part of the world that has incidents."""
    (axes,), groups = panels(1, 4.8), (wanted, *(found[kind] for kind in _MAPPED))
    places = [np.array(sorted((one.lon, one.lat) for one in group)).reshape(-1, 2) for group in groups]
    spots = places[0]
    spots = spots if len(spots) else np.array([[-180, -60], [180, 80]])
    (west, south), (east, north) = spots.min(axis=0) - 4, spots.max(axis=0) + 4
    shapes = shapely.simplify(lands(), max(east - west, north - south) / 3000, preserve_topology=False)
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_exterior_ring(shapely.get_parts(shapes))]
    land = [ring for ring in rings if len(ring)]
    axes.add_collection(PolyCollection(land, fc="#e9ecef", ec="#b8c0c8", lw=0.3, rasterized=True), autolim=False)
    lons, lats = places[0].T
    axes.scatter(lons, lats, s=10, c="black", marker="+", lw=0.5, label="catalogued", rasterized=True)
    for (kind, colour), events in zip(_MAPPED.items(), places[1:], strict=True):
        (lons, lats), label = events.T, f"{kind} ({len(events):,})"
        axes.scatter(lons, lats, s=18, c=colour, alpha=0.75, lw=0, label=label, rasterized=True)
    axes.update_datalim([(west, south), (east, north)])
    axes.set(xmargin=0, ymargin=0)
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
    return finish(axes, "Incidents, by which job found them. Outlines: Natural Earth.")
