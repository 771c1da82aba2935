"""An audit for the terminal."""

from __future__ import annotations

from io import StringIO

from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from jtrans.fleet import tables
from jtrans.fleet.model import Inventory

_STYLES = {"complete": "green", "partial": "yellow", "failed": "bold red"}
_MOST_ROWS = 20
_UNLIMITED = 100_000


def render(audit: Inventory, width: int | None, colour: bool) -> str:
    """With no `width`, as for a pipe, each row is one line and none is left out."""
    output = StringIO()
    console = Console(
        file=output, width=width or _UNLIMITED, height=25, force_terminal=colour, no_color=False,
        color_system="standard" if colour else None, legacy_windows=False, force_jupyter=False,
    )  # fmt: skip
    for table in tables.all_tables(audit):
        shown = table.rows[:_MOST_ROWS] if width and table.title != "Pipelines" else table.rows
        console.print(Text(table.title, "bold underline"))
        if table.explanation:
            console.print(Text(table.explanation, "dim"))
        console.print(_grid(table, shown))
        if left_out := len(table.rows) - len(shown):
            console.print(Text(f"... and {left_out} more; a pipe or --report gets them all", "dim"))
        console.print()
    console.print(Text(tables.headline(audit), "bold"))
    return "".join(f"{line.rstrip()}\n" for line in output.getvalue().split("\n")[:-1])


def _grid(table: tables.AuditTable, rows: list[list[str]]) -> Table:
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for column in table.columns:
        justify: JustifyMethod = "right" if column.kind == "number" else "left"
        grid.add_column(column.title, justify=justify, overflow="fold", no_wrap=column.kind in ("number", "status"))
    for row in rows:
        cells = zip(row, table.columns, strict=True)
        grid.add_row(*(Text(cell, _STYLES.get(cell, "") if column.kind == "status" else "") for cell, column in cells))
    return grid
