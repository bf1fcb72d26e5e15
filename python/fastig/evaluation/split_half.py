"""Stability between selections from disjoint halves of the data.

Folds share most of their training rows, so their selections agree even on shuffled labels.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from fastig.evaluation.dataset import FoldData
from fastig.evaluation.experiment import Experiment
from fastig.evaluation.fold import FoldSelector
from fastig.evaluation.grid import Cell, get_review_limit
from fastig.evaluation.records import PredictionResult, Stabilities, Stability
from fastig.evaluation.results import ScoreStability
from fastig.evaluation.statistics import stability
from fastig.splitting.block_folds import assign_folds

_PARTITION_COUNT = 3


def measure_stabilities(experiment: Experiment, cells: list[Cell]) -> Stabilities:
    """The stability of each of ``cells``, or the error that prevented it."""
    by_matrix: dict[tuple[str | None, int | None], list[Cell]] = defaultdict(list)
    # The classifier does not affect a selection.
    for cell in dict.fromkeys(cell._replace(classifier=None) for cell in cells):
        by_matrix[cell.features, get_review_limit(cell)].append(cell)
    measured: Stabilities = {}
    for (features, review_limit), members in by_matrix.items():
        try:
            measured |= _measure_cells(experiment, features, review_limit, members)
        except Exception as error:
            measured |= dict.fromkeys(members, _describe_error(error))
    return {cell: measured[cell._replace(classifier=None)] for cell in cells}


def measure_score_stability(experiment: Experiment, cell: Cell) -> ScoreStability:
    """The correlations between two halves' scores of the features that both have."""
    correlations = []
    for folds in _make_halves(experiment, cell.features, get_review_limit(cell)):
        halves = []
        for fold in folds:
            fold_selector = FoldSelector(
                experiment.dataset, fold, cell.sampling or "none", experiment.seed
            )
            selector = fold_selector.fit(experiment.grid.selectors[cell[:3]])[0]
            if (scores := getattr(selector, "scores_", None)) is None:
                raise ValueError(
                    f"{cell.method!r} does not give each feature one score; use study.stability"
                )
            halves.append(np.nan_to_num(scores))
        first, second = _align_columns(experiment, folds)
        is_shared = second < len(first)
        aligned = [halves[0][second[is_shared]], halves[1][is_shared]]
        correlations.append(
            (stability.compute_pearson(aligned), stability.compute_spearman(aligned))
        )
    return ScoreStability(*np.mean(correlations, axis=0).tolist())


def _make_halves(
    experiment: Experiment, features: str | None, review_limit: int | None
) -> Iterator[list[FoldData]]:
    """Pairs of folds whose training rows share no row, item or copy."""
    dataset, rng = experiment.dataset, np.random.RandomState(experiment.seed)
    codes, vectorizer = dataset.split_codes, experiment.grid.vectorizers[features]
    blocks = np.arange(len(codes)) if dataset.blocks is None else dataset.blocks
    for _ in range(_PARTITION_COUNT):
        half_indices = assign_folds(codes, blocks, 2, rng)
        first, second = np.flatnonzero(half_indices == 0), np.flatnonzero(half_indices == 1)
        yield [
            dataset.make_fold(
                vectorizer, units, units[:0], review_limit, experiment.seed, excluded=excluded
            )
            for units, excluded in ((first, second), (second, None))
        ]


def _align_columns(experiment: Experiment, folds: list[FoldData]) -> list[Any]:
    """Each fold's columns as indices in a joint vocabulary, which starts with the first fold's."""
    columns = [np.arange(fold.train.shape[1]) for fold in folds]
    if not experiment.dataset.is_text:
        return columns
    if not all(fold.has_stable_names for fold in folds):
        raise ValueError("the columns of two fits cannot be matched without get_feature_names_out")
    indices: dict[str, int] = {}
    return [
        np.array(
            [indices.setdefault(name, len(indices)) for name in fold.get_names(local)], np.intp
        )
        for fold, local in zip(folds, columns, strict=True)
    ]


def _measure_cells(
    experiment: Experiment, features: str | None, review_limit: int | None, cells: list[Cell]
) -> Stabilities:
    dataset, selectors = experiment.dataset, experiment.grid.selectors
    pairs: dict[Cell, list[tuple[float, float | None, bool]]] = {cell: [] for cell in cells}
    errors: Stabilities = {}
    for folds in _make_halves(experiment, features, review_limit):
        vocabularies = _align_columns(experiment, folds)
        shared_count = int(np.sum(vocabularies[1] < len(vocabularies[0])))
        # Random selections from the two vocabularies overlap as they would in one of this size.
        feature_count = -(-len(vocabularies[0]) * len(vocabularies[1]) // max(shared_count, 1))
        feature_count += shared_count == 0
        for sampling in dict.fromkeys(cell.sampling for cell in cells):
            options = (sampling or "none", experiment.seed, experiment.time_limit)
            halves = [FoldSelector(dataset, fold, *options) for fold in folds]
            for cell in [c for c in cells if c.sampling == sampling and c not in errors]:
                try:
                    selections = [half.select_columns(selectors[cell[:3]])[0] for half in halves]
                except Exception as error:
                    errors[cell] = _describe_error(error)
                else:
                    pairs[cell].append(_compare_halves(selections, vocabularies, feature_count))
    return {cell: errors.get(cell) or _average_pairs(pairs[cell]) for cell in cells}


def _compare_halves(
    selections: list[Any], vocabularies: list[Any], feature_count: int
) -> tuple[float, float | None, bool]:
    """Tanimoto's and Nogueira's measures, and whether the selections have equal sizes."""
    sets = [vocabulary[local] for vocabulary, local in zip(vocabularies, selections, strict=True)]
    keeps_all = list(map(len, sets)) == list(map(len, vocabularies))
    nogueira = None if keeps_all else stability.compute_nogueira(sets, feature_count).value
    return stability.compute_tanimoto(sets, feature_count), nogueira, len(sets[0]) == len(sets[1])


def _average_pairs(pairs: list[tuple[float, float | None, bool]]) -> Stability:
    tanimotos, values, have_equal_sizes = zip(*pairs, strict=True)
    tanimoto = float(np.mean(tanimotos))
    if None in values:
        return Stability(tanimoto, None, None)
    mean, standard_error = float(np.mean(values)), np.std(values, ddof=1) / np.sqrt(len(values))
    margin = float(special.stdtrit(len(values) - 1, 0.975) * standard_error)
    estimate = stability.Estimate(mean, mean - margin, mean + margin)
    # On selections of equal size, Kuncheva's index equals Nogueira's measure.
    return Stability(tanimoto, mean if all(have_equal_sizes) else None, estimate)


def _describe_error(error: Exception) -> str:
    return f"selection failed on half of the data ({PredictionResult.from_error(error).error})"
