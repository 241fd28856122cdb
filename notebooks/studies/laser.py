# %% [markdown]
# # How much of the Santa Fe laser is noise?
#
# The intensity of a chaotic far-infrared laser swings ever wider, collapses, and starts again. It
# is recorded as whole numbers from 0 to 255. A linear model sees mostly noise in it. How much is
# really there? The record's source is in `data/observed/README.md`.

# %% tags=["parameters"]
lags = 8  # steps, about one swing
fitted = 5000  # rows; the rest are held out

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _held_out import beside_floor, model_errors, plot_beside_floor, report_under

import deltapi
from deltapi import compendium

compendium.use_style()
X, y = deltapi.embed(compendium.observed("santa_fe_laser").intensity.rename("x"), lags=lags)
held = np.arange(len(y)) >= fitted

# %% [markdown]
# ## The inputs and their floor
#
# Selection and fitting see only the first part of the record.

# %%
selection, errors = model_errors(X, y, held)
inputs = X[selection.selected]
floor = deltapi.noise_floor(inputs[~held], y[~held])
print(selection.summary(), floor.summary(), sep="\n")
print(f"Rounding to whole numbers alone leaves {12**-0.5:.2f}.")

# %% [markdown]
# The floor is a small part of the linear residual, so nearly all that a linear model calls noise is
# structure. It cannot lie under the rounding error of the target, and the inputs are rounded too.
#
# ## The floor beside fitted models
#
# Where do forecasts fail? The picture shows the stretch around the worst one.

# %%
worst = errors["weighted k-NN"][held].abs().idxmax()
figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(9, 4.4))
top.plot(y.loc[worst - 150 : worst + 150], lw=1)
top.set(ylabel="intensity")
bottom.plot(errors["weighted k-NN"].loc[worst - 150 : worst + 150], "C1", lw=1)
bottom.set(xlabel="step", ylabel="error of the k-NN")
compendium.save_figure("collapse", figure, tolerance=0.03)
plt.show()

# %% [markdown]
# They fail after the highest peaks, where a collapse may follow. So we score the held-out rows as a
# whole, and split by whether the intensity passed 200 in the thirty steps before.

# %%
after_peak = (y.shift().rolling(30).max() > 200).to_numpy()
parts = {"all": held, "after a high peak": held & after_peak, "the rest": held & ~after_peak}
table = pd.DataFrame({name: beside_floor(inputs, y, errors, rows) for name, rows in parts.items()})
table = table.T.rename_axis("held-out rows").assign(rows=[rows.sum() for rows in parts.values()])
compendium.save_table("models", table, rtol=0.05).round(2)

# %%
figure = plot_beside_floor(table, xlabel="held-out rows", ylabel="error (intensity)", yscale="log")
figure.axes[0].axhline(floor.sigma, color="C7", linestyle="--", label="floor of the fitted rows")
figure.axes[0].set_ylim(bottom=0.2)
figure.axes[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
compendium.save_figure("models", figure, tolerance=0.03)
plt.show()
report_under(table, floor.sigma)

# %% [markdown]
# Away from the collapses the record is far more regular, and a model can get under the floor of the
# whole there, since that floor averages over both kinds of rows. Near them, the models have few
# examples to learn from. Last, each model's error on its own fitted rows, beside that on new ones:

# %%
split = np.where(held, "held out", "fitted")
overfit = np.sqrt((errors**2).groupby(split).mean()).rename_axis("rows")
compendium.save_table("fitted_and_held_out", overfit, rtol=0.05).round(2)

# %% [markdown]
# An error on the fitted rows may be under the floor, and means nothing: a flexible model learns the
# noise of those rows by heart.
#
# ## Try next
#
# Set `fitted = 1000`. Which suffers more, the floor or the models?
