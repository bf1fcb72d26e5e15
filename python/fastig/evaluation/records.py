"""The records that a study stores: its metadata, and the result of each cell on each fold."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Message
from fastig._utils.public import VersionedPickle, public
from fastig.evaluation.grid import DEFAULT_BASELINES, Cell
from fastig.evaluation.statistics.class_counts import Target
from fastig.evaluation.statistics.stability import Estimate


@public("fastig.evaluation")
class Stability(NamedTuple):
    """The similarity of a cell's selections from disjoint halves of the data. 1 is identical.

    Attributes
    ----------
    tanimoto : float
        Intersection over union, which is not corrected for chance.
    kuncheva : float or None
        None if the selections differ in size, or keep every feature.
    nogueira : Estimate or None
        With its 95% interval. None if the selections keep every feature.

    See Also
    --------
    fastig.Study.stability : Returns it, and has an example.
    """

    tanimoto: float
    kuncheva: float | None
    nogueira: Estimate | None


#: Each cell's stability, or the reason why it could not be measured.
type Stabilities = dict[Cell, Stability | str]


@public("fastig.evaluation")
@dataclass(frozen=True, eq=False)
class SelectedFeatures(VersionedPickle):
    """The features that one method selected on one fold.

    Attributes
    ----------
    n_features, n_candidates : int
        The numbers of selected and of available features.
    n_unseen : int
        The number of selected features that occur in no test row.
    seconds : float
        The duration of the selection.
    features, unseen : list
        The names or column indices of those features, best first. Empty for "majority" and "none".
    n_by_class : list of int
        Per class, the number of selected features that occur in its training rows.
    scores_by_class : list of list of float
        Per class, the minimum, quartiles and maximum of those features' scores, or an empty list.
    columns : list of int
        The column indices of ``features``, whose names may repeat. Empty for texts.
    points_to : list
        The class that each of ``features`` indicates in the training rows, as in ``Ranking``. Empty
        in a study that fastig 0.1.0 stored.

    See Also
    --------
    fastig.Study.selected : Returns it, and has an example.
    """

    n_features: int = 0
    n_candidates: int = 0
    n_unseen: int = 0
    seconds: float = 0.0
    features: list[Any] = field(default_factory=list, repr=False)
    unseen: list[Any] = field(default_factory=list, repr=False)
    n_by_class: list[int] = field(default_factory=list)
    scores_by_class: list[list[float]] = field(default_factory=list, repr=False)
    columns: list[int] = field(default_factory=list, repr=False)
    points_to: list[Any] = field(default_factory=list, repr=False)


@dataclass(frozen=True, eq=False)
class PredictionResult:
    """A classifier's predictions for the test units, or the error that stopped it."""

    y_pred: Target | None = None
    converged: bool | None = None
    train_time: float | None = None
    test_time: float | None = None
    error: str | None = None

    @classmethod
    def from_error(cls, error: BaseException) -> PredictionResult:
        return cls(error=Message(t"{type(error).__name__}: {error}"))


@dataclass(frozen=True, eq=False)
class FoldResult:
    """The result of one cell on one fold."""

    cell: Cell
    fold: int
    selected: SelectedFeatures
    prediction: PredictionResult


@dataclass(frozen=True, eq=False)
class StudyMetadata:
    """The description of a study that is fixed before any fit, and needed to read its results."""

    cells: list[Cell]
    classes: list[Any]
    #: The class code of each unit, or its row in ``label_sets``.
    y_true: NDArray[np.intp]
    #: The test units of each fold.
    tests: list[NDArray[np.intp]]
    mean_train_size: float
    unit: str
    #: The labels of the text features that are Brown clusters, which differ between folds.
    clustered_features: list[str | None]
    #: A code per unit, shared by the units of one item and by copies. None if all are independent.
    blocks: NDArray[np.intp] | None = None
    #: The number of test rows that have a copy among the training rows of their split.
    leaked_row_count: int = 0
    #: Each class's index in the order that ``y`` declares, if ordinal metrics need it.
    class_values: list[float] | None = None
    #: For a multi-label target, the CSR indicator matrix of its distinct sets of labels.
    label_sets: Any = None
    #: The values of ``Cell.method`` that are baselines, not selection methods.
    baselines: tuple[str, ...] = DEFAULT_BASELINES

    @property
    def is_multilabel(self) -> bool:
        return self.label_sets is not None

    def count_class_sizes(self) -> NDArray[np.intp]:
        """The number of units of each class or label."""
        if self.is_multilabel:
            return np.asarray(self.label_sets[self.y_true].sum(axis=0))
        return np.bincount(self.y_true)

    def take_y_true(self, units: NDArray[np.intp]) -> Target:
        codes = self.y_true[units]
        return self.label_sets[codes] if self.is_multilabel else codes
