"""Turns a file, however it was saved, into text with `\\n` line ends."""

import re

from jtrans.decoding import to_text
from jtrans.errors import InputError, LimitError
from jtrans.groovy import rules
from jtrans.groovy.limits import MAX_CHARACTERS
from jtrans.span import Span

_YAML_KEY = r"""(?:- +)?["']?[\w.][\w./-]*["']?:(?: |$)"""
_YAML_LINE = rf"\s*(?:#|-(?: |$)|{_YAML_KEY}|$)"


def decode(data: bytes, file: str) -> str:
    """The text of a Groovy file. Raises `InputError` if it is empty, binary or YAML."""
    if len(data) > 4 * MAX_CHARACTERS + 4:
        raise _too_large(file)
    return normalize(to_text(data), file)


def normalize(text: str, file: str) -> str:
    """`text` without a byte-order mark and with `\\n` line ends. Raises as `decode` does."""
    if len(text) > MAX_CHARACTERS:
        raise _too_large(file)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise _refusal(file, "the file is empty", "check the path, and that the file was saved")
    if "\0" in text:
        message = "this file has NUL characters, so it is binary, or text that is not UTF-8"
        raise _refusal(file, message, "give the path of the Jenkinsfile itself, saved as UTF-8")
    if _is_yaml(text):
        raise _refusal(
            file, "this is a YAML file, not a Jenkinsfile", "jtrans reads Jenkins' Groovy pipelines and writes YAML"
        )
    return text


def line_at(text: str, number: int) -> str:
    lines = text.split("\n", number)
    return lines[number - 1] if 0 < number <= len(lines) else ""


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
