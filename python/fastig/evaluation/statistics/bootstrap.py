"""A paired bootstrap of all cells' saved predictions: adjusted p-values and selection bias."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fastig.evaluation.grid import Cell
from fastig.evaluation.statistics.class_counts import ClassCounts, Metric, Samples, Target

# More blocks are merged at random, which keeps the variance and bounds the cost of a resample.
_MAX_BLOCKS = 500
# Across folds, each of two rows trains the model that predicts the other. On shuffled labels that
# up to doubles the variance of a score, which resampling fixed predictions does not capture.
_FOLD_VARIANCE_FACTOR = 2.0
_MIN_DIFFERENCE = 1e-12

type Scores = NDArray[np.float64]


class _Statistic(NamedTuple):
    """A standardised difference, and the absolute values that resamples give it under the null."""

    z: float
    null: Scores


class Bootstrap:
    """Every cell's metric on the same resamples of the test units. A block is resampled as a unit.

    ``y_true``, ``blocks`` and ``predictions`` are concatenated over the test folds, and ``scores``
    are the reported means. Private scores are multiplied by ``metric.sign``, so higher is better.
    """

    def __init__(
        self,
        y_true: Target,
        blocks: NDArray[np.intp],
        class_count: int,
        fold_count: int,
        metric: Metric,
        predictions: Iterable[tuple[Cell, Target]],
        scores: Mapping[Cell, float],
    ) -> None:
        rng = np.random.default_rng(0)
        distinct, blocks = np.unique(blocks, return_inverse=True)
        block_count = min(len(distinct), _MAX_BLOCKS)
        blocks = (rng.permutation(len(distinct)) % block_count)[blocks]
        sizes = np.bincount(blocks).astype(np.float64)
        self._effective_block_count = sizes.sum() ** 2 / np.square(sizes).sum()
        self._variance_factor = _FOLD_VARIANCE_FACTOR if fold_count > 1 else 1.0

        probabilities = [1 / block_count] * block_count
        draws = rng.multinomial(block_count, probabilities, metric.resample_count).T
        self._has_out_of_bag = (draws == 0).any(axis=0)
        # The first in-bag sample is the test set itself.
        in_bag, out_of_bag = (
            Samples(y_true, class_count, blocks, np.ascontiguousarray(weights, np.float64))
            for weights in (np.hstack([np.ones((block_count, 1)), draws]), draws == 0)
        )
        self._metric, sign = metric, metric.sign
        self._scores = {cell: sign * score for cell, score in scores.items()}
        self._in_bag: dict[Cell, Scores] = {}
        self._out_of_bag: dict[Cell, Scores] = {}
        self._against_chance: dict[Cell, _Statistic] = {}
        #: The expected score of each cell's predictions after shuffling.
        self.chance_scores: dict[Cell, float] = {}
        for cell, y_pred in predictions:
            actual = metric.compute(ClassCounts(in_bag, y_pred))
            chance = metric.compute(ClassCounts(in_bag, y_pred, shuffled=True))
            self._in_bag[cell] = sign * actual[1:]
            self._out_of_bag[cell] = sign * metric.compute(ClassCounts(out_of_bag, y_pred))
            self.chance_scores[cell] = float(chance[0])
            excess = sign * (actual - chance)
            self._against_chance[cell] = self._standardize(excess[0], excess[1:])

    def test_against_chance(self) -> dict[Cell, float]:
        """Each cell's p-value for beating chance, adjusted for all cells. It is 1 below chance."""
        maxima = _find_maxima(self._against_chance.values())
        return {
            cell: _compute_p_value(z, maxima) if z > 0 else 1.0
            for cell, (z, _) in self._against_chance.items()
        }

    def test_against_baseline(self, cells: list[Cell], baselines: list[Cell]) -> float:
        """The p-value of ``cells[0]`` against ``baselines[0]``, adjusted for all such pairs."""
        maxima = _find_maxima(self._compare(cell, other) for cell in cells for other in baselines)
        return _compute_p_value(self._compare(cells[0], baselines[0]).z, maxima)

    def test_winner(self, cells: list[Cell]) -> float:
        """The p-value for ``cells[0]``, which scored best, being the best of ``cells``.

        It must beat every other cell in a two-sided test, which allows for its selection.
        """
        smallest = min(self._compare(cells[0], other).z for other in cells[1:])
        return float(2 * special.ndtr(-abs(smallest)))

    def correct_best_score(self, cells: list[Cell]) -> float:
        """The score to expect of the best of ``cells`` on new rows (Tsamardinos et al. 2018).

        Each resample selects a winner, which is scored on the blocks that the resample omits.
        """
        scores, is_usable = np.array([self._scores[cell] for cell in cells]), self._has_out_of_bag
        sign = self._metric.sign
        if not is_usable.any():
            return sign * float(scores.max())

        def center_scores(resampled: dict[Cell, Scores]) -> Scores:
            # A macro score depends on the sample size, and on whether folds are pooled.
            table = np.array([resampled[cell][is_usable] for cell in cells])
            return np.asarray(table + (scores - table.mean(axis=1))[:, None])

        winners = center_scores(self._in_bag).argmax(axis=0)
        held_out = center_scores(self._out_of_bag)[winners, np.arange(len(winners))]
        return sign * float(np.clip(held_out.mean(), sign * self._metric.worst, scores.max()))

    def _compare(self, first: Cell, second: Cell) -> _Statistic:
        difference = self._scores[first] - self._scores[second]
        return self._standardize(difference, self._in_bag[first] - self._in_bag[second])

    def _standardize(self, difference: float, resampled: Scores) -> _Statistic:
        deviation = resampled.std()
        null = np.abs(resampled - resampled.mean()) / max(deviation, _MIN_DIFFERENCE)
        if abs(difference) < _MIN_DIFFERENCE:
            return _Statistic(0.0, null)
        # The second term makes it the variance about 0, as in McNemar's test. Without it, a few
        # blocks that happen to agree would give an infinite statistic.
        variance = self._variance_factor * deviation**2
        variance += difference**2 / self._effective_block_count
        return _Statistic(float(difference / np.sqrt(variance)), null)


def _find_maxima(statistics: Iterable[_Statistic]) -> Scores:
    return reduce(np.maximum, (statistic.null for statistic in statistics))


def _compute_p_value(z: float, maxima: Scores) -> float:
    """The fraction of ``maxima`` that reach ``z``, and at least the unadjusted p-value."""
    return float(max(np.mean(maxima >= abs(z)), 2 * special.ndtr(-abs(z))))
