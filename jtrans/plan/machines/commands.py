"""A job's steps, by where they run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from jtrans.ir.build import EMPTY, concat, parts_of
from jtrans.ir.expr import Concat, Expr, Lit, Op, Var
from jtrans.ir.machine import Container
from jtrans.ir.steps import Block, Node, Run, Statement, Step
from jtrans.ir.walk import blocks, map_blocks, walk
from jtrans.shell.lexer import HOLE
from jtrans.shell.nodes import Exec
from jtrans.shell.summary import Summary, summary


def text_of(value: Expr) -> str:
    """The text that a value may have, with both sides of each condition."""
    match value:
        case Lit(text):
            return text
        case Concat(parts):
            return "".join(map(text_of, parts))
        case Op("if", (_, then, otherwise)):
            return f"{text_of(then)} {text_of(otherwise)}"
    return HOLE


def steps_in(block: Iterable[Statement]) -> list[Step]:
    return [statement for statement in walk(block) if isinstance(statement, Step)]


def own_steps(block: Block) -> Iterator[Step]:
    """The steps that run on this agent, and not on one that is taken inside it."""
    for statement in block:
        if isinstance(statement, Step):
            yield statement
        if not isinstance(statement, Node):
            for inner in blocks(statement):
                yield from own_steps(inner)


def map_own_steps(block: Block, change: Callable[[Step], Step]) -> Block:
    def changed(statement: Statement) -> Statement:
        statement = change(statement) if isinstance(statement, Step) else statement
        return statement if isinstance(statement, Node) else map_blocks(statement, lambda b: map_own_steps(b, change))

    return tuple(map(changed, block))


def host_runs(block: Iterable[Statement]) -> list[Run]:
    """The scripts that run where the job does, and not in a container that it starts."""
    return [step for step in steps_in(block) if isinstance(step, Run) and not in_own_container(step)]


def host_summaries(block: Iterable[Statement]) -> list[Summary]:
    return list(map(summary, host_runs(block)))


def in_own_container(step: Step) -> bool:
    return step.scope.container is not None or isinstance(step, Exec)


def containers_in(block: Iterable[Statement]) -> list[Container]:
    """The containers that the job starts itself, whether or not planning has written their `docker run` yet."""
    steps = steps_in(block)
    entered = {step.container for step in steps if isinstance(step, Exec)}
    started = [_started_by(step) for step in steps if isinstance(step, Run) and Var(step.stdout) in entered]
    return list(dict.fromkeys([*(step.scope.container for step in steps if step.scope.container), *started]))


def _started_by(run: Run) -> Container:
    """It has the whole command as its arguments, and its variable's name, which starts with its name in the pod."""
    parts = (p.args[0] if isinstance(p, Op) and p.name == "quote" else p for p in parts_of(run.script))
    return Container(EMPTY, run.span, concat(*parts), run.stdout)
