"""Whether text means the same when it comes from a variable as when it is written out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from jtrans.shell.lexer import HOLE, Place, Scan
from jtrans.shell.scanner import scan

Column: TypeAlias = tuple[str, ...]
"""One text for each job or call."""

SHELLS = ("sh", "bat", "powershell", "pwsh")
_PATH = r"(?!.*\.\.)\w[\w.+/-]*(?<!/)"
_WORDS = r"[\w./:=+,@ -]*"
# Git Bash, which starts these scripts, rewrites a variable that looks like a POSIX path.
_WINDOWS_WORDS = r"(?!(.*[ =:,])?/)[\w./:=+,@ \\-]*"
_VALUES = {
    "sh": _WORDS, "env": _WORDS + "|" + _WINDOWS_WORDS, "bat": _WINDOWS_WORDS,
    "powershell": r"\w[\w./\\-]*", "pwsh": r"\w[\w./\\-]*",
    "path": _PATH, "stash": r"[\w.+-]+", "runner": r"\w[\w.-]*", "image": r"\w[\w.-]*",
    "message": r"[^\x00-\x1f$`{}\\\"]+",
}  # fmt: skip
_LOOKED_FOR = re.compile(r"\b(git|rm|mv|\w*clean\w*)\b")
"""Later passes read scripts for these, to keep credentials and to save files in time."""
_GIT_VERB = re.compile(r"\bgit(\s+-\S+(\s+\S+)?)*\s+\S*\Z")
_POWERSHELL_ARGUMENT = re.compile(
    r"\s*(&\s*)?(?!(?i:exit|return|throw|break|continue|function|filter|class|enum|using)\b)"
    r"""[A-Za-z.][\w.\\/-]*\s[^(){}$`#;|@]*"""
)


class Difference(NamedTuple):
    values: Column
    before: str
    """The rest of its line, on either side."""
    after: str

    @property
    def word_start(self) -> str:
        return re.split(r"\s", self.before)[-1]

    @property
    def word_end(self) -> str:
        return re.split(r"\s", self.after)[0]

    @property
    def is_one_word(self) -> bool:
        return all(value and " " not in value for value in self.values)


def holes_in(text: str, columns: Mapping[int, Column]) -> dict[int, Difference]:
    return {
        at: Difference(values, text[:at].rpartition("\n")[2], text[at + 1 :].partition("\n")[0])
        for at, values in columns.items()
    }


def is_fit(kind: str, value: str) -> bool:
    return value == value.strip() and bool(re.fullmatch(_VALUES[kind], value, re.A))


def with_single_blanks(script: str) -> str:
    """One blank between the words of a shell script. Indentation and quoted text stay."""
    if "  " not in script and "\t" not in script:
        return script
    for start, end in sorted(set(scan(script).gaps), reverse=True):
        if start and script[start - 1] != "\n":
            script = f"{script[:start]} {script[end:]}"
    return script


def means_the_same(kind: str, text: str, holes: Mapping[int, Difference], originals: Column) -> bool:
    """`text` has a mark at each of the holes, and `originals` are what it stands for."""
    values = {value for hole in holes.values() for value in hole.values}
    if not all(is_fit(kind, value) for value in values):
        return False
    if kind not in SHELLS:
        filled = (_filled(text, holes, at) for at in range(len(originals)))
        return tuple(filled) == originals and (kind != "image" or all(map(_is_tag, holes.values())))
    if any(map(_LOOKED_FOR.search, values)) or any(_GIT_VERB.search(hole.before) for hole in holes.values()):
        return False
    if kind == "sh":
        return _same_in_sh(text, holes, originals)
    return all(map(_same_in_bat if kind == "bat" else _same_in_powershell, holes.values()))


def can_be_variable(before: str, value: str, after: str) -> bool:
    """The same question, for one value in a script for sh. A program's name stays where it is."""
    text, holes = before + HOLE + after, holes_in(before + HOLE + after, {len(before): (value,)})
    if not is_fit("sh", value) or not _same_in_sh(text, holes, (before + value + after,)):
        return False
    return scan(text).places[len(before)].kind != "command" or "/" in holes[len(before)].word_start


def splits_words(script: str, at: int) -> bool:
    return scan(script).places[at].kind in ("bare", "command")


def _filled(text: str, holes: Mapping[int, Difference], job: int) -> str:
    return re.sub(HOLE, lambda mark: holes[mark.start()].values[job] if mark.start() in holes else HOLE, text)


def _is_tag(hole: Difference) -> bool:
    """An image's name decides how it is pulled and started."""
    return ":" in hole.before and "/" not in hole.after


def _same_in_sh(text: str, holes: Mapping[int, Difference], originals: Column) -> bool:
    if text.startswith("#!") and not re.match(r"#!\s*\S*(/|/env\s+)(ba|da)?sh\b", text):
        return False
    found = scan(text)
    if found.error or "IFS" in text:
        return False
    if not all(at in found.places and _is_data(hole, found.places[at]) for at, hole in holes.items()):
        return False
    return all(_effects(scan(original)) == _effects(found) for original in dict.fromkeys(originals))


def _effects(found: Scan) -> object:
    assigned = {name for name in found.assigned if "=" not in name}
    return found.traits - {"expands"}, assigned, found.strict, found.soft_end, found.error


def _is_data(hole: Difference, place: Place) -> bool:
    if place.escaped or re.search(r"\$\{?\w*\Z", hole.before):
        return False
    if place.kind in ("single", "double", "document"):
        return all(hole.values)
    word = hole.word_start + hole.word_end
    is_descriptor = re.match(r"\d*[<>]", hole.word_end) or re.search(r"[<>]&\s*\Z", hole.before)
    if is_descriptor or re.search(r"[\[~]|(?<!\$)\{", word):
        return False
    if place.kind == "command":
        is_version = len({re.sub(r"[-\d.]+\Z", "", value) for value in hole.values}) == 1
        is_plain = hole.is_one_word and "=" not in word + "".join(hole.values)
        return is_plain and ("/" in word or is_version)
    if place.kind == "bare":
        return hole.is_one_word or place.alone
    return place.kind == "word" and hole.is_one_word


def _same_in_bat(hole: Difference) -> bool:
    """cmd puts a variable's text into a line before it reads the line."""
    if re.sub(r"%%|%[\d*]", "", hole.before).count("%") % 2 or "!" in hole.word_start or "^" in hole.word_start:
        return False
    if re.match(r"(?i)\s*@?(:|rem\b|if\b|for\b|goto\b)", hole.before) or re.match(r"\d*[<>]", hole.word_end):
        return False
    if re.search(r"(\A|[&|(])[\s@]*\S*\Z", hole.before) and "\\" not in hole.word_start:
        return False
    keeps_blanks = hole.before.count('"') % 2 or re.search(r"(?i)\b(echo|set)\b", hole.before)
    return all(hole.values) or not keeps_blanks


def _same_in_powershell(hole: Difference) -> bool:
    """Only an argument of a command is text. Elsewhere a word may be a number, a keyword or a parameter's name."""
    is_parameter = re.match(r"-(?!-[\w-]+=)", hole.word_start) or "--%" in hole.before
    is_number = any(re.fullmatch(r"(?i)0\w+|[\d.]+([kmgtp]b|[dl]|e\d+)", value) for value in hole.values)
    return bool(_POWERSHELL_ARGUMENT.fullmatch(hole.before)) and not is_parameter and not is_number
