"""A plan as text: each job with the fields that differ from their defaults, and its body as `tree` shows it."""

from __future__ import annotations

from textwrap import indent

from jtrans.plan.model import Job, Plan
from jtrans.views.tree import render_block, render_value, set_fields


def render(plan: Plan) -> str:
    return render_block(plan.flow) + "\n".join(map(_job, plan.jobs))


def _job(job: Job) -> str:
    shown = {field.name: value for field, value in set_fields(job) if field.name not in ("id", "body", "checkout")}
    shown |= {"runner": job.runner.labels} if job.runner else {}
    lines = "".join(f"{name}: {render_value(value)}\n" for name, value in shown.items() if value is not None)
    return f"Job {job.id}\n" + indent(f"{lines}steps:\n" + indent(render_block(job.statements), "  "), "  ")
