"""What a bare name means: a local variable, a member of an owner or a delegate, a class, or one of Jenkins' globals."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from jtrans.groovy import ast
from jtrans.ir.build import FALSE, TRUE
from jtrans.jenkins.evaluator import members
from jtrans.jenkins.evaluator.scopes import Frame
from jtrans.jenkins.evaluator.values import MISSING, Choice, ErrorValue, GroovyError, Value
from jtrans.jenkins.stdlib import types
from jtrans.span import Span

if TYPE_CHECKING:
    from jtrans.jenkins.evaluator.interpreter import Interpreter


def read(m: Interpreter, node: ast.Name, frame: Frame, qualifier: bool = False) -> Value:
    """With `qualifier` a dot follows, so the name may also be a package or a class that is not at hand."""
    if cell := frame.find(node.name):
        value: Value = cell.get()
        return m.resolve(value) if type(value) is Choice else value
    m.span = node.span
    value = lookup(m, node.name, frame, node.span)
    return or_else(m, value, lambda sometimes: _undefined(m, node, frame, qualifier, sometimes), node.span)


def or_else(m: Interpreter, value: Value, otherwise: Callable[[bool], Value], span: Span) -> Value:
    """`value` where it is there. `otherwise` is told whether it is only sometimes missing."""
    guard, present = m.presence(value)
    return present if guard == TRUE else m.branch(guard, lambda: present, lambda: otherwise(guard != FALSE), span)


def lookup(m: Interpreter, name: str, frame: Frame, span: Span) -> Value:
    activation = frame.activation
    if name in ("this", "super"):
        return activation.this
    if activation.closure and name in ("owner", "delegate", "thisObject"):
        outer = activation.closure.frame.activation
        owner = activation.this if name == "thisObject" else outer.closure or outer.this
        return activation.delegate if name == "delegate" and activation.delegate is not None else owner
    if name[0].isupper() and (kind := m.loader.find_class(name, frame)) is not MISSING:
        return kind
    value = _first(m, frame.receivers(), name, span)
    return m.loader.static_import(name, frame, span) if value is MISSING else value


def _first(m: Interpreter, receivers: list[Value], name: str, span: Span) -> Value:
    if not receivers:
        return MISSING
    value = members.find_property(m, receivers[0], name, span, direct=True)
    return or_else(m, value, lambda _: _first(m, receivers[1:], name, span), span)


def _undefined(m: Interpreter, node: ast.Name, frame: Frame, qualifier: bool, sometimes: bool) -> Value:
    name = node.name
    if qualifier and not sometimes and (value := m.loader.qualifier(name, frame)) is not MISSING:
        return value
    return undefined(m, name, node.span, sometimes)


def undefined(m: Interpreter, name: str, span: Span, sometimes: bool = False) -> Value:
    if sometimes and not name.isupper():
        m.throw(ErrorValue("MissingPropertyException", f"No such property: {name}"), span)
    if (cause := m.loader.missing_cause(name, span)) and not name.isupper():
        return m.unknown(cause)
    if (value := m.runtime.undefined_value(name, span)) is not MISSING:
        return value
    return m.mistake(GroovyError("MissingPropertyException", f"No such property: {name}"), span)


def write(m: Interpreter, node: ast.Name, value: Value, frame: Frame) -> None:
    name = node.name
    if cell := frame.find(name):
        m.write(cell, types.for_cell(m, cell, value))
    elif name in ("delegate", "resolveStrategy") and frame.activation.closure:
        if name == "delegate":
            frame.activation.delegate = value
        elif isinstance(value, int):
            frame.activation.strategy = value
    elif not any(members.try_set(m, owner, name, value, node.span, direct=True) for owner in frame.receivers()):
        m.mistake(GroovyError("MissingPropertyException", f"No such property: {name}"), node.span)


def call_target(m: Interpreter, node: ast.Name, method: str, frame: Frame) -> Value:
    """The object of `name.method(...)`, or `MISSING` if the call is for the steps: mapped there, or of no object."""
    name = node.name
    if f"{name}.{method}" in m.config.steps:
        return MISSING
    if name[0].isupper() or frame.find(name):
        return read(m, node, frame, qualifier=True)
    m.span = node.span
    value = lookup(m, name, frame, node.span)
    return value if value is MISSING else or_else(m, value, lambda _: undefined(m, name, node.span, True), node.span)
