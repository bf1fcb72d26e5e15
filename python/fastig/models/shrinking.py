"""A fitted pipeline without the state that only refitting needs."""

from sklearn.pipeline import Pipeline

from fastig._utils.public import public
from fastig.models.column_selectors import ColumnSelector
from fastig.models.ranking_selectors import RankingSelector
from fastig.text import Ngrams


@public("fastig")
def shrink_pipeline(pipeline: Pipeline) -> Pipeline:
    """Return a smaller pipeline with the same predictions, for serving.

    A selector that follows a fastig vectorizer is merged into it, which then holds only the
    selected n-grams. Any other fastig selector keeps its columns and drops its count table.

    Parameters
    ----------
    pipeline : Pipeline
        Fitted, with a ``Selector``, ``Union`` or ``Intersection`` among its steps. It is not
        modified, and shares its other steps with the result.

    Returns
    -------
    Pipeline
        Its selection is fixed, so cross-validate the original and not this one.

    Raises
    ------
    TypeError
        If ``pipeline`` is not a ``Pipeline``.
    ValueError
        If it has no fastig selector, or that is not fitted.

    See Also
    --------
    Ranking.vectorizer : The selected n-grams in order of rank, for training a new model.

    Examples
    --------
    >>> import fastig
    >>> from sklearn.pipeline import make_pipeline
    >>> pipeline = make_pipeline(fastig.NgramVectorizer(), fastig.Selector(k=2))
    >>> pipeline = pipeline.fit(["the good cake", "the bad cake"], [5, 1])
    >>> shrink_pipeline(pipeline)[0].vocabulary
    ['bad', 'good']
    """
    if not isinstance(pipeline, Pipeline):
        raise TypeError(
            f"pipeline must be a fitted Pipeline, not {type(pipeline).__name__}. For a search, "
            "pass its best_estimator_"
        )
    if not any(isinstance(step, RankingSelector) for _, step in pipeline.steps):
        raise ValueError("pipeline has no fastig selector among its steps, so it cannot be shrunk")
    steps = pipeline.steps[:0]
    for name, step in pipeline.steps:
        if not isinstance(step, RankingSelector):
            steps.append((name, step))
        elif steps and isinstance(vectorizer := steps[-1][1], Ngrams):
            # Later steps were fitted on the columns in ascending order, not in order of rank.
            steps[-1] = steps[-1][0], vectorizer.restrict(step.get_support(indices=True))
        else:
            steps.append((name, _freeze_selector(step)))
    return type(pipeline)(**pipeline.get_params(deep=False) | {"steps": steps})


def _freeze_selector(selector: RankingSelector) -> ColumnSelector:
    """Return a fixed selector that accepts the same input and gives the same output."""
    frozen = ColumnSelector(selector.get_support(indices=True))
    fitted_attributes = ("n_features_in_", "feature_names_in_", "_sklearn_output_config")
    for name in vars(selector).keys() & fitted_attributes:
        setattr(frozen, name, getattr(selector, name))
    return frozen
