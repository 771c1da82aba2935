"""Builds expressions."""

from decimal import Decimal
from typing import Any

from jtrans.groovy import ast
from jtrans.groovy.ast import Call, Closure, Constant, Entry, Expr, GString, Name, Property
from jtrans.groovy.build.base import BaseBuilder
from jtrans.groovy.comments import Comments
from jtrans.groovy.limits import MAX_ARGUMENTS
from jtrans.groovy.problems import OverLimit, Problem
from jtrans.groovy.tokens import CONSTANTS, Token, join
from jtrans.span import Span

Arguments = list[Expr | Entry]

_WORDS = {value: word for word, value in CONSTANTS.items()}


def split(arguments: Arguments) -> tuple[tuple[Expr, ...], tuple[Entry, ...]]:
    """Positional and named arguments."""
    positional: list[Expr] = []
    named: list[Entry] = []
    keys = set()
    for argument in arguments:
        if not isinstance(argument, Entry):
            positional.append(argument)
            continue
        named.append(argument)
        if isinstance(key := argument.key, Constant) and isinstance(key.value, str):
            if key.value in keys:
                raise Problem(key.span, f"the argument `{key.value}` is given twice", "remove one of the two")
            keys.add(key.value)
    return tuple(positional), tuple(named)


class ExpressionBuilder(BaseBuilder):
    def __init__(self, text: str, file: str, comments: Comments) -> None:
        super().__init__(text, file, comments)
        self.in_parentheses: dict[int, Expr] = {}
        """By identity; holding the node keeps its id from being used again."""
        self.member_spans: dict[Span, Span] = {}
        """The span of a property's name, which a call will need, by the span of the property."""

    def name(self, token: Token) -> Name:
        return Name(token.value, token.span)

    def constant(self, token: Token) -> Constant:
        return Constant(token.value, token.span)

    def parenthesized(self, opener: Token, inner: Expr, closer: Token) -> Expr:
        node = inner._replace(span=join(opener.span, closer.span))
        self.in_parentheses[id(node)] = node
        return node

    def gstring(self, opener: Token, pieces: list[Token | Closure], closer: Token) -> GString:
        parts: list[str | Expr] = []
        for piece in pieces:
            if isinstance(piece, Closure):
                parts.append(_interpolated(piece))
            elif piece.kind == "STRING_PATH":
                parts.append(_dotted_path(piece))
            elif piece.value:
                parts.append(piece.value)
        return GString(tuple(parts), join(opener.span, closer.span))

    def collection(self, opener: Token, items: Arguments, closer: Token) -> Expr:
        span = join(opener.span, closer.span)
        entries = [item for item in items if isinstance(item, Entry)]
        values = [item for item in items if not isinstance(item, Entry)]
        if entries and values:
            odd = values[0] if isinstance(items[0], Entry) else entries[0]
            raise Problem(odd.span, "these brackets mix list items with `key: value` entries", "use one kind only")
        return ast.MapExpr(tuple(entries), span) if entries else ast.ListExpr(tuple(values), span)

    def empty_map(self, opener: Token, _: Token, closer: Token) -> Expr:
        return ast.MapExpr((), join(opener.span, closer.span))

    def entry(self, key: Expr, _: Token, value: Expr) -> Entry:
        if id(key) not in self.in_parentheses:
            if isinstance(key, Name):
                key = Constant(key.name, key.span)
            elif isinstance(key, Constant) and (key.value is None or isinstance(key.value, bool)):
                key = Constant(_WORDS[key.value], key.span)
        return Entry(key, value, join(key.span, value.span))

    def spread(self, star: Token, value: Expr) -> Expr:
        return ast.Spread(value, join(star.span, value.span))

    def spread_map(self, star: Token, _: Token, value: Expr) -> Entry:
        return Entry(None, value, join(star.span, value.span))

    def property(self, target: Expr, dot: Token, member: Token | Expr) -> Property:
        return self._property(target, dot.kind, member.value if isinstance(member, Token) else member, member.span)

    def link(self, target: Expr, _: Token, member: Expr) -> Property:
        name: str | Expr = member
        if isinstance(member, Name) or (isinstance(member, Constant) and isinstance(member.value, str)):
            name = str(member[0])
        return self._property(target, ".", name, member.span)

    def _property(self, target: Expr, operator: str, name: str | Expr, name_span: Span) -> Property:
        span = join(target.span, name_span)
        self.member_spans[span] = name_span
        return Property(target, name, operator, span)

    def index(self, target: Expr, opener: Token, keys: Arguments, closer: Token) -> Expr:
        key = keys[0] if len(keys) == 1 else None
        if key is None or isinstance(key, Entry | ast.Spread):
            key = self.collection(opener, keys, closer)
        return ast.Index(target, key, join(target.span, closer.span))

    def call(self, callee: Expr, _: Token, arguments: Arguments, closer: Token) -> Call:
        return self._call(callee, *split(arguments), closer.span)

    def command(self, callee: Expr, _: Token, arguments: Arguments) -> Call:
        return self._call(callee, *split(arguments), arguments[-1].span)

    def trailing_closure(self, callee: Expr, closure: Closure) -> Expr:
        if not isinstance(callee, Call | ast.New) or id(callee) in self.in_parentheses:
            return self._call(callee, (closure,), (), closure.span)
        if len(callee.args) >= MAX_ARGUMENTS:
            raise OverLimit(closure.span, f"this call has more than {MAX_ARGUMENTS} arguments")
        return callee._replace(args=(*callee.args, closure), span=join(callee.span, closure.span))

    def _call(self, callee: Expr, args: tuple[Expr, ...], named: tuple[Entry, ...], end: Span) -> Call:
        target: Expr | None = None
        name: str | Expr
        operator, name_span = ".", callee.span
        if id(callee) in self.in_parentheses:
            target, name = callee, "call"
        elif isinstance(callee, Name):
            name = callee.name
        elif isinstance(callee, Property) and callee.operator not in (".@", ".&"):
            target, name, operator, _ = callee
            name_span = self.member_spans[callee.span]
        elif isinstance(callee, Constant) and isinstance(callee.value, str):
            name = callee.value
        elif isinstance(callee, GString):
            name = callee
        else:
            target, name = callee, "call"
        return Call(target, name, args, named, operator, name_span, join(callee.span, end))

    def new_array(self, keyword: Token, type: Token, dimensions: list[list[Any]]) -> Expr:
        sizes = tuple(size for _, size, _ in dimensions)
        return ast.NewArray(type.value, sizes, join(keyword.span, dimensions[-1][-1].span))

    def prefix(self, operator: Token, operand: Expr) -> Expr:
        span = join(operator.span, operand.span)
        if operator.kind in ("++", "--"):
            return ast.Increment(operator.kind, operand, True, span)
        if operator.kind in "+-" and isinstance(operand, Constant) and id(operand) not in self.in_parentheses:
            value = operand.value
            if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
                return Constant(value if operator.kind == "+" else _negated(value), span)
        return ast.Unary(operator.kind, operand, span)

    def postfix(self, operand: Expr, operator: Token) -> Expr:
        return ast.Increment(operator.kind, operand, False, join(operand.span, operator.span))

    def cast(self, type: Token, value: Expr) -> Expr:
        return ast.Cast(value, type.value, False, join(type.span, value.span))

    def coerce(self, value: Expr, _: Token, type: Token) -> Expr:
        return ast.Cast(value, type.value, True, join(value.span, type.span))

    def instance_of(self, value: Expr, _: Token, type: Token) -> Expr:
        return ast.InstanceOf(value, type.value, join(value.span, type.span))

    def binary(self, left: Expr, operator: Token, right: Expr) -> Expr:
        return ast.Binary(operator.kind, left, right, join(left.span, right.span))

    def range(self, start: Expr, operator: Token, end: Expr) -> Expr:
        return ast.Range(start, end, operator.kind == "..", join(start.span, end.span))

    def ternary(self, condition: Expr, _: Token, then: Expr, colon: Token, otherwise: Expr) -> Expr:
        return ast.Ternary(condition, then, otherwise, join(condition.span, otherwise.span))

    def assign(self, target: Expr, operator: Token, value: Expr) -> Expr:
        if not isinstance(target, Name | Property | ast.Index):
            advice = "only a variable, a property or an element can be; a comparison is `==`, a named argument `name:`"
            raise Problem(target.span, "this cannot be assigned to", advice)
        return ast.Assign(operator.value, target, value, join(target.span, value.span))


def _negated(value: int | float | Decimal) -> int | float | Decimal:
    if isinstance(value, Decimal):
        return value.copy_negate() if value else value  # A minus sign would round it.
    return -value


def _interpolated(code: Closure) -> Expr:
    if code.parameters is not None:
        return code
    match code.body:
        case ():
            return Constant(None, code.span)
        case (ast.ExprStatement(value),):
            return value
    return Call(code, "call", (), (), ".", code.span, code.span)


def _dotted_path(token: Token) -> Expr:
    first, *rest = token.value.split(".")
    file, line, column, _, _ = token.span
    end = column + len(first)
    path: Expr = Name(first, Span(file, line, column, line, end))
    for name in rest:
        end += len(name) + 1
        path = Property(path, name, ".", Span(file, line, column, line, end))
    return path
