"""Containers, encodings and limits: the same posts, saved in every way, read the same."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
import zipfile
from datetime import UTC, datetime, time

import fastavro
import pyarrow as pa
import pytest
from pyarrow import parquet

from slipwatch.formats.readers import Fields, limits, read_posts
from slipwatch.formats.readers.files import zstd
from slipwatch.formats.readers.names import LATITUDE
from slipwatch.formats.readers.tables import read_table
from slipwatch.formats.readers.text import decode_text
from slipwatch.model.errors import SlipwatchError

HEADER = ["id", "time", "text", "lat", "lon"]
ROWS = [
    [
        "376843697943769088",
        datetime(2024, 3, 1, 12, tzinfo=UTC),
        "Derrumbe en Bogotá, vía cerrada; “evítela”",
        4.6,
        -74.1,
    ],
    ["2", datetime(2024, 3, 2, 8, 30, tzinfo=UTC), ' She said "go"\n\nand we went', None, None],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record, default=str, ensure_ascii=False) + "\n" for record in RECORDS)
ARRAY = json.dumps(RECORDS, default=str, indent=2)


def table(separator=",", header=HEADER, rows=ROWS):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return file.getvalue()


def avro(records=RECORDS, codec="zstandard", **options):
    types = ["string", {"type": "long", "logicalType": "timestamp-millis"}, "string", *[["null", "double"]] * 2]
    fields = [{"name": name, "type": kind} for name, kind in zip(HEADER, types, strict=True)]
    file = io.BytesIO()
    fastavro.writer(file, {"type": "record", "name": "Post", "fields": fields}, records, codec, **options)
    return file.getvalue()


def columnar():
    file, posts = io.BytesIO(), pa.Table.from_pylist(RECORDS)
    parquet.write_table(posts.set_column(1, "time", posts["time"].cast(pa.timestamp("ns"))), file)
    return file.getvalue()


FORMS = {
    "lines with a mark and CRLF": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "lines in UTF-16": LINES.encode("utf-16"),
    "lines in UTF-16 with no mark": LINES.encode("utf-16-le"),
    "array": ARRAY,
    "array in a fence": f"```json\n{ARRAY}\n```\n",
    "object below a comment": f'// saved by hand\n{{\n"posts": {ARRAY}}}',
    "lines with blank ones between": LINES.replace("\n", "\n\n"),
    "array on one line": json.dumps(RECORDS, default=str),
    "array inside an object": f'{{"posts": {ARRAY}}}',
    "objects one after another": "\n".join(json.dumps(record, default=str, indent=2) for record in RECORDS),
    "CSV": table(),
    "CSV from Windows": table().replace("\n", "\r\n").encode("cp1252"),
    "CSV from an old Mac": table().replace("\n", "\r"),
    "CSV with decimal commas": "sep=;\n" + table(";").replace("4.6", "4,6").replace("74.1", "74,1"),
    "CSV with a title and empty rows": "Posts, by date\nText\n\n,,,,\n" + table() + ",,,,\n\n",
    "CSV with other names": table(header=[" Tweet ID", "Created At (UTC)", "MESSAGE", "Latitude", "lng"]),
    "CSV with guarded ids": table().replace("376843697943769088", '="376843697943769088"'),
    "CSV joined end to end": table(rows=ROWS[:1]) + table(rows=ROWS[1:]),
    "Excel's Unicode text": table("\t").encode("utf-16"),
    "gzip": gzip.compress(LINES.encode()),
    "gzipped CSV": gzip.compress(table().encode()),
    "bzip2": bz2.compress(ARRAY.encode()),
    "xz": lzma.compress(LINES.encode()),
    "zstandard": zstd.compress(LINES.encode()),
    "Avro": avro(),
    "Avro in many deflated blocks": avro(codec="deflate", sync_interval=1),
    "gzipped Avro": gzip.compress(avro(codec="null")),
    "Parquet": columnar(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(read, form):
    result = read(FORMS[form])
    assert (result.posts, result.rejects) == (read(LINES).posts, [])
    assert result.column("text") == [row[2] for row in ROWS]


def test_workbooks(read, workbook):
    rows = [[row[0], row[1].replace(tzinfo=None), *row[2:]] for row in ROWS]
    notes = [["Notes"], ["text", "what the post says"], ["more", "notes"]]
    book = workbook(notes, [["Posts"], [], HEADER, rows[0]], [HEADER, [], rows[1], [3, "never", "a"]])
    result = read(book)
    assert (result.posts, result.lines) == (read(LINES).posts, [4])
    apart = workbook([["Date", "Time", "Text"], [datetime(2024, 3, 1), time(12), 42]])
    assert [(post["time"], post["text"]) for post in read(apart).posts] == [(1_709_294_400_000, "42")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Osuwisko zablokowało drogę w Łańcucie"),
        ("cp1251", "Оползень перекрыл дорогу в Сочи"),
        ("cp1252", "São Paulo"),
        ("cp932", "土砂崩れで道路が通行止めになりました"),
        ("gbk", "山体滑坡造成道路中断，多人受伤"),
    ],
)
def test_encodings_are_detected_however_late_they_show(read, encoding, text):
    plain = f"1,0,{'x' * 50_000}\n" * (limits.BLOCK_BYTES // 50_000 + 1)
    assert read(f"id,time,text\n{plain}2,0,{text}\n".encode(encoding)).posts[-1]["text"] == text
    assert decode_text(f'name = "{text}"\r\n'.encode(encoding)) == f'name = "{text}"\n'


def test_json_that_is_not_unicode_needs_its_encoding_named(read):
    assert "--encoding cp1252" in read(LINES.encode("cp1252")).rejects[0].reason
    assert read(LINES.encode("cp1252"), encoding="cp1252").posts == read(LINES).posts


def test_a_damaged_byte_costs_a_table_in_utf8_only_its_row(read, capsys):
    table = "time,text\n0,Deslizamiento en Medellín\n1,Derrumbe en Cúcuta\n".encode()
    damaged = read(table + b"2,Alud en Bogot\xc3 hoy\n")
    assert (damaged.posts, damaged.lines, capsys.readouterr().err) == (read(table).posts, [4], "")


def test_a_guessed_code_page_is_named(saved, capsys):
    list(read_posts(saved("time,text\n0,Alud en Medellín\n".encode("cp1252"), "windows.csv"), Fields("topic")))
    assert capsys.readouterr().err.count("--encoding overrules this guess") == 1


def test_a_stated_encoding_wins(read):
    assert read("time,text\n0,é\n".encode("cp850"), encoding="cp850").column("text") == ["é"]


def test_a_character_split_between_blocks_does_not_change_the_encoding(read):
    start, end = '{"time": 0, "text": "', 'é"}\n'
    first = " " * (limits.BLOCK_BYTES - len(start) - 1) + start + end
    assert read(first + " " * limits.BLOCK_BYTES + start + end).column("text") == ["é", "é"]


def test_columns_can_be_named(read):
    content = "id,when,Words,text\n3.76844E+17,2024-03-01,hello,other\n"
    [post] = read(content, columns=(("time", "when"), ("text", "words"), ("id", ""))).posts
    assert (post["text"], len(post["id"])) == ("hello", 24)
    with pytest.raises(SlipwatchError, match=r"no column for text.*Words, when.*--column text=NAME"):
        read("when,Words\n2024-03-01,hello\n")


def test_a_stray_quote_costs_one_row(read):
    result = read('id,time,text\n1,0,"two\nlines"\n2,0,"never closed\n3,0,fine\n4,0,"also, fine"\n5,0,one, too many\n')
    assert (result.column("id"), result.lines) == (["1", "3", "4"], [4, 7])
    assert read('id\ttime\ttext\n1\t0\t"Go," she said\n').column("text") == ['"Go," she said']


@pytest.mark.parametrize("header", [["id", "time", "text"], ["id", "text", "time"]])
def test_two_stray_quotes_swallow_no_row_between_them(read, header):
    texts = ['"It just went, she said', "fine", 'a crack of 5"', "also fine"]
    rows = [[{"id": number, "time": 0, "text": text}[name] for name in header] for number, text in enumerate(texts)]
    assert read("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows])).column("text") == texts


def test_two_stray_quotes_among_commas_cost_one_row(read):
    result = read('id,time,text\n1,0,"It went\n2,0,fine\n3,0,a crack of 5"\n4,0,"one\nand, then, another"\n')
    assert (result.column("id"), result.lines) == (["2", "3", "4"], [2])


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_item_of_an_array_costs_one_post(read, indent):
    array = json.dumps([{"id": str(number), "time": 0, "text": "a"} for number in range(3)], indent=indent)
    result = read(array.replace('"1"', "oops"))
    assert (result.column("id"), result.lines) == (["0", "2"], [7 if indent else 1])
    for end in (array.rindex("text"), array.rindex("{")):
        result = read(array[:end])
        assert (result.column("id"), len(result.rejects)) == (["0", "1"], 1)
        assert "cut short" in result.rejects[0].reason


def test_a_binary_file_cut_short_gives_what_it_has_and_says_so(read):
    for content in (gzip.compress(LINES.encode())[:-12], avro(sync_interval=1)[:-30]):
        result = read(content)
        assert (len(result.posts), result.lines) == (1, [2])
        assert "cut short" in result.rejects[0].reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x1f\x8b\x08nonsense", "damaged"),
        (columnar()[:-20], "Parquet file is damaged"),
        (b"Obj\x01nonsense", "Avro file is damaged"),
        (b"PK\x03\x04nonsense", "workbook is damaged"),
        (b"\xd0\xcf\x11\xe0....", "save it as xlsx"),
        (b"<html><body>Not found</body></html>", "XML or HTML"),
        (bytes(range(256)), "neither text"),
        (b"time,text" + b",more" * limits.COLUMNS, "limit of 5,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_holds_no_posts_is_refused_with_its_cause(read, content, message):
    with pytest.raises(SlipwatchError, match=message):
        read(content)


def test_other_tables_are_read_by_role(saved):
    path = saved("Towns\nNOMBRE;Latitud\nQuito;-0,2\nLoja;\n")
    rows = read_table(path, {"name": ["name", "nombre"], "lat": LATITUDE, "size": ["population"]}, ["name"])
    assert [(row.line, *row.cells.values()) for row in rows] == [(3, "Quito", "-0,2", None), (4, "Loja", None, None)]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ('{"time": 0, "text": "%s"}' % ("a" * (limits.POST_CHARACTERS + 1)), "limit of 100,000 characters"),
        ('{"time": 0, "text": "a", "id": "%s"}' % ("1" * 1_001), "limit of 1,000 characters"),
        ('{"time": 0, "text": "%s"}' % ("a" * limits.LINE_BYTES), "limit of 16 MiB"),
        ('{"text": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested deeper"),
        ('{"posts": [{}%s]}' % (",0" * limits.PAGE_POSTS), "limit of 200,000 posts"),
    ],
    ids=["post", "id", "line", "nesting", "page"],
)
@pytest.mark.parametrize("layout", ["{0}\n{1}\n{0}\n", "[{0},\n{1},\n{0}]"], ids=["lines", "array"])
def test_a_record_past_a_limit_is_one_short_reject(read, layout, record, reason):
    result = read(layout.format('{"time": 0, "text": "a"}', record))
    assert (len(result.posts), result.lines) == (2, [2])
    assert reason in result.rejects[0].reason
    assert len(result.rejects[0].raw) <= limits.RAW_CHARACTERS


def test_an_endless_line_costs_one_row_and_is_never_held_whole(read):
    content = b"time,text\n0," + b"a" * 6 * limits.LINE_BYTES + b"\n0,b\n"
    read("time,text\n0,é\n")  # so that no import is counted
    tracemalloc.start()
    try:
        result = read(content)
        assert tracemalloc.get_traced_memory()[1] < 4 * limits.LINE_BYTES
    finally:
        tracemalloc.stop()
    assert (result.column("text"), result.lines) == (["b"], [2])


def test_archives_that_expand_without_measure_are_refused(read):
    much = " " * (limits.EXPANSION_FREE_BYTES + limits.MIB)
    book = io.BytesIO()
    with zipfile.ZipFile(book, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", much)
    repeated = io.BytesIO()
    texts = pa.DictionaryArray.from_arrays([0] * 40, [much[: limits.MIB]])
    parquet.write_table(pa.table({"text": texts}), repeated, compression="zstd", store_schema=False)
    for content in (gzip.compress(much.encode()), book, avro([RECORDS[0] | {"text": much}]), repeated):
        with pytest.raises(SlipwatchError, match="limit of 250 times"):
            read(content if isinstance(content, bytes) else content.getvalue())


def test_a_workbook_expands_no_entity(read, workbook):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook([HEADER]))) as book, zipfile.ZipFile(changed, "w") as archive:
        for name in book.namelist():
            archive.writestr(name, b'<!DOCTYPE a [<!ENTITY b "c">]>' * ("sheet1" in name) + book.read(name))
    with pytest.raises(SlipwatchError, match="entities"):
        read(changed.getvalue())


def test_columns_that_share_a_name_keep_their_places(read):
    assert read("column 2,,time,text,text\nx,y,0,first,second\n").column("text") == ["first"]
