"""Reading the run's own artifacts back. Each `archiveArtifacts` that comes before also makes a stash."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Expr, Lit
from jtrans.ir.steps import Archive, Block, ForEach, Matrix, ParallelEach, Stash, Statement, Unstash, While
from jtrans.ir.walk import map_blocks, walk
from jtrans.jenkins.evaluator.values import Value
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import step
from jtrans.jenkins.steps.state import Build
from jtrans.jenkins.steps.text import TEMPORARY, lines, outline, quote, words
from jtrans.jenkins.steps.use import Use

_FOLDER = concat(TEMPORARY, "/archived")


@step("unarchive", "mapping", needs="workspace")
def _unarchive(use: Use) -> None:
    """Copies files that this run has archived."""
    use.required("mapping")
    copies = [_copy(source, use.host.convert.text(target)) for source, target in _mapping(use)]
    use.build.unarchives.add(use.span)
    use.host.out.emit(
        Unstash(Lit("archived"), True, scope=replace(use.build.file_scope(), folder=_FOLDER), span=use.span)
    )
    use.run(lines(*copies), "Copy archived files")


def _mapping(use: Use) -> list[tuple[Expr, Value]]:
    entries = use.host.values.entries(use.value("mapping"))
    if entries is None or any(entry.each or entry.guard != Lit("true") for entry in entries):
        use.too_late(use.value("mapping"), "mapping")
    return [(use.host.convert.text(entry.key), entry.value) for entry in entries]


def _copy(source: Expr, target: Expr) -> Expr:
    if not any(mark in outline(source) for mark in "*?,") and not outline(source).endswith("/"):
        parent = concat('mkdir -p "$(dirname ', quote(target), ')"')
        return lines(parent, words("cp", quote(concat(_FOLDER, "/", source)), quote(target)))
    found = quote(op("join", op("find_files", _FOLDER, source, ""), "\n"))
    pack = words(r"printf '%s\n'", found, "| tar -cf - -C", quote(_FOLDER), "-T -")
    return lines(
        words("test -n", found), words("mkdir -p", quote(target)), words(pack, "| tar -xf - -C", quote(target))
    )


def stash_archives(build: Build, body: Block) -> Block:
    """Gives each `Archive` before an `unarchive` a stash, and has the `unarchive` fetch them all."""
    names: list[Lit] = []
    waiting = sum(isinstance(statement, Unstash) and statement.span in build.unarchives for statement in walk(body))

    def visit(block: Block, repeats: bool) -> Block:
        nonlocal waiting
        result: list[Statement] = []
        for statement in block:
            if isinstance(statement, Unstash) and statement.span in build.unarchives:
                waiting -= 1
                result += [replace(statement, name=name) for name in names]
            elif isinstance(statement, Archive) and waiting and not statement.report:
                if repeats:
                    message = "this archives in a loop or matrix, and a later `unarchive` gets only one round's files"
                    build.report(rules.UNKNOWN_ARGUMENT, statement.span, message, "use `stash`", "unarchive")
                names.append(Lit(f"archived-{len(names) + 1}"))
                files = statement.includes, statement.excludes
                result += statement, Stash(names[-1], *files, True, scope=statement.scope, span=statement.span)
            else:
                inside = repeats or isinstance(statement, While | ForEach | Matrix | ParallelEach)
                result.append(map_blocks(statement, lambda inner, inside=inside: visit(inner, inside)))  # type: ignore[misc]
        return tuple(result)

    return visit(body, False)
