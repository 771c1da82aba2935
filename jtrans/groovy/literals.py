"""The values of numbers and of the text in strings."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from jtrans.groovy.limits import MAX_NUMBER_LENGTH
from jtrans.groovy.problems import OverLimit, Problem
from jtrans.span import Span

# Groovy takes nearly everything past Latin-1 for a letter. Negated classes compile far faster than such wide ranges.
LETTER = r"[^\x00-@\[-^`{-\xbf\xd7\xf7]"
LETTER_OR_DIGIT = r"[^\x00-/:-@\[-^`{-\xbf\xd7\xf7]"

_DIGITS = r"[0-9][0-9_]*+"
NUMBER = (
    r"0[xX][0-9a-fA-F](?:[0-9a-fA-F_]*[0-9a-fA-F])?[gGlLiI]?|0[bB][01](?:[01_]*[01])?[gGlLiI]?"
    rf"|{_DIGITS}(?:[lLiI]|(?:\.{_DIGITS})?(?:[eE][+-]?{_DIGITS})?[gGfFdD]?)"
)

_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "\n": "", '"': '"', "'": "'", "\\": "\\", "$": "$"}
ESCAPE = r"""\\[btnfr\n"'\\$0-7]"""


def number(text: str, span: Span) -> int | float | Decimal:
    if len(text) > MAX_NUMBER_LENGTH:
        raise OverLimit(span, f"this number has more than {MAX_NUMBER_LENGTH:,} digits")
    if text.endswith("_"):
        raise Problem(span, "a number cannot end with `_`", "if this is meant as a name, start it with a letter")
    digits = text.replace("_", "").lower()
    if digits.startswith(("0x", "0b")):
        return int(digits.rstrip("gli"), 0)
    if digits[-1] in "fd":
        return float(digits[:-1])
    digits = digits.rstrip("gli")
    try:
        return int(digits, 8 if digits[0] == "0" else 10) if digits.isdigit() else Decimal(digits)
    except ValueError:
        raise Problem(span, f"`{text}` starts with 0, so it is octal", "remove the 0, or quote it") from None
    except ArithmeticError:
        raise Problem(span, "this number's exponent is too large") from None


def unescape(text: str) -> str:
    return re.sub(r"(?s)\\([0-3][0-7]{0,2}|[4-7][0-7]?|.)", _escaped, text) if "\\" in text else text


def _escaped(match: re.Match[str]) -> str:
    code = match[1]
    return _ESCAPES[code] if code in _ESCAPES else chr(int(code, 8))


def _unescape_slashy(text: str) -> str:
    return re.sub(r"\\\n|\\(/)", r"\1", text)


def _unescape_dollar_slashy(text: str) -> str:
    return re.sub(r"\\\n|\$([$/])", r"\1", text)


class Quote(NamedTuple):
    closer: str
    text: str
    """A pattern for text up to the closer, an interpolation or a mistake."""
    unescape: Callable[[str], str]


_PLAIN_DOLLAR = rf"\$(?!\{{|{LETTER})"
QUOTES = {
    "'": Quote("'", rf"(?:[^'\\\n]+|{ESCAPE})*+", unescape),
    "'''": Quote("'''", rf"(?:[^'\\]+|{ESCAPE}|'(?!''))*+", unescape),
    '"': Quote('"', rf'(?:[^"\\$\n]+|{ESCAPE})*+', unescape),
    '"""': Quote('"""', rf'(?:[^"\\$]+|{ESCAPE}|"(?!""))*+', unescape),
    "/": Quote("/", rf"(?:[^/\\$]+|\\/?|{_PLAIN_DOLLAR})*+", _unescape_slashy),
    "$/": Quote("/$", rf"(?:[^/$]+|/(?!\$)|\$[$/]|{_PLAIN_DOLLAR})*+", _unescape_dollar_slashy),
}
