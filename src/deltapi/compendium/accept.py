"""The command `deltapi accept`."""

import argparse

from deltapi.compendium import pages, runs
from deltapi.compendium.layout import HOME, notebooks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        default=["papers", "studies"],
        metavar="NOTEBOOK",
        help="a notebook such as 3_henon, or a group (default: papers and studies)",
    )
    parser.add_argument(
        "--full", action="store_true", help="run long notebooks at full size as well as small"
    )
    parser.add_argument(
        "--prose", action="store_true", help="run nothing: only bring prose and its numbers in step"
    )


def run(args: argparse.Namespace) -> None:
    if not (HOME / "pyproject.toml").exists():
        raise ValueError("Results can be accepted only in a clone, installed with pip install -e.")
    for notebook in [] if args.prose else notebooks(*args.names):
        # Timings are never compared, so a benchmark needs no small reference.
        long = notebook.small_parameters.exists() and notebook.group != "benchmarks"
        if long:
            runs.accept(notebook, small=True)
        if args.full or not long:
            runs.accept(notebook, small=False)
        print(f"Accepted {notebook}{' (its small run)' if long and not args.full else ''}")
    pages.refresh(HOME)
