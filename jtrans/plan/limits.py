"""Leaves each job the lock, the queue and the fail-fast that its platform can give it, and reports the rest."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.steps import Try
from jtrans.ir.walk import contains
from jtrans.plan import rules
from jtrans.plan.graph import ancestors
from jtrans.plan.model import Job
from jtrans.plan.planning import Planning

_SIBLINGS_GO_ON = {
    "never": "cannot stop only the siblings of a failed job, so they go on",
    "in-matrix": "stops siblings only inside a matrix, so after a failure they go on",
    "on-any-failure": "would cancel on any failure in the build, so the siblings of a failed job go on",
}


def settle_locks(jobs: list[Job], planning: Planning) -> list[Job]:
    """A job has one group to wait in: its lock, or else its place in the queue of a branch's runs."""
    target = planning.target
    queues_jobs = planning.pipeline.concurrency == "queue" and not target.queues_runs

    def settled(job: Job) -> Job:
        locks = tuple(lock for lock in job.locks if planning.language.native(lock))[:1]
        if locks != job.locks:
            message = (
                f"{target.title} gives `{job.id}` one lock at most, whose name it has to know before the job starts"
            )
            planning.report(rules.LOCK_SCOPE.at(job.span, message, "merge the locks into one"))
        queued = queues_jobs and job.agent is not None
        if queued and (len(jobs) > 1 or job.locks or job.matrix):
            message = f"{target.title} queues jobs, not runs: two runs of a branch can overlap, but not in the same job"
            planning.report(rules.CONCURRENCY.at(planning.start, message))
        return replace(job, locks=locks, queued=queued and not locks)

    return list(map(settled, jobs))


def settle_fail_fast(jobs: list[Job], planning: Planning) -> list[Job]:
    stops = planning.target.stops_siblings
    asking = {j.id for j in jobs if j.fail_fast or (j.matrix and j.matrix.fail_fast and stops != "in-matrix")}
    stopped = _may_be_cancelled(asking, jobs) if asking and stops == "on-any-failure" else set()
    going_on = asking - stopped
    message = f"{planning.target.title} {_SIBLINGS_GO_ON[stops]}"
    planning.findings += [rules.FAIL_FAST.at(job.span, message) for job in jobs if job.id in going_on]
    return [replace(job, fail_fast=job.id in stopped) if job.id in asking else job for job in jobs]


def _may_be_cancelled(asking: set[str], jobs: list[Job]) -> set[str]:
    """Only a job's siblings can fail while it runs, and nothing has to run after it is cancelled."""
    if any(job.after_failure for job in jobs):
        return set()
    before, others = ancestors(jobs), [job.id for job in jobs if not job.fail_fast]
    return {
        job.id
        for job in jobs
        if job.id in asking
        and not contains(job.body, Try)
        and all(other == job.id or other in before[job.id] or job.id in before[other] for other in others)
    }
