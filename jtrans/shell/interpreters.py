"""Where an interpreter gets its program from: an argument, its standard input, or a file."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from jtrans.records import record
from jtrans.shell.commands import Invocation, Text, joined

Language = Literal["sh", "python", "javascript", "perl", "ruby", "awk", "sed", "jq", "other"]


@record
class _Interpreter:
    language: Language
    text_option: str
    """A regular expression for the options that the program's text follows."""
    takes_value: str = ""
    operand: Literal["file", "text", "rest", "other"] = "file"
    """What the first operand is, without such an option: the program's file, its text, or where it starts."""


_SSH_OPTIONS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_JQ_OPTIONS = "--arg --argjson --slurpfile --rawfile"
"""These take two values."""
_INTERPRETERS = {
    r"(ba|da|a|k|z)?sh": _Interpreter("sh", r"-[a-z]*c[a-z]*", "-o -O -eo -euo -exo -euxo -xeo"),
    r"\.|source": _Interpreter("sh", ""),
    r"su|runuser|sg|flock|script|nix-shell": _Interpreter("sh", r"-[a-z]*c|--command|--run", operand="other"),
    r"eval|watch": _Interpreter("sh", "", "-n", "rest"),
    r"ssh": _Interpreter("sh", "", _SSH_OPTIONS, "rest"),
    r"trap": _Interpreter("sh", "", operand="text"),
    r"(python|pypy)[\d.]*|py": _Interpreter("python", r"-[A-Za-z]*c", "-W -X"),
    r"node(js)?|bun|deno": _Interpreter("javascript", r"-[ep]+|--eval|--print|eval", "-r --require"),
    r"perl": _Interpreter("perl", r"-[\dA-HJ-LN-Za-z]*[eE]", "-I"),
    r"ruby": _Interpreter("ruby", r"-[a-qs-z]*e", "-I -r"),
    r"[gmn]?awk": _Interpreter("awk", r"-e|--source", "-F -v -i", "text"),
    r"g?sed": _Interpreter("sed", r"-[nrEsuz]*e|--expression", "-l", "text"),
    r"jq|gojq|yq": _Interpreter("jq", "", f"{_JQ_OPTIONS} --indent -L -o -I", "text"),
    r"php": _Interpreter("other", "-r", "-d"),
    r"groovy|lua[\d.]*|Rscript|R|julia|osascript": _Interpreter("other", "-e"),
    r"pwsh|powershell|cmd|expect": _Interpreter("other", r"(?i:-c|-command|//?c)", "-ExecutionPolicy"),
    r"Invoke-Expression|iex": _Interpreter("other", "", operand="rest"),
    r"mysql|mariadb|psql|mongo(sh)?": _Interpreter("other", r"-[ec]|--execute|--command|--eval", operand="other"),
}


class ProgramText(NamedTuple):
    """An interpreter's program. With neither texts nor a file, it comes from where the script does not show."""

    language: Language
    texts: tuple[Text, ...] = ()
    file: str = ""


@lru_cache(maxsize=512)
def _interpreter(program: str) -> _Interpreter | None:
    return next((found for names, found in _INTERPRETERS.items() if re.fullmatch(names, program)), None)


def language_of(program: str) -> Language | None:
    return found.language if (found := _interpreter(program)) else None


def source_of(command: Invocation) -> ProgramText | None:
    """None if the command is no interpreter, or runs a module or only prints its version."""
    if not (interpreter := _interpreter(command.program)):
        return None
    language, words = interpreter.language, [word.marked for word in command.words]
    places = command.operands(interpreter.takes_value)
    if language == "jq":
        places = [at for at in places if words[at - 2] not in _JQ_OPTIONS.split() and words[at] not in ("e", "eval")]
    # What follows a program's file belongs to that program.
    end = places[0] + 1 if places and interpreter.operand == "file" and language not in ("perl", "ruby") else len(words)
    if texts := _after_options(command, interpreter.text_option, end):
        return ProgramText(language, texts)
    if {"--version", "-V", "-version", "-m"} & {*words[1:end]} or words[1:] == ["-v"]:
        return None
    if language in ("awk", "sed", "jq") and (files := _after_options(command, "-f|--file|--from-file", end)):
        return ProgramText(language, file=str(files[0]))
    if command.program == "ssh":  # Options may also follow the host.
        places = places[1:]
    if places and interpreter.operand == "file" and not {"-", "-s"} & {*words[1:end]}:
        return ProgramText(language, file=str(command.words[places[0]]))
    if places and interpreter.operand in ("text", "rest"):
        return ProgramText(
            language, (joined(command.words[places[0] : places[0] + 1 if interpreter.operand == "text" else None]),)
        )
    return (
        ProgramText(language, (command.stdin,))
        if command.stdin
        else ProgramText(language, file="".join(command.inputs[:1]))
    )


def _after_options(command: Invocation, options: str, end: int) -> tuple[Text, ...]:
    found: list[Text] = []
    for at, word in enumerate(command.words[1:end] if options else (), 1):
        name, equals, _ = word.marked.partition("=")
        if re.fullmatch(options, name):
            following = [text for text in command.words[at + 1 :] if text.marked != "--"]
            found += [word.part(len(name) + 1)] if equals else following[:1]
    return tuple(found)
