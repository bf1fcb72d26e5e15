"""JSON Lines, Parquet, XLSX, directories and ARFF with a string attribute."""

import polars as pl
import pytest
import xlsxwriter

from fastig.io import read


def test_json_lines_with_missing_keys_and_mixed_types(write_file):
    lines = [
        '{"text": "a\u2028b", "label": 1}',
        "",
        '{"label": "1.0", "text": 7, "extra": {}}',
        '{"text": "c"}',
        '{"text": "d", "label": NaN}',
    ]
    data = read(write_file("\n".join(lines), "a.jsonl"))
    assert (data.texts, data.labels.tolist()) == (["a\u2028b", "7"], [1, 1])
    assert "Rows without a label, omitted: 2 (first at line 4)" in data.notes


@pytest.mark.parametrize(
    "line", ['{"text": "a",', "[1]", '{"a":' * 10**5, '{"text": ["a"], "label": 1}'], ids=range(4)
)
def test_malformed_json_reports_its_line(write_file, line):
    with pytest.raises(ValueError, match=r"a\.jsonl, line 2: "):
        read(write_file('{"text": "a", "label": 1}\n' + line, "a.jsonl"))


@pytest.mark.parametrize("format", ["ndjson", "parquet"])
def test_a_list_of_labels_is_multi_label(tmp_path, format):
    frame = pl.DataFrame({"text": list("abcd"), "labels": [["y", "x", "y"], [], None, ["y"]]})
    getattr(frame, f"write_{format}")(tmp_path / f"a.{format}")
    data = read(tmp_path / f"a.{format}")
    assert (data.texts, data.label_names.tolist()) == (["a", "b", "d"], ["x", "y"])
    assert data.labels.toarray().tolist() == [[True, True], [False, False], [False, True]]


def test_parquet_takes_paths_and_names_literally(tmp_path):
    name = 'it\'s "odd"; --'
    frame = pl.DataFrame({name: ["a", None, "c"], "y": [1.5, 2.0, float("nan")]})
    frame.write_parquet(tmp_path / "plain.parquet")
    frame.head(1).write_parquet(tmp_path / "a1.parquet")
    path = (tmp_path / "plain.parquet").rename(tmp_path / "a[1].parquet")
    data = read(path, text=name, label="y")
    assert (data.texts, data.labels.tolist()) == (["a", ""], [1.5, 2.0])


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.arff", "a.svm", "a.npz", "a.pdf"])
def test_a_file_of_another_format_is_rejected(write_file, name):
    with pytest.raises(ValueError, match=name):
        read(write_file("text,label\nsome words,a\n", name))


def test_the_longest_worksheet_is_the_default(tmp_path):
    path = tmp_path / "a.xlsx"
    sheets = {
        "About": [["text", "label"], ["one row", "x"]],
        "Data": [["Title"], ["Text", "Label"], ["v1.0", 5], [12, "5"], ["no label"], ["b", 4.5]],
    }
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 2, 1, row)
    data = read(path)
    assert (data.texts, data.labels.tolist()) == (["v1.0", "12", "b"], [5, 5, 4.5])
    assert data.notes[0].startswith("Read sheet 'Data' of 'About', 'Data'")
    assert "Rows without a label, omitted: 1 (row 7)" in data.notes
    assert read(path, sheet="About").texts == ["one row"]
    with pytest.raises(ValueError, match="sheet option to one of 'About', 'Data'"):
        read(path, sheet="Other")


def test_subdirectories_are_classes(write_file, tmp_path):
    write_file("café\r\nopen", "good/1.txt")
    write_file("très bien", "good/2.txt", "utf-16")
    write_file("poor", "bad/1")
    write_file(b"\0\1", "bad/.DS_Store")
    write_file("about", "README")
    write_file("an older draft", "good/1.txt~")
    write_file("[.ShellClassInfo]", "good/Desktop.ini")
    data = read(tmp_path)
    assert data.texts == ["poor", "café\nopen", "très bien"]
    assert data.labels.tolist() == ["bad", "good", "good"]
    assert "Files in no subdirectory, omitted: 1 ('README')" in data.notes


def test_train_and_test_directories_do_not_become_classes(write_file, tmp_path):
    write_file("fine", "train/good/1.txt")
    with pytest.raises(ValueError, match="good: expected a text file"):
        read(tmp_path)


def test_arff_texts(write_file):
    content = "@relation r\n@attribute c {a,b}\n@attribute t string\n@data\nb,'it\\'s\\nok'\n?,x\n"
    data = read(write_file(content, "a.arff"))
    assert (data.texts, data.labels.tolist()) == (["it's\nok"], ["b"])
    assert "Rows without a label, omitted: 1 (line 6)" in data.notes


def test_json_with_too_many_keys_is_rejected(write_file):
    with pytest.raises(ValueError, match="1,001 distinct keys exceed the limit"):
        read(write_file("".join(f'{{"word{n}": 1}}\n' for n in range(1001)), "counts.jsonl"))


def test_a_json_array_is_named_as_the_cause(write_file):
    with pytest.raises(ValueError, match=r"line 1: .*not an array"):
        read(write_file('[{"text": "a", "label": 1},\n{"text": "b", "label": 2}]', "a.json"))


@pytest.mark.parametrize(("rows", "text"), [(10_000, "a b " * 1000), (5_000_000, "")], ids=range(2))
def test_a_parquet_decompression_bomb_is_rejected(tmp_path, rows, text):
    frame = pl.select(text=pl.repeat(text, rows), label=1)
    frame.write_parquet(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="decompressed size exceeds the limit"):
        read(tmp_path / "a.parquet")


def test_an_empty_worksheet_and_a_cell_in_the_last_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet("Empty")
        sheet = workbook.add_worksheet()
        for index, row in ((0, ["text", "label"]), (1, ["a", 0]), (1_048_575, ["stray"])):
            sheet.write_row(index, 0, row)
    assert "Rows without a label, omitted: 1 (row 1048576)" in read(tmp_path / "a.xlsx").notes
    with pytest.raises(ValueError, match="is empty"):
        read(tmp_path / "a.xlsx", sheet="Empty")


@pytest.mark.parametrize("flags", [[[1, 0, 0], [0, 1, 1]], [[True, False], [False, True]]])
def test_lists_of_flags_are_rejected(tmp_path, flags):
    frame = pl.DataFrame({"text": ["a", "b"], "label": flags})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    for name in ("a.parquet", "a.jsonl"):
        with pytest.raises(ValueError, match="1: the label is a list of flags"):
            read(tmp_path / name, text="text", label="label")


def test_nested_parquet_columns(tmp_path):
    columns = {
        "text": ["a", "b"],
        "record": [{"en": "a"}, {"en": "b"}],
        "numbers": [[0.0, float("nan")], [0.0, 1.0]],
        "bytes": [["é".encode()], [b"z"]],
    }
    pl.DataFrame(columns).write_parquet(path := tmp_path / "a.parquet")
    assert read(path, text="text", label="numbers").label_names.tolist() == [0, 1]
    assert read(path, text="text", label="bytes").label_names.tolist() == ["z", "é"]
    with pytest.raises(ValueError, match="'record' holds records"):
        read(path, text="record", label="numbers")
    with pytest.raises(ValueError, match="directory holds Parquet files"):
        read(tmp_path)
