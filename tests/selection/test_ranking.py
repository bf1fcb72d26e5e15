"""The attributes of a ranking, and its union and intersection."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastig
from support import matrices

# "the" is everywhere, "bland" only in bad reviews, "tasty" in most good ones, "unseen" nowhere.
NAMES = ["the", "bland", "tasty", "unseen"]
ROWS = [[1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0], [1, 0, 0, 0]]
LABELS = ["bad", "bad", "good", "good", "good", "good"]
X, y = matrices.make_skewed(0, n_rows=150, n_columns=200)


def test_ranking_attributes_and_repr():
    ranking = fastig.rank(ROWS, LABELS, names=NAMES)
    assert ranking.names.tolist() == ["bland", "tasty", "the", "unseen"]
    assert ranking.points_to.tolist() == ["bad", "good", "bad", None]
    assert ranking.shares.tolist() == [[1, 0], [0.5, 0.75], [1, 1], [0, 0]]
    assert ranking.n_features_by_class == {"bad": 3, "good": 2}
    assert ranking.coverage == {"bad": 0.75, "good": 0.5}
    assert_array_equal(ranking.scores_by_class["good"], ranking.scores[1:3])
    assert repr(pickle.loads(pickle.dumps(ranking.top(2)))).splitlines() == [
        "2 of 4 features by mig",
        "rank  feature     score  class  in bad  in good",
        "   1  bland     0.63651  bad    100.0%     0.0%",
        "   2  tasty    0.030575  good    50.0%    75.0%",
    ]


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_to_frame(backend):
    ranking = fastig.rank(ROWS, LABELS, names=NAMES)
    frame = ranking.to_frame(backend)
    assert np.asarray(frame["feature"]).tolist() == ranking.names.tolist()
    assert_array_equal(frame["score"], ranking.scores)
    assert_array_equal(frame["share_good"], ranking.shares[:, 1])


def test_names_and_labels_are_escaped():
    ranking = fastig.rank([[1], [0]], ["<b>", "\x1b[2J"], names=["<script>\n"])
    assert "\x1b" not in repr(ranking)
    assert len(repr(ranking).splitlines()) == 3
    assert "<script" not in ranking._repr_html_()
    assert "<b>" not in ranking._repr_html_()


def test_empty_ranking_attributes_and_repr():
    ranking = fastig.rank(ROWS, LABELS, min_class_count=99)
    assert repr(ranking).startswith("0 of 4 features")
    assert (len(ranking.to_frame()), ranking.coverage) == (0, {"bad": 0, "good": 0})
    assert len(ranking | ranking) == 0
    assert not len(fastig.rank(ROWS, LABELS, min_class_count=99, strategy="one-vs-all"))


def test_union_and_intersection():
    a, b = fastig.rank(X, y, k=30), fastig.rank(X, y, "bns", k=50)
    best_ranks = {}
    for operand in (a, b):
        for rank, column in enumerate(operand.indices.tolist(), 1):
            best_ranks[column] = min(rank, best_ranks.get(column, rank))
    expected = sorted(best_ranks, key=lambda column: (best_ranks[column], column))
    assert (a | b).indices.tolist() == (b | a).indices.tolist() == expected
    assert (a | b).scores.tolist() == [1 / best_ranks[column] for column in expected]
    assert (a & b).indices.tolist() == [c for c in expected if c in a.indices and c in b.indices]
    assert 0 < len(a & b) < 30


def test_combining_rankings_of_different_columns_is_rejected():
    ranking = fastig.rank(ROWS, LABELS, names=NAMES)
    for other in (fastig.rank(X, y), fastig.rank(ROWS, LABELS, names=NAMES[::-1])):
        with pytest.raises(ValueError, match="different columns"):
            ranking | other
    assert (fastig.rank(ROWS, LABELS) | ranking).names[0] == "bland"


@pytest.mark.parametrize("options", [{}, {"sample_weight": "balanced"}, {"basis": "tokens"}])
@pytest.mark.parametrize(("size", "df"), [(9, 8), (1000, 100), (1000, 5)])
@pytest.mark.parametrize("tiny_size", [1, 2])
def test_points_to_ignores_one_row_of_tiny_class(tiny_size, size, df, options):
    labels = np.repeat([1, 4.5, 5], [size, tiny_size, size])
    rows = np.zeros((len(labels), 3))
    rows[:, 2] = rows[size, 0] = rows[-df:, 0] = rows[labels == 4.5, 1] = 1
    ranking = fastig.rank(rows, labels, **options)
    assert ranking.points_to[np.argsort(ranking.indices)][:2].tolist() == [5, 4.5]


@pytest.mark.parametrize(
    ("sizes", "feature_counts", "expected"),
    [
        ([6, 21, 146, 127], [3, 6, 26, 3], 0),
        ([6, 21, 146, 127], [2, 6, 26, 3], 1),
        ([50, 500, 5000], [10, 60, 50], 0),
        ([10, 10, 1000, 1000], [2, 2, 50, 20], 0),
        ([8, 1, 9], [0, 1, 8], 2),
        ([100, 2], [5, 1], 1),  # The only class above the overall rate.
        ([9, 4, 100], [1, 1, 0], 1),  # Both discounted shares are 0.
        ([3, 30], [1, 10], 0),  # No class is above the overall rate.
    ],
)
def test_points_to_the_largest_discounted_share(sizes, feature_counts, expected):
    column = np.concatenate([np.arange(n) < a for n, a in zip(sizes, feature_counts, strict=True)])
    labels = np.repeat(np.arange(len(sizes)), sizes)
    assert fastig.rank(column[:, None], labels).points_to.tolist() == [expected]


def test_ties_are_ordered_by_computed_score_then_column():
    rng = np.random.default_rng(0)
    df = rng.integers(1, 6, size=(4, 500))
    rows = np.vstack([np.arange(10)[:, None] < class_df for class_df in df])
    labels = np.repeat(np.arange(4), 10)
    _, first_indices, patterns = np.unique(df, axis=1, return_index=True, return_inverse=True)
    for method in ("mig", "chi2", "gini", "dfs", "bns"):
        scores = fastig.score(rows, labels, method)
        assert_array_equal(scores, scores[first_indices][patterns])
        for k in (20, 500):
            expected = np.argsort(-scores, kind="stable")[:k]
            assert_array_equal(fastig.rank(rows, labels, method, k=k).indices, expected)
