"""The `environment` and `tools` directives."""

from __future__ import annotations

from functools import partial

from jtrans.groovy import ast
from jtrans.ir.expr import Expr
from jtrans.jenkins.declarative.directive import Directive
from jtrans.jenkins.evaluator.values import MISSING, Action, HostObject, Value, text_value
from jtrans.jenkins.steps.catalogue import translate
from jtrans.jenkins.steps.credentials import environment_credential
from jtrans.jenkins.steps.environment import EnvObject
from jtrans.jenkins.steps.state import Build
from jtrans.jenkins.steps.tools import find_tool, with_tools
from jtrans.jenkins.steps.use import Symbol, Use, invocation
from jtrans.span import Span


class _Entries(HostObject):
    """What the expressions of a block look names up in: the entries that have been worked out."""

    def __init__(self, build: Build) -> None:
        self.values: dict[str, Expr] = {}
        self._env = EnvObject(build.env, self.values)

    def get(self, name: str, span: Span) -> Value:
        return self._env if name == "env" else text_value(self.values[name]) if name in self.values else MISSING


def with_environment(owner: Directive, body: Action) -> Value:
    section = owner.child("environment")
    if section is None:
        return body()
    return translate(owner.build, invocation("environment", section.span, body), lambda use: _apply(use, section))


def _apply(use: Use, section: Directive) -> Value:
    written = {entry.name: entry.args[0] for entry in section.children if entry.args}
    entries = _Entries(use.build)
    groups: dict[str, list[str]] = {}
    bound: dict[str, Expr] = {}
    for name in _in_order_of_use(written):
        evaluate = partial(use.host.value_of, written[name], section.within.scope(entries))
        overlay = use.build.env.overlaid(tuple(bound.items()))
        value = use.build.within(evaluate, environment_block=section.span, overlay=overlay)
        if isinstance(value, Symbol) and value.description.name == "credentials":
            variables = _credential(Use(use.build, value.description), name)
            bound |= variables
        else:
            variables = {name: use.host.convert.text(value)}
        entries.values.update(variables)
        groups[name] = list(variables)
    return use.with_variables(tuple((name, entries.values[name]) for entry in written for name in groups[entry]))


def _credential(use: Use, name: str) -> dict[str, Expr]:
    source = use.build.host.at.texts[use.span.file]
    use.expect("id").required("id")
    return dict(environment_credential(use.build, name, use.known("id"), source, use.span))


def _in_order_of_use(written: dict[str, ast.Expr]) -> list[str]:
    """Entries may use each other in any order. In its own value, a name means the value from outside.

    Credentials are bound first, so a command in another entry has them.
    """
    ordered: dict[str, None] = {}
    started: set[str] = set()

    def visit(name: str) -> None:
        if name in written and name not in started:
            started.add(name)
            for node in ast.walk(written[name]):
                if isinstance(node, ast.Name | ast.Property) and isinstance(node.name, str):
                    visit(node.name if node.name in written else node.name.removesuffix("_USR").removesuffix("_PSW"))
            ordered[name] = None

    credentials = [
        name for name, value in written.items() if isinstance(value, ast.Call) and value.name == "credentials"
    ]
    for name in (*credentials, *written):
        visit(name)
    return list(ordered)


def with_declared_tools(owner: Directive, body: Action) -> Value:
    section = owner.child("tools")
    if section is None:
        return body()

    def apply(use: Use) -> Value:
        entries = [Use(use.build, entry.call()).expect("name") for entry in section.children]
        tools = [find_tool(use.build, entry.known("name"), entry.name, entry.span) for entry in entries]
        return with_tools(use.build, tools, body)

    return translate(owner.build, invocation("tools", section.span, body), apply)
