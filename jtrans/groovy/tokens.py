"""Tokens, whose kinds are the grammar's terminals."""

from typing import Any, NamedTuple

from jtrans.span import Span


class Token(NamedTuple):
    kind: str
    """A terminal's name, or the text of an operator or keyword."""
    value: Any
    """A literal's value; otherwise the text."""
    span: Span


END = "$END"
NEWLINE = "NEWLINE"
"""A line end, until the context has made it a `SEP` or dropped it."""

CONSTANTS = {"true": True, "false": False, "null": None}
PRIMITIVES = frozenset(["boolean", "byte", "char", "double", "float", "int", "long", "short", "void"])

_STATEMENT_WORDS = """as assert break case catch continue default else extends finally for if implements import in
    instanceof new package return switch synchronized throw throws try while"""
_MODIFIERS = "abstract def final native private protected public static strictfp threadsafe transient volatile"
KEYWORDS = (
    {word: word for word in _STATEMENT_WORDS.split()}
    | dict.fromkeys(_MODIFIERS.split(), "MODIFIER")
    | dict.fromkeys(("class", "enum", "interface", "trait"), "CLASS_KEYWORD")
    | dict.fromkeys(("const", "do", "goto"), "RESERVED")
    | dict.fromkeys(CONSTANTS, "CONSTANT")
)

DOTS = frozenset((".", "?.", "*.", ".@", ".&"))
OPERAND_STARTS = frozenset(("NAME", "NUMBER", "STRING", "STRING_START", "CONSTANT", "new", "!", "~"))
"""The tokens that can only start an operand; `(`, `[`, `{` and signs can also continue one."""


def join(first: Span, last: Span) -> Span:
    return Span(first.file, first.line, first.column, last.end_line, last.end_column)
