"""The methods that compute one score per column from the values of the matrix."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, warn
from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import check_float, check_integer
from fastig.counting.counts import Counts
from fastig.counting.labeled_matrix import LabeledMatrix
from fastig.linear.problems import make_scoring_problems
from fastig.linear.solver import SolverOptions, find_largest_weights
from fastig.scoring.base import ColumnMask, FitOptions, FittedScores, Method, find_frequent_columns
from fastig.scoring.scorers import ArrayScorer, Scorer
from fastig.scoring.table_methods import FORMULAS

type _Floats = NDArray[np.float64]


class MatrixMethod(Method):
    """A method whose scores are computed once, from the matrix."""

    needs_matrix = is_random = True
    reads_presence = False
    supported_bases = ("documents",)

    @abstractmethod
    def _score_matrix(self, data: LabeledMatrix, counts: Counts, options: FitOptions) -> _Floats:
        """The score of every column. Counting has validated the matrix."""

    def make_scorer(
        self, scores: FittedScores, aggregate: str | None, candidates: ColumnMask, threads: int
    ) -> Scorer:
        return ArrayScorer(lambda _: scores.values, scores.counts, None, candidates, threads)

    def _fit(
        self, counts: Counts, matrix: LabeledMatrix | None, options: FitOptions
    ) -> FittedScores:
        assert matrix is not None
        return FittedScores(self, counts, self._score_matrix(matrix, counts, options))


class LinearWeightMethod(MatrixMethod):
    """A column's largest absolute weight in a linear model of each class against the rest."""

    is_random = False
    solver_options: ClassVar[SolverOptions]

    def _score_matrix(self, data: LabeledMatrix, counts: Counts, options: FitOptions) -> _Floats:
        problems = make_scoring_problems(data, counts.is_balanced, options.threads)
        scores, converged = find_largest_weights(problems, self.solver_options, options.threads)
        if not converged:
            warn(
                f"The {self.name!r} solver did not converge, so the scores are approximate; scale "
                "very large values or weights down, and subtract any large offset"
            )
        return scores


class LassoMethod(LinearWeightMethod):
    name = "lasso"
    summary = "largest weight in L1 logistic regression; keeps only weights other than 0"
    solver_options = SolverOptions("l1-logistic", tolerance=1e-8)

    def find_candidates(self, scores: FittedScores, min_class_count: int | None) -> ColumnMask:
        assert scores.values is not None
        frequent = super().find_candidates(scores, min_class_count)
        return (scores.values > 0) & (True if frequent is None else frequent)


class SvmMethod(LinearWeightMethod):
    name = "svm"
    summary = "largest absolute weight in a linear SVM"
    # A weight's error is about the square root of the objective's, so a classifier's 1e-3 would
    # leave the order of the weights uncertain.
    solver_options = SolverOptions("squared-hinge", tolerance=1e-6, scales_rows=True)


class EliminationMethod(MatrixMethod):
    name = "rfe"
    summary = "recursive elimination by the weights of a linear SVM; the score is 1 / rank"
    is_random = supports_multilabel = False

    def _score_matrix(self, data: LabeledMatrix, counts: Counts, options: FitOptions) -> _Floats:
        from fastig.scoring.elimination import POOL_SIZE, order_by_elimination

        gain = next(formula for formula in FORMULAS if formula.name == "mig")
        candidates = find_frequent_columns(counts, options.min_class_count)
        scorer = gain.make_scorer(FittedScores(gain, counts), None, candidates, options.threads)
        order = scorer.select_top_k(counts.n_features)[0].copy()
        order[:POOL_SIZE] = order_by_elimination(data, counts, order[:POOL_SIZE], options.threads)
        scores = np.zeros(counts.n_features)
        scores[order] = 1 / np.arange(1, len(order) + 1)
        return scores


@public("fastig")
@dataclass(frozen=True)
class TermStrength(VersionedPickle, MatrixMethod):
    """``method="term-strength"`` with options: how often similar documents share a feature.

    Parameters
    ----------
    threshold : float, optional
        The cosine, from 0 to 1, that two documents must exceed to be related.
    neighbors : int, default=15
        Without a ``threshold``, it is chosen to give a document about this many related ones.

    Raises
    ------
    ParameterError
        If an option is out of range.

    See Also
    --------
    METHODS : Every method by name.

    Examples
    --------
    >>> import fastig
    >>> X = [[1, 1, 0], [1, 0, 0], [0, 0, 1]]
    >>> fastig.score(X, method=fastig.TermStrength(threshold=0.5))
    array([1., 0., 0.])
    """

    threshold: float | None = None
    neighbors: int = 15

    name = "term-strength"
    summary = "how often similar documents share a feature; uses no labels"
    needs_labels = False

    def __post_init__(self) -> None:
        check_integer("neighbors", self.neighbors)
        if self.threshold is not None:
            check_float("threshold", self.threshold, low=0, high=1)

    def _score_matrix(self, data: LabeledMatrix, counts: Counts, options: FitOptions) -> _Floats:
        from fastig.scoring.term_strength import compute_term_strength

        if data.weights is not None or counts.is_balanced:
            raise self.make_error(t"compares documents and takes no {Parameter('sample_weight')}")
        X = data.matrix.to_scipy(options.threads).tocsr()
        return compute_term_strength(X, self.threshold, self.neighbors, options.seed)
