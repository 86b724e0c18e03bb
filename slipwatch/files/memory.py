"""How a process that works through many batches gets its memory."""

import ctypes
import platform

import pyarrow as pa

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's numbers for `mallopt`
_KEPT_BYTES = 1 << 30


def reuse_freed_memory() -> None:
    """Has Python, NumPy and Arrow share one heap in all threads, and keep what they free. It needs glibc.

    Otherwise each batch's buffers go back to the system, and clearing the next one's pages takes a tenth of a job.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    for option, value in ((_TRIM_THRESHOLD, _KEPT_BYTES), (_MMAP_THRESHOLD, _KEPT_BYTES), (_ARENA_MAX, 1)):
        ctypes.CDLL(None).mallopt(option, value)
    pa.set_memory_pool(pa.system_memory_pool())
