"""Avro's binary encoding into columns: one walk notes where each value lies, and each column is then gathered."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from slipwatch.files.avro.types import FIXED, Schema, arrow_type, kind_of
from slipwatch.model.compiled import Array, binary_column, frozen, inlined, kernel

#: A step is a kind and a number: a width, or how many steps the branch or the loop spans.
_NUMBER, _BYTES, _FIXED, _BRANCH, _OPEN, _REPEAT = range(6)


def decode_records(data: bytes, count: int, schema: Schema) -> pa.StructArray:
    values, steps = frozen(np.frombuffer(data, np.uint8)), np.array(_steps(schema), np.int64)
    sizes = np.zeros(len(steps), np.int64)
    if _walk(values, count, steps, sizes, np.zeros((0, 2), np.int64)) != len(data):
        raise ValueError("its records do not fit their schema")
    ends = np.cumsum(sizes)
    notes = np.empty((ends[-1], 2), np.int64)
    _walk(values, count, steps, ends - sizes, notes)
    records = _gather(values, iter(np.split(notes, ends[:-1])), schema)
    records.validate(full=True)
    return records


def _steps(schema: Schema) -> list[tuple[int, int]]:
    match kind_of(schema):
        case "optional":
            inner = _steps(schema[1])
            return [(_BRANCH, len(inner)), *inner]
        case "array":
            inner = _steps(schema["items"])
            return [(_OPEN, len(inner) + 1), *inner, (_REPEAT, len(inner) + 1)]
        case "record":
            return [step for field in schema["fields"] for step in _steps(field["type"])]
        case "string" | "bytes":
            return [(_BYTES, 0)]
        case kind:
            return [(_FIXED, FIXED[kind].byte_width) if kind in FIXED else (_NUMBER, 0)]


@inlined
def _varint(data: Array, at: int) -> tuple[int, int]:
    bits = shift = 0
    while at < len(data) and shift < 64:
        bits |= (int(data[at]) & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return bits >> 1 & 0x7FFFFFFFFFFFFFFF ^ -(bits & 1), at
    return 0, len(data) + 1


@kernel
def _walk(data: Array, count: int, steps: Array, cursors: Array, notes: Array) -> int:
    """Notes each value's number or length, and its start, at its step's cursor. With no `notes`, only counts.

    Returns where the records end, or -1 if they are malformed. An array is one block, as `encoding` writes it.
    """
    at, left = 0, np.zeros(len(steps), np.int64)
    for _ in range(count):
        step = 0
        while step < len(steps):
            kind, number = steps[step, 0], steps[step, 1]
            if kind == _REPEAT:
                left[step - number] -= 1
                if left[step - number]:
                    step -= number - 1
                else:
                    at, step = at + 1, step + 1
                continue
            if kind != _FIXED:
                number, at = _varint(data, at)
            if len(notes):
                notes[cursors[step], 0], notes[cursors[step], 1] = number, at
            cursors[step] += 1
            if at > len(data) or (kind != _NUMBER and not 0 <= number <= len(data)):
                return -1
            if kind in (_BYTES, _FIXED):
                at += number
            elif kind != _NUMBER:
                left[step] = number
                step += 0 if number else steps[step, 1]
            step += 1
    return at


@kernel
def _copy(data: Array, notes: Array) -> tuple[Array, Array]:
    ends = np.zeros(len(notes) + 1, np.int32)
    for row in range(len(notes)):
        ends[row + 1] = ends[row] + notes[row, 0]
    values = np.empty(ends[-1], np.uint8)
    for row in range(len(notes)):
        source, target = np.uint64(notes[row, 1]), np.uint64(ends[row])
        for byte in range(np.uint64(notes[row, 0])):
            values[target + byte] = data[source + byte]
    return values, ends


def _gather(data: Array, by_step: Iterator[Array], schema: Schema) -> pa.Array:
    kind = kind_of(schema)
    if kind == "record":
        columns = [_gather(data, by_step, field["type"]) for field in schema["fields"]]
        return pa.StructArray.from_arrays(columns, [field["name"] for field in schema["fields"]])
    notes = next(by_step)
    if kind == "optional":
        present, valid = _gather(data, by_step, schema[1]), notes[:, 0] != 0
        return present if valid.all() else present.take(pa.array(np.cumsum(valid) - 1, mask=~valid))
    if kind == "array":
        items = _gather(data, by_step, schema["items"])
        next(by_step)
        return pa.ListArray.from_arrays(np.append(0, np.cumsum(notes[:, 0])).astype(np.int32), items)
    if kind in ("string", "bytes"):
        return binary_column(*_copy(data, notes)).view(arrow_type(schema))
    if kind in FIXED:
        fixed = pa.Array.from_buffers(FIXED[kind], len(notes), [None, pa.py_buffer(_copy(data, notes)[0])])
        return fixed.cast(arrow_type(schema))
    return pa.array(notes[:, 0], arrow_type(schema))
