"""Converts Jenkinsfiles with two commits and shows what differs. The exit status is 1 if anything does.

    python -m tools.changes --cases tests/fixtures                       HEAD against the working tree
    python -m tools.changes corpus/index.tsv --base main --to github --sample 60
    python -m tools.changes corpus/index.tsv --base v1 --new v2 --kind 3 --examples 20

Changes of the outputs that add and remove much the same words are one kind, which is shown once with the number of
files that it is in. Results are cached by the product's code and by the state of the input's folders.
"""

from __future__ import annotations

import argparse
import difflib
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

if not __package__:  # started by its path
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from jtrans.config.model import TARGETS
from jtrans.errors import JtransError
from jtrans.fleet.workers import cores
from jtrans.views.text import printable
from tools.corpus import add_options, cases, choose, entries
from tools.revisions import PROJECT, Revision

ALIKE = 0.6
"""The share of their changed words that two edits of one kind have in common."""
CONTEXT = 2


class Case(NamedTuple):
    name: str
    target: str


class Edit(NamedTuple):
    """Neighbouring lines of one output that changed."""

    case: Case
    place: str
    words: frozenset[str]
    lines: Sequence[str]


@dataclass
class Changes:
    compared: int = 0
    changed: int = 0
    statuses: dict[str, list[Case]] = field(default_factory=lambda: defaultdict(list))
    findings: dict[str, list[tuple[Case, str]]] = field(default_factory=lambda: defaultdict(list))
    edits: list[Edit] = field(default_factory=list)
    complete: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, case: Case, old: dict[str, Any], new: dict[str, Any]) -> None:
        self.compared += 1
        self.changed += old != new
        self.complete[case.target, "old"] += old["status"] == "complete"
        self.complete[case.target, "new"] += new["status"] == "complete"
        if old["status"] != new["status"]:
            self.statuses[f"{old['status']} -> {new['status']}"].append(case)
        for title, text in changed_findings(old["findings"], new["findings"]):
            self.findings[title].append((case, text))
        if old["files"] and new["files"]:  # A file that fails has no outputs, and its status tells of that.
            for path in dict.fromkeys([*old["files"], *new["files"]]):
                self.edits += edits_of(case, path, old["files"].get(path, []), new["files"].get(path, []))


def changed_findings(old: list[list[str]], new: list[list[str]]) -> Iterator[tuple[str, str]]:
    before, after = Counter(map(tuple, old)), Counter(map(tuple, new))
    gone = list((before - after).elements())
    for level, code, place, message, help in (after - before).elements():
        if twin := next((finding for finding in gone if finding[:3] == (level, code, place)), None):
            gone.remove(twin)
            text = f"{twin[3]} => {message}" if twin[3] != message else f"{twin[4]} => {help}"
            yield f"reworded {level}[{code}]", f"{place}: {text}"
        else:
            yield f"new {level}[{code}]", f"{place}: {message}"
    for level, code, place, message, _ in gone:
        yield f"gone {level}[{code}]", f"{place}: {message}"


def edits_of(case: Case, path: str, old: list[str], new: list[str]) -> Iterator[Edit]:
    for tag, start, end, new_start, new_end in (
        difflib.SequenceMatcher(None, old, new).get_opcodes() if old != new else ()
    ):
        if tag != "equal":
            removed, added = old[start:end], new[new_start:new_end]
            lines = [
                *(f" {line}" for line in new[max(new_start - CONTEXT, 0) : new_start]),
                *(f"-{line}" for line in removed),
                *(f"+{line}" for line in added),
                *(f" {line}" for line in new[new_end : new_end + CONTEXT]),
            ]
            yield Edit(case, f"{path}:{new_start + 1}", changed_words(removed, added), lines)


def changed_words(removed: list[str], added: list[str]) -> frozenset[str]:
    """Numbers count as one word. Punctuation counts only where no word changed."""
    for pattern in (r"\w+", r"\S"):
        old, new = (Counter(re.findall(pattern, re.sub(r"\d+", "0", "\n".join(lines)))) for lines in (removed, added))
        if old != new:
            return frozenset([*(f"-{word}" for word in old - new), *(f"+{word}" for word in new - old)])
    return frozenset(["numbers" if sorted("".join(removed).split()) != sorted("".join(added).split()) else "layout"])


def kinds_of(edits: Iterable[Edit]) -> list[list[list[Edit]]]:
    """Kinds, the most widespread first. Each is a list of variants, whose edits change just the same words."""
    variants: dict[frozenset[str], list[Edit]] = defaultdict(list)
    for edit in edits:
        variants[edit.words].append(edit)
    kinds: dict[frozenset[str], list[list[Edit]]] = defaultdict(list)
    for words, variant in sorted(variants.items(), key=lambda item: -len(item[1])):
        alike = (first for first in kinds if (both := len(first & words)) >= ALIKE * (len(first) + len(words) - both))
        kinds[next(alike, words)].append(variant)
    return sorted(kinds.values(), key=lambda kind: -len({edit.case.name for variant in kind for edit in variant}))


def reach(found: Iterable[Case]) -> str:
    names, targets = map(set, zip(*found, strict=True))
    return f"{len(names)} file{'s' * (len(names) != 1)} on {', '.join(sorted(targets))}"


def shortened(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], f"... and {len(lines) - most} more"] if len(lines) > most else list(lines)


def show_kind(number: int, kind: list[list[Edit]], options: argparse.Namespace) -> Iterator[str]:
    edits = [edit for variant in kind for edit in variant]
    yield ""
    yield f"Kind {number}: {reach(edit.case for edit in edits)}; {len(edits)} places, {len(kind)} variants"
    one_of_each_first = [*(variant[0] for variant in kind), *(edit for variant in kind for edit in variant[1:])]
    for edit in one_of_each_first[: options.examples]:
        yield f"  {edit.case.name} {edit.place}"
        yield from (f"    {line}" for line in shortened(edit.lines, options.lines))


def report(changes: Changes, options: argparse.Namespace) -> Iterator[str]:
    kinds = kinds_of(changes.edits)
    for title, found in sorted(changes.statuses.items()) if not options.kind else ():
        yield f"Status {title}: {reach(found)}"
        yield from (f"  {name}" for name in shortened(list(dict.fromkeys(case.name for case in found)), options.top))
    for title, places in sorted(changes.findings.items(), key=lambda item: -len(item[1])) if not options.kind else ():
        yield f"Finding {title}: {reach(case for case, _ in places)}"
        examples = list(dict.fromkeys(f"  {case.name} {text}" for case, text in places))
        yield from examples[: options.examples]
    for number, kind in enumerate(kinds, 1):
        if number in options.kind or (not options.kind and number <= options.top):
            yield from show_kind(number, kind, options)
    if len(kinds) > options.top and not options.kind:
        yield f"... and {len(kinds) - options.top} more kinds: see --top and --kind"
    yield ""
    yield f"{changes.changed} of {changes.compared} conversions differ, with {len(kinds)} kinds of edit"
    for target in options.to:
        yield f"complete on {target}: {changes.complete[target, 'old']} -> {changes.complete[target, 'new']}"


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jtrans-changes")
    add("corpus", type=Path, nargs="*", help="a folder or an index, as for tools.measure")
    add(
        "--cases",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="folders that each stand for a repository",
    )
    add("--base", default="HEAD", metavar="COMMIT", help="default: HEAD")
    add("--new", metavar="COMMIT", help="default: the working tree")
    add("--to", action="append", choices=TARGETS, help="may repeat; default: all")
    add_options(parser)
    add("--top", type=int, default=25, metavar="N", help="the number of kinds, and of files for each change of status")
    add("--kind", type=int, action="append", default=[], metavar="N", help="show only this kind; may repeat")
    add("--examples", type=int, default=1, metavar="N", help="for each kind and finding")
    add("--lines", type=int, default=24, metavar="N", help="the length of an example")
    add("--project", type=Path, default=PROJECT, metavar="DIR", help="the git checkout of jtrans")
    add("--cache", type=Path, default=cache, metavar="DIR", help="default: %(default)s")
    options = parser.parse_args(arguments)
    if not (options.corpus or options.cases):
        parser.error("give a corpus or --cases")
    options.to = list(dict.fromkeys(options.to or TARGETS))
    return options


def main(arguments: list[str] | None = None) -> int:
    options = parse_arguments(arguments)
    try:
        lists = [*map(entries, options.corpus), *map(cases, options.cases)]
    except (JtransError, OSError) as error:
        sys.exit(str(error))
    chosen = choose((entry for found in lists for entry in found), options)
    if not chosen:
        sys.exit("there is no file to convert")
    old, new = (Revision(options.project, commit, options.cache.resolve()) for commit in (options.base, options.new))
    for name, revision in ((options.base, old), (options.new or "the working tree", new)):
        count = revision.convert(chosen, options.to, options.workers or cores(), options.seconds)
        print(f"{name}: {count} converted, {len(chosen) - count} from the cache", file=sys.stderr)
    changes = Changes()
    for entry in chosen:
        for target in options.to:
            changes.add(Case(entry.name, target), old.outcome(entry, target), new.outcome(entry, target))
    print("\n".join(printable(line)[:240] for line in report(changes, options)).lstrip("\n"))
    return int(changes.changed > 0)


if __name__ == "__main__":
    sys.exit(main())
