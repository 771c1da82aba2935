"""Builds statements and closures."""

from typing import Any, NamedTuple

from jtrans.groovy import ast
from jtrans.groovy.ast import Block, Closure, Expr, ExprStatement, Parameter, Statement
from jtrans.groovy.build.expressions import ExpressionBuilder
from jtrans.groovy.problems import Problem
from jtrans.groovy.tokens import Token, join
from jtrans.span import Span

_MISPLACED = {ast.Method: "a method", ast.Class: "a class", ast.Import: "an import", Token: "`package`"}


class Body(NamedTuple):
    statements: Block
    span: Span


def flatten(items: list[Any]) -> list[Any]:
    """One declaration of several variables is a list."""
    return [part for item in items for part in (item if type(item) is list else (item,))]


def to_block(items: list[Any]) -> Block:
    items = flatten(items)
    for item in items:
        if type(item) in _MISPLACED:
            raise Problem(
                Span.point(*item.span[:3]),
                f"{_MISPLACED[type(item)]} cannot stand inside a block",
                "move it to the top level of the file, or close the block above it with the missing `}`",
            )
    return tuple(items)


def span_of(statement: Any) -> Span:
    span: Span = join(statement[0].span, statement[-1].span) if type(statement) is list else statement.span
    return span


class StatementBuilder(ExpressionBuilder):
    def closure(self, opener: Token, statements: list[Any], closer: Token) -> Closure:
        span = join(opener.span, closer.span)
        self.scopes.close(span)
        return Closure(None, to_block(statements), span)

    def closure_with_parameters(
        self, opener: Token, parameters: list[Parameter], _: Token, statements: list[Any], closer: Token
    ) -> Closure:
        return self.closure(opener, statements, closer)._replace(parameters=tuple(parameters))

    def block(self, opener: Token, statements: list[Any], closer: Token) -> Body:
        span = join(opener.span, closer.span)
        self.scopes.close(span)
        return Body(to_block(statements), span)

    def lone_body(self, statement: Any) -> Body:
        span = span_of(statement)
        self.scopes.close(span)
        return Body(to_block([statement]), span)

    def empty_body(self, semicolon: Token) -> Body:
        return Body((), semicolon.span)

    def expression_statement(self, value: Expr) -> Statement:
        span = value.span
        if type(value) is Closure and value.parameters is None and id(value) not in self.in_parentheses:
            advice = "put the name of a step before it, or remove the braces"
            raise Problem(Span.point(*span[:3]), "this block belongs to nothing", advice)
        return ExprStatement(value, span, self.comments_at(span))

    def assign_tuple(
        self, opener: Token, variables: list[Parameter], closer: Token, _: Token, value: Expr
    ) -> Statement:
        names = tuple(ast.Name(variable.name, variable.span) for variable in variables)
        target = ast.ListExpr(names, join(opener.span, closer.span))
        return self.expression_statement(ast.Assign("=", target, value, join(opener.span, value.span)))

    def labelled(self, label: Token, statement: Any) -> Any:
        if isinstance(statement, ast.While | ast.For | ast.ForIn | ast.Switch):
            return statement._replace(label=label.value, comments=self.comments_at(label.span) + statement.comments)
        return statement

    def labelled_block(self, label: Token, body: Body) -> Statement:
        return ast.Scope(None, body.statements, *self._from(label, body.span))

    def _from(self, keyword: Token, end: Span) -> tuple[Span, tuple[str, ...]]:
        """The last two fields of a statement."""
        return join(keyword.span, end), self.comments_at(keyword.span)

    def if_(self, keyword: Token, _: Token, condition: Expr, closer: Token, then: Body, *rest: Any) -> Statement:
        otherwise = rest[1] if rest else Body((), then.span)
        return ast.If(condition, then.statements, otherwise.statements, *self._from(keyword, otherwise.span))

    def _loop(self, keyword: Token, body: Body) -> tuple[Block, str, Span, tuple[str, ...]]:
        """The last four fields of a loop."""
        span, comments = self._from(keyword, body.span)
        self.scopes.close_loop(span)
        return body.statements, "", span, comments

    def while_(self, keyword: Token, _: Token, condition: Expr, closer: Token, body: Body) -> Statement:
        return ast.While(condition, *self._loop(keyword, body))

    def for_(self, keyword: Token, *parts: Any) -> Statement:
        _, init, _, condition, _, update, _, body = parts
        return ast.For(to_block([init]), condition, (update,) if update else (), *self._loop(keyword, body))

    def for_in(self, keyword: Token, *parts: Any) -> Statement:
        _, variable, _, items, _, body = parts
        return ast.ForIn(variable, items, *self._loop(keyword, body))

    def case(self, keyword: Token, *parts: Any) -> ast.Case:
        return ast.Case(parts[0] if keyword.kind == "case" else None, (), join(keyword.span, parts[-1].span))

    def switch(self, keyword: Token, *parts: Any) -> Statement:
        _, subject, _, _, items, closer = parts
        groups: list[tuple[ast.Case, list[Any]]] = []
        for item in items:
            if isinstance(item, ast.Case):
                groups.append((item, []))
            elif groups:
                groups[-1][1].append(item)
            else:
                raise Problem(span_of(item), "a `switch` must start with `case` or `default`")
        cases = tuple(case._replace(body=to_block(body)) for case, body in groups)
        span, comments = self._from(keyword, closer.span)
        self.scopes.close_switch(span, [case.span for case in cases])
        return ast.Switch(subject, cases, "", span, comments)

    def catch(self, keyword: Token, *parts: Any) -> ast.Catch:
        types, name, _, body = parts[-4:]
        span = join(keyword.span, body.span)
        self.scopes.declare(name.value, name.span, name.span)
        self.scopes.close(span)
        return ast.Catch(name.value, tuple(type.value for type in types), body.statements, span)

    def try_(self, keyword: Token, body: Body, catches: list[ast.Catch], *rest: Any) -> Statement:
        if not catches and not rest:
            raise Problem(keyword.span, "this `try` has no `catch` or `finally`", "add one, or check the braces")
        final = rest[1] if rest else Body((), catches[-1].span)
        return ast.Try(body.statements, tuple(catches), final.statements, *self._from(keyword, final.span))

    def synchronized(self, keyword: Token, _: Token, lock: Expr, closer: Token, body: Body) -> Statement:
        return ast.Scope(lock, body.statements, *self._from(keyword, body.span))

    def return_(self, keyword: Token, value: Expr | None) -> Statement:
        return ast.Return(value, *self._from(keyword, (value or keyword).span))

    def jump(self, keyword: Token, label: Token | None = None) -> Statement:
        kind = ast.Break if keyword.kind == "break" else ast.Continue
        statement = kind(label.value if label else "", *self._from(keyword, (label or keyword).span))
        self.scopes.jump(statement)
        return statement

    def throw(self, keyword: Token, value: Expr) -> Statement:
        return ast.Throw(value, *self._from(keyword, value.span))

    def assert_(
        self, keyword: Token, condition: Expr, _: Token | None = None, message: Expr | None = None
    ) -> Statement:
        return ast.Assert(condition, message, *self._from(keyword, (message or condition).span))
