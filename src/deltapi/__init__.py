"""Which inputs matter, how well could any model do, and is the dependence nonlinear?"""

from . import systems
from ._delta import delta_test
from ._embed import embed
from ._information import informational_correlation, mutual_information, partial_information
from ._selection import select
from ._weights import knn_predict, partial_weights

__all__ = [
    "delta_test",
    "embed",
    "informational_correlation",
    "knn_predict",
    "mutual_information",
    "partial_information",
    "partial_weights",
    "select",
    "systems",
]
