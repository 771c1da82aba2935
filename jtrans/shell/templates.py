"""One shell function for pieces of shell that differ only in plain arguments."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from jtrans.shell.lexer import HOLE
from jtrans.shell.quoting import Lines, escape, join, quote
from jtrans.shell.scanner import scan

Value: TypeAlias = tuple[str, ...]
"""What a word stands for: runs of text, and variables as `${NAME}`."""

_VARIABLE = r"\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\}"
_QUOTED = rf"""[\w@%+=:,./-]|'[^'$\n]*'|"(?:[^"$`\\\n]|{_VARIABLE})*+\""""
_WORD = re.compile(rf"(?<![^\s<>])((?:{_QUOTED}|{_VARIABLE})++)(?![^\s;)])", re.A)
_KNOWS_ITS_PLACE = re.compile(r"\$\{?[\d@*#]|\bset +(-\w+ +)*(--|[^-+ ])|\bfor +\w+ *(;|\n|do\b)|\S\\\n")
_HAS_OWN_ARGUMENTS = re.compile(r"\(\s*\)|`")
"""A function of the script's own has other arguments, and backticks have other quoting."""
_BOUND_COMMANDS = frozenset({".", "eval", "load_var", "local", "return", "shift", "source", "trap"})
_CHANGING = re.compile(r"\$\{?((OLD)?PWD|RANDOM|SECONDS|LINENO|_)\b")
_MOST_ARGUMENTS = 4


class Template(NamedTuple):
    body: Lines
    names: list[str]
    """Of the arguments, for the reader."""
    arguments: list[str]
    """For each piece, what follows the function's name in its call."""


class _MismatchError(Exception):
    pass


def template(pieces: list[Lines]) -> Template | None:
    """A function whose call does exactly what each piece does, as a command of its own under `set -e`."""
    if len(set(map(len, pieces))) > 1 or not all(_is_movable("\n".join(piece)) for piece in pieces):
        return None
    try:
        return _Unifier(pieces).template()
    except _MismatchError:
        return None


def _is_movable(text: str) -> bool:
    """A function's status is tested, so it must not end in a failure that `set -e` lets pass."""
    found = scan(text)
    odd = found.error or found.soft_end or found.traits & {"process", "bash", "document"}
    is_bound = _KNOWS_ITS_PLACE.search(text) or _HAS_OWN_ARGUMENTS.search(text)
    return not odd and not is_bound and not found.commands & _BOUND_COMMANDS


class _Unifier:
    def __init__(self, pieces: list[Lines]) -> None:
        self.pieces = pieces
        self.slots: list[tuple[Value, ...]] = []
        """For each argument, its value in each piece."""
        self.rest: tuple[str, ...] = ()
        """The words of each piece for which `"$@"` stands."""

    def template(self) -> Template:
        # Words are at the odd places of a split line.
        rows = [[_WORD.split(line) for line in lines] for lines in zip(*self.pieces, strict=True)]
        even_first = sorted(range(len(rows)), key=lambda at: len(set(map(len, rows[at]))) > 1)
        lines = {at: self.line(rows[at]) for at in even_first}
        holed = [lines[at][0] for at in range(len(rows))]
        words = [word for at in range(len(rows)) for word in lines[at][1]]
        arguments = [
            " ".join(filter(None, [*(_as_word(slot[at]) for slot in self.slots), *self.rest[at : at + 1]]))
            for at in range(len(self.pieces))
        ]
        self.check("\n".join(holed), words, " ".join(arguments))
        return Template(*self.filled(holed, words), arguments)

    def line(self, row: list[list[str]]) -> tuple[str, list[Value]]:
        """The line with a hole for each word that differs, and those words."""
        if len(set(map(len, row))) > 1:
            return self.uneven_line(row)
        text, words = "", []
        for at, column in enumerate(zip(*row, strict=True)):
            if len(set(column)) == 1:
                text += column[0]
            elif at % 2:
                text += HOLE
                words.append(self.word(column))
            else:
                raise _MismatchError
        return text, words

    def uneven_line(self, row: list[list[str]]) -> tuple[str, list[Value]]:
        """One run of words has a different length in each piece."""
        room, start, end = min(map(len, row)), 1, 1
        while start + 2 < room and self.is_settled([tokens[start : start + 2] for tokens in row]):
            start += 2
        while start + end + 2 < room and len({tuple(tokens[-end - 2 :]) for tokens in row}) == 1:
            end += 2
        runs = [tokens[start:-end] for tokens in row]
        rest = tuple("".join(run) for run in runs)
        if not all(runs) or any(gap != " " for run in runs for gap in run[1::2]) or self.rest not in ((), rest):
            raise _MismatchError
        self.rest = rest
        head, words = self.line([tokens[:start] for tokens in row])
        tail, _ = self.line([tokens[-end:] for tokens in row])
        return head + HOLE + tail, [*words, ("${@}",)]

    def is_settled(self, pairs: list[list[str]]) -> bool:
        """A word and the gap after it are the same everywhere, or the word is an argument already."""
        words, gaps = zip(*pairs, strict=True)
        with suppress(_MismatchError):
            return len(set(gaps)) == 1 and (len(set(words)) == 1 or tuple(map(_value, words)) in self.slots)
        return False

    def word(self, column: tuple[str, ...]) -> Value:
        values = [_value(word) for word in column]
        head = _common_start(values)
        tail = _common_start([value[len(head) :][::-1] for value in values])[::-1]
        slot = tuple(value[len(head) : len(value) - len(tail)] for value in values)
        if slot not in self.slots:
            self.slots.append(slot)
        return (*head, f"${{{self.slots.index(slot) + 1}}}", *tail)

    def check(self, holed: str, words: list[Value], arguments: str) -> None:
        """Each hole is an argument of a command, and means the same when it is worked out before the call."""
        found = scan(holed)
        kinds = [getattr(found.places.get(hole.start()), "kind", "") for hole in re.finditer(HOLE, holed)]
        fits = all(k == "bare" or (k == "word" and w != ("${@}",)) for k, w in zip(kinds, words, strict=True))
        names = re.findall(r"\$\{?(\w+)", arguments)
        is_set = any(
            re.search(rf"(?<![\w$])(?<!\$\{{){n}\b|\{{{n}:?=", "\n".join(p)) for n in names for p in self.pieces
        )
        # `export` does not split its arguments, and `set` changes how a variable is expanded.
        is_moody = "$" in arguments and found.commands & {"set", "cd", "export", "readonly"}
        too_many = len(self.slots) > _MOST_ARGUMENTS
        if found.error or not fits or is_set or is_moody or too_many or _CHANGING.search(arguments):
            raise _MismatchError

    def filled(self, holed: Lines, words: list[Value]) -> tuple[Lines, list[str]]:
        names = [_name(slot, at) for at, slot in enumerate(self.slots, 1)]
        opening: Lines = []
        if self.rest and self.slots:
            # `shift` takes the numbered arguments away.
            kept = {f"${{{at}}}": f"${{_arg{at}}}" for at in range(1, len(names) + 1)}
            words = [tuple(kept.get(part, part) for part in word) for word in words]
            opening = [" ".join(f"_arg{at}=${at}" for at in range(1, len(names) + 1)) + f"; shift {len(names)}"]
        texts = map(_as_word, words)
        body = [re.sub(HOLE, lambda _: next(texts), line) for line in holed]
        return opening + body, names + ["ARGUMENT..."] * bool(self.rest)


def _common_start(values: list[Value]) -> Value:
    return tuple(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*values, strict=False)))


def _value(word: str) -> Value:
    parts: list[str] = []
    for single, double, bare in re.findall(r"""'([^']*)'|"([^"]*)"|([^'"]+)""", word):
        if "$" in bare:
            # It may be any number of words.
            raise _MismatchError
        parts += re.findall(rf"{_VARIABLE}|\w+|.", single + double + bare, re.A)
    return tuple(f"${{{part.strip('${}')}}}" if part[0] == "$" else part for part in parts)


def _as_word(value: Value) -> str:
    if not any(part[0] == "$" for part in value):
        return quote("".join(value))
    return '"' + join(f"${part[2:-1]}" if part[0] == "$" else escape(part) for part in value) + '"'


def _name(slot: tuple[Value, ...], number: int) -> str:
    """After a variable that some caller passes."""
    variables = (value[0][2:-1] for value in slot if len(value) == 1 and value[0][0] == "$")
    return next(variables, "VALUE" if number == 1 else f"VALUE_{number}").removeprefix("MATRIX_").upper()
