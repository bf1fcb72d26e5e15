"""The interface through which ``count_input`` counts data that is not in memory."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from fastig.counting.options import CountOptions

if TYPE_CHECKING:
    from fastig.counting.streaming.accumulator import CountAccumulator


class RowArguments(NamedTuple):
    """The per-row arguments that the caller passed beside a source, not yet validated."""

    y: Any
    sample_weight: Any
    strata: Any


class Source:  # Not an ABC, whose isinstance is slow enough to show in a small ranking.
    """Labeled rows that are read in batches."""

    #: What ``n_jobs=None`` means for this source. None is all available cores.
    default_n_jobs: ClassVar[int | None] = None

    @abstractmethod
    def accumulate_counts(self, rows: RowArguments, options: CountOptions) -> CountAccumulator:
        """Count all batches into an accumulator with one table. Use ``fastig.count`` instead."""
