"""Runs a parameter grid on a dataset: plans the fits, deduplicates them, and yields the results."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Hashable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fastig._utils.errors import Parameter, warn
from fastig.evaluation.dataset import FoldData, Indices, StudyDataset
from fastig.evaluation.executor import Completion, make_executor
from fastig.evaluation.fold import FoldSelector, check_selector_applies
from fastig.evaluation.grid import Cell, ParameterGrid, get_review_limit
from fastig.evaluation.jobs import FitJob
from fastig.evaluation.metrics import get_class_values
from fastig.evaluation.records import FoldResult, PredictionResult, SelectedFeatures, StudyMetadata
from fastig.evaluation.splits import Split, count_leaked_rows
from fastig.evaluation.text_classifier import FitContext, is_grouped
from fastig.models.classifiers import fit_classifier
from fastig.models.selectors import Selector
from fastig.models.text_classifier.estimator import TextClassifier
from fastig.text import Ngrams


class _FitRequest(NamedTuple):
    """A cell whose features are selected, and the key of the classifier fit that it needs."""

    key: Hashable
    cell: Cell
    fold: int
    selected: SelectedFeatures


#: A result that needs no fit, or a request with the function that builds its job on a cache miss.
type _Step = FoldResult | tuple[_FitRequest, Callable[[], FitJob]]


class FitCache:
    """Deduplicates fits: cells that select the same columns of a fold share one."""

    def __init__(self) -> None:
        self._predictions: dict[Hashable, PredictionResult] = {}
        self._waiting: dict[Hashable, list[_FitRequest]] = defaultdict(list)

    def __contains__(self, key: Hashable) -> bool:
        """Whether the fit of ``key`` is pending or complete."""
        return key in self._waiting or key in self._predictions

    def add_request(self, request: _FitRequest) -> Iterator[FoldResult]:
        """The result of ``request`` if it is cached. Otherwise `resolve` returns it later."""
        self._waiting[request.key].append(request)
        if request.key in self._predictions:
            yield from self.resolve([(request.key, self._predictions[request.key])])

    def resolve(self, completions: Iterable[Completion]) -> Iterator[FoldResult]:
        """Cache the completed fits, and yield the results that waited for them."""
        for key, prediction in completions:
            self._predictions[key] = prediction
            for request in self._waiting.pop(key):
                yield FoldResult(request.cell, request.fold, request.selected, prediction)


@dataclass(frozen=True, eq=False)
class Experiment:
    """Every input that determines a study's results."""

    dataset: StudyDataset
    grid: ParameterGrid
    splits: list[Split]
    seed: int
    time_limit: float | None
    #: Whether copies of a split's test rows are dropped from its training rows.
    drops_copies: bool = False

    def make_metadata(self) -> StudyMetadata:
        clustered_features = [
            label
            for label, vectorizer in self.grid.vectorizers.items()
            if isinstance(vectorizer, Ngrams) and vectorizer.brown_clusters
        ]
        return StudyMetadata(
            self.grid.cells,
            self.dataset.labels.classes.tolist(),
            self.dataset.labels.codes.astype(np.intp),
            [split.test for split in self.splits],
            float(np.mean([len(split.train) for split in self.splits])),
            "item" if self.dataset.by_item else "row",
            clustered_features,
            self.dataset.blocks,
            0 if self.drops_copies else count_leaked_rows(self.dataset, self.splits),
            get_class_values(self.dataset.labels),
            baselines=self.grid.baselines,
            label_sets=self.dataset.label_sets,
        )

    def prepare(self) -> None:
        """Validate and tokenize, so that invalid texts and options raise before any file or fit."""
        for selector in self.grid.selectors.values():
            if selector is not None:
                check_selector_applies(selector, self.dataset)
        if self.dataset.is_text:
            for vectorizer in self.grid.vectorizers.values():
                self.dataset.prepare_vectorizer(vectorizer)

    def run(self, done: Container[tuple[Cell, int]], n_jobs: int | None) -> Generator[FoldResult]:
        """The result of each (cell, fold) that is not in ``done``, in order of completion."""
        cache, all_cells = FitCache(), self.grid.cells
        with closing(make_executor(len(self.splits), n_jobs, self.time_limit)) as executor:
            for fold in range(len(self.splits)):
                cells = [cell for cell in all_cells if (cell, fold) not in done]
                for step in self._plan_fold(fold, cells):
                    if isinstance(step, FoldResult):
                        yield step
                    else:
                        request, make_job = step
                        if request.key not in cache:
                            executor.submit(make_job())
                        yield from cache.add_request(request)
                    yield from cache.resolve(executor.poll())
                yield from cache.resolve(executor.finish_fold())

    def fit_pipeline(self, cell: Cell) -> Pipeline:
        """The steps of ``cell``, fitted on all the data."""
        if cell.classifier is None:
            raise ValueError(
                "The 'majority' baseline has no pipeline; use sklearn's DummyClassifier"
            )
        units = np.arange(len(self.dataset.labels.codes))
        fold_data = self._make_fold(
            cell.features, get_review_limit(cell), Split(units, units[:0]), 0
        )
        fold_selector = FoldSelector(self.dataset, fold_data, cell.sampling or "none", self.seed)
        steps, classifier = [], self.grid.classifiers[cell.classifier]
        if isinstance(vectorizer := fold_data.vectorizer, Ngrams):
            vectorizer.set_params(grouped=self.dataset.by_item or vectorizer.grouped, n_jobs=None)
        if vectorizer is not None:
            steps.append(("vectorizer", vectorizer))
        columns = None
        if (selector := self.grid.selectors[cell[:3]]) is not None:
            selector = fold_selector.fit(selector)[0]
            if isinstance(selector, Selector):
                selector.n_jobs = None
            steps.append(("selector", selector))
            columns = np.flatnonzero(selector.get_support())
        if is_grouped(classifier):
            return Pipeline([("classifier", self._fit_grouped(classifier, fold_selector, columns))])
        X = fold_selector.take_columns(fold_data.train, columns)
        target = fold_selector.y, fold_selector.weights
        if context := self._make_context(classifier, fold_data):
            model = context.fit_classifier(classifier, X, *target, self.seed, n_jobs=None)
        else:
            if fold_data.was_dense and not isinstance(classifier, str):
                X = X.toarray()
            model, converged = fit_classifier(classifier, X, *target, random_state=self.seed)
            if not converged:
                warn(t"{Parameter('classifier', cell.classifier)} did not converge on all the data")
        steps.append(("classifier", model))
        if self.dataset.frame_names is not None and hasattr(first := steps[0][1], "n_features_in_"):
            # As if fitted on the frame: it then rejects a frame whose columns are in another order.
            with suppress(AttributeError):
                first.feature_names_in_ = self.dataset.frame_names
        return Pipeline(steps)

    def _fit_grouped(
        self, classifier: TextClassifier, fold_selector: FoldSelector, columns: Indices | None
    ) -> TextClassifier:
        """A classifier that counts ``columns`` itself, as other steps would sum an item's rows."""
        fold_data = fold_selector.fold
        rows, vectorizer = fold_data.rows[0], fold_data.vectorizer
        if vectorizer is None and columns is None:
            X = self.dataset.X[rows]
        elif vectorizer is not None and all(isinstance(text, str) for text in self.dataset.X):
            X = [self.dataset.X[row] for row in rows]
            vectorizer = vectorizer if columns is None else vectorizer.restrict(columns)
            classifier = clone(classifier).set_params(
                vectorizer=clone(vectorizer).set_params(grouped=False)
            )
        else:
            raise ValueError(
                "A pipeline with TextClassifier(grouped=True) needs X to be one string per review. "
                "For a matrix, fit the classifier on the columns in study.selected(cell).columns"
            )
        context = FitContext.from_dataset(self.dataset, fold_data.units, rows, grouped=True)
        target = fold_selector.y, fold_selector.weights
        return context.fit_classifier(classifier, X, *target, self.seed, n_jobs=None)

    def _make_context(self, classifier: Any, fold_data: FoldData) -> FitContext | None:
        if not isinstance(classifier, TextClassifier):
            return None
        return FitContext.from_dataset(
            self.dataset, fold_data.units, fold_data.rows[0], grouped=is_grouped(classifier)
        )

    def _make_fold(
        self, features: str | None, review_limit: int | None, split: Split, fold: int
    ) -> FoldData:
        vectorizer = self.grid.vectorizers[features]
        excluded = split.test if self.drops_copies else None
        seed = self.seed + fold
        return self.dataset.make_fold(vectorizer, *split, review_limit, seed, excluded=excluded)

    def _plan_fold(self, fold: int, cells: list[Cell]) -> Iterator[_Step]:
        split, by_matrix = self.splits[fold], defaultdict(list)
        for cell in cells:
            if cell.method == "majority":
                majority = np.bincount(self.dataset.labels.codes[split.train]).argmax()
                y_pred = np.full(len(split.test), majority)
                if self.dataset.label_sets is not None:
                    y_pred = self.dataset.label_sets[y_pred]
                prediction = PredictionResult(y_pred, True, 0.0, 0.0)
                yield FoldResult(cell, fold, SelectedFeatures(), prediction)
            else:
                by_matrix[cell.features, get_review_limit(cell)].append(cell)
        for (features, review_limit), members in by_matrix.items():
            try:
                fold_data = self._make_fold(features, review_limit, split, fold)
            except Exception as error:
                yield from _make_failures(members, fold, error)
            else:
                yield from self._plan_selections(fold_data, members, fold)

    def _plan_selections(
        self, fold_data: FoldData, cells: list[Cell], fold: int
    ) -> Iterator[_Step]:
        # Cells that differ only in the classifier share a selection.
        by_selection = defaultdict(list)
        for cell in cells:
            by_selection[cell[:3], cell.sampling].append(cell)
        seed = self.seed + fold
        fold_selectors = {
            sampling: FoldSelector(
                self.dataset, fold_data, sampling or "none", seed, self.time_limit
            )
            for sampling in dict.fromkeys(cell.sampling for cell in cells)
        }
        for selector_key, sampling in product(self.grid.selectors, fold_selectors):
            if not (members := by_selection.get((selector_key, sampling))):
                continue
            fold_selector = fold_selectors[sampling]
            try:
                columns, selected = fold_selector.select(self.grid.selectors[selector_key])
            except Exception as error:
                yield from _make_failures(members, fold, error)
                continue
            digest = None if columns is None else hashlib.sha256(columns.tobytes()).digest()
            for cell in members:
                request = _FitRequest((fold, *cell[3:], digest), cell, fold, selected)
                yield request, partial(self._make_job, request, fold_selector, columns)

    def _make_job(
        self, request: _FitRequest, fold_selector: FoldSelector, columns: Indices | None
    ) -> FitJob:
        classifier = self.grid.classifiers[str(request.cell.classifier)]
        fold_data = fold_selector.fold
        train, test, test_members = fold_data.train, fold_data.test, None
        if is_grouped(classifier):
            train, test = fold_selector.review_matrices
            test_members = self.dataset.split_by_item(fold_data.rows[1])
        return FitJob(
            request.key,
            classifier,
            fold_selector.take_columns(train, columns),
            fold_selector.y,
            fold_selector.weights,
            fold_selector.take_columns(test, columns),
            self.dataset.labels.classes,
            self.seed,
            fold_data.was_dense,
            self._make_context(classifier, fold_data),
            test_members,
        )


def _make_failures(cells: list[Cell], fold: int, error: Exception) -> Iterator[FoldResult]:
    prediction = PredictionResult.from_error(error)
    return (FoldResult(cell, fold, SelectedFeatures(), prediction) for cell in cells)
