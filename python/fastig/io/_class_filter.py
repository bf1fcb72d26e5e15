"""The ``classes`` and ``merge`` options: which labels are kept, and under which names."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig.io.cells import has_leading_zero, normalize_text, parse_number

#: A label's value, or its text if it is not a number. ``5`` and ``5.0`` have the same key.
type LabelKey = Decimal | str


@dataclass(frozen=True)
class ClassFilter:
    """The validated options, with every label as text."""

    classes: tuple[str, ...] | None = None
    merge: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_options(cls, classes: Any, merge: Any) -> ClassFilter:
        """Validate the options as :func:`fastig.io.read` takes them."""
        if classes is not None:
            if isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
                raise _make_type_error("classes", classes, "must be a list of labels")
            if not (classes := tuple(_format_label("classes", label) for label in classes)):
                message = t"{Parameter('classes')} is empty; it must list at least one label"
                raise ParameterError(message, "classes", classes)
        if not isinstance(merge, Mapping | None):
            requirement = "must map labels to their new label, as in {1: 'low', 2: 'low'}"
            raise _make_type_error("merge", merge, requirement)
        return cls(classes, check_merge_pairs((merge or {}).items()))

    @property
    def is_active(self) -> bool:
        """Whether either option was given."""
        return self.classes is not None or bool(self.merge)

    @property
    def new_labels(self) -> set[str]:
        """The labels that ``merge`` assigns."""
        return set(self.merge.values())

    def is_named(self, key: LabelKey) -> bool:
        """Whether either option names the label with this ``key``."""
        return key in self._kept_keys or key in self._new_label_by_key

    def map_label(self, label: str, key: LabelKey) -> str | None:
        """The label after merging, or ``None`` if ``classes`` has neither of its names."""
        new_label = self._new_label_by_key.get(key)
        if self.classes is not None and key not in self._kept_keys:
            is_kept = new_label is not None and _get_keys(new_label) & self._kept_keys
            return new_label if is_kept else None
        if new_label is None and self._has_text_labels and isinstance(key, Decimal):
            return _format_number(key)  # Otherwise 5 and 5.0 would be two classes.
        return new_label or label

    def find_absent(self, keys: set[LabelKey]) -> tuple[str, str] | None:
        """The first option and label that match none of ``keys``, which the data has."""
        merged_keys = keys.union(*map(_get_keys, self.new_labels))
        for option, labels, known in (
            ("merge", self.merge, keys),
            ("classes", self.classes or (), merged_keys),
        ):
            for label in labels:
                if not _get_keys(label) & known:
                    return option, label
        return None

    @cached_property
    def _kept_keys(self) -> set[LabelKey]:
        return {key for label in self.classes or () for key in _get_keys(label)}

    @cached_property
    def _new_label_by_key(self) -> dict[LabelKey, str]:
        return {key: new for old, new in self.merge.items() for key in _get_keys(old)}

    @cached_property
    def _has_text_labels(self) -> bool:
        return any(parse_number(label) is None for label in self.new_labels)


def check_merge_pairs(pairs: Iterable[tuple[Any, Any]]) -> dict[str, str]:
    """The new label of each old one. An old label may have only one, however it is spelt."""
    merge: dict[str, str] = {}
    new_label_by_key: dict[LabelKey, str] = {}
    for pair in pairs:
        old, new = (_format_label("merge", label) for label in pair)
        for key in _get_keys(old):
            if (other := new_label_by_key.setdefault(key, new)) != new:
                message = t"{Parameter('merge')} maps {old!r} to both {other!r} and {new!r}"
                raise ParameterError(message, "merge", {old: new})
        merge[old] = new
    return merge


def _format_label(option: str, label: object) -> str:
    if not isinstance(label, str | Real | Decimal):
        raise _make_type_error(option, label, "has a label that must be a string or a number")
    if not (text := normalize_text(str(label))):
        raise ParameterError(t"{Parameter(option)} has an empty label", option, label)
    return text


def _make_type_error(option: str, value: object, requirement: str) -> ParameterTypeError:
    message = t"{Parameter(option)} {requirement}, not {reprlib.repr(value)}"
    return ParameterTypeError(message, option, value)


def _format_number(value: Decimal) -> str:
    return str(int(value)) if value == int(value) else f"{value:f}".rstrip("0")


def _get_keys(label: str) -> set[LabelKey]:
    """The keys that a label in an option matches."""
    value = parse_number(label, is_typed=not has_leading_zero(label))
    return {label} if value is None else {label, value}
