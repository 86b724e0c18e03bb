"""Opening a file, compressed or not, and telling its format from its first bytes."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, Literal

from slipwatch.files.storage import storage_for
from slipwatch.formats.readers import limits
from slipwatch.formats.readers.faults import Unreadable
from slipwatch.formats.readers.text import as_utf8
from slipwatch.model.errors import SlipwatchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["JSON_PREAMBLE", "SHAPEFILE", "Format", "Input", "check_expansion", "check_size", "zstd"]

Format = Literal["avro", "parquet", "xlsx", "gis", "xml", "json", "json-lines", "table"]

SHAPEFILE = b"\0\0\x27\x0a"
_COMPRESSED: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    # Reddit's dumps are packed with a longer window than Zstandard opens by default.
    b"\x28\xb5\x2f\xfd": lambda file: zstd.open(file, options={zstd.DecompressionParameter.window_log_max: 31}),
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_BINARY: dict[bytes, Format] = {
    b"Obj\x01": "avro",
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "xlsx",
    SHAPEFILE: "gis",
    b"SQLite format 3": "gis",
}
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    b"%PDF-": "a PDF, which holds no table that can be read",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}

#: JSON that was copied may start with a comment or a fence, and X's archive of an account with JavaScript.
JSON_PREAMBLE = r"\s*(?:(?:```|//|#).*\n\s*){0,9}(?:window\.YTD\.[\w.]+\s*=\s*)?"
_ARRAY = re.compile(rb"\[\s*(?:[\[{\]]|$)")
_OPEN_LINE = re.compile(rb'\{\s*\n|\{ ?"\w+" ?: ?\[\s*\n\s*\{')
_OBJECT_LINE = re.compile(rb'^\{ ?"[^"\n]+" ?:.*\}[ \t,]*$', re.MULTILINE)


def check_expansion(origin: str, packed: int, unpacked: int) -> None:
    """Refuses compressed data that grows past the limit."""
    if unpacked > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * packed):
        raise SlipwatchError(
            f"{origin}: it expands to more than the limit of {limits.EXPANSION} times its size;"
            " if it is sound, unpack it or save it uncompressed"
        )


def check_size(origin: str, what: str, size: int, most: int = limits.DOCUMENT_BYTES) -> None:
    """Refuses what is too large to be held whole."""
    if size > most:
        raise SlipwatchError(f"{origin}: {what} is larger than the limit of {most // limits.MIB} MiB; split it")


@dataclass(frozen=True)
class Input:
    """A file that can be read more than once: the one at `origin`, or else `data` under that name."""

    origin: str
    encoding: str | None = None
    data: bytes | None = None

    @contextmanager
    def _stored(self) -> Iterator[BinaryIO]:
        try:
            with storage_for(self.origin).open(self.origin) if self.data is None else io.BytesIO(self.data) as file:
                yield file
        except OSError as error:
            raise SlipwatchError(f"{self.origin}: cannot be read: {error.strerror or error}") from None

    def blocks(self, size: int = limits.BLOCK_BYTES) -> Iterator[bytes]:
        """The bytes, unpacked. Damage raises Unreadable after all that came before it."""
        with self._stored() as file:
            unpack = _unpacker(file)
            if unpack is None:
                yield from iter(lambda: file.read(size), b"")
                return
            block, total = bytearray(), 0
            try:
                with unpack(file) as stream:
                    while piece := stream.read1(size):
                        block += piece
                        total += len(piece)
                        check_expansion(self.origin, file.tell(), total)
                        if len(block) >= size:
                            yield bytes(block)
                            block.clear()
            except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
                yield bytes(block)
                raise Unreadable(f"the compressed file is damaged or cut short from here on: {error}") from None
            yield bytes(block)

    def utf8(self) -> Iterator[bytes]:
        return as_utf8(self.blocks(), self.encoding, self.origin)

    def whole(self, most: int = limits.DOCUMENT_BYTES) -> bytes:
        data = bytearray()
        try:
            for block in self.blocks():
                data += block
                check_size(self.origin, "the file", len(data), most)
        except Unreadable as error:
            raise SlipwatchError(f"{self.origin}: {error}") from None
        return bytes(data)

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        with self._stored() as file:
            yield io.BytesIO(self.whole()) if _unpacker(file) else file

    @cached_property
    def _start(self) -> bytes:
        return next(self.blocks(limits.MIB // 4), b"")

    @cached_property
    def head(self) -> bytes:
        """The start of a text file, in UTF-8."""
        return b"".join(as_utf8([self._start], self.encoding))

    @cached_property
    def format(self) -> Format:
        for magic, what in _FOREIGN.items():
            if self._start.startswith(magic):
                raise SlipwatchError(f"{self.origin}: it is {what}")
        for magic, binary in _BINARY.items():
            if self._start.startswith(magic):
                return binary
        head = re.sub(JSON_PREAMBLE.encode(), b"", self.head, count=1)
        if not self._start:
            self.whole()  # tells a damaged archive from an empty file
        if _ARRAY.match(head) or _OPEN_LINE.match(head):
            return "json"
        if not head or (head.startswith(b"{") and b"\n" not in head.rstrip()) or _OBJECT_LINE.search(head[:65536]):
            return "json-lines"
        if head.startswith(b"{"):
            return "json-lines" if _OBJECT_LINE.search(head) else "json"
        if re.search(rb"<(\w+:)?kml[\s>]", head[:2000]) and head.startswith(b"<"):
            return "gis"
        return "xml" if re.match(rb"<[?!A-Za-z]", head) else "table"


def _unpacker(file: BinaryIO) -> Callable[[BinaryIO], Any] | None:
    magic = file.read(8)
    file.seek(0)
    return next((unpack for start, unpack in _COMPRESSED.items() if magic.startswith(start)), None)
