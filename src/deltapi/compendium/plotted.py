"""The data that a figure shows. They outlast matplotlib releases, as its pixels do not."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import collections, image, lines, patches
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_POINTS = 100  # Longer curves are thinned evenly, and larger scatters summarised.


def plotted_data(figure: Figure) -> pd.DataFrame:
    """A row for each point drawn: panel, series, x and y (as logarithms on a log axis)."""
    rows = []
    for number, ax in enumerate(figure.axes, 1):
        if ax.get_label() == "<colorbar>":
            continue
        panel = _without_decimals(f"{number}: {ax.get_ylabel()} against {ax.get_xlabel()}")
        artists = [*ax.lines, *ax.collections, *ax.patches, *ax.images]
        for order, artist in enumerate(artists, 1):
            label = str(artist.get_label())
            series = "" if label.startswith("_") else _without_decimals(label)
            for part, points in _points(artist, ax):
                kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).astype(int)
                rows += [
                    (panel + part, f"{order}: {series}".strip(), x, y) for x, y in points[kept]
                ]
    if not rows:
        raise ValueError("The figure shows no data. Save it before plt.show() closes it.")
    return pd.DataFrame(rows, columns=["panel", "series", "x", "y"])


def titles(figure: Figure) -> list[str]:
    """The words of a figure that its plotted data leave out."""
    texts = [figure.get_suptitle(), figure.get_supxlabel(), figure.get_supylabel()]
    for ax in figure.axes:
        texts += [ax.get_title("left"), ax.get_title("center"), ax.get_title("right")]
    for legend in [*figure.legends, *(ax.get_legend() for ax in figure.axes)]:
        texts += [text.get_text() for text in legend.get_texts()] if legend else []
    return [_without_decimals(text) for text in texts if text]


def _points(artist: Any, ax: Axes) -> Iterator[tuple[str, np.ndarray]]:
    """The artist's points, under a suffix where they are not on the panel's own scale."""
    if isinstance(artist, image.AxesImage | collections.QuadMesh):
        values: np.ndarray = np.ma.filled(np.ma.asarray(artist.get_array(), float), np.nan).ravel()
        yield " (colour)", np.column_stack([np.arange(len(values)), values])
    elif isinstance(artist, lines.Line2D):
        yield "", _scaled(artist.get_xydata(), artist.get_transform(), ax)
    elif isinstance(artist, patches.Patch):
        corners = artist.get_patch_transform().transform(artist.get_path().vertices)
        yield "", _scaled(corners, artist.get_data_transform(), ax)
    elif isinstance(artist, collections.PathCollection):
        points = _scaled(artist.get_offsets(), artist.get_offset_transform(), ax)
        yield "", points if len(points) <= _MOST_POINTS else _cloud(points)
    else:
        for path in artist.get_paths():
            yield "", _scaled(path.vertices, artist.get_transform(), ax)


def _scaled(points: Any, transform: Any, ax: Axes) -> np.ndarray:
    scaled: np.ndarray = np.ma.filled(np.ma.array(points, float, copy=True), np.nan).reshape(-1, 2)
    for column, axis in enumerate([ax.xaxis, ax.yaxis]):
        if axis.get_scale() == "log":
            scaled[:, column] = np.log10(np.where(scaled[:, column] > 0, scaled[:, column], np.nan))
    # The ends of a line across the whole panel, such as axhline's, are not data.
    for column, edge in enumerate([ax.get_xaxis_transform(), ax.get_yaxis_transform()]):
        if transform is edge or transform is ax.transAxes:
            scaled[:, 1 - column] = np.nan
    return scaled


def _cloud(points: np.ndarray) -> np.ndarray:
    """Another computer draws other points of a chaotic orbit, but they have the same shape.

    The shape is the mean point of each quarter of the cloud, cut by x and then by y.
    """
    points = points[np.isfinite(points).all(axis=1)]
    orders = np.argsort(points, axis=0, kind="stable").T
    return np.array([points[rows].mean(axis=0) for o in orders for rows in np.array_split(o, 4)])


def _without_decimals(text: str) -> str:
    """A label may quote a result, whose last digit may differ on another computer."""
    return re.sub(r"\d+\.\d+", "#", " ".join(text.split()))
