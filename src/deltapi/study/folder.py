"""The output folder of a study. Only files that the command wrote are ever replaced."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from deltapi.compendium import execute

NOTEBOOK, REPORT = "study.ipynb", "report.html"
TABLES: tuple[str, ...]
TABLES = ("rows", "columns", "steps", "inputs", "noise_floor", "delta_test", "scores", "forecast")
TABLES += ("origins", "regimes", "horizons", "lead_times", "groups", "response", "outlook")
FIGURES = ("gains", "shapes", "models", "horizons", "forecast")
FILES = (
    NOTEBOOK,
    REPORT,
    *(f"{name}.csv" for name in TABLES),
    *(f"{name}.svg" for name in FIGURES),
)
_RECEIPT = ".deltapi-study"  # the digests of what was written


def check(folder: Path) -> None:
    """Raise unless a study can be written to `folder` without loss."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"{nearest} is not a folder that can be written to. Choose another --out.")
    written = _receipt(folder)
    for path in (folder / name for name in FILES):
        if not os.path.lexists(path) or (path.is_file() and _digest(path) in written):
            continue
        # Running the notebook again changes its bytes, but is no edit.
        if path.name != NOTEBOOK or not written or execute.edited(path):
            raise ValueError(
                f"{path} was edited, or is not from deltapi. Move it, or choose another --out."
            )


def publish(finished: Path, folder: Path) -> None:
    """Copy first and rename afterwards, so that a full disk costs no earlier output."""
    check(folder)  # again, since the notebook may have been edited during the run
    folder.mkdir(parents=True, exist_ok=True)
    # The old digests stay, so that files left by a run that was killed here are still known.
    names = [name for name in FILES if (finished / name).exists()]
    digests = _receipt(folder) | {_digest(finished / name) for name in names}
    (finished / _RECEIPT).write_text("\n".join(sorted(digests)), "utf-8")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as staging:
        copies = [shutil.copy(finished / name, staging) for name in (_RECEIPT, *names)]
        for copy in copies:
            os.replace(copy, folder / Path(copy).name)
    for name in set(FILES) - set(names):  # An earlier run's table would pass for this one's.
        (folder / name).unlink(missing_ok=True)


def _receipt(folder: Path) -> set[str]:
    path = folder / _RECEIPT
    return set(path.read_text("utf-8").split()) if path.exists() else set()


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
