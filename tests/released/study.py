# %% [markdown] tags=["notebook-only"]
# # A study of your own data
#
# Which inputs and lags matter, how well could any model do, and is a nonlinear model worth it?
# The answer is in the last cell. Change anything and run the notebook again: `deltapi study` never
# overwrites a notebook that you have edited.
#
# The parameters below are the defaults, on the river Fulda. The command adds a cell after them
# with your file and options, and that cell wins.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deltapi
from deltapi import compendium
from deltapi.study import (
    LINEAR,
    NEIGHBOURS,
    check_names,
    in_words,
    plain,
    prepare_record,
    save,
    say,
    show,
)

compendium.use_style()
warnings.filterwarnings("ignore", "skipped as constant")  # The table of columns says so.

# %% tags=["parameters"]
file = compendium.DATA / "observed" / "fulda.csv"
target = "Q"
reading = {}  # options of deltapi.read_table
columns = None  # the columns to try; None is all
lags = 3  # a count or a list; None is up to 12 for a time series, and none without time
lags_by_column = {}  # such as {"rain": [0, 1, 2]}
horizon = 1  # steps ahead
group = None  # the column that marks separate records
months = None  # such as [6, 7, 8]
deseasonalise = False
held_out = 0.2  # the share of the record, at its end, that is kept for the forecast
force = []  # inputs to keep whatever the evidence
alpha = 0.01  # the chance of any false input

# %% [markdown]
# ## Rows and columns
#
# A row is used if it has the target and every candidate. No lag bridges a gap. The end of the
# record is held out: only the forecast sees it.

# %%
with warnings.catch_warnings(record=True) as doubts:  # They are repeated in the answer.
    table = deltapi.read_table(file, **reading)
# Separate records each start their clock anew. Within a record, the next cell checks the order.
notes = [note for note in table.attrs["notes"] if not (group and "out of order" in note)]
say(notes)

# %%
record = prepare_record(
    table,
    target,
    columns=columns,
    lags=lags,
    lags_by_column=lags_by_column,
    horizon=horizon,
    group=group,
    months=months,
    deseasonalise=deseasonalise,
    held_out=held_out,
)
X, y = record.X[~record.held], record.y[~record.held]
X_end, y_end = record.X[record.held], record.y[record.held]
show("rows", record.rows)
show("columns", record.columns.rename_axis("column"))

# %% [markdown]
# ## Selection
#
# Inputs enter one at a time, and leave again if others make them needless. The partial
# informational correlation (PIC) runs from 0 to 1 and measures what an input adds. A close
# runner-up could have served nearly as well. The weights sum to 1.

# %%
check_names(force, X.columns, "candidate")
model = deltapi.PartialWeightRegressor(alpha=alpha, force=force).fit(X, y)
selection = model.selection_
say([f"{X.shape[1]} candidates were tried. {selection.summary()}"])
if selection.rows < len(y):
    say([f"{len(y) - selection.rows:,} rows were dropped as copies of other rows."])
chosen = pd.concat([selection.weights, selection.pic, selection.p_values], axis=1)
show("inputs", chosen.rename_axis("input"))
show("steps", selection.to_frame())

# %% [markdown]
# ## The noise floor and the δ-test
#
# The noise floor is the error that no model of the selected inputs can get below. While its curve
# still falls, more rows would lower the estimate.

# %%
# With nothing selected, a constant stands for "no input".
inputs = record.X[selection.selected] if selection.selected else record.X[[]].assign(nothing=0)
floor = deltapi.noise_floor(inputs[~record.held], y)
figures = {"floor": floor.sigma, "low": floor.interval[0], "high": floor.interval[1]}
figures |= {"upper bound only": not floor.resolved, "best R²": floor.best_r2}
figures |= {"linear residual": floor.linear_sigma, "p of linearity": floor.nonlinear_p_value}
show("noise_floor", pd.DataFrame(figures, pd.Index([target], name="target")))
floor.plot()
plt.show()

# %% [markdown]
# The δ-test asks how often rows with close inputs have targets within ε of each other. An input
# that matters lifts the curve, and its dependability is the size of that lift. Noise is given as a
# share of the target's standard deviation. Trust the floor above for its level: this test reads
# high where few rows are close, and low where the close ones are the calm ones, as at low flow.

# %%
delta = deltapi.delta_test(inputs[~record.held], y)
delta.plot().legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.gcf().set_size_inches(9, 4.2)
plt.show()
show("delta_test", delta.to_frame())

# %% [markdown]
# ## Forecast of the held-out end
#
# Both models are fitted to the earlier rows, on the selected inputs. Persistence, for a time
# series, repeats the last value known. All are scored on the same rows. R² is relative to the
# spread of those rows, so set the root mean square error (RMSE) beside the floor, not R².

# %%
numeric = pd.get_dummies(inputs).to_numpy(float)
linear = make_pipeline(StandardScaler(), LinearRegression()).fit(numeric[~record.held], y)
forecast = y_end.to_frame("observed")
forecast[NEIGHBOURS] = model.predict(X_end)
forecast[LINEAR] = linear.predict(numeric[record.held])
forecast["persistence"] = record.persistence[record.held].to_numpy()
forecast[["5%", "95%"]] = model.predict_quantiles(X_end, [0.05, 0.95])
forecast = forecast.dropna(axis=1, how="all")
save("forecast", forecast if group else forecast.rename_axis("time" if y.index.name else "row"))

# %%
scored = forecast.drop(columns=["5%", "95%"]).dropna()
observed = scored.pop("observed")
squares = (scored.sub(observed, axis=0) ** 2).mean().rename_axis("model")
scores = pd.DataFrame({"RMSE": np.sqrt(squares), "R²": 1 - squares / observed.var(ddof=0)})
scores["rows"] = len(scored)
show("scores", scores)

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), width_ratios=[3, 1])
last = forecast.tail(150)
at = np.arange(len(last)) if group else last.index
left.vlines(at, last["5%"], last["95%"], color="C5", alpha=0.6, lw=2.5, label="90% interval")
left.plot(at, last[NEIGHBOURS], "C0_", label=NEIGHBOURS)
left.plot(at, last["observed"], "k.", label="observed")
left.set(xlabel=f"the last {len(last)} held-out rows", ylabel=plain(target))
left.tick_params(axis="x", labelrotation=20)
right.bar(scores.index.str.replace(" ", "\n"), scores["RMSE"], color="C7")
name = "noise floor" if floor.resolved else "noise floor, upper bound"
right.axhline(floor.sigma, color="C1", linestyle="--", label=name)
right.set(ylabel="root mean square error")
right.tick_params(axis="x", labelsize=9)
figure.legend(loc="outside upper center", ncols=4)
plt.show()

# %% [markdown] tags=["answer"]
# ## The answer

# %% tags=["answer"]
say(in_words(selection, floor, forecast, scores))
warned = [str(doubt.message) for doubt in doubts if str(doubt.message) in notes]
say([" ".join(record.notes + warned)])
