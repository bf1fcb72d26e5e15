import csv
import gzip
import io
import random
import subprocess
import sys

import pytest

from fastig import ParameterError
from fastig.io import _limits, read

TEXTS = [
    "Lovely room, great view",
    'The café was "closed" all week; très décevant',
    "first line\nsecond line",
    "It's a naïve crème brûlée, déjà vu",
    "NA",
    "C:\\new folder",
]
STARS = [5, 1, 1, 5, 3, 3]
ROWS = [("Review", "Stars"), *zip(TEXTS, STARS, strict=True)]


def format_csv(rows=ROWS, **dialect):
    output = io.StringIO()
    csv.writer(output, lineterminator="\n", **dialect).writerows(rows)
    return output.getvalue()


CLEAN = format_csv()
VARIANTS = {
    "clean": CLEAN,
    "semicolons": format_csv(delimiter=";"),
    "tabs": format_csv(delimiter="\t"),
    "bars": format_csv(delimiter="|"),
    "all quoted": format_csv(quoting=csv.QUOTE_ALL),
    "single quotes": format_csv(quoting=csv.QUOTE_ALL, quotechar="'"),
    "backslashes": format_csv(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("\nNA", "\n\n  \n,\nNA") + ",,\n\n",
    "title": "Export, March\nBy the front desk\n\n" + format_csv(delimiter=";"),
    "sep line": "sep=:\n" + format_csv(delimiter=":"),
    "header case": CLEAN.replace("Review,Stars", " REVIEW , stars "),
    "repeated header": format_csv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
@pytest.mark.parametrize("options", [{}, {"text": "Review", "label": "Stars"}])
def test_every_dialect_and_encoding_gives_the_same_rows(write_file, content, options):
    data = read(write_file(content), **options)
    assert (data.texts, data.labels.tolist()) == (TEXTS, STARS)


def test_omitted_rows_add_notes(write_file):
    path = write_file("A title\ntext,label\na b,x\nc d,\ntext,label\n,x\ne f, \n")
    assert read(path, text="text", label="label").notes == [
        "Rows above the table, omitted: 1 (line 1)",
        "Repeats of the header, omitted: 1 (line 5)",
        "Rows without a label, omitted: 2 (first at line 4)",
        "Rows with a blank text, kept: 1 (line 6)",
    ]


@pytest.mark.parametrize("options", [{}, {"text": 2, "label": 1}, {"text": "2", "label": "1"}])
@pytest.mark.parametrize("labels", [["ham", "spam"], ["2", "1"]])
def test_a_file_without_a_header_keeps_its_first_row(write_file, labels, options):
    rows = list(zip(labels * 3, TEXTS, strict=True))
    data = read(write_file(format_csv(rows, delimiter="\t")), **options)
    assert list(zip(data.written_labels, data.texts, strict=True)) == rows


@pytest.mark.parametrize(
    ("header", "options"), [(("0", "1"), {"text": "0", "label": "1"}), (("0", "1"), {})]
)
def test_a_header_of_numbers_is_a_header(write_file, header, options):
    assert read(write_file(format_csv([header, *ROWS[1:]])), **options).texts == TEXTS


@pytest.mark.parametrize(
    ("separator", "field", "text"),
    [(",", '"late, and ""quoted"""', 'late, and "quoted"'), ("\t", '"odd" one', '"odd" one')],
)
def test_quotes_that_first_appear_late(write_file, separator, field, text):
    rows = [f"text{separator}label", *[f"plain words{separator}a"] * 5000, f"{field}{separator}b"]
    assert read(write_file("\n".join(rows))).texts[-1] == text


def test_removing_quotes_from_tsv_adds_a_note(write_file):
    data = read(write_file('text\tlabel\nplain words\ta\n"a whole quotation"\ta\n'))
    assert data.texts[1] == "a whole quotation"
    assert 'Read " as the quote; the quote option overrides it' in data.notes


def test_an_accent_that_first_appears_late(write_file):
    assert (
        read(write_file("text,label\n" + "plain words,a\n" * 30_000 + "café,b")).texts[-1] == "café"
    )


@pytest.mark.parametrize("text", ["word, " * 50_000, "a NUL\0" + " and more" * 20])
def test_unusual_fields(write_file, text):
    limit = csv.field_size_limit()
    assert read(write_file(format_csv([*ROWS, (text, 1)]))).texts == [*TEXTS, text]
    assert csv.field_size_limit() == limit


def test_options_override_detection(write_file):
    path = write_file('text~label\n"да"~a\n"нет"~b\n', encoding="cp866")
    assert read(path, encoding="cp866", separator="~", quote="").texts == ['"да"', '"нет"']
    assert read(path, encoding="cp866", separator="~", quote='"').texts == ["да", "нет"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "one, two,5\n", {}, "line 9: expected 2 fields.*found 3.*separator"),
        (CLEAN + "one\n", {}, "line 9: expected 2 fields.*found 1"),
        (CLEAN + '"open,5\nmore,1\n', {"quote": '"'}, "line 9: a quoted field.*quote option"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "line 3: .*not valid utf-8.*encoding"),
        (bytes(range(256)), {}, "no text encoding was detected"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "truncated"),
        ("", {}, "empty"),
        ("text,label\n", {}, "no rows"),
        ('{"text": "a b", "label": 1}\n', {}, "format option to 'jsonl'"),
        (CLEAN, {"sheet": "One"}, "sheet option does not apply"),
    ],
    ids=range(10),
)
def test_errors_name_the_file_and_the_cause(write_file, content, options, message):
    with pytest.raises(ValueError, match=rf"data\.csv.*{message}") as caught:
        read(write_file(content), **options)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    "options", [{"separator": ";;"}, {"quote": "''"}, {"encoding": "hex"}, {"format": "cvs"}]
)
def test_invalid_dialect_options_raise_parameter_error(write_file, options):
    with pytest.raises(ParameterError, match=next(iter(options))) as caught:
        read(write_file(CLEAN), **options)
    assert {caught.value.parameter: caught.value.value} == options


def test_field_length_and_decompressed_size_are_limited(write_file, monkeypatch):
    monkeypatch.setattr(_limits, "MAX_FIELD_LENGTH", 30)
    monkeypatch.setattr(_limits, "MAX_DECOMPRESSED_BYTES", 1000)
    with pytest.raises(ValueError, match="line 3: a field is longer than the limit of 30"):
        read(write_file(CLEAN))
    with pytest.raises(ValueError, match="decompressed size exceeds the limit"):
        read(write_file(gzip.compress(b"a" * 10**6)))


def test_standard_input_is_read_without_dataframe_imports():
    script = (
        "import sys, fastig.io; print(len(fastig.io.read('-')), "
        "*{'duckdb', 'pandas', 'pyarrow', 'sklearn'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=CLEAN.encode())
    assert output.split() == [b"6"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("lines", [40, 4000])
def test_texts_of_many_lines(write_file, separator, lines):
    texts = [f'Dear "{name}",\n' + "one clause, and another\n" * lines for name in "abcdef"]
    rows = [ROWS[0], *zip(texts, STARS, strict=True)]
    assert read(write_file(format_csv(rows, delimiter=separator))).texts == texts


def test_an_unconfirmed_header_adds_a_note(write_file):
    data = read(write_file("so rare,odd\n" + "a b,x\nc d,y\n" * 2), text=1, label=2)
    assert (len(data), data.notes) == (4, ["Read line 1 as the header"])


@pytest.mark.parametrize("separator", ",;\t")
def test_standard_files_round_trip(write_file, separator):
    tokens = ["\\", '\\"', '"', "'", "''", ",", ";", "|", "\\n", "\n", "\\\\", *[" word"] * 6]
    generator = random.Random(0)
    for _ in range(60):
        texts = [
            "".join(generator.choices(tokens, k=generator.randint(1, 6))).strip() or "a"
            for _ in range(generator.randint(1, 8))
        ]
        rows = [("text", "label"), *((text, 1) for text in texts)]
        assert read(write_file(format_csv(rows, delimiter=separator))).texts == texts


def test_a_backslash_that_escapes_nothing_is_kept(write_file):
    content = 'text,label\n"a \\"big\\", red one",1\n"in C:\\temp, \\"too\\"",2\n'
    assert read(write_file(content)).texts == ['a "big", red one', 'in C:\\temp, "too"']


def test_a_tsv_without_quoting_keeps_backslashes_and_quotes(write_file):
    texts = ['say \\"hi\\" now', "one\\ntwo", '"open and \\"more', ":\\", "plain words"]
    content = "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts)
    assert read(write_file(content, "a.tsv")).texts == texts
