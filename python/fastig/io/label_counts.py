"""Label frequencies, and the checks that need those of an entire data set."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Message, Parameter
from fastig.io._class_filter import ClassFilter, LabelKey
from fastig.io.cells import format_value, format_values, has_leading_zero, parse_number

#: The step and the largest magnitude of each rating scale, narrowest first.
_SCALES = ((Decimal("0.5"), 10), (Decimal("0.01"), 10), (Decimal(5), 100))
#: The largest fraction of rows that can be stray.
_MAX_STRAY_FRACTION = 0.1
#: Files with another kind of label are a conflict if they have more than this fraction of rows.
_MIN_CONFLICT_FRACTION = 0.02


@dataclass
class LabelCounts:
    """The labels of the rows read so far, as they are spelt, before any row is omitted."""

    class_filter: ClassFilter = field(default_factory=ClassFilter)
    row_counts: Counter[str] = field(default_factory=Counter)
    #: The rows that were omitted as stray.
    stray_counts: Counter[str] = field(default_factory=Counter)
    #: The labels that their format stores as numbers.
    numerals: set[str] = field(default_factory=set)
    #: False for multi-label data, and for formats whose labels are not entered manually.
    allows_strays: bool = True

    @classmethod
    def combine(cls, parts: Iterable[LabelCounts]) -> LabelCounts:
        """The counts of several files that were read with the same options."""
        total = cls()
        for part in parts:
            total.class_filter = part.class_filter
            total.row_counts.update(part.row_counts)
            total.stray_counts.update(part.stray_counts)
            total.numerals |= part.numerals
            total.allows_strays &= part.allows_strays
        return total

    def get_key(self, label: str) -> LabelKey:
        """The value of ``label``, or itself if it is not a number."""
        value = parse_number(label, is_typed=label in self.numerals)
        return label if value is None else value

    def find_stray_labels(self) -> frozenset[str]:
        """In a column of ratings, the words, averages and totals, if each is in one row only."""
        if not self.allows_strays or any(map(has_leading_zero, self.row_counts)):
            return frozenset()
        keys = {label: self.get_key(label) for label in self.row_counts}
        counts: Counter[LabelKey] = Counter()
        for label, key in keys.items():
            counts[key] += self.row_counts[label]
        for off_scale in _find_off_scale_keys(counts.keys()):
            strays = {key for key in off_scale if not self.class_filter.is_named(key)}
            are_unique = all(counts[key] == 1 for key in strays)
            if are_unique and len(strays) <= _MAX_STRAY_FRACTION * counts.total():
                return frozenset(label for label, key in keys.items() if key in strays)
        return frozenset()

    def has_omitted_exactly(self, labels: frozenset[str]) -> bool:
        """Whether the rows omitted as stray are all those with ``labels``, and no others."""
        return self.stray_counts == Counter({label: self.row_counts[label] for label in labels})

    def get_label_kind(self) -> str | None:
        """Whether the labels are "numbers", several "words" or "both", unless options map them."""
        if self.class_filter.is_active:
            return None
        keys = set(map(self.get_key, self.row_counts.keys() - self.stray_counts.keys()))
        # Codes such as "01" and "10" are one kind, though only the second reads as a number.
        words = {key for key in keys if isinstance(key, str) and not any(map(str.isdigit, key))}
        if not words:
            return "numbers" if keys and all(isinstance(key, Decimal) for key in keys) else None
        return "both" if words != keys else "words" if len(words) > 1 else None

    def find_absent_label(self) -> tuple[str, str] | None:
        """An option, with a label that it names and that no row has."""
        if not self.class_filter.is_active:
            return None
        return self.class_filter.find_absent(set(map(self.get_key, self.row_counts)))


def find_conflicting_files(by_path: Mapping[str, LabelCounts]) -> tuple[str, str] | None:
    """A file labelled with numbers and one labelled with words, if they use different schemes."""
    paths: dict[str | None, str] = {}
    row_counts: Counter[str | None] = Counter()
    for path, counts in by_path.items():
        paths.setdefault(kind := counts.get_label_kind(), path)
        row_counts[kind] += counts.row_counts.total()
    smaller_count = min(row_counts["numbers"], row_counts["words"])
    # A file that has both shows that they are classes of one scheme.
    if "both" in paths or smaller_count <= _MIN_CONFLICT_FRACTION * row_counts.total():
        return None
    return paths["numbers"], paths["words"]


def _find_off_scale_keys(keys: Set[LabelKey]) -> Iterator[set[LabelKey]]:
    """For each scale that the numbers fit, the labels that are not on it."""
    values = {key for key in keys if isinstance(key, Decimal)}
    for step, limit in _SCALES:
        in_range = {value for value in values if abs(value) <= limit}
        ratings = {value for value in in_range if value % step == 0}
        # A number just above the scale is more likely a rare class than a total.
        if len(ratings) >= 2 and all(abs(value) > 2 * limit for value in values - in_range):
            yield set(keys - ratings)


def describe_absent_label(counts: LabelCounts) -> Message | None:
    """The error message if ``classes`` or ``merge`` names a label that no row has."""
    if not (absent := counts.find_absent_label()):
        return None
    option, label = absent
    return Message(
        t"the {Parameter(option)} option names {format_value(label)}, which no row has; "
        t"the labels are {format_values(sorted(counts.row_counts))}"
    )


def encode_labels(
    labels: Collection[str], numerals: Container[str]
) -> tuple[NDArray[Any], dict[str, int]]:
    """The sorted classes, and the class index of each distinct label."""
    parsed = (parse_number(label, is_typed=label in numerals) for label in labels)
    exact = [value for value in parsed if value is not None]
    values = np.array(list(labels), dtype=object)
    if len(exact) == len(labels):
        if all(value == int(value) and abs(value) < 2**63 for value in exact):
            values = np.array([int(value) for value in exact], dtype=np.int64)
        elif len(set(map(float, exact))) == len(set(exact)):  # rounding must not merge classes
            values = np.array(exact, dtype=np.float64)
    classes, codes = np.unique(values, return_inverse=True)
    return classes, dict(zip(labels, codes.tolist(), strict=True))
