"""The Monte Carlo runner: same table everywhere, one thread a trial, and a store to trust."""

import importlib
import os
import re
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from deltapi import experiments
from deltapi._kernels.threads import hand_over_blas

GRID = {"n": [5, 9], "scale": [1.0, 2.0]}


def draw(n, scale, seed):
    return {"mean": scale * np.random.default_rng(seed).normal(size=n).mean(), "used": seed}


def pool_sizes(seed):
    return {"threads": max(pool["num_threads"] for pool in threadpool_info())}


def serial(trial, grid, **options):
    return experiments.run(trial, grid, **{"realisations": 3, "workers": 1, **options})


def cell(source):
    """The function `trial` of `source`, defined as a notebook cell would define it."""
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["trial"]


def test_table_follows_the_grid():
    expected = [
        {"n": n, "scale": scale, "realisation": r, **draw(n, scale, 2_000_000 + r)}
        for n in GRID["n"]
        for scale in GRID["scale"]
        for r in range(3)
    ]
    pd.testing.assert_frame_equal(serial(draw, GRID, seed=2), pd.DataFrame(expected))


def test_a_trial_may_return_several_rows_or_none():
    table = serial(lambda k, seed: [{"i": i} for i in range(k)], {"k": [0, 2]}, realisations=2)
    assert table.to_numpy().tolist() == [[2, 0, 0], [2, 0, 1], [2, 1, 0], [2, 1, 1]]


@pytest.mark.parametrize(
    ("trial", "grid", "options", "message"),
    [
        (draw, {"n": "abc"}, {}, "list of values"),
        (draw, {"n": 5}, {}, "list of values"),
        (draw, {"n": []}, {}, "empty"),
        (draw, {"seed": [1]}, {}, "cannot hold 'seed'"),
        (draw, GRID, {"realisations": 0}, "realisations must"),
        (draw, GRID, {"seed": -1}, "seed must"),
        (lambda seed: 1.0, {}, {}, "must return a dict"),
        (lambda n, seed: {"n": 1}, {"n": [2]}, {}, "returns 'n'"),
        (draw, {"n": [-1], "scale": [1]}, {}, "trial at {'n': -1, 'scale': 1} with seed=0"),
    ],
)
def test_mistakes_are_named(trial, grid, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        serial(trial, grid, **options)


def test_local_workers_match_the_serial_run():
    table = experiments.run(draw, GRID, realisations=20, workers=2)
    pd.testing.assert_frame_equal(table, serial(draw, GRID, realisations=20), check_exact=True)


def test_trials_get_one_thread_and_the_caller_keeps_its_own():
    with threadpool_limits(2):
        assert set(serial(pool_sizes, {}).threads) == {1}
        assert pool_sizes(0) == {"threads": 2}


def test_an_interrupted_study_resumes(tmp_path):
    log, stop = tmp_path / "log", tmp_path / "stop"

    def trial(n, seed):
        if seed == 2 and stop.exists():
            raise KeyboardInterrupt
        with log.open("a") as file:
            file.write(f"{n}:{seed} ")
        return draw(n, 1, seed)

    store = tmp_path / "store"
    stop.touch()
    with pytest.raises(KeyboardInterrupt):
        serial(trial, {"n": [5]}, store=store)
    stop.unlink()
    table = serial(trial, {"n": [6, 5]}, store=store)
    assert log.read_text().split() == ["5:0", "5:1", "6:0", "6:1", "6:2", "5:2"]
    pd.testing.assert_frame_equal(table, serial(trial, {"n": [6, 5]}))


def test_a_damaged_file_is_redone_and_no_other(tmp_path):
    log, store = tmp_path / "log", tmp_path / "store"

    def trial(n, seed):
        with log.open("a") as file:
            file.write(f"{seed} ")
        return draw(n, 1, seed)

    expected = serial(trial, {"n": [5, 9]}, store=store)
    file, other_point = store.rglob("1.pickle")
    whole = file.read_bytes()
    damaged = [whole[:size] for size in range(0, len(whole), 7)]
    damaged += [whole[:i] + bytes([b ^ 1 << i % 8]) + whole[i + 1 :] for i, b in enumerate(whole)]
    damaged += [bytes(len(whole)), other_point.read_bytes(), file.with_stem("2").read_bytes()]
    for broken in damaged:
        file.write_bytes(broken)
        log.write_text("")
        assert serial(trial, {"n": [5, 9]}, store=store).equals(expected)
        assert log.read_text() == "1 "


@pytest.mark.parametrize(
    "helper",
    [
        "def f(): return @",
        "K = @\ndef f(): return [K for _ in 'a'][0]",
        "def g(n): return g(n - 1) if n else @\ndef f(): return g(2)",
        "def f(k=@): return k",
        "def make(k): return lambda: k\nf = make(@)",
        "import numpy as np\nA = np.zeros(5000)\nA[2500] = @\ndef f(): return A.sum()",
        "import pandas as pd\nD = pd.DataFrame({'a': [@]})\ndef f(): return D.a[0]",
        "M = {'a': lambda: @}\ndef f(): return M['a']()",
        "S = {@}\ndef f(): return max(S)",
        "class C:\n  @property\n  def k(self): return @\nc = C()\ndef f(): return c.k",
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n  k: int = @\ndef f(): return C().k",
        "import functools\nf = functools.partial(lambda k: k, @)",
        "import functools\n@functools.cache\ndef f(): return @",
        "import numba\n@numba.njit\ndef f(): return @",
    ],
)
def test_changed_code_or_data_is_never_reused(tmp_path, helper):
    for value in (1, 2):
        source = re.sub(r"@(?![a-z])", str(value), helper)
        trial = cell(source + "\ndef trial(seed): return {'k': f()}")
        assert set(serial(trial, {}, store=tmp_path).k) == {value}


def test_changed_parameters_are_never_reused(tmp_path):
    for value in (1, 1.0, True, "1", [1]):
        table = serial(lambda k, seed: {"saw": repr(k)}, {"k": [value]}, store=tmp_path)
        assert set(table.saw) == {repr(value)}


@pytest.mark.parametrize(
    "source",
    [
        "import my_maps\ndef trial(seed): return {'k': my_maps.f()}",
        "from my_maps import f\ndef trial(seed): return {'k': f()}",
    ],
)
def test_an_edited_module_reaches_running_workers(tmp_path, monkeypatch, source):
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 22):
        (tmp_path / "my_maps.py").write_text(f"def f(): return {value}")
        importlib.invalidate_caches()
        table = serial(cell(source), {}, workers=2, store=tmp_path / "store")
        del sys.modules["my_maps"]
        assert set(table.k) == {value}


def test_a_store_refuses_a_module_it_cannot_track(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "late_maps.py").touch()
    with pytest.raises(ValueError, match="Import late_maps at the top"):
        serial(cell("def trial(seed):\n  import json, late_maps"), {}, store=tmp_path)


def test_a_package_installed_outside_site_packages_is_not_the_users(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "far_library.py").write_text("import threading\nLOCK, K = threading.Lock(), 4")
    (tmp_path / "far_library-1.dist-info").mkdir()
    (tmp_path / "far_library-1.dist-info" / "RECORD").write_text("far_library.py,,\n")
    trial = cell("import far_library\ndef trial(seed): return {'k': far_library.K}")
    assert set(serial(trial, {}).k) == {4}


def test_other_versions_are_never_reused(tmp_path, monkeypatch):
    def studies():
        serial(draw, {"n": [5], "scale": [1]}, store=tmp_path)
        return len(list(tmp_path.iterdir()))

    assert [studies(), studies()] == [1, 1]
    monkeypatch.setattr(experiments.runner, "libraries", lambda: "upgraded")
    assert studies() == 2
    monkeypatch.setattr(experiments.runner, "package_source", lambda: "edited")
    with pytest.raises(RuntimeError, match="restart Python"):
        studies()
    monkeypatch.setattr(experiments.runner, "_LOADED_SOURCE", "edited")
    assert studies() == 3


def test_a_notebook_resumes_in_a_new_kernel_and_stores_the_same_output(tmp_path, monkeypatch):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    source = """
import numpy as np, pandas as pd
from deltapi import experiments
NAMES, DATA = {"a", "b", "c", "d"}, pd.DataFrame({"x": [1.0, 2.0]})
def trial(seed):
    with open("log", "a") as log:
        log.write("x")
    return {"k": np.sum(DATA.x) + len(NAMES)}
print(experiments.run(trial, {}, realisations=3, workers=1, store="store").k.sum())
"""
    monkeypatch.chdir(tmp_path)
    for run in (1, 2):
        monkeypatch.setenv("PYTHONHASHSEED", str(run))
        book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("\n" * run + source)])
        bar, printed = nbclient.execute(book).cells[0].outputs
        assert (bar.data, printed.text) == ({"text/plain": ""}, "21.0\n")
    assert Path("log").read_text() == "xxx"


PATIENCE = 300  # seconds; only a hang takes this long


def bounded(call, *args, **options):
    """Call on a daemon thread, so that a hang fails one test and lets pytest exit."""
    outcome = Future()

    def work():
        try:
            outcome.set_result(call(*args, **options))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result(PATIENCE)


@contextmanager
def local_cluster(workers, threads):
    distributed, dask = pytest.importorskip("distributed"), pytest.importorskip("dask")
    # By default a worker that takes over 15 s to restart is dropped for good.
    waits = ["distributed.deploy.lost-worker-timeout", "distributed.comm.timeouts.connect"]
    with dask.config.set(dict.fromkeys(waits, f"{PATIENCE}s")):
        size = {"n_workers": workers, "threads_per_worker": threads}
        local = bounded(distributed.LocalCluster, **size, host="127.0.0.1", dashboard_address=None)
        try:
            yield local.scheduler_address
        finally:
            bounded(local.close)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2, 2) as address:
        yield address


def test_a_cluster_of_one_thread_runs_the_trials_itself():
    with local_cluster(1, 1) as address:
        table = bounded(serial, lambda seed: {"process": os.getpid()}, {}, cluster=address)
    assert len(table) == 3 and os.getpid() not in set(table.process)


def test_cluster_matches_the_serial_run(cluster, tmp_path):
    expected = serial(draw, GRID, realisations=20)
    for _ in "computed", "stored":
        table = bounded(serial, draw, GRID, realisations=20, cluster=cluster, store=tmp_path)
        pd.testing.assert_frame_equal(table, expected, check_exact=True)


def test_slow_trials_on_a_cluster_each_run_once(cluster, tmp_path):
    def trial(seed):
        (tmp_path / str(seed)).touch(exist_ok=False)
        time.sleep(experiments.runner._BATCH_SECONDS if seed % 8 == 0 else 0)
        return {"used": seed}

    assert list(bounded(serial, trial, {}, realisations=40, cluster=cluster).used) == [*range(40)]


def test_cluster_trials_get_one_thread(cluster):
    def two_threads():
        threadpool_limits(2)
        hand_over_blas()
        return max(pool["num_threads"] for pool in threadpool_info())

    def widen():
        with pytest.importorskip("distributed").Client(cluster, set_as_default=False) as client:
            return client.run(two_threads)

    assert set(bounded(widen).values()) == {2}
    assert set(bounded(serial, pool_sizes, {}, realisations=20, cluster=cluster).threads) == {1}


def test_cluster_reports_a_failed_trial(cluster):
    with pytest.raises(ValueError, match="negative dimensions"):
        bounded(experiments.run, draw, {"n": [-1], "scale": [1]}, realisations=2, cluster=cluster)


def test_cluster_survives_a_killed_worker(cluster, tmp_path):
    killed, ballast = tmp_path / "killed", np.zeros(10_000)

    def trial(n, scale, seed):
        if (n, scale, seed) == (9, 1.0, 3) and not killed.exists():
            killed.touch()
            os._exit(1)
        return draw(n, scale + ballast.sum(), seed)

    table = bounded(experiments.run, trial, GRID, realisations=20, cluster=cluster)
    assert killed.exists()
    pd.testing.assert_frame_equal(table, serial(draw, GRID, realisations=20), check_exact=True)


def test_cluster_gives_up_on_a_trial_that_always_kills_its_worker(cluster):
    with pytest.raises(pytest.importorskip("distributed").KilledWorker):
        bounded(experiments.run, lambda seed: os._exit(1), {}, realisations=1, cluster=cluster)
