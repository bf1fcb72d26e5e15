"""A table of features, for a terminal and for a notebook."""

import html
from decimal import MIN_EMIN, Context, Decimal
from typing import NamedTuple

from fastig._utils.formatting import measure_width

#: The feature and the class.
_LEFT_ALIGNED_COLUMNS = (1, 3)


class FeatureTable(NamedTuple):
    """Text whose control characters are escaped. The first row is the header."""

    title: str
    rows: list[list[str]]
    footer: str

    def to_text(self) -> str:
        """Aligned columns under the title."""
        widths = [max(map(measure_width, column)) for column in zip(*self.rows, strict=True)]

        def pad_cell(column: int, cell: str) -> str:
            spaces = " " * (widths[column] - measure_width(cell))
            return cell + spaces if column in _LEFT_ALIGNED_COLUMNS else spaces + cell

        lines = [
            "  ".join(pad_cell(*cell) for cell in enumerate(row)).rstrip() for row in self.rows
        ]
        return "\n".join([self.title, *lines, self.footer]).rstrip()

    def to_html(self) -> str:
        """A ``<table>`` in which names and labels are only text."""

        def format_row(tag: str, row: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"

        header, *body = self.rows
        # Without these classes a notebook would typeset the text between two dollar signs.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>{html.escape(self.title)}</caption>"
            f"<thead>{format_row('th', header)}</thead>"
            f"<tbody>{''.join(format_row('td', row) for row in body)}</tbody></table>"
            + (f"<p>{self.footer}</p>" if self.footer else "")
        )


def format_p_value(log_p: float) -> str:
    """Two significant digits, also for a p-value below the smallest float."""
    return f"{Decimal(log_p).exp(Context(prec=2, Emin=MIN_EMIN)):.2g}"
