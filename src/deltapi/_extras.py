"""Imports of optional packages."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it and how to install that."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        lab = " Or open the notebooks with: make lab-peers" * (extra == "peers")
        raise ModuleNotFoundError(
            f"{module} is not installed. It comes with deltapi's '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of deltapi.{lab}',
            name=error.name,
        ) from error
