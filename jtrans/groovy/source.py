"""Turns a file, however it was saved, into text with `\\n` line ends."""

import codecs
import re

from jtrans.errors import InputError, LimitError
from jtrans.groovy import rules
from jtrans.groovy.limits import MAX_CHARACTERS
from jtrans.span import Span

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_YAML_KEY = r"""(?:- +)?["']?[\w.][\w./-]*["']?:(?: |$)"""
_YAML_LINE = rf"\s*(?:#|-(?: |$)|{_YAML_KEY}|$)"


def decode(data: bytes, file: str) -> str:
    """The text of a Groovy file. Raises `InputError` if it is empty, binary or YAML."""
    if len(data) > 4 * MAX_CHARACTERS + 4:
        raise _too_large(file)
    return normalize(_to_text(data), file)


def normalize(text: str, file: str) -> str:
    """`text` without a byte-order mark and with `\\n` line ends. Raises as `decode` does."""
    if len(text) > MAX_CHARACTERS:
        raise _too_large(file)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise _refusal(file, "the file is empty", "check the path, and that the file was saved")
    if "\0" in text:
        raise _refusal(file, "this is a binary file, not Groovy text", "give the path of the Jenkinsfile itself")
    if _is_yaml(text):
        raise _refusal(
            file, "this is a YAML file, not a Jenkinsfile", "jtrans reads Jenkins' Groovy pipelines and writes YAML"
        )
    return text


def line_at(text: str, number: int) -> str:
    lines = text.split("\n", number)
    return lines[number - 1] if 0 < number <= len(lines) else ""


def _to_text(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    for zeros, letters, encoding in ((data[1:8:2], data[0:8:2], "utf-16-le"), (data[0:8:2], data[1:8:2], "utf-16-be")):
        if zeros == bytes(4) and all(9 <= letter < 127 for letter in letters):
            return data.decode(encoding, "replace")
    # A file that is UTF-8 but for one Latin-1 comment keeps the rest of its letters.
    codecs.register_error("jtrans-latin-1", _read_as_latin_1)
    return data.decode("utf-8", "jtrans-latin-1")


def _read_as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


def _is_yaml(text: str) -> bool:
    """Whether every line that starts at the margin is YAML's. (`name: value` alone is also Groovy: a label.)"""
    head = text[:20_000].split("\n")[:-1] or [text[:20_000]]
    first = next((line for line in head if line.strip() and not line.lstrip().startswith("#")), "")
    if first.startswith(("---", "%YAML")):
        return True
    if ":" not in first or not re.match(_YAML_KEY, first):
        return False
    return all(line[:1].isspace() or line == "---" or re.match(_YAML_LINE, line) for line in head)


def _refusal(file: str, message: str, help: str) -> InputError:
    return InputError(rules.NOT_A_JENKINSFILE.at(Span.point(file), message, help))


def _too_large(file: str) -> LimitError:
    message = f"the file has more than {MAX_CHARACTERS:,} characters"
    return LimitError(rules.SOURCE_LIMIT.at(Span.point(file), message, "split it, and `load` the parts"))
