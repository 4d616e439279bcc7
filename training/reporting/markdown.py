"""Markdown tables, for the results page and the benchmarks."""

from collections.abc import Iterable

from tabulate import tabulate


def format_markdown_table(headers: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Return a GitHub table that ends in a newline. Cells are printed with `str`, unrounded."""

    def format_cells(cells: Iterable[object]) -> list[str]:
        return [str(cell).replace("|", "\\|") for cell in cells]

    cells = [format_cells(row) for row in rows]
    return tabulate(cells, format_cells(headers), "github", disable_numparse=True) + "\n"
