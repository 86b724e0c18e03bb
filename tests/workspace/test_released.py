"""A workspace and a backup that the first release wrote open whole, and every job goes on from them."""

import json
import tarfile
import threading
from pathlib import Path

import pytest

from slipwatch.alerts.outbox import history
from slipwatch.files.storage import Disk
from slipwatch.live.config import load_config
from slipwatch.live.loop import opened, plan_for
from slipwatch.model.records import DAY
from slipwatch.model.versions import STATE_VERSIONS
from slipwatch.workspace.events import read_edits
from slipwatch.workspace.live.journal import Journal, provisional
from slipwatch.workspace.store import Workspace
from tests.jobs import posts_saying
from tests.workspace.stored import files_with

UNCHANGING = ("decisions", "questions", "terms", "truth", "rejects")
LAST_DAY = "2024-04-07T01:00:00Z"


@pytest.fixture
def released(tmp_path):
    """The folder, with `workspace`, `backup`, `exported`, and two files of posts; see released/make_format_1.py."""
    with tarfile.open(Path(__file__).with_name("released") / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def lines(path):
    return [json.loads(line) for line in path.read_text("utf8").splitlines()]


def within(new, old):
    """The new value, without the fields that have been added since the old one."""
    if isinstance(old, dict):
        return {name: within(new[name], value) for name, value in old.items()}
    if isinstance(old, list) and len(new) == len(old):
        return list(map(within, new, old))
    return new


def assert_records_stay(jobs, name, kinds=UNCHANGING):
    for records in kinds:
        old = lines(jobs.folder / "exported" / f"{records}.jsonl")
        assert old
        assert within(jobs.rows(records, name)[: len(old)], old) == old, records


def assert_events_stay(jobs, name):
    """Each keeps its id, its posts and the analyst's edits. How it is summed up may improve."""
    events = {event["id"]: event for event in jobs.rows("events", name)}
    for old in lines(jobs.folder / "exported" / "events.jsonl"):
        new = events[old["id"]]
        assert set(old["posts"]) <= set(new["posts"])
        assert set(old["merged"]) <= set(new["merged"])
        assert within(new["edits"], old["edits"]) == old["edits"]
        if old["name"] == "Cart Road":
            assert (new["name"], new["lat"], new["lon"]) == ("Cart Road", 31.1, 77.2)


def models(jobs, name):
    return {row["name"]: row["state"] for row in map(json.loads, jobs.command("models", name, "--json").splitlines())}


@pytest.mark.parametrize("name", ["workspace", "restored"])
def test_it_is_read_whole_without_being_changed(jobs, released, name):
    jobs.command("restore", "restored", released / "backup")
    before, workspace = jobs.files(name), Workspace.at(str(released / name))
    assert_records_stay(jobs, name, (*UNCHANGING, "training"))
    assert_events_stay(jobs, name)
    assert models(jobs, name) == {"ensemble-1": "outdated"}
    actions = {edit.action for edit in read_edits(workspace)}
    assert actions == {"confirm", "dismiss", "merge", "move", "mute", "trust", "undo"}
    assert {told.state for told in history(workspace)} == {"pending"}
    assert provisional(workspace)["id"].to_pylist() == ["waiting"]
    assert Journal.of(workspace).cursors("feed") == {"after": 41}
    assert jobs.files(name) == before


def right(decisions, labels):
    return sum(row["relevant"] == labels.get(row["id"]) for row in decisions)


def decided_by_a_new_workspace(jobs):
    """After the same posts, answers, labelled post and ground truth."""
    stored = [row for row in lines(jobs.folder / "exported" / "decisions.jsonl") if row["text"]]
    for month in ("2024-03", "2024-04"):
        rows = [row for row in stored if row["time"].startswith(month)]
        jobs.detect("new", [{name: row[name] for name in ("id", "time", "text")} for row in rows])
        for verdict, answer in (("yes", True), ("no", False)):
            jobs.command("answer", "new", verdict, *(row["id"] for row in rows if row["answer"] is answer))
    given = jobs.file([{"time": "2024-03-02", "text": "A rockfall has shut the valley road", "label": True}])
    jobs.command("retrain", "new", "--truth", jobs.catalogue(), "--labelled", given, "--month", "2024-03")
    jobs.detect("new", jobs.folder / "later.jsonl")
    return jobs.rows("decisions", "new")


def test_detect_goes_on_from_it(jobs, released):
    stored, later = lines(released / "exported" / "decisions.jsonl"), lines(released / "later.jsonl")
    forgotten = {"id": "private", "time": "2024-04-05T22:00:00Z", "text": "Landslide behind our zanzibarite shed"}
    follow_up = posts_saying(["Landslide in Kandy, Sri Lanka: rescuers still dig at the buried houses"], LAST_DAY)
    counts = jobs.detect("workspace", released / "march.jsonl", released / "later.jsonl", [forgotten, *follow_up])

    assert (counts["decided"], counts["late"], counts["answers"]) == (len(later) + 1, 0, 1)
    assert_records_stay(jobs, "workspace", ("decisions", "questions", "terms", "truth"))
    assert_events_stay(jobs, "workspace")
    assert not files_with(released / "workspace", "zanzibarite", "quillfeather")
    assert models(jobs, "workspace") == {"ensemble-1": "outdated", "ensemble-2": "live"}
    new, labels = jobs.rows("decisions", "workspace")[len(stored) :], {post["id"]: post["label"] for post in later}
    assert {row["model"] for row in new} == {"bayes+ensemble-2"}
    assert right(new, labels) >= right(decided_by_a_new_workspace(jobs), labels) - 0.01 * len(later)
    # April brings a kind of talk that no stored post or answer has; the migration cannot be judged by that.
    kinds = {post["sub_event"] for post in map(json.loads, (released / "march.jsonl").read_bytes().splitlines()[:-1])}
    familiar = {post["id"]: post["label"] for post in later if post["label"] or post["sub_event"] in kinds}
    assert right(new, familiar) > 0.95 * len(familiar)
    assert not {row["sub_event"] for row in new} & {row["sub_event"] for row in stored} - {None}
    (kandy,) = (event["id"] for event in lines(released / "exported" / "events.jsonl") if event["name"] == "Kandy")
    assert [event["id"] for event in jobs.rows("events", "workspace") if "p0" in event["posts"]] == [kandy]
    with pytest.raises(SystemExit, match="another version"):
        jobs.command("models", "workspace", "pin", "1")


def test_watch_and_the_alerts_go_on_from_it(jobs, released):
    (released / "incoming").mkdir()
    (released / "alerts.toml").write_text('[alerts.cap]\nfolder = "cap"\n')
    sources = [{"kind": "folder", "path": str(released / "incoming")}]
    config = load_config(str(released / "alerts.toml"), workspace=str(released / "workspace"), sources=sources)
    workspace = Workspace.at(config.workspace)
    now, waiting = workspace.manifest().segments[-1].last + DAY, len(history(workspace))
    with opened(plan_for(config), config, None, threading.Event()) as watch:
        watch._intake.complete_until = lambda now, grace: now
        watch.tick(now)
        assert not watch._alerter.deliver(now)
    last = jobs.rows("decisions", "workspace")[-1]
    assert (last["id"], last["relevant"]) == ("waiting", True)
    assert len(jobs.rows("rejects", "workspace")) == 2
    assert [told.state for told in history(workspace)] == ["sent"] * waiting


def test_forget_reaches_state_that_has_not_been_migrated(jobs, released):
    words = ("kandy",)
    assert "snapshots" in files_with(released / "workspace", *words)
    named = [row["id"] for row in jobs.rows("decisions", "workspace") if "kandy" in row["text"].lower()]
    jobs.command("forget", "workspace", *named)
    assert not files_with(released / "workspace", *words) & {"snapshots", "archive", "terms"}
    assert jobs.detect("workspace", released / "later.jsonl")["decided"] == len(lines(released / "later.jsonl"))


def test_a_migration_that_is_cut_short_ends_as_an_undisturbed_one(jobs, released, monkeypatch):
    """Each try stops at another kind of write, and does none after it."""
    jobs.command("restore", "calm", released / "backup")
    jobs.detect("calm", released / "later.jsonl")
    write = Disk.write
    for fatal in ("/decisions/", "/training/", "/snapshots/"):

        def doomed(self, path, data, fatal=fatal):
            write(self, path, data)
            if fatal in path:
                patch.setattr(Disk, "write", lambda *_: 1 / 0)
                patch.setattr(Disk, "remove", lambda *_: 1 / 0)

        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(Disk, "write", doomed)
            jobs.detect("workspace", released / "later.jsonl")
        assert_records_stay(jobs, "workspace", ["decisions"])
    jobs.detect("workspace", released / "later.jsonl")
    assert jobs.output("workspace") == jobs.output("calm")


@pytest.mark.parametrize("step", STATE_VERSIONS)
def test_what_the_analyst_taught_survives_a_new_version_of_any_step(jobs, step, monkeypatch):
    odd = [f"Landslide at the {thing} tonight, says the gazette" for thing in ("ford", "mill", "kiln", "weir", "barn")]
    probe = posts_saying([f"RT @ann: {odd[2]}"], "2024-09-02T00:00:00Z", "q")
    for name, verdict in (("agreed", "yes"), ("denied", "no")):
        jobs.detect(name, posts_saying(odd))
        for number in range(len(odd)):  # at once, these near-duplicates would get one answer between them
            jobs.command("answer", name, verdict, f"p{number}")
        assert jobs.detect(name, posts_saying(odd))["answers"] == len(odd)
    monkeypatch.setitem(STATE_VERSIONS, step, STATE_VERSIONS[step] + 1)
    for name in ("agreed", "denied"):
        jobs.detect(name, probe)
    assert [jobs.rows("decisions", name)[-1]["relevant"] for name in ("agreed", "denied")] == [True, False]


def test_a_note_of_format_1_can_be_erased(released, jobs):
    log = [json.loads(line) for line in jobs.command("edit", "workspace", "log").splitlines()]
    [noted] = [entry for entry in log if entry.get("note") == "Seen by the road office"]
    jobs.command("forget", "workspace", "--note", noted["id"])
    assert not files_with(released / "workspace", "Seen by the road office")
    edits = [edit for event in jobs.rows("events", "workspace") for edit in event["edits"]]
    assert [(edit["action"], edit["who"]) for edit in edits if edit["note"] == "(erased)"] == [("confirm", "duty")]
