"""The command `deltapi reproduce`."""

import argparse
import ast
from pathlib import Path

from deltapi.compendium import console, execute, results, runs, scorecard
from deltapi.compendium.layout import notebooks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        default=["papers"],
        metavar="NOTEBOOK",
        help="a notebook such as 3_henon, or a group: papers (the default), studies, benchmarks",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("reproduced"),
        metavar="DIR",
        help="where the notebooks, tables and figures go (default: reproduced)",
    )
    parser.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter, such as -p n 1000, in each notebook that has it",
    )


def run(args: argparse.Namespace) -> None:
    given = {name: _value(text) for name, text in args.parameters}
    takes = {n: execute.parameter_names(execute.read(n.script)) for n in notebooks(*args.names)}
    known = sorted(set().union(*takes.values()))
    for name in given:
        if name not in known:
            raise ValueError(f"No parameter {name!r}. Choose from: {', '.join(known)}.")
    args.out.mkdir(parents=True, exist_ok=True)
    for notebook, names in takes.items():
        folder = args.out / str(notebook)
        parameters = {name: value for name, value in given.items() if name in names}
        runs.run(notebook, folder, parameters)
        if not parameters and notebook.group != "benchmarks":
            for line in results.differences(folder, notebook.reference()):
                print(f"  not as committed: {line}")
    print(f"\nNotebooks, tables and figures are in {args.out}/\n")
    verdicts = scorecard.gather(args.out / str(notebook) for notebook in takes)
    if not verdicts.empty:
        print(scorecard.as_text(verdicts, "simple", console.printed), end="")


def _value(text: str) -> object:
    """A Python literal, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
