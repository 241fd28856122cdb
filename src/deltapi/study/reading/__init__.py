"""From a file, as people save it, to a table."""

from deltapi.study.reading.table import read_table

__all__ = ["read_table"]
