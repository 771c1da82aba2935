"""Writes a Groovy helper that is called from several places once, as a shell function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby
from typing import NamedTuple

from jtrans.shell.code import Code, in_sequence, indent
from jtrans.shell.helpers import catalogue
from jtrans.shell.templates import Template, template

_LONGEST_BODY = 60
_MOST_VARIANTS = 24


@dataclass(slots=True)
class Program:
    """What one shell runs, under `set -e`."""

    commands: list[Code]
    helpers: dict[str, str]
    """The definitions of the functions that it calls."""


class _Expansion(NamedTuple):
    program: Program
    commands: list[Code]

    @property
    def lines(self) -> tuple[str, ...]:
        """The first command's comments are about the call."""
        return (*self.commands[0].lines, *in_sequence(self.commands[1:]))


def share_functions(programs: list[Program], has_anchors: bool = True) -> None:
    """Replaces expansions by calls where that is shorter. With anchors, an exact repeat costs one line as it is."""
    expansions = _expansions(programs)
    if not expansions:
        return
    texts = (text for p in programs for text in (*p.helpers.values(), *(x for c in p.commands for x in c.lines)))
    taken = {*re.findall(r"\w+", "\n".join(texts)), *catalogue()}
    for helper, found in expansions.items():
        for variants, shared in _families(list(dict.fromkeys(expansion.lines for expansion in found))):
            members = [expansion for expansion in found if expansion.lines in variants]
            copies, size = len(variants if has_anchors else members), len(variants[0])
            if copies * size <= len(shared.body) + 2 + copies:
                continue
            name = _claim(helper, taken)
            usage = f" # {' '.join(shared.names)}" if shared.names else ""
            definition = "\n".join([f"{name}() {{{usage}", *indent(shared.body), "}"])
            for member in members:
                member.program.helpers[name] = definition
                _replace(member, f"{name} {shared.arguments[variants.index(member.lines)]}".rstrip())


def _expansions(programs: list[Program]) -> dict[str, list[_Expansion]]:
    """By helper. Of helpers that call each other, the outermost one that is called again counts."""
    uses = Counter(
        name for program in programs for name, _ in dict.fromkeys(c for code in program.commands for c in code.calls)
    )
    found: dict[str, list[_Expansion]] = {}
    for program in programs:
        for call, group in groupby(
            program.commands, lambda code: next((c for c in code.calls if uses[c[0]] > 1), None)
        ):
            expansion = _Expansion(program, list(group))
            if call and 1 < len(lines := expansion.lines) <= _LONGEST_BODY and not any("\n" in x for x in lines):
                found.setdefault(call[0], []).append(expansion)
    return found


def _families(variants: list[tuple[str, ...]]) -> Iterator[tuple[list[tuple[str, ...]], Template]]:
    """The variants that one function can stand for, with that function."""
    left = variants[:_MOST_VARIANTS]
    while left:
        family = [left.pop(0)]
        if not (shared := template([list(family[0])])):
            continue
        for other in left[:]:
            if wider := template([list(lines) for lines in (*family, other)]):
                shared = wider
                family.append(other)
                left.remove(other)
        yield family, shared


def _claim(helper: str, taken: set[str]) -> str:
    """A name of one plain word may be a program's, which a function would hide."""
    name = re.sub(r"\W+", "_", helper, flags=re.A).strip("_")
    if name in taken or not re.fullmatch(r"[A-Za-z]\w*[A-Z_]\w*", name):
        name = f"run_{name}"
    name = next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}") not in taken)
    taken.add(name)
    return name


def _replace(expansion: _Expansion, call: str) -> None:
    commands, first = expansion.program.commands, expansion.commands[0]
    start = next(at for at, command in enumerate(commands) if command is first)
    commands[start : start + len(expansion.commands)] = [Code([call], first.comments)]
