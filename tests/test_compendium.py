"""The regression checks go red when they should, and runs never harm what is kept."""

import copy
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import psutil
import pytest
from matplotlib.figure import Figure

from deltapi import _style, compendium
from deltapi._cli import main
from deltapi.compendium import execute, pages, pairs, reproduce, results, runs, scorecard
from deltapi.compendium.layout import HOME, notebooks

TOY = """\
# %% tags=["parameters"]
slope = 2

# %%
import sys

import pandas as pd

from deltapi import compendium

print("progress", file=sys.stderr)
compendium.save_table("line", pd.DataFrame({"y": [1 / slope, slope]}), atol=0.1)
"""


def write_notebook(home, text):
    script = home / "notebooks" / "studies" / "toy.py"
    script.parent.mkdir(parents=True)
    script.write_text(text, "utf-8")
    return notebooks(home=home)[0]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    notebook = write_notebook(tmp_path_factory.mktemp("a {clone}"), TOY)
    runs.accept(notebook, small=False)
    return notebook


@pytest.fixture
def toy(accepted, tmp_path):
    return notebooks(home=shutil.copytree(accepted.home, tmp_path / "a clone"))[0]


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """What the check says of `save(new)` when `save(old)` is the reference."""

    def compare(save, old, new):
        for folder, value in ("old", old), ("new", new):
            monkeypatch.setenv(results.FOLDER_VARIABLE, str(tmp_path / folder))
            save(value)
        return results.differences(tmp_path / "new", tmp_path / "old")

    return compare


@pytest.mark.notebook
def test_accepting_again_changes_no_byte(toy):
    before = contents(toy.home)
    runs.accept(toy, small=False)
    assert contents(toy.home) == before
    assert all(o.get("name") != "stderr" for o in execute.read(toy.ipynb).cells[1].outputs)


@pytest.mark.notebook
def test_other_parameters_leave_the_reference_and_a_failure_leaves_the_last_run(toy, tmp_path):
    before, out = contents(toy.home), tmp_path / "out"
    runs.run(toy, out, {"slope": 3})
    assert contents(toy.home) == before
    assert "y differs in 2 of 2 rows" in results.differences(out, toy.reference())[0]
    last = contents(out)
    with pytest.raises(execute.NotebookError, match="studies/toy stopped with ZeroDivisionError"):
        runs.run(toy, out, {"slope": 0})
    assert contents(out) == last


@pytest.mark.notebook
def test_the_example_in_the_manual_runs(tmp_path):
    manual = (HOME / "docs" / "extending.md").read_text("utf-8")
    notebook = write_notebook(tmp_path, manual.split("```python\n")[1].split("```")[0])
    runs.accept(notebook, small=False)
    found = pd.read_csv(notebook.reference() / "dependability.csv").dependability
    np.testing.assert_allclose(found, [1, 0, 0], atol=0.02)
    assert (notebook.figures / "dependability.png").exists()


def test_a_run_cannot_be_aimed_at_the_reference(toy):
    with pytest.raises(ValueError, match="own data folder"):
        runs.run(toy, toy.reference(), {"slope": 3})


def test_a_misspelt_parameter_is_refused(toy, tmp_path):
    with pytest.raises(ValueError, match="no parameter 'slop'. It has: slope"):
        runs.run(toy, tmp_path, {"slop": 3})


def test_an_edited_notebook_is_never_overwritten(toy, tmp_path):
    edited = toy.ipynb.read_text().replace("slope = 2", "slope = 5")
    (tmp_path / "toy.ipynb").write_text(edited)
    with pytest.raises(ValueError, match="edits of yours"):
        runs.run(toy, tmp_path, {})
    toy.ipynb.write_text(edited)
    with pytest.raises(ValueError, match="edits that its script lacks"):
        runs.accept(toy, small=False)


@pytest.mark.notebook
def test_a_wrong_map_constant_is_red(tmp_path):
    (henon,) = notebooks("3_henon")
    small = {"n": 1000, "realisations": 2}
    for name, b in ("right", 0.3), ("wrong", 0.29):
        patch = f"# %%\nfrom deltapi.systems import _maps\n\n_maps.HENON_B = {b}\n\n"
        patched = write_notebook(tmp_path / name, patch + henon.script.read_text("utf-8"))
        shutil.copy(henon.script.with_name("_peterson.py"), patched.script.parent)
        runs.run(patched, tmp_path / name / "out", small)
    found = results.differences(tmp_path / "wrong" / "out", tmp_path / "right" / "out")
    assert any(line.startswith("verdicts.csv: ours differs") for line in found)
    assert any(line.startswith("dependability.figure.csv: y differs") for line in found)


@pytest.mark.parametrize(
    ("old", "new"), [("slope = 2", "slope = 3"), ('"parameters"', '"other"'), ("# %%\n", "")]
)
def test_a_drifted_pair_is_red(toy, old, new):
    assert not pairs.drifted(toy)
    toy.script.write_text(TOY.replace(old, new))
    assert pairs.drifted(toy)


def test_an_edited_table_is_red(toy, accepted):
    table = toy.reference() / "line.csv"
    assert not results.tampered(toy.reference())
    table.write_text(table.read_text().replace("0.5", "0.51"))
    assert results.tampered(toy.reference())
    assert not results.differences(accepted.reference(), toy.reference())
    table.write_text(table.read_text().replace("0.51", "0.7"))
    assert results.differences(accepted.reference(), toy.reference())


TABLE = pd.DataFrame({"a": [1.0, np.nan], "b": [100, 200], "c": ["u", "v"]}, index=[10.0, 20.0])


@pytest.mark.parametrize(
    ("new", "red"),
    [
        (TABLE, False),
        (TABLE.assign(a=[1.09, np.nan], b=[101, 199]), False),
        (TABLE.assign(a=[1.11, np.nan]), True),
        (TABLE.assign(a=[1.0, 0.0]), True),
        (TABLE.assign(b=[103, 200]), True),
        (TABLE.assign(c=["v", "u"]), True),
        (TABLE.set_axis([10.01, 20.0]), True),
        (TABLE.assign(d=1), True),
        (TABLE.head(1), True),
    ],
)
def test_tables_are_held_to_their_tolerances(compare, new, red):
    def save(table):
        compendium.save_table("t", table, atol=0.1, rtol={"b": 0.02})

    assert bool(compare(save, TABLE, new)) == red


def test_a_derived_column_may_tip_over_but_the_others_may_not(compare):
    def save(table):
        compendium.save_table("t", table, derived=["c"])

    assert not compare(save, TABLE, TABLE.assign(c="w"))
    assert compare(save, TABLE, TABLE.assign(c="w", b=1))


def test_a_loosened_tolerance_or_a_renamed_table_is_red(compare):
    assert compare(lambda atol: compendium.save_table("t", TABLE, atol=atol), 0.1, 0.2)
    assert "u.csv was not written" in compare(lambda n: compendium.save_table(n, TABLE), "u", "v")


X = np.linspace(0, 1, 300)
DRAW = {
    "line": lambda ax, y: (ax.plot(X, y), ax.axhline(1.5), ax.axvline(0.5)),
    "log": lambda ax, y: ax.semilogy(X, 1e-6**y),
    "scatter": lambda ax, y: ax.scatter(X, y),
    "bars": lambda ax, y: ax.bar(list("abc"), y[::100]),
    "band": lambda ax, y: ax.fill_between(X, y, y + 0.1),
    "errors": lambda ax, y: ax.errorbar(X[::50], X[::50], y[::50]),
    "stairs": lambda ax, y: ax.stairs(y),
    "image": lambda ax, y: ax.imshow(y.reshape(20, 15)),
}


@pytest.mark.parametrize("kind", DRAW)
def test_a_flipped_curve_is_red_and_rounding_is_not(compare, kind):
    def save(y):
        figure = Figure(figsize=(1, 1))
        DRAW[kind](figure.add_subplot(), y)
        compendium.save_figure("f", figure)

    y = 1 + X**2
    assert not compare(save, y, y + 1e-4)
    assert compare(save, y, y[::-1])


def test_verdicts_follow_the_rule_and_the_scorecard_shows_the_worst():
    paper = pd.Series({"a": 1.0, "b": 2.0})
    ours = pd.Series({"b": 2.3, "a": 1.05})
    verdicts = compendium.judge("claim", paper, ours, 0 * ours, within=0.1)
    assert list(verdicts.verdict) == ["reproduced", "differs"]
    line = scorecard.summary(verdicts.reset_index()).iloc[0]
    assert (line["reproduced"], line["hardest"]) == ("1 of 2", "b")
    with pytest.raises(ValueError, match=r"published \['b'\]"):
        compendium.judge("claim", paper, ours[["a"]], ours, within=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["no_such"], "No notebook 'no_such'"), (["-p", "seeed", "1"], "No parameter 'seeed'")],
)
def test_the_command_fails_in_one_line(arguments, cause, capsys, tmp_path):
    assert main(["reproduce", "--out", str(tmp_path), *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def on_console(monkeypatch, encoding, *arguments):
    """The exit status, stdout and stderr of a command whose streams have `encoding`."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        status = main(list(map(str, arguments)))
    return status, out.buffer.getvalue().decode(encoding), err.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["δ-test", "Hénon", "λ̄1", "σr", " ± "]),
        ("cp1252", ["delta-test", "Hénon", "lambdabar1", "sigmar", " ± "]),
        ("ascii", ["delta-test", "Henon", "lambdabar1", "sigmar", " +/- "]),
    ],
)
def test_the_scorecard_is_readable_on_any_console(monkeypatch, tmp_path, encoding, words):
    monkeypatch.setattr(runs, "run", lambda n, folder, _: shutil.copytree(n.reference(), folder))
    status, out, _ = on_console(monkeypatch, encoding, "reproduce", "--out", tmp_path / "雨")
    assert status == 0
    assert all(word in out for word in words)
    header, _, *rows = out.replace("λ̄", "λ").split("\n\n")[2].splitlines()
    assert {row.rindex(" ") + 1 for row in rows} == {header.index("allowed")}


def test_an_error_is_readable_on_any_console(monkeypatch):
    status, _, err = on_console(monkeypatch, "ascii", "accept", "Δµ≤5°č雨")
    assert status == 1
    assert r"No notebook 'Deltamu<=5degc\u96e8'" in err


@pytest.mark.notebook
def test_a_study_finishes_on_any_console(monkeypatch, tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    pd.DataFrame({"ΔT": x, "σ": x + 0.3 * noise}).to_csv(tmp_path / "t.csv", index=False)
    options = ["--target", "σ", "--out", tmp_path / "out"]
    status, out, _ = on_console(monkeypatch, "cp1252", "study", tmp_path / "t.csv", *options)
    assert status == 0
    assert "DeltaT" in out
    assert "ΔT" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.notebook
def test_a_users_own_kernel_does_not_replace_ours(tmp_path, monkeypatch):
    (theirs := tmp_path / "kernels" / "python3").mkdir(parents=True)
    spec = {"argv": [str(tmp_path / "python")], "display_name": "theirs", "language": "python"}
    (theirs / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    cell = "import os, sys\nprint(sys.executable, os.environ['GIVEN'], os.environ['JUPYTER_PATH'])"
    notebook = execute.read(write_notebook(tmp_path, f"# %%\n{cell}\n").script)
    done = execute.execute(notebook, {}, label="toy", cwd=tmp_path, environment={"GIVEN": "$a"})
    assert done.cells[0].outputs[0].text == f"{sys.executable} $a {tmp_path}\n"
    assert "GIVEN" not in os.environ


TYPED = [  # the default, what is typed, and what the notebook gets
    *[("[1, 2]", text, [100, 200]) for text in ("100,200", "[100, 200]", "(100, 200)", "100 200")],
    ("[1, 2]", "100", [100]),
    ("(1, 2)", "0.5", [0.5]),
    ("[0.1]", "1e-3,0.2,", [0.001, 0.2]),
    ("[]", "TAR1,TAR2", ["TAR1", "TAR2"]),
    ("[]", "[Ikeda, 100 red]", ["Ikeda", "100 red"]),
    ("[]", "Hénon", ["Hénon"]),
    ("[]", "'a,b'", ["a,b"]),
    ("[]", "rain[t-1],Q[t-2]", ["rain[t-1]", "Q[t-2]"]),
    ("[]", "true,False", [True, False]),
    ("[]", "(1, 2), (3, 4)", [[1, 2], [3, 4]]),
    ("[1]", "", []),
    ("[1]", "None", None),
    ("None", "P,T", ["P", "T"]),
    ("None", "[P]", ["P"]),
    ("None", "station", "station"),
    ("3", "1,2", [1, 2]),
    ("3", "1_000", 1000),
    ("True", "false", False),
    ("False", "TRUE", True),
    ("{}", "{'rain': (0, 1)}", {"rain": [0, 1]}),
    ("'Q'", "flow, daily", "flow, daily"),
    ("str(1)", "a,b.csv", "a,b.csv"),
]


@pytest.mark.notebook
def test_parameters_arrive_as_they_are_meant(tmp_path, monkeypatch):
    names = [f"p{i}" for i in range(len(TYPED))]
    defaults, arguments = "", []
    for name, (default, text, _) in zip(names, TYPED, strict=True):
        defaults += f"{name} = {default}  # a remark\n"
        arguments += ["-p", name, text]
    cells = f'# %% tags=["parameters"]\n{defaults}\n# %%\nprint([{", ".join(names)}])\n'
    notebook = write_notebook(tmp_path, cells)
    monkeypatch.setattr(reproduce, "notebooks", lambda *_: [notebook])
    assert main(["reproduce", "--out", str(tmp_path / "out"), *arguments]) == 0
    (output,) = execute.read(tmp_path / "out" / "studies" / "toy" / "toy.ipynb").cells[-1].outputs
    assert output.text == f"{[meant for *_, meant in TYPED]}\n"


def test_a_missing_extra_names_its_install_command(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jupytext", None)
    assert main(["reproduce"]) == 1
    assert "[notebooks]" in capsys.readouterr().err


@pytest.mark.notebook
def test_ctrl_c_ends_the_run_and_its_kernel(tmp_path):
    cell = "import os, sys, time\nprint(os.getpid(), file=sys.stderr, flush=True)\ntime.sleep(600)"
    notebook = write_notebook(tmp_path, f"# %%\n{cell}\n")
    driver = (
        "import pathlib, signal, sys\n"
        "from deltapi._cli import main\n"
        "from deltapi.compendium import layout, reproduce\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "reproduce.notebooks = lambda *_: [layout.Notebook(pathlib.Path(sys.argv[1]))]\n"
        "sys.exit(main(['reproduce']))"
    )
    command = [sys.executable, "-c", driver, notebook.script]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        kernel = psutil.Process(int(next(x for x in process.stderr if x.strip().isdigit())))
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read() == "deltapi: interrupted\n"
    assert not kernel.is_running()


def test_new_axes_are_styled_and_dollars_stay_text():
    plt.switch_backend("agg")
    before = dict(plt.rcParams)
    ax = _style.axes()
    assert _style.axes(ax) is ax
    assert ax.plot([0, 1])[0].get_color() == _style.COLOURS[0]
    ax.set_xlabel(_style.plain(r"cost in $ \nonsense^ per $"))
    ax.figure.canvas.draw()  # Read as mathematics, that label would not parse.
    plt.close(ax.figure)
    assert dict(plt.rcParams) == before


def test_an_edited_output_or_code_is_red_and_new_prose_is_not(toy):
    stored = execute.read(toy.ipynb)
    assert not execute.tampered(stored)
    for change in {"outputs": []}, {"source": "pass"}:
        changed = copy.deepcopy(stored)
        changed.cells[1].update(change)
        assert execute.tampered(changed)
    toy.script.write_text(f"# %% [markdown]\n# It ends at 9.0<!-- line; 2; y -->.\n\n{TOY}")
    pages.refresh(toy.home)
    updated = execute.read(toy.ipynb)
    assert updated.cells[0].source.startswith("It ends at 2.0<!--")
    assert updated.cells[2].outputs == stored.cells[1].outputs
    assert not (execute.tampered(updated) or pairs.drifted(toy) or execute.edited(toy.ipynb))


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("0.4<!-- toy/line; 0.5; y -->", "0.5"),
        ("(−3.000%<!-- toy/line; 0; y -->)", "(0.500%"),
        ("from 1,700×<!-- sum toy/line; *;\ny -->", "from 2×"),
        ("1.20<!-- mean toy/line; y -->", "1.25"),
    ],
)
def test_a_changed_number_in_a_page_is_red(toy, text, right):
    (page := toy.home / "README.md").write_text(text, "utf-8")
    assert pages.outdated(toy.home)[page].split("<!--")[0] == right
    pages.refresh(toy.home)
    assert not pages.outdated(toy.home)


@pytest.mark.parametrize("source", ["toy/line; y", "toy/line; 7; y", "toy/lime; y", "line; 2; y"])
def test_a_number_without_a_single_source_is_an_error(toy, source):
    (toy.home / "README.md").write_text(f"1<!-- {source} -->")
    with pytest.raises(ValueError, match="README.md: No single number answers"):
        pages.outdated(toy.home)


def test_a_changed_title_or_a_swapped_image_is_red(compare, tmp_path):
    def save(title):
        figure = Figure(figsize=(1, 1))
        figure.add_subplot(title=title).plot(X)
        compendium.save_figure("f", figure)

    assert not compare(save, "r = 0.51", "r = 0.52")
    assert compare(save, "Series A", "Series B")
    assert not results.tampered(tmp_path / "old", tmp_path / "old")
    assert results.tampered(tmp_path / "old", tmp_path / "new")


def test_a_manifest_of_format_1_still_serves(compare, tmp_path):
    def save(_):
        figure = Figure(figsize=(1, 1))
        figure.add_subplot(title="A").plot(X)
        compendium.save_figure("f", figure)

    compare(save, None, None)
    old = tmp_path / "old"
    (entry,) = results.manifest(old).values()
    first = {"f.figure.csv": {"digest": entry["digest"], "of_range": 0.01}}
    (old / results.MANIFEST).write_text(json.dumps(first))
    assert not results.differences(tmp_path / "new", old) + results.tampered(old, old)


@pytest.mark.notebook
def test_reproduce_fails_when_a_default_run_departs(toy, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(reproduce, "notebooks", lambda *_: [toy])
    table, command = toy.reference() / "line.csv", ["reproduce", "--out", str(tmp_path / "out")]
    table.write_text(table.read_text().replace("0.5", "0.7"))
    assert main([*command, "-p", "slope", "3"]) == 0
    assert main(command) == 1
    assert "studies/toy depart from the committed" in capsys.readouterr().err


def test_notebooks_in_one_folder_keep_their_results_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "one", "two":
        monkeypatch.setenv("JPY_SESSION_NAME", f"notebooks/{name}.ipynb")
        compendium.save_table("t", TABLE)
    assert {path.parent.name for path in tmp_path.glob("results/*/t.csv")} == {"one", "two"}


def test_the_default_tolerance_is_a_single_realisations_range_and_the_rounding():
    paper, ours = pd.Series({"a": 1.0, "b": 1.0}), pd.Series({"a": 1.3, "b": 1.31})
    verdicts = compendium.judge("claim", paper, ours, 0 * ours + 0.1, digits=1)
    assert list(verdicts.verdict) == ["reproduced", "differs"]


@pytest.mark.notebook
def test_verdicts_and_labels_follow_the_run(tmp_path):
    small = {"noise": 0.05, "n": 500, "realisations": 4, "orbits": 4}
    runs.run(notebooks("4_ikeda")[0], tmp_path, small)
    assert set(scorecard.gather([tmp_path]).claim) == {"Ikeda, σr = 0", "Ikeda, σr = 0.03"}
    assert "at σr = 0.05" in "".join(scorecard.gather([tmp_path], "claims").evidence)
