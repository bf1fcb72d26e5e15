"""The options of counting, validated once."""

import re
from typing import Any, NamedTuple

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.parameters import (
    check_choice,
    check_float,
    check_integer,
    resolve_thread_count,
)
from fastig._validation.weights import is_balanced
from fastig.counting.strata import LengthBins

BASES = ("documents", "tokens", "tokens-per-document")

_SIZE_PATTERN = re.compile(r"(\d{1,20}(?:\.\d{1,9})?) ?([kmgt])(i?)b?", re.IGNORECASE)
_MIN_MEMORY_LIMIT = 10**6
#: The upper bound on working memory, with or without a limit. Larger chunks are no faster.
_MAX_WORKING_MEMORY = 4 * 10**9


class CountOptions(NamedTuple):
    """How the input is counted, whether it is in memory or read in batches."""

    basis: str = "documents"
    present_above: float = 0.0
    is_balanced: bool = False
    threads: int = 1
    #: As the caller gave it, since None has another meaning on Dask.
    n_jobs: int | None = None
    names: Any = None
    vectorizer: Any = None
    #: The occurrences that an n-gram needs, if there is no ``vectorizer``.
    min_count: int = 1
    memory_limit: int | None = None
    accepts_texts: bool = True
    needs_labels: bool = True
    #: The method that will read the matrix, which must then be in memory.
    matrix_needed_by: str | None = None
    #: Whether the input is one of several batches, whose weights may all be zero.
    is_batch: bool = False
    #: In batches: whether the caller gave ``vectorizer``, which implies that they are texts.
    expects_texts: bool = False
    #: In batches: the rule that gives each row its stratum.
    length_bins: LengthBins | None = None

    @property
    def working_memory(self) -> int:
        """The bytes that chunks are sized to."""
        return min(self.memory_limit or _MAX_WORKING_MEMORY, _MAX_WORKING_MEMORY)

    def check_memory(self, byte_count: int, subject: str, alternative: object) -> None:
        """Raise if ``subject`` needs more than ``memory_limit``."""
        if self.memory_limit is not None and byte_count > self.memory_limit:
            raise ParameterError(
                t"{subject} would exceed the {Parameter('memory_limit')} of "
                t"{self.memory_limit / 1e6:,.0f} MB. Raise the limit, or {alternative}",
                "memory_limit",
                self.memory_limit,
            )


def check_count_options(
    basis: object = "documents",
    present_above: object = 0.0,
    sample_weight: object = None,
    memory_limit: object = None,
    n_jobs: int | None = None,
    **unchecked: Any,
) -> CountOptions:
    """Validate a caller's options. The other fields of :class:`CountOptions` pass unchanged."""
    return CountOptions(
        check_choice("basis", basis, BASES),
        check_float("present_above", present_above, low=0),
        is_balanced(sample_weight),
        resolve_thread_count(n_jobs),
        n_jobs,
        memory_limit=None if memory_limit is None else parse_memory_limit(memory_limit),
        **unchecked,
    )


def parse_memory_limit(memory_limit: object) -> int:
    """The bytes in a number, or in a size such as ``"4GB"`` or ``"512 MiB"``."""
    if isinstance(memory_limit, str):
        if not (size := _SIZE_PATTERN.fullmatch(memory_limit.strip())):
            raise ParameterError(
                t"{Parameter('memory_limit')} must be a size such as '4GB', not {memory_limit!r}",
                "memory_limit",
                memory_limit,
            )
        unit = (1024 if size[3] else 1000) ** ("kmgt".index(size[2].lower()) + 1)
        memory_limit = round(float(size[1]) * unit)
    if (byte_count := check_integer("memory_limit", memory_limit)) < _MIN_MEMORY_LIMIT:
        raise ParameterError(
            t"{Parameter('memory_limit')}, in bytes, must be at least {_MIN_MEMORY_LIMIT}, "
            t"not {byte_count}",
            "memory_limit",
            memory_limit,
        )
    return byte_count
