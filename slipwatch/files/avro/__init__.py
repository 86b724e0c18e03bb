"""Avro files to and from Arrow tables, a column at a time.

fastavro keeps the container; the records are coded here, because a Python object for each would take longer than all
the rest of the job. The subset is that of our schemas: primitives, arrays, records, and unions of null and one other
type. A file with another schema than today's is resolved against it, so a new field needs a default.
"""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import fastavro
import pyarrow as pa
from fastavro.schema import to_parsing_canonical_form
from fastavro.write import Writer

from slipwatch.files.avro.decoding import decode_records
from slipwatch.files.avro.encoding import encode_records
from slipwatch.files.avro.resolution import resolved
from slipwatch.files.avro.types import Schema, arrow_type
from slipwatch.files.storage import storage_for
from slipwatch.model.compiled import utf8
from slipwatch.model.errors import SlipwatchError

_BLOCK_ROWS = 4096
_SYNC_MARKER = bytes.fromhex("5f1c7a93e2b04d68a1c3f08e6b92d457")  # fixed, so that a retry writes the same bytes
#: Of all the records before compression. Avro notices neither a changed byte nor a file that ends between two blocks.
_CHECKSUM = "slipwatch.crc32"


@cache
def schema(name: str) -> Schema:
    return json.loads(files("slipwatch.files").joinpath("schemas", f"{name}.avsc").read_bytes())


@cache
def canonical_form(name: str) -> str:
    """A schema without its comments and defaults: all that decides how its records are encoded."""
    return to_parsing_canonical_form(schema(name))


@cache
def _reader_for(written: str) -> Schema:
    """Our schema for the kind of record that a file's header names."""
    theirs = json.loads(written)
    names = (file.name.removesuffix(".avsc") for file in files("slipwatch.files").joinpath("schemas").iterdir())
    for name in names:
        if schema(name)["name"] == theirs["name"].rpartition(".")[2]:
            return schema(name)
    raise ValueError(f"{theirs['name']} is no record of Slipwatch's")


def defaults(record: Schema) -> dict[str, Any]:
    """Each field's default, where it has one."""
    return {field["name"]: field["default"] for field in record["fields"] if "default" in field}


def empty_table(name: str) -> pa.Table:
    return pa.schema(arrow_type(schema(name))).empty_table()


def table_of(name: str, rows: list[dict[str, Any]]) -> pa.Table:
    """A field that a row leaves out takes its default."""
    absent = defaults(schema(name))
    return pa.Table.from_pylist([absent | row for row in rows], pa.schema(arrow_type(schema(name))))


def to_avro(name: str, table: pa.Table) -> bytes:
    """Takes the schema's columns from the table, which may have others."""
    return _to_avro(schema(name), table)


def rewritten(path: str, table: pa.Table) -> bytes:
    """The file as it would be with other records."""
    with storage_for(path).open(path) as file:
        return _to_avro(_reader_for(fastavro.block_reader(file).metadata["avro.schema"]), table)


def _to_avro(own: Schema, table: pa.Table) -> bytes:
    values, offsets = utf8(encode_records(table, own))
    file = io.BytesIO()
    header = {_CHECKSUM: str(zlib.crc32(values.data[offsets[0] : offsets[-1]]))}
    writer = Writer(file, own, codec="zstandard", compression_level=1, sync_marker=_SYNC_MARKER, metadata=header)
    for first in range(0, len(table), _BLOCK_ROWS):
        stop = min(first + _BLOCK_ROWS, len(table))
        block: Any = SimpleNamespace(
            num_records=stop - first, bytes_=io.BytesIO(values.data[offsets[first] : offsets[stop]])
        )
        writer.write_block(block)
    writer.flush()
    return file.getvalue()


def read_records(path: str) -> pa.Table:
    """A file's records in today's schema, whichever they were written in. Times come back as milliseconds."""
    file = storage_for(path).read(path)
    with _explained(path):
        written, data, count = _contents(file)
        records = decode_records(data, count, json.loads(written))
        return pa.Table.from_struct_array(resolved(records, _reader_for(written)))


def check_records(path: str, file: bytes) -> None:
    """Raises SlipwatchError if the file is damaged."""
    with _explained(path):
        _contents(file)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each codec has errors of its own
        raise SlipwatchError(f"{path}: the file is damaged ({error}); restore it from a backup") from error


def _contents(file: bytes) -> tuple[str, bytes, int]:
    """A file's schema, its encoded records, and their number."""
    reader: Any = fastavro.block_reader(io.BytesIO(file))
    blocks = [(block.num_records, block.bytes_.getvalue()) for block in reader]
    data = b"".join(data for _, data in blocks)
    if _CHECKSUM in reader.metadata and reader.metadata[_CHECKSUM] != str(zlib.crc32(data)):
        raise ValueError("its checksum is wrong")
    return reader.metadata["avro.schema"], data, sum(count for count, _ in blocks)
