"""Clocks for the benchmarks."""

import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version

import numpy as np


def seconds(call, repeats=5, patience=3.0):
    """The median of several calls. A first call warms up, unless it outlasts `patience`."""
    times = []
    while len(times) <= repeats and (len(times) < 2 or sum(times[1:]) < patience):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > patience:
            return times[0]
    return float(np.median(times[1:]))


def in_new_process(code, **environment):
    """What `code` prints in a fresh interpreter, as numbers."""
    command = [sys.executable, "-c", code]
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    return [float(word) for word in output.split()]


def table(n, candidates, seed=11):
    """y = sin x1 + x2 x3 + noise among Gaussian candidates."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, candidates))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.5 * rng.standard_normal(n)


def ten_inputs(n, candidates):
    X, y = table(n, candidates)
    return X, np.tanh(X[:, :10]).sum(axis=1) + 0.3 * y


def machine(*packages):
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    vectors = "AVX-512" if get_host_cpu_features().get("avx512f") else "no AVX-512"
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", *packages))
    cpu = f"{os.cpu_count()} cores of {get_host_cpu_name()} ({vectors})"
    return f"{cpu}; Python {platform.python_version()}, {versions}"
