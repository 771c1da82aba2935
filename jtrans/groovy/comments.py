"""Finds the statement that each comment is about."""

from typing import NamedTuple

from jtrans.decoding import UNREADABLE
from jtrans.groovy.tokens import NEWLINE, Token
from jtrans.span import Span

Comments = dict[tuple[int, int], tuple[str, ...]]
"""Lines of comment, by the line and column of the token that they go with."""


class Comment(NamedTuple):
    text: str
    span: Span
    following: int
    """The index of the next token."""


def attach(comments: list[Comment], tokens: list[Token]) -> Comments:
    """A comment after code goes with the first token of that line; any other with the token just below it."""
    found: dict[int, list[list[str]]] = {}
    top_lines: dict[int, int] = {}
    first_on_line: dict[int, int] = {}
    for text, span, index in reversed(comments):
        if index and tokens[index - 1].kind != NEWLINE and tokens[index - 1].span.end_line == span.line:
            if span.line not in first_on_line:
                first_on_line[span.line] = _first_on_line(tokens, index - 1)
            index = first_on_line[span.line]
        elif span.end_line + 1 >= top_lines.get(index, tokens[index].span.line):
            top_lines[index] = span.line
        else:
            continue
        found.setdefault(index, []).append(_lines(text))
    return {
        tokens[index].span[1:3]: tuple(line for lines in reversed(texts) for line in lines)
        for index, texts in found.items()
    }


def _first_on_line(tokens: list[Token], index: int) -> int:
    """Strings that span lines count as one line."""
    while index and tokens[index - 1].kind != NEWLINE and tokens[index - 1].span.end_line == tokens[index].span.line:
        index -= 1
    return index


def _lines(comment: str) -> list[str]:
    if comment.startswith("//"):
        lines = [comment.lstrip("/").strip()]
    else:
        lines = [line.strip().lstrip("*").strip() for line in comment[2:-2].rstrip("*").split("\n")]
    return [line for line in lines if line and not UNREADABLE.search(line)]
