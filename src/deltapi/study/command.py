"""The command `deltapi study`: run the template notebook on some files."""

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any

from deltapi.compendium import execute
from deltapi.compendium.layout import TEMPLATE
from deltapi.study import folder, report
from deltapi.study.options import FOLDER_VARIABLE

_READING = ("time", "dayfirst", "decimal", "missing", "text", "header", "sheet", "encoding")
_ANALYSIS = ("columns", "horizon", "group", "months", "deseasonalise", "held_out", "force", "alpha")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}
    add = parser.add_argument
    files = "tables as text, Excel or Parquet; several are joined on time"
    add("files", type=Path, nargs="+", metavar="FILE", help=files)
    add("--target", required=True, metavar="NAME", help="the column to explain")
    add("--out", type=Path, metavar="DIR", help="the output folder (default: reports/FILE-TARGET)")

    add = parser.add_argument_group("the analysis").add_argument
    lags = "a count (10) or a list (0-3,12), for all columns or for one (rain=0-3); may be repeated"
    lags += " (default: up to 12 for a time series, none for a table without time)"
    add("--lags", type=_lags, action="append", default=[], metavar="[NAME=]LAGS", help=lags)
    averages = "half-lives in steps for averages of the drivers, or 0 for none"
    averages += " (default: with the default lags, as the target's memory calls for)"
    add("--averages", type=float, nargs="+", metavar="STEPS", help=averages)
    add("--columns", **names, help="the columns to try, beside the target's past (default: all)")
    horizon = "how far ahead to forecast; several give the skill by lead time (default: 1)"
    add("--horizon", type=int, nargs="+", metavar="STEPS", help=horizon)
    add("--group", metavar="NAME", help="the column that marks separate records")
    months = "explain the target only in these months, 1 to 12"
    add("--months", type=int, nargs="+", choices=range(1, 13), metavar="M", help=months)
    add("--deseasonalise", action="store_const", const=True, help="remove the yearly cycle")
    add("--held-out", type=float, metavar="SHARE", help="the end kept for testing (default: 0.2)")
    add("--force", **names, help="inputs to keep whatever the evidence, such as 'rain[t-1]'")
    add("--alpha", type=float, help="the chance of any false input (default: 0.01)")

    reading = parser.add_argument_group("reading the file")
    add = reading.add_mutually_exclusive_group().add_argument
    add("--time", **names, help="the columns that hold the time")
    add("--no-time", dest="time", action="store_const", const=False, help="read no time")
    add = reading.add_mutually_exclusive_group().add_argument
    add("--dayfirst", action="store_const", const=True, help="01/02 is 1 February")
    add("--monthfirst", dest="dayfirst", action="store_const", const=False, help="it is 2 January")
    add = reading.add_mutually_exclusive_group().add_argument
    add("--missing", nargs="+", action="extend", metavar="CODE", help="codes for a missing value")
    add("--keep-codes", dest="missing", action="store_const", const=[], help="keep even -999")
    add = reading.add_argument
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--text", **names, help="columns to keep as text")
    add("--header", type=int, metavar="LINE", help="the line of the column names, 0 for none")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="such as cp1251 (default: UTF-8, UTF-16 or cp1252)")


def run(args: argparse.Namespace) -> None:
    for file in args.files:
        if not file.is_file():
            raise ValueError(f"There is no file {file}.")
    words = re.findall(r"\w+", f"{args.files[0].stem[:40]} {args.target[:40]}")
    out = args.out or Path("reports", "-".join(words))
    folder.check(out)
    given = {name: value for name, value in vars(args).items() if value is not None}
    by_column = dict(args.lags)
    parameters = {
        "file": [str(file.absolute()) for file in args.files],
        "target": args.target,
        "reading": {name: given[name] for name in _READING if name in given},
        "lags": by_column.pop(None, None),
        "lags_by_column": by_column,
        "averages": args.averages and [each for each in args.averages if each],
        **{name: given[name] for name in _ANALYSIS if name in given},
    }
    with tempfile.TemporaryDirectory() as scratch:
        try:
            notebook = execute.execute(
                execute.read(TEMPLATE),
                parameters,
                label="study",
                cwd=Path(scratch),
                environment={FOLDER_VARIABLE: scratch},
            )
        except execute.NotebookError as error:
            raise ValueError(error.reason if error.name == "ValueError" else str(error)) from error
        execute.write(notebook, Path(scratch, folder.NOTEBOOK))
        title = f"What explains {args.target} in {', '.join(file.name for file in args.files)}?"
        page = report.page(notebook, title, args.command_line, Path(scratch))
        Path(scratch, folder.REPORT).write_text(page, "utf-8")
        folder.publish(Path(scratch), out)
    print(report.answer_text(notebook))
    print(f"\nOpen {out / folder.REPORT}, or carry on in {out / folder.NOTEBOOK}")


def _lags(text: str) -> tuple[str | None, int | list[int]]:
    name, _, spec = text.rpartition("=")
    if spec.isdecimal():
        return name or None, int(spec)
    spans = [re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part) for part in spec.split(",")]
    ranges = [range(int(s[1]), int(s[2] or s[1]) + 1) if s else range(0) for s in spans]
    if not all(ranges):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 10, 0-3,12 or rain=0-3")
    return name or None, [lag for span in ranges for lag in span]
