"""A pipeline cut into jobs."""

from __future__ import annotations

from typing import Literal

from jtrans.ir.build import EMPTY, TRUE
from jtrans.ir.expr import Expr
from jtrans.ir.machine import Agent, Container, Variables
from jtrans.ir.steps import Block, Input
from jtrans.records import record
from jtrans.span import Span

JobsMode = Literal["per-agent", "per-stage"]


@record
class JobMatrix:
    axes: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]
    """Empty when `items` gives the values of the one axis at run time."""
    fail_fast: bool = False
    items: Expr = EMPTY
    named: bool = False
    """The first axis is the name of each cell, as when separate branches were merged."""


@record
class Transfer:
    """A stash that crosses between jobs."""

    name: Expr
    """Fit for a file name. Only a matrix's values can be unknown in it."""
    jobs: tuple[str, ...]
    """The jobs at the other end, in order."""
    certain: bool = True
    """It exists whenever the jobs that make it have passed."""


@record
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
    implied: Variables = ()
    """What Jenkins gives every script unasked, until it becomes part of `env`."""
    imports: Variables = ()
    """The pipeline's variables as they are when it starts, until they become part of `body`."""
    outputs: tuple[str, ...] = ()
    """The variables that later jobs read."""
    private: frozenset[str] = frozenset()
    """The variables that may hold a secret."""
    downloads: tuple[Transfer, ...] = ()
    uploads: tuple[Transfer, ...] = ()
    timeout: int = 0
    """In seconds."""
    locks: tuple[Expr, ...] = ()
    fail_fast: bool = False
    """Its failure should stop the jobs that run beside it."""
    comments: tuple[str, ...] = ()
    workspace: int = 0
    """Equal, and not 0, for the jobs that one stay on an agent was cut into."""


@record
class Plan:
    flow: Block = ()
    """The whole pipeline, until it is cut into jobs."""
    jobs: tuple[Job, ...] = ()
    """Each after the jobs that it needs."""
