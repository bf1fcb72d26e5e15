"""Fast feature selection for text classification, above all for skewed, multi-class ratings.

Each name is imported when it is first used, so that ranking never waits for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fastig._migrations import install_import_hook
from fastig._utils.lazy import import_attribute, index_by_name

if TYPE_CHECKING:
    from fastig import datasets as datasets
    from fastig import distributed as distributed
    from fastig import evaluation as evaluation
    from fastig import io as io
    from fastig import mcdm as mcdm
    from fastig import models as models
    from fastig import prediction as prediction
    from fastig import sampling as sampling
    from fastig import text as text
    from fastig._core import __version__ as __version__
    from fastig._utils.errors import ParameterError as ParameterError
    from fastig.api import count as count
    from fastig.api import rank as rank
    from fastig.api import score as score
    from fastig.counting.counts import Counts as Counts
    from fastig.counting.strata import LengthBins as LengthBins
    from fastig.counting.streaming.sources import Batches as Batches
    from fastig.counting.streaming.sources import Files as Files
    from fastig.models.ranking_selectors import Intersection as Intersection
    from fastig.models.ranking_selectors import Union as Union
    from fastig.models.selectors import Selector as Selector
    from fastig.models.shrinking import shrink_pipeline as shrink_pipeline
    from fastig.models.text_classifier.estimator import TextClassifier as TextClassifier
    from fastig.models.vectorizer import NgramVectorizer as NgramVectorizer
    from fastig.prediction.model import load_model as load_model
    from fastig.scoring.greedy_methods import Forward as Forward
    from fastig.scoring.matrix_methods import TermStrength as TermStrength
    from fastig.scoring.registry import METHODS as METHODS
    from fastig.scoring.registry import get_method as get_method
    from fastig.scoring.table_methods import CPPD as CPPD
    from fastig.selection.ranking import Ranking as Ranking
    from fastig.selection.strategies import STRATEGIES as STRATEGIES
    from fastig.selection.strategies import Binary as Binary
    from fastig.selection.strategies import ClassRatio as ClassRatio
    from fastig.selection.strategies import OneVsAll as OneVsAll
    from fastig.selection.strategies import OneVsNeighbor as OneVsNeighbor
    from fastig.selection.strategies import RandRobin as RandRobin
    from fastig.selection.strategies import RoundRobin as RoundRobin
    from fastig.selection.strategies import get_strategy as get_strategy
    from fastig.study import Study as Study
    from fastig.study import compare as compare
else:
    _SUBMODULES = [
        "datasets",
        "distributed",
        "evaluation",
        "io",
        "mcdm",
        "models",
        "prediction",
        "sampling",
        "text",
    ]
    _MODULES = index_by_name(
        {
            "_core": "__version__",
            "_utils.errors": "ParameterError",
            "api": "count rank score",
            "counting.counts": "Counts",
            "counting.strata": "LengthBins",
            "counting.streaming.sources": "Batches Files",
            "models.ranking_selectors": "Intersection Union",
            "models.selectors": "Selector",
            "models.text_classifier.estimator": "TextClassifier",
            "models.shrinking": "shrink_pipeline",
            "models.vectorizer": "NgramVectorizer",
            "prediction.model": "load_model",
            "scoring.greedy_methods": "Forward",
            "scoring.matrix_methods": "TermStrength",
            "scoring.registry": "METHODS get_method",
            "scoring.table_methods": "CPPD",
            "selection.ranking": "Ranking",
            "selection.strategies": "STRATEGIES Binary ClassRatio OneVsAll OneVsNeighbor RandRobin "
            "RoundRobin get_strategy",
            "study": "Study compare",
        }
    )
    __all__ = sorted(name for name in _MODULES if not name.startswith("_"))

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f"fastig.{name}")
        return import_attribute(__name__, name, _MODULES)

    def __dir__() -> list[str]:
        return [*_MODULES, *_SUBMODULES]


install_import_hook()
