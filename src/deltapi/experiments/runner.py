"""Monte Carlo studies: one trial over a grid of parameters, on local cores or a Dask cluster."""

import hashlib
import io
import itertools
import operator
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import joblib
import pandas as pd
from threadpoolctl import ThreadpoolController

from deltapi._extras import require
from deltapi._kernels.threads import hand_over_blas, limit_threads
from deltapi._progress import bar, watched
from deltapi.experiments.fingerprint import CACHED_FUNCTION, fingerprint, libraries, package_source

__all__ = ["run"]

MAX_REALISATIONS = 1_000_000
_BATCH_SECONDS = 0.5
_LOADED_SOURCE = package_source()

Row = Mapping[str, Any]
Task = tuple[int, int]  # the number of a point, and a seed


def run(
    trial: Callable[..., Row | list[Any]],
    grid: Mapping[str, Iterable[Any]],
    *,
    realisations: int = 100,
    seed: int = 0,
    workers: int = -1,
    cluster: str | None = None,
    store: str | Path | None = None,
) -> pd.DataFrame:
    """Call `trial(**point, seed=...)` so many times at every point of a grid.

    Parameters
    ----------
    trial : callable
        It returns a dict, which is one row, or a list of dicts. It gets one thread.
    grid : mapping
        From parameter names to lists of values. Every combination is a point.
    realisations : int
        Trials at each point.
    seed : int
        A trial's seed is `seed * 1_000_000 + realisation`. So all points see the same draws, and
        studies with different seeds share none.
    workers : int
        Local processes. -1 is one for each core.
    cluster : str, optional
        The address of a Dask scheduler, whose workers replace them.
    store : str or pathlib.Path, optional
        A folder in which finished trials are kept. They are reused while the code, its data and the
        parameters stay the same.

    Returns
    -------
    pandas.DataFrame
        The grid's columns, `realisation` and the returned columns, in grid order.

    Examples
    --------
    >>> from deltapi import experiments
    >>> def trial(n, seed):
    ...     return {"total": n + seed}
    >>> experiments.run(trial, {"n": [10, 20]}, realisations=2, workers=1).total.tolist()
    [10, 11, 20, 21]
    """
    points = _points(grid)
    if not 1 <= operator.index(realisations) <= MAX_REALISATIONS:
        raise ValueError(f"realisations must be 1 to {MAX_REALISATIONS:,}, not {realisations}.")
    if operator.index(seed) < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}.")
    first = int(seed) * MAX_REALISATIONS
    tasks = list(itertools.product(range(len(points)), range(first, first + realisations)))
    _, modules, late_imports = fingerprint((trial, points))
    if store and late_imports:
        raise ValueError(
            f"Import {min(late_imports)} at the top of the file or cell, not inside a function: "
            "the store cannot tell which version of it a worker would load."
        )
    study = _pack((trial, points), modules)

    with ExitStack() as stack:
        if cluster:
            connection = require("distributed", "cluster").Client(cluster, set_as_default=False)
            client = stack.enter_context(connection)
            remote = client.submit(libraries, pure=False)  # also wakes an adaptive cluster
            client.wait_for_workers(1, timeout=60)
            versions = remote.result()
        else:
            stack.enter_context(joblib.parallel_config("loky", inner_max_num_threads=1))

        setup, files = None, {}
        if store:
            setup = package_source(), versions if cluster else libraries()
            code = fingerprint((setup, trial)).digest
            keys = [fingerprint((code, sorted(point.items()))).digest for point in points]
            files = {(i, s): Path(store, keys[i][:32], f"{s}.pickle") for i, s in tasks}
        done = _load(files)

        todo = [task for task in tasks if task not in done]
        advance = stack.enter_context(bar(total=len(tasks), initial=len(done), unit="trial")).update
        if cluster:
            finished = _on_cluster(client, study, todo, setup)
        else:
            parallel = joblib.Parallel(workers, return_as="generator_unordered")
            calls = (joblib.delayed(_perform)(task, study, setup) for task in todo)
            finished = parallel(calls) if todo else iter(())
        for task, rows in finished:
            done[task] = rows
            if store:
                _save(files[task], rows)
            advance()

    table = [{**points[i], "realisation": s - first, **row} for i, s in tasks for row in done[i, s]]
    return pd.DataFrame(table, columns=None if table else [*grid, "realisation"])


def _points(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    axes = []
    for name, values in grid.items():
        if name in ("seed", "realisation"):
            raise ValueError(f"The grid cannot hold {name!r}: run() sets it for each trial.")
        if isinstance(values, str | Set) or not isinstance(values, Iterable):
            raise TypeError(f"grid[{name!r}] must be a list of values, not {values!r}.")
        axes.append(list(values))
        if not axes[-1]:
            raise ValueError(f"grid[{name!r}] is empty.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _on_cluster(
    client: Any, study: bytes, todo: list[Task], setup: tuple[str, str] | None
) -> Iterator[tuple[Task, list[Row]]]:
    """Trials as the workers finish them. They go in batches, since a Dask task costs 2 ms."""
    waiting = deque(todo)
    running = require("distributed", "cluster").as_completed(loop=client.loop)
    while waiting or running.count():
        slots = 2 * max(1, sum(client.nthreads().values()))
        while waiting and running.count() < slots:
            batch = [waiting.popleft() for _ in range(min(1000, max(1, len(waiting) // slots)))]
            running.add(client.submit(_perform_batch, batch, study, setup, pure=False))
        finished, left = next(running).result()
        waiting.extendleft(reversed(left))
        yield from finished


def _perform_batch(
    batch: list[Task], study: bytes, setup: tuple[str, str] | None
) -> tuple[list[tuple[Task, list[Row]]], list[Task]]:
    """Hand back what there is no time for, so that slow trials are shared out and saved early."""
    finished, deadline = [], time.monotonic() + _BATCH_SECONDS
    for task in batch:
        finished.append(_perform(task, study, setup, on_cluster=True))
        if time.monotonic() > deadline:
            break
    return finished, batch[len(finished) :]


def _save(file: Path, rows: list[Row]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(_sealed(file, cloudpickle.dumps(rows)))


def _load(files: Mapping[Task, Path]) -> dict[Task, list[Row]]:
    done = {}
    for task, file in files.items():
        with suppress(FileNotFoundError):
            content = file.read_bytes()
            if content == _sealed(file, content[:-32]):
                done[task] = pickle.loads(content)
    return done


def _sealed(file: Path, pickled: bytes) -> bytes:
    """Append a 32-byte digest. It covers the name too, so no trial passes for another."""
    return pickled + hashlib.sha256(f"{file.parent.name}/{file.name}".encode() + pickled).digest()


def _pack(study: object, modules: set[ModuleType]) -> bytes:
    """Pickle the user's modules by value: a worker may lack them, or hold an older copy.

    As bytes, the study also escapes Dask's scattering, whose data die with their worker.
    """
    with ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Packer(buffer := io.BytesIO()).dump(study)
        return buffer.getvalue()


class _Packer(cloudpickle.Pickler):
    """cloudpickle sends a `functools.cache` function by name, which a worker cannot look up."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CACHED_FUNCTION):
            return lru_cache(**value.cache_parameters()), (value.__wrapped__,)
        return super().reducer_override(value)


_unpack = lru_cache(maxsize=1)(pickle.loads)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding BLAS and OpenMP takes longer than a short trial, so look only after an import."""
    return ThreadpoolController()


def _perform(
    task: Task, study: bytes, setup: tuple[str, str] | None, on_cluster: bool = False
) -> tuple[Task, list[Row]]:
    if setup and setup != (_LOADED_SOURCE, libraries()):
        raise RuntimeError(
            "A worker runs another version of deltapi or of a library than the study expects. "
            "Install the same versions everywhere, then restart Python and any cluster."
        )
    trial, points = _unpack(study)
    point, seed = points[task[0]], task[1]
    pools = _thread_pools(len(sys.modules)).limit(limits=1)
    try:
        with limit_threads(1), joblib.parallel_config("sequential"), watched(None):
            return task, _rows(trial(**point, seed=seed), point)
    except Exception as error:
        error.add_note(f"In the trial at {point} with seed={seed}.")
        raise
    finally:
        # A Dask worker's threads share one BLAS: restoring would unleash the other trials.
        if not on_cluster:
            pools.restore_original_limits()
        hand_over_blas()


def _rows(result: Any, point: Row) -> list[Row]:
    rows = result if isinstance(result, list) else [result]
    for row in rows:
        if not isinstance(row, Mapping):
            raise TypeError(f"A trial must return a dict or a list of dicts, not {row!r}.")
        if taken := [name for name in (*point, "realisation") if name in row]:
            raise ValueError(f"The trial returns {taken[0]!r}, which the table already holds.")
    return [dict(row) for row in rows]
