"""The evaluator as one object: the `Host` that steps see, and the hub through which its parts call each other."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from jtrans.config.model import Config
from jtrans.findings import Finding
from jtrans.groovy import ast
from jtrans.ir.build import lift
from jtrans.ir.expr import Expr, Unknown
from jtrans.ir.walk import find
from jtrans.jenkins.evaluator import calls, functions, limits, members, names, rules, statements
from jtrans.jenkins.evaluator.classes import Instance
from jtrans.jenkins.evaluator.expressions import EVALUATORS
from jtrans.jenkins.evaluator.joins import leaves
from jtrans.jenkins.evaluator.loader import Loader
from jtrans.jenkins.evaluator.loops import Loops
from jtrans.jenkins.evaluator.scopes import Activation, Frame
from jtrans.jenkins.evaluator.values import (
    MISSING,
    Choice,
    Closure,
    Dynamic,
    GroovyError,
    HostObject,
    ListValue,
    MapValue,
    Outcome,
    Unsupported,
    Value,
)
from jtrans.jenkins.host import Host, Runtime
from jtrans.jenkins.stdlib import catalogue  # noqa: F401  (defines the methods)
from jtrans.span import Span

_REPLACEABLE = (ast.Name, ast.Property, ast.Index, ast.Call, ast.New, ast.Binary, ast.Cast, ast.InstanceOf)


class Interpreter(Loops):
    def __init__(
        self,
        file: str,
        root: Path | None,
        config: Config,
        libraries: Mapping[str, Path],
        runtime: Callable[[Host], Runtime],
    ) -> None:
        super().__init__(file, config)
        self.missing_libraries: list[str] = []
        self.active: list[tuple[ast.Block, int]] = []
        """The bodies of the calls under way, each with the depth of branches at which it began."""
        self.creator: Value = None
        """`this` at the latest `new`."""
        self.regex_seconds = 0.0
        self.loader = Loader(self, root, libraries)
        self.runtime = runtime(self)

    # Evaluating

    def value_of(self, node: ast.Expr, frame: Frame) -> Value:
        self.steps += 1
        if self.steps > limits.MAX_STEPS:
            self.spend(0)
        if self.config.values and isinstance(node, _REPLACEABLE) and self.source(node.span) in self.config.values:
            return self.from_python(self.config.values[self.source(node.span)])
        try:
            if isinstance(node, ast.Name | ast.Constant):
                return EVALUATORS[type(node)](self, node, frame)
            return self.descend(EVALUATORS[type(node)], self, node, frame)
        except (GroovyError, Unsupported) as error:
            return self._failed(error, node.span)

    def guarded(self, span: Span, action: Callable[[], Value]) -> Value:
        """Runs a piece of the standard library outside any expression."""
        self.span = span
        try:
            return action()
        except (GroovyError, Unsupported) as error:
            return self._failed(error, span)

    def _failed(self, error: GroovyError | Unsupported, span: Span) -> Value:
        self.span = span
        if isinstance(error, GroovyError):
            return self.mistake(error, span)
        return self.untranslated(
            self.beyond(rules.GROOVY_RUN_TIME, "needs values that only the running pipeline knows")
        )

    def named_value(self, name: str, node: ast.Expr, frame: Frame) -> Value:
        """The value that the author is about to give a name, which a variable that captures it will have too."""
        outer, self.naming = self.naming, name or self.naming
        try:
            value = self.value_of(node, frame)
            return self.named(name, value) if name and type(value) is Dynamic else value
        finally:
            self.naming = outer

    def run(self, block: ast.Block, frame: Frame) -> Outcome:
        return statements.run_block(self, block, frame)

    def initial_value(self, node: ast.Declare, frame: Frame) -> Value:
        return statements.initial_value(self, node, frame)

    def undefined(self, name: str, span: Span, sometimes: bool) -> Value:
        return names.undefined(self, name, span, sometimes)

    def cause(self, operands: Sequence[Value], name: str) -> Finding:
        """Why the expression under evaluation cannot be worked out for these operands."""
        options = [leaf for operand in operands for leaf in leaves(operand)]
        inner = [option.content.value for option in options if isinstance(option, ListValue)]
        inner += [cell.value for option in options if isinstance(option, MapValue) for cell in option.slots.values()]
        options += [
            leaf for item in inner for part in (item if type(item) is tuple else [item]) for leaf in leaves(part)
        ]
        options += [Dynamic(operand.condition) for operand in operands if isinstance(operand, Choice)]
        dynamic = [option for option in options if isinstance(option, Dynamic)]
        if unknowns := find(tuple(option.expr for option in dynamic), Unknown):
            return unknowns[0].finding
        if dynamic:
            return self.beyond(rules.GROOVY_RUN_TIME, "cannot be worked out for a value that only the run knows", name)
        return self.beyond(rules.GROOVY_UNSUPPORTED, "is not something that jtrans evaluates", name)

    def equal_objects(self, left: HostObject, right: HostObject) -> Expr:
        if isinstance(left, Instance) and isinstance(right, Instance):
            if (value := left.kind.invoke(left, "equals", [right], self.span)) is not MISSING:
                return self.truth(value)
            if left.kind is right.kind and left.kind.annotated("EqualsAndHashCode", "Canonical", "Immutable"):
                return self.equal(left.contents(), right.contents())
        return lift(left == right)

    # The rest of `Host`

    def call_closure(
        self, closure: Value, args: Sequence[Value] = (), delegate: Value = None, delegate_first: bool = True
    ) -> Value:
        if isinstance(closure, Closure) and delegate is not None:
            return functions.run_closure(self, closure, args, delegate, int(delegate_first))
        return calls.call_method(self, closure, "call", args, self.span)

    def _frame_of(self, within: Closure, delegate: Value) -> Frame:
        outer = within.frame.activation
        delegate, strategy = (within.delegate, within.strategy) if delegate is None else (delegate, 1)
        return Frame(Activation(outer.source, outer.this, outer.owner_class, within, delegate, strategy), within.frame)

    def evaluate(self, node: ast.Expr, within: Closure, delegate: Value = None) -> Value:
        return self.value_of(node, self._frame_of(within, delegate))

    def execute(self, block: ast.Block, within: Closure, delegate: Value = None) -> Value:
        return self.run(block, self._frame_of(within, delegate)).value

    def get_property(self, target: Value, name: str, span: Span) -> Value:
        return members.get_property(self, target, name, span)

    def set_property(self, target: Value, name: str, value: Value, span: Span) -> Value:
        return members.set_property(self, target, name, value, span)

    def call_method(self, target: Value, name: str, args: Sequence[Value], span: Span) -> Value:
        return calls.call_method(self, target, name, args, span)

    def script_variable(self, name: str) -> Value:
        cell = self.loader.binding.slots.get(name)
        return self.resolve(cell.get()) if cell else MISSING

    def read_file(self, path: str) -> str | None:
        data = self.loader.root.read(path) if self.loader.root else None
        return None if data is None else data.decode("utf-8", "replace")

    def library_resource(self, path: str) -> str | None:
        data = self.loader.resource(path)
        return None if data is None else data.decode("utf-8", "replace")

    def load_script(self, path: str, span: Span) -> Value:
        return self.loader.load_script(path, span)

    def load_library(self, identifier: str, span: Span) -> Value:
        return self.loader.load_library(identifier, span)
