"""What evaluation has done so far: emitted statements, journalled writes, names and findings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, TypeVar

from jtrans.config.model import Config
from jtrans.errors import LimitError
from jtrans.findings import Finding, Rule
from jtrans.ir import steps
from jtrans.ir.build import TRUE, op
from jtrans.ir.expr import Expr, Lit, Unknown, Var
from jtrans.ir.walk import blocks
from jtrans.jenkins.evaluator import limits, rules, stack
from jtrans.jenkins.evaluator.facts import NO_FACTS
from jtrans.jenkins.evaluator.values import Cell, Dynamic, Each, Site, Value
from jtrans.span import Span

T = TypeVar("T")
BEGINNING = -(10**12)
"""A time before every branch, try and loop."""
_NEVER_FAIL = (steps.Assign, steps.Echo, steps.Remark, steps.SetResult)


class Changes(NamedTuple):
    """The earlier values of the cells that were written since `start` and are older than that."""

    start: int
    earlier: dict[Cell, Any]


@dataclass
class OpenTry:
    """A `try` whose body is under evaluation."""

    start: int
    depth: int
    catches: bool
    interrupted: bool = False
    """Something has been emitted that may skip the rest of the body."""
    writes: list[tuple[Expr, Cell, Any, Any]] = field(default_factory=list)
    """The condition that a write was reached, the cell, and its value before and after."""
    errors: list[tuple[Expr, Value]] = field(default_factory=list)
    """What can reach the end of the body: the condition that it was thrown and the error, or None for a step's."""
    mistakes: list[Finding] = field(default_factory=list)


@dataclass
class OpenLoop:
    """A run-time loop whose body is under evaluation."""

    start: int
    depth: int
    tries: int
    each: Each | None = None
    written: dict[Cell, list[Any]] = field(default_factory=dict)
    """The values that older cells were given."""
    carried: set[Cell] = field(default_factory=set)
    """Those of them that one round may read from another."""
    flags: list[str] = field(default_factory=list)
    """Variables that each round has to clear."""


def _fails_by_itself(statement: steps.Statement) -> bool:
    return isinstance(statement, steps.Step) or not (isinstance(statement, _NEVER_FAIL) or blocks(statement))


class State:
    def __init__(self, file: str, config: Config) -> None:
        self.file, self.config = file, config
        self.span = Span.point(file)
        self.steps = self.clock = self.level = 0
        self.depth = 0
        """The number of undecided branches and run-time loops around this point."""
        self.output: list[steps.Statement] = []
        self.facts = NO_FACTS
        self.options: dict[Expr, Sequence[str]] = {}
        self.journals: list[Changes] = []
        self.tries: list[OpenTry] = []
        self.loops: list[OpenLoop] = []
        self.unmarked: dict[Cell, Any] = {}
        """Cells written since the last statement that may fail, with the values that they had there."""
        self.newest: dict[Site, Cell] = {}
        self.pinned_since: dict[Cell, int] = {}
        self.names: dict[str, None] = {}
        self.name_counts: dict[str, int] = {}
        self.naming = ""
        self.sizes: dict[Expr, int] = {}
        self.calls: list[Span] = []
        self.findings: dict[tuple[str, Span, str], Finding] = {}
        self.lines: dict[str, list[str]] = {}

    # Limits

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.MAX_STEPS:
            self.exceed(f"evaluation takes more than {limits.MAX_STEPS:,} steps")

    def exceed(self, message: str) -> NoReturn:
        advice = "look for a loop or a recursion that does not end, or a value that keeps growing"
        finding = self.finding(rules.EVALUATION_LIMIT, self.span, message, advice)
        raise LimitError(finding, "".join(self.lines.get(self.span.file, [])[self.span.line - 1 : self.span.line]))

    def descend(self, action: Callable[..., T], *args: object) -> T:
        """Calls something that may recurse as deep as the input does."""
        self.level += 1
        try:
            if self.level % 8 or not stack.is_deep():
                return action(*args)
            self.spend(30)
            return stack.on_new_stack(lambda: action(*args))
        finally:
            self.level -= 1

    def allow_text(self, length: int) -> None:
        if length > limits.MAX_TEXT:
            self.exceed(f"a text is longer than {limits.MAX_TEXT:,} characters")
        self.spend(length // 200)

    def allow_elements(self, count: int) -> None:
        if count > limits.MAX_ELEMENTS:
            self.exceed(f"a collection has more than {limits.MAX_ELEMENTS:,} elements")
        self.spend(count // 200)

    # Cells

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def cell(self, value: Any, name: str = "", since_start: bool = False) -> Cell:
        cell = Cell(self, value, name)
        if since_start:
            cell.born = BEGINNING
        return cell

    def write(self, cell: Cell, value: Any) -> None:
        self.store(cell, value)

    def store(self, cell: Cell, value: Any) -> None:
        """A write that no run-time loop has to carry, such as the result of a join."""
        if self.tries and not (cell.local and cell.born >= self.tries[-1].start):
            self.unmarked.setdefault(cell, cell.value)
        self.put(cell, value)

    def put(self, cell: Cell, value: Any) -> None:
        """A write that every open `try` knows of already."""
        if self.journals and cell.born < self.journals[-1].start:
            self.journals[-1].earlier.setdefault(cell, cell.value)
        cell.value = value

    def begin(self) -> None:
        self.journals.append(Changes(self.tick(), {}))

    def undo(self) -> dict[Cell, Any]:
        """Takes back the writes since `begin`, and gives the values that they left."""
        earlier = self.journals.pop().earlier
        later = {cell: cell.value for cell in earlier}
        for cell, value in earlier.items():
            cell.value = value
        return later

    def keep(self) -> None:
        for cell, value in self.undo().items():
            self.put(cell, value)

    @contextmanager
    def timeless(self) -> Iterator[None]:
        """For what is set up on first use, such as static fields: it counts as having been there from the start."""
        saved = self.clock, self.facts, self.journals, self.tries, self.loops, self.unmarked
        self.clock, self.facts, self.journals, self.tries, self.loops, self.unmarked = (
            BEGINNING,
            NO_FACTS,
            [],
            [],
            [],
            {},
        )
        try:
            yield
        finally:
            self.clock, self.facts, self.journals, self.tries, self.loops, self.unmarked = saved

    # Facts

    def assume(self, condition: Expr) -> None:
        self.spend(len(self.facts.truths) // 50)
        self.facts = self.facts.given(condition, self.options)

    def decide(self, condition: Expr) -> Expr:
        if self.facts.truths and not isinstance(condition, Lit):
            return self.simplify(condition)
        return condition

    def simplify(self, expr: Expr, substitute: bool = False) -> Expr:
        before = len(self.facts.simplified)
        simpler = self.facts.simplify(expr, substitute)
        self.spend(1 + len(self.facts.simplified) - before)
        return simpler

    def declare_options(self, atom: Expr, options: Sequence[str]) -> None:
        self.options[atom] = tuple(dict.fromkeys(options))

    # Statements

    def emit(self, statement: steps.Statement) -> None:
        self.spend(8)
        if self.tries and _fails_by_itself(statement):
            self.may_fail(None)
        self.output.append(statement)

    def may_fail(self, error: Value) -> None:
        """Tells the open `try`s that the next statement may throw `error`, or a step's error if that is None."""
        self.mark_writes()
        reached = self.flag("thrown") if error is not None and any(t.catches for t in self.tries) else TRUE
        for attempt in reversed(self.tries):
            attempt.errors.append((reached, error))
            if attempt.catches:
                break
        for attempt in self.tries:
            attempt.interrupted = True

    def mark_writes(self) -> None:
        """Sets a flag by which a handler can tell that the latest writes happened. Most are never read."""
        if not self.unmarked:
            return
        self.spend(len(self.unmarked) * len(self.tries))
        flag: Expr | None = None
        for attempt in self.tries:
            for cell, earlier in self.unmarked.items():
                if (cell.local and cell.born >= attempt.start) or self.pinned_since.get(cell, 0) > attempt.start:
                    continue
                certain = not attempt.interrupted and attempt.depth == self.depth
                if not certain and flag is None:
                    flag = self.flag(f"{cell.name or 'value'}_set")
                attempt.writes.append((TRUE if certain or flag is None else flag, cell, earlier, cell.value))
        self.unmarked = {}

    def flag(self, hint: str) -> Expr:
        """The condition that the run has passed this point."""
        name = self.fresh(hint)
        for loop in self.loops:
            loop.flags.append(name)
        self.assign(name, TRUE)
        return op("nonempty", Var(name))

    def assign(self, name: str, value: Expr) -> Var:
        self.emit(steps.Assign(name, value, span=self.span))
        return Var(name)

    def fresh(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", hint).strip("_")[:40] or "value"
        stem = f"value_{stem}" if stem[0].isdigit() else stem
        # PowerShell and Windows ignore case.
        name, key = stem, stem.lower()
        while name.lower() in self.names:
            number = self.name_counts[key] = self.name_counts.get(key, 1) + 1
            name = f"{stem}_{number}"
        self.names[name.lower()] = None
        return name

    def variable(self, hint: str) -> str:
        name, self.naming = self.naming or hint, ""
        return self.fresh(name)

    # Findings

    def finding(self, rule: Rule, span: Span, message: str, help: str = "", subject: str = "") -> Finding:
        calls = tuple(dict.fromkeys(self.calls)) if span.file != self.file else ()
        return rule.at(span, message, help, calls, subject)

    def report(self, finding: Finding) -> None:
        self.findings.setdefault((finding.code, finding.span, finding.message), finding)

    def unchecked(self, subject: str, consequence: str) -> None:
        """Notes the first place in a pipeline where a run-time value of this kind is taken on trust."""
        key = rules.UNCHECKED_VALUE.code, Span.point(self.file), subject
        if key not in self.findings:
            message = f"in `{self.excerpt(self.span)}` and its like, {consequence}"
            advice = "test the value first if it can be so"
            self.findings[key] = self.finding(rules.UNCHECKED_VALUE, self.span, message, advice, subject)

    def unknown(self, finding: Finding) -> Dynamic:
        return Dynamic(Unknown(finding, self.source(finding.span)), "unknown")

    def untranslated(self, finding: Finding, span: Span | None = None) -> Dynamic:
        self.report(finding)
        self.emit(steps.Untranslated(self.source(span or finding.span), finding, span=span or finding.span))
        return self.unknown(finding)

    def source(self, span: Span) -> str:
        lines = self.lines.get(span.file, [])[span.line - 1 : span.end_line]
        if len(lines) == span.end_line - span.line + 1:
            lines[-1] = lines[-1][: span.end_column - 1]
        text = "\n".join(lines)[span.column - 1 :]
        self.spend(len(text) // 200)
        return text

    def excerpt(self, span: Span) -> str:
        """The source on one short line, for a message."""
        text = " ".join(self.source(span).split())
        return text if len(text) <= 70 else f"{text[:67]}..."

    def beyond(self, rule: Rule, reason: str, subject: str = "") -> Finding:
        """A finding for the expression under evaluation, which `values` in the settings can replace."""
        advice = "work it out in a shell step, or give its value under `values` in jtrans.yml"
        return self.finding(rule, self.span, f"`{self.excerpt(self.span)}` {reason}", advice, subject)
