"""Groovy's compile-time rules about scope, checked as the parser closes each construct."""

from typing import NamedTuple

from jtrans.groovy.ast import Break, Continue
from jtrans.groovy.problems import Problem
from jtrans.span import Span

Place = tuple[int, int]
_END_OF_FILE = (1 << 30, 0)


class _Variable(NamedTuple):
    start: Place
    """Where it comes into scope, which is after its initial value."""
    end: Place
    name: str
    span: Span


class Scopes:
    def __init__(self) -> None:
        self._open: list[_Variable] = []
        self._closed: list[_Variable] = []
        self._jumps: list[Break | Continue] = []

    def declare(self, name: str, span: Span, whole: Span) -> None:
        self._open.append(_Variable(whole[3:], _END_OF_FILE, name, span))

    def close(self, span: Span) -> None:
        """Ends the scope of the variables that were declared within `span`."""
        while self._open and self._open[-1].start > span[1:3]:
            start, _, name, name_span = self._open.pop()
            self._closed.append(_Variable(start, span[3:], name, name_span))

    def close_method(self, span: Span) -> None:
        """As `close`, for code that does not see the variables around it."""
        self.close(span)
        inside = []
        while self._closed and self._closed[-1].start > span[1:3]:
            inside.append(self._closed.pop())
        _check_distinct(inside)

    def close_class(self, span: Span) -> None:
        """Forgets the fields, which methods may hide."""
        while self._open and self._open[-1].start > span[1:3]:
            self._open.pop()
        self.close_method(span)

    def jump(self, statement: Break | Continue) -> None:
        self._jumps.append(statement)

    def close_loop(self, span: Span) -> None:
        self.close(span)
        self._take_jumps(span)

    def close_switch(self, span: Span, cases: list[Span]) -> None:
        """Each case is a scope, which ends where the next begins."""
        end = span[3:]
        for case in reversed(cases):
            self.close(Span(*case[:3], *end))
            end = case[1:3]
        self._jumps += [jump for jump in self._take_jumps(span) if isinstance(jump, Continue)]

    def _take_jumps(self, span: Span) -> list[Break | Continue]:
        inside = []
        while self._jumps and self._jumps[-1].span[1:3] > span[1:3]:
            inside.append(self._jumps.pop())
        return inside[::-1]

    def finish(self) -> None:
        _check_distinct(self._open + self._closed)
        for jump in self._jumps[:1]:
            where = "`break` is only allowed in a loop or a switch"
            if isinstance(jump, Continue):
                where = "`continue` is only allowed in a loop"
            raise Problem(jump.span, where, "to leave a closure, such as that of `each`, use `return`")


def _check_distinct(variables: list[_Variable]) -> None:
    visible: dict[str, _Variable] = {}
    for variable in sorted(variables):
        earlier = visible.get(variable.name)
        if earlier and variable.start < earlier.end:
            raise Problem(
                variable.span,
                f"`{variable.name}` is already declared on line {earlier.span.line}, and is still in scope",
                "rename one of the two, or assign to it without declaring it again",
            )
        visible[variable.name] = variable
