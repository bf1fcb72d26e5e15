"""The parameter grid of a study: selectors and sizes, text features, sampling and classifiers."""

import math
import numbers
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._utils.public import public
from fastig._validation.parameters import check_choice, check_integer, make_type_error
from fastig._validation.texts import MIN_COUNT
from fastig.models.classifiers import CLASSIFIERS, check_estimator
from fastig.models.random_selector import RandomSelector
from fastig.models.ranking_selectors import Intersection, Union
from fastig.models.selectors import Selector, check_selector_options, check_selector_sizes
from fastig.models.vectorizer import NgramVectorizer
from fastig.sampling import SAMPLERS
from fastig.scoring.registry import METHODS, get_method
from fastig.selection.strategies import STRATEGIES, Strategy, get_strategy
from fastig.text import Ngrams
from fastig.text.feature_names import make_default_vectorizer

BASELINES = ("majority", "none", "random")
#: No method may have these labels. One may be labelled "random", unless that baseline is used.
DEFAULT_BASELINES = ("majority", "none")
FEATURES: dict[str, dict[str, Any]] = {
    "words": {},
    "stems": {"stem": "porter"},
    "pos": {"pos": True},
    "brown": {"brown_clusters": 1000},
}
DEFAULT_SIZES = [500, 2500]
_SIZE_PARAMETERS = ("k", "n_features_to_select", "max_features")
_MAX_CELLS = 100_000

type Selectors = dict[tuple[str, int | None, int | None], Any]


@public("fastig.evaluation")
class Cell(NamedTuple):
    """One combination of settings, which a study evaluates on every fold.

    A setting that does not apply is None.

    Attributes
    ----------
    method : str
        The label of the selection method, or the baseline "majority", "none" or "random".
    k, k_per_task : int or None
        The number of features, in total or per subtask.
    features : str or None
        The label of the text features.
    sampling : str, int or None
    classifier : str or None

    See Also
    --------
    fastig.Study.cell : Finds a cell by some of its settings.

    Examples
    --------
    >>> Cell("mig", k=500).size
    500
    """

    method: str
    k: int | None = None
    k_per_task: int | None = None
    features: str | None = None
    sampling: str | int | None = None
    classifier: str | None = None

    @property
    def size(self) -> int | None:
        """``k`` or ``k_per_task``, whichever the cell has."""
        return self.k or self.k_per_task


@dataclass(frozen=True, eq=False)
class ParameterGrid:
    """The validated axes of a study, keyed by the labels that its cells carry."""

    #: By method, k and k_per_task. It includes the baselines "random" and "none" (as None).
    selectors: Selectors
    #: ``{None: None}`` if X is a matrix.
    vectorizers: dict[str | None, Any]
    samplings: list[str | int]
    classifiers: dict[str, Any]
    baselines: tuple[str, ...]

    @property
    def cells(self) -> list[Cell]:
        axes = product(self.vectorizers, self.samplings, self.classifiers, self.selectors)
        majority = [Cell("majority")] if "majority" in self.baselines else []
        return [*majority, *(Cell(*sized, *setting) for *setting, sized in axes)]

    def __post_init__(self) -> None:
        axes = (self.vectorizers, self.samplings, self.classifiers, self.selectors)
        if (cell_count := math.prod(map(len, axes))) > _MAX_CELLS:
            raise ValueError(
                f"The study has {cell_count:,} cells, which exceeds the limit of {_MAX_CELLS:,}. "
                "Pass fewer values for some setting"
            )


def get_review_limit(cell: Cell) -> int | None:
    """The maximum number of training reviews per item, if ``cell.sampling`` sets one."""
    return cell.sampling if isinstance(cell.sampling, int) else None


def filter_cells(cells: Iterable[Cell], settings: Mapping[str, Any]) -> list[Cell]:
    """The ``cells`` that have these ``settings``. A list matches any of its values."""
    if unknown := [name for name in settings if name not in Cell._fields]:
        name = unknown[0]
        message = f"Unknown setting {name!r}. Choose from {', '.join(map(repr, Cell._fields))}"
        raise ParameterError(message, name, settings[name])
    allowed = {name: v if isinstance(v, list) else [v] for name, v in settings.items()}
    return [cell for cell in cells if all(getattr(cell, name) in allowed[name] for name in allowed)]


def check_selectors(
    methods: Any, k: Any, k_per_task: Any, baselines: Any, seed: int
) -> tuple[Selectors, tuple[str, ...]]:
    """An unfitted selector for each method and size, and the names of the baselines."""
    requested = {
        check_choice("baselines", name, BASELINES)
        for name in _to_list("baselines", baselines, allow_empty=True)
    }
    totals, quotas = _check_sizes("k", k), _check_sizes("k_per_task", k_per_task)
    selectors: Selectors = {}
    for label, method in _index_by_label("methods", methods, _get_method_label).items():
        if isinstance(method, str) and method == label and label in BASELINES:
            requested.add(label)
            continue
        if label in DEFAULT_BASELINES or label in requested:
            message = t"{label!r} names a baseline; relabel it in {Parameter('methods')}"
            raise ParameterError(message, "methods", methods)
        selector = _to_selector(method)
        default = [] if hasattr(method, "fit") else DEFAULT_SIZES
        for sized in _clone_with_sizes(selector, totals or quotas or default, quotas):
            selectors[label, *_get_sizes(sized)] = _seed_estimator(sized, seed)
    if not selectors:
        message = t"{Parameter('methods')} holds only baselines; add a method, such as 'mig'"
        raise ParameterError(message, "methods", methods)
    if "random" in requested:
        # The total of a quota depends on the fold, so only a study without totals uses its quotas.
        sizes = {*totals, *(total for _, total, _ in selectors if total)} or set(quotas)
        if not sizes:
            message = (
                t"The baseline 'random' needs a size, and no method has one. Pass {Parameter('k')}"
            )
            raise ParameterError(message, "k", k)
        selectors |= {("random", size, None): RandomSelector(size) for size in sorted(sizes)}
    if "none" in requested:
        selectors = {("none", None, None): None, **selectors}
    return selectors, tuple(name for name in BASELINES if name in requested)


def check_vectorizers(
    features: Any, base: Any, seed: int, *, is_text: bool
) -> dict[str | None, Any]:
    """An unfitted vectorizer for each kind of text features."""
    if not is_text:
        for name, value in (("features", features), ("vectorizer", base)):
            if value is not None:
                message = t"{Parameter(name)} applies to texts, but X is a matrix. Omit it"
                raise ParameterError(message, name, value)
        return {None: None}
    if base is None:
        base = make_default_vectorizer(MIN_COUNT, None)
    elif not isinstance(base, Ngrams):
        raise ParameterTypeError(
            t"{Parameter('vectorizer')} must be a fastig.NgramVectorizer, not {base!r}. Pass "
            t"other vectorizers as {Parameter('features')}",
            "vectorizer",
            base,
        )

    def make_vectorizer(kind: Any) -> Any:
        if isinstance(kind, str):
            changes = FEATURES[check_choice("features", kind, FEATURES)]
            return NgramVectorizer(**base.get_params() | changes)
        if isinstance(kind, Ngrams):
            return NgramVectorizer(**kind.get_params())
        return _seed_estimator(_clone_transformer(kind), seed)

    kinds = _index_by_label(
        "features", "words" if features is None else features, _get_default_label
    )
    return {label: make_vectorizer(kind) for label, kind in kinds.items()}


def check_samplings(sampling: Any, *, has_groups: bool) -> list[str | int]:
    """The distinct values of ``sampling``: class sampling names and review limits per item."""
    checked = [
        check_integer("sampling", value)
        if isinstance(value, numbers.Number)
        else check_choice("sampling", value, SAMPLERS)
        for value in _to_list("sampling", sampling)
    ]
    if not has_groups and any(isinstance(value, int) for value in checked):
        raise ParameterError(
            t"An integer as {Parameter('sampling')} limits the reviews per item: pass "
            t"{Parameter('groups')} too",
            "sampling",
            sampling,
        )
    return list(dict.fromkeys(checked))


def check_classifiers(classifier: Any) -> dict[str, Any]:
    """The classifier names and estimators, by label."""
    return {
        label: check_choice("classifier", model, CLASSIFIERS)
        if isinstance(model, str)
        else check_estimator(model)
        for label, model in _index_by_label("classifier", classifier, _get_default_label).items()
    }


def _clone_transformer(transformer: Any) -> Any:
    """A clone of a scikit-learn text transformer, in which no ``HashingVectorizer`` uses signs."""
    required = ("fit_transform", "transform", "get_params")
    if isinstance(transformer, type) or not all(hasattr(transformer, name) for name in required):
        expected = "a name or a text transformer such as TfidfVectorizer()"
        raise make_type_error("features", transformer, expected)
    copy = clone(transformer)
    for step in (copy, *copy.get_params().values()):
        # Scores and the named classifiers need non-negative values.
        if isinstance(step, HashingVectorizer):
            step.alternate_sign = False
    return copy


def _seed_estimator(estimator: Any, seed: int) -> Any:
    """Set every ``random_state`` of ``estimator`` that is None to ``seed``, in place."""
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))


def _to_list(name: str, values: Any, *, allow_empty: bool = False) -> list[Any]:
    is_scalar = (
        isinstance(values, str) or hasattr(values, "fit") or not isinstance(values, Iterable)
    )
    if not (items := [values] if is_scalar else list(values)) and not allow_empty:
        raise ParameterError(t"{Parameter(name)} is empty; pass at least one value", name, values)
    return items


def _check_sizes(name: str, values: Any) -> list[int]:
    return (
        [] if values is None else sorted({check_integer(name, k) for k in _to_list(name, values)})
    )


def _index_by_label(name: str, values: Any, get_label: Callable[[Any], str]) -> dict[str, Any]:
    """``values`` by label. A mapping keeps its keys, and a repeated label gets a number."""
    if isinstance(values, Mapping):
        return {str(label): values[label] for label in _to_list(name, values)}
    by_label: dict[str, Any] = {}
    seen: Counter[str] = Counter()
    for value in _to_list(name, values):
        label = get_label(value)
        if not (isinstance(value, str) and by_label.get(label) == value):
            seen[label] += 1
            by_label[label if seen[label] == 1 else f"{label} ({seen[label]})"] = value
    return by_label


def _get_default_label(value: Any) -> str:
    return value if isinstance(value, str) else type(value).__name__


def _get_method_label(method: Any) -> str:
    if isinstance(method, Union | Intersection):
        return (
            f"{_get_method_label(method.first)} {method.symbol} {_get_method_label(method.second)}"
        )
    if isinstance(method, str) or not isinstance(selector := _to_selector(method), Selector):
        return _get_default_label(method)
    strategy = get_strategy(selector.strategy).name
    parts = [get_method(selector.method).name, selector.aggregate]
    return " ".join(filter(None, [*parts, None if strategy == "global" else strategy]))


def _to_selector(method: Any) -> Any:
    if isinstance(method, str):
        check_choice("method", method, [*METHODS, "ig", *STRATEGIES])
    if isinstance(method, Strategy) or (isinstance(method, str) and method in STRATEGIES):
        return Selector(strategy=method)
    if not hasattr(method, "fit"):
        return Selector(method)
    if isinstance(method, type) or not hasattr(method, "get_support"):
        raise make_type_error("methods", method, "a name or a selector such as Selector()")
    return method


def _clone_with_sizes(selector: Any, totals: list[int], quotas: list[int]) -> list[Any]:
    """A clone of ``selector`` for each size that applies, or one unchanged clone."""
    if isinstance(selector, Union | Intersection):
        operands = [
            _clone_with_sizes(operand, totals, quotas)
            for operand in (selector.first, selector.second)
        ]
        if len(operands[0]) != len(operands[1]):
            raise ParameterError(
                t"The operands of {selector!r} have {len(operands[0])} and {len(operands[1])} "
                t"sizes. Pass equally many {Parameter('k')} and {Parameter('k_per_task')}",
                "k_per_task",
                quotas,
            )
        return [type(selector)(*pair) for pair in zip(*operands, strict=True)]
    if not isinstance(selector, Selector):
        names = [name for name in _SIZE_PARAMETERS if name in selector.get_params()]
        sizes = [{name: k} for name in names[:1] for k in totals]
        return [clone(selector).set_params(**size) for size in sizes or [{}]]

    has_quota = get_strategy(selector.strategy).supports_k_per_task
    changes: list[dict[str, Any]] = [{}]
    if has_quota and quotas:
        changes = [{"k": None, "k_per_task": quota} for quota in quotas]
    elif totals and selector.k_per_task is None:
        changes = [{"k": k} for k in totals]
    copies = [clone(selector).set_params(**change) for change in changes]
    check_selector_options(copies[0])
    return copies


def _get_sizes(selector: Any) -> tuple[int | None, int | None]:
    if isinstance(selector, Union | Intersection):
        return _get_sizes(selector.first)
    if isinstance(selector, Selector):
        return check_selector_sizes(selector)
    size = next(filter(None, map(selector.get_params().get, _SIZE_PARAMETERS)), None)
    return int(size) if isinstance(size, numbers.Integral) else None, None
