"""The statements that evaluation emits, and what the open `try`s have to know of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from jtrans.findings import Finding
from jtrans.ir import steps
from jtrans.ir.build import TRUE, op
from jtrans.ir.expr import Expr, Var
from jtrans.ir.steps import Block, Statement
from jtrans.ir.walk import blocks
from jtrans.jenkins.evaluator import limits
from jtrans.jenkins.evaluator.assumptions import Assumptions
from jtrans.jenkins.evaluator.budget import Budget
from jtrans.jenkins.evaluator.cursor import Cursor
from jtrans.jenkins.evaluator.findings import Findings
from jtrans.jenkins.evaluator.names import VariableNames
from jtrans.jenkins.evaluator.store import Cell, Log, Record, Store, Table
from jtrans.jenkins.evaluator.values import Action, Dynamic, Thrown, Value
from jtrans.span import Span

T = TypeVar("T")
_NEVER_FAIL = (steps.Assign, steps.Echo, steps.Remark, steps.SetResult)


class Passage(NamedTuple):
    """What evaluating one way through some code gave."""

    block: Block
    result: Any
    thrown: bool

    def value(self) -> Any:
        if self.thrown:
            raise Thrown
        return self.result


class OpenTry(Record):
    """A `try` whose body is under evaluation."""

    def __init__(self, store: Store, depth: int, catches: bool) -> None:
        super().__init__(store)
        self.start, self.depth, self.catches = store.tick(), depth, catches
        self.interrupted = False
        """Something has been emitted that may skip the rest of the body."""
        self.writes: Log[tuple[Expr, Cell, Any, Any]] = Log(store)
        """The condition that a write was reached, the cell, and its value before and after."""
        self.errors: Log[tuple[Expr, Value]] = Log(store)
        """What can reach the end of the body: the condition that it was thrown and the error, or None for a step's."""
        self.mistakes: Log[Finding] = Log(store)


def _fails_by_itself(statement: steps.Statement) -> bool:
    return isinstance(statement, steps.Step) or not (isinstance(statement, _NEVER_FAIL) or blocks(statement))


class Emitter:
    def __init__(
        self, at: Cursor, budget: Budget, store: Store, findings: Findings, path: Assumptions, names: VariableNames
    ) -> None:
        self.at, self.budget, self.store = at, budget, store
        self.findings, self.path, self.names = findings, path, names
        self.block: Log[Statement] = Log(store)
        self.nesting = 0
        self.tries: tuple[OpenTry, ...] = ()
        self.flags: Log[str] = Log(store)
        self.pinned_since: Table[Cell, int] = Table(store)
        """The cells that an open loop keeps in a run-time variable, where a handler finds them without a flag."""

    def emit(self, statement: Statement) -> None:
        """Adds a statement to the current block. To fail, use `Failures.throw` instead."""
        self.budget.spend(8)
        if self.tries and _fails_by_itself(statement):
            self.may_fail(None)
        self.block.add(statement)

    def assign(self, name: str, value: Expr) -> Var:
        self.emit(steps.Assign(name, value, span=self.at.span))
        return Var(name)

    def capture(self, expr: Expr, hint: str, span: Span) -> Var:
        """Assigns an impure expression to a new variable, here and now."""
        self.at.span = span
        return self.assign(self.names.variable(hint), expr)

    def untranslated(self, finding: Finding, span: Span | None = None) -> Dynamic:
        """Reports it, emits a placeholder for its source, and gives an unknown value."""
        self.findings.report(finding)
        self.emit(steps.Untranslated(self.findings.source(span or finding.span), finding, span=span or finding.span))
        return self.findings.unknown(finding)

    # Nested blocks

    def follow(self, body: Callable[[], Any]) -> Passage:
        """Evaluates `body` into a block of its own."""
        outer, self.block = self.block, Log(self.store)
        self.nesting += 1
        try:
            if self.nesting > limits.MAX_NESTING:
                self.budget.exceed(f"blocks, conditions and calls nest more than {limits.MAX_NESTING} deep")
            result = self.budget.descend(body)
            return Passage(tuple(self.block), result, False)
        except Thrown:
            return Passage(tuple(self.block), None, True)
        finally:
            self.block = outer
            self.nesting -= 1

    def nest(self, body: Callable[[], T], wrap: Callable[[Block], Statement | Iterable[Statement]]) -> T:
        """Runs `body`, and emits what `wrap` makes of its statements, even if it ends by `Thrown`."""
        passage = self.follow(body)
        wrapped = wrap(passage.block)
        self.block.add(*([wrapped] if isinstance(wrapped, Statement) else wrapped))
        return passage.value()  # type: ignore[no-any-return]

    def collect(self, body: Action) -> Block:
        """The statements of `body`, not emitted. `Thrown` ends here."""
        known = self.path.known
        block = self.follow(body).block
        self.path.known = known
        return block

    # What a handler will see

    def write(self, cell: Cell, value: Any) -> None:
        """A write that no run-time loop has to carry, such as the result of a join."""
        if self.tries and not (cell.local and cell.born >= self.tries[-1].start) and cell not in self.path.unmarked:
            self.path.unmarked[cell] = cell.value
        self.store.put(cell, value)

    def may_fail(self, error: Value) -> None:
        """Tells the open `try`s that the next statement may throw `error`, or a step's error if that is None."""
        self.mark_writes()
        reached = self.flag("thrown") if error is not None and any(t.catches for t in self.tries) else TRUE
        for attempt in reversed(self.tries):
            attempt.errors.add((reached, error))
            if attempt.catches:
                break
        for attempt in self.tries:
            attempt.interrupted = True

    def mark_writes(self) -> None:
        """Sets a flag by which a handler can tell that the latest writes happened. Most are never read."""
        if not self.path.unmarked:
            return
        self.budget.spend(len(self.path.unmarked) * len(self.tries))
        flag: Expr | None = None
        for attempt in self.tries:
            for cell, earlier in self.path.unmarked.items():
                if (cell.local and cell.born >= attempt.start) or self.pinned_since.get(cell, 0) > attempt.start:
                    continue
                certain = not attempt.interrupted and attempt.depth == self.path.depth
                if not certain and flag is None:
                    flag = self.flag(f"{cell.name or 'value'}_set")
                attempt.writes.add((TRUE if certain or flag is None else flag, cell, earlier, cell.value))
        self.path.unmarked = Table(self.store)

    def flag(self, hint: str) -> Expr:
        """The condition that the run has passed this point."""
        name = self.names.fresh(hint)
        self.flags.add(name)
        self.assign(name, TRUE)
        return op("nonempty", Var(name))
