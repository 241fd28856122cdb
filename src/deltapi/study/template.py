# %% [markdown] tags=["notebook-only"]
# # A study of your own data
#
# Which inputs and lags matter, how well could any model do, and is a nonlinear model worth it?
# The answer is in the last cell. Change anything and run the notebook again: `deltapi study` never
# overwrites a notebook that you have edited.
#
# The parameters below are the defaults, on the river Fulda. The command adds a cell after them
# with your files and options, and that cell wins.

# %%
import warnings

import numpy as np
import pandas as pd

import deltapi
from deltapi import compendium, study
from deltapi.study import backtest, diagnostics, draw, figures, remarks, response, save, say, show

compendium.use_style()
warnings.filterwarnings("ignore", "skipped as constant")  # The table of columns says so.

# %% tags=["parameters"]
file = compendium.DATA / "observed" / "fulda.csv"  # or a list of files, to join on time
target = "Q"
reading = {}  # options of deltapi.read_table
columns = None  # the columns to try; None is all
lags = None  # a count or a list; None is up to 12 for a time series, and none without time
lags_by_column = {}  # such as {"rain": [0, 1, 2]}
averages = None  # half-lives in steps; None is as the target's memory calls for
horizon = 1  # steps ahead, or a list
group = None  # the column that marks separate records
months = None  # such as [6, 7, 8]
deseasonalise = False
held_out = 0.2  # the share of the record, at its end, that is kept for the forecast
force = []  # inputs to keep whatever the evidence
alpha = 0.01  # the chance of any false input

# %%
table = study.read_files(file, target, group, **reading)
offer = dict(columns=columns, lags=lags, lags_by_column=lags_by_column, averages=averages)
rows = dict(group=group, months=months, deseasonalise=deseasonalise, held_out=held_out)
records = [
    study.prepare_record(table, target, horizon=ahead, **offer, **rows)
    for ahead in np.unique(horizon).tolist()
]
tests = [backtest.run(record, alpha=alpha, force=force) for record in records]
record, test = records[0], tests[0]  # The shortest horizon is studied in full.

# %% [markdown]
# ## Which inputs matter
#
# An input is kept only if it tells something about the target that the other inputs and the
# calendar do not. That shows that it helps to predict, and not that it is a cause.

# %%
selection = test.selection
draw("gains", figures.gains(test))
chosen = pd.concat([selection.gains, selection.weights, selection.pic, selection.p_values], axis=1)
show("inputs", chosen.rename_axis("input"), record.names)
save("steps", selection.to_frame())
draw("shapes", figures.shapes(test, diagnostics.shapes(test)))
times = response.response_times(record, test.inputs)
show("response", times)

# %% [markdown]
# ## How well a model can do
#
# The noise floor is the error that no model of the selected inputs should get below, on rows like
# the earlier ones. Our model, weighted neighbours, forecasts from the most similar rows of the
# past. Persistence repeats the last value known, and climatology gives the mean for the month.
# Linear regression uses the selected inputs, and the other models use every candidate.

# %%
floor = deltapi.noise_floor(*test.fitted)
regimes = diagnostics.by_regime(test)
draw("models", figures.models(test, floor, regimes))
show("scores", test.scores)
show("origins", test.origins)
groups = backtest.by_group(test)
show("groups", groups)
show("noise_floor", diagnostics.floor_table(floor, target))
save("regimes", regimes)
save("delta_test", deltapi.delta_test(*test.fitted).to_frame())

# %% [markdown]
# ## The forecast

# %%
outlook, lead_times = backtest.outlook(tests), backtest.lead_times(tests)
draw("forecast", figures.forecast(test, outlook))
save("forecast", test.forecast)
show("outlook", outlook)
draw("horizons", figures.horizons(test, lead_times))
if len(tests) > 1:
    show("lead_times", lead_times)
    save("horizons", backtest.by_horizon(tests))

# %% [markdown]
# ## The data
#
# A row is used if it has the target and every candidate. No lag bridges a gap.

# %%
say(table.attrs["notes"] + selection.notes)
show("rows", record.rows)
show("columns", record.columns.rename_axis("column"))

# %% [markdown]
# ## Methods

# %%
say([remarks.methods(test)])

# %% [markdown] tags=["answer"]
# ## The answer

# %% tags=["answer"]
words = dict(names=record.names, tried=remarks.tried(record), lead_times=lead_times)
say(study.in_words(selection, floor, test.forecast, test.scores, **words))
say(remarks.findings(test, times, groups, outlook))
say(table.attrs["warnings"])
