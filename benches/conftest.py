from timing import TABLES


def pytest_terminal_summary(terminalreporter):
    """Print each table as Markdown."""
    for title, rows in TABLES.items():
        headings = list(dict.fromkeys(heading for row in rows for heading in row))
        cells = [headings, *([str(row.get(heading, "")) for heading in headings] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        terminalreporter.section(title)
        for line in cells:
            padded = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
            terminalreporter.line(f"| {' | '.join(padded)} |")
