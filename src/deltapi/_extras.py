"""Imports of optional packages."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it and how to install that."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{module} is not installed. It comes with deltapi's '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of deltapi.',
            name=error.name,
        ) from error
