import csv
import io
import json

import pytest

from slipwatch.model.records import DAY
from slipwatch.workspace.catalogue import catalogues, rows_near
from slipwatch.workspace.events import EventFilter, select
from slipwatch.workspace.truth import stored_truth
from tests.events.analysts import edit
from tests.events.streams import START
from tests.events.test_reader import desk

AT_POKHARA, ELSEWHERE = "2024-06-26,28.27,83.97", "2024-06-26,10.5,76.2"


@pytest.fixture
def office(tmp_path, slipwatch):
    workspace, _, reader = desk(tmp_path / "w")

    class Office:
        def run(self, *words):
            return slipwatch(*words, "--workspace", workspace.root)

        def add(self, *rows, name="inventory.csv"):
            (tmp_path / name).write_text("\n".join(["id,date,latitude,longitude", *rows]))
            self.run("catalogue", "add", tmp_path / name)

        def links(self):
            return [(event.status, event.catalogue_id) for event in reader.events()]

    Office.workspace, Office.reader = workspace, reader
    return Office()


def test_an_event_links_to_its_row_and_the_rest_is_not_in_the_catalogue(office):
    office.add(f"LS-7,{AT_POKHARA}", "LS-8,2020-01-01,1,1")
    assert office.links() == [("confirmed", "LS-7"), ("unverified", "")]
    assert [event.name for event in select(office.reader.current(), EventFilter(catalogue="out"))] == ["Shimla"]
    assert rows_near(office.workspace, office.reader.current()[0])["own_id"].to_pylist() == ["LS-7", "LS-8"]


def test_a_catalogue_may_come_before_the_first_job(tmp_path, slipwatch, export):
    rows, posts, where = tmp_path / "floods.csv", tmp_path / "posts.csv", ("--workspace", tmp_path / "w")
    with pytest.raises(SystemExit):
        slipwatch("catalogue", "add", rows, *where)
    assert not (tmp_path / "w").exists()
    rows.write_text(f"id,date,latitude,longitude\nF-1,{AT_POKHARA}")
    slipwatch("catalogue", "add", rows, "--topic", "flood", *where)
    assert "floods.csv" in slipwatch("catalogue", "list", *where)
    posts.write_text('time,text\n2024-06-26T09:00Z,"Flood sweeps away homes in Pokhara, Nepal, 4 people killed"')
    slipwatch("detect", posts, "--topic", "flood", *where)
    assert [(event["status"], event["catalogue_id"]) for event in export("events", where[1])] == [("confirmed", "F-1")]


def test_a_link_is_made_or_refused_by_hand_and_outlasts_a_correction(office):
    office.add(f"LS-7,{AT_POKHARA}", "LS-8,2020-01-01,1,1")
    first, second = office.reader.events()
    edit(office.reader, "link", event=first.id, row="")
    edit(office.reader, "link", event=second.id, row="LS-8")
    office.add(f"LS-7,{AT_POKHARA}", "LS-8,2020-01-02,2,2")
    assert office.links() == [("unverified", ""), ("confirmed", "LS-8")]
    office.run("catalogue", "withdraw", "LS-8")
    assert office.links()[1] == ("unverified", "")


@pytest.mark.parametrize("id", ["LS-7", "1"])
def test_a_corrected_row_replaces_the_old_one_back_and_forth(office, id):
    for place, status in [(AT_POKHARA, "confirmed"), (ELSEWHERE, "unverified"), (AT_POKHARA, "confirmed")]:
        office.add(f"{id},{place}")
        assert (office.links()[0][0], len(stored_truth(office.workspace))) == (status, 1)


def test_a_later_edition_corrects_a_file_and_the_old_file_does_not_undo_that(office):
    old = ("1,2020-01-01,1,1", f"2,{AT_POKHARA}")
    office.add(*old)
    office.add(old[0], "2,2019-03-03,10.5,76.2", name="inventory-v2.csv")
    office.add(*old)
    assert (office.links()[0][0], len(stored_truth(office.workspace))) == ("unverified", 2)
    assert 28.27 not in stored_truth(office.workspace, START + 9999 * DAY)["lat"].to_pylist()


@pytest.mark.parametrize(("name", "day"), [("other.csv", "2024-06-26"), ("inventory.csv", "2024-07-20")])
def test_two_catalogues_that_count_from_one_both_stay(office, name, day):
    office.add(f"1,{AT_POKHARA}")
    office.add(f"1,{day},10.5,76.2", name=name)
    assert (office.links()[0][0], len(stored_truth(office.workspace))) == ("confirmed", 2)
    with pytest.raises(SystemExit, match="2 rows have the id '1'"):
        office.run("catalogue", "withdraw", "1")


@pytest.mark.parametrize("which", [("LS-7",), ("--file", "inventory.csv")])
def test_what_is_withdrawn_stays_so_until_it_is_restored(office, which):
    office.add(f"LS-7,{AT_POKHARA}")
    office.run("catalogue", "withdraw", *which, "--by", "day desk")
    office.add(f"LS-7,{AT_POKHARA}")
    assert (office.links()[0], catalogues(office.workspace)) == (("unverified", ""), [("inventory.csv", 0, 1)])
    (row,) = csv.DictReader(io.StringIO(office.run("catalogue", "list", "LS-7")))
    assert (row["own_id"], row["withdrawn"], office.run("export", "truth")) == ("LS-7", "day desk", "")
    office.run("catalogue", "restore", *which)
    assert office.links()[0] == ("confirmed", "LS-7")


def test_the_command_line_edits_and_shows_the_log(office):
    slide = office.reader.current()[0].id
    made = json.loads(office.run("edit", "correct", slide, "--deaths", "5", "--by", "day desk"))
    assert made["changes"] == [{"fact": "deaths", "before": "4", "after": "5"}]
    office.run("edit", "undo", made["id"], "--by", "night desk")
    office.run("edit", "split", slide, office.reader.posts(slide)["id"][1].as_py())
    office.run("edit", "enter", "--lat", "-3.5", "--lon", "-78", "--occurred", "2024-06")
    log = [json.loads(line) for line in office.run("edit", "log", slide).splitlines()]
    assert [(row["action"], row["undone_by"]) for row in log] == [("split", None), ("correct", "night desk")]
    assert len(office.reader.events()) == 4
    with pytest.raises(SystemExit, match="merge takes EVENT AND INTO"):
        office.run("edit", "merge", slide)
