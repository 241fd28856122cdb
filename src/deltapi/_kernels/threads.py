"""How kernels are compiled and spread over cores.

Work is cut into pieces that depend on the data alone and is summed in their order, so results
do not depend on the number of threads. A plain pool over `nogil` kernels is used because
numba's own parallel runtimes abort after a fork or when called from several threads.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

from deltapi._progress import report

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_threads = ContextVar("threads", default=int(vars(numba.config)["NUMBA_NUM_THREADS"]))


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function`. Keep its callees in its own file, or the cache goes stale."""
    options: dict[str, Any] = {
        "nogil": True,
        "no_cfunc_wrapper": True,  # unused, and slow to compile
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
    serial = _threads.get() == 1 or len(items) < 2
    outcomes = map(work, items) if serial else _pool(_threads.get(), os.getpid()).map(work, items)
    for done, outcome in enumerate(outcomes, 1):
        if len(items) > 1:
            report(f"part {done:,} of {len(items):,}")
        yield outcome


def pieces(count: int, size: int) -> list[slice]:
    """Near-equal slices of at most `size` that cover `range(count)`."""
    number = max(1, -(-count // size))
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


_blas_lock = threading.Lock()
_blas_limits: list[Any] = []
_blas_holders: list[int] = []  # the thread behind each limit, in no order
_blas = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its sums vary with the count, and the pool has the cores."""
    thread = threading.get_ident()
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1, user_api="blas"))
        _blas_holders.append(thread)
        hand_over_blas()
    try:
        yield
    finally:
        with _blas_lock:
            _release_blas(thread)


def _release_blas(thread: int) -> None:
    """Last in, first out across threads, so the original limit comes back last."""
    _blas_holders.remove(thread)
    _blas_limits.pop().restore_original_limits()
    hand_over_blas()


def hand_over_blas() -> None:
    """Once a thread sets a limit, threadpoolctl ignores the others until it leaves a `with`."""
    with _blas().select(user_api=[]).limit():
        pass


def _after_fork() -> None:
    """Only the thread that forked lives on in a child, so the others will never let go."""
    _blas_lock.release()
    for thread in [holder for holder in _blas_holders if holder != threading.get_ident()]:
        _release_blas(thread)


if sys.platform != "win32":
    os.register_at_fork(
        before=_blas_lock.acquire, after_in_parent=_blas_lock.release, after_in_child=_after_fork
    )
