"""A step that only some cells have. It is set aside while the jobs are compared, and comes back under a condition."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.build import any_of, op
from jtrans.ir.expr import Axis, Expr
from jtrans.ir.functions import renamed
from jtrans.ir.labels import known_text
from jtrans.ir.steps import Block, If, Run, Stash, Statement, Step, Timeout, Unstash
from jtrans.ir.walk import blocks, map_blocks, walk, written
from jtrans.plan.merging.slots import Extra, Parts, take_apart
from jtrans.plan.model import Job, Transfer
from jtrans.shell.places import Column

MOST_NAMED_CELLS = 3


def lines_in(block: Block) -> int:
    steps = (statement for statement in walk(block) if isinstance(statement, Step))
    return sum(known_text(step.script).strip().count("\n") + 1 if isinstance(step, Run) else 1 for step in steps)


def set_aside(job: Job, number: int, group: str) -> Parts | None:
    """The job without its statement of that number, if that is a small step which nothing else depends on."""
    statements = list(walk(job.body))
    step = statements[number]
    inner = step.body[0] if isinstance(step, Timeout) and len(step.body) == 1 else step
    if not isinstance(inner, Run | Stash | Unstash) or sum(s is step for s in statements) > 1:
        return None
    if written((step,)):
        return None
    name = None if isinstance(inner, Run) else inner.name
    if sum(isinstance(s, Stash | Unstash) and s.name == name for s in statements) > 1:
        return None
    siblings = (block for statement in statements for block in blocks(statement))
    block = next(block for block in (job.body, *siblings) if any(s is step for s in block))
    at = next(at for at, statement in enumerate(block) if statement is step)
    if not at or 5 * lines_in((step,)) > lines_in(job.body):
        return None

    def without(block: Block) -> Block:
        return tuple(map_blocks(statement, without) for statement in block if statement is not step)

    def transfers(old: tuple[Transfer, ...], own: bool) -> tuple[Transfer, ...]:
        return tuple(transfer for transfer in old if (transfer.name == name) == own)

    rest, alone = (
        replace(job, body=body, downloads=transfers(job.downloads, own), uploads=transfers(job.uploads, own))
        for body, own in ((without(job.body), False), ((step,), True))
    )
    after = number - len(list(walk(block[at - 1 : at])))
    alone = replace(alone, agent=None, container=None, env=(), comments=(), body=renamed((step,), _numbers(job)))
    return replace(take_apart(rest), extra=Extra(group, after, take_apart(alone)))


def _numbers(job: Job) -> dict[str, str]:
    """Each cell has its own names for the same variables."""
    return {name: f"@{at}" for at, name in enumerate(written(job.body))}


def telling_axis(axes: list[Column], cells: list[int]) -> Column | None:
    """The axis that picks out these cells by the fewest values."""
    found = {}
    for axis in axes:
        own = {axis[at].lower() for at in cells}
        others = {value.lower() for at, value in enumerate(axis) if at not in cells}
        if own.isdisjoint(others) and len(own) <= MOST_NAMED_CELLS and all(own):
            found[axis] = len(own), sum(map(len, own))
    return min(found, key=found.__getitem__, default=None)


def is_one_of(axis: Axis, values: list[str]) -> Expr:
    return any_of(*(op("equals", axis, value) for value in values))


def with_extras(job: Job, extras: list[tuple[int, Expr, Job]]) -> Job:
    """Each extra is the number of the statement that it follows, its condition, and a job of that step alone."""
    names = {number: name for name, number in _numbers(job).items()}
    extras = [(after, test, replace(one, body=renamed(one.body, names))) for after, test, one in extras]
    numbers = iter(range(len(list(walk(job.body)))))

    def change(block: Block) -> Block:
        result: list[Statement] = []
        for statement in block:
            number = next(numbers)
            result.append(map_blocks(statement, change))
            result += [If(test, one.body, span=one.body[0].span) for after, test, one in extras if after == number]
        return tuple(result)

    downloads = tuple(transfer for _, _, one in extras for transfer in one.downloads)
    uploads = tuple(replace(transfer, certain=False) for _, _, one in extras for transfer in one.uploads)
    return replace(job, body=change(job.body), downloads=job.downloads + downloads, uploads=job.uploads + uploads)
