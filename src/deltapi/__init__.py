"""Which inputs matter, how well could any model do, and is the dependence nonlinear?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deltapi import systems
from deltapi._data.embed import embed
from deltapi._methods.delta_test import delta_test
from deltapi._methods.independence_test import IndependenceTest, independence_test
from deltapi._methods.information import mutual_information, partial_information
from deltapi._methods.noise_floor import NoiseFloor, noise_floor
from deltapi._methods.selection import Selection, select
from deltapi._papers.delta import DeltaTest
from deltapi._papers.information import informational_correlation
from deltapi._papers.weights import knn_predict, partial_weights
from deltapi.study.reading import read_table

if TYPE_CHECKING:
    from deltapi._methods.estimators import PartialInformationSelector, PartialWeightRegressor

__all__ = [
    "DeltaTest",
    "IndependenceTest",
    "NoiseFloor",
    "PartialInformationSelector",
    "PartialWeightRegressor",
    "Selection",
    "delta_test",
    "embed",
    "independence_test",
    "informational_correlation",
    "knn_predict",
    "mutual_information",
    "noise_floor",
    "partial_information",
    "partial_weights",
    "read_table",
    "select",
    "systems",
]


def __getattr__(name: str) -> Any:
    """The estimators load on first use, since scikit-learn is slow to import."""
    if name in __all__:
        return getattr(import_module("._methods.estimators", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
