"""What notebooks call, and what runs and checks them."""

from deltapi._style import COLOURS, use_style
from deltapi.compendium.notebook import (
    DATA,
    judge,
    observed,
    published,
    save_claims,
    save_figure,
    save_table,
)

__all__ = [
    "COLOURS",
    "DATA",
    "judge",
    "observed",
    "published",
    "save_claims",
    "save_figure",
    "save_table",
    "use_style",
]
