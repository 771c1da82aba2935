"""Unicode escapes, which Groovy replaces everywhere (comments included) before it reads any token."""

import re
from bisect import bisect_right
from itertools import accumulate

from jtrans.groovy.problems import Problem
from jtrans.span import Span

_ESCAPE = r"\\\\|\\u+(?i:(d[89ab][0-9a-f]{2})\\u+(d[c-f][0-9a-f]{2})|([0-9a-f]{4}))?"


class Unescaped:
    """`text` with the escapes replaced, and the way back to places in the original."""

    def __init__(self, original: str, file: str) -> None:
        self._file = file
        self._original_lines = _line_starts(original)
        self._offsets = [0]
        self._removed = [0]
        self.text = re.sub(_ESCAPE, self._replace, original)
        self._lines = _line_starts(self.text)

    def original_span(self, span: Span) -> Span:
        start, end = self._place(span.line, span.column), self._place(span.end_line, span.end_column)
        return Span(self._file, *start, *end)

    def _replace(self, match: re.Match[str]) -> str:
        if match[0] == "\\\\":
            return match[0]
        if match.lastindex is None:
            raise Problem(
                Span.point(self._file, *self._original_place(match.start())),
                "`\\u` starts a Unicode escape, even in a comment, and needs four hexadecimal digits",
                "write `\\\\u` for a backslash and a `u`",
            )
        self._offsets.append(match.start() - self._removed[-1] + 1)
        self._removed.append(self._removed[-1] + len(match[0]) - 1)
        return bytes.fromhex(match[3] or match[1] + match[2]).decode("utf-16-be", "replace")

    def _place(self, line: int, column: int) -> tuple[int, int]:
        offset = self._lines[line - 1] + column - 1
        return self._original_place(offset + self._removed[bisect_right(self._offsets, offset) - 1])

    def _original_place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._original_lines, offset)
        return line, offset - self._original_lines[line - 1] + 1


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n")[:-1])]
