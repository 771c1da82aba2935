"""Cuts text into tokens. What can only be told from the parser's state is left to `context`."""

import re

from jtrans.groovy import literals
from jtrans.groovy.comments import Comment, Comments, attach
from jtrans.groovy.limits import MAX_BRACKET_DEPTH, MAX_TOKENS
from jtrans.groovy.literals import LETTER, LETTER_OR_DIGIT, NUMBER, QUOTES, Quote
from jtrans.groovy.problems import OverLimit, Problem
from jtrans.groovy.tokens import CONSTANTS, DOTS, END, KEYWORDS, NEWLINE, Token
from jtrans.groovy.unicode import Unescaped
from jtrans.span import Span

_NEXT = re.compile(
    rf"""[ \t\f]*+(?:
        ((?:{LETTER}|\$(?!/)){LETTER_OR_DIGIT}*+(?:\${LETTER_OR_DIGIT}*+)*+)
      | (\n)
      | ([({{\[])
      | ([)}}\]])
      | ('(?!'')[^'\\\n]*+'|"(?!"")[^"\\$\n]*+")
      | ([,:~]|==~|<=>|=~|[=!<>]=|\.\.[.<]?|\.[@&]?|\?[.:]?|\*\.|->|\+\+|--|&&|\|\|
        |(?>>>?>?|<<?|\*\*?|[-+%&|^!=])(?!=)|@(?!interface\b))
      | (//[^\n]*+|/\*(?s:.*?)\*/)
      | ({NUMBER})
      | ('''|\"\"\"|['"]|\$/|/=?|(?:<<|>>>?|\*\*?|[-+%&|^])=|\\\n|@interface|.|\Z)
    )""",
    re.VERBOSE,
)
_WORD, _NEWLINE, _OPENER, _CLOSER, _PLAIN_STRING, _OPERATOR, _COMMENT, _NUMBER = range(1, 9)
_PATH = re.compile(rf"\$({LETTER}{LETTER_OR_DIGIT}*(?:\.{LETTER}{LETTER_OR_DIGIT}*)*)")

_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_OPERAND_ENDS = frozenset(("NAME", "NUMBER", "STRING", "STRING_END", "CONSTANT", ")", "]", "}", "++", "--"))
_CLAUSE_WORDS = frozenset(("else", "catch", "finally", "extends", "implements", "throws"))
_CONTINUATIONS = DOTS | {"?", "?:"}


def scan(text: str, file: str) -> tuple[list[Token], Comments]:
    """The tokens of `text`, which end with two `END`s so that looking ahead is safe, and its comments."""
    if "\\u" not in text:
        tokens, comments = _Scanner(text, file).run()
        return tokens, attach(comments, tokens)
    unescaped = Unescaped(text, file)
    try:
        tokens, comments = _Scanner(unescaped.text, file).run()
    except Problem as problem:
        problem.span = unescaped.original_span(problem.span)
        raise
    tokens = [Token(kind, value, unescaped.original_span(span)) for kind, value, span in tokens]
    comments = [comment._replace(span=unescaped.original_span(comment.span)) for comment in comments]
    return tokens, attach(comments, tokens)


class _Scanner:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.tokens: list[Token] = []
        self.comments: list[Comment] = []
        self.line = 1
        self.margin = -1
        """The offset of the last line end, so that an offset less the margin is a column."""
        self.brackets: list[int] = []
        """The indexes of the brackets that are still open."""
        self.interrupted: dict[int, tuple[Quote, Span]] = {}
        """The strings that go on after a `${`, by the index of that token."""
        self.with_arrow: set[int] = set()

    def run(self) -> tuple[list[Token], list[Comment]]:
        position = len(self.text.split("\n", 1)[0]) if self.text.startswith("#!") else 0
        while position < len(self.text) and len(self.tokens) <= MAX_TOKENS:
            position = self.common_tokens(position)
        if len(self.tokens) > MAX_TOKENS:
            raise OverLimit(self.tokens[MAX_TOKENS].span, f"the file has more than {MAX_TOKENS:,} tokens")
        last = self.tokens[-1].span if self.tokens else Span.point(self.file)
        self.tokens += [Token(END, "", last)] * 2
        return self.tokens, self.comments

    def common_tokens(self, position: int) -> int:
        """The hot loop. Reads up to and including the first token that needs more than a pattern."""
        file, tokens, brackets, line, margin = self.file, self.tokens, self.brackets, self.line, self.margin
        for match in _NEXT.finditer(self.text, position):
            group = match.lastindex or 0
            kind = value = match[group]
            end = match.end()
            span = Span(file, line, end - len(value) - margin, line, end - margin)
            if group == _WORD:
                kind = "NAME"
                if value in KEYWORDS:
                    self.keyword(value, span, end)
                    continue
            elif group == _NEWLINE:
                self.line = line = line + 1
                self.margin = margin = end - 1
                if not tokens or tokens[-1][0] == NEWLINE or (brackets and tokens[brackets[-1]][0] in "(["):
                    continue
                kind = NEWLINE
            elif group == _OPENER:
                self.open(span)
            elif group == _CLOSER:
                if brackets and tokens[brackets[-1]][1] == _OPENER_OF[value]:
                    opener = brackets.pop()
                    if opener in self.interrupted:
                        tokens.append(Token(kind, value, span))
                        return self.string_parts(end, *self.interrupted.pop(opener))
            elif group == _PLAIN_STRING:
                kind, value = "STRING", value[1:-1]
            elif group == _OPERATOR:
                if kind in _CONTINUATIONS and tokens and tokens[-1][0] == NEWLINE:
                    tokens.pop()
                elif kind == "->":
                    self.mark_lambda()
            elif group == _NUMBER:
                kind, value = "NUMBER", literals.number(value, span)
            elif group == _COMMENT:
                self.comments.append(Comment(value, self.advance(end - len(value), end), len(tokens)))
                line, margin = self.line, self.margin
                continue
            else:
                return self.rare_token(value, span, end)
            tokens.append(Token(kind, value, span))
        return len(self.text)

    def advance(self, start: int, end: int) -> Span:
        """The span of text that may hold line ends, which are counted."""
        line, column = self.line, start - self.margin
        if breaks := self.text.count("\n", start, end):
            self.line += breaks
            self.margin = self.text.rindex("\n", start, end)
        return Span(self.file, line, column, self.line, end - self.margin)

    def keyword(self, word: str, span: Span, end: int) -> None:
        tokens, kind = self.tokens, KEYWORDS[word]
        following = self.text[end : end + 40].lstrip(" \t")[:1]
        previous = next((token.kind for token in tokens[:-3:-1] if token.kind != NEWLINE), "")
        if previous in DOTS or (following == ":" and kind not in ("default", "CONSTANT")):
            kind = "NAME"
        elif kind == "synchronized" and following != "(":
            kind = "MODIFIER"
        elif kind in _CLAUSE_WORDS:
            while tokens and (tokens[-1].kind == NEWLINE or (tokens[-1].kind == "SEP" and kind == "else")):
                tokens.pop()
        tokens.append(Token(kind, CONSTANTS[word] if kind == "CONSTANT" else word, span))

    def open(self, span: Span) -> None:
        if len(self.brackets) >= MAX_BRACKET_DEPTH:
            raise OverLimit(span, f"brackets are nested more than {MAX_BRACKET_DEPTH} deep")
        self.brackets.append(len(self.tokens))

    def mark_lambda(self) -> None:
        """At an arrow: the open brace has parameters, unless a statement has ended since."""
        tokens = self.tokens
        if not self.brackets or tokens[start := self.brackets[-1]].kind != "{" or start in self.with_arrow:
            return
        self.with_arrow.add(start)
        for index in range(start + 2, len(tokens) - 1):
            if tokens[index].kind == NEWLINE and tokens[index - 1].kind not in (",", "="):
                return
        tokens[start] = tokens[start]._replace(kind="LAMBDA")

    def rare_token(self, text: str, span: Span, end: int) -> int:
        start = end - len(text)
        if self.text.startswith("/*", start):
            raise Problem(span, "this comment is never closed", "end it with `*/`")
        if text in ("/", "/=") and self.tokens and self.tokens[-1].kind in _OPERAND_ENDS:
            kind = "/" if text == "/" else "COMPOUND_ASSIGN"
        elif text in QUOTES or text == "/=":
            return self.string(text.rstrip("="), start)
        elif text in ("\\\n", ""):
            self.advance(start, end)
            return end
        elif len(text) > 1:
            kind = "COMPOUND_ASSIGN" if text.endswith("=") else "CLASS_KEYWORD"
        else:
            kind = "SEP" if text == ";" else "STRAY"
        self.tokens.append(Token(kind, text, span))
        return end

    def string(self, opener: str, start: int) -> int:
        quote, inside = QUOTES[opener], start + len(opener)
        end = self.end_of_text(quote, inside)
        if self.text.startswith(quote.closer, end):
            value = quote.unescape(self.text[inside:end])
            end += len(quote.closer)
            self.tokens.append(Token("STRING", value, self.advance(start, end)))
            return end
        span = self.advance(start, inside)
        self.tokens.append(Token("STRING_START", opener, span))
        return self.string_parts(inside, quote, span)

    def end_of_text(self, quote: Quote, start: int) -> int:
        match = re.compile(quote.text).match(self.text, start)
        return match.end() if match else start

    def string_parts(self, position: int, quote: Quote, opener: Span) -> int:
        """Reads an interpolated string up to its end, or to the next `${`."""
        text, tokens = self.text, self.tokens
        while True:
            end = self.end_of_text(quote, position)
            if end > position:
                tokens.append(Token("STRING_TEXT", quote.unescape(text[position:end]), self.advance(position, end)))
            if text.startswith(quote.closer, end):
                position = end + len(quote.closer)
                tokens.append(Token("STRING_END", quote.closer, self.advance(end, position)))
                return position
            if text.startswith("${", end):
                span = self.advance(end, end + 2)
                self.open(span)
                self.interrupted[len(tokens)] = quote, opener
                tokens.append(Token("{", "{", span))
                return end + 2
            if not (path := _PATH.match(text, end)):
                raise self.broken_string(end, quote, opener)
            position = path.end()
            tokens.append(Token("STRING_PATH", path[1], self.advance(end + 1, position)))

    def broken_string(self, at: int, quote: Quote, opener: Span) -> Problem:
        found = self.text[at : at + 2]
        here = self.advance(at, at + 1)
        if found.startswith("$"):
            advice = "write `\\$` for a dollar sign that the shell should see, or `${...}` for a Groovy value"
            return Problem(here, "in a double-quoted string, `$` must be followed by a name or `{`", advice)
        if found.startswith("\\") and len(found) == 2:
            return Problem(here, f"`{found}` is not an escape that Groovy knows", "write `\\\\` for a backslash")
        advice = f"close it with {quote.closer}"
        if quote.closer in ("'", '"'):
            advice += f" on the same line; a string of several lines needs {quote.closer * 3}"
        elif quote.closer == "/":
            advice = "a `/` here starts a string; a path needs quotes, and a comment starts with `//`"
        if self.interrupted:
            advice = "a `${` before it is still open: close that with `}`"
        return Problem(opener, "this string is never closed", advice)
