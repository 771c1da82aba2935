"""Errors for bad input."""

from jtrans.findings import Finding


class JtransError(Exception):
    """Input that cannot be translated. `finding` has the code, the place and the advice."""

    def __init__(self, finding: Finding, source_line: str = "") -> None:
        super().__init__(finding, source_line)
        self.finding = finding
        self.source_line = source_line
        self.file, self.line, self.column = finding.span[:3]

    def __str__(self) -> str:
        return f"{self.finding.span}: {self.finding.message}"


class InputError(JtransError):
    """A file that cannot be read, or is not a Jenkinsfile."""


class ParseError(JtransError):
    """Text that is not Groovy."""


class DeclarativeError(JtransError):
    """A `pipeline` block that Jenkins would refuse."""


class ConfigError(JtransError):
    """A wrong `jtrans.yml`, or a wrong option."""


class LimitError(JtransError):
    """Input that is larger or deeper than jtrans reads."""


class OutputError(JtransError):
    """A pipeline that is invalid for its platform, or a file that cannot be written."""
