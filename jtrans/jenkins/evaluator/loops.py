"""Loops whose length only the run knows, and code that runs in parallel.

The body of such a loop is evaluated on trial to see which older cells it writes. Each is then pinned to a run-time
variable, and the body is evaluated again, until nothing new turns up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from jtrans.config.model import Config
from jtrans.ir import steps
from jtrans.ir.build import EMPTY, FALSE, TRUE, all_of, any_of, choose, concat, negate, op
from jtrans.ir.expr import Axis, Expr, Lit, Var
from jtrans.ir.steps import Block, Statement
from jtrans.ir.walk import blocks, find, read, substitute_all, writes, written
from jtrans.jenkins.evaluator import limits, rules
from jtrans.jenkins.evaluator.flow import Flow, Path
from jtrans.jenkins.evaluator.joins import common_kind, leaves, typed
from jtrans.jenkins.evaluator.state import OpenLoop
from jtrans.jenkins.evaluator.values import (
    MISSING,
    Cell,
    Choice,
    Dynamic,
    Each,
    ErrorValue,
    Kind,
    ListValue,
    Outcome,
    Site,
    Thrown,
    Value,
)
from jtrans.jenkins.host import Branch
from jtrans.span import Span

T = TypeVar("T")
_TRIALS = 8


class Shape(NamedTuple):
    """How the values of a cell are held in a run-time variable."""

    form: str
    """`scalar`; `marked`, with a sign that tells empty text from null; `content` of a list; `list`; `error`; `lost`."""
    kind: Kind = "text"
    empty: Value = ""
    """What empty text stands for: itself, None or `MISSING`."""
    cause: Expr | None = None
    """The unknown value by which they are lost."""


@dataclass
class Pin:
    variable: str
    shape: Shape
    copies: list[str] = field(default_factory=list)
    """Variables that keep its value as of some moment, since values must not change under those who hold them."""


class Abandoned(Exception):
    """Raised inside `on_trial` to take everything back."""


class Loops(Flow):
    def __init__(self, file: str, config: Config) -> None:
        super().__init__(file, config)
        self.pins: dict[Cell, Pin] = {}
        self.settled: dict[Span, dict[Cell, Shape]] = {}
        self.pinned_before: dict[Span, dict[Site, tuple[Shape, Shape]]] = {}
        """For the cells of each loop, the shape of the value that it started with, and of all that it gave them."""
        self.not_unrolled: set[Span] = set()
        self.per_item: dict[str, list[str]] = {}
        """For the variable of each `ForEach`, the variables that its body assigns."""

    @property
    def is_hurried(self) -> bool:
        return self.steps > limits.HURRIED_AFTER

    def on_trial(self, body: Callable[[], T]) -> T | None:
        """Evaluates `body`. If that raises `Abandoned`, it leaves no trace, and the result is None."""
        saved = len(self.output), self.facts, dict(self.unmarked), dict(self.name_counts), self.naming
        sizes: list[tuple[dict[Any, Any], int]] = [(table, len(table)) for table in (self.names, self.findings)]
        tries = [(t, t.interrupted, len(t.writes), len(t.errors), len(t.mistakes)) for t in self.tries]
        flags = [(loop, len(loop.flags)) for loop in self.loops]
        self.spend(10 + len(self.name_counts) // 50)
        self.begin()
        try:
            result = body()
        except Abandoned:
            self.undo()
            length, self.facts, self.unmarked, self.name_counts, self.naming = saved
            for table, size in sizes:
                while len(table) > size:
                    table.popitem()
            del self.output[length:]
            for attempt, interrupted, marked, errors, mistakes in tries:
                attempt.interrupted = interrupted
                del attempt.writes[marked:], attempt.errors[errors:], attempt.mistakes[mistakes:]
            for loop, count in flags:
                del loop.flags[count:]
            return None
        except BaseException:
            self.keep()
            raise
        self.keep()
        return result

    # Pinned cells

    def write(self, cell: Cell, value: Any) -> None:
        for loop in self.loops:
            if cell.born < loop.start:
                sometimes = self.depth > loop.depth or len(self.tries) > loop.tries
                if cell not in loop.written and (cell.read_at >= loop.start or sometimes):
                    loop.carried.add(cell)
                loop.written.setdefault(cell, []).append(value)
        if self.pins and (pin := self.pins.get(cell)) and pin.shape.form != "lost":
            lowered = self._lower(value, pin.shape)
            self.assign(pin.variable, lowered)
            if find(lowered, Var) and self._shape([value]).form != "lost":
                value = self._copy(pin)
        self.store(cell, value)
        for holder, pin in self.pins.items():
            if pin.shape.form == "list" and any(getattr(it, "content", None) is cell for it in leaves(holder.value)):
                self.assign(pin.variable, self._lower(holder.value, pin.shape))

    def _shape(self, values: Iterable[Any]) -> Shape:
        options = [leaf for value in values for leaf in leaves(value)]
        present = [option for option in options if option is not None and option is not MISSING]
        nullable = any(option is None or (isinstance(option, Dynamic) and option.nullable) for option in options)
        empty: Value = MISSING if any(option is MISSING for option in options) else None if nullable else ""
        if present and all(isinstance(option, ErrorValue) for option in present):
            return Shape("error")
        in_lists = bool(present) and all(isinstance(option, ListValue) for option in present)
        contents: list[Any] = [option.content.value for option in present if isinstance(option, ListValue)]
        contents = contents if in_lists else present
        inner = [x for c in contents for item in (c if isinstance(c, tuple) else [c]) for x in leaves(item)]
        if causes := [x.expr for x in inner if isinstance(x, Dynamic) and "unknown" in (x.kind, x.item)]:
            return Shape("lost", cause=causes[0])
        if not any(isinstance(c, tuple) or (isinstance(c, Dynamic) and c.kind == "list") for c in contents):
            kind = common_kind(present)
            if kind == "text" and empty != "" and any(map(_may_be_empty, present)):
                return Shape("marked", kind, empty)
            return Shape("scalar", kind, empty) if kind else Shape("lost")
        items = [Dynamic(EMPTY, x.item) if isinstance(x, Dynamic) and x.kind == "list" else x for x in inner]
        kind = common_kind(items)
        return Shape("list" if in_lists else "content", kind) if kind else Shape("lost")

    def _lower(self, value: Any, shape: Shape) -> Expr:
        if isinstance(value := self.resolve(value), Choice) and shape.form != "scalar":
            return choose(value.condition, self._lower(value.then, shape), self._lower(value.otherwise, shape))
        if shape.form == "error":
            return TRUE if isinstance(value, ErrorValue) else EMPTY
        if shape.form == "marked":
            absent = TRUE if value is MISSING else self.equal(value, None)
            return choose(absent, EMPTY, concat("=", self.text_or_empty(value)))
        if shape.form == "content":
            return self.list_at_run_time(value).expr
        if shape.form == "list":
            return self.list_at_run_time(value.content.get() if isinstance(value, ListValue) else ()).expr
        return self.text_or_empty(value)

    def _raise(self, expr: Expr, shape: Shape, cell: Cell | None = None) -> Any:
        match shape.form:
            case "content":
                return Dynamic(expr, "list", item=shape.kind)
            case "list":
                return self.run_time_list(expr, shape.kind)
            case "error":
                return Choice(op("nonempty", expr), self.step_error(self.span), None)
            case "marked":
                return Choice(op("nonempty", expr), Dynamic(op("substring", expr, 1)), shape.empty)
            case "scalar" if shape.empty is MISSING:
                return Choice(op("nonempty", expr), typed(expr, shape.kind), MISSING)
            case "scalar":
                return typed(expr, shape.kind, shape.empty is None)
        reason = "keeps lists, maps or objects from one round to the next, but only the run knows how many there are"
        lost = Dynamic(shape.cause or self.unknown(self.beyond(rules.GROOVY_RUN_TIME, reason, "loop")).expr, "unknown")
        is_list = cell and (isinstance(cell.value, tuple) or getattr(cell.value, "kind", "") == "list")
        return Dynamic(lost.expr, "list", item="unknown") if is_list else lost

    def _copy(self, pin: Pin, cell: Cell | None = None) -> Any:
        if pin.shape.form == "lost":
            return self._raise(EMPTY, pin.shape, cell)
        pin.copies.append(self.fresh(f"{pin.variable}_now"))
        return self._raise(self.assign(pin.copies[-1], Var(pin.variable)), pin.shape)

    # The loop that all others are made of

    def _settle(
        self, build: Callable[[Callable[[], None]], Statement], span: Span, each: Each | None = None, once: bool = False
    ) -> None:
        """Emits the loop that `build` makes, which calls its argument at the start of a round.

        With `once`, at least one round runs to its end, so what is always written before it is read needs no pin.
        """
        # Inside another loop's trial this one has been settled before. Starting afresh would multiply the trials.
        earlier = self.settled.get(span, {}) if self.loops else {}
        shapes = self.settled[span] = {cell: s for cell, s in earlier.items() if cell.born < self.loops[0].start}
        guessed = {cell: shape for cell, shape in self._as_before(span) if cell not in shapes}
        shapes.update(guessed)

        def trial(last: bool) -> bool:
            loop = self._round(build, shapes, span, each)
            idle = [cell for cell in guessed if cell in shapes and cell not in loop.frame.written]
            wrong = any(cell.read_at >= loop.frame.start for cell in idle)
            for cell in idle:
                del shapes[cell]
                self.store(cell, loop.initial[cell][0])
            wanted = {
                cell: self._shape([*values, *loop.initial[cell]] if cell in loop.initial else values)
                for cell, values in loop.frame.written.items()
                if not once or cell in loop.frame.carried or cell in shapes
            }
            wanted.update({cell: shape for cell, shape in shapes.items() if shape.form == "lost"})
            if last or (not wrong and all(shapes.get(cell) == shape for cell, shape in wanted.items())):
                self.pinned_before[span] = {c.site: (self._shape(loop.initial[c]), s) for c, s in shapes.items()}
                return True
            shapes.update(wanted)
            raise Abandoned

        for number in range(_TRIALS):
            if self.on_trial(lambda number=number: trial(number == _TRIALS - 1)):  # type: ignore[misc]
                return

    def _as_before(self, span: Span) -> Iterator[tuple[Cell, Shape]]:
        """The likely pins of a loop that has been evaluated before. They save a trial, which nested loops multiply."""
        for site, (start, shape) in self.pinned_before.get(span, {}).items() if self.is_hurried else ():
            if self._shape([self.newest[site].value])[:3] == start[:3]:
                yield self.newest[site], shape

    def _round(
        self, build: Callable[[Callable[[], None]], Statement], shapes: dict[Cell, Shape], span: Span, each: Each | None
    ) -> _Round:
        self.span = span
        self.spend(20 * len(shapes))
        initial = {cell: [cell.value] for cell in shapes}
        own = [cell for cell in shapes if cell not in self.pins]
        for cell in own:
            pin = self.pins[cell] = Pin(self.fresh(cell.name or "value"), shapes[cell])
            if pin.shape.form != "lost":
                self.assign(pin.variable, self._lower(cell.get(), pin.shape))
            self.store(cell, self._raise(Var(pin.variable), pin.shape, cell))
        self.mark_writes()
        self.depth += 1
        loop = OpenLoop(self.tick(), self.depth, len(self.tries), each)
        self.pinned_since.update(dict.fromkeys(own, loop.start))
        facts = self.facts

        def start_round() -> None:
            for cell in shapes:
                self.put(cell, self._copy(self.pins[cell], cell))

        self.loops.append(loop)
        self.begin()
        try:
            statement = build(start_round)
        finally:
            initial = {**{cell: [value] for cell, value in self.journals[-1].earlier.items()}, **initial}
            self.keep()
            self.loops.pop()
            self.depth -= 1
            self.facts, self.span = facts, span
            pins = {cell: self.pins[cell] for cell in shapes}
            for cell in own:
                del self.pins[cell], self.pinned_since[cell]
        if any(blocks(statement)):
            self.emit(_without_copies(statement, [pins[cell] for cell in own]))
        for cell, pin in pins.items():
            self.store(cell, self._raise(Var(pin.variable), pin.shape, cell) if cell in own else self._copy(pin, cell))
        return _Round(loop, initial)

    def _body(self, start_round: Callable[[], None], body: Callable[[], T]) -> Path:
        def whole() -> T:
            start_round()
            return body()

        return self.follow(whole)

    def _cleared(self, span: Span) -> Block:
        return tuple(steps.Assign(name, EMPTY, span=span) for name in self.loops[-1].flags)

    # Kinds of loops

    def retry(self, attempts: Expr, body: Callable[[], Value], span: Span) -> Value:
        paths: list[Path] = []

        def build(start_round: Callable[[], None]) -> Statement:
            paths.append(self._body(start_round, body))
            return steps.Retry(attempts, self._cleared(span) + paths[-1].block, span=span)

        self._settle(build, span, once=True)
        if paths[-1].thrown:
            raise Thrown
        return paths[-1].result  # type: ignore[no-any-return]

    def repeat(self, test: Callable[[], Expr], body: Callable[[], Value], span: Span) -> None:
        self.while_loop(test, lambda: Outcome(body()), span)

    def while_loop(self, test: Callable[[], Expr], body: Callable[[], Outcome], span: Span) -> Outcome:
        """Any jump of `body` ends the loop, and is in the result."""
        ending = _Ending(self, span)

        def build(start_round: Callable[[], None]) -> Statement:
            before = self._body(start_round, test)
            condition = FALSE if before.thrown else before.result
            self.assume(condition)
            self.depth += 1
            try:
                rest = self._body(lambda: None, lambda: ending.note(body())).block if condition != FALSE else ()
            finally:
                self.depth -= 1
            going = ending.prepare()
            head = self._cleared(span) + before.block
            head = (steps.If(going, head, span=span),) if head and going != TRUE else head
            condition = all_of(going, condition)
            return steps.While(head, condition, rest, span=span)

        self._settle(build, span)
        return ending.outcome

    def for_each(self, items: Dynamic, hint: str, body: Callable[[Value], Outcome], span: Span) -> Outcome:
        if items.item == "unknown":
            unknown = Dynamic(items.expr, "unknown")
            return self.branch(op("nonempty", items.expr), lambda: body(unknown), Outcome, span)
        name = self.fresh(hint)
        item = typed(Var(name), items.item)
        ending = _Ending(self, span)

        def build(start_round: Callable[[], None]) -> Statement:
            block = self._body(start_round, lambda: ending.note(body(item))).block
            going = ending.prepare()
            block = self._cleared(span) + block
            self.per_item[name] = written(block)
            guarded = block if going == TRUE else (steps.If(going, block, span=span),)
            return steps.ForEach(name, items.expr, guarded, span=span)

        self._settle(build, span, Each(name, items.expr))
        return ending.outcome

    # Parallel code

    def _concurrent(self, body: Callable[[], Value]) -> Block:
        """A branch that goes on, and whose writes count, even if another fails."""
        self.mark_writes()

        def whole() -> Value:
            body()
            self.mark_writes()
            return None

        return self.collect(whole)[0]

    def parallel(self, branches: Sequence[Branch], fail_fast: bool, span: Span) -> None:
        stages: list[steps.Stage] = []
        for branch in branches:
            if branch.each is None:
                stages.append(
                    steps.Stage(self.text(branch.name), self._concurrent(self._run(branch)), span=branch.span)
                )
                continue
            repeated = self._parallel_each(branch, branch.each, fail_fast, span)
            if len(branches) == 1:
                self.emit(repeated)
                return
            stages.append(steps.Stage(Lit(branch.each.variable), (repeated,), span=branch.span))
        if stages:
            self.emit(steps.Parallel(tuple(stages), fail_fast, span=span))

    def _run(self, branch: Branch) -> Callable[[], Value]:
        return lambda: self.branch(branch.guard, branch.body, None, branch.span)

    def _parallel_each(self, branch: Branch, each: Each, fail_fast: bool, span: Span) -> Statement:
        block = self.replicated(self._run(branch), span)
        stage = steps.Stage(self.text(branch.name), block, span=branch.span)
        if not each.variable or set(self.per_item.get(each.variable, ())) & set(read([stage])):
            self.span = span
            reason = "runs branches that need more than one item of one run-time list each"
            self.untranslated(self.beyond(rules.GROOVY_RUN_TIME, reason, "parallel"))
        body = substitute_all((stage,), {Var(each.variable): Axis(each.variable)})
        return steps.ParallelEach(each.variable or "item", each.items, body, fail_fast, span=span)

    def replicated(self, body: Callable[[], Value], span: Span) -> Block:
        self.begin()
        try:
            block = self._concurrent(body)
            changed = list(self.journals[-1].earlier)
        finally:
            self.keep()
        self.span = span
        own = set(written(block))
        for cell in changed:
            if _varies(cell.value, own):
                reason = f"writes `{cell.name or 'a value'}` in many branches at once, and it is read afterwards"
                lost = self.unknown(self.beyond(rules.GROOVY_RUN_TIME, reason, "parallel"))
                is_list = isinstance(cell.value, tuple) or getattr(cell.value, "kind", "") == "list"
                self.store(cell, Dynamic(lost.expr, "list", item="unknown") if is_list else lost)
        return block


class _Round(NamedTuple):
    frame: OpenLoop
    initial: dict[Cell, list[Any]]


class _Ending:
    """The flags by which jumps end a run-time loop."""

    def __init__(self, loops: Loops, span: Span) -> None:
        self.loops, self.span = loops, span
        self.flags: dict[str, str] = {}
        self.outcome = Outcome()

    def note(self, outcome: Outcome) -> None:
        """Sets the flags at the end of a round."""
        loops, value = self.loops, None
        self.flags = {jump: loops.fresh("returned" if jump == "return" else "done") for jump in outcome.jumps}
        for jump, condition in outcome.jumps.items():
            then: list[Statement] = [steps.Assign(self.flags[jump], TRUE, span=self.span)]
            if jump == "return":
                value = self._kept(outcome.value, condition, then)
            loops.output += then if condition == TRUE else [steps.If(condition, tuple(then), span=self.span)]
        self.outcome = Outcome(value, {jump: op("nonempty", Var(name)) for jump, name in self.flags.items()})

    def _kept(self, value: Value, condition: Expr, then: list[Statement]) -> Value:
        loops, facts = self.loops, self.loops.facts
        loops.assume(condition)
        value = loops.resolve(value)
        shape = loops._shape([value])
        if isinstance(value, Dynamic | Choice | ListValue) and shape.form != "lost":
            name = loops.fresh("result")
            then.append(steps.Assign(name, loops._lower(value, shape), span=self.span))
            value = loops._raise(Var(name), shape)
        loops.facts = facts
        return value

    def prepare(self) -> Expr:
        """Clears the flags before the loop, and gives the condition that none is set."""
        for name in self.flags.values():
            self.loops.assign(name, EMPTY)
        return negate(any_of(*self.outcome.jumps.values()))


def _may_be_empty(value: Value) -> bool:
    if isinstance(value, Dynamic):
        return not value.nullable and op("nonempty", value.expr) != TRUE
    return value == ""


def _varies(value: Any, variables: set[str]) -> bool:
    """Whether a value can differ between the cells of a matrix, which assign `variables`."""
    if isinstance(value, tuple):
        return True
    if isinstance(value, Choice):
        return any(_varies(part, variables) for part in (Dynamic(value.condition), value.then, value.otherwise))
    if isinstance(value, Dynamic):
        return bool(find(value.expr, Axis)) or any(var.name in variables for var in find(value.expr, Var))
    return False


def _without_copies(loop: Statement, pins: list[Pin]) -> Statement:
    """Reads each pinned variable itself instead of a copy, wherever it cannot have changed since."""
    originals = {copy: pin.variable for pin in pins for copy in pin.copies}
    stale: set[str] = set()
    needed: set[str] = set()

    def visit(block: Block, outermost: bool = False) -> None:
        for statement in block:
            repeats = not outermost and isinstance(statement, steps.While | steps.ForEach | steps.Retry)
            for _ in range(2 if repeats else 1):
                inner = blocks(statement)
                if isinstance(statement, steps.While):
                    visit(inner.pop(0))
                if stale:
                    needed.update(var.name for var in find(statement, Var) if var.name in stale)
                for name in writes(statement):
                    stale.discard(name)
                    stale.update(copy for copy, original in originals.items() if original == name)
                for nested in inner:
                    visit(nested)

    if not originals:
        return loop
    visit((loop,), outermost=True)
    direct: dict[Expr, Expr] = {Var(copy): Var(name) for copy, name in originals.items() if copy not in needed}
    return substitute_all((loop,), direct)[0]
