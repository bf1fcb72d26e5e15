"""Multi-criteria ranking of cells, and the fitted pipeline of the chosen cell."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pymcdm.methods import TOPSIS
from pymcdm.normalizations import vector_normalization
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.naive_bayes import GaussianNB

import fastig
from fastig.evaluation.choice import merge_close_times
from support.plain_study import predict_with_svm


def replace_times(study, seconds):
    """``study`` with ``seconds(cell)`` as each train time, and all other times 0."""
    fold_results = [
        replace(
            fold_result,
            selected=replace(fold_result.selected, seconds=0.0),
            prediction=replace(
                fold_result.prediction, train_time=seconds(fold_result.cell), test_time=0.0
            ),
        )
        for fold_result in study._fold_results.values()
    ]
    return fastig.Study(
        study.metadata, fold_results, study.metric, stabilities=study._get_stabilities()
    )


def test_decision_matrix_and_topsis_match_pymcdm(study):
    choice = replace_times(study, lambda cell: float(cell.k or 0)).decide()
    assert set(choice.cells) == {cell for cell in study.cells if cell.k}
    assert list(choice.decisions) == list(fastig.mcdm.METHODS)
    matrix = np.array(
        [
            [study.values(c, "macro_f1").mean(), study.stability(c).nogueira.value, c.k]
            for c in choice.cells
        ]
    )
    assert choice.matrix == pytest.approx(matrix)
    scores = TOPSIS(vector_normalization)(matrix, [0.6, 0.2, 0.2], [1, 1, -1], validation=False)
    assert [row["topsis_score"] for row in choice.rows] == pytest.approx(scores)
    assert repr(choice).startswith(f"Chosen: {study.label(choice.best)}")


@pytest.mark.parametrize("method", fastig.mcdm.METHODS)
def test_weights_determine_the_best_cell(study, method):
    assert study.decide(method, weights={"quality": 1}).best == study.best
    assert study.decide(method, weights={"n_features": 50, "quality": 1}).best.k == 20


def test_timing_noise_changes_no_rank(study):
    rng = np.random.default_rng(0)

    def compute_ranks():
        noisy = replace_times(study, lambda cell: (cell.k or 0) / 20 * rng.uniform(1, 1.4))
        choice = noisy.decide("promethee", weights={"quality": 1, "time": 3})
        return choice.cells, choice.decisions["promethee"].ranks.tolist()

    first = compute_ranks()
    assert all(compute_ranks() == first for _ in range(10))


def test_each_cell_shows_its_own_time_and_close_times_rank_as_equal(study):
    choice = replace_times(study, lambda cell: 1 + (cell.k or 0) / 1000).decide(
        "wsm", weights={"time": 1}
    )
    assert {(row["k"], row["time"], row["wsm_rank"]) for row in choice.rows} == {
        (20, 1.02, 1),
        (80, 1.08, 1),
    }


def test_greedy_selection_time_covers_only_its_own_k(X, y, monkeypatch):
    clock, select = [0.0], fastig.Forward._select_columns

    def select_slowly(self, data, counts, allowed, k, threads):
        clock[0] += k
        return select(self, data, counts, allowed, k, threads)

    monkeypatch.setattr(fastig.Forward, "_select_columns", select_slowly)
    monkeypatch.setattr("fastig.evaluation.fold.perf_counter", lambda: clock[0])
    study = fastig.compare(X, y, "forward", k=[5, 20], cv=2, classifier="naive-bayes")
    assert {(row["k"], row["selection_time"]) for row in study.rows if row["k"]} == {
        (5, 5),
        (20, 20),
    }


def test_close_times_tie_and_far_ones_do_not():
    assert merge_close_times(np.array([0.302, 0.132, 5, 0.297])).tolist() == [
        0.132,
        0.132,
        5,
        0.132,
    ]
    ladder = 1.2 ** np.arange(30)
    assert (ladder / merge_close_times(ladder)).max() < 4


def test_one_split_omits_stability(X, y):
    study = fastig.compare(X, y, "mig", k=[10, 20], cv="2:1")
    choice = study.decide()
    assert choice.weights == pytest.approx({"quality": 0.75, "time": 0.25})
    assert "Stability is omitted" in repr(choice)
    with pytest.raises(ValueError, match="at least two splits"):
        study.stability(study.best)
    with pytest.raises(ValueError, match="No criterion has weight"):
        study.decide(weights={"stability": 1})


def test_the_chosen_pipeline_is_fitted_on_all_the_data(study, reviews):
    choice, fresh = study.decide(), fastig.datasets.make_reviews(200, random_state=5).texts
    vectorizer = fastig.NgramVectorizer(ngram_range=(1, 3), min_count=4)
    X = vectorizer.fit_transform(reviews.texts)
    best = np.sort(fastig.rank(X, reviews.ratings, choice.best.method, k=choice.best.k).indices)
    expected = predict_with_svm(X[:, best], reviews.ratings, vectorizer.transform(fresh)[:, best])
    pipeline = pickle.loads(pickle.dumps(choice.pipeline()))
    assert pipeline.predict(fresh).tolist() == expected.tolist()
    assert pipeline[:-1].get_feature_names_out().tolist() == vectorizer.names(best).tolist()


def test_a_pipeline_of_items_takes_lists_of_reviews(reviews):
    groups = fastig.sampling.group_by_item(reviews.items, reviews.ratings)
    cv = [(np.flatnonzero(np.isin(reviews.items, groups.items[side::2])) for side in (0, 1))]
    study = fastig.compare(
        reviews.texts, reviews.ratings, "mig", k=200, cv=cv, groups=reviews.items, unit="item"
    )
    assert study.pipeline().score(groups.texts(reviews.texts), groups.ratings) > 0.8


@pytest.mark.parametrize("classifier", ["svm", GaussianNB()], ids=str)
def test_pipeline_validates_the_columns_of_the_input_frame(X, y, classifier):
    frame = pd.DataFrame(X[:, :50].toarray()).add_prefix("term ")
    labels = np.array(["bad", "poor", "good", "great"])[y - 1]
    study = fastig.compare(frame, labels, ["mig", SelectKBest(chi2)], k=9, classifier=classifier)
    for cell in study.cells[1:]:
        assert set(study.pipeline(cell).predict(frame)) <= set(labels)
        with pytest.raises(ValueError, match="feature names should match"):
            study.pipeline(cell).predict(frame.iloc[:, ::-1])
    assert study.selected("mig").features[0].startswith("term ")
