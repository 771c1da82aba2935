"""File steps as shell. They work in the current folder, and each element of a result is one complete command."""

from __future__ import annotations

import posixpath
import re

from jtrans.ir.build import EMPTY, concat, parts_of
from jtrans.ir.expr import Expr, Lit
from jtrans.ir.steps import Stash
from jtrans.shell.globs import split_patterns
from jtrans.shell.quoting import Lines, delimiter, escape_document, join, quote
from jtrans.shell.values import Values
from jtrans.shell.words import Words

_EVERYTHING = Lit("**")
# No wildcard, and nothing that Ant leaves out by default.
_PLAIN_PATH = re.compile(r"(?!.*\b(CVS|SCCS|vssver)\b)\w[\w.+-]*(/\w[\w.+-]*)*")


def pack(values: Values, step: Stash, archive: Expr) -> Lines:
    words = Words(values)
    includes = _EVERYTHING if step.includes == EMPTY else step.includes
    if not step.allow_empty and (file := _one_file(includes, step.excludes)):
        commands = [*_make_parent(words, archive), f"tar -cf - {file} >{words.word(archive)}", f"test ! -d {file}"]
    elif step.default_excludes:
        commands = [_call(words, "pack_any" if step.allow_empty else "pack_files", archive, includes, step.excludes)]
    else:
        check = [] if step.allow_empty else [f'test -n "$({_call(words, "ant_all_files", includes, step.excludes)})"']
        commands = [*check, _call(words, "pack_all", archive, includes, step.excludes)]
    return [*words.setup, *commands]


def unpack(values: Values, archive: Expr, optional: bool) -> Lines:
    setup, file = values.word(archive)
    # GNU tar would take the `C:` of a Windows path for a host.
    command = f"tar -xpf - <{file}"
    return [*setup, f"if [ -f {file} ]; then {command}; fi" if optional else command]


def collect(values: Values, includes: Expr, excludes: Expr, allow_empty: bool, folder: Expr) -> Lines:
    """Copies what matches into `folder`, with its relative path."""
    words = Words(values)
    if not allow_empty and (file := _one_file(includes, excludes)):
        target = words.path(concat(folder, "/" * ("/" in file) + posixpath.dirname(file)))
        return [*words.setup, f"mkdir -p {target}", f"cp -Pp {file} {target}"]
    command = _call(words, "collect_any" if allow_empty else "collect_files", folder, includes, excludes)
    return [*words.setup, command]


def require(values: Values, includes: Expr, excludes: Expr) -> Lines:
    """Fails unless a file matches."""
    if file := _one_file(includes, excludes):
        return [f"test -f {file}"]
    words = Words(values)
    command = _call(words, "require_files", includes, excludes)
    return [*words.setup, command]


def require_tests(values: Values, includes: Expr) -> Lines:
    """Fails unless some report holds a test."""
    words = Words(values)
    command = words.call("require_tests", includes)
    return [*words.setup, command]


def tests_failed(values: Values, includes: Expr) -> str:
    """A test: some report holds a failed test."""
    return f"[ {count_tests(values, includes, 'failed')} -gt 0 ]"


def count_tests(values: Values, includes: Expr, kind: str) -> str:
    """A word: the number of tests that are `total`, `failed` or `skipped`."""
    words = Words(values)
    command = words.call("junit_count", includes, Lit(kind))
    return f'"$({" && ".join([*words.setup, command])})"'


def write_file(values: Values, path: Expr, text: Expr) -> Lines:
    words = Words(values)
    make_folder, file = _make_parent(words, path), words.word(path)
    parts = parts_of(text)
    known = "".join(part.text if isinstance(part, Lit) else "?" for part in parts)
    whole_lines = known.endswith("\n")
    if whole_lines and known.count("\n") > 1 and known.replace("\n", "").replace("\t", "").isprintable():
        command = f"{{ cat >{file} {_document(words, parts, delimiter(known))}\n}}"
    elif whole_lines and isinstance(last := parts[-1], Lit):
        command = f"printf '%s\\n' {words.word(concat(*parts[:-1], last.text[:-1]))} >{file}"
    else:
        command = f"printf %s {words.word(text)} >{file}"
    return [*words.setup, *make_folder, command]


def read_file(values: Values, path: Expr, name: str) -> Lines:
    """The dot keeps the newlines at the end of the file."""
    words = Words(values)
    file = words.path(path)
    source = file if isinstance(path, Lit) else f"-- {file}"
    return [*words.setup, f"{name}=$(cat {source} && echo .)", f"{name}=${{{name}%.}}"]


def delete(values: Values, includes: Expr, excludes: Expr) -> Lines:
    """Deletes the files that match; with no patterns, everything in the folder."""
    if includes == excludes == EMPTY:
        return ["rm -rf ./* ./.[!.]* ./..?*"]
    if file := _one_file(includes, excludes):
        return [f"if [ ! -d {file} ]; then rm -f {file}; fi"]
    words = Words(values)
    command = _call(words, "delete_files", _EVERYTHING if includes == EMPTY else includes, excludes)
    return [*words.setup, command]


def _call(words: Words, helper: str, *args: Expr) -> str:
    """The last argument is the patterns to leave out."""
    return words.call(helper, *(args[:-1] if args[-1] == EMPTY else args))


def _one_file(includes: Expr, excludes: Expr) -> str | None:
    """Several names would not do: Jenkins is content if any one of them exists."""
    if not isinstance(includes, Lit) or excludes != EMPTY:
        return None
    patterns = split_patterns(includes.text)
    plain = len(patterns) == 1 and _PLAIN_PATH.fullmatch(patterns[0]) and quote(patterns[0]) == patterns[0]
    return patterns[0] if plain else None


def _make_parent(words: Words, path: Expr) -> Lines:
    parts = parts_of(path)
    if parts and isinstance(last := parts[-1], Lit) and (len(parts) == 1 or "/" in last.text):
        folder = concat(*parts[:-1], last.text.rpartition("/")[0])
        return [] if folder in (EMPTY, Lit(".")) else [f"mkdir -p {words.path(folder)}"]
    return [f'mkdir -p -- "$(dirname -- {words.word(path)})"']


def _document(words: Words, parts: tuple[Expr, ...], end: str) -> str:
    if len(parts) == 1 and isinstance(parts[0], Lit):
        return f"<<'{end}'\n{parts[0].text}{end}"
    body = join(escape_document(part.text) if isinstance(part, Lit) else f"${words.name(part)}" for part in parts)
    return f"<<{end}\n{body}{end}"
