# %% [markdown]
# # From a hundred thousand rows to a million
#
# Does the time grow in step with the rows and the candidates, does the memory stay small, and how
# close do the hot loops come to what the CPU allows?

# %% tags=["parameters"]
n = 1_000_000  # the long table; the short one has a tenth of it
pair_rows = 20_000  # for exact counting
values = 200_000_000  # the most that a table may hold

# %%
import platform
from functools import partial

import matplotlib.pyplot as plt
import numba
import numpy as np
import pandas as pd
from _timing import in_new_process, machine, seconds, table, ten_inputs

import deltapi
from deltapi import compendium, systems
from deltapi._kernels.threads import serial_blas

compendium.use_style()
print(machine())

# %% [markdown]
# ## Rows
#
# Each call runs in a process of its own after a warm-up. The peak memory includes the interpreter
# and the data. The targets are at most 15 times the time for ten times the rows, and under 2 GB.

# %%
RUN = """
import resource, sys, time, deltapi
from _timing import table
def timed(n):
    X, y = table(n, {columns})
    {prepare}
    start = time.perf_counter()
    {call}
    return time.perf_counter() - start
timed(13_000)
print(timed({n}))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak / (1e9 if sys.platform == "darwin" else 1e6))
"""
FIT = "model = deltapi.PartialWeightRegressor().fit(X, y)"
jobs = {
    "delta_test, 4 inputs": (4, "", "deltapi.delta_test(X, y)"),
    "select, 15 candidates": (15, "", "deltapi.select(X, y)"),
    "noise_floor, 4 inputs": (4, "", "deltapi.noise_floor(X, y)"),
    "mutual_information": (4, "", "deltapi.mutual_information(y, X[:, 0])"),
    "fit, 15 candidates": (15, "", FIT),
    "predict, every row": (15, FIT, "model.predict(X)"),
}
rows = {}
for job, (columns, prepare, call) in jobs.items():
    short, long = (
        in_new_process(RUN.format(n=size, columns=columns, prepare=prepare, call=call))
        for size in (n // 10, n)
    )
    rows[job] = short[0], long[0], long[0] / short[0], long[1]
growth = pd.DataFrame(rows, ["short (s)", "long (s)", "ratio", "peak (GB)"]).T.rename_axis("job")
growth["verdict"] = np.where((growth.ratio <= 15) & (growth["peak (GB)"] < 2), "met", "MISSED")
compendium.save_table("rows", growth.round(2))

# %%
figure, ax = plt.subplots()
for (job, row), marker in zip(growth.iterrows(), "osDP^v", strict=True):
    ax.plot([n // 10, n], row[["short (s)", "long (s)"]], marker=marker, label=job)
ax.set(xscale="log", yscale="log", xlabel="rows", ylabel="seconds")
figure.legend(loc="outside right center")
compendium.save_figure("rows", figure)
plt.show()

# %% [markdown]
# ## The largest table
#
# `select` on as many values as are accepted, in 100 columns. The peak includes the data themselves.

# %%
code = RUN.format(n=values // 100, columns=100, prepare="", call="deltapi.select(X, y)")
largest = pd.DataFrame([in_new_process(code)], [values], ["seconds", "peak (GB)"])
compendium.save_table("largest", largest.rename_axis("values").round(1))

# %% [markdown]
# ## Candidates
#
# Ten times the candidates may cost twelve times the time. Only the search for pairs that act
# together grows as their square, and it is one matrix product.

# %%
rows = {}
for size in 500, max(1000, n // 200):
    few, many = (seconds(partial(deltapi.select, *table(size, p))) for p in (50, 500))
    rows[size] = few, many, many / few
width = pd.DataFrame(rows, ["50 (s)", "500 (s)", "ratio"]).T.rename_axis("rows")
width["verdict"] = np.where(width.ratio <= 12, "met", "MISSED")
compendium.save_table("candidates", width.round(3))

# %% [markdown]
# ## What the fast δ-test gives up
#
# It should stay within 0.01 of exact counting in λ̄, and within 2% in noise. The table of ten inputs
# has a tenth of the long table's rows.

# %%
X, y = table(pair_rows, 4, seed=12)
cases = {
    "Gaussian": (X, y),
    "tied": (X.round(), y.round(1)),
    "mostly zero": (np.maximum(X - 1, 0), np.maximum(y, 0)),
    "clustered": (X.round() + X / 50, y),
    "skewed": (np.exp(X), np.exp(y)),
    "Hénon": deltapi.embed(systems.henon(pair_rows, seed=12), lags=4),
    "Ikeda": deltapi.embed(systems.ikeda(pair_rows, seed=12), target="x", lags=2),
    "ten inputs": ten_inputs(n // 10, 10),
}
rows = {}
for name, data in cases.items():
    fast, exact = deltapi.delta_test(*data), deltapi.delta_test(*data, exact=True)
    gaps = fast.dependability - exact.dependability, fast.noise / exact.noise - 1
    rows[name] = [abs(gap).max() for gap in gaps]
loss = pd.DataFrame(rows, ["gap in λ̄", "relative gap in noise"]).T.rename_axis("data")
loss["verdict"] = np.where((loss < [0.01, 0.02]).all(axis=1), "met", "MISSED")
compendium.save_table("fast_against_exact", loss.round(4))

# %% [markdown]
# ## The hot loops
#
# Nanoseconds per pair on one core, through the public functions, compiled for this CPU, for AVX2
# without AVX-512, and for the SSE2 of any x86-64 (elsewhere than on x86-64, for this CPU only).
#
# The limits are measured too. Exact counting with four inputs must raise four counters for a pair,
# so its limit is a loop that does only that. The information of three columns takes four densities
# and about 100 floating-point operations a pair, so its limit is that many at the pace of BLAS.

# %%
KERNELS = f"""
import deltapi
from _timing import seconds, table
X, y = table({pair_rows}, 4)
few = X[::4, :3]
print(1e9 * seconds(lambda: deltapi.delta_test(X, y, exact=True), 3) / (len(y) ** 2 / 2))
print(1e9 * seconds(lambda: deltapi.mutual_information(few, method="paper")) / len(few) ** 2)
"""
builds = {"this CPU": {}}
if platform.machine() in ("x86_64", "AMD64"):
    builds["AVX2"] = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
    builds["SSE2"] = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": ""}
pace = {name: in_new_process(KERNELS, NUMBA_NUM_THREADS="1", **cpu) for name, cpu in builds.items()}


# %%
@numba.njit
def only_count(cells, counts):
    for _ in range(10_000):
        for cell in cells:
            counts[cell] += 1


cells = np.random.default_rng(0).integers(2000, size=4000, dtype=np.uint32)
per_count = seconds(lambda: only_count(cells, np.zeros(2000, np.uint32))) / 4e7
square = np.ones((1000, 1000), np.float32)
other = square.copy()
with serial_blas():
    per_operation = seconds(lambda: square @ other) / 2e9
pace["limit"] = [4e9 * per_count, 100e9 * per_operation]
loops = pd.DataFrame(pace, ["pair counts", "kernel densities"]).rename_axis("ns per pair")
compendium.save_table("kernels", loops.round(2))
