"""Work that goes on beside its caller. Arrow, the kernels, compression and the disk all let other threads run."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")
_THREADS = min(os.cpu_count() or 1, 4)


def take_short_turns() -> None:
    """Has this process's threads take turns every 0.2 ms, for a server whose quick work must not wait for its slow.

    After each call of Arrow's or SQLite's a thread waits for its next turn, which by default takes 5 ms.
    """
    sys.setswitchinterval(0.0002)


class OrderedPool(Generic[_Result]):
    """Gives results in the order in which their work was put on. A few are under way at a time, and no more."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS)
        self._under_way: deque[Future[_Result]] = deque()

    def put(self, function: Callable[..., _Result], *arguments: Any) -> list[_Result]:
        """Returns the oldest result, if it had to wait for that."""
        self._under_way.append(self._pool.submit(function, *arguments))
        return [self._under_way.popleft().result()] if len(self._under_way) > _THREADS else []

    def rest(self) -> Iterator[_Result]:
        while self._under_way:
            yield self._under_way.popleft().result()

    def close(self) -> None:
        """Nothing is still running afterwards."""
        self._pool.shutdown(cancel_futures=True)


def side_by_side(function: Callable[[Any], _Result], items: Iterable[Any]) -> list[_Result]:
    """The function's result for each item, worked out on all cores."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(function, items))


def _after(earlier: Future[_Result], stage: Callable[[_Result], _Result]) -> _Result:
    return stage(earlier.result())


def relay(stages: Sequence[Callable[[_Result], _Result]], items: Iterable[_Result]) -> Iterator[_Result]:
    """Takes each item through the stages. A stage has a thread of its own, and takes the items in their order.

    >>> list(relay([str.strip, str.upper], [" a", "b "]))
    ['A', 'B']
    """
    with ExitStack() as ending:
        pools = [ThreadPoolExecutor(1) for _ in stages]
        for pool in reversed(pools):
            ending.callback(pool.shutdown, cancel_futures=True)
        under_way: deque[Future[_Result]] = deque()
        for item in items:
            result = pools[0].submit(stages[0], item)
            for pool, stage in zip(pools[1:], stages[1:], strict=True):
                result = pool.submit(_after, result, stage)
            under_way.append(result)
        while under_way:
            yield under_way.popleft().result()
