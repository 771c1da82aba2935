"""A pipeline's shape, for drawing: its stages, agents and branches, with the steps only counted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal

from jtrans.ir import steps as ir
from jtrans.ir.expr import Unknown
from jtrans.ir.machine import Agent
from jtrans.ir.walk import blocks, contains, find, walk
from jtrans.records import record
from jtrans.views.infix import as_name, infix
from jtrans.views.text import counted, printable

_LANDMARKS = (ir.Stage, ir.Node, ir.Parallel, ir.Matrix, ir.ParallelEach, ir.Input, ir.StartJob)
_LONGEST_LABEL = 80


@record
class Box:
    """One part of a pipeline's graph. The children of `parallel` run side by side, and all others in turn."""

    kind: Literal["stage", "parallel", "context", "recovery", "gate", "steps"]
    label: str
    notes: tuple[str, ...] = ()
    children: tuple[Box, ...] = ()
    manual: bool = False
    """It has something that was not translated, outside its children."""


def outline(block: ir.Block) -> tuple[Box, ...]:
    boxes: list[Box] = []
    for is_landmark, statements in groupby(block, lambda statement: contains([statement], *_LANDMARKS)):
        if is_landmark:
            boxes += [box for statement in statements for box in _boxes(statement)]
        else:
            boxes += _steps(tuple(statements))
    return tuple(boxes)


def _steps(block: ir.Block) -> Iterator[Box]:
    steps = [statement for statement in walk(block) if isinstance(statement, ir.Step | ir.Untranslated)]
    if steps:
        manual = any(isinstance(step, ir.Untranslated) or find(step, Unknown) for step in steps)
        yield Box("steps", counted(len(steps), "step"), manual=manual)


def _boxes(statement: ir.Statement) -> Iterator[Box]:
    match statement:
        case ir.Stage(name, (ir.If(condition, then, ()),)):
            yield _around("stage", as_name(name), tuple(_context(f"when {infix(condition)}", then)))
        case ir.Stage(name, body):
            yield _around("stage", as_name(name), outline(body))
        case ir.Node(agent, body):
            yield from _context(_agent(agent), body)
        case ir.Parallel(branches):
            yield Box("parallel", "parallel", children=outline(branches))
        case ir.Matrix(axes, cells, body):
            yield from _context(f"matrix of {printable(', '.join(axes))}: {counted(len(cells), 'cell')}", body)
        case ir.ParallelEach(_, items, body):
            yield from _context(f"in parallel for each of {infix(items)}", body)
        case ir.If(condition, then, otherwise):
            yield from _context(f"when {infix(condition)}", then)
            yield from _context(f"unless {infix(condition)}", otherwise)
        case ir.Try(body, handler, cleanup):
            yield from outline(body)
            for label, block in (("on failure", handler or ()), ("afterwards", cleanup)):
                yield from [_around("recovery", label, inside)] if (inside := outline(block)) else []
        case ir.Retry(attempts, body):
            yield from _context(f"up to {as_name(attempts)} attempts", body)
        case ir.While() | ir.ForEach():
            yield from _context("repeated", sum(blocks(statement), ()))
        case ir.Input(message):
            yield Box("gate", "approval", (_short(as_name(message)),))
        case ir.StartJob(job):
            yield Box("gate", _short(f"starts {printable(job)}"))
        case _:
            yield from outline(sum(blocks(statement), ()))


def _context(label: str, body: ir.Block) -> Iterator[Box]:
    match outline(body):
        case (Box("stage") as stage,):
            yield replace(stage, notes=(_short(label), *stage.notes))
        case (_, *_) as children:
            yield _around("context", label, children)


def _around(kind: Literal["stage", "context", "recovery"], label: str, children: tuple[Box, ...]) -> Box:
    """An only child with no name of its own becomes notes."""
    match children:
        case (Box("steps" | "context") as only,):
            return Box(kind, _short(label), (only.label, *only.notes), only.children, only.manual)
    return Box(kind, _short(label), children=children)


def _agent(agent: Agent) -> str:
    where = as_name(agent.label) or ("a pod" if agent.pod else "any agent")
    return f"on {where}" + (" (GPU)" if agent.gpu else "")


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 3] + "..."
