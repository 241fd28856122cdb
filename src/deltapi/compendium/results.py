"""A folder of results: tables as CSV, and a manifest with the tolerances of each."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

#: The environment variable that tells a running notebook where to save.
FOLDER_VARIABLE = "DELTAPI_RESULTS"
MANIFEST = "manifest.json"
_TOLERANCES = "atol", "rtol", "of_range", "derived"


def manifest(folder: Path) -> dict[str, dict[str, Any]]:
    path = folder / MANIFEST
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def save(folder: Path, file: str, table: pd.DataFrame, entry: dict[str, Any]) -> None:
    """Write `table`, and enter it in the manifest with `atol` and `rtol`, or with `of_range`."""
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / file, index=False, float_format="%.7g", lineterminator="\n")
    entries = manifest(folder) | {file: {**entry, "digest": digest(folder / file)}}
    (folder / MANIFEST).write_text(json.dumps(entries, indent=1, sort_keys=True) + "\n", "utf-8")


def tampered(folder: Path, figures: Path | None = None) -> list[str]:
    """The tables, and the images in `figures`, that are no longer as their notebook wrote them."""
    digests = {}
    for file, entry in manifest(folder).items():
        digests[folder / file] = entry["digest"]
        if figures and "image" in entry:
            digests[figures / file.replace(".figure.csv", ".png")] = entry["image"]
    return [
        f"{path.name} was changed or removed after its notebook wrote it"
        for path, written in digests.items()
        if not path.exists() or digest(path) != written
    ]


def differences(new: Path, reference: Path) -> list[str]:
    """One line for each way in which the results in `new` depart from those in `reference`."""
    ours, theirs = manifest(new), manifest(reference)
    found = [f"{file} has no reference" for file in sorted(ours.keys() - theirs.keys())]
    found += [f"{file} was not written" for file in sorted(theirs.keys() - ours.keys())]
    for file in sorted(ours.keys() & theirs.keys()):
        if any(ours[file].get(key) != theirs[file].get(key) for key in _TOLERANCES):
            found.append(f"{file}: the tolerances changed")
        if theirs[file].get("titles") not in (None, ours[file].get("titles")):
            found.append(f"{file}: the titles or legends are no longer {theirs[file]['titles']}")
        lines = _compare(pd.read_csv(new / file), pd.read_csv(reference / file), theirs[file])
        found += [f"{file}: {line}" for line in lines]
    return found


def _compare(new: pd.DataFrame, old: pd.DataFrame, entry: dict[str, Any]) -> list[str]:
    if list(new) != list(old) or len(new) != len(old):
        return [f"{len(new)} rows of {list(new)}, where there were {len(old)} of {list(old)}"]
    found = []
    for column in old.columns.drop(entry.get("derived", [])):
        if {new[column].dtype.kind, old[column].dtype.kind} <= set("iuf"):
            allowed = _allowed(old, column, entry)
            # The relative part covers the rounding of the file itself.
            same = np.isclose(new[column], old[column], rtol=2e-6, atol=allowed, equal_nan=True)
        else:
            same = (new[column].map(str) == old[column].map(str)).to_numpy()
        if not same.all():
            row = int(np.argmin(same))
            found.append(
                f"{column} differs in {(~same).sum()} of {len(old)} rows, first on line {row + 2}: "
                f"{new[column][row]} where it was {old[column][row]}"
            )
    return found


def _allowed(old: pd.DataFrame, column: str, entry: dict[str, Any]) -> np.ndarray:
    values = old[column].replace([np.inf, -np.inf], np.nan)
    if "of_range" in entry:
        panels = values.groupby(old["panel"])
        allowed = entry["of_range"] * (panels.transform("max") - panels.transform("min"))
    else:
        allowed = entry["atol"].get(column, 0) + entry["rtol"].get(column, 0) * values.abs()
    return allowed.fillna(0).to_numpy() + 1e-12


def digest(path: Path) -> str:
    """The same whichever line ends git gave the file."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
