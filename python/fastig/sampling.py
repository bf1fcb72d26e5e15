"""Class balancing by resampling, and aggregation of reviews into one row per item.

Sample only the training rows: copies made before a split end up on both sides of it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fastig._utils.public import VersionedPickle, public
from fastig._validation.canonical import to_canonical_csr
from fastig._validation.labels import encode_labels
from fastig._validation.matrix import check_matrix
from fastig._validation.parameters import check_choice, check_integer, make_generator

__all__ = ["ItemGroups", "group_by_item", "limit_per_item", "sample_rows", "sample_weights"]

type Seed = int | np.random.Generator | np.random.RandomState | None
type Codes = NDArray[np.uint32]
type Integers = NDArray[np.intp]


def _keep_all_rows(codes: Codes, rng: np.random.Generator) -> Integers:
    return np.ones(len(codes), dtype=np.intp)


def _over_sample(codes: Codes, rng: np.random.Generator) -> Integers:
    sizes = np.bincount(codes)
    extra_classes = np.repeat(np.arange(len(sizes)), sizes.max(initial=0) - sizes)
    indices = (np.cumsum(sizes) - sizes)[extra_classes] + rng.integers(sizes[extra_classes])
    return 1 + np.bincount(np.argsort(codes, kind="stable")[indices], minlength=len(codes))


def _under_sample(codes: Codes, rng: np.random.Generator) -> Integers:
    return np.asarray(
        _draw_group_ranks(codes, rng) < np.bincount(codes).min(initial=len(codes)), dtype=np.intp
    )


def _draw_group_ranks(codes: Codes, rng: np.random.Generator) -> Integers:
    """Each row's zero-based rank in a random order of the rows that share its code."""
    shuffled = rng.permutation(len(codes))
    grouped = shuffled[np.argsort(codes[shuffled], kind="stable")]
    sizes = np.bincount(codes)
    ranks = np.empty(len(codes), dtype=np.intp)
    ranks[grouped] = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


SAMPLERS: dict[str, Callable[[Codes, np.random.Generator], Integers]] = {
    "none": _keep_all_rows,
    "over": _over_sample,
    "under": _under_sample,
}


@public("fastig.sampling")
def sample_weights(
    y: ArrayLike, sampling: Literal["none", "over", "under"] = "over", *, random_state: Seed = None
) -> Integers:
    """Make all classes equally large, and return how many times each row is taken.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
    sampling : {"over", "under", "none"}, default "over"
        "over" keeps every row, and draws more with replacement until each class is as large as
        the largest. "under" draws without replacement, down to the smallest.
    random_state : int, Generator, RandomState or None, default None

    Returns
    -------
    ndarray of int, of shape (n_rows,)
        A ``sample_weight`` that is equivalent to copying the rows.

    Raises
    ------
    ValueError
        If ``sampling`` is unknown, or ``y`` has missing, mixed or continuous labels.

    See Also
    --------
    sample_rows : The same draw as row indices.

    Examples
    --------
    >>> sample_weights(["good", "good", "good", "bad"])
    array([1, 1, 1, 3])
    """
    sampler = SAMPLERS[check_choice("sampling", sampling, SAMPLERS)]
    return sampler(encode_labels(y, name="y").codes, make_generator(random_state))


@public("fastig.sampling")
def sample_rows(
    y: ArrayLike, sampling: Literal["none", "over", "under"] = "over", *, random_state: Seed = None
) -> Integers:
    """Make all classes equally large, and return the indices of the sampled rows.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
    sampling : {"over", "under", "none"}, default "over"
        As in :func:`sample_weights`.
    random_state : int, Generator, RandomState or None, default None

    Returns
    -------
    ndarray of int
        Ascending row indices. A row that is drawn several times is repeated.

    Raises
    ------
    ValueError
        If ``sampling`` is unknown, or ``y`` has missing, mixed or continuous labels.

    See Also
    --------
    sample_weights : The same draw as weights, which need no copies of rows.

    Examples
    --------
    >>> sample_rows(["good", "good", "bad"])
    array([0, 1, 2, 2])
    """
    weights = sample_weights(y, sampling, random_state=random_state)
    return np.repeat(np.arange(len(weights)), weights)


@public("fastig.sampling")
def limit_per_item(items: ArrayLike, n: int, *, random_state: Seed = None) -> Integers:
    """Sample at most ``n`` reviews of each item, without replacement.

    Parameters
    ----------
    items : array-like of shape (n_reviews,)
        The item that each row reviews.
    n : int
        The maximum number of rows per item.
    random_state : int, Generator, RandomState or None, default None

    Returns
    -------
    ndarray of int
        Ascending row indices.

    Raises
    ------
    ValueError
        If ``n`` is not a positive integer, or ``items`` has missing values.

    See Also
    --------
    group_by_item : Aggregates each item's reviews.

    Examples
    --------
    >>> len(limit_per_item(["soup", "pie", "soup", "soup"], 2))
    3
    """
    n = check_integer("n", n)
    codes = encode_labels(items, name="items", allow_continuous=True).codes
    return np.flatnonzero(_draw_group_ranks(codes, make_generator(random_state)) < n)


@public("fastig.sampling")
@dataclass(frozen=True, eq=False)
class ItemGroups(VersionedPickle):
    """Reviews grouped by item, as returned by `group_by_item`.

    Attributes
    ----------
    items : ndarray of shape (n_items,)
        The items, sorted. Every result follows this order.
    ratings : ndarray of int, of shape (n_items,)
        Each item's mean rating, rounded down.
    membership : csr_array of shape (n_items, n_reviews)
        1 where a review is in an item's group.
    rows : list of ndarray
        The ascending row indices of each item's reviews.

    See Also
    --------
    group_by_item : Creates it.

    Examples
    --------
    >>> from fastig.sampling import group_by_item
    >>> groups = group_by_item(["soup", "pie", "soup"], [4, 2, 3])
    >>> groups
    <ItemGroups: 3 reviews of 2 items>
    >>> groups.sum([[1, 0], [0, 1], [1, 2]]).toarray().tolist()
    [[0, 1], [2, 2]]
    """

    items: NDArray[Any]
    ratings: NDArray[np.int64]
    membership: sparse.csr_array

    def __repr__(self) -> str:
        return f"<ItemGroups: {self.membership.nnz:,} reviews of {len(self.items):,} items>"

    @property
    def rows(self) -> list[Integers]:
        """The ascending row indices of each item's reviews."""
        rows = self.membership.indices.astype(np.intp)
        return [rows[start:end] for start, end in pairwise(self.membership.indptr)]

    def texts(self, texts: Iterable[str]) -> list[list[str]]:
        """Group texts by item.

        Parameters
        ----------
        texts : iterable of str, of length n_reviews

        Returns
        -------
        list of list of str
            Each item's reviews. They are not joined, so that no n-gram spans two of them.
        """
        if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
            raise TypeError(f"texts must have one text per review, not be a {type(texts).__name__}")
        texts = list(texts)
        self._check_length("texts", len(texts))
        return [[texts[row] for row in rows.tolist()] for rows in self.rows]

    def sum(self, X: Any) -> sparse.csr_array:
        """Sum each item's rows of a matrix.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_reviews, n_features)

        Returns
        -------
        csr_array of shape (n_items, n_features)
            int64 if ``X`` is integer or Boolean, otherwise float64.
        """
        X = check_matrix(X).to_scipy(threads=1).tocsr()
        self._check_length("X", X.shape[0])
        dtype = np.float64 if X.dtype.kind == "f" else np.int64
        limit = np.finfo(np.float64).max if dtype is np.float64 else 2.0**62
        # Integer overflow wraps silently, so it is detected in floating point.
        may_overflow = float(X.data.max(initial=0)) * X.nnz > limit
        if may_overflow and (self.membership @ to_canonical_csr(X)).max() > limit:
            raise ValueError(f"An item's sum exceeds {limit:.3g}; scale X down")
        return to_canonical_csr(self.membership @ to_canonical_csr(X, dtype), dtype)

    def _check_length(self, name: str, length: int) -> None:
        if length != self.membership.shape[1]:
            raise ValueError(
                f"{name} has {length} rows, but {self.membership.shape[1]} reviews were grouped; "
                "pass a row for every review"
            )


@public("fastig.sampling")
def group_by_item(
    items: ArrayLike,
    ratings: ArrayLike,
    *,
    max_reviews: int | None = None,
    random_state: Seed = None,
) -> ItemGroups:
    """Group reviews by item, and label each item with its mean rating, rounded down.

    Parameters
    ----------
    items, ratings : array-like of shape (n_reviews,)
        The item that each row reviews, and its numeric rating.
    max_reviews : int, optional
        Keep only the reviews that `limit_per_item` draws. Labels still come from all ratings.
    random_state : int, Generator, RandomState or None, default None

    Returns
    -------
    ItemGroups

    Raises
    ------
    ValueError
        If the lengths differ, a value is missing, or a rating is not a number.

    See Also
    --------
    limit_per_item : Samples each item's reviews without aggregating them.

    Examples
    --------
    >>> groups = group_by_item(["soup", "pie", "soup"], [4, 2, 3])
    >>> groups.ratings, groups.texts(["superb", "dry", "good"])
    (array([2, 3]), [['dry'], ['superb', 'good']])
    """
    ids = encode_labels(items, name="items", allow_continuous=True)
    values = _check_ratings(ratings)
    if len(values) != len(ids.codes):
        raise ValueError(
            f"items has {len(ids.codes)} rows and ratings has {len(values)}; "
            "pass one of each for every review"
        )
    means = np.bincount(ids.codes, values) / np.bincount(ids.codes)
    # Rounding error can put an exact integer mean, such as that of 2.3, 3.3 and 3.4, below it.
    tolerance = 1e-6 * np.abs(means) if np.asarray(ratings).dtype == np.float32 else 1e-10
    labels = np.floor(means + tolerance).astype(np.int64)

    rows = np.arange(len(values))
    if max_reviews is not None:
        n = check_integer("max_reviews", max_reviews)
        rows = limit_per_item(ids.codes, n, random_state=random_state)
    membership = sparse.csr_array(
        (np.ones(len(rows), dtype=np.int64), (ids.codes[rows], rows)),
        shape=(len(labels), len(values)),
    )
    return ItemGroups(ids.classes, labels, membership)


def _check_ratings(ratings: ArrayLike) -> NDArray[np.float64]:
    levels = encode_labels(ratings, name="ratings", allow_continuous=True)
    for level in [*levels.classes[:1].tolist(), *levels.classes[-1:].tolist()]:
        if not isinstance(level, int | float) or abs(level) > 2**31:
            raise ValueError(
                f"Cannot average the rating {level!r}; map the ratings to numbers below 2**31"
            )
    return np.asarray(levels.classes[levels.codes], dtype=np.float64)
