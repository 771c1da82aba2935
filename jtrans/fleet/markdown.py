"""An audit as Markdown, for an issue or a wiki."""

from __future__ import annotations

import re
from collections.abc import Iterable

from jtrans.fleet import tables
from jtrans.fleet.model import Audit


def render(audit: Audit) -> str:
    lines = ["# Jenkins migration audit", "", f"{tables.headline(audit)}."]
    for table in tables.all_tables(audit):
        lines += ["", f"## {table.title}", "", *([table.explanation, ""] if table.explanation else [])]
        lines.append(_row(column.title for column in table.columns))
        lines.append(_row("---:" if column.kind == "number" else "---" for column in table.columns))
        lines += [_row(map(_cell, row, table.columns)) for row in table.rows]
    return "".join(f"{line}\n" for line in lines)


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _cell(text: str, column: tables.Column) -> str:
    if column.kind == "name":
        return _code(text)
    pieces = enumerate(re.split(r"(?<!`)`([^`]+)`(?!`)", text))
    return "".join(
        _code(piece) if odd % 2 else re.sub(r"[\\`*_\[\]<>&~$@#]", r"\\\g<0>", piece) for odd, piece in pieces
    )


def _code(text: str) -> str:
    """In a code span, a name mentions nobody and links to nothing."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " * (len(fence) > 1)
    return f"{fence}{space}{text}{space}{fence}" if text else ""
