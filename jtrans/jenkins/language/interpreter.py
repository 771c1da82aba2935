"""The evaluator, with Groovy's syntax."""

from __future__ import annotations

from collections.abc import Sequence

from jtrans.groovy import ast
from jtrans.jenkins.evaluator.core import Evaluator
from jtrans.jenkins.evaluator.values import Closure, Frame, GroovyError, Outcome, Unsupported, Value
from jtrans.jenkins.language import calls, functions, loader, members, statements
from jtrans.jenkins.language.expressions import EVALUATORS
from jtrans.jenkins.stdlib import catalogue  # noqa: F401  (defines the methods)
from jtrans.span import Span

_REPLACEABLE = (ast.Name, ast.Property, ast.Index, ast.Call, ast.New, ast.Binary, ast.Cast, ast.InstanceOf)


class Interpreter(Evaluator):
    def value_of(self, node: ast.Expr, frame: Frame) -> Value:
        self.budget.spend(1)
        given = self.config.values
        if given and isinstance(node, _REPLACEABLE) and (source := self.findings.source(node.span)) in given:
            return self.convert.from_python(given[source])
        try:
            if isinstance(node, ast.Name | ast.Constant):
                return EVALUATORS[type(node)](self, node, frame)
            return self.budget.descend(EVALUATORS[type(node)], self, node, frame)
        except (GroovyError, Unsupported) as error:
            return self.errors.failed(error, node.span)

    def run(self, block: ast.Block, frame: Frame) -> Outcome:
        return statements.run_block(self, block, frame)

    def call_closure(self, closure: Value, args: Sequence[Value] = (), delegate: Value = None) -> Value:
        if isinstance(closure, Closure) and delegate is not None:
            return functions.run_closure(self, closure, args, delegate, 1)
        return calls.call_method(self, closure, "call", args, self.at.span)

    def call_method(self, target: Value, name: str, args: Sequence[Value], span: Span) -> Value:
        return calls.call_method(self, target, name, args, span)

    def get_property(self, target: Value, name: str, span: Span) -> Value:
        return members.get_property(self, target, name, span)

    def set_property(self, target: Value, name: str, value: Value, span: Span) -> Value:
        return members.set_property(self, target, name, value, span)

    def class_named(self, name: str, frame: Frame) -> Value:
        return loader.class_named(self, name, frame)
