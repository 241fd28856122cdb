"""How kernels are compiled and spread over cores.

Work is cut into pieces that depend on the data alone and is summed in their order, so results
do not depend on the number of threads. A plain pool over `nogil` kernels is used because
numba's own parallel runtimes abort after a fork or when called from several threads.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_threads = ContextVar("threads", default=int(vars(numba.config)["NUMBA_NUM_THREADS"]))


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function`. Keep its callees in its own file, or the cache goes stale."""
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc", "nsz", "nnan"},
    }
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Use at most `count` threads for calls made from this thread."""
    token = _threads.set(min(count, _threads.get()))
    try:
        yield
    finally:
        _threads.reset(token)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, initializer=_threads.set, initargs=(1,))


def in_parallel(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """`map` on the pool, in order. Nested calls run serially."""
    items = list(items)
    if _threads.get() == 1 or len(items) < 2:
        return map(work, items)
    return _pool(_threads.get(), os.getpid()).map(work, items)


def pieces(count: int, size: int) -> list[slice]:
    """Near-equal slices of at most `size` that cover `range(count)`."""
    number = max(1, -(-count // size))
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


_blas_lock = threading.Lock()
_blas_limits: list[Any] = []
_blas = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its sums vary with the count, and the pool has the cores."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:  # last in, first out across threads, so the original comes back last
            _blas_limits.pop().restore_original_limits()
