"""The contract between the evaluator, which knows Groovy, and the runtime, which knows Jenkins.

Three things to know when writing a step:

- Any callback into Groovy may raise `Thrown`. Restore dynamic scope in `finally`, and build nested statements with
  `nest`, which still emits them.
- The body of a retry or a run-time loop may be evaluated more than once, and all but the last result thrown away. State
  outside cells must not mind (use dictionaries, not counters).
- A `Var` from `variable` or `fresh` is assigned in one place. Then every value that mentions it stays valid.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn, Protocol, TypeAlias

from jtrans.config.model import Config
from jtrans.findings import Finding, Rule
from jtrans.groovy import ast
from jtrans.ir.build import TRUE
from jtrans.ir.expr import Expr
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Block, Statement
from jtrans.jenkins.evaluator.values import (
    Call,
    Cell,
    Closure,
    Dynamic,
    Each,
    Entry,
    Kind,
    ListValue,
    MapValue,
    Value,
)
from jtrans.span import Span

Action: TypeAlias = Callable[[], Value]


class Branch(NamedTuple):
    """A branch of `parallel`. `guard` and `each` are those of the map's `Entry`."""

    name: Value
    body: Action
    span: Span
    guard: Expr = TRUE
    each: Each | None = None


class Host(Protocol):
    """What the evaluator offers to steps."""

    file: str
    config: Config
    missing_libraries: list[str]
    """The libraries that were asked for so far and not found."""

    # Statements and flow

    def emit(self, statement: Statement) -> None:
        """Adds a statement to the current block. To fail, use `throw` instead."""

    def nest(self, body: Action, wrap: Callable[[Block], Statement | Iterable[Statement]]) -> Value:
        """Runs `body`, and emits what `wrap` makes of its statements, even if it ends by `Thrown`."""

    def collect(self, body: Action) -> tuple[Block, Value]:
        """The statements of `body`, not emitted, and its value. `Thrown` ends here, with the value None."""

    def branch(self, condition: Expr, then: Action, otherwise: Action | None, span: Span) -> Value:
        """Runs the sides that are possible, emits an `If` if they emit anything, and joins their writes and values."""

    def attempt(
        self,
        body: Action,
        span: Span,
        handler: Callable[[Value], Value] | None = None,
        cleanup: Callable[[Expr], object] | None = None,
    ) -> Value:
        """`try`, `catch` and `finally`. A body that cannot fail gets no `Try`.

        `handler` gets the error, which is an `ErrorValue` or a `Choice` of them. `cleanup` gets the condition that
        `body` failed, whether or not `handler` then dealt with it.
        """

    def retry(self, attempts: Expr, body: Action, span: Span) -> Value:
        """Emits a `Retry`. What one attempt writes and the next reads becomes a run-time variable."""

    def repeat(self, test: Callable[[], Expr], body: Action, span: Span) -> None:
        """Emits a `While`, whose `before` is what `test` emits. It is never unrolled."""

    def parallel(self, branches: Sequence[Branch], fail_fast: bool, span: Span) -> None:
        """Emits a `Parallel` of `Stage`s, or a `ParallelEach` for a branch that has `each`."""

    def replicated(self, body: Action, span: Span) -> Block:
        """The statements, not emitted, of a body that runs once for each cell of a `Matrix`."""

    def throw(self, error: Value, span: Span) -> NoReturn:
        """Emits a `Fail` and raises `Thrown`. `error` is an error value, or the message of an `AbortException`."""

    def require(self, condition: Expr, type_name: str, message: str) -> None:
        """Throws at run time unless `condition` holds."""

    # Groovy code

    def call_closure(
        self, closure: Value, args: Sequence[Value] = (), delegate: Value = None, delegate_first: bool = True
    ) -> Value:
        """Calls anything that can be called. A `delegate` holds for this call only."""

    def evaluate(self, node: ast.Expr, within: Closure, delegate: Value = None) -> Value:
        """The value of an expression in the text of `within`. Names are looked up in `delegate` before the script.

        An `ast.Closure` gives a `Closure`, so this also turns the block of `steps` or `script` into something to call.
        """

    def execute(self, block: ast.Block, within: Closure, delegate: Value = None) -> Value:
        """Runs statements from the text of `within`, as the body of a closure."""

    def get_property(self, target: Value, name: str, span: Span) -> Value: ...

    def call_method(self, target: Value, name: str, args: Sequence[Value], span: Span) -> Value: ...

    def script_variable(self, name: str) -> Value:
        """A variable of the script's binding, or `MISSING`."""

    # Values

    def text(self, value: Value) -> Expr:
        """As a GString would print it: null is `null`."""

    def text_or_empty(self, value: Value) -> Expr:
        """The same, but null is empty, as in the environment."""

    def truth(self, value: Value) -> Expr:
        """Groovy truth as a condition, simplified by what is known on this path."""

    def equal(self, left: Value, right: Value) -> Expr:
        """Groovy's `==` as a condition."""

    def choice(self, condition: Expr, then: Value, otherwise: Value) -> Value: ...

    def cases(self, value: Value, limit: int = 16) -> list[tuple[Expr, Value]]:
        """What `value` can be here, under conditions of which exactly one holds.

        It takes apart a `Choice`, a boolean, the `if` parts of text, and what `declare_options` named. Past `limit`,
        the one case is the value itself.
        """

    def split(self, value: Value, action: Callable[[Value], Value], span: Span, limit: int = 16) -> Value:
        """Runs `action` on each of `cases`, as the branches of an `If`."""

    def declare_options(self, atom: Expr, options: Sequence[str]) -> None:
        """Says that a parameter or an axis has one of these values."""

    def new_list(self, items: Iterable[Value]) -> ListValue: ...

    def run_time_list(self, items: Expr, item: Kind = "text") -> ListValue: ...

    def new_map(self, entries: Mapping[str, Value]) -> MapValue: ...

    def elements(self, value: Value) -> list[tuple[Expr, Value]] | None:
        """A list's elements, each with the condition that it is there; None for anything but a list of known length."""

    def entries(self, value: Value) -> list[Entry] | None:
        """A map's entries; None for anything but a map."""

    def from_python(self, data: object) -> Value:
        """Parsed JSON or YAML as Groovy lists and maps."""

    def to_json(self, value: Value, indent: int = 0) -> Expr:
        """As `JsonOutput.toJson` writes it."""

    def cell(self, value: Value, name: str = "", since_start: bool = False) -> Cell:
        """A place for state that branches, `try` and loops must track, with `get()` and `set(value)`.

        With `since_start` it counts as having held `value` from the start: use that for a cell made on first use.
        """

    def variable(self, hint: str) -> str:
        """A new variable for a step's result, named after the author's variable that is being assigned, or `hint`."""

    def fresh(self, hint: str) -> str:
        """A new variable, named after `hint`."""

    def capture(self, expr: Expr, kind: Kind, hint: str, span: Span, nullable: bool = False) -> Value:
        """Assigns an impure expression to a new variable, here and now, and gives that. `kind` may be `list`."""

    # Findings

    def finding(self, rule: Rule, span: Span, message: str, help: str = "", subject: str = "") -> Finding:
        """A finding with the chain of calls. It is not reported yet."""

    def report(self, finding: Finding) -> None:
        """Reports it, once."""

    def unknown(self, finding: Finding) -> Dynamic:
        """A value that is reported only if it is used. A method with side effects called on it is reported at once."""

    def untranslated(self, finding: Finding) -> Dynamic:
        """Reports it, emits an `Untranslated` for the source at its span, and gives an unknown value."""

    def source(self, span: Span) -> str: ...

    # Files

    def read_file(self, path: str) -> str | None:
        """A file under the root, recorded as an input; None if it is missing, too large or outside."""

    def library_resource(self, path: str) -> str | None:
        """A file of `resources/` in a loaded library."""

    def load_script(self, path: str, span: Span) -> Value:
        """The `load` step, for a path relative to the root. It reports a missing file itself."""

    def load_library(self, identifier: str, span: Span) -> Value:
        """The `library` step, for `name` or `name@version`. It reports a missing library itself."""


class Runtime(Protocol):
    """What Jenkins offers to a script. `jtrans.jenkins.steps.Jenkins(host)` is the one implementation."""

    def has_step(self, name: str) -> bool:
        """Whether `call_step` knows the name. A closure's delegate gets the calls that its owner cannot take."""

    def call_step(self, call: Call) -> Value:
        """Every call that no function, closure variable or library step takes, `pipeline` and `println` included.

        That covers unknown steps, and whatever `config.steps` maps. The name is `object.method` for a method of a
        name that nothing defines, or of an unknown class, if `config.steps` has it or the name is not in capitals.
        """

    def global_value(self, name: str, span: Span) -> Value:
        """`env`, `params`, `currentBuild` and the like, or a variable set in the environment; else `MISSING`."""

    def undefined_value(self, name: str, span: Span) -> Value:
        """A bare name that nothing defines: a parameter set in Jenkins' pages, say. `MISSING` makes it an error."""

    def class_value(self, name: str) -> Value:
        """A class of Jenkins, by its name as written or imported (`Jenkins`, `hudson.model.Result`); or `MISSING`."""

    def finish(self, body: Block) -> Pipeline:
        """The pipeline. The evaluator then fills in `source`, `inputs`, `libraries`, `comments` and `findings`."""
