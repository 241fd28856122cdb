"""What every result shares: a sentence and a table, as text and in a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd


class Result(ABC):
    @abstractmethod
    def summary(self) -> str:
        """The result in plain words."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    def __repr__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.3g}".format, na_rep="", max_colwidth=40)
        return f"{self.summary()}\n{table}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.to_frame().to_html(float_format="{:.3g}".format, na_rep="", border=0)
        no_maths = "tex2jax_ignore mathjax_ignore"  # a $ in a label stays a $
        return f'<div class="{no_maths}"><p>{escape(self.summary())}</p>{table}</div>'
