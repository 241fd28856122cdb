"""The `deltapi` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import shlex
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from deltapi.compendium import console

_COMMANDS = {
    "reproduce": ("deltapi.compendium.reproduce", "rerun the papers and print the scorecard"),
    "study": ("deltapi.study.command", "analyse a file of your own and write a report"),
    "accept": ("deltapi.compendium.accept", "rerun notebooks and keep them as the reference"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. What the user can put right ends in one line, and no traceback."""
    console.spell_out_missing_characters()
    try:
        _run(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        print("deltapi: interrupted", file=sys.stderr)
        return 130
    except (ValueError, OSError, RuntimeError, ModuleNotFoundError) as error:
        print("deltapi:", *str(error).split(), file=sys.stderr)
        return 1
    return 0


def _run(argv: list[str]) -> None:
    parser = _Parser(prog="deltapi", description="Which inputs matter, and how much noise is left?")
    parser.add_argument("--version", action="version", version=version("deltapi"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:  # Only the chosen command pays for its imports.
            command = importlib.import_module(module)
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    args = parser.parse_args(argv)
    args.command_line = shlex.join(["deltapi", *argv])
    args.run(args)
