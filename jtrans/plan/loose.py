"""Code outside any agent. What can be worked out in place takes no job."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TypeVar

from jtrans.ir.build import EMPTY, FALSE, TRUE, choose
from jtrans.ir.expr import Expr, Var
from jtrans.ir.steps import Assign, Block, Call, ForEach, If, Lock, Retry, Stage, Statement, Timeout, Try, While
from jtrans.ir.walk import map_blocks, map_values, walk, writes, written
from jtrans.plan.effects import is_pure

T = TypeVar("T")
Values = dict[str, Expr]
"""What each variable holds, in terms of the run and of earlier jobs' outputs."""


def resolve(holder: T, values: Values) -> T:
    return map_values(holder, lambda v: values.get(v.name, EMPTY) if isinstance(v, Var) else v, Var)


def merge(condition: Expr, then: Values, otherwise: Values) -> Values:
    return {name: choose(condition, then.get(name, EMPTY), otherwise.get(name, EMPTY)) for name in then | otherwise}


def can_absorb(block: Block) -> bool:
    """All its assignments can be followed without running anything."""
    for statement in walk(block):
        if isinstance(statement, Assign):
            if not is_pure(statement.value):
                return False
        elif writes(statement) or (isinstance(statement, If) and not is_pure(statement.condition)):
            return False
        if isinstance(statement, Try | Retry | While | ForEach) and written((statement,)):
            return False
    return True


def absorb(block: Block, values: Values) -> Block:
    """Follows the assignments in `values`, and gives what is left to run, which reads no variable."""
    rest: list[Statement] = []
    for statement in block:
        statement = resolve(statement, values)
        match statement:
            case Assign():
                values[statement.variable] = statement.value
            case If(condition=condition) if condition in (TRUE, FALSE):
                rest += absorb(statement.then if condition == TRUE else statement.otherwise, values)
            case If(condition=condition):
                yes, no = dict(values), dict(values)
                then, otherwise = absorb(statement.then, yes), absorb(statement.otherwise, no)
                values.update(merge(condition, yes, no))
                rest += [replace(statement, then=then, otherwise=otherwise)] if then or otherwise else []
            case Stage() | Call() | Timeout() | Lock():
                body = absorb(statement.body, values)
                rest += [replace(statement, body=body)] if body else []
            case _:
                rest.append(map_blocks(statement, partial(absorb, values=values)))
    return tuple(rest)
