"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable

from jtrans.views.text import printable


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~$@#]", r"\\\g<0>", printable(words.replace("\n", " ")))


def code(name: str) -> str:
    """In a code span, a name mentions nobody and links to nothing."""
    ticks = fence(name, 1)
    space = " " * (len(ticks) > 1)
    return f"{ticks}{space}{printable(name)}{space}{ticks}" if name else ""


def fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", content))])


def prose(message: str) -> str:
    """A message, whose names stand between backticks."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", message)
    return "".join(code(part) if number % 2 else text(part) for number, part in enumerate(parts))
