import pytest

from fastig.io import read

SHOP = "Id;Review;Stars;Product\n" + "".join(
    f"{row};review number {row};{row % 3};item {row % 2}\n" for row in range(12)
)


def read_labels(write_file, labels):
    rows = "".join(f"some words;{label}\n" for label in labels)
    return read(write_file("text;label\n" + rows), separator=";")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["5", "5.0", " +5 ", "-1", "1e1"], [5, 5, 5, -1, 10]),
        (["4,5", "4.5", "0", "0.125"], [4.5, 4.5, 0.0, 0.125]),
        ([str(2**53), str(2**53 + 1)], [2**53, 2**53 + 1]),
        (["cafe\u0301 ", "café"], ["café", "café"]),
        (["01", "1"], None),
        (["1,000", "1"], None),
        (["1.000", "1"], None),
        (["NA", "null", "nan", "1"], None),
        (["0.1", "0.10000000000000000001"], None),
        (["1" * 25, "1" * 24 + "2"], None),
    ],
)
def test_labels_are_numeric_only_if_all_are_unambiguous_numbers(write_file, labels, expected):
    actual = read_labels(write_file, labels).labels.tolist()
    assert list(map(repr, actual)) == list(map(repr, expected or labels))


@pytest.mark.parametrize(
    ("labels", "note"),
    [
        (["1", "1", "2", "2", "n/a"], "The labels are text, as 'n/a' (line 6) is not a number"),
        (["a", "a", "Total"], "Classes of a single row, such as 'Total': 1 (line 4)"),
        (["ham", "ham", "Ham", "Ham"], "'ham' and 'Ham' are different classes"),
    ],
)
def test_suspicious_labels_add_a_note(write_file, labels, note):
    assert note in read_labels(write_file, labels).notes


def test_the_only_plausible_column_is_chosen_with_a_note(write_file):
    data = read(write_file(SHOP), group="product")
    assert data.columns == {"text": "Review", "label": "Stars", "group": "Product"}
    assert data.notes == ["Chose column 'Review' as the text", "Chose column 'Stars' as the label"]
    assert data.groups.tolist() == ["item 0", "item 1"] * 6


def test_groups_stay_with_their_rows(write_file):
    data = read(write_file("text,label,g\na,x,1\nb,,2\nc,y,3\n"), group="g")
    assert (data.X, data.groups.tolist()) == (["a", "c"], ["1", "3"])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SHOP, {}, "set the label option to one of 'Id', 'Review', 'Stars', 'Product'"),
        (SHOP, {"label": "Rating"}, "no column 'Rating'; the columns are 'Id', "),
        (SHOP, {"text": "Review", "label": "review"}, "different columns"),
        (SHOP.replace("Product", "Stars"), {"label": "Stars"}, "columns 3 and 4 share"),
        (SHOP + "12;more words;1;\n", {"group": "Product"}, "line 14: the group column is blank"),
        ("text,label\na,\nb,\n", {}, "no row has a label"),
    ],
    ids=range(6),
)
def test_invalid_columns_are_rejected(write_file, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(write_file(content), **options)
