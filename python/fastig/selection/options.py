"""The options of selection, validated once and together."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._validation.parameters import (
    check_choice,
    check_float,
    check_integer,
    make_generator,
    resolve_thread_count,
)
from fastig.scoring.base import Method
from fastig.scoring.registry import get_method
from fastig.selection.strategies import STRATEGIES, Strategy, get_strategy


class SelectionOptions(NamedTuple):
    """The options of ``rank``, ``score`` and ``Selector`` that apply after counting."""

    method: Method
    strategy: Strategy
    k: int | None
    k_per_task: int | None
    aggregate: str | None
    order: tuple[Any, ...] | None
    min_class_count: int | None
    fdr: float | None
    seed: int
    threads: int

    @property
    def is_global(self) -> bool:
        """Whether all classes are scored together, in one table."""
        return self.aggregate is None and self.strategy.name == "global"

    def get_input_requirements(self) -> dict[str, Any]:
        """The fields of ``CountOptions`` that the method decides."""
        method = self.method
        needed_by = method.name if method.needs_matrix else None
        return {"needs_labels": method.needs_labels, "matrix_needed_by": needed_by}

    def check_supports_strata(self) -> None:
        """Raise if these options cannot be combined with strata."""
        self.method.check_supports_strata()
        if not self.is_global:
            raise ParameterError(
                t"With {Parameter('strata')}, all classes are scored together: omit "
                t"{Parameter('strategy')} and {Parameter('aggregate')}",
                "strategy",
                self.strategy.name,
            )


def check_selection_options(
    method: object,
    *,
    strategy: object = "global",
    k: object = None,
    k_per_task: object = None,
    aggregate: object = None,
    order: object = None,
    min_class_count: object = None,
    fdr: object = None,
    random_state: object = None,
    n_jobs: object = None,
) -> SelectionOptions:
    """Validate each option, and reject the combinations that have no meaning."""
    method, strategy = find_method(method), get_strategy(strategy)
    needs_seed = strategy.is_random or method.is_random or random_state is not None
    options = SelectionOptions(
        method,
        strategy,
        *check_sizes(k, k_per_task),
        None if aggregate is None else check_choice("aggregate", aggregate, ("max", "avg")),
        None if order is None else _check_order(order),
        None if min_class_count is None else check_integer("min_class_count", min_class_count),
        None if fdr is None else check_float("fdr", fdr, low=1e-300, high=1),
        _draw_seed(random_state) if needs_seed else 0,
        resolve_thread_count(n_jobs),
    )
    if aggregate is not None and strategy.is_one_vs_rest:
        raise ParameterError(
            t"{Parameter('strategy', strategy.name)} keeps the classes' scores separate, and "
            t"{Parameter('aggregate')} would combine them. Omit one of the two",
            "aggregate",
            aggregate,
        )
    if method.needs_matrix and not options.is_global:
        raise method.make_error(
            t"returns a single ranking of X. Omit {Parameter('strategy')} and "
            t"{Parameter('aggregate')}, or choose a score of the count table, such as 'mig'"
        )
    if fdr is not None and not method.has_p_values:
        raise make_fdr_error(options.fdr, describe_missing_p_values(method))
    return options


def describe_missing_p_values(method: Method) -> str:
    """Why a method other than ``mig`` and ``chi2`` has no p-values."""
    return f"only 'mig' and 'chi2' have a test of independence, and the method is {method.name!r}"


def make_fdr_error(fdr: float | None, reason: str) -> ParameterError:
    """The error for ``fdr`` without p-values."""
    message = t"{Parameter('fdr')} needs p-values, and there are none: {reason}"
    return ParameterError(message, "fdr", fdr)


def find_method(method: object) -> Method:
    """:func:`get_method`, with a specific error for the name of a strategy."""
    if isinstance(method, str) and method in STRATEGIES:
        message = t"{method!r} is a strategy, not a method. Pass {Parameter('strategy', method)}"
        raise ParameterError(message, "method", method)
    return get_method(method)


def check_sizes(k: object, k_per_task: object) -> tuple[int | None, int | None]:
    """``k`` and ``k_per_task``, of which at most one is given."""
    if k_per_task is None:
        return None if k is None else check_integer("k", k), None
    if k is not None:
        raise ParameterError(
            t"Pass {Parameter('k')}, the total, or {Parameter('k_per_task')}, each subtask's "
            t"quota, but not both",
            "k_per_task",
            k_per_task,
        )
    return None, check_integer("k_per_task", k_per_task)


def _draw_seed(random_state: object) -> int:
    if random_state is None:  # Creating a Generator takes as long as a small ranking.
        return int.from_bytes(os.urandom(7))
    return int(make_generator(random_state).integers(2**63))


def _check_order(order: object) -> tuple[Any, ...]:
    name = Parameter("order")
    if isinstance(order, str | bytes | Set | Mapping) or not isinstance(order, Iterable):
        message = t"{name} must be a list of the classes, lowest first, not {order!r}"
        raise ParameterTypeError(message, "order", order)
    labels = tuple(order)
    if not labels or len(set(labels)) < len(labels):
        message = t"{name} must list each class once, lowest first, not {list(labels)}"
        raise ParameterError(message, "order", labels)
    return labels
