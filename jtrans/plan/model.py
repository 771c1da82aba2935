"""A pipeline cut into jobs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jtrans.ir.build import EMPTY, TRUE
from jtrans.ir.expr import Expr
from jtrans.ir.machine import Agent, Container, Variables
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Block, Input
from jtrans.span import Span

JobsMode = Literal["per-agent", "per-stage"]


@dataclass(frozen=True, slots=True)
class JobMatrix:
    axes: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]
    """Empty when `items` gives the values of the one axis at run time."""
    fail_fast: bool = False
    items: Expr = EMPTY


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    title: Expr
    span: Span
    agent: Agent | None
    """None for a job that has no commands of the user's, which any small machine can run."""
    body: Block
    stages: tuple[str, ...] = ()
    """The stages and branches around the job, outermost first."""
    needs: tuple[str, ...] = ()
    after_failure: bool = False
    """It starts however its needs ended, and `condition` alone decides."""
    condition: Expr = TRUE
    matrix: JobMatrix | None = None
    gate: Input | None = None
    container: Container | None = None
    """The platform starts this one for the whole job, so it is no longer in the steps' scopes."""
    env: Variables = ()
    """Variables that all of its steps have, which are no longer in their scopes."""
    outputs: tuple[str, ...] = ()
    """The variables that later jobs read."""
    timeout: int = 0
    """In seconds."""
    locks: tuple[Expr, ...] = ()
    fail_fast: bool = False
    """Its failure should stop the jobs that run beside it."""
    comments: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Plan:
    pipeline: Pipeline
    jobs: tuple[Job, ...]
    """Each after the jobs that it needs."""
