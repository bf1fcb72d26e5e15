"""A damaged Counts file is a ValueError at load."""

import io
import json
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

import fastig

TEXTS = ["good food", "good", "bad food here", "bad", "good tea", "bad tea too"]
LABELS = ["a", "a", "b", "b", "a", "b"]


@pytest.fixture
def path(tmp_path):
    fastig.count(TEXTS, LABELS, strata=fastig.LengthBins([2])).save(tmp_path / "table.counts")
    return tmp_path / "table.counts"


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    """Write an archive whose checksums are valid."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def encode_array(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def try_load(path):
    """The ranking of the table at ``path``, or None if it is rejected with a clear error."""
    try:
        counts = fastig.Counts.load(path)
    except ValueError as error:
        message = str(error)
    else:
        return repr(counts), repr(counts.strata), repr(fastig.rank(counts))
    assert message.startswith(str(path))
    return None


def test_changed_bytes_are_rejected_or_change_nothing(path):
    original, expected, rng = path.read_bytes(), try_load(path), np.random.default_rng(0)
    results = set()
    for index in rng.integers(len(original), size=600):
        changed = original[:index] + rng.bytes(2)
        for content in (changed, changed + original[index + 2 :]):
            path.write_bytes(content)
            results.add(try_load(path))
    assert results == {None, expected}


def test_invalid_arrays_with_valid_checksums_are_rejected(path):
    members = read_members(path)
    for name, content in members.items():
        array = np.load(io.BytesIO(content))
        arrays = [array[:-1], array[None], array.astype(str), array - 1000.5, array * np.nan]
        for changed in [*map(encode_array, arrays), content.replace(b"}", b"(", 1), content[:-1]]:
            write_members(path, members | {name: changed})
            assert try_load(path) is None, name


def list_mutations(value):
    """Copies of the JSON ``value`` in which one node is replaced."""
    yield from (None, -1, 2**70, "x", [], [[]], ["a", "a"], [None, 1], {"x": 1}, float("nan"))
    if isinstance(value, dict):
        for key in value:
            yield from (value | {key: changed} for changed in list_mutations(value[key]))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in list_mutations(value[0]))


def test_a_changed_header_is_rejected_or_gives_a_usable_table(path):
    members = read_members(path)
    for header in list_mutations(json.loads(np.load(path)["header"].tobytes())):
        encoded = encode_array(np.frombuffer(json.dumps(header).encode(), np.uint8))
        write_members(path, members | {"header.npy": encoded})
        if try_load(path) is not None:
            fastig.Counts.load(path).save(path)
            assert try_load(path) is not None


@pytest.mark.parametrize("field", ["shape", "member size"])
def test_a_huge_declared_size_allocates_nothing(path, field):
    if field == "shape":
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
        np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
        write_members(path, read_members(path) | {"values.npy": stream.getvalue()})
    else:
        content = bytearray(path.read_bytes())
        struct.pack_into("<II", content, content.index(b"PK\x01\x02") + 20, 10**9, 10**9)
        path.write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"table\.counts .* damaged"):
            fastig.Counts.load(path)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()
