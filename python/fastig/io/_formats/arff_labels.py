"""Detection of the label attributes of an ARFF file, which the format does not mark."""

import re

from fastig.io._columns import DEFAULT_COLUMN_NAMES, choose_only_candidate, normalize_column_name
from fastig.io._source import Source
from fastig.io.cells import parse_number

type Attribute = tuple[str, str | list[str]]  # a name, with a type or the nominal values

_MEKA_OPTION = re.compile(r"(?:^|[\s:])-C\s+(-?\d{1,9})(?![\w.])")
#: The names that Weka's text loader and its Reuters files use. No token has such a name.
_RESERVED_NAMES = {"@@class@@", "class-att"}


def find_meka_labels(source: Source, relation: str, attribute_count: int) -> list[int]:
    """MEKA's ``-C n`` in the relation name: the first ``n`` attributes, or the last ``-n``."""
    # Weka appends each filter with its own options, which can include -C.
    if not (option := _MEKA_OPTION.search(relation.partition("weka.")[0])):
        return []
    count = int(option[1])
    if abs(count) >= attribute_count:
        raise source.make_error(
            f"the relation name declares {abs(count):,} labels with -C, but there are only "
            f"{attribute_count:,} attributes"
        )
    indices = range(attribute_count)
    if count and source.label is None:
        position = "first" if count > 0 else "last"
        source.add_note(f"Chose the {position} {abs(count):,} attributes as labels, as -C declares")
    return list(indices[:count] if count >= 0 else indices[count:])


def choose_label(
    source: Source, relation: str, attributes: list[Attribute], free: list[int]
) -> int:
    """The index of the class among the ``free`` attributes, with a note."""
    names = [name for name, _ in attributes]
    return choose_only_candidate(
        source, names, "label", _find_candidates(relation, attributes, free)
    )


def _find_candidates(relation: str, attributes: list[Attribute], free: list[int]) -> list[int]:
    names = [normalize_column_name(name) for name, _ in attributes]
    # NumericToBinary adds this suffix to every attribute that it converts, and skips the class.
    domains = {
        index: kind
        for index in free
        if isinstance(kind := attributes[index][1], list)
        and not names[index].endswith("_binarized")
    }
    if len(domains) <= 1:
        return list(domains)
    if reserved := [index for index in domains if names[index] in _RESERVED_NAMES]:
        return reserved
    first, last = 0, len(attributes) - 1
    default_named = [index for index in domains if names[index] in DEFAULT_COLUMN_NAMES["label"]]
    non_binary = [index for index, domain in domains.items() if sorted(domain) != ["0", "1"]]
    if strings := [index for index, (_, kind) in enumerate(attributes) if kind == "STRING"]:
        # A nominal attribute before the text is as likely to be the class as the last one.
        is_last_plausible = last in domains and bool(non_binary) and min(domains) > strings[0]
        return default_named or ([last] if is_last_plausible else [])
    outermost = [index for index in default_named if index in (first, last)]
    if "StringToWordVector" not in relation and _are_both_ends_plausible(domains, last):
        return outermost
    if non_numeric := [index for index in domains if not is_numeric_domain(domains[index])]:
        return [last] if last in non_numeric else non_numeric
    # StringToWordVector appends the words to the other attributes, so "class" may be a word.
    _, has_words, later_filters = relation.rpartition("StringToWordVector")
    # AttributeSelection moves the class to the end, and Reorder is mostly used to do so.
    if has_words and not re.search("Reorder|AttributeSelection", later_filters):
        if last not in domains:
            return default_named
        return [first] if first in domains and (first in default_named or not default_named) else []
    if has_words and last in domains:
        return outermost or [last]
    return outermost or (non_binary if non_binary in ([first], [last]) else [])


def _are_both_ends_plausible(domains: dict[int, list[str]], last: int) -> bool:
    """Whether both ends are nominal, and neither has the values of a feature between them."""
    inner = [domain for index, domain in domains.items() if 0 < index < last]
    return all(
        index in domains and not (domains[index] in inner and is_numeric_domain(domains[index]))
        for index in (0, last)
    )


def is_numeric_domain(values: list[str]) -> bool:
    """Whether a nominal attribute can be a feature. A sparse row omits the first value as zero."""
    return parse_number(values[0]) == 0 and None not in map(parse_number, values)
