"""The greedy methods by brute force, straight from their definitions, on dense presence."""

import numpy as np


def compute_entropy(weights, *variables):
    """The joint entropy, in nats, of variables that each have one small integer per row."""
    codes = np.zeros(len(weights), np.int64)
    for variable in variables:
        codes = codes * (int(variable.max()) + 1) + variable
    probabilities = np.bincount(codes, weights) / weights.sum()
    return -np.sum(probabilities[probabilities > 0] * np.log(probabilities[probabilities > 0]))


def compute_information(weights, first, second, given):
    """I(first; second | given), each a list of variables."""
    joint = compute_entropy(weights, *first, *second, *given) + compute_entropy(weights, *given)
    return (
        compute_entropy(weights, *first, *given) + compute_entropy(weights, *second, *given) - joint
    )


def iter_information_scores(method, present, y, strata, weights, selected):
    """The score of every column in each round, given the columns ``selected`` before it."""

    def map_columns(formula):
        return np.array([formula(x) for x in present.T])

    def get_term_formula(z):
        return {
            "mrmr": lambda x: compute_information(weights, [x], [z], [strata]),
            "jmi": lambda x: compute_information(weights, [x, z], [y], [strata]),
            "cmim": lambda x: compute_information(weights, [x], [y], [z, strata]),
        }[method]

    gain, terms = map_columns(lambda x: compute_information(weights, [x], [y], [strata])), []
    yield gain
    for column in selected[:-1]:
        terms.append(map_columns(get_term_formula(present[:, column])))
        if method == "cmim":
            yield np.min([gain, *terms], axis=0)
        else:
            yield np.mean(terms, axis=0) if method == "jmi" else gain - np.mean(terms, axis=0)


def balance_weights(y, weights, power=1.0):
    """``weights`` divided by their class size to the ``power``, and rescaled to the same sum."""
    divided = weights / np.bincount(y, weights)[y] ** power
    return divided * weights.sum() / divided.sum()


def iter_forward_scores(features, y, strata, weights, selected, ridge):
    """Like :func:`iter_information_scores`, with one regression per column and round."""
    roots = np.sqrt(balance_weights(y, weights, 0.5))[:, None]
    intercepts, targets = np.eye(strata.max() + 1)[strata], np.eye(y.max() + 1)[y]

    def compute_squared_error(columns):
        design = np.hstack([features[:, columns], intercepts]) * roots
        design = np.vstack([design, np.sqrt(ridge) * np.eye(len(columns), design.shape[1])])
        response = np.vstack([targets * roots, np.zeros((len(columns), targets.shape[1]))])
        return np.sum((design @ np.linalg.lstsq(design, response, rcond=None)[0] - response) ** 2)

    for step in range(len(selected)):
        previous = list(selected[:step])
        errors = np.array(
            [compute_squared_error([*previous, column]) for column in range(features.shape[1])]
        )
        yield (compute_squared_error(previous) - errors) / compute_squared_error([])


def assert_greedy(ranking, rounds, candidates):
    """Assert that each selected column has its score, the maximum of the remaining candidates."""
    remaining = candidates.copy()
    for column, score, scores in zip(ranking.indices, ranking.scores, rounds, strict=True):
        assert remaining[column]
        np.testing.assert_allclose(
            [scores[column], scores[remaining].max()], score, rtol=0, atol=1e-12
        )
        remaining[column] = False
