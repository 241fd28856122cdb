"""Run the compendium's notebooks into a folder, and make a run the new reference."""

import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from deltapi._extras import require
from deltapi.compendium import execute, pages, pairs, results
from deltapi.compendium.layout import Notebook


def small_parameters(notebook: Notebook) -> dict[str, object]:
    """The parameters under which the tests run `notebook`."""
    path = notebook.small_parameters
    return require("yaml", "notebooks").safe_load(path.read_bytes()) if path.exists() else {}


def run(notebook: Notebook, folder: Path, parameters: Mapping[str, object]) -> None:
    """Fill `folder` with the executed notebook and what it saves. A failure changes nothing."""
    copy = folder / notebook.ipynb.name
    for kept in "data", "figures", "notebooks":
        if folder.resolve().is_relative_to((notebook.home / kept).resolve()):
            raise ValueError(f"{folder} is inside the compendium's own {kept} folder.")
    if execute.edited(copy):
        raise ValueError(f"{copy} holds edits of yours. Move it away, or write to another folder.")
    if pairs.unsaved(notebook):
        raise ValueError(
            f"{notebook.ipynb} has edits that its script lacks. Keep them with "
            "`jupytext --to py:percent` on it, or drop them with "
            "`jupytext --update --to ipynb` on the script."
        )
    print(f"Running {notebook}", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        executed = execute.execute(
            execute.read(notebook.source),
            parameters,
            label=str(notebook),
            cwd=notebook.script.parent,
            environment={results.FOLDER_VARIABLE: scratch},
        )
        for cell in executed.cells:
            with suppress(LookupError):  # Other parameters may leave out a row that prose quotes.
                cell.source = pages.filled(cell.source, notebook.home, Path(scratch))
        execute.stamp(executed)
        execute.write(executed, Path(scratch, copy.name))
        for file in results.manifest(folder):
            (folder / file).unlink(missing_ok=True)
            (folder / file.replace(".figure.csv", ".png")).unlink(missing_ok=True)
        (folder / results.MANIFEST).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        for saved in Path(scratch).iterdir():
            shutil.copyfile(saved, folder / saved.name)


def accept(notebook: Notebook, *, small: bool) -> None:
    """Run `notebook` and keep the outcome as its reference. A small run keeps only its tables."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, reference = Path(scratch), notebook.reference(small=small)
        run(notebook, folder, small_parameters(notebook) if small else {})
        if reference.exists() and notebook.group != "benchmarks":
            for line in results.differences(folder, reference):
                print(f"  changed: {line}")
        _replace(reference, [*folder.glob("*.csv"), *folder.glob(results.MANIFEST)])
        if not small:
            _replace(notebook.figures, list(folder.glob("*.png")))
            shutil.copyfile(folder / notebook.ipynb.name, notebook.ipynb)


def _replace(folder: Path, files: list[Path]) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    for file in files:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.name)
