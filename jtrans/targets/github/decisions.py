"""Jobs that work out for a later job what GitHub's expressions cannot: its condition, its label, or its cells."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from jtrans.ir.build import TRUE, all_of, op
from jtrans.ir.expr import Axis, Expr, Lit, Output, Passed, Var
from jtrans.ir.steps import Assign, Block, Checkout, Statement
from jtrans.ir.walk import find, has
from jtrans.plan.effects import is_portable, reads_commits
from jtrans.plan.model import Job
from jtrans.plan.names import Names, slug
from jtrans.shell.nodes import ToJson
from jtrans.targets.conditions import split
from jtrans.targets.dynamic import helper_job, is_dynamic

_FIRST = "conditions"


def with_deciding_jobs(
    jobs: list[Job], condition: Callable[[Expr], str | None], key: Callable[[Expr], str | None]
) -> list[Job]:
    first = Names(job.id for job in jobs).claim(_FIRST)
    early: dict[Expr, str] = {}
    result: list[Job] = []
    for job in jobs:
        name = slug(job.id, "_")
        own: dict[Expr, str] = {}

        def computed(value: Expr, variable: str, job: Job = job, own: dict[Expr, str] = own) -> Output:
            if has(value, Output, Passed):
                return Output(f"{job.id}-inputs", own.setdefault(value, variable))
            return Output(first, early.setdefault(value, variable))

        native, rest = split(job.condition, condition)
        new = replace(
            job, condition=native if rest == TRUE else all_of(native, op("equals", computed(rest, f"run_{name}"), TRUE))
        )
        if job.agent and key(label := job.agent.label) is None and is_portable(label) and not find(label, Axis):
            new = replace(new, agent=replace(job.agent, label=computed(label, f"{name}_label")))
        lists: list[Statement] = []
        if job.matrix and is_dynamic(job):
            lists = [ToJson("cells", job.matrix.items, span=job.span), Assign("items", Var("cells"), span=job.span)]
            items = Output(f"{job.id}-inputs", "items")
            new = replace(
                new,
                matrix=replace(job.matrix, items=items),
                condition=all_of(new.condition, op("not", op("equals", items, "[]"))),
            )
        if own or lists:
            helper = helper_job(replace(job, condition=native), "inputs", _assigning(own, job) + tuple(lists))
            result.append(replace(helper, outputs=(*own.values(), *["items"] * bool(lists))))
        deciders = dict.fromkeys(
            o.job for o in find((new.condition, new.agent), Output) if o.job in (first, f"{job.id}-inputs")
        )
        result.append(replace(new, needs=(*new.needs, *deciders)))
    if not early:
        return result
    return [
        Job(first, Lit("Conditions"), jobs[0].span, None, _assigning(early, jobs[0]), outputs=tuple(early.values())),
        *result,
    ]


def _assigning(values: dict[Expr, str], job: Job) -> Block:
    checkout = (Checkout(span=job.span),) if reads_commits(tuple(values)) else ()
    return (*checkout, *(Assign(name, value, span=job.span) for value, name in values.items()))
