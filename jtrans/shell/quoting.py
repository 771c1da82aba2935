"""Known text as shell words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias

Lines: TypeAlias = list[str]
"""Only the first line of an element may be indented: the rest can be a here-document or a quoted string."""

_BARE = re.compile(r"[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*")
_KEYWORDS = frozenset({"case", "do", "done", "elif", "else", "esac", "fi", "for", "if", "in", "then", "until", "while"})
_VARIABLE = re.compile(r"\$\w+", re.A)


def quote(text: str) -> str:
    """One word that stands for `text`."""
    if _BARE.fullmatch(text) and text not in _KEYWORDS:
        return text
    if "'" in text or "$" in text or "`" in text or text.endswith("\\"):
        escaped = escape(text)
        # Escapes tell readers and linters that a dollar is meant literally, until there are too many to read.
        if len(escaped) - len(text) <= 3 * text.count("'") + 4:
            return f'"{escaped}"'
    return "'" + text.replace("'", "'\\''") + "'"


def escape(text: str) -> str:
    """`text` for the inside of double quotes."""
    return re.sub(r'[\\"$`]', r"\\\g<0>", text)


def escape_document(text: str) -> str:
    """`text` for a here-document that expands variables."""
    return re.sub(r"[\\$`]", r"\\\g<0>", text)


def join(pieces: Iterable[str]) -> str:
    """Joins text and expansions, with braces around a name only where what follows would lengthen it."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and _VARIABLE.fullmatch(joined[-1]) and re.match(r"[\w\[]", piece):
            joined[-1] = f"${{{joined[-1][1:]}}}"
        joined.append(piece)
    return "".join(joined)


def delimiter(body: str, name: str = "EOF") -> str:
    """A here-document's delimiter with which no line of `body` starts."""
    while re.search(rf"^\s*{name}", body, re.M):
        name += "_"
    return name


def group(commands: Lines) -> str:
    """One command that runs each of `commands` while they succeed."""
    return commands[0] if len(commands) == 1 else f"{{ {' && '.join(commands)}; }}"
