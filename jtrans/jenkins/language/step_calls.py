"""Calling a step, with its arguments in the form that Jenkins takes."""

from __future__ import annotations

from collections.abc import Sequence

from jtrans.groovy import ast
from jtrans.ir.build import TRUE
from jtrans.jenkins.evaluator.core import Evaluator
from jtrans.jenkins.evaluator.values import Choice, GroovyCall, MapValue, Value, leaves
from jtrans.span import Span


def as_call(m: Evaluator, name: str, args: Sequence[Value], span: Span, node: ast.Call | None = None) -> GroovyCall:
    """As Jenkins takes arguments: a leading map holds the named ones."""
    entries = m.values.entries(args[0]) if args and isinstance(args[0], MapValue) else None
    if entries and all(isinstance(entry.key, str) for entry in entries):
        named = {str(entry.key): m.values.choice(entry.guard, entry.value, None) for entry in entries}
        if name != "parallel" or all(entry.guard == TRUE for entry in entries):
            return GroovyCall(name, tuple(args[1:]), named, span, node)
    return GroovyCall(name, tuple(args), {}, span, node)


def flatten(m: Evaluator, call: GroovyCall) -> list[Value]:
    return [m.values.new_map(call.named), *call.args] if call.named else list(call.args)


def spread(m: Evaluator, value: Value) -> list[Value]:
    elements = m.values.elements(value)
    return [value] if elements is None else [item for _, item in elements]


def call_step(m: Evaluator, name: str, args: Sequence[Value], span: Span, node: ast.Call | None = None) -> Value:
    if (
        args
        and isinstance(first := m.values.resolve(args[0]), Choice)
        and any(type(v) is MapValue for v in leaves(first))
    ):
        return m.flow.each_leaf(first, lambda leaf: call_step(m, name, [leaf, *args[1:]], span, node), span)
    m.at.span = span
    m.budget.spend(10)
    return m.runtime.call_step(as_call(m, name, args, span, node))
