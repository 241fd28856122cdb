"""Run one notebook through papermill, with output that is the same from run to run."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from deltapi._extras import require

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class NotebookError(RuntimeError):
    """A cell raised. `name` and `reason` are the type and the message of its exception."""

    def __init__(self, label: str, name: str, reason: str) -> None:
        super().__init__(f"{label} stopped with {name}: {reason}")
        self.name, self.reason = name, reason


def read(path: Path) -> Any:
    """The notebook in a paired script or an .ipynb file."""
    notebook = require("jupytext", "notebooks").read(path)
    notebook.metadata["kernelspec"] = _KERNEL
    return notebook


def write(notebook: Any, path: Path) -> None:
    require("nbformat", "notebooks").write(notebook, path)


def cells_digest(notebook: Any) -> str:
    """A digest of what an author writes: the type, source and tags of each cell."""
    cells = [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in notebook.cells]
    return _digest(cells)


def tampered(notebook: Any) -> bool:
    """Whether the code or the outputs have changed since `execute` ran the one to get the other."""
    return notebook.metadata.get("deltapi", {}).get("run") not in (None, _run_digest(notebook))


def stamp(notebook: Any) -> None:
    """Mark the cells as written by deltapi, and so safe to replace."""
    notebook.metadata.setdefault("deltapi", {})["cells"] = cells_digest(notebook)


def update_prose(ipynb: Path, script: Any) -> None:
    """Take the other cells from `script`, if its code is that of the stored notebook."""
    stored = read(ipynb)
    if cells_digest(stored) == cells_digest(script):
        return
    if [cell.source for cell in _code(stored)] == [cell.source for cell in _code(script)]:
        for cell, ran in zip(_code(script), _code(stored), strict=True):
            cell.update(outputs=ran.outputs, execution_count=ran.execution_count)
        stored.cells = _normalise(script).cells
        stamp(stored)
        write(stored, ipynb)


def edited(ipynb: Path) -> bool:
    """Whether `ipynb` exists with cells other than those that `execute` left in it."""
    if not ipynb.exists():
        return False
    notebook = read(ipynb)
    return notebook.metadata.get("deltapi", {}).get("cells") != cells_digest(notebook)


def parameter_names(notebook: Any) -> dict[str, str]:
    """The name of each parameter, with the source text of its default."""
    found = require("papermill", "notebooks").inspect_notebook(notebook)
    return {name: about["default"] for name, about in found.items()}


def execute(
    notebook: Any,
    parameters: Mapping[str, object],
    *,
    label: str,
    cwd: Path,
    environment: Mapping[str, str] | None = None,
) -> Any:
    """Return an executed copy of `notebook`, as given by `read`. Nothing is written.

    What cells print to stderr (progress, warnings) is shown as it comes, and is not kept. A failing
    cell raises NotebookError. Ctrl-C ends the kernel at once and raises KeyboardInterrupt.
    """
    papermill = require("papermill", "notebooks")
    require("ipykernel", "notebooks")
    known = parameter_names(notebook)
    for name in parameters:
        if name not in known:  # papermill would only warn, and run with the default.
            raise ValueError(f"{label} has no parameter {name!r}. It has: {', '.join(known)}.")
    # With the user's own backend the notebook would have no plots.
    variables = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", **(environment or {})}
    if sys.stderr.isatty():
        variables["DELTAPI_TERMINAL"] = "1"  # Asks a long cell to draw its progress on stderr.
    try:
        executed = papermill.execute_notebook(
            notebook,
            None,
            dict(parameters),
            cwd=cwd,
            progress_bar={"desc": label, "leave": False, "disable": None},
            stderr_file=sys.stderr,
            kernel_manager_class=_kernel_manager(os.environ | variables),
            shutdown_kernel="immediate",
            # Without this the kernel warns at each start that its loopback link is plain TCP.
            extra_arguments=["--IPKernelApp.log_level=ERROR", "--HistoryManager.enabled=False"],
        )
    except papermill.PapermillExecutionError as error:
        raise NotebookError(label, error.ename, error.evalue) from error
    return _normalise(executed)


def _kernel_manager(environment: Mapping[str, str]) -> type:
    """A class that starts the kernel in this interpreter, with `environment`."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class Manager(AsyncKernelManager):
        def start_kernel(self, *args: Any, **options: Any) -> Any:
            # With no folder to search, "python3" is ipykernel's own, which runs sys.executable.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            return super().start_kernel(*args, env=environment, **options)

    return Manager


def _normalise(notebook: Any) -> Any:
    """Drop times, versions and random ids, and join printed text however it arrived."""
    notebook.metadata = {
        "deltapi": {"cells": cells_digest(notebook), "run": _run_digest(notebook)},
        "kernelspec": _KERNEL,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            cell.outputs = _outputs(cell)
    return notebook


def _outputs(cell: Any) -> list[Any]:
    outputs: list[Any] = []
    for output in map(copy, cell.outputs):
        # A progress bar leaves either of these behind.
        if output.get("name") == "stderr" or output.get("data") == {"text/plain": ""}:
            continue
        if outputs and output.output_type == outputs[-1].output_type == "stream":
            outputs[-1].text += output.text
        else:
            outputs.append(output)
    return outputs


def _code(notebook: Any) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _run_digest(notebook: Any) -> str:
    shown = [
        [cell.source, *(output.get("data") or output.get("text") for output in _outputs(cell))]
        for cell in _code(notebook)
    ]
    return _digest(shown)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
