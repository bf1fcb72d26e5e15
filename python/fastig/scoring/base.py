"""The protocol of a ``method``, and ``fit_scores``: the second stage of the pipeline."""

from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, ParameterError, warn
from fastig.counting.counts import Counts
from fastig.counting.labeled_matrix import LabeledMatrix
from fastig.counting.options import BASES
from fastig.counting.table import get_scaled_table
from fastig.scoring.scorers import Scorer

type ColumnMask = NDArray[np.bool_] | None


class FitOptions(Protocol):
    """The selection options that fitting may read."""

    @property
    def k(self) -> int | None: ...
    @property
    def k_per_task(self) -> int | None: ...
    @property
    def min_class_count(self) -> int | None: ...
    @property
    def seed(self) -> int: ...
    @property
    def threads(self) -> int: ...


class FittedScores(NamedTuple):
    """All that selection needs from the data, so that another ``k`` needs no second pass."""

    method: Method
    counts: Counts
    #: The scores that need the matrix: one per column, or one per entry of ``columns``.
    values: NDArray[np.float64] | None = None
    #: The columns that a greedy method selected, in order, and the ``k`` that it was given.
    columns: NDArray[np.uint32] | None = None
    max_k: int | None = None


class Method:  # Not an ABC, whose isinstance is measurable in a small ranking.
    """A way to score features. Its attributes declare what it needs and supports."""

    name: str
    summary: str

    needs_labels: ClassVar[bool] = True
    #: Whether the count table is insufficient. Such a method supports no strategy.
    needs_matrix: ClassVar[bool] = False
    #: Whether it selects one feature at a time, so needs ``k`` and has no score per column.
    is_greedy: ClassVar[bool] = False
    is_random: ClassVar[bool] = False
    #: Whether it reads presence, so that ``present_above`` applies, and not the values of X.
    reads_presence: ClassVar[bool] = True
    supported_bases: ClassVar[tuple[str, ...]] = BASES
    supports_multilabel: ClassVar[bool] = True
    supports_strata: bool = False
    has_p_values: bool = False
    #: Whether it scores one class against the rest even without an ``aggregate``.
    per_class: bool = False
    #: Whether a class's score against the rest differs from the rest's against the class.
    is_one_sided: bool = False

    def __repr__(self) -> str:
        return f"<method {self.name!r}: {self.summary}>"

    def fit_scores(
        self, counts: Counts, matrix: LabeledMatrix | None, options: FitOptions
    ) -> FittedScores:
        """Validate the counted input for this method, and compute what selection will need."""
        if counts.n_features == 0:
            raise ValueError("The vocabulary is empty: the texts contain no n-gram to rank")
        if matrix is not None and matrix.matrix.shape[0] == 0:
            raise ValueError(
                f"X has 0 sample(s) (shape={matrix.matrix.shape}), so nothing to score"
            )
        self._check_counting(counts)
        if self.needs_labels:
            _check_classes(counts)
        if (
            self.reads_presence
            and counts.basis == "documents"
            and not counts.raw_table.has_varying_feature()
        ):
            warn(
                t"No feature varies: each is present in every row or in none, so all scores are "
                t"equal. If a value above {counts.present_above:g} does not mean 'present', set "
                t"{Parameter('present_above')}"
            )
        return self._fit(counts, matrix, options)

    def find_candidates(self, scores: FittedScores, min_class_count: int | None) -> ColumnMask:
        """The columns that may be selected, or None for all."""
        return find_frequent_columns(scores.counts, min_class_count)

    def make_scorer(
        self, scores: FittedScores, aggregate: str | None, candidates: ColumnMask, threads: int
    ) -> Scorer:
        """The scorer of ``scores.counts``, whose top lists hold only ``candidates``."""
        raise NotImplementedError

    def check_supports_strata(self) -> None:
        """Raise unless the score has a form that is conditional on the stratum."""
        if not self.supports_strata:
            raise self.make_error(
                t"cannot be conditional on {Parameter('strata')}. Omit them, or choose 'mig', "
                t"'mrmr', 'jmi', 'cmim' or 'forward'"
            )

    def check_k(self, options: FitOptions) -> int:
        """The ``k`` that a greedy method needs."""
        if options.k is None:
            hint = "" if options.k_per_task is None else t", not {Parameter('k_per_task')}"
            raise self.make_error(
                t"selects one feature at a time: pass {Parameter('k')}, the number to select{hint}"
            )
        return options.k

    def make_error(self, predicate: object) -> ParameterError:
        """An error whose sentence starts with this method's name."""
        return ParameterError(t"{Parameter('method', self.name)} {predicate}", "method", self.name)

    def _fit(
        self, counts: Counts, matrix: LabeledMatrix | None, options: FitOptions
    ) -> FittedScores:
        return FittedScores(self, counts)

    def _check_counting(self, counts: Counts) -> None:
        if counts.strata_table is not None:
            self.check_supports_strata()
        if counts.basis not in self.supported_bases:
            raise self.make_error(t"does not support {Parameter('basis', counts.basis)}. Omit it")
        if counts.present_above and not self.reads_presence:
            raise self.make_error(
                t"reads the values of X, so {Parameter('present_above')} does not apply"
            )
        if counts.multilabel and not self.supports_multilabel:
            raise self.make_error(
                t"needs one class per row, and y is multi-label. Choose a score of the count "
                t"table, such as 'mig', with {Parameter('strategy', 'one-vs-all')}"
            )


def find_frequent_columns(counts: Counts, min_class_count: int | None) -> ColumnMask:
    """The columns that have at least this count in some class, before balancing."""
    if min_class_count is None:
        return None
    unscaled = get_scaled_table(counts) if counts.multilabel else counts.raw_table
    return unscaled.compute_column_maxima() >= min_class_count


def _check_classes(counts: Counts) -> None:
    if counts.multilabel:
        if not np.any((counts.class_sizes > 0) & (counts.class_sizes < counts.total)):
            raise ValueError(
                "Every label column of y is constant, so has one class. At least one must vary"
            )
    elif len(sizes := counts.raw_table.get_sizes().tolist()) - sizes.count(0) < 2:
        found = counts.classes[np.array(sizes) > 0].tolist()
        description = f"only one class, {found[0]!r}" if found else "no class"
        if len(found) < len(sizes):
            description += " with weight" if counts.basis == "documents" else " with any tokens"
        raise ValueError(f"y has {description}. Scoring features needs at least two classes")
    if counts.strata_table is not None:
        counts.strata_table.check_mixed_classes()
