# %% [markdown]
# # What does each call cost?
#
# Every public function, estimator, command and notebook, on small and large input and on real
# records. All times are seconds of wall clock.

# %% tags=["parameters"]
large = 100_000  # rows of the large tables
years = 30  # of daily data for the study command
notebooks = "papers studies"  # the notebooks to time; long ones run at their test size

# %%
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import in_new_process, machine, seconds, table, ten_inputs

import deltapi
from deltapi import compendium, experiments, systems
from deltapi.compendium import layout, runs

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
print(machine("pandas", "scikit-learn"))

# %% [markdown]
# ## Functions and estimators
#
# The synthetic tables have 15 candidates, of which three or ten matter. The real ones are of the
# kinds that make work hard. Calls that take a set of inputs get those that `select` chose. The
# paper's kernel estimate costs N², so it gets at most 3,000 rows.

# %%
fulda, hymod, hourly = (
    deltapi.read_table(compendium.DATA / "observed" / f"{name}.csv")
    for name in ("fulda", "hymod", "schwingbach")
)
hourly = hourly[:large]
rivers = {
    "Fulda": fulda[["Prec", "Q"]].rename(columns={"Prec": "rain"}),
    "hymod": hymod[["rain", "Q"]],
}
real = {  # a table, its target, its lags, and the column of its groups
    "daily": (fulda, "Q", 10, None),
    "hourly": (hourly.drop(columns="head"), "temperature", 12, None),
    "gappy": (hourly[["rain", "temperature", "head"]], "head", 6, None),
    "grouped": (pd.concat(rivers, names=["river"]).reset_index("river"), "Q", 12, "river"),
    "mostly zero": (hourly.drop(columns="head"), "rain", 6, None),
    "short and wide": (fulda.resample("MS").mean(), "Q", 36, None),
}
tables = {
    name: deltapi.embed(series, target=target, lags=lags, groups=group)
    for name, (series, target, lags, group) in real.items()
}
for n in 500, large:
    tables |= {f"{n:,} rows, 3 inputs": table(n, 15), f"{n:,} rows, 10 inputs": ten_inputs(n, 15)}


# %%
def calls(X, y):
    X, y = pd.DataFrame(X), np.asarray(y)
    model = deltapi.PartialWeightRegressor().fit(X, y)
    inputs = X[model.selection_.selected or X.columns[:1]]
    some, path = slice(3000), folder / "table.csv"
    X.round(4).add_prefix("x").to_csv(path, index=False)
    first, given = inputs.iloc[:, 0], inputs.iloc[:, 1:] if inputs.shape[1] > 1 else None
    return {
        "read_table": lambda: deltapi.read_table(path),
        "embed, 4 lags": lambda: deltapi.embed(X, target=X.columns[0], lags=4),
        "select": lambda: deltapi.select(X, y),
        "select, linear": lambda: deltapi.select(X, y, method="linear"),
        "select, paper": lambda: deltapi.select(X[some], y[some], method="paper"),
        "mutual_information": lambda: deltapi.mutual_information(inputs, y),
        "partial_information": lambda: deltapi.partial_information(y, first, given=given),
        "independence_test": lambda: deltapi.independence_test(y, first, given=given),
        "partial_weights": lambda: deltapi.partial_weights(inputs, y, np.ones(inputs.shape[1])),
        "delta_test": lambda: deltapi.delta_test(inputs, y),
        "noise_floor": lambda: deltapi.noise_floor(inputs, y),
        "knn_predict, 500 rows": lambda: deltapi.knn_predict(inputs, y, inputs[:500]),
        "selector fit": lambda: deltapi.PartialInformationSelector().fit(X, y),
        "regressor fit": lambda: deltapi.PartialWeightRegressor().fit(X, y),
        "predict": lambda: model.predict(X),
        "predict_quantiles": lambda: model.predict_quantiles(X),
        "sample, 100 draws": lambda: model.sample(X),
    }


costs = {
    name: {call: seconds(run, 3, patience=0.5) for call, run in calls(*data).items()}
    for name, data in tables.items()
}
compendium.save_table("calls", pd.DataFrame(costs).rename_axis("call").round(3))

# %% [markdown]
# ## Generators and repeated runs

# %%
others = {
    f"systems.{make.__name__}, {large:,} values": lambda make=make: make(large)
    for make in (systems.logistic, systems.henon, systems.ikeda, systems.tar2, systems.nlr)
}
others["select with 100 resamples, 500 rows"] = lambda: deltapi.select(
    *systems.nlr(), resamples=100
)
others["experiments.run, 100 selections of 500 rows"] = lambda: experiments.run(
    lambda n, seed: {"inputs": len(deltapi.select(*systems.nlr(n, seed=seed)).selected)},
    {"n": [500]},
)
costs = pd.Series({name: seconds(run, 1, patience=10) for name, run in others.items()})
compendium.save_table("repeated", costs.rename_axis("call").to_frame("seconds").round(3))

# %% [markdown]
# ## The first call
#
# numba compiles each kernel once and keeps it on disk. The calls run in this order in one new
# process, so each pays only for what the earlier ones did not load.

# %%
steps = {
    "import deltapi": "import deltapi; X, y = deltapi.systems.nlr()",
    "select": "deltapi.select(X, y)",
    "noise_floor": "deltapi.noise_floor(X, y)",
    "delta_test": "deltapi.delta_test(X, y)",
    "select, paper": "deltapi.select(X, y, method='paper')",
    "regressor, with its import": "deltapi.PartialWeightRegressor().fit(X, y).predict(X)",
}
code = "from time import perf_counter as now\n"
code += "".join(f"start = now(); {step}; print(now() - start)\n" for step in steps.values())
cache = str(folder / "cache")
first = {
    f"{state} cache": in_new_process(code, NUMBA_CACHE_DIR=cache) for state in ("cold", "warm")
}
compendium.save_table("first_call", pd.DataFrame(first, list(steps)).rename_axis("call").round(2))

# %% [markdown]
# ## Commands and notebooks
#
# The long study has six daily series with ten lags each: the Fulda's weather, drawn year by year,
# drives a simple catchment. It should take under 30 s for 30 years.

# %%
rng = np.random.default_rng(11)
drawn = [fulda.loc[str(year)].iloc[:365] for year in rng.integers(1979, 1989, years)]
river = pd.concat(drawn).set_axis(pd.date_range("1990", periods=365 * years, name="date"))
river = river.assign(wind=rng.gamma(4, 1, len(river))) * rng.lognormal(0, 0.05, (len(river), 6))
runoff = river.Prec.shift(1, fill_value=0) ** 1.3 * np.exp(-river.tmean / 15)
river["Q"] = (5 + 10 * runoff.ewm(alpha=0.15).mean()) * rng.lognormal(0, 0.05, len(river))
river.round(2).to_csv(folder / "river.csv")


def command(*words):
    start = time.perf_counter()
    launch = [sys.executable, "-c", "from deltapi._cli import main; raise SystemExit(main())"]
    subprocess.run([*launch, *map(str, words)], check=True, capture_output=True, cwd=folder)
    return time.perf_counter() - start


study = "study", "--target", "Q", "--lags", 10
costs = {
    "deltapi --help": command("--help"),
    f"deltapi study, {years} years, 60 candidates": command(*study, "river.csv"),
}
for name, (series, target, lags, group) in real.items():
    series.to_csv(folder / "real.csv")
    options = "--target", target, "--lags", lags, *["--group", group] * bool(group)
    costs[f"deltapi study, {name}"] = command("study", "real.csv", *options)
for notebook in layout.notebooks(*notebooks.split()):
    small = [word for pair in runs.small_parameters(notebook).items() for word in ("-p", *pair)]
    costs[f"deltapi reproduce {notebook}"] = command("reproduce", notebook, *small)
scratch.cleanup()
compendium.save_table(
    "commands", pd.Series(costs).rename_axis("command").to_frame("seconds").round(1)
)
