"""What every result shares: a sentence and a table, as text and in a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd


def without_maths(html: str) -> str:
    """`html` marked so that a notebook shows a $ in it as a $."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def chance(p: float) -> str:
    return "p < 1e-12" if p < 1e-12 else f"p = {p:.2g}"


class Result(ABC):
    notes: list[str]

    def summary(self) -> str:
        """The result in plain words, and what became of the data."""
        return " ".join([self._findings(), *self.notes])

    @abstractmethod
    def _findings(self) -> str: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    def __repr__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.3g}".format, na_rep="", max_colwidth=40)
        return f"{self.summary()}\n{table}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.to_frame().to_html(float_format="{:.3g}".format, na_rep="", border=0)
        return without_maths(f"<p>{escape(self.summary())}</p>{table}")
