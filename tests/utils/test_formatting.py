"""Users' text is shown as text, aligned, and cannot control the terminal."""

import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import fastig
from fastig._utils.formatting import (
    escape_control_characters,
    measure_width,
    quote_text,
    truncate_text,
)

PERSIAN = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
WIDTHS = {
    PERSIAN: 7,
    FAMILY: 2,
    "\U0001f3f3\ufe0f\u200d\U0001f308": 2,  # rainbow flag
    "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f": 2,  # Scotland
    "\U0001f469\U0001f3fd\u200d\U0001f4bb": 2,  # with a skin tone
    "\U0001f1ee\U0001f1f7\U0001f1ef\U0001f1f5": 4,  # two pairs of regional indicators
    "\u2764\ufe0f": 2,
    "\u2764": 1,
    "1\ufe0f\u20e3": 2,
    "\u304b\u3099": 2,
    "\u1112\u1161\u11ab": 2,
    "cafe\u0301": 4,
}


@pytest.mark.parametrize(("text", "width"), WIDTHS.items())
def test_joined_text_is_kept_and_measured(text, width):
    assert escape_control_characters(f"{text}\n") == f"{text}\\n"
    assert quote_text(text) == f"'{text}'"
    assert measure_width(text) == cell_len(text) == width


def test_all_other_control_and_format_characters_are_escaped():
    characters = map(chr, range(sys.maxunicode + 1))
    controls = {c for c in characters if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
    assert {c for c in controls if c in escape_control_characters(f"a{c}b")} == {"\u200c", "\u200d"}


@pytest.mark.parametrize("text", ["\u200c", "a \u200d b", "a\U000e0068\U000e0069\U000e007f"])
def test_format_characters_outside_a_sequence_are_escaped(text):
    assert escape_control_characters(text) == repr(text)[1:-1]


@given(st.text("a'\"\\\n\x1b\u202e\xe9"))
def test_quoting_equals_repr_without_joiners(text):
    assert quote_text(text) == repr(text)


@pytest.mark.parametrize("max_length", range(3, 15))
def test_truncation_keeps_entire_emoji(max_length):
    assert truncate_text(FAMILY * 3, max_length) == FAMILY * ((max_length - 3) // 5) + "..."


def test_a_ranking_is_aligned():
    X = [[1] * len(WIDTHS), [0] * len(WIDTHS)]
    ranking = fastig.rank(X, [PERSIAN, FAMILY], names=list(WIDTHS))
    rows = repr(ranking).splitlines()[1:]
    assert len({cell_len(row) for row in rows}) == 1
    for page in ("".join(rows), ranking._repr_html_()):
        assert all(text in page for text in WIDTHS)
