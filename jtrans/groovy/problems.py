"""The exception that the front end raises inside itself, where the source text is not at hand."""

from jtrans.errors import JtransError, LimitError, ParseError
from jtrans.groovy import rules
from jtrans.span import Span


class Problem(Exception):
    def __init__(self, span: Span, message: str, help: str = "") -> None:
        self.span, self.message, self.help = span, message, help

    def to_error(self, source_line: str) -> JtransError:
        return ParseError(rules.SYNTAX_ERROR.at(self.span, self.message, self.help), source_line)


class OverLimit(Problem):
    def to_error(self, source_line: str) -> JtransError:
        return LimitError(rules.SOURCE_LIMIT.at(self.span, self.message, self.help), source_line)
