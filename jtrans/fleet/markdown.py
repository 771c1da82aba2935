"""An audit as Markdown, for an issue or a wiki."""

from __future__ import annotations

from jtrans.fleet import tables
from jtrans.fleet.model import Inventory
from jtrans.views.markdown import code, prose, row


def render(audit: Inventory) -> str:
    lines = ["# Jenkins migration audit", "", f"{tables.headline(audit)}."]
    for table in tables.all_tables(audit):
        lines += ["", f"## {table.title}", "", *([table.explanation, ""] if table.explanation else [])]
        lines.append(row(column.title for column in table.columns))
        lines.append(row("---:" if column.kind == "number" else "---" for column in table.columns))
        lines += [row(map(_cell, cells, table.columns)) for cells in table.rows]
    return "".join(f"{line}\n" for line in lines)


def _cell(text: str, column: tables.Column) -> str:
    return code(text) if column.kind == "name" else prose(text)
