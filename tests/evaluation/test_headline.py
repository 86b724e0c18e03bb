"""Holds the README's figures on events, a little below what is measured, on the public posts that are in view."""

import json


def test_most_events_are_right_and_most_incidents_are_found(jobs, shared_data):
    posts = map(json.loads, (shared_data / "posts/landslides-2018.jsonl").read_bytes().splitlines())
    jobs.detect("w", [post for post in posts if post["time"] < "2018-10"], options=("--budget", "0"))
    inventory, report = shared_data / "incidents/2018.jsonl", jobs.folder / "report.html"
    told = jobs.command("evaluate", "w", "--inventory", inventory, "--report", report, "--format", "json")
    measured = {row["measure"]: row["value"] for row in json.loads(told)["quality"]}
    least = {
        "events that are right": 0.69,
        "incidents found": 0.6,
        "confident events that are right": 0.9,
        "tolls right": 0.85,
        "dates right": 0.94,
    }
    assert {name: measured[name] for name, bound in least.items() if measured[name] < bound} == {}
