"""A matrix over a run-time list needs a job before it that works the list out."""

from __future__ import annotations

from jtrans.ir.build import concat
from jtrans.ir.labels import known_text
from jtrans.ir.steps import Block
from jtrans.plan.model import Job


def helper_job(job: Job, suffix: str, body: Block) -> Job:
    """A small job that starts when `job` would."""
    return Job(
        f"{job.id}-{suffix}", concat(known_text(job.title) or job.id, f" ({suffix})"), job.span, None, body,
        job.stages, job.needs, job.after_failure, job.condition,
    )  # fmt: skip
