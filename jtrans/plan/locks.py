"""A platform holds a lock for a whole job, or for a whole run. Work whose lock it cannot hold does not start."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.expr import Lit
from jtrans.ir.steps import Block, Lock, Node
from jtrans.ir.walk import rewrite, walk
from jtrans.plan import rules
from jtrans.plan.effects import is_portable, needs_agent
from jtrans.plan.model import Job, Plan
from jtrans.plan.planning import Planning
from jtrans.span import Span


def lock_whole_run(plan: Plan, planning: Planning) -> Plan:
    """A run has one group to wait in, so it must not need that for the queue of its branch."""
    if not planning.target.queues_runs or planning.pipeline.concurrency:
        return plan
    locks = (s for s in walk(plan.flow) if isinstance(s, Lock) and isinstance(s.resource, Lit))
    lock = next((s for s in locks if sum(isinstance(inner, Node) for inner in walk(s.body)) > 1), None)
    if not lock or needs_agent(rewrite(plan.flow, lambda s: () if s is lock else s)):
        return plan
    _report_reach(lock.span, planning)
    # A job that took the same lock again would wait for its own run.
    flow = rewrite(plan.flow, lambda s: s.body if isinstance(s, Lock) and s.resource == lock.resource else s)
    return replace(plan, flow=flow, lock=lock.resource)


def hoist_locks(job: Job, planning: Planning) -> Job:
    held = dict.fromkeys(job.locks)
    gaps: Block = ()
    for lock in (statement for statement in walk(job.body) if isinstance(statement, Lock)):
        if is_portable(lock.resource):
            held[lock.resource] = None
            message = f"the lock is held for the whole of the job `{job.id}`"
            planning.report(
                rules.LOCK.at(lock.span, message, "to hold it for less time, convert with `--jobs per-stage`")
            )
        else:
            message = "the lock's name is only known inside the job, so it cannot be taken"
            gaps += planning.gap(
                rules.LOCK_SCOPE.at(lock.span, message, "give it a fixed name, or one made from parameters")
            )
    return replace(
        job, locks=tuple(held), body=gaps + rewrite(job.body, lambda s: s.body if isinstance(s, Lock) else s)
    )


def settle_locks(jobs: list[Job], planning: Planning) -> list[Job]:
    """A job has one group to wait in: its lock, or else its place in the queue of a branch's runs."""
    target = planning.target
    queues_jobs = planning.pipeline.concurrency == "queue" and not target.queues_runs

    def settled(job: Job) -> Job:
        locks = tuple(lock for lock in job.locks if planning.language.native(lock))[:1]
        if locks:
            _report_reach(job.span, planning)
        gaps: Block = ()
        if locks != job.locks and needs_agent(job.statements):
            message = (
                f"{target.title} gives `{job.id}` one lock at most, whose name it has to know before the job starts"
            )
            gaps = planning.gap(rules.LOCK_SCOPE.at(job.span, message, "merge the locks into one with a fixed name"))
        queued = queues_jobs and job.agent is not None
        if queued and (len(jobs) > 1 or job.locks or job.matrix):
            message = f"{target.title} queues jobs, not runs: two runs of a branch can overlap, but not in the same job"
            planning.report(rules.CONCURRENCY.at(planning.start, message))
        return replace(job, locks=locks, queued=queued and not locks, body=gaps + job.body)

    return list(map(settled, jobs))


def _report_reach(span: Span, planning: Planning) -> None:
    if not planning.target.shares_locks:
        message = f"on {planning.target.title}, a lock of this name in another repository does not exclude this one"
        planning.report(rules.LOCK_REACH.at(span, message, "keep all the work on that resource in one repository"))
