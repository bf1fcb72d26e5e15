"""Training and test units for each fold, with no item or copy on both sides."""

import numbers
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)
from sklearn.utils.metadata_routing import get_routing_for_object

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._validation.arrays import check_indices_or_mask
from fastig._validation.parameters import check_integer, get_signature, make_type_error
from fastig.evaluation.dataset import Indices, StudyDataset
from fastig.splitting.block_folds import assign_folds

# StratifiedGroupKFold takes seconds beyond this many groups.
_MAX_SKLEARN_GROUPS = 10_000


class Split(NamedTuple):
    """The unit indices of one split."""

    train: Indices
    test: Indices


def is_generated(cv: Any) -> bool:
    """Whether fastig draws the splits of ``cv``, and not the caller or a splitter."""
    return isinstance(cv, str | numbers.Number)


def count_leaked_rows(dataset: StudyDataset, splits: list[Split]) -> int:
    """The number of rows that some split tests while it trains on a copy."""
    leaked = [dataset.find_copied_rows(test, train) for train, test in splits]
    return len(np.unique(np.concatenate(leaked)))


def needs_copies_dropped(dataset: StudyDataset, splits: list[Split], cv: Any) -> bool:
    """Whether drawn splits leak, as only a chain of copies that is too large for a fold can."""
    return is_generated(cv) and count_leaked_rows(dataset, splits) > 0


def make_splits(dataset: StudyDataset, X: Any, cv: Any, repeats: object, seed: int) -> list[Split]:
    """The splits that ``cv`` specifies. ``X`` is the caller's object, which a splitter receives."""
    repeats = check_integer("repeats", repeats)
    if is_generated(cv):
        return list(_generate_splits(dataset, cv, repeats, seed))
    if repeats > 1:
        raise ParameterError(
            t"{Parameter('repeats', repeats)} applies only if {Parameter('cv')} is an integer or a "
            t"ratio such as '2:1'",
            "repeats",
            repeats,
        )
    codes = dataset.labels.codes
    if hasattr(cv, "split"):
        splits = _run_splitter(dataset, X, cv)
    elif isinstance(cv, Iterable):
        row_count = len(codes if dataset.items is None else dataset.items)
        splits = [
            _check_split(pair, fold, row_count, dataset.items) for fold, pair in enumerate(cv)
        ]
        if dataset.by_item and dataset.items is not None:
            items = dataset.items.astype(np.intp)
            splits = [Split(items[train], items[test]) for train, test in splits]
    else:
        raise make_type_error("cv", cv, "an integer, '2:1', a splitter or (train, test) pairs")
    if not splits:
        raise _make_cv_error("holds no split; pass at least one (train, test) pair", cv)
    if dataset.by_item:
        return [Split(*(np.unique(side).astype(np.intp) for side in split)) for split in splits]
    return splits


def _run_splitter(dataset: StudyDataset, X: Any, cv: Any) -> list[Split]:
    if isinstance(cv, StratifiedKFold | StratifiedGroupKFold):
        _check_class_sizes(dataset, None, cv.n_splits)
    elif isinstance(cv, RepeatedStratifiedKFold):
        _check_class_sizes(dataset, None, cv.get_n_splits() // cv.n_repeats)
    elif isinstance(cv, StratifiedShuffleSplit):
        _check_class_sizes(dataset, None, 2)
    unit_count, items = len(dataset.labels.codes), None if dataset.by_item else dataset.items
    groups = []
    if dataset.by_item:
        X, groups = dataset.aggregate_by_item(), [dataset.item_names] if _takes_groups(cv) else []
    elif dataset.item_names is not None:
        groups = [dataset.item_names[items]]
    if dataset.is_text and not hasattr(X, "__len__"):  # An iterator, which is already exhausted.
        X = dataset.X
    pairs = cv.split(X, dataset.get_labels(np.arange(unit_count)), *groups)
    return [_check_split(pair, fold, unit_count, items) for fold, pair in enumerate(pairs)]


def _takes_groups(cv: Any) -> bool:
    # scikit-learn's own splitters all have the parameter, and those that ignore it warn.
    if cv.split.__module__.startswith("sklearn."):
        return bool(get_routing_for_object(cv).consumes("split", ["groups"]))
    return "groups" in get_signature(cv.split).parameters


def _generate_splits(dataset: StudyDataset, cv: Any, repeats: int, seed: int) -> Iterator[Split]:
    if not isinstance(cv, str):
        fold_count = used_count = check_integer("cv", cv, minimum=2)
    elif ratio := re.fullmatch(r"([1-9]\d*):1", cv):
        fold_count, used_count = int(ratio[1]) + 1, 1
    else:
        raise _make_cv_error(f"as a string must be a train:test ratio like '2:1', not {cv!r}", cv)
    _check_class_sizes(dataset, dataset.blocks, fold_count)
    if dataset.items is not None and dataset.copies is not None:
        # Items that share copies can be in different blocks.
        _check_distinct_rows(dataset, fold_count)
    rng = np.random.RandomState(seed)
    for _ in range(repeats):
        for fold, pair in enumerate(islice(_draw_folds(dataset, fold_count, rng), used_count)):
            yield _check_split(pair, fold, len(dataset.labels.codes))


def _draw_folds(
    dataset: StudyDataset, fold_count: int, rng: np.random.RandomState
) -> Iterator[tuple[Indices, Indices]]:
    """scikit-learn's folds, unless it cannot handle the copies, the groups or the target."""
    codes, blocks = dataset.split_codes, dataset.blocks
    item_count = len(codes if dataset.item_names is None else dataset.item_names)
    options = {"n_splits": fold_count, "shuffle": True, "random_state": rng}
    if dataset.label_sets is not None:
        yield from _draw_block_folds(dataset, fold_count, rng)
    elif blocks is None or (dataset.by_item and blocks.max() + 1 == item_count):
        yield from StratifiedKFold(**options).split(codes, codes)
    elif blocks.max() + 1 == item_count <= _MAX_SKLEARN_GROUPS:
        yield from StratifiedGroupKFold(**options).split(codes, codes, blocks)
    else:
        yield from _draw_block_folds(dataset, fold_count, rng)


def _draw_block_folds(
    dataset: StudyDataset, fold_count: int, rng: np.random.RandomState
) -> Iterator[tuple[Indices, Indices]]:
    codes = dataset.split_codes
    blocks = np.arange(len(codes)) if dataset.blocks is None else dataset.blocks
    folds = assign_folds(codes, blocks, fold_count, rng)
    for fold in range(fold_count):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _check_distinct_rows(dataset: StudyDataset, fold_count: int) -> None:
    codes = dataset.labels.codes[dataset.items] if dataset.by_item else dataset.labels.codes
    _check_sizes(dataset, _count_distinct(codes, dataset.copies), "distinct row(s)", fold_count)


def _check_class_sizes(dataset: StudyDataset, blocks: Any, fold_count: int) -> None:
    codes = dataset.labels.codes
    if blocks is None:
        sizes, unit = np.bincount(codes), "item(s)" if dataset.by_item else "row(s)"
    elif dataset.items is None:
        sizes, unit = _count_distinct(codes, blocks), "distinct row(s)"
    else:
        note = "" if dataset.copies is None else " (items that share a copy count once)"
        sizes, unit = _count_distinct(codes, blocks), f"item(s){note}"
    _check_sizes(dataset, sizes, unit, fold_count)


def _count_distinct(codes: NDArray[np.uint32], groups: Any) -> NDArray[np.intp]:
    """The number of distinct ``groups`` in each class."""
    return np.bincount(np.unique(codes.astype(np.int64) << 32 | groups) >> 32)


def _check_sizes(
    dataset: StudyDataset, sizes: NDArray[np.intp], unit: str, fold_count: int
) -> None:
    # A rare label is common in multi-label data, and leads to pooled scores instead.
    if dataset.label_sets is None and sizes.min() < fold_count:
        label = dataset.labels.classes.tolist()[sizes.argmin()]
        raise ParameterError(
            t"The class {label!r} has {sizes.min()} {unit}, fewer than the {fold_count} folds. "
            t"Lower {Parameter('cv')}, or drop or merge that class",
            "cv",
            fold_count,
        )


def _check_split(pair: Any, fold: int, row_count: int, items: Any = None) -> Split:
    if not isinstance(pair, Iterable) or len(sides := list(pair)) != 2:
        message = t"Split {fold} of {Parameter('cv')} is not a pair; pass [(train, test), ...]"
        raise ParameterTypeError(message, "cv", pair)
    train, test = (
        check_indices_or_mask(f"Split {fold} of cv: rows", side, row_count).astype(np.intp)
        for side in sides
    )
    if not (len(train) and len(test)):
        raise _make_cv_error(f"has no training rows or no test rows in split {fold}", pair)
    if len(np.unique(test)) < len(test):
        raise _make_cv_error(
            f"tests a row twice in split {fold}; resample only training rows", pair
        )
    owners = np.arange(row_count) if items is None else items
    if len(leaked := test[np.isin(owners[test], owners[train])]):
        subject = "Row" if items is None else "The item of row"
        raise ParameterError(
            t"{subject} {leaked[0]} is in train and test of split {fold}, which would inflate "
            t"scores. Pass an integer as {Parameter('cv')}, or disjoint splits",
            "cv",
            pair,
        )
    return Split(train, test)


def _make_cv_error(predicate: str, value: object) -> ParameterError:
    return ParameterError(t"{Parameter('cv')} {predicate}", "cv", value)
