"""Writes to the terminal. Everything goes through `printable`, since most of it comes from the user's files."""

import os
import re
import sys
from typing import TextIO

from jtrans.findings import Finding

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}
LEVEL_STYLES = {"error": "bold red", "manual": "bold red", "review": "bold yellow", "note": "bold cyan"}
STATUS_STYLES = {"failed": "bold red", "partial": "bold yellow", "complete": "bold green"}
_WIDEST_LINE = 160


def printable(text: str) -> str:
    """Shows control characters as escapes, all but the newline and the tab."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


class Terminal:
    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream or sys.stderr
        wanted = self.stream.isatty() and os.environ.get("TERM") != "dumb"
        self.coloured = not os.environ.get("NO_COLOR") and bool(wanted or os.environ.get("FORCE_COLOR"))

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Each part is a text, or a text and its style."""
        text = "".join(printable(part) if isinstance(part, str) else self._styled(*part) for part in parts)
        encoding = self.stream.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=self.stream)

    def _styled(self, text: str, style: str) -> str:
        if not (self.coloured and style):
            return printable(text)
        return f"\x1b[{';'.join(_STYLES[name] for name in style.split())}m{printable(text)}\x1b[0m"

    def finding(self, finding: Finding, source_line: str = "", *, prefix: str = "", remark: str = "") -> None:
        """Says what, where and what to do. `prefix` is the repository's folder, where there are several."""
        style = LEVEL_STYLES[finding.level]
        margin = " " * len(str(finding.line))
        message = finding.message.replace("\n", "\n  ")
        self.line((f"{finding.level}[{finding.code}]", style), (f": {message}", "bold"), remark)
        self.line((f"{margin}--> ", "blue"), f"{'' if ':' in finding.file else prefix}{finding.span}")
        if source_line.strip():
            before, marked, after = _excerpt(finding, source_line)
            self.line((f"{margin} |", "blue"))
            self.line((f"{finding.line} | ", "blue"), (before + marked + after).rstrip())
            self.line((f"{margin} | ", "blue"), " " * len(before), ("^" * max(len(marked), 1), style))
        if finding.calls:
            self.line((f"{margin} = ", "blue"), "called from ", ", ".join(map(str, finding.calls[:3])))
        if finding.help:
            self.line((f"{margin} = ", "blue"), ("help", "bold"), ": ", finding.help.replace("\n", f"\n{margin}     "))
        self.line()


def _excerpt(finding: Finding, line: str) -> tuple[str, str, str]:
    start = finding.column - 1
    end = finding.span.end_column - 1 if finding.span.end_line == finding.line else len(line.rstrip())
    before, marked, after = (
        printable(part).replace("\t", "    ") for part in (line[:start], line[start:end], line[max(start, end) :])
    )
    if len(before + marked + after) > _WIDEST_LINE:
        third = _WIDEST_LINE // 3
        before = before if len(before) <= third else "..." + before[-third:]
        marked, after = (marked[:third], "...") if len(marked) > third else (marked, after)
        after = after if len(after) <= third else after[:third] + "..."
    return before, marked, after
