"""`deltapi study`: the rows it uses, what it writes, and what it leaves alone."""

import os
import re
import shutil
import signal
import subprocess
import sys
from ast import literal_eval
from dataclasses import replace
from html import escape
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import deltapi
from deltapi._cli import main
from deltapi.compendium import execute
from deltapi.compendium.layout import TEMPLATE
from deltapi.study import backtest, folder, remarks
from deltapi.study.answer import FIRST, HOW_WELL, WHICH, in_words
from deltapi.study.captions import LINEAR, NEIGHBOURS
from deltapi.study.options import FOLDER_VARIABLE
from deltapi.study.record import prepare_record

RAIN, FLOW = "=rain <b>$x^{$ '\\", 'Q "<i>{a}$\\frac$'
# What the first release wrote, with the columns of each table.
TABLES = {
    "rows": "what,rows",
    "columns": "column,use,missing",
    "steps": "step,decision,input,pic,p_value,runner_up,runner_up_pic,why",
    "inputs": "input,weight,pic,p_value",
    "noise_floor": "target,floor,low,high,upper bound only,best R²,linear residual,p of linearity",
    "delta_test": "",
    "scores": "model,RMSE,R²,rows",
    "forecast": "time,observed,weighted neighbours,linear regression,persistence,5%,95%",
}
OPTIONS = ["--target", FLOW, "--lags", "3", "--missing", "-77", "--deseasonalise"]


def river(n=1200):
    """Flow is the square of the rain two days before, plus a season and noise of 0.3."""
    rain, noise = np.random.default_rng(0).standard_normal((2, n))
    season = 2 * np.sin(2 * np.pi * np.arange(n) / 365.25)
    columns = {"rain": rain, "Q": np.roll(rain, 2) ** 2 + season + 0.3 * noise}
    return pd.DataFrame(columns, pd.date_range("2001-01-01", periods=n, name="date"))


def write_river(path, end_factor=1):
    table = river().assign(agency="USGS", Q_cd=np.resize(["A", "A", "P", ""], 1200))
    table.iloc[100, 1] = -77
    table.iloc[-240:, :2] *= end_factor
    table.drop(table.index[200]).rename(columns={"rain": RAIN, "Q": FLOW}).to_csv(path)
    return str(path)


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("a study")
    file = write_river(home / "river <1>.csv")
    assert main(["study", file, *OPTIONS, "--out", str(home / "out")]) == 0
    return home / "out"


@pytest.fixture
def earlier(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "out")


def test_default_lags_suit_the_table():
    assert prepare_record(river(), "Q").X.shape[1] == 24
    assert prepare_record(river(60), "Q").X.shape[1] == 6
    patchy = river().mask(np.random.default_rng(0).random((1200, 2)) < 0.05)
    assert prepare_record(patchy, "Q").X.shape[1] == 6
    timeless = river().reset_index(drop=True)
    assert list(prepare_record(timeless, "Q").X) == ["rain"]
    assert list(prepare_record(timeless, "Q", lags=1).X) == ["rain[t-1]", "Q[t-1]"]
    assert list(prepare_record(river(), "Q", lags=1, lags_by_column={"Q": 0}).X) == ["rain[t-1]"]
    assert prepare_record(timeless[["Q"]], "Q").X.shape[1] == 12


def test_lags_start_at_the_horizon():
    table = river()
    record = prepare_record(table, "Q", lags=2, lags_by_column={"rain": [0, 5]}, horizon=3)
    assert list(record.X) == ["rain[t]", "rain[t-5]", "Q[t-3]", "Q[t-4]"]
    assert record.persistence.equals(table.Q.shift(3)[5:])
    assert "rain within the horizon" in record.notes[-1]
    with pytest.raises(ValueError, match="lags start at 3"):
        prepare_record(table, "Q", lags=[1], horizon=3)


def test_every_row_is_accounted_for():
    table = river(365).drop(pd.Timestamp("2001-01-20"))
    table.loc["2001-02-10", "Q"] = table.loc["2001-03-10", "rain"] = np.nan
    record = prepare_record(table, "Q", lags=2, months=[1, 2, 3], held_out=0.1)
    assert list(record.rows.rows) == [364, 1, 275, 4, 4, 71, 9]
    assert len(record.y) == 80 and record.y.index[record.held][0] == pd.Timestamp("2001-03-23")


def test_groups_are_never_bridged_and_each_has_its_end_held_out():
    table = pd.DataFrame({"site": np.repeat(range(100), 5), "x": np.arange(500.0)})
    record = prepare_record(table, "x", lags=1, group="site")
    assert len(record.y) == 400 and (record.y - record.X["x[t-1]"] == 1).all()
    assert list(record.y[record.held]) == list(range(4, 500, 5))


def test_unfit_columns_are_named_and_cost_no_row():
    table = river().assign(
        site=7,
        Q_cd=np.resize(["A", "P"], 1200),
        sky=np.resize(["clear", None, "grey"], 1200),
        snow=np.where(np.arange(1200) % 9, np.nan, np.arange(1200)),
    )
    record = prepare_record(table, "Q", lags=1)
    assert list(record.X) == ["rain[t-1]", "Q[t-1]", "sky[t-1]"] and len(record.y) == 1199
    assert list(record.columns.use[["site", "Q_cd", "snow"]].str.removeprefix("left out: ")) == [
        "constant or empty",
        "a quality flag",
        "mostly missing",
    ]
    assert list(prepare_record(table, "Q", lags=1, columns=["Q_cd"]).X) == ["Q[t-1]", "Q_cd[t-1]"]


def test_a_monthly_cycle_of_any_shape_is_removed():
    cycle = np.tile(np.random.default_rng(0).random(12), 10)
    table = pd.DataFrame({"Q": cycle}, pd.date_range("2001", periods=120, freq="MS"))
    assert prepare_record(table, "Q", lags=1, deseasonalise=True).y.abs().max() < 1e-9


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.rename(columns={"Q": "q"}), {}, "no column 'Q'. Did you mean 'q'"),
        (lambda t: t.assign(Q="high"), {}, "holds no numbers"),
        (lambda t: t[::-1], {}, "out of order.*time=False"),
        (lambda t: t[:5], {}, "Too few rows"),
        (lambda t: t[:400], {"deseasonalise": True}, "two years"),
        (lambda t: t.reset_index(drop=True), {"months": [1]}, "need dates"),
        (lambda t: t, {"held_out": 20}, "between 0 and 1"),
        (lambda t: t, {"lags": 10**12}, "too many lags"),
    ],
)
def test_bad_requests_name_their_cause(change, options, message):
    with pytest.raises(ValueError, match=message):
        prepare_record(change(river()), "Q", **options)


def test_under_the_command_messages_name_its_flags(monkeypatch, tmp_path):
    (tmp_path / "t.csv").write_text("date,Q\n01/02/2020,1\n01/03/2021,2\n05/04/2022,3")
    with pytest.raises(ValueError, match="Pass dayfirst=True or dayfirst=False"):
        deltapi.read_table(tmp_path / "t.csv")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(ValueError, match="Pass --dayfirst or --monthfirst"):
        deltapi.read_table(tmp_path / "t.csv")
    with pytest.raises(ValueError, match="Set --horizon to 1 or more, and --held-out between"):
        prepare_record(river(), "Q", horizon=0)
    with pytest.raises(ValueError, match="no column 'a lags=0'"):
        prepare_record(river(), "a lags=0")


def test_the_answer_owns_up_to_an_upper_bound_and_a_near_miss():
    X, y = deltapi.systems.nlr()
    selection, floor = deltapi.select(X, y), deltapi.noise_floor(X[["x1", "x2", "x3"]], y)
    forecast = pd.DataFrame({"observed": [1], "5%": 0, "95%": 2})
    scores = pd.DataFrame({"RMSE": [1.5, 2], "R²": 0.5}, [NEIGHBOURS, LINEAR])
    for resolved in (True, False):
        sentences = in_words(selection, replace(floor, resolved=resolved), forecast, scores)
        assert ("upper bound" in sentences[HOW_WELL]) != resolved
    for pic in (0.1, 0.9):
        rejected = replace(selection, steps=selection.steps.assign(pic=pic))
        assert ("Force it in" in in_words(rejected, floor, forecast, scores)[WHICH]) == (pic == 0.9)


def test_a_rival_that_wins_or_gets_under_the_floor_is_named_first():
    X, y = deltapi.systems.nlr()
    selection, floor = deltapi.select(X, y), deltapi.noise_floor(X[["x1", "x2", "x3"]], y)
    forecast = pd.DataFrame({"observed": [1], "5%": 0, "95%": 2})

    def answers(*errors, **options):
        scores = pd.DataFrame({"RMSE": errors, "R²": 0.5}, [NEIGHBOURS, LINEAR, "climatology"])
        return in_words(selection, floor, forecast, scores, **options)

    assert list(answers(2, 3, 4))[0] == WHICH
    assert f"about {floor.sigma:.3g}, the noise floor, and 2, reached" in answers(2, 3, 4)[HOW_WELL]
    first, said = next(iter(answers(2, 3, 1.5).items()))
    assert first == FIRST and "beaten by climatology" in said and "floor" not in said
    assert "do not quote that floor" in answers(0.1, 3, 4)[FIRST]
    later = pd.DataFrame({1: [2, 3], 6: [4, 3]}, [NEIGHBOURS, "climatology"])
    assert "At 6 steps ahead our model is beaten" in answers(2, 3, 4, lead_times=later)[FIRST]


def test_a_same_day_driver_is_pointed_out_and_its_option_works():
    table, nothing = river(), pd.DataFrame()

    def hint(table, **options):
        test = backtest.run(prepare_record(table, "Q", **options))
        return remarks.findings(test, nothing, nothing, nothing).get("A better question?", "")

    assert not hint(table)
    table["Q"] += table.rain
    assert re.search(
        "rain of the same day would remove 9..* --lags 12 --lags rain=0-12", hint(table)
    )
    assert not hint(table, lags=12, lags_by_column={"rain": range(13)})


@pytest.mark.notebook
def test_the_study_finds_the_truth(finished):
    read = {name: pd.read_csv(finished / f"{name}.csv", index_col=0) for name in TABLES}
    assert read["inputs"].weight.idxmax() == f"'{RAIN}[t-2]"
    assert read["noise_floor"].floor.item() == pytest.approx(0.3, rel=0.25)
    error = read["scores"].RMSE
    assert error[NEIGHBOURS] < 0.5 * error[LINEAR] < 0.5 * error["persistence"]
    assert read["rows"].rows["dropped: the target is missing"] == 1
    assert len(read["forecast"]) == 240


@pytest.mark.notebook
def test_the_report_stands_alone_and_names_stay_text(finished):
    page = (finished / "report.html").read_text("utf-8")
    assert re.findall("<h2>(.*?)</h2>", page)[0] == "The answer"
    assert "A nonlinear model is worth it" in page
    assert escape(RAIN) in page and escape(FLOW) in page
    assert not re.search("<b>|<i>|<1>|<script|<link|https?:|import ", page)
    assert re.findall('src="(.{14})', page) == ["data:image/svg"] * 4
    assert len(list(finished.glob("*.svg"))) == page.count("<figcaption>") == 4
    assert len(set(re.findall('alt="(.{40,}?)"', page))) == 4
    assert page.count("<caption>") == page.count("<table") > 5
    assert f"{escape(RAIN)}, 2 days earlier" in page and "from 2003-08-19 to 2004-04-14" in page
    assert re.search(
        "<pre>deltapi study .* --missing -77 --deseasonalise .*What to cite", page, re.S
    )
    for table in finished.glob("*.csv"):
        assert not re.search('(^|,)"?=', table.read_text("utf-8"), re.MULTILINE)


@pytest.mark.notebook
def test_held_out_values_reach_only_the_forecast(finished, earlier, tmp_path):
    (earlier / "mine.csv").write_text("mine")
    file = write_river(tmp_path / "changed.csv", end_factor=-50)
    assert main(["study", file, *OPTIONS, "--out", str(earlier)]) == 0
    old, new = contents(finished), contents(earlier)
    changed = {name for name in TABLES if old[f"{name}.csv"] != new[f"{name}.csv"]}
    assert changed == {"forecast", "scores"}
    assert new["mine.csv"] == b"mine"


@pytest.mark.notebook
def test_the_notebook_runs_again_in_its_folder(earlier):
    before, path = contents(earlier), earlier / "study.ipynb"
    again = execute.execute(execute.read(path), {}, label="again", cwd=earlier)
    assert again.cells[-1].outputs == execute.read(path).cells[-1].outputs
    assert contents(earlier) == before
    execute.write(again, path)
    path.write_text(path.read_text("utf-8") + "\n", "utf-8")
    folder.check(earlier)  # Running and saving it is no edit.


@pytest.mark.notebook
def test_a_season_is_not_taken_for_a_nonlinear_model_s_gain(tmp_path, capsys):
    table = river()
    table["Q"] += table.rain.shift(2) - table.rain.shift(2) ** 2
    table.to_csv(tmp_path / "t.csv")
    assert main(["study", str(tmp_path / "t.csv"), "--target", "Q", "--out", str(tmp_path)]) == 0
    assert "A nonlinear model is not called for" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "scores.csv", index_col=0).RMSE[LINEAR] < 0.34


@pytest.mark.notebook
def test_a_table_without_time_where_nothing_matters(tmp_path, capsys):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((300, 3)), columns=[*"aby"])
    table.assign(kind=np.resize(["u", "v"], 300)).to_csv(tmp_path / "t.csv", index=False)
    assert main(["study", str(tmp_path / "t.csv"), "--target", "y", "--out", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert f"{WHICH} No candidate was shown to matter" in said and "persistence" not in said
    floor = pd.read_csv(tmp_path / "noise_floor.csv").floor.item()
    assert floor == pytest.approx(table.y[:240].std(), rel=0.01)


@pytest.mark.notebook
def test_a_folder_and_a_notebook_of_the_first_release_still_serve(finished, earlier, tmp_path):
    for name, columns in TABLES.items():
        assert set(pd.read_csv(finished / f"{name}.csv")) >= set(filter(None, columns.split(",")))
    for path in {*earlier.glob("*.csv"), *earlier.glob("*.svg")}:
        if path.stem not in TABLES or path.suffix == ".svg":
            path.unlink()
    released = execute.read(Path(__file__).with_name("released") / "study.py")
    ran = execute.execute(released, {}, label="released", cwd=tmp_path)
    assert "Q[t-1]" in ran.cells[-1].outputs[0].data["text/plain"]
    execute.write(ran, earlier / "study.ipynb")
    folder.publish(shutil.copytree(finished, tmp_path / "new"), earlier)
    assert contents(earlier) == contents(finished)


@pytest.mark.notebook
def test_groups_and_horizons_and_no_table_outlives_its_run(finished, tmp_path, capsys):
    sites = [river(400).assign(site="a"), river(400).assign(site="<b>", Q=lambda t: 50 + t.rain)]
    pd.concat(sites).to_csv(tmp_path / "t.csv")
    options = ["--target", "Q", "--group", "site", "--horizon", "3", "1", "--out", tmp_path / "out"]
    assert main(["study", str(tmp_path / "t.csv"), *map(str, options)]) == 0
    assert "Within a group, our NSE runs from" in capsys.readouterr().out
    groups, horizons, outlook = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("groups", "horizons", "outlook")
    )
    assert list(groups["own inputs"]) == ["rain, 2 days earlier", "none"]
    assert groups.NSE[1] < 0.1 < 0.9 < horizons.NSE[0] and set(horizons.horizon) == {1, 3}
    assert list(outlook.horizon) == [1, 3, 3] * 2 and outlook.time.max() == "2002-02-07"
    folder.publish(shutil.copytree(finished, tmp_path / "new"), tmp_path / "out")
    assert contents(tmp_path / "out").keys() == contents(finished).keys()


def test_the_notebook_s_defaults_are_the_command_s(monkeypatch, tmp_path):
    given = {}

    def stop(notebook, parameters, **options):
        given.update(parameters)
        raise ValueError("stopped")

    monkeypatch.setattr(execute, "execute", stop)
    main(["study", write_river(tmp_path / "t.csv"), "--target", "Q", "--out", str(tmp_path)])
    defaults = execute.parameter_names(execute.read(TEMPLATE))
    del given["file"], given["target"]
    assert given and given == {name: literal_eval(defaults[name]) for name in given}


@pytest.mark.notebook
@pytest.mark.parametrize("spoil", ["notebook", "table", "receipt", "target"])
def test_a_refused_or_failed_run_says_one_line_and_changes_nothing(spoil, earlier, tmp_path, capfd):
    if spoil == "notebook":
        notebook = execute.read(earlier / "study.ipynb")
        notebook.cells.append(nbformat.v4.new_code_cell("mine = 1"))
        execute.write(notebook, earlier / "study.ipynb")
    elif spoil == "table":
        (earlier / "steps.csv").write_text("mine")
    elif spoil == "receipt":
        (earlier / ".deltapi-study").unlink()
    before, file = contents(earlier), write_river(tmp_path / "river.csv")
    assert main(["study", file, "--target", FLOW.lower(), "--out", str(earlier)]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert ("Did you mean" if spoil == "target" else "was edited, or is not from") in line
    assert contents(earlier) == before


@pytest.mark.notebook
@pytest.mark.skipif(os.name != "posix", reason="needs signals and a named pipe")
def test_ctrl_c_stops_a_running_study(earlier, tmp_path):
    # The kernel runs this at its start, and waits on the pipe for as long as the test likes.
    os.mkfifo(pipe := tmp_path / "pipe")
    (startup := tmp_path / "startup.py").write_text(
        f"get_ipython().events.register('pre_execute', lambda: open({str(pipe)!r}).read())"
    )
    before, file = contents(earlier), write_river(tmp_path / "river.csv")
    command = [sys.executable, "-c", "from deltapi._cli import main; exit(main())", "study", file]
    with subprocess.Popen(
        [*command, *OPTIONS, "--out", earlier],
        env=os.environ | {"PYTHONSTARTUP": str(startup)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        with open(pipe, "w"):
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=60)[1]
        assert (process.returncode, said) == (130, "deltapi: interrupted\n")
    assert contents(earlier) == before
