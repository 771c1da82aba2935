"""Explains a token that the grammar refused: what was found, and the likely cause."""

import re
from collections.abc import Container

from jtrans.groovy.problems import Problem
from jtrans.groovy.source import line_at
from jtrans.groovy.tokens import END, KEYWORDS, NEWLINE, OPERAND_STARTS, Token

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = frozenset((*_CLOSERS, "LAMBDA"))

# What a line can look like, and the advice for it.
_LINE_CAUSES = (
    (r"^\s*(?:<{7}|={7}|>{7})", "this is a marker of a merge conflict; finish the merge"),
    (r"^\s*(?:```|Jenkinsfile \(|Toggle Scripted)", "this line was pasted from a page along with the code; delete it"),
    (r'^\s*\{\s*"\w+" *:', "this looks like JSON; jtrans reads the pipeline's Groovy text"),
    (r"^\s*#!", "a `#!` line must be the very first of the file"),
    (r"^\s*#", "a comment in Groovy starts with `//`, not `#`"),
    (r"^\s*<[?!a-zA-Z]", "this looks like XML or HTML; jtrans reads the pipeline's Groovy text"),
    ("[\u2018\u2019\u201c\u201d]", "this line has curly quotes, which Groovy reads as letters; use ' or \""),
    (r"^\s*\w+\([A-Z]\w* \w+[,)].*\{", "a method's definition starts with `def` or with a type"),
    (r"^\s*do\b", "Groovy 2.4 has no `do ... while`; use `while`"),
    (r"\bel(?:if|sif|seif)\b", "write `else if`"),
    (r"[=!]==(?!~)", "Groovy 2.4 has no `===`; use `==` or `.is()`"),
    (r"!(?:in|instanceof)\b", "Groovy 2.4 has no `!in` or `!instanceof`; write `!(a in b)`"),
    (r"^\s*(?:&&|\|\||[,=*])", "a line cannot start with this operator; move it to the end of the line above"),
    (r"\bif\s*\([^=()]*[^=!<>()]=[^=~]", "a comparison is written `==`"),
)


def explain(tokens: list[Token], index: int, accepted: Container[str], text: str) -> Problem:
    token = tokens[index]
    still_open, misaligned = _open_brackets(tokens, index, text)
    if token.kind == END and still_open:
        opener = misaligned if misaligned is not None else still_open[-1]
        closer = _CLOSERS[tokens[opener].value]
        message = f"{_opening(tokens, opener, text)} is still open at the end of the file"
        return Problem(tokens[opener].span, message, f"add the missing `{closer}`")
    if token.kind in _CLOSERS.values():
        if not still_open:
            advice = "remove it, or add the bracket that should open it"
            if misaligned is not None:
                advice = f"going by the indentation, {_opening(tokens, misaligned, text)} is closed too early"
            return Problem(token.span, f"this `{token.value}` closes nothing", advice)
        if (closer := _CLOSERS[tokens[still_open[-1]].value]) != token.kind:
            message = f"found `{token.value}`, but {_opening(tokens, still_open[-1], text)} is still open"
            return Problem(token.span, message, f"add the missing `{closer}`")
    advice = _cause_in_line(token, text) or _cause_in_tokens(tokens, index, accepted, still_open, text)
    return Problem(token.span, f"unexpected {_describe(token)}", advice)


def _cause_in_line(token: Token, text: str) -> str:
    if token.kind == "STRAY" and not token.value.isprintable():
        return "this character is invisible, and was probably pasted; type a plain space instead"
    line = line_at(text, token.span.line)[:500]
    return next((advice for pattern, advice in _LINE_CAUSES if re.search(pattern, line)), "")


def _cause_in_tokens(
    tokens: list[Token], index: int, accepted: Container[str], still_open: list[int], text: str
) -> str:
    token, previous = tokens[index], tokens[index - 1]
    if token.value == "\\":
        return "a `\\` that continues a line must be the last character on it; otherwise, check the quotes before it"
    if re.search(r"(?m)^@Library\(.*\)\s*\Z", "\n".join(text.split("\n")[: token.span.line - 1])[-500:]):
        return "`@Library` must annotate something; write `@Library('name') _`"
    if token.kind in ("else", "catch", "finally"):
        return f"it must directly follow the `}}` of its `{'if' if token.kind == 'else' else 'try'}`; check the braces"
    if previous.kind in ("STRING", "STRING_END") and previous.span[3:] == token.span[1:3] and token.kind not in ",:":
        return "the quote just before it ended the string; escape that quote with `\\`"
    if token.kind != "STRING" and token.value in KEYWORDS and "NAME" in accepted and "if" not in accepted:
        return f"`{token.value}` is a reserved word; if it is meant as a name, choose another"
    if still_open and tokens[still_open[-1]].kind in "([":
        opening = _opening(tokens, still_open[-1], text)
        if token.kind in OPERAND_STARTS and "," in accepted:
            return f"a comma is missing before it, or {opening} was not closed"
        return f"{opening} is still open here"
    if token.kind == "," and re.match(r"\s*\w+ *:", line_at(text, token.span.line)):
        return "if this line goes on with the arguments above, end the line above with a comma"
    if token.kind == ":":
        return "if this is a named argument, a comma is missing before its name"
    expected = [f"`{symbol}`" for symbol in ("(", ")", "=", ":") if symbol in accepted]
    if "BLOCK" in accepted and "if" not in accepted and "SEP" not in accepted:
        return "expected `{`"
    if "if" in accepted:
        return "a statement cannot start with this"
    if "NAME" in accepted or "TYPE" in accepted:
        return "expected a value" if "NUMBER" in accepted else "expected a name"
    if "SEP" in accepted:
        return "check for a missing quote, comma or line break before it"
    return f"expected {' or '.join(expected)}" if expected else "check the code just before it"


def _open_brackets(tokens: list[Token], end: int, text: str) -> tuple[list[int], int | None]:
    """The brackets that are open before `end`, and the first brace whose closer is indented differently."""
    indents = [len(line) - len(line.lstrip()) for line in text.expandtabs(4).split("\n")]
    still_open: list[int] = []
    misaligned = None
    for index, token in enumerate(tokens[:end]):
        if token.kind in _OPENERS:
            still_open.append(index)
        elif token.kind in _CLOSERS.values() and still_open:
            opener = still_open.pop()
            starts_line = token.kind == "}" and tokens[index - 1].kind == NEWLINE
            shift = indents[token.span.line - 1] - indents[tokens[opener].span.line - 1]
            if misaligned is None and starts_line and (shift < 0 if tokens[end].kind == END else shift > 0):
                misaligned = opener
    return still_open, misaligned


def _opening(tokens: list[Token], index: int, text: str) -> str:
    span = tokens[index].span
    words = line_at(text, span.line)[: span.end_column - 1].strip()
    return f"`{words if len(words) <= 50 else '...' + words[-47:]}` (line {span.line})"


def _describe(token: Token) -> str:
    if token.kind == "STRAY" and not token.value.isprintable():
        return f"character U+{ord(token.value):04X}"
    if token.kind == "CONSTANT":
        return "`null`" if token.value is None else f"`{str(token.value).lower()}`"
    names = {END: "end of the file", NEWLINE: "end of the line", "STRING": "string", "STRING_START": "string"}
    return names.get(token.kind) or f"`{str(token.value)[:50]}`"
