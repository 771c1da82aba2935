"""Turns the bytes of a user's file into text. Nothing guesses an encoding: what is not Unicode is named as such."""

import re

import webencodings

from jtrans.errors import InputError
from jtrans.rules import NOT_UTF_8
from jtrans.span import Span

UNREADABLE = re.compile("[\ud800-\udfff]")
"""A byte that is not UTF-8, as `to_text` leaves it. Only the file's reader knows whether it matters there."""


def to_text(data: bytes) -> str:
    """UTF-8, unless a byte-order mark says UTF-16. The mark is dropped."""
    try:
        return webencodings.decode(data, "utf-8", "surrogateescape")[0]
    except UnicodeDecodeError:  # Broken UTF-16, of which nothing is trusted.
        return "\udcff"


def unreadable(text: str, file: str, start: int = 0) -> InputError:
    """The error for the first unreadable byte from `start` on, or else for the first of all."""
    found = UNREADABLE.search(text, start) or UNREADABLE.search(text)
    assert found
    before = text[: found.start()].split("\n")
    span = Span.point(file, len(before), len(before[-1]) + 1)
    message = f"{file} is not UTF-8, which jtrans assumes: the byte 0x{ord(found[0]) & 0xFF:02X} cannot be read"
    help = "save it as UTF-8; for a file in Windows-1252, `iconv -f WINDOWS-1252 -t UTF-8` does that"
    line = UNREADABLE.sub("\ufffd", text.split("\n")[span.line - 1])
    return InputError(NOT_UTF_8.at(span, message, help, subject=file), line)
