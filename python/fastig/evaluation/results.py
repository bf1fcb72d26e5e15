"""The tables and statistics of a study's fold results: rows, means, tests and stability."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.public import public
from fastig._validation.parameters import check_integer
from fastig.evaluation.confusion import count_confusions
from fastig.evaluation.grid import Cell, filter_cells
from fastig.evaluation.metrics import (
    MetricFunction,
    get_metric_name,
)
from fastig.evaluation.records import (
    FoldResult,
    SelectedFeatures,
    Stabilities,
    Stability,
    StudyMetadata,
)
from fastig.evaluation.scorer import PredictionScorer
from fastig.evaluation.statistics import significance, stability
from fastig.evaluation.statistics.bootstrap import Bootstrap
from fastig.evaluation.statistics.class_counts import (
    ClassCounts,
    Metric,
    Target,
    concatenate_targets,
    mark_correct,
)

TIMES = ("selection_time", "train_time", "test_time")
BY_CLASS = ("precision", "recall", "support")

#: A cell, a method's label, or a mapping (such as a row) with enough settings to identify it.
type CellLike = Cell | str | Mapping[str, Any]


@public("fastig.evaluation")
class ScoreStability(NamedTuple):
    """The mean correlations between the feature scores of two disjoint halves of the data.

    Attributes
    ----------
    pearson, spearman : float
        Of the scores and of their ranks.

    See Also
    --------
    fastig.Study.score_stability : Returns it.
    """

    pearson: float
    spearman: float


class Results:
    """The result of every cell on every fold. It needs no access to the data."""

    def __init__(
        self,
        metadata: StudyMetadata,
        fold_results: Iterable[FoldResult],
        metric: str | MetricFunction,
        stabilities: Stabilities | None = None,
    ) -> None:
        self._stabilities = stabilities or {}
        self.metric = get_metric_name(metric)
        self._scorer = PredictionScorer(metadata, metric)
        self.lower_is_better = self.get_metric(self.metric).lower_is_better
        second = "micro_f1" if metadata.is_multilabel else "macro_f_pr"
        #: The metrics in `rows`, `means` and tables.
        self.metric_names = tuple(dict.fromkeys(("accuracy", "macro_f1", second, self.metric)))
        self.cells, self.classes, self.n_folds = (
            metadata.cells,
            metadata.classes,
            len(metadata.tests),
        )
        self.metadata = metadata
        self._fold_results = {
            (fold_result.cell, fold_result.fold): fold_result for fold_result in fold_results
        }

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each cell and fold. Where ``error`` is set, the scores are None."""
        return [row for rows in self._rows_by_cell.values() for row in rows]

    @cached_property
    def means(self) -> list[dict[str, Any]]:
        """A dict for each cell that succeeded on every fold, best first by ``metric``.

        It has the settings, a ``label``, the means, and each metric's deviation as ``<metric>_sd``,
        which is None with one split or if the study `is_pooled`.
        """
        means = []
        for cell in self.ranked:
            mean = {"label": self.label(cell), **cell._asdict()}
            for name in (*self.metric_names, "n_features", "n_unseen", *TIMES):
                mean[name] = float(self.mean(cell, name))
            for name in self.metric_names:
                values = self.values(cell, name)
                mean[f"{name}_sd"] = float(values.std(ddof=1)) if self.has_deviation else None
            for name in BY_CLASS:
                by_class = self.mean(cell, name).tolist()
                mean[name] = dict(zip(self.classes, by_class, strict=True))
            means.append(mean)
        return means

    @cached_property
    def ranked(self) -> list[Cell]:
        """The cells that succeeded on every fold, best first. Fewer features win a tie."""
        complete = [
            cell
            for cell, rows in self._rows_by_cell.items()
            if sum(row["error"] is None for row in rows) == self.n_folds
        ]
        return sorted(
            complete,
            key=lambda cell: (
                -self.get_metric(self.metric).sign * self.mean(cell, self.metric),
                self.values(cell, "n_features").mean(),
            ),
        )

    @cached_property
    def selections(self) -> list[Cell]:
        """`ranked` without the baselines."""
        return [cell for cell in self.ranked if cell.method not in self.metadata.baselines]

    @property
    def best(self) -> Cell:
        """The selection with the best mean ``metric``. A baseline may still beat it."""
        if not self.selections:
            raise ValueError("No selection succeeded on every fold; see each row's 'error' field")
        return self.selections[0]

    @property
    def corrected_score(self) -> float:
        """The expected ``metric`` of `best` on new data: its score without the selection bias."""
        return self.bootstrap.correct_best_score([self.best, *self.selections[1:]])

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """The resampled scores behind the verdict and `corrected_score`."""
        predictions = ((cell, self._pool_predictions(cell)) for cell in self.ranked)
        scores = {cell: float(self.mean(cell, self.metric)) for cell in self.ranked}
        metadata = self.metadata
        units = np.concatenate(metadata.tests)
        blocks = units if metadata.blocks is None else metadata.blocks[units]
        y_true, metric = self._scorer.pooled.y_true, self.get_metric(self.metric)
        return Bootstrap(
            y_true, blocks, len(self.classes), self.n_folds, metric, predictions, scores
        )

    def get_metric(self, name: str) -> Metric:
        """The study's metric, or any named metric that applies to its target."""
        return self._scorer.get_metric(name)

    def cell(self, which: CellLike | None = None, /, **settings: Any) -> Cell:
        """Find the one cell that matches, as in ``study.cell("mig", k=500)``.

        Parameters
        ----------
        which : Cell, str or dict, optional
            A cell, a method's label, or a dict of settings such as a row.
        **settings
            Further attributes of the cell.

        Returns
        -------
        Cell

        Raises
        ------
        ValueError
            If no cell or several cells match.
        """
        if isinstance(which, Cell):
            which = which._asdict()
        if isinstance(which, Mapping):
            settings = {name: which[name] for name in Cell._fields if name in which} | settings
        elif which is not None:
            settings["method"] = which
        if settings.keys() == set(Cell._fields):
            with suppress(TypeError):  # A list of values cannot be looked up.
                if (exact := Cell(**settings)) in self._rows_by_cell:
                    return exact
        if len(found := filter_cells(self.cells, settings)) != 1:
            examples = "; ".join(map(self.label, (found or self.cells)[:6]))
            raise ValueError(f"{len(found)} cells match {settings}. Name one, such as: {examples}")
        return found[0]

    def label(self, cell: Cell) -> str:
        """Name a cell by its method, its size, and the settings that vary in this study.

        Parameters
        ----------
        cell : Cell

        Returns
        -------
        str
        """
        parts = [cell.method]
        parts += [f"{name}={size}" for name in ("k", "k_per_task") if (size := getattr(cell, name))]
        for name in self._varying_settings:
            if (value := getattr(cell, name)) is not None:
                parts.append(f"sampling={value}" if name == "sampling" else value)
        return ", ".join(parts)

    def values(self, cell: CellLike, name: str) -> NDArray[np.float64]:
        """Get one entry of a cell's rows on every fold.

        Parameters
        ----------
        cell : Cell, str or dict
        name : str
            A numeric key of `rows`, such as "recall", or any metric's name, such as "mae".

        Returns
        -------
        ndarray of shape (n_folds,), or (n_folds, n_classes) for an entry per class
        """
        rows = self._rows_by_cell[cell := self._resolve_complete_cell(cell)]
        if name not in rows[0]:
            return self._scorer.score_folds(self._get_predictions(cell), name)
        by_fold = [list(row[name].values()) if name in BY_CLASS else row[name] for row in rows]
        return np.array(by_fold, np.float64)

    @cached_property
    def is_pooled(self) -> bool:
        """Whether a test fold lacks a class that another has, so that its scores do not compare."""
        return len({(samples.support > 0).tobytes() for samples in self._scorer.folds}) > 1

    @property
    def has_deviation(self) -> bool:
        """Whether the scores are means over several folds, with a deviation."""
        return self.n_folds > 1 and not self.is_pooled

    def mean(self, cell: CellLike, name: str) -> Any:
        """Average `values`. If the study `is_pooled`, score all predictions together instead.

        Parameters
        ----------
        cell : Cell, str or dict
        name : str
            As in `values`.

        Returns
        -------
        float, or ndarray of shape (n_classes,)
        """
        if self.is_pooled and self._scorer.is_score(name):
            predictions = self._get_predictions(self._resolve_complete_cell(cell))
            return self._scorer.score_pooled(predictions, name)
        return self.values(cell, name).mean(axis=0)

    def selected(self, cell: CellLike, fold: int = 0) -> SelectedFeatures:
        """Get the features that a cell selected on one fold.

        Parameters
        ----------
        cell : Cell, str or dict
        fold : int, default=0

        Returns
        -------
        SelectedFeatures

        Examples
        --------
        >>> import fastig
        >>> reviews = fastig.datasets.make_reviews(300)
        >>> study = fastig.compare(reviews.texts, reviews.ratings, "mig", k=[5, 20], cv=2)
        >>> len(study.selected({"method": "mig", "k": 5}).features)
        5
        """
        return self._fold_results[
            self._resolve_complete_cell(cell), self._check_fold(fold)
        ].selected

    def count_confusions(self, cell: CellLike) -> sparse.csr_array:
        """Compute a cell's confusion matrix, summed over the test folds.

        Parameters
        ----------
        cell : Cell, str or dict

        Returns
        -------
        sparse array of int, shape (n_classes, n_classes)
            Rows are the true classes and columns the predicted ones, in the order of `classes`.

        Raises
        ------
        ValueError
            If ``y`` is multi-label.
        """
        if self.metadata.is_multilabel:
            raise ValueError("A confusion matrix needs one label per row, but y is multi-label")
        y_pred = self._pool_predictions(self._resolve_complete_cell(cell))
        return count_confusions(self._scorer.pooled.y_true, y_pred, len(self.classes))

    def t_test(self, first: CellLike, second: CellLike) -> significance.TTest:
        """Compare two cells' ``metric`` over all folds by the corrected resampled t-test.

        Parameters
        ----------
        first, second : Cell, str or dict

        Returns
        -------
        TTest
        """
        return self._run_t_test(self._compute_fold_scores(first), self._compute_fold_scores(second))

    def against_chance(self, cell: CellLike) -> significance.TTest:
        """Compare a cell with its own shuffled predictions, by the test of `t_test`.

        In the macro metrics random guessing beats the majority class, so that baseline is too weak.

        Parameters
        ----------
        cell : Cell, str or dict

        Returns
        -------
        TTest
        """
        return self._run_t_test(
            self._compute_fold_scores(cell), self._compute_fold_scores(cell, shuffled=True)
        )

    def mcnemar(self, first: CellLike, second: CellLike) -> significance.McNemar:
        """Compare two cells' errors by McNemar's exact test. A row counts in its first test fold.

        Parameters
        ----------
        first, second : Cell, str or dict

        Returns
        -------
        McNemar
        """
        tested = np.concatenate(self.metadata.tests)
        first_indices = np.unique(tested, return_index=True)[1]
        y_true = self._scorer.pooled.y_true
        is_correct = (
            mark_correct(y_true, self._pool_predictions(self._resolve_complete_cell(cell)))
            for cell in (first, second)
        )
        return significance.run_mcnemar_test(*(mask[first_indices] for mask in is_correct))

    def stability(self, cell: CellLike) -> Stability:
        """Measure the similarity of a cell's selections from disjoint halves of the data.

        N-grams are matched by name, columns by index. A loaded study that was saved without this
        measurement gives only the Tanimoto index of its folds, which is not corrected for chance.

        Parameters
        ----------
        cell : Cell, str or dict

        Returns
        -------
        Stability

        Raises
        ------
        ValueError
            For a baseline, for Brown clusters, or with one split.

        Examples
        --------
        >>> import fastig
        >>> reviews = fastig.datasets.make_reviews(300)
        >>> study = fastig.compare(reviews.texts, reviews.ratings, "mig", k=[5, 20], cv=2)
        >>> 0 <= study.stability(study.best).tanimoto <= 1
        True
        """
        cell = self._resolve_stable_cell(cell)
        if isinstance(measured := self._get_stabilities().get(cell), str):
            raise ValueError(f"{self.label(cell)} has no stability: {measured}")
        if measured is not None:
            return measured
        folds = (self.selected(cell, fold) for fold in range(self.n_folds))
        indices: dict[Any, int] = {}
        keys = (fold.columns or fold.features for fold in folds)
        sets = [[indices.setdefault(key, len(indices)) for key in selection] for selection in keys]
        return Stability(stability.compute_tanimoto(sets, len(indices)), None, None)

    def explain_missing_stability(self, cell: Cell) -> str | None:
        """The reason why ``cell`` has no stability on disjoint rows, or None if it has one."""
        if reason := self._explain_inapplicable_stability(cell):
            return reason
        measured = self._get_stabilities().get(
            cell, "the study was saved without it; call compare again to measure it"
        )
        return measured if isinstance(measured, str) else None

    def _get_stabilities(self) -> Stabilities:
        return self._stabilities

    def _explain_inapplicable_stability(self, cell: Cell) -> str | None:
        if self.n_folds < 2:
            return "it is measured only in studies with at least two splits"
        if cell.method in self.metadata.baselines:
            return "it is a baseline"
        if cell.features in self.metadata.clustered_features:
            return (
                "Brown clusters are fitted separately in each fold, so their features do not match"
            )
        return None

    def to_frame(self, backend: str = "pandas") -> Any:
        """Convert `rows` to a data frame, with one column per class for the per-class entries.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"

        Returns
        -------
        DataFrame or Table
        """
        import narwhals

        columns: dict[str, list[Any]] = {}
        for row in self.rows:
            for name, value in row.items():
                if name in BY_CLASS:
                    for label in self.classes:
                        columns.setdefault(f"{name}_{label}", []).append(value and value[label])
                else:
                    is_text = name == "sampling" and value is not None
                    columns.setdefault(name, []).append(str(value) if is_text else value)
        return narwhals.from_dict(columns, backend=backend).to_native()  # type: ignore[arg-type]

    @cached_property
    def _varying_settings(self) -> list[str]:
        return [
            name
            for name in ("features", "sampling", "classifier")
            if len({getattr(cell, name) for cell in self.cells} - {None}) > 1
        ]

    @cached_property
    def _rows_by_cell(self) -> dict[Cell, list[dict[str, Any]]]:
        def iterate_results(cell: Cell) -> Iterable[FoldResult]:
            return filter(
                None, (self._fold_results.get((cell, fold)) for fold in range(self.n_folds))
            )

        return {
            cell: [self._make_row(fold_result) for fold_result in iterate_results(cell)]
            for cell in self.cells
        }

    def _make_row(self, fold_result: FoldResult) -> dict[str, Any]:
        selected, prediction = fold_result.selected, fold_result.prediction
        scores: dict[str, Any] = dict.fromkeys((*self.metric_names, *BY_CLASS))
        if prediction.y_pred is not None:
            counts = ClassCounts(self._scorer.folds[fold_result.fold], prediction.y_pred)
            scores = {name: self._scorer.score(counts, name) for name in scores}
            for name in BY_CLASS:
                scores[name] = dict(zip(self.classes, scores[name].tolist(), strict=True))
        return {
            **fold_result.cell._asdict(),
            "fold": fold_result.fold,
            "n_features": selected.n_features,
            **scores,
            "n_unseen": selected.n_unseen,
            "converged": prediction.converged,
            "selection_time": selected.seconds,
            "train_time": prediction.train_time,
            "test_time": prediction.test_time,
            "error": prediction.error,
        }

    def _get_predictions(self, cell: Cell) -> list[Any]:
        return [self._fold_results[cell, fold].prediction.y_pred for fold in range(self.n_folds)]

    def _pool_predictions(self, cell: Cell) -> Target:
        return concatenate_targets(self._get_predictions(cell))

    def _compute_fold_scores(self, cell: CellLike, *, shuffled: bool = False) -> ArrayLike:
        """The value of ``metric`` per fold, or its pseudo-value if the study is pooled."""
        score = self._scorer.compute_pseudo_values if self.is_pooled else self._scorer.score_folds
        predictions = self._get_predictions(self._resolve_complete_cell(cell))
        return score(predictions, self.metric, shuffled=shuffled)

    def _run_t_test(self, first: ArrayLike, second: ArrayLike) -> significance.TTest:
        return significance.run_corrected_t_test(
            first,
            second,
            n_train=self.metadata.mean_train_size,
            n_test=float(np.mean([len(test) for test in self.metadata.tests])),
        )

    def _resolve_complete_cell(self, which: CellLike) -> Cell:
        rows = self._rows_by_cell[cell := self.cell(which)]
        errors = [row["error"] for row in rows if row["error"]]
        if errors or len(rows) < self.n_folds:
            reason = errors[0] if errors else "the study was interrupted"
            raise ValueError(f"{self.label(cell)} has a fold without a result: {reason}")
        return cell

    def _resolve_stable_cell(self, which: CellLike) -> Cell:
        if reason := self._explain_inapplicable_stability(
            cell := self._resolve_complete_cell(which)
        ):
            raise ValueError(f"{self.label(cell)} has no stability: {reason}")
        return cell

    def _check_fold(self, fold: int) -> int:
        if check_integer("fold", fold, minimum=0) >= self.n_folds:
            message = t"{Parameter('fold')} must be from 0 to {self.n_folds - 1}, not {fold}"
            raise ParameterError(message, "fold", fold)
        return fold
