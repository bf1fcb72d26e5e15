"""scikit-learn estimators: selectors, the vectorizer and the named classifiers.

Each name is imported on first use, so that a selector does not load every classifier.
"""

from typing import TYPE_CHECKING

from fastig._migrations import RENAMED_MODELS
from fastig._utils.lazy import import_attribute, index_by_name

if TYPE_CHECKING:
    from fastig.models.classifiers import CLASSIFIERS as CLASSIFIERS
    from fastig.models.classifiers import Classifier as Classifier
    from fastig.models.classifiers import Fit as Fit
    from fastig.models.classifiers import fit_classifier as fit_classifier
    from fastig.models.column_selectors import ColumnSelector as ColumnSelector
    from fastig.models.fitting import LabelEncodingClassifier as LabelEncodingClassifier
    from fastig.models.linear import LassoClassifier as LassoClassifier
    from fastig.models.linear import LinearSVM as LinearSVM
    from fastig.models.random_selector import RandomSelector as RandomSelector
else:
    _MODULES = index_by_name(
        {
            "classifiers": "CLASSIFIERS Classifier Fit fit_classifier",
            "fitting": "LabelEncodingClassifier",
            "linear": "LassoClassifier LinearSVM",
            "column_selectors": "ColumnSelector",
            "random_selector": "RandomSelector",
        }
    )
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        return import_attribute(__name__, RENAMED_MODELS.get(name, name), _MODULES)

    def __dir__() -> list[str]:
        return __all__
