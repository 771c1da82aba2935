"""What a translation has to tell its user."""

from typing import Literal

from jtrans.records import record
from jtrans.span import Span

Level = Literal["note", "review", "manual", "error"]


@record
class Finding:
    code: str
    level: Level
    span: Span
    message: str
    """What was found, and what follows from it."""
    help: str = ""
    """What to do about it."""
    calls: tuple[Span, ...] = ()
    """The calls that led to `span`, starting in the Jenkinsfile."""
    subject: str = ""
    """The step, library, label or other name that this is about; findings are ranked and accepted by it."""

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column


@record
class Rule:
    """A kind of finding. Each pass declares its own in modules named `rules`, which the docs are generated from."""

    code: str
    level: Level
    explanation: str

    def at(self, span: Span, message: str, help: str = "", calls: tuple[Span, ...] = (), subject: str = "") -> Finding:
        return Finding(self.code, self.level, span, message, help, calls, subject)
