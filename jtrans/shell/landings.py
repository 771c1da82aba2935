"""The places where a script puts a value into the text of another program, and what would be code there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from jtrans.shell.commands import Invocation, Text, invocations
from jtrans.shell.interpreters import Language, source_of
from jtrans.shell.lexer import HOLE
from jtrans.shell.scanner import scan

MOST_LEVELS = 6

_SINGLE, _DOUBLE = r"'(?:\\.|[^'\\])*'", r'"(?:\\.|[^"\\])*"'
_REGEX = r"(?:\A|(?<=[(~,!{};&|=$\n]))\s*/(?:\\.|[^/\\\n])*/"
_SUBSTITUTION = r"(?<![A-Za-z_$@%])(?:s|y|tr)(?P<mark>[^\w\s\\\0({\[<])(?:(?:\\.|(?!(?P=mark))[^\\])*(?P=mark)){2}"
_TOKENS: dict[Language, tuple[str, ...]] = {
    "python": (r"#[^\n]*", r"[A-Za-z]{0,2}(?P<quotes>'''|\"\"\"|'|\")(?:\\.|[^\\])*?(?P=quotes)"),
    "javascript": (r"//[^\n]*", r"/\*.*?\*/", _SINGLE, _DOUBLE, r"`(?:\\.|[^`\\])*`", _REGEX),
    "perl": (_SUBSTITUTION + r"[a-z]*", _SINGLE, _DOUBLE, _REGEX, r"(?<!\$)#[^\n]*"),
    "ruby": (r"#[^\n]*", _SINGLE, _DOUBLE, _REGEX),
    "awk": (r"#[^\n]*", _DOUBLE, _REGEX),
    "jq": (r"#[^\n]*", _DOUBLE),
    "sed": (_SUBSTITUTION, r"/(?:\\.|[^/\\\n])*/", r"(?<![A-Za-z])[aic](?:\\.|[^\\\n])*"),
    "other": (_SINGLE, _DOUBLE),
}
"""Regular expressions for the strings, patterns and comments of each language."""
_INTERPOLATES = {"perl": "$@", "ruby": "#", "other": "$`"}
"""What starts code in a string with double quotes."""


class Landing(NamedTuple):
    program: str
    code: str
    """A POSIX regular expression for what would be code in this place, beside a further line."""
    escapable: str = ""
    """The characters that need a backslash before them, where that makes any value exact text."""
    is_everything: bool = False
    """The program has no known text."""


SINGLE_QUOTED = "'"
"""As `escapable`: the place is between a shell's single quotes."""
_ONLY_A_WORD = r"[^A-Za-z0-9_.-]"
_SHELL_CODE = r"""[;&|<>()$`'"\\]"""


def landings(commands: Iterable[Invocation], level: int = 0) -> Iterator[tuple[int | str, int, Landing]]:
    """Each gap that becomes part of a program, with how many programs lie around that one."""
    for command in commands:
        source = source_of(command)
        for text in source.texts if source else ():
            assert source
            places = _in_shell(text) if source.language == "sh" else _in_program(text, source.language)
            is_everything = not text.marked.replace(HOLE, "").strip()
            for gap, (code, escapable) in zip(text.gaps, places, strict=True):
                yield gap, level, Landing(command.program, code, escapable, is_everything)
            if source.language == "sh" and level < MOST_LEVELS:
                stdin = None if text is command.stdin else command.stdin
                inner = (replace(each, stdin=each.stdin or stdin) for each in invocations(text))
                yield from landings(inner, level + 1)


def unescaped(characters: str) -> str:
    """A regular expression for one of these without a backslash before it, or for a backslash that escapes nothing."""
    others = "".join(re.sub(r"[$^*+?.(){}|]", r"\\\g<0>", char) + "|" for char in characters.replace("\\", ""))
    return rf"(^|[^\\])(\\\\)*({others}\\$)"


def _escapable(characters: str) -> tuple[str, str]:
    return rf"[{characters}\\]", characters + "\\"


def _in_shell(text: Text) -> Iterator[tuple[str, str]]:
    found = scan(text.marked)
    for hole in re.finditer(HOLE, text.marked):
        place = found.places.get(hole.start())
        match place.kind if place and not found.error and not place.escaped and not found.backquoted else "":
            case "single":
                yield "'", SINGLE_QUOTED
            case "double":
                yield _escapable('"$`')
            case "arithmetic" | "name":
                yield r"[^A-Za-z0-9_-]", ""
            case "word":
                yield _SHELL_CODE + "| ", ""
            case "document" | "quoted_document" | "comment":
                yield r"[$`\\]", ""
            case _:
                yield _SHELL_CODE, ""


def _in_program(text: Text, language: Language) -> Iterator[tuple[str, str]]:
    for token in re.finditer("|".join((*_TOKENS[language], HOLE)), text.marked, re.S):
        for hole in re.finditer(HOLE, token[0]):
            yield _in_token(token[0], token[0][: hole.start()], language, token.groupdict().get("mark"))


def _in_token(token: str, before: str, language: Language, mark: str | None) -> tuple[str, str]:
    if token == HOLE or (len(before) - len(before.rstrip("\\"))) % 2:
        return r"[^0-9,]" if language == "sed" else r"[^A-Za-z0-9_./:@+=-]" if language == "other" else _ONLY_A_WORD, ""
    if token.startswith(("#", "//")):
        return r"\\$", ""
    if mark or token.lstrip().startswith("/"):
        is_code = token.startswith("/*") or (language == "perl" and "e" in token.rpartition(mark or "/")[2])
        more = {"perl": "$@{", "ruby": "#"}.get(language, "")
        return _ONLY_A_WORD if is_code else unescaped(f"{mark or '/'}{more}"), ""
    if language == "sed":
        return unescaped(""), ""
    prefix, quote = token[: re.search("['\"`]|$", token).start()].lower(), token[-1]  # type: ignore[union-attr]
    if re.search(r"(\$\{|#\{|\\\(|\$\(|@\{)[^})]*\Z", before) or ("f" in prefix and re.search(r"\{[^}]*\Z", before)):
        return _ONLY_A_WORD, ""
    special = quote + {'"': _INTERPOLATES.get(language, ""), "`": "${"}.get(quote, "") + "{}" * ("f" in prefix)
    code, escapable = _escapable(special)
    return code, "" if language == "other" or {*prefix} & {*"rf"} else escapable
