"""Outputs that are needless, because the job's result tells the same."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.build import EMPTY, choose, op
from jtrans.ir.expr import Expr, Lit, Output
from jtrans.ir.steps import Archive, Assign, TestReport
from jtrans.ir.walk import contains, written
from jtrans.plan.model import Job
from jtrans.plan.values import shapes_in
from jtrans.targets.github.context import GitHub, result_of


def without_last_outputs(jobs: list[Job], dialect: GitHub) -> list[Job]:
    # Other jobs still read the variables, so what they can hold is taken from before.
    dialect.learn(jobs)
    dialect.shapes_of_variables = shapes_in(jobs, dialect.pipeline.parameters)
    return [_without_last_output(job, dialect.told_by_result) for job in jobs]


def _without_last_output(job: Job, told_by_result: dict[Expr, Expr]) -> Job:
    """A constant that a job assigns as the very last thing is there exactly if the job passed."""
    last, rest = job.body[-1] if job.body else None, job.body[:-1]
    if not isinstance(last, Assign) or not isinstance(last.value, Lit) or last.variable not in job.outputs:
        return job
    may_upload = job.uploads or contains(rest, Archive, TestReport)
    if job.matrix or may_upload or not (rest or job.checkout) or last.comments or last.variable in written(rest):
        return job
    told_by_result[Output(job.id, last.variable)] = choose(
        op("equals", result_of(job.id), "success"), last.value, EMPTY
    )
    return replace(job, body=rest, outputs=tuple(name for name in job.outputs if name != last.variable))
