import io
import json
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import fastavro
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slipwatch.files import avro
from slipwatch.files.avro.resolution import resolved
from slipwatch.files.avro.types import kind_of
from slipwatch.model.errors import SlipwatchError
from slipwatch.workspace.segments import commit, find_posts, read_part, write_batch
from slipwatch.workspace.snapshots import read_snapshot
from slipwatch.workspace.store import Workspace
from slipwatch.workspace.upkeep import tidy
from tests.workspace.stored import START, commit_batch, made_up_batch

SCHEMAS = sorted(path.name.removesuffix(".avsc") for path in files("slipwatch.files").joinpath("schemas").iterdir())
PRIMITIVES = {
    "boolean": st.booleans(),
    "int": st.integers(-(2**31), 2**31 - 1),
    "long": st.integers(-(2**63), 2**63 - 1),
    "float": st.floats(width=32, allow_nan=False),
    "double": st.floats(allow_nan=False),
    "string": st.text(max_size=8) | st.just("é" * 100),
}


def values(schema):
    match kind_of(schema):
        case "optional":
            return st.none() | values(schema[1])
        case "array":
            return st.lists(values(schema["items"]), max_size=3)
        case "record":
            return st.fixed_dictionaries({field["name"]: values(field["type"]) for field in schema["fields"]})
        case primitive:
            return PRIMITIVES[primitive]


def without_times(schema):
    """So that fastavro leaves milliseconds as numbers."""
    return json.loads(json.dumps(schema).replace("logicalType", "unit"))


@pytest.mark.parametrize("name", SCHEMAS)
@settings(max_examples=15)
@given(data=st.data())
def test_records_are_coded_as_fastavro_codes_them(name, data, tmp_path):
    rows, schema = data.draw(st.lists(values(avro.schema(name)), max_size=4)), without_times(avro.schema(name))
    ours = avro.to_avro(name, avro.table_of(name, rows))
    body = io.BytesIO(b"".join(block.bytes_.getvalue() for block in fastavro.block_reader(io.BytesIO(ours))))
    assert [fastavro.schemaless_reader(body, schema) for _ in rows] == rows and not body.read()
    with (tmp_path / "theirs.avro").open("wb") as file:
        fastavro.writer(file, schema, rows, codec="deflate", sync_interval=50)
    assert avro.read_records(str(tmp_path / "theirs.avro")).to_pylist() == rows


def test_a_sliced_table_of_several_blocks_reads_back():
    rows = [{"file": "f", "line": line, "reason": "x" * (line % 3), "raw": ""} for line in range(9000)]
    assert list(fastavro.reader(io.BytesIO(avro.to_avro("rejects", avro.table_of("rejects", rows)[7:])))) == rows[7:]


def test_no_commit_is_lost_under_contention_and_no_reader_fails(tmp_path):
    workspace = Workspace.at(str(tmp_path))

    def write(key):
        for number in range(20):
            commit_batch(workspace, number, key=key)

    with ThreadPoolExecutor(5) as pool:
        writers = [pool.submit(write, key) for key in "abcd"]

        def merge():
            while not all(writer.done() for writer in writers):
                tidy(workspace, START, hold=0)

        merger = pool.submit(merge)
        while not merger.done():
            for segment in workspace.manifest().segments:
                assert len(read_part(workspace, segment, "archive")) == segment.posts
        for job in (*writers, merger):
            job.result()
    tables = [read_part(workspace, segment, "archive") for segment in workspace.manifest().segments]
    found = [(row["key"], row["id"]) for table in tables for row in table.to_pylist()]
    assert found == [(key, f"{number}-{row}") for key in "abcd" for number in range(20) for row in range(2)]


@pytest.mark.parametrize("part", ["archive", "ids"])
@pytest.mark.parametrize("damage", [None, lambda data: b"", lambda data: data[:-20], lambda data: data[::-1]])
def test_a_damaged_or_missing_file_is_named(tmp_path, part, damage):
    commit_batch(workspace := Workspace.at(str(tmp_path)), 0)
    path = Path(workspace.path(workspace.manifest().segments[0].file(part)))
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(SlipwatchError, match=f"{path}: the file is (damaged|missing)"):
        find_posts(workspace, workspace.manifest(), "k", ["0-0"])


def test_no_changed_bit_or_lost_block_goes_unnoticed(tmp_path):
    rows = [{"file": "f", "line": line, "reason": "no time", "raw": f"{line**3:x}"} for line in range(4100)]
    whole, path = avro.to_avro("rejects", avro.table_of("rejects", rows)), tmp_path / "file.avro"
    first, second = (block.offset for block in fastavro.block_reader(io.BytesIO(whole)))
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(first + 20, second, 499)]
    for data in (*flipped, whole[:first], whole[:second]):
        path.write_bytes(data)
        with pytest.raises(SlipwatchError, match="damaged"):
            avro.read_records(str(path))


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 99}', "format 99")])
def test_a_manifest_that_cannot_be_read_is_left_alone(tmp_path, text, cause):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(SlipwatchError, match=cause):
        tidy(Workspace.at(str(tmp_path)), START)
    assert (tmp_path / "manifest.json").read_text() == text


def written(workspace, number, posts=2):
    return write_batch(workspace, made_up_batch(number, posts, snapshot={"sealer": b"%d" % posts}))


def test_a_sweep_takes_only_the_jobs_own_litter(tmp_path):
    commit_batch(workspace := Workspace.at(str(tmp_path)), 0)
    workspace.write("archive/photo.jpg", b"")
    before = workspace.names("")
    written(workspace, 1)
    workspace.write("scratch/00000000.arrow", b"")
    with workspace.writing("detect"):
        assert [name for name in workspace.names("") if not name.startswith("locks/")] == before


def test_a_workspace_that_has_lost_its_manifest_is_not_swept(tmp_path):
    commit_batch(workspace := Workspace.at(str(tmp_path)), 0)
    workspace.remove("manifest.json")
    with pytest.raises(SlipwatchError, match="restore it"), workspace.writing("detect"):
        pass


def test_a_commit_that_is_repeated_changes_nothing(tmp_path):
    workspace = Workspace.at(str(tmp_path))
    receipts = [written(workspace, number) for number in range(3)]
    for number in (0, 1, 0, 2):
        commit(workspace, None, [receipts[number]])
    assert [segment.number for segment in workspace.manifest().segments] == [0, 1, 2]
    commit(workspace, None, [written(workspace, number) for number in range(3, 12)])
    assert tidy(workspace, START).merged
    before = workspace.manifest()
    commit(workspace, None, receipts[1:])
    assert workspace.manifest() == before
    assert sorted(workspace.job_files()) == sorted(before.files())


def test_two_tries_at_a_batch_never_mix(tmp_path):
    workspace = Workspace.at(str(tmp_path))
    commit(workspace, None, [written(workspace, 0), written(workspace, 1)])
    before = {name: workspace.read(name) for name in workspace.manifest().files()}
    again = [written(workspace, number, posts=1) for number in (0, 1)]
    assert {name: workspace.read(name) for name in workspace.manifest().files()} == before
    commit(workspace, None, again[:1])
    manifest = workspace.manifest()
    assert (manifest.posts, manifest.snapshots) == (1, {"k": 0})
    assert read_snapshot(workspace.path(manifest.snapshot_files()["k"]), "sealer") == b"1"


def test_a_field_that_is_new_inside_a_list_takes_its_default():
    fields = [{"name": "old", "type": "long"}, {"name": "new", "type": "string", "default": "x"}]
    schema = ["null", {"type": "array", "items": {"type": "record", "fields": fields}}]
    written = pa.array([[{"old": 1}], None, []])
    assert resolved(written, schema).to_pylist() == [[{"old": 1, "new": "x"}], None, []]


def test_a_file_in_an_earlier_schema_is_resolved_as_avro_does(tmp_path):
    fields = [field for field in avro.schema("answers")["fields"] if field["name"] != "by"][::-1]
    earlier = {**avro.schema("answers"), "fields": [*fields, {"name": "dropped", "type": "bytes"}]}
    row = {"key": "k", "id": "1", "relevant": True, "time": START + 1, "model": "m"}
    with (tmp_path / "old.avro").open("wb") as file:
        fastavro.writer(file, earlier, [{**row, "dropped": b"x"}])
    assert avro.read_records(str(tmp_path / "old.avro")) == avro.table_of("answers", [{**row, "by": None}])
