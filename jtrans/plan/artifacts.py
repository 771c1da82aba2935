"""Says when a platform, which takes a job's files at its end, gets what the step that keeps them would have."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from jtrans.ir.build import EMPTY, TRUE
from jtrans.ir.expr import Lit
from jtrans.ir.steps import Archive, Block, Checkout, Stash, Statement, Step, TestReport, Try
from jtrans.ir.walk import blocks, walk
from jtrans.plan.effects import WRAPPERS, can_fail, is_notice
from jtrans.plan.model import Job
from jtrans.shell.globs import platform_globs
from jtrans.shell.nodes import Command, Mask
from jtrans.shell.selection import has_extension
from jtrans.span import Span

Ending = Literal["always", "passed"]
"""The endings of a job that are exactly those in which it has reached a step."""


def kept_until_the_end(job: Job) -> dict[Span, Ending]:
    """The `Archive` and `TestReport` steps after which no file changes, if the job's result tells that they ran."""
    statements = list(walk(job.body))
    keeping = Counter(s.span for s in statements if isinstance(s, Archive | TestReport))
    if not keeping or job.condition != TRUE:
        return {}
    always, straight = (
        {id(s) for s in reached(job.body)} for reached in (_always_reached, _reached_before_any_failure)
    )
    found: dict[Span, Ending] = {}
    may_fail = False
    for statement in reversed(statements):
        if _changes_files(statement):
            break
        if isinstance(statement, Archive | TestReport) and keeping[statement.span] == 1:
            if id(statement) in always:
                found[statement.span] = "always"
            elif id(statement) in straight and not may_fail:
                found[statement.span] = "passed"
        may_fail |= not blocks(statement) and can_fail((statement,))
    return found


def _changes_files(statement: Statement) -> bool:
    is_harmless = isinstance(statement, Archive | TestReport | Stash | Command | Mask) or is_notice(statement)
    return isinstance(statement, Step) and not is_harmless


def _always_reached(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        if isinstance(statement, (*WRAPPERS, Try)):
            yield from _always_reached(statement.body)
        if isinstance(statement, Try):
            yield from _always_reached(statement.cleanup)
        if can_fail((statement,)) and not isinstance(statement, Checkout):
            return


def _reached_before_any_failure(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        if isinstance(statement, WRAPPERS) or (isinstance(statement, Try) and statement.handler is None):
            yield from _reached_before_any_failure(statement.body)


def exact_globs(step: Archive | TestReport) -> list[str] | None:
    """The step's files as globs, from its folder, if a platform takes no more for those than Ant does."""
    if not isinstance(step.includes, Lit) or getattr(step, "excludes", EMPTY) != EMPTY:
        return None
    globs = [posixpath.normpath(glob) for glob in platform_globs(step.includes.text)]
    return globs if all(map(_is_exact, globs)) else None


def globs_in_workspace(step: Archive | TestReport) -> list[str] | None:
    folder, globs = step.scope.folder, exact_globs(step)
    if not globs or not isinstance(folder, Lit):
        return None
    globs = [posixpath.normpath(posixpath.join(folder.text, glob)) for glob in globs]
    return globs if all(map(_is_exact, globs)) else None


def _is_exact(glob: str) -> bool:
    """A folder that matches would be taken whole, and `**/*` would take `.git`."""
    is_tree = glob.endswith("/**/*") and not glob.startswith("*")
    return (is_tree or has_extension(glob)) and not glob.startswith(("/", "..")) and not {"$", ";"} & set(glob)
