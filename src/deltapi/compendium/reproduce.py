"""The command `deltapi reproduce`."""

import argparse
import ast
import re
from pathlib import Path

from deltapi.compendium import console, execute, results, runs, scorecard
from deltapi.compendium.layout import notebooks

_WORDS = {"true": True, "false": False, "none": None, "null": None}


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
        help="set a parameter, such as -p n 1000 or -p sizes 100,200, in each notebook that has it",
    )


def run(args: argparse.Namespace) -> None:
    given = dict(args.parameters)
    takes = {n: execute.parameter_names(execute.read(n.source)) for n in notebooks(*args.names)}
    known = sorted(set().union(*takes.values()))
    for name in given:
        if name not in known:
            raise ValueError(f"No parameter {name!r}. Choose from: {', '.join(known)}.")
    args.out.mkdir(parents=True, exist_ok=True)
    departing = []
    for notebook, defaults in takes.items():
        folder = args.out / str(notebook)
        parameters = {
            name: _value(given[name], defaults[name]) for name in given if name in defaults
        }
        runs.run(notebook, folder, parameters)
        usual = all(value == _literal(defaults[name]) for name, value in parameters.items())
        if usual and notebook.group != "benchmarks" and notebook.reference().exists():
            for line in results.differences(folder, notebook.reference()):
                print(f"  not as committed: {line}")
                departing.append(str(notebook))
    print(f"\nNotebooks, tables and figures are in {args.out}/\n")
    folders = [args.out / str(notebook) for notebook in takes]
    print(scorecard.as_text(folders, "simple", console.printed), end="", flush=True)
    if departing:
        names = ", ".join(dict.fromkeys(departing))
        raise RuntimeError(f"The results of {names} depart from the committed ones.")


def _value(text: str, default: str) -> object:
    """What `text` means for a parameter whose default has the source `default`."""
    value, usual = _literal(text), _literal(default)
    # A comma may belong to a path or a column's name, so it never splits where text is expected.
    if value == text and not isinstance(usual, str):
        inner = re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", text.strip())
        items = inner.split() if re.fullmatch(r"[\d.\s]+", inner) else inner.split(",")
        if len(items) > 1 or inner != text.strip() or isinstance(usual, list):
            return [_literal(item.strip()) for item in items if item.strip()]
    return [value] if isinstance(usual, list) and not isinstance(value, list | None) else value


def _literal(text: str) -> object:
    """A Python literal, or else the text itself."""
    try:
        return _with_lists(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


def _with_lists(value: object) -> object:
    """papermill would pass on a tuple or a set as text."""
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, list | tuple | set) else value
