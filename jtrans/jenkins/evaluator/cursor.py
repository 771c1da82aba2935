"""Where in the source evaluation has got to."""

from __future__ import annotations

from jtrans.findings import Finding, Rule
from jtrans.span import Span


class Cursor:
    def __init__(self, file: str) -> None:
        self.file = file
        self.span = Span.point(file)
        """The expression or statement under evaluation."""
        self.calls: list[Span] = []
        """The calls that led there, outermost first."""
        self.takers: dict[Span, str] = {}
        """For a call that is written as an argument, or in a list that is one: the name of the call that takes it."""
        self.texts: dict[str, str] = {}
        self.lines: dict[str, list[str]] = {}
        """Of each file that has been opened."""

    def finding(self, rule: Rule, span: Span, message: str, help: str = "", subject: str = "") -> Finding:
        """A finding with the chain of calls. It is not reported yet."""
        calls = tuple(dict.fromkeys(self.calls)) if span.file != self.file else ()
        return rule.at(span, message, help, calls, subject)
