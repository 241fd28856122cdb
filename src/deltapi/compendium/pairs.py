"""Whether a notebook's script and its .ipynb agree."""

from deltapi.compendium import execute
from deltapi.compendium.layout import Notebook


def drifted(notebook: Notebook) -> bool:
    """Whether they hold different cells."""
    script, ipynb = execute.read(notebook.source), execute.read(notebook.ipynb)
    return execute.cells_digest(script) != execute.cells_digest(ipynb)


def unsaved(notebook: Notebook) -> bool:
    """Whether the .ipynb has edits that the script lacks."""
    return execute.edited(notebook.ipynb) and drifted(notebook)
