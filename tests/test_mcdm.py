import numpy as np
import pytest
from pymcdm import methods, normalizations

from fastig.mcdm import METHODS, decide

MATRIX = np.array([[0.80, 0.60, 2], [0.85, 0.40, 5], [0.70, 0.90, 1], [0.75, 0.50, 4]])
BENEFIT = [True, True, False]
EXPECTED = {
    "topsis": ([0.571647, 0.223380, 0.776620, 0.235093], [2, 4, 1, 3]),
    "vikor": ([0, 0.345663, 0.658163, 0.739583], [1, 2, 3, 4]),
    "gra": ([0.569697, 0.666667, 0.666667, 0.409670], [3, 1, 1, 4]),
    "wsm": ([0.603333, 0.5, 0.5, 0.276667], [1, 2, 2, 4]),
    "wsm-ratio": ([0.770588, 0.673333, 0.911765, 0.657843], [2, 3, 1, 4]),
    "promethee": ([0.333333, 0, 0, -0.333333], [1, 2, 2, 4]),
}
ORACLES = {
    "topsis": methods.TOPSIS(normalizations.vector_normalization),
    "vikor": methods.VIKOR(),
    "wsm": methods.WSM(normalizations.minmax_normalization),
    "wsm-ratio": methods.WSM(normalizations.linear_normalization),
    "promethee": methods.PROMETHEE_II("usual"),
}
every_method = pytest.mark.parametrize("method", METHODS)


def make_random_problem(seed):
    rng = np.random.default_rng(seed)
    return rng.uniform(0.1, 5, (7, 4)), rng.dirichlet(np.ones(4)), rng.random(4) < 0.5


@every_method
def test_matches_reference_values(method):
    scores, ranks = EXPECTED[method]
    decision = decide(MATRIX, method, benefit=BENEFIT, weights=[5, 3, 2])
    assert decision.scores == pytest.approx(scores, abs=1e-6)
    assert decision.ranks.tolist() == ranks


@pytest.mark.parametrize("method", ORACLES)
@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_pymcdm(method, seed):
    matrix, weights, benefit = make_random_problem(seed)
    expected = ORACLES[method](matrix, weights, np.where(benefit, 1, -1), validation=False)
    assert decide(matrix, method, benefit=benefit, weights=weights).scores == pytest.approx(
        expected
    )


@pytest.mark.parametrize("seed", range(5))
def test_indifference_agrees_with_pymcdm(seed):
    matrix, weights, benefit = make_random_problem(seed)
    q = np.array([0, 0.5, 1, 2])
    expected = methods.PROMETHEE_II("ushape", q=q)(
        matrix, weights, np.where(benefit, 1, -1), validation=False
    )
    actual = decide(matrix, "promethee", benefit=benefit, weights=weights, indifference=q)
    assert actual.scores == pytest.approx(expected)


@pytest.mark.parametrize("pair", [(0.80, 0.81), (0.06, 0.07), (0.57, 0.58)])
def test_an_advantage_equal_to_the_threshold_is_a_tie(pair):
    decision = decide(np.c_[list(pair)], "promethee", benefit=[True], indifference=[0.01])
    assert decision.ranks.tolist() == [1, 1]


@every_method
@pytest.mark.parametrize("constant", [0, 3])
@pytest.mark.parametrize("direction", [True, False])
def test_a_constant_criterion_does_not_affect_ranks(method, constant, direction):
    matrix = np.c_[MATRIX, np.full(4, constant)]
    decision = decide(matrix, method, benefit=[*BENEFIT, direction], weights=[5, 3, 2, 20])
    assert decision.ranks.tolist() == EXPECTED[method][1]


@every_method
@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [1, 0, 2, 3, 1]])
def test_identical_rows_tie(method, rows):
    decision = decide(MATRIX[rows], method, benefit=BENEFIT)
    assert np.isfinite(decision.scores).all()
    assert decision.ranks[0] == decision.ranks[-1]
    assert decision.ranks.min() == 1


@every_method
def test_rounding_breaks_no_tie(method):
    matrix = [np.roll([0.1, 0.7, 0.3, 0.9, 0.2], shift) for shift in range(5)]
    assert decide(matrix, method, benefit=[True] * 5).ranks.tolist() == [1] * 5


@every_method
def test_a_dominant_zero_cost_alternative_ranks_first(method):
    assert decide([*MATRIX, [0.9, 1, 0]], method, benefit=BENEFIT).ranks[-1] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"matrix": [[1, 2, 3], [1, np.nan, 3]]}, r"nan in matrix at \[1, 1\]"),
        ({"matrix": [1, 2, 3]}, "2-dimensional"),
        ({"matrix": np.empty((0, 3))}, "at least one row and one column"),
        ({"matrix": [["a", 1, 2]]}, "array of numbers"),
        ({"matrix": -MATRIX, "method": "wsm-ratio"}, r"matrix\[0, 0\] is -0.8"),
        ({"method": "topsys"}, "Did you mean 'topsis'"),
        ({"benefit": [1, 1, -1]}, "True or False"),
        ({"benefit": [True]}, "each of 3 criteria"),
        ({"weights": [1, -1, 1]}, "non-negative"),
        ({"weights": [0, 0, 0]}, "all zero"),
        ({"indifference": [0, 0, 1]}, "use method='promethee'"),
    ],
)
def test_invalid_input_is_rejected(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        decide(**{"matrix": MATRIX, "benefit": BENEFIT, **changes})
