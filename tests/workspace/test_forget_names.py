"""A person's name outside the archive: as a key, or in an analyst's note."""

import msgspec
import pytest

from slipwatch.formats.readers import Fields
from slipwatch.pipelines.bounded import detect_files
from slipwatch.pipelines.choices import plan_on
from slipwatch.pipelines.runner import Runner
from slipwatch.workspace.events import EventReader
from slipwatch.workspace.store import Workspace
from tests.workspace.stored import files_with, post, write_lines

POSTS = [
    post("1", 1, "Landslide buries the road at Pokhara, Nepal, 3 dead", "Quokka", who="Quokka"),
    post("2", 2, "Rescuers search the landslide in Pokhara, Nepal", "ann", who="ann"),
]


@pytest.fixture
def posts(tmp_path):
    return write_lines(tmp_path / "posts.jsonl", POSTS)


@pytest.fixture
def root(posts, tmp_path, slipwatch):
    """A workspace whose edits 1 and 3 have notes that name Quokka."""
    slipwatch("detect", posts, "--workspace", root := tmp_path / "w")
    [event] = EventReader(Workspace.at(str(root))).events()
    slipwatch("edit", "confirm", event.id, "--note", "Rang @QUOKKA, who saw it", "--workspace", root)
    slipwatch("edit", "note", event.id, "The planned detour is open", "--workspace", root)
    slipwatch("edit", "trust", "ann", "--note", "quokka's sister", "--workspace", root)
    return root


@pytest.mark.parametrize(
    "options",
    [
        ["--key", "author"],
        ["--key", "User.Screen_Name"],
        ["--key", "did"],
        ["--key", "who", "--column", "author=Who"],
        ["--key", "author", "--streaming", "--runner", "FlinkRunner"],
    ],
    ids=" ".join,
)
def test_an_author_is_refused_as_the_key(posts, tmp_path, slipwatch, options):
    with pytest.raises(SystemExit, match="names the posts' authors"):
        slipwatch("detect", posts, "--workspace", tmp_path / "w", *options)
    assert not (tmp_path / "w").exists()


def test_a_field_may_be_the_key_once_another_is_named_as_the_author(tmp_path, slipwatch, export):
    posts = write_lines(tmp_path / "posts.jsonl", [{**POSTS[0], "account": "desk"}])
    slipwatch("detect", posts, "--workspace", tmp_path / "w", "--key", "account", "--column", "author=who")
    slipwatch("forget", "--author", "quokka", "--workspace", tmp_path / "w")
    assert [row["key"] for row in export("decisions", tmp_path / "w")] == ["desk"]
    assert not files_with(tmp_path / "w", "quokka")


def test_a_workspace_that_has_authors_as_keys_goes_on_and_forget_says_so(posts, tmp_path, slipwatch, export):
    root = tmp_path / "w"
    detect_files(plan_on(Workspace.at(str(root)), key_field="author"), [str(posts)], Fields(key="author"), Runner())
    slipwatch("detect", posts, "--workspace", root)
    with pytest.raises(SystemExit, match="the key Quokka"):
        slipwatch("forget", "--author", "@quokka", "--workspace", root)
    assert sorted(row["text"] for row in export("decisions", root)) == ["", POSTS[1]["text"]]
    assert files_with(root, "quokka") >= {"manifest.json", "decisions", "events"}


@pytest.mark.parametrize("named", [["--author", "quokka"], ["1"]], ids=["author", "id"])
def test_forget_lists_the_notes_that_name_the_person_and_erases_those_chosen(root, slipwatch, named):
    reader = EventReader(Workspace.at(str(root)))
    reader.refresh()
    before = reader.ledger.edits.log
    with pytest.raises(SystemExit, match=r"(?s)edit 1, .*Rang @QUOKKA.*edit 3, .*sister.*--note 1 --note 3"):
        slipwatch("forget", *named, "--workspace", root)
    assert files_with(root, "quokka") == {"inbox"}

    assert "Erased 2 notes" in slipwatch("forget", *named, "--note", "1", "--note", "3", "--workspace", root)
    assert not files_with(root, "quokka")
    [event] = reader.events()
    assert (event.status, [edit.note for edit in event.notes]) == ("confirmed", ["(erased)", before[1].note])
    assert reader.ledger.edits.log[2] == msgspec.structs.replace(before[2], note="(erased)")


def test_notes_are_listed_while_a_job_runs_too(root, slipwatch):
    with Workspace.at(str(root)).writing("detect"), pytest.raises(SystemExit, match="--note 1 --note 3"):
        slipwatch("forget", "--author", "quokka", "--workspace", root)


def test_a_name_inside_a_word_is_no_mention(root, slipwatch):
    assert "Forgot 1 post" in slipwatch("forget", "--author", "ann", "--workspace", root)


def test_an_unknown_note_stops_the_command_before_anything_is_erased(root, slipwatch):
    with pytest.raises(SystemExit, match="no edit 9 with a note"):
        slipwatch("forget", "1", "--note", "1", "--note", "9", "--workspace", root)
    assert files_with(root, "quokka") >= {"archive"} and files_with(root, "Rang @")
