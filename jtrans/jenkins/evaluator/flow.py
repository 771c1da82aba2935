"""Branches and failures: evaluating every way that the run can go, and joining what they leave."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, TypeVar

from jtrans.ir import steps
from jtrans.ir.build import EMPTY, FALSE, IMPURE, TRUE, negate, op
from jtrans.ir.expr import Expr, Lit, Op, Unknown, Var
from jtrans.ir.steps import Block, Statement
from jtrans.ir.walk import contains, find, rewrite
from jtrans.jenkins.evaluator import limits, rules
from jtrans.jenkins.evaluator.conversions import Conversions
from jtrans.jenkins.evaluator.facts import Facts
from jtrans.jenkins.evaluator.joins import leaves
from jtrans.jenkins.evaluator.state import OpenTry
from jtrans.jenkins.evaluator.values import Cell, Choice, Dynamic, ErrorValue, GroovyError, Thrown, Value
from jtrans.span import Span

T = TypeVar("T")
_REPEATS_OR_CATCHES = (
    steps.Try, steps.Retry, steps.While, steps.ForEach, steps.Parallel, steps.ParallelEach, steps.Matrix
)  # fmt: skip


class Path(NamedTuple):
    """What evaluating one way through some code gave."""

    block: Block
    result: Any
    thrown: bool


class Side(NamedTuple):
    """A path that has been undone, with the state at its end."""

    path: Path
    writes: dict[Cell, Any]
    unmarked: dict[Cell, Any]
    facts: Facts


class Flow(Conversions):
    nesting = 0

    def follow(self, body: Callable[[], Any]) -> Path:
        """Evaluates `body` into a block of its own."""
        outer, self.output = self.output, []
        self.nesting += 1
        try:
            if self.nesting > limits.MAX_NESTING:
                self.exceed(f"blocks, conditions and calls nest more than {limits.MAX_NESTING} deep")
            result = self.descend(body)
            return Path(tuple(self.output), result, False)
        except Thrown:
            return Path(tuple(self.output), None, True)
        finally:
            self.output = outer
            self.nesting -= 1

    def nest(self, body: Callable[[], T], wrap: Callable[[Block], Statement | Iterable[Statement]]) -> T:
        path = self.follow(body)
        wrapped = wrap(path.block)
        self.output += [wrapped] if isinstance(wrapped, Statement) else wrapped
        return _result(path)  # type: ignore[no-any-return]

    def collect(self, body: Callable[[], Value]) -> tuple[Block, Value]:
        facts = self.facts
        path = self.follow(body)
        self.facts = facts
        return path.block, path.result

    # Branches

    def branch(self, condition: Expr, then: Callable[[], T], otherwise: Callable[[], T] | None, span: Span) -> T:
        condition = self.decide(condition)
        if isinstance(condition, Lit):
            chosen = then if condition == TRUE else otherwise
            return chosen() if chosen else None  # type: ignore[return-value]
        yes, no = self._side(condition, then), self._side(negate(condition), otherwise or (lambda: None))
        self.span = span
        if yes.path.block:
            self.emit(steps.If(condition, yes.path.block, no.path.block, span=span))
        elif no.path.block:
            self.emit(steps.If(negate(condition), no.path.block, span=span))
        return self._merge(condition, yes, no)  # type: ignore[no-any-return]

    def _side(self, condition: Expr, body: Callable[[], Any]) -> Side:
        self.spend(15)
        facts, unmarked = self.facts, self.unmarked
        self.unmarked = dict(unmarked)
        self.assume(condition)
        self.depth += 1
        self.begin()
        try:
            path = self.follow(body)
        finally:
            writes = self.undo()
            self.depth -= 1
        side = Side(path, writes, self.unmarked, self.facts)
        self.facts, self.unmarked = facts, unmarked
        return side

    def _merge(self, condition: Expr, yes: Side, no: Side) -> Any:
        if yes.path.thrown or no.path.thrown:
            survivor = no if yes.path.thrown else yes
            self.facts, self.unmarked = survivor.facts, survivor.unmarked
            for cell, value in survivor.writes.items():
                self.put(cell, value)
            return _result(survivor.path)
        self.unmarked = {**no.unmarked, **yes.unmarked}
        for cell in {**yes.writes, **no.writes}:
            self.spend(3)
            self.put(cell, self.join(condition, yes.writes.get(cell, cell.value), no.writes.get(cell, cell.value)))
        return self.join(condition, yes.path.result, no.path.result)

    def split(self, value: Value, action: Callable[[Value], T], span: Span, limit: int = limits.MAX_CASES) -> T:
        if len(self.cases(value, limit)) == 1:
            return action(self.resolve(value))
        return self._split(value, action, span, limit)

    def _split(self, value: Value, action: Callable[[Value], T], span: Span, limit: int) -> T:
        case = self.narrow(value)
        if not limit or (pivot := self.pivot(case)) is None:
            return action(case)

        def again() -> T:
            return self._split(case, action, span, limit - 1)

        return self.branch(pivot, again, again, span)

    def each_leaf(self, value: Value, action: Callable[[Value], T], span: Span) -> T:
        """Runs `action` on each possibility of a `Choice`, or once on a run-time value that stands for many."""
        value = self.resolve(value)
        if not isinstance(value, Choice):
            return action(value)
        documents = all(isinstance(leaf, Dynamic) and leaf.kind == "json" for leaf in leaves(value))
        if documents or (value.leaves > limits.MAX_CASES // 2 and _all_scalars(value)):
            whole = self.collapse(value)
            if not isinstance(whole, Choice):
                return action(whole)
        return self.branch(
            value.condition,
            lambda: self.each_leaf(value.then, action, span),
            lambda: self.each_leaf(value.otherwise, action, span),
            span,
        )

    # Throwing

    def throw(self, error: Value, span: Span) -> NoReturn:
        self._fail(error, span)
        raise Thrown

    def _fail(self, error: Value, span: Span) -> None:
        options = leaves(self.resolve(error))
        if not any(isinstance(option, ErrorValue) for option in options):
            error = ErrorValue(message=error)
        rethrows = all(option.caught for option in options if isinstance(option, ErrorValue)) and any(
            isinstance(option, ErrorValue) for option in options
        )
        message = EMPTY if rethrows else self.text_or_empty(self._message(error))
        self.span = span
        if self.tries:
            self.may_fail(error)
        self.output.append(steps.Fail(message, rethrows, span=span))

    def _message(self, error: Value) -> Value:
        if isinstance(error, Choice):
            return self.choice(error.condition, self._message(error.then), self._message(error.otherwise))
        return error.message if isinstance(error, ErrorValue) else None

    def require(self, condition: Expr, type_name: str, message: str) -> None:
        """Throws at run time unless `condition` holds, as Groovy would."""
        span = self.span
        if self.decide(condition) != TRUE:
            self.branch(negate(condition), lambda: self.throw(ErrorValue(type_name, message), span), None, span)

    def mistake(self, error: GroovyError, span: Span) -> Value:
        """Groovy has thrown. Unless the code plainly expects that, it is reported, and evaluation goes on."""
        message = f"`{self.excerpt(span)}` throws {error.type_name} ({error.message}), so the pipeline fails here"
        advice = "if it works on Jenkins, it gets a value from there: give that under `values` in jtrans.yml"
        finding = self.finding(rules.GROOVY_EXCEPTION, span, message, advice, error.type_name)
        catcher = next((attempt for attempt in reversed(self.tries) if attempt.catches), None)
        if catcher and not catcher.errors:
            catcher.mistakes.append(finding)
            self.throw(ErrorValue(error.type_name, error.message), span)
        self.report(finding)
        if not self.config.accepts(finding):
            # After a certain error, planning would drop the rest of the pipeline.
            return self.untranslated(finding, span)
        self._fail(ErrorValue(error.type_name, error.message), span)
        return self.unknown(finding)

    # Catching

    def attempt(
        self,
        body: Callable[[], T],
        span: Span,
        handler: Callable[[Value], T] | None = None,
        cleanup: Callable[[Expr], object] | None = None,
    ) -> T:
        if cleanup is None:
            return self._catch(body, handler, span, []) if handler else body()
        if handler is None:
            return self._finally(body, cleanup, span)
        failed: list[Expr] = [FALSE]
        return self._finally(
            lambda: self._catch(body, handler, span, failed), lambda _: cleanup(failed[-1]), span, merge=True
        )

    def _guarded(self, body: Callable[[], Any], catches: bool) -> tuple[OpenTry, Path]:
        attempt = OpenTry(self.tick(), self.depth, catches)
        self.tries.append(attempt)
        try:
            return attempt, self.follow(body)
        finally:
            self.tries.pop()

    def _state_at_failure(self, attempt: OpenTry) -> dict[Cell, Any]:
        state: dict[Cell, Any] = {}
        for reached, cell, earlier, value in attempt.writes:
            self.spend(3)
            state[cell] = self.join(reached, value, state.get(cell, earlier))
        return state

    def _catch(self, body: Callable[[], T], handler: Callable[[Value], T], span: Span, failures: list[Expr]) -> T:
        facts = self.facts
        attempt, path = self._guarded(body, catches=True)
        if not attempt.errors:
            self.output += path.block
            self._leave_try()
            return _result(path)  # type: ignore[no-any-return]
        if path.thrown and len(attempt.errors) == 1 and not contains(path.block, *_REPEATS_OR_CATCHES):
            failures.append(TRUE)
            return self._catch_for_certain(attempt, path, handler)
        for finding in attempt.mistakes:
            self.report(finding)
        test = _only_test(path.block) if len(attempt.errors) == 1 else None
        name = "" if test else self.fresh("failed")
        failed = test.condition if test else op("nonempty", Var(name))
        failures.append(failed)
        passed = Side(path, {}, self.unmarked, self.facts)
        self.facts = facts

        def handle() -> T:
            for cell, value in {**self.unmarked, **self._state_at_failure(attempt)}.items():
                self.put(cell, value)
            self.unmarked = {}
            return handler(self._error(attempt, path.block, span))

        handled = self._side(failed, handle)
        self.span = span
        if test:
            at = path.block.index(test)
            self.output += path.block[:at]
            self.emit(replace(test, then=test.then[:-1] + handled.path.block, otherwise=path.block[at + 1 :]))
        else:
            self.emit(steps.Try(path.block, handled.path.block, failed=name, span=span))
        try:
            return self._merge(failed, handled, passed)  # type: ignore[no-any-return]
        finally:
            self._leave_try()

    def _catch_for_certain(self, attempt: OpenTry, path: Path, handler: Callable[[Value], T]) -> T:
        """The body ends in its only error, so the handler is just what comes next."""
        self.output += rewrite(path.block, lambda statement: () if isinstance(statement, steps.Fail) else statement)
        self._leave_try()
        try:
            return handler(attempt.errors[0][1])
        except Thrown:
            for finding in attempt.mistakes:
                self.report(finding)
            raise

    def _leave_try(self) -> None:
        if not self.tries:
            self.unmarked = {}

    def _error(self, attempt: OpenTry, block: Block, span: Span) -> Value:
        thrown = [(reached, self._as_caught(error)) for reached, error in attempt.errors if error is not None]
        if len(thrown) < len(attempt.errors):
            error: Value = self.step_error(span, contains(block, steps.Timeout, steps.Input))
        else:
            error = thrown.pop(0)[1]
        if len(thrown) > limits.MAX_CASES // 2:
            return self.step_error(span, True)
        for reached, other in thrown:
            error = self.choice(reached, other, error)
        return error

    def step_error(self, span: Span, may_be_interruption: bool = False) -> ErrorValue:
        message = "the message of the error that is caught here is used, but a translated pipeline has no such message"
        finding = self.finding(rules.GROOVY_ERROR_TYPE, span, message, "use a text of your own", "message")
        detail = Dynamic(Unknown(finding, "a step failed"), "unknown")
        return ErrorValue(message=detail, caught=True, may_be_interruption=may_be_interruption)

    def _as_caught(self, error: Value) -> Value:
        if isinstance(error, Choice):
            return replace(error, then=self._as_caught(error.then), otherwise=self._as_caught(error.otherwise))
        return replace(error, caught=True) if type(error) is ErrorValue else error

    def _finally(self, body: Callable[[], T], cleanup: Callable[[Expr], object], span: Span, merge: bool = False) -> T:
        facts = self.facts
        attempt, path = self._guarded(body, catches=False)
        if not attempt.errors:
            self.output += path.block
            self._leave_try()
            cleanup(FALSE)
            return _result(path)  # type: ignore[no-any-return]
        name = self.fresh("failed")
        failed = TRUE if path.thrown else op("nonempty", Var(name))
        facts_if_passed, self.facts = self.facts, facts
        if_passed: dict[Cell, Any] = {}
        # A `Try` that has the handler can take the cleanup too, unless some value depends on this one's flag.
        merge = merge and not self.unmarked

        def clean_up() -> dict[Cell, Any]:
            for cell, value in {**self.unmarked, **self._state_at_failure(attempt)}.items():
                if_passed[cell] = cell.value
                self.put(cell, self.join(failed, value, cell.value) if cell in self.unmarked else value)
            self._leave_try()
            before = {cell: cell.value for cell in if_passed}
            cleanup(failed)
            # An error of the body goes on from here.
            self.mark_writes()
            return before

        cleaned = self.follow(clean_up)
        self.span = span
        self.emit(_try_finally(path.block, cleaned.block, name, span, merge))
        for cell, value in _result(cleaned).items():
            if cell.value is value:
                self.put(cell, if_passed[cell])
        self.facts = facts_if_passed
        self.assume(negate(failed))
        return _result(path)  # type: ignore[no-any-return]


def _is_impure(condition: Expr) -> bool:
    return any(part.name in IMPURE for part in find(condition, Op))


def _all_scalars(value: Choice) -> bool:
    return all(leaf is None or isinstance(leaf, str | int | Dynamic) for leaf in leaves(value))


def _only_test(block: Block) -> steps.If | None:
    """The `if` that ends in the block's only error, and so can take the handler in its place."""
    for statement in block:
        match statement:
            case steps.If(then=(*_, steps.Fail()), otherwise=()) if not _is_impure(statement.condition):
                return statement
    return None


def _try_finally(body: Block, cleanup: Block, failed: str, span: Span, merge: bool) -> steps.Try:
    match body:
        case (steps.Try(handler=tuple(), cleanup=()) as inner,) if merge:
            return replace(inner, cleanup=cleanup)
    return steps.Try(body, None, cleanup, failed, span=span)


def _result(path: Path) -> Any:
    if path.thrown:
        raise Thrown
    return path.result
