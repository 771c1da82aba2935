"""The LALR tables: built by lark from the grammar, then kept in the user's cache folder as JSON.

Building takes about a second and loading a few milliseconds, without importing lark. The cache is only a shortcut:
one that is missing, damaged or cannot be written costs that second again.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jtrans.resources import data_file

_FORMAT = 1


class Tables(NamedTuple):
    states: list[dict[str, int]]
    """For each symbol, the state to shift or go to, or the bitwise complement of the rule to reduce by."""
    rules: list[tuple[str, int, str]]
    """What each rule makes, its length, and its alias."""
    start: int
    end: int


def load() -> Tables:
    grammar = data_file("grammars", "groovy.lark").read_bytes()
    path = _cache_path(f"groovy-{_FORMAT}-{len(grammar)}-{zlib.crc32(grammar):08x}.json")
    if path and (tables := _read(path)):
        return tables
    tables = build(grammar.decode())
    if path:
        _write(path, tables)
    return tables


def build(grammar: str) -> Tables:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", maybe_placeholders=False)
    table = lark.parse_interactive("").parser_state.parse_conf
    spelling = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    # Symbols that rules make are marked, since `class` and `case` name both a rule and a keyword.
    spelling |= {rule.origin.name: f"<{rule.origin.name}>" for rule in lark.rules}
    states = [
        {
            spelling.get(symbol, symbol): argument if action is Shift else ~numbers[argument]
            for symbol, (action, argument) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    rules = [(spelling[rule.origin.name], len(rule.expansion), str(rule.alias or "")) for rule in lark.rules]
    return Tables(states, rules, table.start_state, table.end_state)


def _cache_path(name: str) -> Path | None:
    folder = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    return Path(folder, "jtrans", name) if os.path.isabs(folder) else None


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def _read(path: Path) -> Tables | None:
    with suppress(OSError, ValueError, TypeError):
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum == _checksum(content):
            return Tables(*json.loads(content))
    return None


def _write(path: Path, tables: Tables) -> None:
    content = json.dumps(tables, separators=(",", ":")).encode()
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    with suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(content) + b"\n" + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
