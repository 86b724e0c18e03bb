"""Turning bytes into text."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache

from slipwatch.formats.readers import limits
from slipwatch.formats.readers.faults import Unreadable

LINE_TOO_LONG = f"the line is longer than the limit of {limits.LINE_BYTES // limits.MIB} MiB"
NOT_TEXT = "has bytes that are not text in the file's encoding; name it with --encoding, as in --encoding cp1252"

_JSON = re.compile(rb'[\s\[]*\{\s*"')
_NOT_ASCII = re.compile(r"[^\0-\x7f]")

# A lone surrogate marks what could not be decoded, so that only its own line is refused.
codecs.register_error("slipwatch.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """A whole file as text, without a byte-order mark, and with line feeds for line ends.

    >>> decode_text("déjà\\r\\n".encode("utf-16"))
    'déjà\\n'
    """
    return b"".join(as_utf8([data], encoding)).decode(errors="replace")


def as_utf8(blocks: Iterable[bytes], encoding: str | None, origin: str | None = None) -> Iterator[bytes]:
    """The same text in UTF-8, without a byte-order mark, and with line feeds for line ends.

    With an `origin`, the user is told which code page it is taken for, since a few words may be too little to tell.
    """
    held, returns_alone = b"", None
    for block in _recoded(blocks, encoding, origin):
        if returns_alone is None:
            block = block.removeprefix(codecs.BOM_UTF8)
            returns_alone = b"\n" not in block  # as on an old Mac
        if held or b"\r" in block:
            block = held + block
            held = b"\r" if block.endswith(b"\r") else b""
            block = block.removesuffix(b"\r").replace(b"\r\n", b"\n")
            block = block.replace(b"\r", b"\n") if returns_alone else block
        yield block
    yield b"\n" * len(held)


def _recoded(blocks: Iterable[bytes], encoding: str | None, origin: str | None) -> Iterator[bytes]:
    """Plain ASCII is the same in every encoding, so the first block that holds anything else names it."""
    decoder, is_json = None, None
    for block in blocks:
        is_json = bool(_JSON.match(block)) if is_json is None else is_json
        if encoding is None and (not block.isascii() or b"\0" in block):
            encoding = "utf-8" if is_json else _encoding_of(block)  # as JSON's standard demands
            if origin and not encoding.lower().startswith("utf"):
                _tell_of_guess(origin, encoding)
        if encoding in (None, "utf-8"):
            yield block
            continue
        decoder = decoder or codecs.getincrementaldecoder(str(encoding))("slipwatch.mark")
        yield decoder.decode(block).encode(errors="surrogatepass")
    if decoder:
        yield decoder.decode(b"", final=True).encode(errors="surrogatepass")


@cache  # a file is read more than once
def _tell_of_guess(origin: str, encoding: str) -> None:
    print(f"{origin}: it is not UTF-8, so it is read as {encoding}; --encoding overrules this guess.", file=sys.stderr)


def _encoding_of(block: bytes) -> str:
    import chardet

    # Lines of plain ASCII say nothing about the encoding, and there may be thousands before one that does.
    lines = (line for line in block.splitlines() if not line.isascii() or line.startswith(b"<?xml"))
    telling = block if b"\0" in block[:99] else b"\n".join(lines)
    letters = _NOT_ASCII.findall(telling.decode(errors="replace"))
    if 2 * letters.count("\ufffd") < len(letters) and b"\0" not in telling:  # chardet allows UTF-8 no damaged byte
        return "utf-8"
    found = chardet.detect(telling, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=20_000, prefer_superset=True)
    return found["encoding"] or "utf-8"


class BrokenLine(bytes):
    """The start of a line that cannot be had whole."""

    reason: str

    @classmethod
    def of(cls, start: bytes, reason: str) -> "BrokenLine":
        line = cls(start[: limits.RAW_CHARACTERS])
        line.reason = reason
        return line


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks that end where a line does. A line past the limit comes as a BrokenLine, and is never held whole."""
    start, skipping = b"", False
    try:
        for block in blocks:
            first, last = block.find(b"\n") + 1, block.rfind(b"\n") + 1
            if not skipping and len(start) + (first or len(block)) > limits.LINE_BYTES:
                yield BrokenLine.of(start + block[: limits.RAW_CHARACTERS], LINE_TOO_LONG)
                start, skipping = b"", True
            if last:
                yield start + memoryview(block)[first if skipping else 0 : last]
                start, skipping = block[last:], False
            elif not skipping:
                start += block
    except Unreadable as error:
        yield BrokenLine.of(start, str(error))
    else:
        if start:
            yield start + b"\n"


def each_line(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Of what `whole_lines` gives."""
    for block in blocks:
        yield from [block] if isinstance(block, BrokenLine) else io.BytesIO(block)
