"""A script's layout, changed only where the shell ignores it."""

from __future__ import annotations

import re
from itertools import pairwise

from jtrans.shell.lexer import Scan
from jtrans.shell.quoting import Lines
from jtrans.shell.scanner import scan

_WIDE_GAP, _LONG_LINE = 3, 120


def tidy(text: str) -> Lines:
    """The script without its common indentation, runs of blanks, and blank lines at the ends."""
    found = scan(text)
    if found.error:
        return [text]
    if (rewrapped := _with_lost_breaks(text, found)) != text:
        found = scan(text := rewrapped)
    chars = list(text)
    for start, end in found.gaps:
        if start and start - 1 not in found.breaks:
            chars[start:end] = [" " * (text[end : end + 1] not in ("", "\n")), *[""] * (end - start - 1)]
    for index in found.breaks:
        is_joined = found.breaks[index] and text[index - 1] == "\\" and text[index - 2 : index - 1] not in " \t\n"
        chars[index - 1] = " \\" if is_joined else chars[index - 1]
    cuts = [-1, *sorted(found.breaks), len(text)]
    lines = [("".join(chars[start + 1 : end]), found.breaks.get(start, False)) for start, end in pairwise(cuts)]
    while lines and lines[-1][0].strip(" \t") in ("", "\\"):
        if lines.pop()[1] and lines:
            lines[-1] = (lines[-1][0].removesuffix(" \\"), lines[-1][1])
    # Text just after the opening quotes says nothing about the indentation of the rest.
    starts = [_indent(line) for line, continues in lines[1:] if line.strip(" \t") and not continues]
    margin = min(starts, default=None)
    result = [_moved(line, margin if number else None, continues) for number, (line, continues) in enumerate(lines)]
    while result and not result[0]:
        del result[0]
    return result


def _with_lost_breaks(text: str, found: Scan) -> str:
    """Groovy joins the lines of a command that its author wrapped, and leaves their indentation as wide gaps."""
    chars = list(text)
    for start, end in found.gaps:
        if end - start < _WIDE_GAP or text[end : end + 1] in "\n\\#" or text[start - 1 : start] in "\n":
            continue
        first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
        line = text[first : last if last >= 0 else None]
        if len(" ".join(line.split())) > _LONG_LINE:
            chars[start:end] = [" \\\n" + line[: len(line) - len(line.lstrip())] + "  ", *[""] * (end - start - 1)]
    return "".join(chars)


def _indent(line: str) -> int:
    return len(re.split(r"[^ \t]", line, maxsplit=1)[0].expandtabs(4))


def _moved(line: str, margin: int | None, continues: bool) -> str:
    width = 0 if margin is None else _indent(line) - margin
    text = line.lstrip(" \t")
    return text and " " * max(width, 2 * continues) + text
