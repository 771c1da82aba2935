"""Finds a parallel branch that waits for another through a variable, which separate processes do not share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from jtrans.groovy import ast
from jtrans.ir.steps import Untranslated
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.state import Build
from jtrans.span import Span


def refuse_waiting(build: Build, branches: list[ast.Closure], span: Span) -> None:
    assigned = {branch.span: set(_variables(_targets(branch))) for branch in branches}
    for branch in {branch.span: branch for branch in branches}.values():
        others = set().union(*assigned.values()) - assigned[branch.span]
        if name := next((name for name in _variables(_loop_tests(branch)) if name in others), ""):
            message = f"one branch waits for another to change `{name}`, but they run apart and it would never notice"
            help = "run them one after the other, or wait for a file or a port"
            finding = build.host.at.finding(rules.PARALLEL_WAIT, branch.span, message, help, name)
            build.host.out.emit(Untranslated(message, finding, span=span))


def _targets(branch: ast.Closure) -> Iterator[ast.Node]:
    """What it assigns or adds to."""
    for node in ast.walk(branch):
        match node:
            case ast.Assign(target=target) | ast.Binary(operator="<<", left=target):
                yield target.target if isinstance(target, ast.Index) else target
            case ast.Increment(target=target):
                yield target
            case ast.Call(target=ast.Name() as target, name="add" | "put"):
                yield target


def _loop_tests(branch: ast.Closure) -> Iterator[ast.Node]:
    for node in ast.walk(branch):
        match node:
            case ast.While(condition=condition):
                yield condition
            case ast.Call(target=None, name="waitUntil"):
                yield node


def _variables(nodes: Iterable[ast.Node]) -> Iterator[str]:
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        match node:
            case ast.Property(target=ast.Name(name="env"), name=str(name)) | ast.Name(name=name) if name != "env":
                yield name
