"""Runs the LALR tables over the tokens, building the tree as it goes."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jtrans.groovy import context, tables
from jtrans.groovy.ast import Script
from jtrans.groovy.build.definitions import Builder
from jtrans.groovy.limits import MAX_TREE_DEPTH
from jtrans.groovy.problems import OverLimit, Problem
from jtrans.groovy.scanner import scan
from jtrans.groovy.source import line_at, normalize
from jtrans.groovy.tokens import END, NEWLINE, Token
from jtrans.span import Span


def parse(text: str, file: str) -> Script:
    """The tree of a Groovy script. Raises `InputError`, `ParseError` or `LimitError`."""
    text = normalize(text, file)
    try:
        tokens, comments = scan(text, file)
        context.prepare(tokens)
        script = _machine().run(tokens, Builder(text, file, comments))
        _check_depth(script)
    except Problem as problem:
        raise problem.to_error(line_at(text, problem.span.line)) from None
    return script


class _Machine:
    def __init__(self, table: tables.Tables) -> None:
        self.rows, self.start, self.end = table.states, table.start, table.end
        self.rules: list[tuple[str, int, Callable[..., Any] | None]] = [
            (symbol, length, getattr(Builder, alias) if alias else None) for symbol, length, alias in table.rules
        ]
        self.shortcuts: dict[tuple[int, int, str], int] = {}

    def run(self, scanned: list[Token], builder: Builder) -> Script:
        rows, rules, shortcuts = self.rows, self.rules, self.shortcuts
        tokens = scanned.copy()
        state = self.start
        states = [state]
        values: list[Any] = []
        index = 0
        while True:
            row = rows[state]
            kind = tokens[index][0]
            if kind == NEWLINE:
                if context.line_end(tokens, index, row) > index:
                    index += 1
                    continue
            else:
                if "TYPE" in row:
                    index = context.where_type_fits(tokens, index, row)
                    kind = tokens[index][0]
                if kind == "{" or kind == "(":
                    index = context.bracket(tokens, index, row)
            token = tokens[index]
            kind = token[0]

            action = row.get(kind)
            while action is not None and action < 0:
                symbol, length, build = rules[~action]
                if build is None:
                    key = states[-2], state, kind
                    state = states[-1] = shortcuts.get(key) or self.pass_on(*key)
                else:
                    if length == 1:
                        values[-1] = build(builder, values[-1])
                        state = states[-1] = rows[states[-2]][symbol]
                    elif length:
                        values[-length:] = (build(builder, *values[-length:]),)
                        state = rows[states[-length - 1]][symbol]
                        states[-length:] = (state,)
                    else:
                        values.append(build(builder))
                        state = rows[state][symbol]
                        states.append(state)
                    if state == self.end and kind == END:
                        script: Script = values[0]
                        return script
                action = rows[state].get(kind)

            if action is not None:
                state = action
                states.append(state)
                values.append(token)
                index += 1
            elif (retry := context.second_reading(tokens, index, rows[state])) is not None:
                index = retry
            else:
                from jtrans.groovy.causes import explain

                raise explain(scanned, index + (kind == "COMMAND"), rows[state], builder.text)

    def pass_on(self, below: int, state: int, kind: str) -> int:
        """The state after a run of rules that only pass a value on: a name climbs twenty to become a statement."""
        key = below, state, kind
        while (action := self.rows[state].get(kind, 0)) < 0 and self.rules[~action][2] is None:
            state = self.rows[below][self.rules[~action][0]]
        self.shortcuts[key] = state
        return state


@cache
def _machine() -> _Machine:
    return _Machine(tables.load())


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
