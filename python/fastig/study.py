"""``compare`` and ``Study``. They are separate from ``api`` because they import scikit-learn."""

import numbers
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from typing import Any, Self

from sklearn.pipeline import Pipeline

from fastig._utils.errors import warn
from fastig._utils.files import atomic_write, check_report_path
from fastig._utils.progress import Progress, show_progress
from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import (
    check_bool,
    check_float,
    check_integer,
    draw_seed,
    make_generator,
    resolve_thread_count,
)
from fastig.evaluation import checkpoint, grid, multilabel, split_half, study_format, verdict
from fastig.evaluation.checkpoint import FilePath
from fastig.evaluation.choice import Choice, rank_cells
from fastig.evaluation.dataset import StudyDataset
from fastig.evaluation.experiment import Experiment
from fastig.evaluation.metrics import (
    DEFAULT_METRIC,
    FUNCTION_METRIC,
    MetricFunction,
    get_metric_name,
    resolve_metric,
)
from fastig.evaluation.records import FoldResult, Stabilities, StudyMetadata
from fastig.evaluation.results import CellLike, Results, ScoreStability
from fastig.evaluation.splits import make_splits, needs_copies_dropped
from fastig.evaluation.study_format import Fingerprints, encode_fold_result, encode_stabilities
from fastig.evaluation.text_classifier import check_text_classifiers
from fastig.report.page import render_page
from fastig.report.plots import Plots


@public("fastig")
class Study(VersionedPickle, Results):
    """The results of :func:`compare`. Its ``repr`` is the verdict and the table of means.

    Where a method takes a cell, pass a ``Cell``, a method's label, or a dict such as
    ``{"method": "mig", "k": 500}`` with enough settings to match one cell.

    Attributes
    ----------
    cells : list of Cell
        Every combination of settings that was evaluated, baselines included.
    classes : list
        The sorted class labels, or the columns of a multi-label ``y``.
    n_folds : int
    metric : str
        The metric that defines "best" and "quality". A function is named "score".
    lower_is_better : bool
        The direction of ``metric``.
    best : Cell
        The selection with the best mean ``metric``.
    corrected_score : float
        Its score without the selection bias.
    verdict : list of str
    rows, means : list of dict
        One dict per cell and fold, and one per cell.

    See Also
    --------
    compare : Creates a study.
    Study.load : Reads a saved study.

    Examples
    --------
    >>> import fastig
    >>> reviews = fastig.datasets.make_reviews(300)
    >>> study = fastig.compare(reviews.texts, reviews.ratings, "mig", k=[5, 20], cv=2)
    >>> study.n_folds, len(study.cells)
    (2, 4)
    >>> study.pipeline().predict(reviews.texts).shape
    (300,)
    """

    def __init__(
        self,
        metadata: StudyMetadata,
        fold_results: Iterable[FoldResult],
        metric: str | MetricFunction,
        get_fingerprints: Callable[[], Fingerprints] = dict,
        experiment: Experiment | None = None,
        stabilities: Stabilities | None = None,
    ) -> None:
        super().__init__(metadata, fold_results, metric, stabilities)
        self._get_fingerprints, self._experiment = get_fingerprints, experiment
        self._metric_function = metric if callable(metric) else None
        self._has_all_stabilities = False

    @classmethod
    def load(cls, path: FilePath, *, metric: str | MetricFunction | None = None) -> Self:
        """Read a file that `save` or ``output=`` wrote.

        Parameters
        ----------
        path : str or path-like
        metric : str or function, optional
            As in `compare`; by default the study's. A function is not stored, so without it such a
            study is ranked by "macro_f1", with a warning.

        Returns
        -------
        Study
            It has no data, so `pipeline` and `score_stability` are unavailable.

        Raises
        ------
        ValueError
            If the file is not a valid study. The message gives the line number.
        """
        metadata, fingerprints, stored, fold_results, stabilities = checkpoint.read_checkpoint(path)
        metric = _restore_metric(stored) if metric is None else metric
        return cls(metadata, fold_results, metric, fingerprints.copy, stabilities=stabilities)

    def save(self, path: FilePath) -> None:
        """Write the results as JSON Lines, which `load` reads and ``output=`` resumes.

        Parameters
        ----------
        path : str or path-like
        """
        fold_results, stabilities = self._fold_results.values(), self._get_stabilities()
        checkpoint.write_checkpoint(
            path, self.metadata, self._get_fingerprints(), self.metric, fold_results, stabilities
        )

    @property
    def verdict(self) -> list[str]:
        """The best selection, its tests against the runner-up and the baselines, and warnings."""
        return verdict.make_verdict(self)

    def summary(self) -> str:
        """Format the verdict, and each cell's mean and standard deviation over the folds.

        Returns
        -------
        str
        """
        return verdict.format_table(
            self.verdict, verdict.make_means_table(self), [verdict.describe_size(self)]
        )

    def score_stability(self, cell: CellLike) -> ScoreStability:
        """Measure Kalousis's stability of a cell's feature scores and of their ranks.

        It covers every feature, selected or not, in the vocabulary of both halves of the data.

        Parameters
        ----------
        cell : Cell, str or dict

        Returns
        -------
        ScoreStability
        """
        return split_half.measure_score_stability(
            self._get_experiment(), self._resolve_stable_cell(cell)
        )

    def decide(
        self, method: str | Iterable[str] = "all", *, weights: Mapping[str, float] | None = None
    ) -> Choice:
        """Rank the cells, except the baselines, on several criteria.

        Parameters
        ----------
        method : str or list of str, default="all"
            "topsis", "vikor", "gra", "wsm", "wsm-ratio" or "promethee". Several are shown side by
            side, and the best mean rank wins.
        weights : dict, default={"quality": 0.6, "stability": 0.2, "time": 0.2}
            On any scale. "quality" is the study's metric and "stability" is Nogueira's. Other
            criteria are named metrics such as "accuracy", "n_features", and the three parts
            of "time": "selection_time", "train_time" and "test_time".

        Returns
        -------
        Choice
        """
        return rank_cells(self, method, weights, self.pipeline)

    def pipeline(self, cell: CellLike | None = None) -> Pipeline:
        """Fit a cell on all the data.

        With ``unit="item"`` it predicts from a list of reviews, or a summed row, per item.

        Parameters
        ----------
        cell : Cell, str or dict, default=`best`

        Returns
        -------
        sklearn.pipeline.Pipeline
            The vectorizer (for texts), the selector and the classifier. A grouped
            ``TextClassifier`` is the only step, and counts the selected n-grams itself.
        """
        return self._get_experiment().fit_pipeline(self.best if cell is None else self.cell(cell))

    @property
    def plot(self) -> Plots:
        """The figures: ``quality``, ``precision_recall``, ``scores``, ``coverage``, ``ranks``."""
        return Plots(self)

    def report(self, path: FilePath, choice: Choice | None = None) -> None:
        """Write one self-contained HTML page. It needs the ``plot`` extra.

        Parameters
        ----------
        path : str or path-like
        choice : Choice, optional
            The multi-criteria ranking to show; by default that of ``decide()``.
        """
        check_report_path(path)
        if choice is None and self.selections:
            choice = self.decide()
        text = render_page(self, choice)
        with atomic_write(path) as file:
            file.write(text.encode())

    def __repr__(self) -> str:
        return self.summary()

    def _get_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            "metric": self.metric,
            "metadata": study_format.encode_metadata(self.metadata),
            "fold_results": list(map(study_format.encode_fold_result, self._fold_results.values())),
            "fingerprints": self._get_fingerprints(),
            "stabilities": self._get_stabilities(),  # They cannot be measured without the data.
        }
        if self._metric_function is not None:
            # A nested pickle, so that the results load even where the function is not importable.
            with suppress(Exception):
                state["metric_function"] = pickle.dumps(self._metric_function)
        return state

    def _set_state(self, state: dict[str, Any]) -> None:
        function = None
        with suppress(Exception):
            function = pickle.loads(state["metric_function"])
        Study.__init__(
            self,
            study_format.restore_metadata(state["metadata"]),
            map(study_format.restore_fold_result, state["fold_results"]),
            _restore_metric(state["metric"]) if function is None else function,
            state["fingerprints"].copy,
            stabilities=state["stabilities"],
        )

    def _get_stabilities(self) -> Stabilities:
        # Measuring repeats the selections, so it is deferred until it is requested or saved.
        if self._experiment is not None and not self._has_all_stabilities:
            cells = [
                cell
                for cell in self.selections
                if cell not in self._stabilities and not self._explain_inapplicable_stability(cell)
            ]
            self._stabilities |= split_half.measure_stabilities(self._experiment, cells)
            self._has_all_stabilities = True
        return self._stabilities

    def _get_experiment(self) -> Experiment:
        if self._experiment is None:
            raise ValueError(
                "A loaded study has no data. Call compare again with output= set to its file, "
                "which repeats no fit; for a file of fastig 0.1.0, choose a new output"
            )
        return self._experiment


@public("fastig")
def compare(
    X: Any,
    y: Any,
    methods: Any = ("mig", "chi2", "dfs", "gini"),
    *,
    k: int | Iterable[int] | None = None,
    k_per_task: int | Iterable[int] | None = None,
    features: Any = None,
    vectorizer: Any = None,
    sampling: str | int | Iterable[str | int] = "none",
    classifier: Any = "svm",
    baselines: str | Iterable[str] = ("majority", "none"),
    cv: Any = 5,
    repeats: int = 1,
    groups: Any = None,
    unit: str = "review",
    strata: Any = None,
    names: Any = None,
    metric: str | MetricFunction = DEFAULT_METRIC,
    time_limit: float | None = None,
    output: FilePath | None = None,
    progress: bool | Progress | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Study:
    """Find which method, and how many features, suit the data.

    Every combination of the settings is evaluated on every fold, with the baselines. Vocabulary,
    clusters, sampling, selection and scaling are fitted on the training rows only.
    ``methods``, ``features`` and ``classifier`` take one value, a list, or a dict by label.

    Parameters
    ----------
    X : sequence of str, or matrix of shape (n_rows, n_features)
        Texts, or a sparse matrix, an array or a data frame.
    y : array-like of shape (n_rows,), or matrix of shape (n_rows, n_labels)
        The class labels, or a multi-label indicator matrix, whose labels are each selected for and
        predicted against the rest.
    methods : str, method, strategy or selector, default=("mig", "chi2", "dfs", "gini")
        A score's name, a strategy's name (scored by information gain), a ``Selector``, or any
        scikit-learn selector.
    k : int or list of int, optional
        The sizes to try. By default a name gets 500 and 2,500, and a selector keeps its own.
    k_per_task : int or list of int, optional
        The sizes for strategies with a quota for each subtask; without ``k``, for all methods.
    features : {"words", "stems", "pos", "brown"} or transformer, default="words"
        A name, an ``NgramVectorizer``, or any scikit-learn vectorizer or pipeline that turns texts
        into non-negative values. A ``HashingVectorizer`` gets ``alternate_sign=False``.
    vectorizer : NgramVectorizer, optional
        The base of the named ``features``; by default 1-3-grams that occur at least 4 times.
    sampling : {"none", "over", "under"}, int, or a list of them, default="none"
        An integer is the maximum number of training reviews per item.
    classifier : str or estimator, default="svm"
        A name in ``fastig.models.CLASSIFIERS``, or any scikit-learn classifier. A
        ``TextClassifier`` also gets the groups and, if it is grouped, each item's reviews.
    baselines : str or list of str, default=("majority", "none")
        Any of "majority" (the largest class), "none" (all features) and "random" (a random
        selection at each ``k``). The list may be empty.
    cv : int, str, splitter or list of (train, test), default=5
        A number of stratified folds, or one stratified split such as ``"2:1"``. These keep
        copies of a row together.
    repeats : int, default=1
        The number of times that those folds or that split are drawn.
    groups : array-like of shape (n_rows,), optional
        The item that each row reviews. No item is ever on both sides of a split.
    unit : {"review", "item"}, default="review"
        "item" makes one row of an item's reviews, labelled by their mean rating rounded down.
    strata : labels, "length" or LengthBins, optional
        As in ``rank``, for every method of the study.
    names : sequence, optional
        The names of a matrix's columns.
    metric : str or function, default="macro_f1"
        The metric that ranks the cells, and that the verdict tests: "macro_f1", "macro_f_pr",
        "micro_f1", "accuracy", "balanced_accuracy", or one class's score, as in "recall:1",
        "precision:1" and "f1:1". Numeric or ordered classes also allow "mae", "macro_mae" and
        "quadratic_kappa". A function gets (y_true, y_pred), and may be a score or a loss.
    time_limit : float, optional
        The seconds after which one fit is stopped and recorded as failed: a classifier's, or that
        of "lasso", "svm" or another library's selector.
    output : path, optional
        A checkpoint file to which each result is appended. The same call resumes from it.
    progress : bool or function, optional
        By default a bar is drawn in terminals and notebooks. A function gets (done, total).
    random_state : int, generator or None, default=0
        Seeds the folds, the sampling and every estimator that has no seed.
    n_jobs : int, optional
        The number of threads and worker processes, which never changes a score.

    Returns
    -------
    Study
        The results. A fit that fails is recorded in ``rows`` with a warning, and does not raise.

    Raises
    ------
    ParameterError
        If an option is invalid, a class is smaller than the number of folds, a split leaks a row or
        an item, or ``output`` holds a different study.
    ValueError
        If ``X`` or ``y`` is invalid.

    See Also
    --------
    rank : Ranks the features with one method.
    Selector : The same selection as a scikit-learn transformer.

    Examples
    --------
    >>> from fastig.datasets import make_reviews
    >>> reviews = make_reviews(600)
    >>> study = compare(reviews.texts, reviews.ratings, ["mig", "chi2"], k=[20, 100], cv=3)
    >>> len(study.rows)
    18
    """
    if time_limit is not None:
        time_limit = check_float("time_limit", time_limit, low=0.001, high=1e6)
    if not (progress is None or callable(progress)):
        progress = check_bool("progress", progress)
    seed = _resolve_seed(random_state)
    as_text = vectorizer is not None or features is not None
    dataset = StudyDataset.from_arguments(
        X, y, groups, unit, names, as_text=as_text, threads=resolve_thread_count(n_jobs)
    )
    dataset = dataset.attach_strata(strata)
    selectors, baselines = grid.check_selectors(methods, k, k_per_task, baselines, seed)
    parameter_grid = grid.ParameterGrid(
        selectors,
        grid.check_vectorizers(features, vectorizer, seed, is_text=dataset.is_text),
        grid.check_samplings(sampling, has_groups=groups is not None),
        grid.check_classifiers(classifier),
        baselines,
    )
    check_text_classifiers(parameter_grid.classifiers.values(), dataset)
    if dataset.label_sets is not None:
        parameter_grid = multilabel.adapt_grid(parameter_grid, dataset)
    splits = make_splits(dataset, X, cv, repeats, seed)
    drops_copies = needs_copies_dropped(dataset, splits, cv)
    experiment = Experiment(dataset, parameter_grid, splits, seed, time_limit, drops_copies)
    metadata = experiment.make_metadata()
    resolve_metric(metric, metadata)
    experiment.prepare()
    fold_results: list[FoldResult] = []
    stabilities: Stabilities = {}
    get_fingerprints = checkpoint.LazyFingerprints(experiment)
    if output is not None:
        fold_results, stabilities = checkpoint.resume_checkpoint(
            output, metadata, get_fingerprints(), get_metric_name(metric)
        )

    done = {(fold_result.cell, fold_result.fold) for fold_result in fold_results}
    total = len(metadata.cells) * len(metadata.tests)
    with show_progress("results", progress) as show, closing(experiment.run(done, n_jobs)) as run:
        show(len(fold_results), total)
        for fold_result in run:
            fold_results.append(fold_result)
            if output is not None:
                checkpoint.append_record(output, encode_fold_result(fold_result))
            show(len(fold_results), total)
    study = Study(metadata, fold_results, metric, get_fingerprints, experiment, dict(stabilities))
    if output is not None and (measured := study._get_stabilities()) != stabilities:  # noqa: SLF001
        checkpoint.append_record(output, encode_stabilities(measured))
    if note := verdict.describe_failures(study):
        warn(note.escape())
    return study


def _restore_metric(name: str) -> str:
    if name != FUNCTION_METRIC:
        return name
    warn(
        f"The study's metric was a function, which is not stored, so it is now {DEFAULT_METRIC!r}. "
        "To rank by the function, pass it to Study.load as metric"
    )
    return DEFAULT_METRIC


def _resolve_seed(random_state: Any) -> int:
    """An integer is kept, so that the folds equal scikit-learn's for that seed."""
    if isinstance(random_state, numbers.Integral) and random_state < 2**32:
        return check_integer("random_state", random_state, minimum=0)
    return draw_seed(make_generator(random_state))
