"""The pipeline and its stages, with their directives nested in the order that Jenkins nests them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from jtrans.groovy import ast
from jtrans.ir.build import IMPURE, all_of, any_of, negate, op
from jtrans.ir.expr import Axis, Concat, Context, Expr, Lit, Op, Param
from jtrans.ir.steps import Block, Checkout, If, Node
from jtrans.ir.variables import MACHINE_FACTS
from jtrans.ir.walk import subexpressions
from jtrans.jenkins.declarative import when
from jtrans.jenkins.declarative.agent import on_agent
from jtrans.jenkins.declarative.directive import Directive
from jtrans.jenkins.declarative.environment import with_declared_tools, with_environment
from jtrans.jenkins.declarative.matrix import run_matrix
from jtrans.jenkins.declarative.post import after_early_failure, with_post
from jtrans.jenkins.evaluator.concurrent import Branch
from jtrans.jenkins.evaluator.store import Cell
from jtrans.jenkins.evaluator.values import Action, Closure, Value, boolean_value, text_value
from jtrans.jenkins.steps.catalogue import find_step, run_step, translate
from jtrans.jenkins.steps.flow import ask, in_stage, run_stage
from jtrans.jenkins.steps.job import apply_property, apply_trigger
from jtrans.jenkins.steps.parameters import declare_parameter
from jtrans.jenkins.steps.results import recorded_result
from jtrans.jenkins.steps.state import Build
from jtrans.jenkins.steps.use import Use
from jtrans.jenkins.steps.waiting import refuse_waiting
from jtrans.jenkins.validate.names import PIPELINE_OPTIONS, TIMINGS
from jtrans.span import Span

_OWN_OPTIONS = (
    "skipDefaultCheckout", "checkoutToSubdirectory", "skipStagesAfterUnstable", "parallelsAlwaysFailFast",
    "newContainerPerStage",
)  # fmt: skip
_JOB_OPTIONS = (*PIPELINE_OPTIONS.difference(_OWN_OPTIONS), "office365ConnectorWebhooks", "sidebarLinks")

Wrapper = Callable[[Action], Value]


def run_pipeline(build: Build, block: Closure, span: Span) -> None:
    _Pipeline(Directive(build, block, "pipeline", span, block=block.node)).run()


def _nested(wrappers: list[Wrapper], body: Action) -> Value:
    """Outermost first."""
    return wrappers[0](lambda: _nested(wrappers[1:], body)) if wrappers else body()


class _Pipeline:
    def __init__(self, root: Directive) -> None:
        self._root, self._build, self._host = root, root.build, root.build.host
        self._options = root.child("options") or replace(root, block=None)

    def run(self) -> None:
        root = self._root
        for library in root.inside("libraries"):
            run_step(self._build, replace(library.call(), name="library"))
        settings = [option for option in root.inside("options") if option.name in _JOB_OPTIONS]
        sections: list[tuple[list[Directive], Callable[[Use], None]]] = [
            (root.inside("parameters"), declare_parameter),
            (root.inside("triggers"), apply_trigger),
            (settings, apply_property),
        ]
        for directives, apply in sections:
            for directive in directives:
                translate(self._build, directive.call(), apply)
        wrappers: list[Wrapper] = [
            partial(on_agent, root, root),
            partial(with_environment, root),
            *self._wrapping_options(root),
            partial(with_declared_tools, root),
        ]
        stages = partial(with_post, root, partial(self._sequence, root), is_stage=False)
        if root.child("post") and _may_fail_early(root):
            self._with_early_post(wrappers, stages)
        else:
            _nested(wrappers, stages)

    def _with_early_post(self, wrappers: list[Wrapper], stages: Action) -> None:
        started = self._host.store.cell(False, "stages_started")

        def start() -> Value:
            started.set(True)
            return stages()

        def cleanup(failed: Expr) -> None:
            after_early_failure(self._root, all_of(failed, negate(self._host.convert.truth(started.get()))))

        self._host.errors.attempt(lambda: _nested(wrappers, start), self._root.span, None, cleanup)

    def _wrapping_options(self, owner: Directive) -> list[Wrapper]:
        def wrap(option: Directive, body: Action) -> Value:
            return run_step(self._build, option.call(body))

        return [
            partial(wrap, option)
            for option in owner.inside("options")
            if option.name not in _OWN_OPTIONS + _JOB_OPTIONS
        ]

    def _sequence(self, parent: Directive) -> None:
        for at, stage in enumerate(parent.inside("stages")):
            run = partial(
                run_stage, self._build, self._name(stage), partial(self._stage, stage), stage.span, stage.comments
            )
            if at and self._options.child("skipStagesAfterUnstable"):
                unstable = op("equals", recorded_result(self._build, stage.span), "UNSTABLE")
                self._host.flow.branch(negate(unstable), run, None, stage.span)
            else:
                run()

    def _name(self, stage: Directive) -> Expr:
        return Use(self._build, stage.call()).expect("name", "*").text("name")

    def _stage(self, stage: Directive) -> Value:
        """All that is inside a stage, or inside a cell of a matrix."""
        condition = stage.child("when")
        timing = next((name for name in TIMINGS if condition and condition.is_on(name)), "")

        options = stage.child("options")
        passed = (
            self._host.store.cell(False, "when_passed") if condition and options and options.child("retry") else None
        )

        def test(at: str) -> list[Wrapper]:
            if condition is None or timing != at:
                return []
            return [partial(self._when, condition, passed)]

        wrappers: list[Wrapper] = [
            *test("beforeOptions"),
            *self._wrapping_options(stage),
            *test("beforeInput"),
            partial(self._with_input, stage),
            *test("beforeAgent"),
            partial(self._on_agent, stage),
            *test(""),
        ]
        inner: list[Wrapper] = [partial(with_environment, stage), partial(with_declared_tools, stage)]
        post: list[Wrapper] = [partial(with_post, stage)]
        fans_out = stage.child("parallel") or stage.child("matrix")
        return _nested(wrappers + (post + inner if fans_out else inner + post), lambda: self._contents(stage))

    def _when(self, condition: Directive, passed: Cell | None, body: Action) -> Value:
        """`passed` is for a stage with `retry`: Jenkins does not take back a `when` that has held once."""
        holds = when.holds(condition)
        if passed and not _is_known_at_start(holds):
            holds = any_of(self._host.convert.truth(passed.get()), holds)
            passed.set(boolean_value(holds))
            holds = self._host.convert.truth(passed.get())
        return self._host.flow.branch(holds, body, None, condition.span)

    def _with_input(self, stage: Directive, body: Action) -> Value:
        gate, spec = stage.child("input"), find_step("input")
        if gate is None or spec is None:
            return body()

        def wait(use: Use) -> Value:
            answers = ask(use.bind(spec.takes, spec.ignores))
            return use.with_variables(tuple((name, self._host.convert.text(value)) for name, value in answers.items()))

        return translate(self._build, gate.settings(body), wait)

    def _on_agent(self, stage: Directive, body: Action) -> Value:
        if not stage.child("agent") or not stage.child("when"):
            return on_agent(self._root, stage, body)
        return self._host.out.nest(lambda: on_agent(self._root, stage, body), _test_before_agent)

    def _contents(self, stage: Directive) -> None:
        fail_fast = stage.is_on("failFast") or self._options.is_on("parallelsAlwaysFailFast")
        if steps := stage.child("steps"):
            steps.run()
        elif matrix := stage.child("matrix"):
            run_matrix(matrix, partial(self._stage, matrix), fail_fast or matrix.is_on("failFast"))
        elif parallel := stage.child("parallel"):
            refuse_waiting(self._build, [inner.block for inner in parallel.children if inner.block], parallel.span)
            self._host.concurrent.parallel(
                [self._branch(inner) for inner in parallel.children], fail_fast, parallel.span
            )
        else:
            self._sequence(stage)

    def _branch(self, stage: Directive) -> Branch:
        name = self._name(stage)
        return Branch(text_value(name), partial(in_stage, self._build, name, partial(self._stage, stage)), stage.span)


def _may_fail_early(root: Directive) -> bool:
    """Whether a command of the pipeline's own comes before its first stage."""
    environment, agent = root.child("environment"), root.child("agent")
    nodes = ast.walk(environment.block) if environment and environment.block else ()
    calls = (node.name for node in nodes if isinstance(node, ast.Call) and node.target is None)
    return any(name != "credentials" for name in calls) or bool(agent and agent.child("dockerfile"))


def _test_before_agent(block: Block) -> Block:
    """An agent that would only check out and skip is not taken, if the condition is the same on any machine."""
    match block:
        case (Node(body=(*before, If(otherwise=()) as test)) as node,) if all(
            isinstance(statement, Checkout) for statement in before
        ) and _is_known_at_start(test.condition):
            return (replace(test, then=(replace(node, body=(*before, *test.then)),)),)
    return block


def _is_known_at_start(condition: Expr) -> bool:
    return all(
        isinstance(part, Lit | Concat | Param | Axis)
        or (isinstance(part, Context) and part.name not in MACHINE_FACTS)
        or (isinstance(part, Op) and (part.name not in IMPURE or part.name == "changed"))
        for part in subexpressions(condition)
    )
