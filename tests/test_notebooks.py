"""Every notebook is in step with its script, and gives its committed results again."""

import importlib.util
import os
import subprocess
import sys

import pandas as pd
import pytest

from deltapi.compendium import execute, pages, pairs, results, runs, scorecard
from deltapi.compendium.layout import HOME, notebooks

ALL = notebooks()
BENCHMARKS = [notebook for notebook in ALL if notebook.group == "benchmarks"]
CHECKED = [notebook for notebook in ALL if notebook not in BENCHMARKS]
EXACT = [notebook for notebook in ALL if "nbval-check-output" in notebook.source.read_text("utf-8")]
TEMPLATE = "studies/your_data"
HAS_PEERS = all(map(importlib.util.find_spec, ["ennemi", "neurokit2", "tigramite", "xicorpy"]))


def test_every_ipynb_has_its_script():
    assert set(HOME.glob("notebooks/*/*.ipynb")) == {notebook.ipynb for notebook in ALL}


@pytest.mark.parametrize("notebook", ALL, ids=str)
def test_pair_is_in_step_and_was_run(notebook):
    assert not pairs.drifted(notebook), f"run: make accept NOTEBOOK={notebook}"
    stored = execute.read(notebook.ipynb)
    code = [cell for cell in stored.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not execute.tampered(stored), "its code or outputs were changed after it was run"
    assert execute.parameter_names(stored), "no cell is tagged 'parameters'"
    assert set(runs.small_parameters(notebook)) <= set(execute.parameter_names(stored))


@pytest.mark.parametrize("notebook", ALL, ids=str)
def test_committed_results_are_as_written(notebook):
    tables = results.manifest(notebook.reference())
    assert tables or notebook in BENCHMARKS or str(notebook) == TEMPLATE, "it saves no result"
    assert not results.tampered(notebook.reference(), notebook.figures)
    assert not results.tampered(notebook.reference(small=True))
    figures = {file.replace(".figure.csv", ".png") for file in tables if ".figure." in file}
    assert {png.name for png in notebook.figures.glob("*.png")} == figures


def test_no_results_outlive_their_notebook():
    owned = {notebook.reference(small=small) for notebook in ALL for small in (False, True)}
    owned |= {notebook.figures for notebook in ALL}
    assert {*HOME.glob("data/results/*/*/"), *HOME.glob("figures/*/*/")} <= owned


def test_numbers_in_prose_are_those_of_the_results():
    assert not list(pages.outdated(HOME)), "run: make accept ARGS=--prose"


def test_nothing_departs_from_the_papers_without_an_explanation():
    """Accepting new results must not quietly lose a reproduction. See docs/papers.md."""
    folders = [notebook.reference() for notebook in notebooks("papers")]
    verdicts, claims = scorecard.gather(folders), scorecard.gather(folders, "claims")
    differing = verdicts[verdicts.verdict != scorecard.AGREES]
    assert set(zip(differing.claim, differing.quantity, strict=True)) == {
        ("Logistic B", "λ̄1"),
        ("Ikeda, σr = 0", "NL none"),
        ("Ikeda, σr = 0", "NL x y"),
        ("Ikeda, σr = 0.01", "NL none"),
    }
    assert set(claims.claim[claims.verdict != "holds"]) == {
        "Eq. 7 recovers the Hénon map's noise",
        "Noise of 0.03 hides that nonlinearity",
        "PI is zero for a redundant candidate",
    }


# Their rows still say MISSED, and docs/accuracy.md gives the causes.
OPEN = {
    ("selection_accuracy", "worst standard system, % right"),
    ("long_memory", "error over that of pastas, mean"),
    ("independence", "false alarms at 1%, worst of three forms, %"),
}
TARGETS = [
    pytest.param(
        row.verdict,
        id=f"{file.parent.name}: {row.what}",
        marks=[pytest.mark.xfail(strict=True)] * ((file.parent.name, row.what) in OPEN),
    )
    for notebook in CHECKED
    for file in notebook.reference().glob("targets.csv")
    for row in pd.read_csv(file).itertuples()
]


@pytest.mark.parametrize("verdict", TARGETS)
def test_accuracy_target_is_met(verdict):
    assert verdict == "met"


@pytest.mark.notebook
@pytest.mark.parametrize("notebook", CHECKED, ids=str)
def test_rerun_gives_the_committed_results(notebook, tmp_path):
    small = runs.small_parameters(notebook)
    runs.run(notebook, tmp_path, small)
    found = results.differences(tmp_path, notebook.reference(small=bool(small)))
    assert not found, "\n".join([*found, f"If intended, run: make accept NOTEBOOK={notebook}"])


@pytest.mark.notebook
@pytest.mark.parametrize("notebook", EXACT, ids=str)
def test_exact_outputs_hold_under_nbval(notebook, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "--nbval-lax",
            "--nbval-current-env",
            notebook.ipynb,
        ],
        env=environment | {results.FOLDER_VARIABLE: str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.notebook
@pytest.mark.skipif(not HAS_PEERS, reason="needs the 'peers' extra")
@pytest.mark.parametrize("notebook", BENCHMARKS, ids=str)
def test_benchmark_runs_small(notebook, tmp_path):
    runs.run(notebook, tmp_path, runs.small_parameters(notebook))
    assert results.manifest(tmp_path).keys() == results.manifest(notebook.reference()).keys()
