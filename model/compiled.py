"""Compiled kernels, and Arrow columns as the flat arrays that they take."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from slipwatch.compiler import Callee, Kernel

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])

#: Makes any integer one of 64 bits, so that a function that takes it compiles once.
wide = cast(Callable[[Any], int], np.int64)


def kernel(function: _Function) -> _Function:
    """Compiles on first use, keeps the result on disk, and lets other threads run meanwhile."""
    return cast(_Function, Kernel(function, makes_arrays=True))


def lean_kernel(function: _Function) -> _Function:
    """A kernel that makes no array, and so need not count references: with many arrays, that is most of its time."""
    return cast(_Function, Kernel(function, makes_arrays=False))


def inlined(function: _Function) -> _Function:
    """For a function that kernels call, and that makes no array. It compiles once, and LLVM inlines it at each call."""
    return cast(_Function, Callee(function, inline=True))


def called(function: _Function) -> _Function:
    """As `inlined`, for a large function with several calls, where each copy would lengthen the first run."""
    return cast(_Function, Callee(function, inline=False))


class Ragged(NamedTuple):
    """Rows of unequal length: row i is `values[offsets[i]:offsets[i + 1]]`."""

    values: Array
    offsets: Array


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column in one piece, copied only if it is in several."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def frozen(values: Array) -> Array:
    """A read-only view. Numba compiles once for writable arrays and again for read-only ones; this makes it once."""
    view = values.view()
    view.flags.writeable = False
    return view


def flat(column: pa.Array | pa.ChunkedArray) -> Array:
    """A column of numbers or booleans without nulls, as a read-only array."""
    return frozen(whole(column).to_numpy(zero_copy_only=False))


def utf8(column: pa.Array | pa.ChunkedArray) -> Ragged:
    """The bytes of a string or binary column, without a copy.

    >>> utf8(pa.array(["a", "bc"])).offsets.tolist()
    [0, 1, 3]
    """
    strings = whole(column)
    if not len(strings):
        return Ragged(frozen(np.zeros(0, np.uint8)), frozen(np.zeros(1, np.int32)))
    _, offsets, values = strings.buffers()
    return Ragged(
        frozen(np.frombuffer(values or b"", np.uint8)),
        frozen(np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)),
    )


def binary_column(values: Array, offsets: Array) -> pa.Array:
    """The reverse of `utf8`, for `int32` offsets. Use `.view(pa.string())` where the bytes are text."""
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(values)])
