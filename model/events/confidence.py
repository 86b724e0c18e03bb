"""An event's status and confidence, from its posts and the ground truth near it, with the reasons in words."""

from collections.abc import Iterator, Sequence
from math import log

from msgspec.structs import replace

from slipwatch.model.events.records import Event, Evidence, Reason, Status
from slipwatch.model.events.signs import INCIDENT_START, chances_of, from_log_odds, log_odds, weighed
from slipwatch.model.events.summary import Summary

_WORDS = {
    "witnesses": "Further independent reports in its first day",
    "unnamed": "No report names or describes the hazard",
    "explicit": "A report says outright that something has happened",
    "fresh": "It was first told as fresh news",
    "road": "A report names a road or a closure",
    "toll": "Reports give casualties",
    "unheard": "So high a toll would bring more posts, if it were new",
    "trickle": "Its posts trickle in, as talk of old news does",
    "aftermath": "Its reports tell only of an aftermath",
    "looking_back": "Some of its posts look back on an earlier incident",
    "denied": "Some of its posts deny it",
    "recalled": "People have lately recalled an old incident here",
    "overshadowed": "It may be late talk of an earlier event nearby",
    "answered": "An analyst found a report relevant",
    "trusted": "A trusted account reports it",
}
_DOUBTS = {
    "vague": "it is only a wide area",
    "disagreement": "some reports name another place",
    "borrowed": "its reports use the words of a far larger event",
}
_SOURCES = {"catalog": "a catalogue", "gdacs": "GDACS", "usgs": "USGS"}
_CONFIRMED, _REPORTED, _SUPPORTED = 3.0, 1.5, 0.2  # log-odds
_IF_OVERSHADOWED = 1 / 3  # of those


def assess(summary: Summary, evidence: Sequence[Evidence]) -> Event:
    """The event with its evidence, and the status and confidence that follow."""
    found = _reasons(summary, evidence) if summary.event.texts else _from_evidence(evidence)
    reasons = tuple(Reason(text, round(weight, 2)) for text, weight in found)
    return replace(
        summary.event,
        confidence=round(from_log_odds(sum(reason.weight for reason in reasons)), 3),
        status=_status(evidence),
        evidence=tuple(evidence),
        reasons=reasons,
        news_lead=_news_lead(summary, evidence),
    )


def _status(evidence: Sequence[Evidence]) -> Status:
    roles = {item.role for item in evidence}
    return "confirmed" if "confirms" in roles else "reported" if "reports" in roles else "unverified"


def _news_lead(summary: Summary, evidence: Sequence[Evidence]) -> int | None:
    news = [item.time for item in evidence if item.role == "reports"]
    news += [] if summary.first_news is None else [summary.first_news]
    return min(news) - summary.first_post if news and summary.first_post is not None else None


def _reasons(summary: Summary, evidence: Sequence[Evidence]) -> Iterator[tuple[str, float]]:
    """Ground truth shows that an incident is real, and that a precise place's name was read rightly.

    It does not show that a wide circle is where the incident lies, nor that no earlier event has the same incident.
    """
    signs = summary.signs
    if _status(evidence) != "unverified" and not signs.vague:
        signs = signs._replace(place=log_odds(1))
    share = _IF_OVERSHADOWED if signs.overshadowed else 1
    from_evidence = [(words, share * weight) for words, weight in _from_evidence(evidence)]
    odds, (real, placed) = weighed(signs), chances_of(signs, sum(weight for _, weight in from_evidence))
    clearest = f"The clearest report is {from_log_odds(signs.relevance):.0%} likely to be relevant"
    yield clearest, INCIDENT_START + odds["relevance"]
    yield from ((words, odds[name]) for name, words in _WORDS.items() if abs(odds[name]) >= 0.005)
    yield from from_evidence
    doubts = "".join(f"; {words}" for name, words in _DOUBTS.items() if odds[name] <= -0.005)
    yield (
        f"Its place is {placed:.0%} likely to be right{doubts}",
        log(placed * (1 - real) / (1 - real * placed)),
    )


def _from_evidence(evidence: Sequence[Evidence]) -> Iterator[tuple[str, float]]:
    for role, text, weight in (("confirms", "Confirmed by", _CONFIRMED), ("reports", "Reported by", _REPORTED)):
        if sources := sorted({_SOURCES.get(item.source, item.source) for item in evidence if item.role == role}):
            yield f"{text} {' and '.join(sources)}", weight
    if hazards := sorted({item.hazard for item in evidence if item.role == "supports"}):
        yield f"Supporting evidence nearby: {', '.join(hazards)}", _SUPPORTED * min(len(hazards), 2)
