"""Feeds the tokens to lark's parser, which builds the tree as it goes."""

from contextvars import ContextVar
from functools import cache
from typing import Any

import lark

from jtrans.decoding import UNREADABLE, unreadable
from jtrans.groovy import context, grammar
from jtrans.groovy.ast import Script
from jtrans.groovy.build.definitions import Builder
from jtrans.groovy.causes import explain
from jtrans.groovy.limits import MAX_TREE_DEPTH
from jtrans.groovy.problems import OverLimit, Problem
from jtrans.groovy.scanner import scan
from jtrans.groovy.source import line_at, normalize
from jtrans.groovy.tokens import END, Token
from jtrans.span import Span

_builder: ContextVar[Builder] = ContextVar("builder")
"""That of the file which this thread is parsing. All threads share one lark parser, and so its transformer."""


def parse(text: str, file: str) -> Script:
    """The tree of a Groovy script. Raises `InputError`, `ParseError` or `LimitError`."""
    text = normalize(text, file)
    if UNREADABLE.search(text):
        _refuse_unreadable_code(text, file)
    try:
        tokens, comments = scan(text, file)
        context.prepare(tokens)
        script = _build(tokens, Builder(text, file, comments))
        _check_depth(script)
    except Problem as problem:
        raise problem.to_error(line_at(text, problem.span.line)) from None
    return script


def _refuse_unreadable_code(text: str, file: str) -> None:
    """Bytes that are not UTF-8 do no harm in a comment. Elsewhere they may also be why the text cannot be scanned."""
    try:
        lines = [token.span.line for token in scan(text, file)[0] if UNREADABLE.search(str(token.value))]
    except Problem as problem:
        lines = [problem.span.line]
    if lines:
        raise unreadable(text, file, sum(len(line) + 1 for line in text.split("\n")[: lines[0] - 1]))


class _CallBuilder(lark.Transformer[lark.Token, Script]):
    def __default__(self, data: str, children: list[Any], meta: object) -> Any:
        values = [child.value if type(child) is lark.Token else child for child in children]
        return getattr(_builder.get(), data)(*values)


@cache
def _lark() -> tuple[lark.Lark, dict[str, str]]:
    """The parser, and the name that it has given to each keyword and operator."""
    parser = grammar.load(_CallBuilder())
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


class _Parser:
    """A parse under way. It contains the kinds of token that can come next."""

    def __init__(self) -> None:
        parser, self._names = _lark()
        self._interactive = parser.parse_interactive("")

    def __contains__(self, kind: Any) -> bool:
        return self._names.get(kind, kind) in self._interactive.choices()  # type: ignore[no-untyped-call]

    def feed(self, token: Token) -> Any:
        """The tree, after the last token."""
        carrier = lark.Token(self._names.get(token.kind, token.kind), "")
        carrier.value = token
        return self._interactive.feed_token(carrier)


def _build(scanned: list[Token], builder: Builder) -> Script:
    parser, tokens, index = _Parser(), scanned.copy(), 0
    before = _builder.set(builder)
    try:
        while True:
            index = context.settle(tokens, index, parser)
            try:
                script: Script = parser.feed(tokens[index])
            except lark.UnexpectedToken:
                if (retry := context.second_reading(tokens, index, parser)) is None:
                    raise explain(scanned, index + (tokens[index].kind == "COMMAND"), parser, builder.text) from None
                index = retry
            else:
                if tokens[index].kind == END:
                    return script
                index += 1
    finally:
        _builder.reset(before)


def _check_depth(script: Script) -> None:
    """Later passes recurse over the tree, and a long chain of operators is deep without any brackets."""
    level: list[Any] = [script]
    for _ in range(MAX_TREE_DEPTH):
        level = [child for node in level for child in node if isinstance(child, tuple) and type(child) is not Span]
        if not level:
            return
    while not hasattr(level[0], "span"):
        level = [child for node in level for child in node if isinstance(child, tuple)] or [script]
    span = level[0].span
    raise OverLimit(
        Span.point(span.file, span.line, span.column),
        f"the code here is nested or chained more than {MAX_TREE_DEPTH} levels deep",
        "split it into several statements",
    )
