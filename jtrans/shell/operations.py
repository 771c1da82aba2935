"""Operations on run-time values, as commands that print the result."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from jtrans.ir.build import EMPTY
from jtrans.ir.expr import Context, Expr, Lit, Op
from jtrans.shell import dates, regexes
from jtrans.shell.facts import Shape
from jtrans.shell.quoting import quote
from jtrans.shell.selection import select

if TYPE_CHECKING:
    from jtrans.shell.words import Words

BASE_COMMIT = Context("GIT_PREVIOUS_COMMIT")


class Command(NamedTuple):
    text: str
    may_fail: bool = False
    adds_newline: bool = False


_HELPERS = {
    "lower": "str_lower", "upper": "str_upper", "capitalize": "str_capitalize", "length": "str_length",
    "url_encode": "url_encode", "json_string": "json_quote", "index_of": "str_index", "last_index_of": "str_last_index",
    "replace": "str_replace", "replace_first": "str_replace_first", "property": "properties_get", "uuid": "new_uuid",
    "lines": "list_lines", "tokenize": "list_tokenize", "size": "list_size", "join": "list_join", "sort": "list_sort",
    "unique": "list_unique", "reverse": "list_reverse",
}  # fmt: skip
_READERS = {
    "json": "json_get", "json_items": "json_items", "json_keys": "json_keys", "json_size": "json_size",
    "yaml_to_json": "yaml_to_json", "pom": "pom_get", "tool_home": "tool_home",
}  # fmt: skip


def command(words: Words, value: Op) -> Command:
    name, args = value.name, value.args
    match name, args:
        case "trim", (text,):
            return Command(f"{words.helper('str_trim')} {words.word(text, loose=True)}")
        case "replace", (text, Lit(old), Lit(new)) if re.fullmatch(r"[ -~][ -~]?", old + new) and len(old) == 1:
            if not {old, new} & set("\\[]-"):
                return Command(f"printf %s {words.word(text)} | tr {quote(old) if new else '-d'} {quote(new or old)}")
        case "base64", (text,):
            return Command(f"printf %s {words.word(text)} | base64 | tr -d '\\n'")
        case "substring", (Context("GIT_COMMIT" | "GIT_PREVIOUS_COMMIT"), Lit("0"), Lit(end)) if end.isdecimal():
            return Command(f"printf %.{end}s {words.word(args[0])}")
        case "substring" | "item", (subject, *numbers):
            helper = words.helper("str_slice" if name == "substring" else "list_item")
            return Command(" ".join([helper, words.word(subject), *map(words.number_word, numbers)]))
        case "range", _:
            return Command(" ".join([words.helper("list_range"), *map(words.number_word, args)]))
        case "regex_replace" | "regex_replace_first", (text, regex, replacement):
            return _regex_replace(words, text, regex, replacement, "g" * (name == "regex_replace"))
        case "regex_group", (text, regex, number):
            return _regex_group(words, text, regex, number)
        case "split", (text, regex):
            return _split(words, text, regex)
        case "find_files", (folder, includes, excludes):
            if found := select(words, includes, excludes):
                listing = f"{words.helper('find_files')} {found.arguments()} | sed 's|^\\./||' | LC_ALL=C sort -u"
            else:
                listing = words.call("ant_files", includes, *[excludes] * (excludes != EMPTY))
            enter = "" if folder in (EMPTY, Lit(".")) else f"cd {words.path(folder)} 2>/dev/null || exit 0; "
            return Command(f"{enter}{listing} | {words.helper('list_read')}")
        case "changed_files", _:
            return Command(f"{words.call('changed_files', BASE_COMMIT)} | {words.helper('list_read')}")
        case "commit_messages", _:
            return Command(words.call("commit_messages", BASE_COMMIT))
        case "now", (pattern, *zones):
            zone = [words.word(Lit(dates.posix_zone(z.text)) if isinstance(z, Lit) else z) for z in zones if z != EMPTY]
            return Command(dates.date_command(pattern.text if isinstance(pattern, Lit) else "", "".join(zone)))
    if name in _READERS:
        return Command(words.call(_READERS[name], *args), may_fail=True)
    return Command(words.call(_HELPERS[name], *args))


def _for_sed(words: Words, text: Expr, regex: Expr) -> regexes.Extended | None:
    shape = words.facts.shape(text)
    if not isinstance(regex, Lit):
        return None
    return regexes.extended(regex.text, "sed", one_line=shape <= Shape.LINE, final_newline=shape == Shape.RAW)


def _regex_replace(words: Words, text: Expr, regex: Expr, replacement: Expr, flag: str) -> Command:
    if isinstance(regex, Lit) and isinstance(replacement, Lit):
        if (old := regexes.literal(regex.text)) and not re.search(r"[\\$]", replacement.text):
            return command(words, Op("replace" if flag else "replace_first", (text, Lit(old), replacement)))
        found = _for_sed(words, text, regex)
        new = found and regexes.sed_replacement(replacement.text, found.groups)
        if found and new is not None and not (found.nullable and flag and new):
            edit = Lit(f"s/{found.text}/{new}/{flag}")
            if words.facts.shape(text) <= Shape.LINE:
                return Command(f"printf '%s\\n' {words.word(text)} | sed -E {quote(edit.text)}", adds_newline=True)
            return Command(words.call("regex_edit", text, edit), adds_newline=True)
    return Command(
        words.call("perl_replace" if flag else "perl_replace_first", text, regex, replacement), may_fail=True
    )


def _regex_group(words: Words, text: Expr, regex: Expr, number: Expr) -> Command:
    found = _for_sed(words, text, regex)
    if found and isinstance(number, Lit) and (group := regexes.sed_replacement(f"${number.text}", found.groups)):
        return Command(words.call("regex_group", text, Lit(found.text), Lit(group)), adds_newline=True)
    return Command(words.call("perl_group", text, regex, number), may_fail=True)


def _split(words: Words, text: Expr, regex: Expr) -> Command:
    if isinstance(regex, Lit) and (separator := regexes.literal(regex.text)):
        return Command(words.call("list_split", text, Lit(separator)))
    if (found := _for_sed(words, text, regex)) and not found.nullable:
        return Command(words.call("list_split_regex", text, Lit(found.text)))
    return Command(words.call("perl_split", text, regex), may_fail=True)


def lacking(value: Op) -> str | None:
    """Why this one operation has no shell form."""
    match value.name, value.args:
        case "now", (pattern, *_):
            if not isinstance(pattern, Lit):
                return "its date format is not known until the pipeline runs"
            if dates.date_format(pattern.text) is None:
                return f"`date` cannot print the format `{pattern.text}`"
        case "matches" | "finds" | "split" | "regex_replace" | "regex_replace_first" | "regex_group", (_, Lit(r), *_):
            if feature := regexes.beyond_perl(r):
                return f"its regular expression has {feature}, which only Java reads"
        case "replace", (_, Lit(""), _):
            return "it replaces the empty text"
        case "tokenize", (_, Lit(delimiters)) if not delimiters.isascii():
            return "it splits at a character that is not ASCII"
    return None
