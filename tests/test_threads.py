"""BLAS is held to one thread and then let go, across threads and forks. Long calls report."""

import io
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_limits

import deltapi
from deltapi import _progress
from deltapi._kernels import threads

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


@pytest.fixture(autouse=True)
def two_blas_threads():
    limits = threadpool_limits(2)  # Inside a `with`, no other thread could set a limit.
    threads.hand_over_blas()
    yield
    limits.restore_original_limits()
    threads.hand_over_blas()


def blas_threads():
    return {pool["num_threads"] for pool in threads._blas().select(user_api="blas").info()}


def holds_and_lets_go():
    assert blas_threads() == {2}
    with threads.serial_blas():
        assert blas_threads() == {1}
    assert blas_threads() == {2}


def passes_in_a_child(check):
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode == 0


def test_the_limit_lasts_until_the_last_thread_lets_go():
    with ThreadPoolExecutor(1) as other:
        holds_and_lets_go()
        other.submit(holds_and_lets_go).result(60)
        theirs = ExitStack()
        with threads.serial_blas():
            other.submit(theirs.enter_context, threads.serial_blas()).result(60)
        assert other.submit(blas_threads).result(60) == {1}
        other.submit(theirs.close).result(60)
        assert blas_threads() == {2}


def test_a_fork_while_another_thread_has_the_lock():
    locked, forking = threading.Event(), threading.Event()
    os.register_at_fork(before=forking.set)  # The latest hook runs first.

    def hold():
        with threads._blas_lock:
            locked.set()
            forking.wait(60)

    with ThreadPoolExecutor(1) as other:
        other.submit(hold)
        assert locked.wait(60)
        assert passes_in_a_child(holds_and_lets_go)
    holds_and_lets_go()


@pytest.mark.parametrize("own", [0, 1, 2])
def test_a_child_keeps_only_the_limits_of_the_thread_that_forked(own):
    def child():
        assert blas_threads() == {1 if own else 2}
        ours.close()
        holds_and_lets_go()

    with ThreadPoolExecutor(1) as other, ExitStack() as ours:
        theirs = ExitStack()
        other.submit(theirs.enter_context, threads.serial_blas()).result(60)
        for _ in range(own):
            ours.enter_context(threads.serial_blas())
        passed = passes_in_a_child(child)
        still = blas_threads()
        other.submit(theirs.close).result(60)
    assert passed
    assert still == {1}
    holds_and_lets_go()


def test_a_long_call_shows_progress_on_a_terminal_alone(monkeypatch):
    def shown(patience, terminal):
        screen = io.StringIO()
        screen.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stderr", screen)
        monkeypatch.setattr(_progress, "PATIENCE", patience)
        X, y = deltapi.systems.nlr()
        deltapi.select(X, y), deltapi.delta_test(X, y)
        return screen.getvalue()

    text = shown(0, True)
    assert "select: " in text and "delta_test: part 1 of" in text and text.endswith(" \r")
    assert not shown(0, False) and not shown(1e9, True)
